//! The promises, held against whole generated histories.

use std::cell::Cell;

use flakeward::fingerprint::Fingerprint;
use flakeward::judgement::{JudgedFailure, Judgement};
use flakeward::mask::Masker;
use flakeward::policy::{Action, Policy, Rule};
use flakeward::project::Project;
use flakeward::quarantine::List;
use flakeward::render::{self, Detail, Format};
use flakeward::report::{Failure, Outcome, Report, Test, TestResult};
use flakeward::results::{Lineage, Part, RunInfo, Slot};
use flakeward::store::Store;
use flakeward::triage::{RecordedRun, VerdictSource, judge, record};
use flakeward::verdict::{Cause, Source, Verdict};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use strum::IntoEnumIterator;

use crate::support::Sandbox;

const TESTS: [&str; 3] = ["adds", "pays", "ships"];
const FLAKES: [&str; 3] = ["Address already in use", "no receipt came in time", "the parcels were in another order"];
const BUG: &str = "the customer was charged twice";

/// What chance does to one test in one attempt.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Luck {
    Passes,
    Flakes,
    FlakesAndPassesOnRetry,
}

/// A test that the run's commit breaks for good.
#[derive(Debug, Clone, Copy)]
struct Regression {
    test: usize,
    looks_like_its_flake: bool,
}

#[derive(Debug, Clone)]
struct Run {
    branch: &'static str,
    /// The run whose commit it tested: itself, or the one before it under another name.
    commit: usize,
    regression: Option<Regression>,
    /// Whether tests of ten other classes fail as this run's first failure does.
    has_outage: bool,
    /// Whether its commit says that it reverts something.
    is_revert: bool,
    attempts: Vec<[Luck; 3]>,
}

#[derive(Debug, Clone)]
struct World {
    /// An hour apart.
    runs: Vec<Run>,
    /// Each run's and attempt's index, in the order in which they reach the store.
    arrivals: Vec<(usize, usize)>,
    /// What a model, however wrong, says of each failure.
    verdicts: Vec<(Cause, f64)>,
    /// A short history has no flake rare enough for the default policy to ignore.
    is_lenient: bool,
}

fn worlds() -> impl Strategy<Value = World> {
    let luck =
        || prop_oneof![6 => Just(Luck::Passes), 1 => Just(Luck::Flakes), 1 => Just(Luck::FlakesAndPassesOnRetry)];
    let regression = (0..TESTS.len(), any::<bool>())
        .prop_map(|(test, looks_like_its_flake)| Regression { test, looks_like_its_flake });
    let attempts = prop::collection::vec([luck(), luck(), luck()], 1..=3);
    let run = (
        select(vec!["main", "main", "main", "main", "one", "two", "fork:main", "edits:main"]),
        prop::option::weighted(0.2, regression),
        attempts,
        [0.5, 0.2, 0.3].map(prop::bool::weighted),
    );
    let runs = prop::collection::vec(run, 1..20).prop_map(|drawn| {
        let mut runs: Vec<Run> = Vec::new();
        for (nth, (branch, regression, attempts, [is_twin, has_outage, is_revert])) in drawn.into_iter().enumerate() {
            let twin = runs.last().filter(|last| is_twin && [last.branch, branch] == ["one", "two"]);
            let (commit, regression) = twin.map_or((nth, regression), |twin| (twin.commit, twin.regression));
            runs.push(Run { branch, commit, regression, has_outage, is_revert, attempts });
        }
        runs
    });
    let cause = prop_oneof![3 => Just(Cause::AsyncTiming), 1 => select(Cause::iter().collect_vec())];
    let verdicts = prop::collection::vec((cause, prop_oneof![Just(1.0), 0.0..=1.0]), 1..4);
    (runs, verdicts, any::<bool>()).prop_flat_map(|(runs, verdicts, is_lenient)| {
        let arrivals =
            runs.iter().enumerate().flat_map(|(nth, run)| (0..run.attempts.len()).map(move |attempt| (nth, attempt)));
        Just(arrivals.collect_vec()).prop_shuffle().prop_map(move |arrivals| World {
            runs: runs.clone(),
            arrivals,
            verdicts: verdicts.clone(),
            is_lenient,
        })
    })
}

impl Run {
    fn result(&self, attempt: usize, test: usize) -> (Outcome, Option<&'static str>) {
        match (self.regression.filter(|it| it.test == test), self.attempts[attempt][test]) {
            (Some(Regression { looks_like_its_flake: false, .. }), _) => (Outcome::Failed, Some(BUG)),
            (Some(_), _) | (None, Luck::Flakes) => (Outcome::Failed, Some(FLAKES[test])),
            (None, Luck::FlakesAndPassesOnRetry) => (Outcome::Flaky, Some(FLAKES[test])),
            (None, Luck::Passes) => (Outcome::Passed, None),
        }
    }

