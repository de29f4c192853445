//! What a person is told about a judgement, and how much of it. The terminal and Markdown only lay this out.

use itertools::Itertools;

use crate::calendar::day;
use crate::history::BlameLevel;
use crate::judgement::{Incident, JudgedFailure, Judgement, Status};
use crate::policy::{Action, Rule};
use crate::report::Outcome;
use crate::text::{clip, count};
use crate::verdict::{Cause, Verdict};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// About a screen or two, however many tests failed.
    Brief,
    All,
}

const CARDS: usize = 5;
const ONE_LINERS: usize = 10;
const TESTS_PER_DECISION: usize = 3;
const PROBLEMS: usize = 10;
const MAX_LINE_LEN: usize = 220;

pub(super) struct View {
    pub status: Status,
    /// "3 failures in 2 incidents: 1 blocking, 2 ignored"
    pub headline: String,
    pub counts: String,
    pub problems: Cut<String>,
    pub cards: Vec<Card>,
    /// Incidents that need nothing, or that there is no room for.
    pub others: Cut<OneLiner>,
    pub notes: Vec<String>,
}

/// The first few of a list.
pub(super) struct Cut<T> {
    pub shown: Vec<T>,
    pub left_out: usize,
}

pub(super) struct Card {
    pub action: Action,
    pub title: String,
    /// "2 tests · new · inc-3fa9c2d07b11"
    pub facts: String,
    pub cause: Option<String>,
    pub quote: Option<String>,
    pub decisions: Vec<Decision>,
    pub fix: Option<String>,
    pub entries: Cut<String>,
}

/// The tests of an incident that one rule decided, and that are alike in blame.
pub(super) struct Decision {
    pub action: Action,
    pub tests: Cut<TestLine>,
    pub history: Option<String>,
    pub reason: String,
    pub next: &'static str,
}

pub(super) struct TestLine {
    pub name: String,
    /// Its cells, and whether it passed on retry.
    pub remark: String,
    /// Oldest first, ending with this run's.
    pub outcomes: Vec<Outcome>,
}

pub(super) struct OneLiner {
    pub action: Action,
    pub title: String,
    pub remark: String,
}

impl Detail {
    fn cut<T, U>(self, items: Vec<T>, most: usize, show: impl Fn(T) -> U) -> Cut<U> {
        // "And 1 more" would take the room of the one.
        let kept = if self == Self::All || items.len() <= most + 1 { items.len() } else { most };
        Cut { left_out: items.len() - kept, shown: items.into_iter().take(kept).map(show).collect() }
    }
}

impl View {
    pub fn of(judgement: &Judgement, detail: Detail) -> Self {
        let pressing =
            judgement.incidents().iter().take_while(|incident| incident.failures.iter().any(|f| !f.quarantined));
        let cards = if detail == Detail::All { judgement.incidents().len() } else { pressing.count().min(CARDS) };
        let (cards, others) = judgement.incidents().split_at(cards);
        let summary = judgement.summary;
        let counts = [
            (summary.passed, "passed"),
            (summary.failed, "failed"),
            (summary.flaky, "flaky"),
            (summary.skipped, "skipped"),
        ];
        let counts =
            counts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}")).join(", ");
        Self {
            status: judgement.status(),
            headline: headline(judgement),
            counts: joined(&[&joined(&[&count(summary.tests, "test"), &counts], ": "), &classifier(judgement)], " · "),
            problems: detail.cut(judgement.problems().iter().collect(), PROBLEMS, |problem| problem.text.clone()),
            cards: cards.iter().map(|incident| Card::of(incident, detail)).collect(),
            others: detail.cut(others.iter().collect(), ONE_LINERS, OneLiner::of),
            notes: judgement.notes.clone(),
        }
    }
}

fn joined(parts: &[&str], separator: &str) -> String {
    parts.iter().filter(|part| !part.is_empty()).join(separator)
}

/// Left out of a run that needed no verdict, unless the calibration wants renewing.
fn classifier(judgement: &Judgement) -> String {
    let has_verdicts = judgement.incidents().iter().any(|incident| incident.verdict.is_some());
    let trust = judgement.classifier.as_ref().filter(|trust| has_verdicts || trust.changed.is_some());
    let usage = judgement.usage.filter(|usage| usage.calls + usage.cached > 0);
    trust.map(|trust| format!("verdicts: {trust}")).into_iter().chain(usage.map(|usage| usage.to_string())).join(" · ")
}

