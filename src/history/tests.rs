use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::fingerprint::Fingerprint;
use crate::report::Outcome;
use crate::results::{RunInfo, TestFailure};
use crate::testing::failure;

/// Runs an hour apart, drawn a character each: `.` passed, `x` failed, `~` failed and passed, `o` failed otherwise.
#[derive(Default)]
struct Story(Vec<(RunInfo, &'static str, char)>);

fn run(number: usize, branch: &str) -> RunInfo {
    let at = Timestamp::UNIX_EPOCH + SignedDuration::from_hours(number as i64);
    let (id, commit) = (number.to_string(), format!("c{number}"));
    RunInfo {
        id,
        at,
        commit,
        branch: branch.into(),
        base: "main".into(),
        pull_request: None,
        lineage: Default::default(),
    }
}

fn main_had(outcomes: &str) -> Story {
    Story::default().then("main", "", outcomes)
}

fn passes(runs: usize) -> String {
    ".".repeat(runs)
}

/// Six lone failures in a hundred runs.
fn flaky() -> Story {
    main_had(&(passes(4) + &format!("x{}", passes(15)).repeat(6)))
}

impl Story {
    fn then(mut self, branch: &str, cell: &'static str, outcomes: &str) -> Self {
        for outcome in outcomes.chars() {
            self.0.push((run(self.0.len(), branch), cell, outcome));
        }
        self
    }

    fn weigh(&self, failure: &TestFailure, now: &RunInfo) -> FailureHistory {
        let other = Fingerprint::from(String::from("v1-bbbbbbbbbbbb"));
        let timeline = self.0.iter().map(|(run, cell, drawn)| {
            let (outcome, fingerprint) = match drawn {
                'x' => (Outcome::Failed, Some(&failure.fingerprint)),
                '~' => (Outcome::Flaky, Some(&failure.fingerprint)),
                'o' => (Outcome::Failed, Some(&other)),
                _ => (Outcome::Passed, None),
            };
            Observation {
                run,
                cell,
                runner: "",
                outcome,
                fingerprints: fingerprint.into_iter().collect(),
                is_outage: false,
                trials: Vec::new(),
            }
        });
        FailureHistory::of(
            failure,
            0,
            now,
            &timeline.collect::<Vec<_>>(),
            super::StressEvidence::default(),
            Windows { proof_days: 90, rate_days: 14 },
        )
    }

    /// Now the test fails on the branch `mine`.
    fn history(&self) -> FailureHistory {
        self.weigh(&failure(Outcome::Failed), &run(self.0.len(), "mine"))
    }

    fn proves(&self) -> bool {
        matches!(self.history().pattern, FailurePattern::KnownFlake { .. })
    }
}

#[test]
fn a_failure_that_came_and_went_is_proof() {
    assert!(main_had("...x...").proves());
    assert!(main_had("...~").proves());
    assert!(main_had("....").then("theirs", "", "~").proves());
    assert!(main_had("....").then("main", "arm", ".x.").proves());

    let mut rebuilt = main_had("..xx..");
    rebuilt.0[4].0.commit = rebuilt.0[3].0.commit.clone();
    assert!(rebuilt.proves(), "it failed and passed on one commit");
}

#[test]
fn a_blind_failure_is_never_recognised() {
    let fingerprint = Fingerprint::of(&crate::fingerprint::trace::Trace::parse(&Default::default()));
    let blind = TestFailure { fingerprint, ..failure(Outcome::Failed) };
    assert!(matches!(flaky().weigh(&blind, &run(100, "mine")).pattern, FailurePattern::New { .. }));
}

#[test]
fn nothing_else_is_proof() {
    assert!(!main_had("...xx...").proves(), "a reverted bug");
    assert!(!main_had("x......").proves(), "the end of a breakage, for all that is known");
    assert!(!main_had("...ox...").proves(), "the end of a breakage");
    assert!(!main_had("...o...").proves(), "another failure");
    assert!(!main_had("....").then("theirs", "", ".x.").proves(), "another change that was fixed");
    assert!(!main_had("....").then("mine", "", ".~.x.").proves(), "this change itself");
    assert!(!main_had("..").then("main", "arm", "x").then("main", "", "..").proves(), "a pass in another cell");
    assert!(!main_had(&format!(".x{}", passes(91 * 24))).proves(), "too long ago");
}

#[test]
fn a_pull_request_does_not_vouch_for_itself_from_the_merge_queue() {
    let mut story = main_had("....").then("mine", "", "~");
    story.0[4].0.pull_request = Some(7);
    let queued = RunInfo { pull_request: Some(7), ..run(5, "gh-readonly-queue/main/pr-7-abc") };
    assert!(!story.weigh(&failure(Outcome::Failed), &queued).seen_outside_change);
}

#[test]
fn a_flake_that_repeats_too_much_stops_being_proof() {
    assert!(flaky().then("mine", "", "x").proves(), "flakes come in bursts");
    assert!(!flaky().then("mine", "", "xx").proves());
    assert!(!flaky().then("mine", "", "x.x.x.x.x.x.").proves());
    assert!(!flaky().then("main", "", "xx").proves());

    let tried = |tries| flaky().weigh(&TestFailure { tries, ..failure(Outcome::Failed) }, &run(100, "mine")).pattern;
    assert!(matches!(tried(3), FailurePattern::KnownFlake { .. }), "retries are not independent");
    assert!(matches!(tried(8), FailurePattern::Repeating { .. }));
}

#[test]
fn a_broken_base_names_its_first_bad_commit() {
    let history = main_had("....xxx").history();
    assert!(
        matches!(history.pattern, FailurePattern::BrokenOnBase { runs: 3, ref since_commit, in_this_way: true, .. } if since_commit == "c4")
    );
    assert!(matches!(main_had("....ooo").history().pattern, FailurePattern::BrokenOnBase { in_this_way: false, .. }));
}

#[test]
fn a_stray_failure_on_the_base_does_not_shield_a_new_one() {
    assert!(matches!(main_had("....o").history().pattern, FailurePattern::New { .. }));
}

#[test]
fn a_stacked_change_goes_by_the_branch_that_is_built() {
    let stacked = RunInfo { base: "feature".into(), ..run(100, "mine") };
    assert!(matches!(flaky().weigh(&failure(Outcome::Failed), &stacked).pattern, FailurePattern::KnownFlake { .. }));
}

#[test]
fn a_fixed_flake_that_returns_may_be_the_changes_doing() {
    assert!(main_had(&(".x.".repeat(20) + &passes(140))).history().blame > Some(0.5));
}

#[test]
fn each_change_votes_once_in_the_rate() {
    assert_eq!(main_had("..x.").history().rate, Rate { failed: 2.0, changes: 5, days: 14 });
    assert_eq!(
        main_had("....").then("theirs", "", &"x".repeat(50)).history().rate,
        Rate { failed: 2.0, changes: 6, days: 14 }
    );
    assert_eq!(
        main_had("..x.").then("mine", "", &passes(50)).history().rate,
        Rate { failed: 2.0, changes: 5, days: 14 }
    );
    assert_eq!(main_had(&format!(".x{}", passes(14 * 24))).history().rate.failed, 1.0);
}

/// The figures in `docs/history.md`.
#[test]
fn blame_follows_the_failures_own_past() {
    let blame = |story: Story| story.history().blame.map(|blame| (blame * 100.0).round());
    assert_eq!(blame(main_had("")), None);
    assert_eq!(blame(main_had(&passes(100))), Some(98.0));
    assert_eq!(blame(flaky()), Some(2.0));
    assert_eq!(blame(main_had("....xxx")), Some(1.0));
    assert_eq!(blame(flaky().then("mine", "", "xxx")), Some(91.0));
    let said = flaky().history().sentence(&run(100, "mine"));
    assert_eq!(said.as_deref(), Some("not your change: failed 6 of the last 100 runs on main, first on 1 Jan"));
}

#[test]
fn a_return_after_a_fix_is_told_from_a_rare_flake() {
    assert!(main_had(&format!("..xxxx{}", passes(30))).history().came_back);
    assert!(!flaky().history().came_back);
    assert!(!main_had(&format!(".x{}", passes(300))).history().came_back);
}