    fn part(&self, attempt: usize) -> Part {
        let result = |(index, name): (usize, &&str)| {
            let (outcome, message) = self.result(attempt, index);
            let failures =
                message.iter().map(|&message| Failure { message: message.into(), ..Failure::default() }).collect();
            TestResult { test: Test::new("Cart", name, "shop".into(), None), outcome, failures }
        };
        let mut results = TESTS.iter().enumerate().map(result).collect_vec();
        let felled = results.iter().find(|it| self.has_outage && it.outcome != Outcome::Passed).cloned();
        let other = |(n, like): (usize, TestResult)| TestResult {
            test: Test::new(&format!("Other{n}"), "loads", "shop".into(), None),
            outcome: Outcome::Flaky,
            ..like
        };
        results.extend(felled.into_iter().cycle().take(10).enumerate().map(other));
        let report = Report { results, ..Report::default() };
        Part::new(
            Slot { attempt: attempt as u32 + 1, ..Slot::default() },
            &[report],
            Vec::new(),
            true,
            &Masker::default(),
        )
    }

    fn was_felled(&self, test: usize, message: &str) -> bool {
        let first = |attempt| (0..TESTS.len()).find_map(|test| self.result(attempt, test).1);
        self.has_outage
            && self.failed_with(test, message)
            && (0..self.attempts.len()).any(|attempt| first(attempt) == Some(message))
    }

    fn passed(&self, test: usize) -> bool {
        (0..self.attempts.len()).any(|attempt| self.result(attempt, test).0 != Outcome::Failed)
    }

    fn failed_with(&self, test: usize, message: &str) -> bool {
        (0..self.attempts.len()).any(|attempt| self.result(attempt, test).1 == Some(message))
    }
}

impl World {
    fn info(&self, nth: usize) -> RunInfo {
        let at = Timestamp::constant(1_800_000_000, 0) + SignedDuration::from_hours(nth as i64);
        RunInfo {
            id: nth.to_string(),
            at,
            commit: format!("{:040}", self.runs[nth].commit),
            lineage: Lineage {
                tree: String::new(),
                last_revert: self.last_revert(nth).map(|it| it.to_string()).unwrap_or_default(),
            },
            branch: self.runs[nth].branch.into(),
            base: "main".into(),
            pull_request: None,
        }
    }

    fn last_revert(&self, nth: usize) -> Option<usize> {
        self.runs[..=nth].iter().rposition(|run| run.is_revert && run.branch == "main")
    }

    fn verdict(&self, fingerprint: &Fingerprint) -> Verdict {
        let (cause, confidence) =
            self.verdicts[fingerprint.as_str().bytes().map(usize::from).sum::<usize>() % self.verdicts.len()];
        Verdict { cause, confidence: confidence.try_into().unwrap(), ..Verdict::unknown(Source::Model, "") }
    }

    async fn store(&self, store: &Store, arrivals: impl IntoIterator<Item = (usize, usize)>) {
        for (nth, attempt) in arrivals {
            record(store, &self.info(nth), &[self.runs[nth].part(attempt)]).await.unwrap();
        }
    }

    async fn judge(&self, store: &Store, project: &Project) -> Vec<Judgement> {
        let verdict = |fingerprint: &Fingerprint| self.verdict(fingerprint);
        let mut judgements = Vec::new();
        for nth in 0..self.runs.len() {
            let run = RecordedRun::named(&mut store.read().await.unwrap(), &nth.to_string()).await.unwrap().unwrap();
            judgements
                .push(judge(store, &run, &run.info, project, VerdictSource::Given(&verdict)).await.unwrap().judgement);
        }
        judgements
    }

    /// The least that proof takes, worked out from what happened and not from what was stored.
    fn could_have_proof(&self, nth: usize, failure: &JudgedFailure) -> bool {
        let Some(test) = TESTS.iter().position(|name| failure.test.ends_with(name)) else { return true };
        let run = &self.runs[nth];
        let is_outside = |other: &Run| {
            !other.branch.contains(':')
                && (other.branch == "main" || other.branch != run.branch && other.commit != run.commit)
        };
        let came_and_went = |(index, other): (usize, &Run)| {
            let next = self.runs[index + 1..nth].iter().find(|later| later.branch == "main");
            let went = other.branch == "main" && next.is_some_and(|next| next.passed(test) && !next.is_revert);
            let is_its_own = other.failed_with(test, &failure.message) && !other.was_felled(test, &failure.message);
            is_outside(other) && is_its_own && (other.passed(test) || went)
        };
        run.passed(test) || self.runs[..nth].iter().enumerate().any(came_and_went)
    }
}

