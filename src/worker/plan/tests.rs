//! The plan, on values alone.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::civil::{Date, date};
use jiff::{SignedDuration, Timestamp};

use super::comment::{self, Answer, Scope};
use super::issues::{self, IssueStep};
use super::list::{self, ListChange, change_key};
use super::run::{self, Rerun, RunFacts};
use super::{Effect, day, section};
use crate::forge::marker::{Concern, Marker};
use crate::forge::{Check, Comment, Conclusion, IssueId, Pipeline, PipelineState, PublishedCheck, PullRequest, Thread};
use crate::incident::IncidentId;
use crate::judgement::{Incident, JudgedFailure, Judgement};
use crate::policy::Rule;
use crate::project::Config;
use crate::quarantine::health::TrackRecord;
use crate::quarantine::{Entry, List, Pattern, draft};
use crate::report::{Outcome, Problem};
use crate::results::{Run, RunInfo};
use crate::testing::failure;
use crate::tracker::{Issue, IssueState};
use crate::worker::command::Command;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);
const TODAY: Date = date(2027, 1, 15);
const HOUR: SignedDuration = SignedDuration::from_hours(1);

/// A failed first attempt of run 7, on pull request 3.
struct World {
    pipeline: Pipeline,
    results: Run,
    judgement: Judgement,
    config: Config,
    list: List,
}

impl World {
    /// With an incident for each rule.
    fn of(rules: &[Rule]) -> Self {
        let info = RunInfo {
            lineage: Default::default(),
            id: "7".into(),
            at: NOW,
            commit: "c0ffee".into(),
            branch: "change".into(),
            base: "main".into(),
            pull_request: Some(3),
        };
        let pull = PullRequest { number: 3, is_open: true, head: info.commit.clone(), ..PullRequest::default() };
        let pipeline = Pipeline {
            id: 7,
            info,
            url: String::new(),
            definition: 1,
            name: "CI".into(),
            trigger: "change".into(),
            check_name: "flakeward".into(),
            attempt: 1,
            state: PipelineState::Failed,
            is_queued: false,
            pull: Some(pull),
        };
        let incidents = rules.iter().enumerate().map(|(nth, &rule)| incident(nth, rule)).collect();
        let judgement = Judgement::new(Default::default(), Vec::new(), incidents);
        Self { pipeline, results: Run::default(), judgement, config: Config::default(), list: List::default() }
    }

    fn but(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn facts(&self) -> RunFacts<'_> {
        let Self { pipeline, results, judgement, config, list } = self;
        RunFacts { pipeline, results, judgement, config, list, default_branch: "main", now: NOW }
    }

    fn scope(&self) -> Scope {
        Scope {
            pipeline: self.pipeline.clone(),
            incidents: self.judgement.incidents().to_vec(),
            cells: Vec::new(),
            expires: TODAY,
        }
    }
}

fn incident(nth: usize, rule: Rule) -> Incident {
    let (test, fingerprint) = (format!("shop.Cart.t{nth}"), format!("v1-{nth:012}"));
    let entry = (rule == Rule::Flake).then(|| draft(Pattern::exact(&test), &[], &[], &[&fingerprint], TODAY, "flaky"));
    let failure = JudgedFailure {
        test,
        fingerprint: fingerprint.into(),
        entry,
        ..JudgedFailure::new(&failure(Outcome::Failed), rule, String::new())
    };
    Incident::new(IncidentId::founded_by(&failure.fingerprint), "it broke".into(), vec![failure])
}

/// The issue that run 5 opened for the first incident, two days ago.
fn issue(state: IssueState) -> Issue {
    let marker = issues::marker(5, &incident(0, Rule::Flake), Concern::Flake, vec!["@owner".into()], None);
    Issue {
        id: IssueId("#12".into()),
        marker: Some(Marker::Incident(marker)),
        body: String::new(),
        state,
        assignees: Vec::new(),
        created_at: NOW - HOUR * 48,
        closed_at: (state != IssueState::Open).then_some(NOW - HOUR),
    }
}

fn comment(thread: Thread) -> Comment {
    Comment {
        id: 1,
        body: String::new(),
        author: "writer".into(),
        created_at: NOW + HOUR,
        thread,
        tickets: vec!["#12".into()],
    }
}

fn entry(line: &str) -> Entry {
    Entry::parse(0, line).unwrap()
}