pub fn headline(judgement: &Judgement) -> String {
    let kinds = judgement
        .failures()
        .map(|failure| (failure.quarantined, failure.is_cleared() && failure.lets_through(), failure.action))
        .map(|(listed, cleared, action)| (listed, cleared, if cleared { Action::Ignore } else { action }))
        .sorted()
        .dedup_with_count();
    let mut told = kinds.map(|(number, kind)| match kind {
        (true, ..) => format!("{number} quarantined"),
        (_, true, _) => format!("{number} cleared by a trial"),
        (.., Action::Block) => format!("{number} blocking"),
        (.., Action::Ask) => format!("{number} for a person to judge"),
        (.., Action::Quarantine) => format!("{number} to quarantine"),
        (.., Action::Ignore) => format!("{number} ignored"),
    });
    let (failures, problems) = (judgement.failures().count(), judgement.problems().len());
    let incidents = count(judgement.incidents().len(), "incident");
    let of_failures = format!("{} in {incidents}: {}", count(failures, "failure"), told.join(", "));
    let of_problems = format!("{} with the run", count(problems, "problem"));
    match (problems, failures) {
        (0, 0) => "no failures".into(),
        (0, _) => of_failures,
        (_, 0) => of_problems,
        _ => format!("{of_problems}, and {of_failures}"),
    }
}

impl Card {
    pub fn of(incident: &Incident, detail: Detail) -> Self {
        let story = |failure: &JudgedFailure| (failure.rule, next_step(failure), failure.blame.map(BlameLevel::of));
        let stories = incident.failures.iter().map(story).unique();
        let by_story =
            stories.map(|told| incident.failures.iter().filter(|failure| story(failure) == told).collect_vec());
        let offered = |failure: &&JudgedFailure| detail == Detail::All || failure.rule.invites_quarantine();
        let entries = incident
            .failures
            .iter()
            .filter(offered)
            .filter_map(|failure| Some(failure.entry.as_ref()?.to_string()))
            .unique()
            .collect();
        let known = incident.verdict.as_ref().filter(|verdict| verdict.cause != Cause::Unknown);
        let is_a_guess = known.is_some() && incident.failures.iter().all(|failure| failure.rule == Rule::UnsureCause);
        let suggested = known.map(|verdict| &verdict.suggested_fix).filter(|fix| !fix.is_empty());
        let quote = known.map(|verdict| verdict.quote.trim()).filter(|quote| !quote.is_empty());
        Self {
            action: action(incident),
            title: incident.title.clone(),
            facts: facts(incident),
            cause: incident
                .verdict
                .as_ref()
                .map(|it| format!("{}{}", if is_a_guess { "perhaps " } else { "" }, cause(it))),
            quote: quote.map(|quote| clip(quote, MAX_LINE_LEN)),
            decisions: by_story.map(|failures| Decision::of(&failures, detail)).collect(),
            fix: suggested.or(known.and(incident.fix_pattern.as_ref())).filter(|_| !is_a_guess).cloned(),
            entries: detail.cut(entries, TESTS_PER_DECISION, |entry| entry),
        }
    }
}

fn action(incident: &Incident) -> Action {
    incident.failures.first().map_or(Action::Block, |failure| failure.action)
}

fn tests(incident: &Incident) -> String {
    count(incident.failures.iter().unique_by(|failure| &failure.test).count(), "test")
}

fn facts(incident: &Incident) -> String {
    let cells = incident.failures.iter().unique_by(|failure| &failure.cell).count();
    let age = match (&incident.seen, incident.new) {
        (Some(seen), _) if incident.came_back => Some(format!("back after a fix, first seen {}", day(seen.first.at))),
        (Some(seen), _) => Some(format!("seen since {}", day(seen.first.at))),
        (None, new) => new.map(|_| "new".into()),
    };
    let facts = [
        Some(tests(incident)),
        (cells > 1).then(|| count(cells, "cell")),
        age,
        incident.ticket.clone(),
        Some(incident.id.to_string()),
    ];
    facts.into_iter().flatten().join(" · ")
}