/// Gives `check` each world, with its history stored in the order of arrival.
fn for_each_world(check: impl AsyncFn(&World, &Store, &mut Project) -> Result<(), TestCaseError>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let config = Config {
        cases: 60,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let in_world = async |world: World| {
        let sandbox = Sandbox::new();
        let mut project = Project::load(&sandbox.path(""), None).unwrap();
        if world.is_lenient {
            project.policy = Policy::with_numbers("rate = { ignore_under = 0.9, quarantine_under = 1.0 }").unwrap();
        }
        let store = Store::open(&sandbox.path("history.db")).await.unwrap();
        world.store(&store, world.arrivals.clone()).await;
        let checked = check(&world, &store, &mut project).await;
        store.close().await;
        checked
    };
    TestRunner::new(config)
        .run(&worlds(), |world| runtime.block_on(in_world(world)))
        .unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn no_verdict_excuses_a_failure_without_proof() {
    let excused_by_history = Cell::new(0);
    for_each_world(async |world, store, project| {
        for (nth, judgement) in world.judge(store, project).await.iter().enumerate() {
            for failure in judgement.failures().filter(|it| matches!(it.action, Action::Ignore | Action::Quarantine)) {
                prop_assert!(
                    failure.proof.is_some() && world.could_have_proof(nth, failure),
                    "run {}: {:?}",
                    nth,
                    failure
                );
                let own = world.verdict(&failure.fingerprint);
                prop_assert!(!matches!(own.cause, Cause::Unknown | Cause::ProductBug) && own.confidence.get() >= 0.7);
                excused_by_history.update(|count| count + usize::from(failure.outcome == Outcome::Failed));
            }
        }
        Ok(())
    });
    assert!(excused_by_history.get() > 0, "the histories prove nothing");
}

#[test]
fn a_steady_regression_is_never_green() {
    let (regressions, green_with_failures) = (Cell::new(0), Cell::new(0));
    for_each_world(async |world, store, project| {
        let judgements = world.judge(store, project).await;
        for (run, judgement) in world.runs.iter().zip(&judgements) {
            prop_assert!(run.regression.is_none() || !judgement.is_green(), "{:?}", judgement);
            regressions.update(|count| count + usize::from(run.regression.is_some()));
            green_with_failures
                .update(|count| count + usize::from(judgement.is_green() && judgement.failures().next().is_some()));
        }
        // Nor once every flake is listed, unless it looks exactly like one.
        let flakes = judgements.iter().flat_map(Judgement::failures).filter(|failure| failure.message != BUG);
        project.list = List::parse(
            &flakes.map(|it| format!("{} | * | {} | #1 | 2027-02-01 |", it.test, it.fingerprint)).unique().join("\n"),
        );
        for (run, judgement) in world.runs.iter().zip(world.judge(store, project).await) {
            let is_steady = judgement.failures().any(|failure| failure.rule == Rule::MadeSteady);
            let has_unlisted = judgement.failures().any(|failure| failure.message == BUG);
            prop_assert!(!is_steady || run.branch != "main");
            prop_assert_eq!(has_unlisted, run.regression.is_some_and(|it| !it.looks_like_its_flake));
            prop_assert_eq!(judgement.is_green(), !has_unlisted && !is_steady, "{:?}", judgement);
        }
        Ok(())
    });
    assert!(regressions.get() > 0 && green_with_failures.get() > 0, "the histories prove nothing");
}

#[test]
fn storing_twice_changes_nothing() {
    for_each_world(async |world, store, project| {
        let shown = async || {
            world
                .judge(store, project)
                .await
                .iter()
                .map(|it| render::judgement(it, Format::Json, Detail::All))
                .collect_vec()
        };
        let once = shown().await;
        world.store(store, world.arrivals.iter().rev().copied()).await;
        prop_assert_eq!(shown().await, once);
        Ok(())
    });
}

/// Incidents are named after what came first, so only the decisions are compared.
#[test]
fn the_order_of_arrival_changes_no_decision() {
    for_each_world(async |world, store, project| {
        let (sandbox, world) = (Sandbox::new(), &World { verdicts: world.verdicts[..1].into(), ..world.clone() });
        let in_order = Store::open(&sandbox.path("history.db")).await.unwrap();
        world.store(&in_order, world.arrivals.iter().copied().sorted()).await;
        let decisions = async |store: &Store| {
            let decided = |it: &Judgement| {
                it.failures().map(|it| (it.test.clone(), it.fingerprint.clone(), it.rule)).sorted().collect_vec()
            };
            world.judge(store, project).await.iter().map(decided).collect_vec()
        };
        prop_assert_eq!(decisions(store).await, decisions(&in_order).await);
        Ok(())
    });
}
