use jiff::Timestamp;
use proptest::prelude::*;
use proptest::sample::select;
use strum::IntoEnumIterator;

use super::*;
use crate::history::Rate;
use crate::testing::{failure, seeded, trial};
use crate::verdict::{Confidence, Source};

const KNOWN_FLAKE: FailurePattern =
    FailurePattern::KnownFlake { base_failures: 1, base_runs: 100, first_seen: Timestamp::UNIX_EPOCH };
const NEW: FailurePattern = FailurePattern::New { passes: 100, last_seen: None };

/// A case that owns its parts. By default, a rare and well-understood flake that has not passed yet.
#[derive(Debug, Clone)]
struct Facts {
    outcome: Outcome,
    has_exit_and_log: bool,
    listed: bool,
    lapsed: bool,
    cause: Cause,
    confidence: f64,
    called_a_bug_before: bool,
    pattern: FailurePattern,
    seen_outside_change: bool,
    on_base: bool,
    failed_of_100: f64,
    /// Its finding, and how many of 20 repeats on the change failed.
    trial: Option<(TrialFinding, u32)>,
    cleared_for_days: Option<i64>,
    is_steady_here: bool,
    source: Source,
}

const RARE: Facts = Facts {
    outcome: Outcome::Failed,
    has_exit_and_log: true,
    listed: false,
    lapsed: false,
    cause: Cause::AsyncTiming,
    confidence: 0.9,
    called_a_bug_before: false,
    pattern: KNOWN_FLAKE,
    seen_outside_change: true,
    on_base: false,
    failed_of_100: 1.0,
    trial: None,
    cleared_for_days: None,
    is_steady_here: false,
    source: Source::Model,
};

impl Facts {
    fn rule(&self) -> Rule {
        self.rule_under(&Policy::default())
    }

    fn rule_under(&self, policy: &Policy) -> Rule {
        let entry = Entry::parse(1, "shop.Cart.adds | * | * | #1 | 2027-01-14 | shared port").unwrap();
        let unlisted = if self.lapsed { Listing::Lapsed(entry.expires) } else { Listing::Absent };
        let confidence = Confidence::try_from(self.confidence).unwrap();
        let history = FailureHistory {
            earlier_failures: Vec::new(),
            reproduction: None,
            cleared_for_days: self.cleared_for_days,
            pattern: self.pattern.clone(),
            seen_outside_change: self.seen_outside_change,
            rate: Rate { failed: self.failed_of_100, changes: 100, days: 14 },
            is_steady_here: self.is_steady_here,
            blame: None,
            came_back: false,
            recent: Vec::new(),
            failing_cells: Vec::new(),
        };
        let case = Case {
            failure: &TestFailure {
                has_exit_and_log: self.has_exit_and_log,
                trial: self.trial.map(|(finding, failures)| trial(finding, failures)),
                ..failure(self.outcome)
            },
            listing: if self.listed { Listing::Live(&entry) } else { unlisted },
            accepted: None,
            verdict: &Verdict { cause: self.cause, confidence, ..Verdict::unknown(self.source, "") },
            called_a_bug_before: self.called_a_bug_before,
            history: &history,
            on_base: self.on_base,
        };
        decide(&case, policy)
    }
}

#[test]
fn each_row_fits_its_case() {
    let only_here = Facts { outcome: Outcome::Flaky, pattern: NEW, seen_outside_change: false, ..RARE };
    for (facts, rule) in [
        (Facts { listed: true, cause: Cause::ProductBug, ..RARE }, Rule::Listed),
        (Facts { listed: true, has_exit_and_log: false, outcome: Outcome::Flaky, ..RARE }, Rule::Listed),
        (Facts { listed: true, has_exit_and_log: false, ..RARE }, Rule::ListedWithoutLog),
        (Facts { cause: Cause::ProductBug, lapsed: true, ..RARE }, Rule::ProductBug),
        (Facts { listed: true, is_steady_here: true, ..RARE }, Rule::MadeSteady),
        (Facts { lapsed: true, ..RARE }, Rule::Expired),
        (Facts { pattern: NEW, ..RARE }, Rule::NewFailure),
        (Facts { pattern: FailurePattern::NoHistory, ..RARE }, Rule::NoProof),
        (only_here.clone(), Rule::OnlyThisChange),
        (Facts { on_base: true, ..only_here }, Rule::RareFlake),
        (Facts { cause: Cause::Unknown, ..RARE }, Rule::UnsureCause),
        (Facts { confidence: 0.69, ..RARE }, Rule::UnsureCause),
        (Facts { confidence: 0.7, failed_of_100: 1.99, ..RARE }, Rule::RareFlake),
        (Facts { failed_of_100: 2.0, ..RARE }, Rule::Flake),
        (Facts { failed_of_100: 19.9, ..RARE }, Rule::Flake),
        (Facts { failed_of_100: 20.0, ..RARE }, Rule::TooFlaky),
    ] {
        assert_eq!(facts.rule(), rule, "{facts:?}");
    }
}