/// The effects' names.
fn kinds(effects: &[Effect]) -> String {
    effects.iter().map(|effect| format!("{effect:?}").split([' ', '(']).next().unwrap().to_owned()).join(" ")
}

#[test]
fn only_a_green_run_that_is_enforced_clears_other_checks() {
    let check = |world: World| match run::check(&world.facts(), &[6]) {
        Effect::SetCheck { run: 7, check } => (check.conclusion, check.cleared),
        other => panic!("{other:?}"),
    };
    assert_eq!(check(World::of(&[Rule::Listed])), (Conclusion::Success, vec![6]));
    assert_eq!(check(World::of(&[Rule::Listed, Rule::Flake])), (Conclusion::Failure, vec![]));
    assert_eq!(check(World::of(&[]).but(|it| it.config.observe = true)), (Conclusion::Neutral, vec![]));
}

#[test]
fn a_red_check_holds_until_it_is_cleared() {
    let is_held = |conclusion, red_run, cleared: &[u64]| {
        let check = Check { conclusion, title: String::new(), summary: String::new(), cleared: cleared.into() };
        check.is_held_back(7, &[PublishedCheck { id: 1, run: red_run, conclusion: Conclusion::Failure }])
    };
    assert!(is_held(Conclusion::Success, 6, &[]) && is_held(Conclusion::Neutral, 7, &[]));
    assert!(
        !is_held(Conclusion::Success, 6, &[6])
            && !is_held(Conclusion::Success, 7, &[])
            && !is_held(Conclusion::Failure, 6, &[])
    );
}

#[test]
fn only_a_first_failure_of_rare_flakes_is_run_again() {
    let rare = || World::of(&[Rule::RareFlake, Rule::Listed]);
    let plan = |world: World| kinds(&run::result(&world.facts(), Vec::new(), Rerun::IfDeserved));
    assert_eq!(plan(rare()), "ShowResult Rerun");
    assert_eq!(kinds(&run::result(&rare().facts(), Vec::new(), Rerun::Never)), "ShowResult");
    let changes: [fn(&mut World); 7] = [
        |it| it.pipeline.attempt = 2,
        |it| it.pipeline.state = PipelineState::Stopped,
        |it| it.pipeline.is_queued = true,
        |it| it.pipeline.info.commit = "older".into(),
        |it| it.config.worker.rerun = false,
        |it| it.config.observe = true,
        |it| it.results.problems.push(Problem::broken_run("it crashed")),
    ];
    let others = [World::of(&[Rule::RareFlake, Rule::NewFailure]), World::of(&[Rule::Listed])];
    for (nth, world) in changes.map(|change| rare().but(change)).into_iter().chain(others).enumerate() {
        assert_eq!(plan(world), "ShowResult", "case {nth}");
    }
}

#[test]
fn a_flake_gets_an_issue_and_an_entry_within_the_days_cap() {
    let flakes = || World::of(&[Rule::Flake, Rule::Flake]);
    let plan = |world: World, own: &[Issue]| kinds(&issues::file(&world.facts(), own));
    assert_eq!(plan(flakes(), &[]), "KeepIssue KeepIssue ProposeEntries");
    let capped = || flakes().but(|it| it.config.worker.new_issues_a_day = 1);
    assert_eq!(plan(capped(), &[]), "KeepIssue SkipIssue ProposeEntries");
    assert_eq!(plan(capped(), &[issue(IssueState::Open)]), "KeepIssue KeepIssue ProposeEntries");
    assert_eq!(
        plan(capped(), &[Issue { created_at: NOW, ..issue(IssueState::Open) }]),
        "KeepIssue SkipIssue ProposeEntries"
    );
    assert_eq!(plan(flakes().but(|it| it.pipeline.info.base = "release".into()), &[]), "KeepIssue KeepIssue");
}

#[test]
fn a_fork_an_observer_and_a_changes_own_failure_file_nothing() {
    let fork = World::of(&[Rule::Flake]).but(|it| it.pipeline.info.branch = "stranger:change".into());
    let observer = World::of(&[Rule::Flake]).but(|it| it.config.observe = true);
    let own = World::of(&[Rule::ProductBug, Rule::OnlyThisChange]);
    assert_eq!(issues::questions(&own.facts()), [incident(1, Rule::OnlyThisChange).id]);
    for world in [fork, observer, own] {
        assert_eq!(kinds(&issues::file(&world.facts(), &[])), "");
    }
}