pub(super) fn cause(verdict: &Verdict) -> String {
    let source = verdict.model.clone().unwrap_or_else(|| verdict.source.to_string());
    let said = match verdict.cause {
        Cause::Unknown => format!("Unknown ({source})"),
        cause => format!("{cause} ({source}, {:.2})", verdict.confidence.get()),
    };
    joined(&[&said, &verdict.evidence], ": ")
}

impl Decision {
    fn of(failures: &[&JudgedFailure], detail: Detail) -> Self {
        let first = &failures[0];
        Self {
            action: first.action,
            tests: detail.cut(failures.chunk_by(|a, b| a.test == b.test).collect(), TESTS_PER_DECISION, TestLine::of),
            history: first.history.clone(),
            reason: first.reason.clone(),
            next: next_step(first),
        }
    }
}

impl TestLine {
    fn of(failures: &[&JudgedFailure]) -> Self {
        let first = &failures[0];
        let cells =
            failures.iter().map(|failure| failure.cell.as_str()).filter(|cell| !cell.is_empty()).dedup().join(", ");
        let retried =
            if failures.iter().all(|failure| failure.outcome == Outcome::Flaky) { "passed on retry" } else { "" };
        Self {
            name: clip(&first.test, MAX_LINE_LEN),
            remark: joined(&[&clip(&cells, MAX_LINE_LEN), retried], "; "),
            outcomes: first.recent.iter().map(|mark| mark.outcome).chain([first.outcome]).collect(),
        }
    }
}

impl OneLiner {
    fn of(incident: &Incident) -> Self {
        let remark = match incident.failures.as_slice() {
            [only] if only.quarantined => format!("{}, {}", only.test, only.reason),
            [only] => only.test.clone(),
            [first, ..] if first.quarantined => format!("{}, quarantined", tests(incident)),
            _ => tests(incident),
        };
        Self { action: action(incident), title: incident.title.clone(), remark: clip(&remark, MAX_LINE_LEN) }
    }
}

pub(super) fn next_step(failure: &JudgedFailure) -> &'static str {
    match (failure.rule, failure.outcome) {
        (Rule::UnsureCause | Rule::Flake, _) if failure.is_cleared() => {
            "nothing for this change; the test's owner should fix or quarantine it"
        }
        _ if failure.lets_through() => "nothing to do",
        (Rule::Listed | Rule::Accepted, _) => "nothing to do",
        (Rule::MadeSteady | Rule::Introduced, _) => "look at what changed, and fix it",
        (Rule::Unanswered, _) => "fix the test, quarantine it with a ticket, or label its cause",
        (Rule::BrokenBase, _) => "fix or revert it on the base branch",
        (Rule::Unsettled, _) => "treat it as real until it is settled",
        (Rule::ListedWithoutLog, _) => "pass --exit-code and --log, or run the tests with `flakeward run`",
        (Rule::ProductBug, _) => "fix the bug; a re-run will not clear this",
        (Rule::NewFailure, _) => "look at what changed, and fix it",
        (Rule::Expired, _) => "fix the test, or renew its entry with `flakeward quarantine renew`",
        (Rule::NoProof, _) if failure.history.is_none() => "treat it as real, unless it passes on a retry",
        (Rule::NoProof, _) if failure.blame.is_some_and(|blame| blame < 0.05) => "fix or revert it on the base branch",
        (Rule::NoProof, _) => "treat it as real, and check whether this change makes it worse",
        (Rule::OnlyThisChange, _) => "check whether this change made the test flaky; if not, quarantine it",
        (Rule::UnsureCause, _) => "read the evidence with `flakeward explain TEST`, then fix or quarantine it",
        (Rule::RareFlake, _) => "re-run: it must pass once",
        (Rule::Flake, _) => "add its line to the quarantine list, with a ticket",
        (Rule::TooFlaky, _) | (Rule::NotListed, Outcome::Flaky) => "fix the test, or quarantine it with a ticket",
        (Rule::NotListed, _) => "fix it; quarantine it only if you know it to be flaky",
    }
}

pub(super) fn glyph(outcome: Outcome) -> char {
    match outcome {
        Outcome::Passed | Outcome::Skipped => '·',
        Outcome::Flaky => '~',
        Outcome::Failed => '✗',
    }
}

pub(super) fn status_word(status: Status) -> &'static str {
    match status {
        Status::Green => "green",
        Status::Red => "red",
        Status::CouldNotJudge => "could not judge",
    }
}