#[test]
fn only_a_live_entry_lists_a_failure() {
    let failure = failure(Outcome::Flaky);
    let unlisted = [Listing::Absent, Listing::Lapsed(jiff::civil::date(2027, 1, 14))];
    assert_eq!(unlisted.map(|listing| by_list(&failure, listing)), [Rule::NotListed; 2]);
}

#[test]
fn an_acceptance_is_for_one_failure_of_one_test() {
    let covers = |(test, fingerprint): (&str, &str)| {
        let (by, reason) = Default::default();
        Acceptance { test: test.into(), fingerprint: fingerprint.to_owned().into(), by, reason }
            .covers(&failure(Outcome::Failed))
    };
    let (own, other) = ("v1-aaaaaaaaaaaa", "v1-bbbbbbbbbbbb");
    assert_eq!(
        [("shop.Cart.adds", own), ("shop.Cart.adds", other), ("shop.Cart.pays", own)].map(covers),
        [true, false, false]
    );
}

#[test]
fn a_trial_decides_before_the_history_does() {
    use TrialFinding::{BrokenBase, Flaky, Introduced, Unsettled};
    let first_day =
        Facts { pattern: FailurePattern::NoHistory, seen_outside_change: false, failed_of_100: 8.0, ..RARE };
    let after = |finding, failures| Facts { trial: Some((finding, failures)), ..first_day.clone() };
    let broken = FailurePattern::BrokenOnBase {
        runs: 3,
        since_commit: String::new(),
        since: Timestamp::UNIX_EPOCH,
        in_this_way: true,
    };
    for (facts, rule, is_green) in [
        (after(Flaky, 3), Rule::Flake, true),
        (Facts { cause: Cause::Unknown, ..after(Flaky, 0) }, Rule::UnsureCause, true),
        (Facts { failed_of_100: 1.0, ..after(Flaky, 0) }, Rule::RareFlake, true),
        (Facts { cause: Cause::Unknown, ..after(Flaky, 4) }, Rule::TooFlaky, false),
        (Facts { cause: Cause::ProductBug, ..after(Flaky, 0) }, Rule::ProductBug, false),
        (Facts { lapsed: true, ..after(Flaky, 0) }, Rule::Expired, false),
        (Facts { cleared_for_days: Some(13), ..after(Flaky, 0) }, Rule::Flake, true),
        (Facts { cleared_for_days: Some(14), ..after(Flaky, 0) }, Rule::Unanswered, false),
        (Facts { cleared_for_days: Some(14), failed_of_100: 1.0, ..after(Flaky, 0) }, Rule::RareFlake, true),
        (
            Facts { cleared_for_days: Some(14), source: Source::Person, confidence: 0.0, ..after(Flaky, 0) },
            Rule::Flake,
            true,
        ),
        (Facts { outcome: Outcome::Flaky, trial: Some((Introduced, 9)), ..RARE }, Rule::Introduced, false),
        (Facts { outcome: Outcome::Flaky, trial: Some((Unsettled, 0)), ..RARE }, Rule::Unsettled, false),
        (Facts { pattern: NEW, ..after(BrokenBase, 20) }, Rule::BrokenBase, false),
        (Facts { pattern: NEW, ..after(Unsettled, 20) }, Rule::NewFailure, false),
        (Facts { listed: true, ..after(Introduced, 20) }, Rule::MadeSteady, false),
        (Facts { listed: true, ..after(Unsettled, 20) }, Rule::Unsettled, false),
        (Facts { listed: true, pattern: broken, ..after(Unsettled, 20) }, Rule::Listed, true),
        (Facts { listed: true, ..after(Unsettled, 19) }, Rule::Listed, true),
        (Facts { listed: true, ..after(BrokenBase, 20) }, Rule::Listed, true),
    ] {
        let is_cleared = matches!(facts.trial, Some((Flaky, _)));
        assert_eq!((facts.rule(), rule.lets_through(facts.outcome, is_cleared)), (rule, is_green), "{facts:?}");
    }
    let passed_once =
        [Rule::RareFlake, Rule::Flake, Rule::UnsureCause].map(|rule| rule.lets_through(Outcome::Flaky, false));
    assert_eq!(passed_once, [true, false, false]);
    assert_eq!(Facts { called_a_bug_before: true, source: Source::Person, ..RARE }.rule(), Rule::RareFlake);
}