#[test]
fn a_closed_issue_reopens_only_for_a_later_failure_that_tells_something() {
    let info = World::of(&[]).pipeline.info;
    let step =
        |run, at, concern, state| issues::step(run, &RunInfo { at, ..info.clone() }, concern, Some(&issue(state)));
    assert!(matches!(step(7, NOW, Concern::Flake, IssueState::Done), Some(IssueStep::Reopen(_))));
    assert_eq!(step(7, NOW - HOUR * 2, Concern::Flake, IssueState::Done), None);
    assert_eq!(step(7, NOW, Concern::Bug, IssueState::Done), None);
    assert_eq!(step(7, NOW, Concern::Flake, IssueState::NotPlanned), None);
    assert!(matches!(step(7, NOW, Concern::Flake, IssueState::Open), Some(IssueStep::Update { is_news: false, .. })));
    assert!(matches!(step(7, NOW, Concern::Bug, IssueState::Open), Some(IssueStep::Update { is_news: true, .. })));
    assert!(matches!(step(4, NOW, Concern::Bug, IssueState::Open), Some(IssueStep::Leave(_))));
}

#[test]
fn the_comment_shows_each_pipelines_newest_run_from_its_first_failure() {
    let revised = |body: Option<&str>, rules: &[Rule], id, definition, overturned: &[u64]| {
        let world = World::of(rules).but(|it| (it.pipeline.id, it.pipeline.definition) = (id, definition));
        section::revised(body, &world.facts(), "text", overturned)
    };
    assert_eq!(revised(None, &[], 7, 1, &[]), None);
    let red = revised(None, &[Rule::NewFailure], 7, 1, &[]).unwrap();
    let runs = |id, definition, overturned| {
        revised(Some(&red), &[Rule::NewFailure], id, definition, overturned).map(|it| section::runs(&it))
    };
    assert_eq!((runs(8, 1, &[]), runs(6, 1, &[]), runs(6, 1, &[7])), (Some(vec![8]), None, Some(vec![6])));
    assert_eq!(runs(6, 2, &[]), Some(vec![6, 7]));
}

#[test]
fn only_a_writer_is_obeyed_and_accept_is_for_pull_requests() {
    let (on_pull, on_issue) = (comment(Thread::Pull(3)), comment(Thread::Issue(IssueId("#12".into()))));
    let accept = Command::Accept { reason: "known".into() };
    assert_eq!(comment::at_once(&on_pull, &accept, true), None);
    assert!(comment::at_once(&on_pull, &accept, false).unwrap().contains("write access"));
    assert!(comment::at_once(&on_issue, &accept, true).unwrap().contains("pull request"));
}

#[test]
fn nobody_accepts_an_attempt_that_ended_after_their_comment() {
    let (scope, comment) = (World::of(&[Rule::NewFailure, Rule::Listed]).scope(), comment(Thread::Pull(3)));
    let seen = comment::accept(&comment, "known", &[(&scope, Some(NOW))]);
    assert_eq!(kinds(&seen), "RecordAcceptances Republish Answer");
    assert!(
        matches!(&seen[0], Effect::RecordAcceptances { topic, accepted, .. } if topic == "accepted/3/c0ffee" && accepted.len() == 1)
    );
    assert_eq!(kinds(&comment::accept(&comment, "known", &[(&scope, Some(NOW + HOUR * 2))])), "Answer");
    assert!(comment::is_about_run(&comment, &scope.pipeline));
    assert!(!comment::is_about_run(&Comment { created_at: NOW - HOUR, ..comment }, &scope.pipeline));
}

#[test]
fn a_label_needs_one_cause_and_not_flaky_withdraws_the_entry() {
    let (scope, comment) = (World::of(&[Rule::Flake, Rule::NewFailure]).scope(), comment(Thread::Pull(3)));
    let command = Command::NotFlaky("T0".into());
    assert!(comment::unclear(&comment, &command, std::slice::from_ref(&scope)).is_some());
    let narrowed = [Scope { incidents: comment::meant(scope.incidents.clone(), None, command.test()), ..scope }];
    assert!(comment::unclear(&comment, &command, &narrowed).is_none());
    assert_eq!(kinds(&comment::not_flaky(&comment, &narrowed)), "RecordLabels Republish ChangeList Answer");
}

