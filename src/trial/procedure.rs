//! Decides what a trial runs next, and what it has found. Pure: counts go in, and a step comes out.
//!
//! `procedure/tests.rs` simulates it, and holds it to the bounds in `docs/accuracy.md`.

use statrs::distribution::{Binomial, DiscreteCDF};

use crate::results::{Count, TrialFinding, chance_of_gap};

/// The repeats on the change are Wald's sequential test of these two rates.
const FLAKE_RATE: f64 = 0.1;
const REGRESSION_RATE: f64 = 0.3;
/// The log of the odds at which it stops: twelve passes in a row, or three failures more than passes explain.
const ENOUGH_FOR: f64 = 2.9;
const ENOUGH_AGAINST: f64 = -3.2;
/// So many failures in a row are a steady failure.
const STEADY: u32 = 3;
/// One failure on the base could be chance, or the end of an outage.
const BASE_FAILURES: u32 = 2;
/// The counts are compared after every run, so each comparison is stricter than the bounds.
const CLEAR_GAP: f64 = 0.015;
const NO_GAP: f64 = 0.05;
const MAX_RUNS_WITHOUT_A_WHOLE_PASS: u32 = 8;
const MAX_CHANGE_RUNS: u32 = 80;
const MAX_BASE_RUNS: u32 = 60;
/// The base runs this often before the two sides take turns.
const BASE_HEAD_START: u32 = 25;
/// How often each side runs before two high rates are called alike, and before that is given up.
const OFTEN_RUNS: [u32; 2] = [12, 25];

/// What runs with a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Alone,
    /// The tests of its file or class, and those that the change touched.
    Neighbours,
    Whole,
}

/// What was known of a failure before its trial.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Prior {
    #[default]
    FirstSighting,
    /// The history has seen it come and go.
    Known,
    Listed,
    /// The change added the test.
    Added,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum BaseState {
    #[default]
    Usable,
    /// Setting it up may have altered what the change runs on, so the change is not run again.
    SetUpAfresh,
    Unusable,
    /// Both of those.
    SpoiltBySetUp,
}

/// All that is known of one failed test.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counts {
    pub prior: Prior,
    /// Whether it passed in a run of the whole command that had no problem.
    pub passed_whole: bool,
    /// Without the failure that began its trial.
    pub change: Count,
    /// The narrowest scope in which it failed again.
    pub came_back_in: Option<Scope>,
    /// Its passes on the base, and its failures in the same way as on the change.
    pub base: Count,
    /// Its failures on the base in another way.
    pub base_unlike: u32,
    /// Whether the base has shown every way in which it failed on the change.
    pub base_has_every_way: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Change(Scope),
    Base(Scope),
    Found(TrialFinding),
    GiveUp(Obstacle),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    NeverPassedWhole,
    BaseUnusable,
    BaseFailsOtherwise,
    /// The rates are too close to tell apart in the runs that a trial makes.
    TooClose,
}

impl Counts {
    pub fn next(&self, base: BaseState) -> Step {
        if base == BaseState::SpoiltBySetUp {
            return match self.next(BaseState::Unusable) {
                Step::Change(_) => Step::GiveUp(Obstacle::BaseUnusable),
                step => step,
            };
        }
        let Count { failures, runs } = self.change;
        let odds = f64::from(self.change.passes()) * ((1.0 - FLAKE_RATE) / (1.0 - REGRESSION_RATE)).ln()
            + f64::from(failures) * (FLAKE_RATE / REGRESSION_RATE).ln();
        let step = match self.prior {
            Prior::Added => Step::Found(TrialFinding::Introduced),
            _ if failures == runs && runs >= STEADY && self.prior != Prior::Listed => self.when_steady(),
            _ if odds <= ENOUGH_AGAINST => self.when_often(base),
            _ if !self.passed_whole && runs >= MAX_RUNS_WITHOUT_A_WHOLE_PASS => {
                Step::GiveUp(Obstacle::NeverPassedWhole)
            }
            _ if !self.passed_whole => Step::Change(Scope::Whole),
            _ if odds >= ENOUGH_FOR => self.when_seldom(base),
            _ if runs < MAX_CHANGE_RUNS => self.repeat_change(),
            _ => self.when_often(base),
        };
        match (step, base) {
            (Step::Base(_), BaseState::Unusable) => Step::GiveUp(Obstacle::BaseUnusable),
            (Step::Base(_), _) if self.base_unlike >= self.base.runs + STEADY => {
                Step::GiveUp(Obstacle::BaseFailsOtherwise)
            }
            (Step::Change(_), BaseState::SetUpAfresh) => Step::GiveUp(Obstacle::TooClose),
            _ => step,
        }
    }