#[test]
fn a_repository_changes_only_the_numbers_it_names() {
    let policy = Policy::with_numbers("[rules]\nask_when_only_this_change = false\n[confidence]\nfix = 1").unwrap();
    assert_eq!(
        Facts { outcome: Outcome::Flaky, seen_outside_change: false, ..RARE }.rule_under(&policy),
        Rule::RareFlake
    );
    assert_eq!(policy.confidence, Thresholds { act: 0.7, fix: 1.0 });
    assert!(Cause::iter().all(|cause| !policy.fix_pattern(cause).is_empty()));
}

#[test]
fn a_mistaken_policy_is_refused() {
    for (text, said) in [
        ("[rate]\nignore_below = 0.1", "ignore_below"),
        ("[rates]\nignore_under = 0.1", "rates"),
        ("[rate]\nquarantine_under = 20", "0 to 1"),
        ("[confidence]\nact = nan", "0 to 1"),
        ("[rate]\nignore_under = 0.5", "may not be above"),
        ("[quarantine]\ndays = 365", "1 to 90"),
    ] {
        let error = Policy::with_numbers(text).unwrap_err().to_string();
        assert!(error.contains(said), "{error}");
    }
    assert!(Policy::default().with_fixes("Gremlins = 'feed them'").is_err());
}

fn any_facts() -> impl Strategy<Value = Facts> {
    let broken = FailurePattern::BrokenOnBase {
        runs: 3,
        since_commit: String::new(),
        since: Timestamp::UNIX_EPOCH,
        in_this_way: true,
    };
    let repeating = FailurePattern::Repeating { failures: 3, runs: 3, usual_rate: 0.05 };
    let pattern = select(vec![FailurePattern::NoHistory, NEW, broken, KNOWN_FLAKE, repeating]);
    let verdict = (select(Cause::iter().collect::<Vec<_>>()), 0.0..=1.0);
    (any::<[bool; 6]>(), proptest::bool::weighted(0.1), pattern, verdict, 0.0..30.0).prop_map(
        |(
            [flaky, has_exit_and_log, lapsed, seen_outside_change, on_base, rare],
            called_a_bug_before,
            pattern,
            (cause, confidence),
            rate,
        )| Facts {
            outcome: if flaky { Outcome::Flaky } else { Outcome::Failed },
            failed_of_100: if rare { 1.0 } else { rate },
            lapsed: lapsed && !rare,
            listed: false,
            has_exit_and_log,
            cause,
            confidence,
            called_a_bug_before,
            pattern,
            seen_outside_change,
            on_base,
            ..RARE
        },
    )
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn no_verdict_excuses_a_failure_without_proof(facts in any_facts()) {
        let has_proof = facts.outcome == Outcome::Flaky || facts.pattern == KNOWN_FLAKE;
        prop_assert!(has_proof || facts.rule().action() <= Action::Ask);
    }

    #[test]
    fn a_product_bug_always_blocks(facts in any_facts()) {
        prop_assert_eq!(Facts { cause: Cause::ProductBug, ..facts.clone() }.rule().action(), Action::Block);
        prop_assert_eq!(Facts { called_a_bug_before: true, ..facts }.rule().action(), Action::Block);
    }

    #[test]
    fn a_test_that_never_passed_gets_through_only_when_listed_and_witnessed(facts in any_facts(), listed in any::<bool>()) {
        let facts = Facts { outcome: Outcome::Failed, listed, ..facts };
        prop_assert_eq!(facts.rule().lets_through(Outcome::Failed, false), listed && facts.has_exit_and_log);
    }
}