#[test]
fn a_person_may_quarantine_without_proof_under_an_issue_that_stays_closed() {
    let scopes = [World::of(&[Rule::NewFailure]).scope()];
    let effects = comment::quarantine(None, &scopes, &[issue(IssueState::NotPlanned)]);
    let [Effect::ProposeEntries { entries, cap: None }, Effect::Answer { .. }] = &effects[..] else {
        panic!("{effects:?}")
    };
    assert_eq!(entries[0].entry.to_string(), "shop.Cart.t0 | * | v1-000000000000 | #12 | 2027-01-15 | it broke");
}

#[test]
fn a_renewal_never_shortens_an_entry() {
    let list = List::parse(
        "a.B.c | * | * | #12 | 2027-03-01 |\na.B.d | * | * | #12 | 2027-01-16 |\na.B.e | * | * | #13 | 2027-01-16 |",
    );
    let effects =
        comment::edit_entries(&comment(Thread::Pull(3)), "", Some(date(2027, 1, 29)), &List::default(), &list, &[]);
    let [Effect::ChangeList(change), Effect::Answer { answer: Answer::Renewed(_), .. }] = &effects[..] else {
        panic!("{effects:?}")
    };
    let renewed = change.applied_to(&list, &[], TODAY);
    let dates = renewed.entries().iter().map(|it| format!("{} {}", it.test, it.expires)).sorted().join(", ");
    assert_eq!(dates, "a.B.c 2027-03-01, a.B.d 2027-01-29, a.B.e 2027-01-16");
}

#[test]
fn automatic_entries_stop_at_the_cap_and_at_what_was_declined() {
    let entries = ["a.B.c", "a.B.d"].map(|test| entry(&format!("{test} | * | * | #1 | 2027-01-20 |")));
    let added = |cap, declined: &[String]| {
        ListChange::Add { entries: entries.to_vec(), cap }.applied_to(&List::default(), declined, TODAY).entries().len()
    };
    let declined = [change_key('+', &entries[0])];
    assert_eq!(
        [added(Some(9), &[]), added(Some(1), &[]), added(Some(9), &declined), added(None, &declined)],
        [2, 1, 1, 2]
    );
}

#[test]
fn a_changes_own_entry_counts_only_as_far_as_the_policy_proposed_it() {
    let counts = |rule, line| list::was_proposed(&entry(line), &List::default(), &World::of(&[rule]).judgement);
    assert!(counts(Rule::Flake, "shop.Cart.t0 | * | v1-000000000000 | #1 | 2027-01-15 |"));
    assert!(!counts(Rule::NewFailure, "shop.Cart.t0 | * | v1-000000000000 | #1 | 2027-01-15 |"));
    assert!(!counts(Rule::Flake, "shop.Cart.t0 | * | * | #1 | 2027-01-15 |"));
    assert!(!counts(Rule::Flake, "shop.Cart.t0 | * | v1-000000000000 | #1 | 2027-01-16 |"));
    assert!(!counts(Rule::Flake, "shop.Cart.* | * | v1-000000000000 | #1 | 2027-01-15 |"));
}

#[test]
fn a_day_reminds_the_owners_of_entries_that_end_or_have_lost_their_ticket() {
    let list = List::parse("a.B.c | * | * | #12 | 2027-01-18 |\na.B.d | * | * | SHOP-1 | 2027-01-19 |");
    let record = TrackRecord { history: Default::default(), tests: Vec::new() };
    let alerts = day::alerts(&list, &record, &BTreeMap::from([("#12", issue(IssueState::Done))]), TODAY);
    let effects = day::plan(&alerts, "digest", false, false);
    assert_eq!(kinds(&effects), "ChangeList Remind Remind KeepDigest");
    assert!(
        matches!(&effects[2], Effect::Remind { about, owners, .. } if about == "expires 2027-01-18" && owners == &["@owner"])
    );
    assert!(matches!(effects[3], Effect::KeepDigest { may_open: false, .. }));
    assert_eq!(kinds(&day::plan(&alerts, "digest", true, true)), "");
}

#[test]
fn a_renewal_keeps_its_date_beside_an_entry_for_other_cells() {
    let list = |day| List::parse(&format!("a.B.c | mac | * | #12 | {day} |\na.B.c | linux | * | #13 | 2027-01-16 |"));
    let (before, after) = (list("2027-01-16"), list("2027-01-29"));
    let carried = super::list::rebased(&before, &before, &after, TODAY);
    let lines = |list: &List| list.entries().iter().map(ToString::to_string).sorted().collect_vec();
    assert_eq!(lines(&carried), lines(&after));
}