    /// One pass on the base shows that it is steady on the change alone.
    fn when_steady(&self) -> Step {
        match self.base {
            base if base.passes() > 0 => Step::Found(TrialFinding::Introduced),
            base if base.runs >= STEADY && self.base_has_every_way => Step::Found(TrialFinding::BrokenBase),
            base if base.runs >= STEADY => Step::GiveUp(Obstacle::BaseFailsOtherwise),
            Count { runs: 0, .. } => Step::Base(self.came_back_in.unwrap_or(Scope::Whole)),
            _ => Step::Base(Scope::Neighbours),
        }
    }

    /// It fails too often to be taken for a flake, unless the base fails as often.
    fn when_often(&self, state: BaseState) -> Step {
        let Self { change, base, .. } = *self;
        let can_run_change = state != BaseState::SetUpAfresh;
        let fewest = if can_run_change { change.runs.min(base.runs) } else { base.runs };
        let is_alike =
            self.base_has_it() && base.share() >= change.share() && is_over_flake_rate(base) && self.passed_whole;
        if chance_of_gap(change, base) < CLEAR_GAP {
            Step::Found(TrialFinding::Introduced)
        } else if change.passes() + base.passes() == 0 && base.runs >= STEADY {
            self.when_steady()
        } else if fewest >= OFTEN_RUNS[0] && is_alike {
            Step::Found(TrialFinding::Flaky)
        } else if fewest >= OFTEN_RUNS[1] {
            Step::GiveUp(Obstacle::TooClose)
        } else if base.runs <= change.runs || !can_run_change {
            Step::Base(self.came_back_in.unwrap_or(Scope::Whole))
        } else if self.passed_whole {
            self.repeat_change()
        } else {
            Step::Change(Scope::Whole)
        }
    }

    /// It is no frequent regression. If it came back at all, the history, the base or a long quiet has to explain that.
    fn when_seldom(&self, state: BaseState) -> Step {
        let Self { change, base, .. } = *self;
        let gap = chance_of_gap(change, base);
        let can_run_base = state != BaseState::Unusable && base.runs + self.base_unlike < MAX_BASE_RUNS;
        let can_run_change = state != BaseState::SetUpAfresh
            && change.runs < MAX_CHANGE_RUNS
            && is_under_flake_rate(Count { runs: MAX_CHANGE_RUNS, ..change });
        if change.failures == 0
            || self.prior != Prior::FirstSighting
            || is_under_flake_rate(change)
            || self.base_has_it() && gap > NO_GAP
        {
            Step::Found(TrialFinding::Flaky)
        } else if gap < CLEAR_GAP {
            Step::Found(TrialFinding::Introduced)
        } else if can_run_base && (base.runs < BASE_HEAD_START.max(change.runs) || !can_run_change) {
            Step::Base(Scope::Neighbours)
        } else if can_run_change {
            self.repeat_change()
        } else {
            Step::GiveUp(if state == BaseState::Unusable { Obstacle::BaseUnusable } else { Obstacle::TooClose })
        }
    }

    fn base_has_it(&self) -> bool {
        self.base.failures >= BASE_FAILURES && self.base_has_every_way
    }

    /// A failure that has come back only in the whole command may need all of it, so some repeats stay whole.
    fn repeat_change(&self) -> Step {
        let (runs, needs_whole) = (self.change.runs, self.came_back_in == Some(Scope::Whole));
        Step::Change(match self.prior {
            Prior::FirstSighting if needs_whole && runs % if runs < 20 { 2 } else { 4 } == 1 => Scope::Whole,
            Prior::Known | Prior::Listed if !needs_whole => Scope::Alone,
            _ => Scope::Neighbours,
        })
    }
}

/// Whether a rate of [`FLAKE_RATE`] would give so few failures under one time in twenty.
fn is_under_flake_rate(count: Count) -> bool {
    Binomial::new(FLAKE_RATE, count.runs.into()).is_ok_and(|failures| failures.cdf(count.failures.into()) < 0.05)
}

/// Whether a rate of [`FLAKE_RATE`] would give so many failures under one time in five hundred.
fn is_over_flake_rate(count: Count) -> bool {
    Binomial::new(FLAKE_RATE, count.runs.into())
        .is_ok_and(|failures| failures.sf(count.failures.saturating_sub(1).into()) < 0.002)
}

#[cfg(test)]
mod tests;
