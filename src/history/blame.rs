//! The probability that the change caused a failure: Bayes' rule over two stories, "the change did it" and "it would
//! have happened anyway". `docs/history.md` works through examples.

use statrs::function::beta::beta;

/// The chance that a change breaks a given test in a way of its own.
const BREAKS_ANEW: f64 = 0.01;
/// The chance that a change breaks it so that it looks exactly like its known flake.
const MIMICS_A_FLAKE: f64 = 0.001;
/// How many failures a test that never failed is taken to have had.
const UNSEEN_FAILURES: f64 = 0.02;
/// Flakes come in bursts, so one that has struck before is never taken to be rarer than this,
const RAREST_FLAKE: f64 = 0.005;
/// and is this much likelier in the run after a strike.
const BURST: f64 = 0.03;
/// Retries and cells of one run share their bad luck: whatever its rate, a flake fails again half of the time.
const AGAIN_IN_ONE_RUN: f64 = 0.5;
/// The chance that a failure which the change caused still passes on a retry.
const CAUSED_YET_PASSES: f64 = 0.1;
/// The chance that a test which is broken on the base branch fails on a change too.
const INHERITED: f64 = 0.9;

/// What would make the test fail without the change.
#[derive(Debug, Clone, Copy)]
pub(super) enum Background {
    Flake { rate: f64 },
    BrokenBase,
    Steady { runs: usize, seen_before: bool },
}

/// What the change's own runs showed.
pub(super) struct OwnRuns {
    /// For each run, oldest first and ending with this one, whether it had the failure.
    pub failed: Vec<bool>,
    /// Further tries and cells of this run that failed alike; `None` when the test passed in this run.
    pub repeats_in_run: Option<u32>,
}

/// The chance that a flake which has struck goes on for `more_runs` runs and `more_tries` tries.
pub(super) fn chance_of_repeating(rate: f64, more_runs: usize, more_tries: u32) -> f64 {
    after_a_failure(rate).powf(more_runs as f64) * AGAIN_IN_ONE_RUN.powf(more_tries.into())
}

fn after_a_failure(rate: f64) -> f64 {
    rate + BURST * (1.0 - rate)
}

pub(super) fn blame(background: Background, own: &OwnRuns) -> f64 {
    let (prior, rate) = match background {
        Background::Flake { rate } => (MIMICS_A_FLAKE, rate.clamp(RAREST_FLAKE, INHERITED)),
        Background::BrokenBase => return BREAKS_ANEW / (BREAKS_ANEW + INHERITED),
        Background::Steady { runs, seen_before } => {
            (BREAKS_ANEW, (UNSEEN_FAILURES + if seen_before { 0.5 } else { 0.0 }) / (runs + 1) as f64)
        }
    };
    let before = std::iter::once(&false).chain(&own.failed);
    let anyway_in_runs = before.zip(&own.failed).map(|(&struck_before, &failed)| {
        let chance = if struck_before { after_a_failure(rate) } else { rate };
        if failed { chance } else { 1.0 - chance }
    });
    // A change that causes the failure may do so at any rate, and more likely a high one.
    let failures = own.failed.iter().filter(|&&failed| failed).count();
    let caused_in_runs = 2.0 * beta((failures + 1) as f64, (own.failed.len() - failures + 1) as f64);
    let (caused_in_tries, anyway_in_tries) = match own.repeats_in_run {
        Some(repeats) => (1.0, AGAIN_IN_ONE_RUN.powf(repeats.into())),
        None => (CAUSED_YET_PASSES, 1.0 - AGAIN_IN_ONE_RUN),
    };
    let caused = prior * caused_in_runs * caused_in_tries;
    let anyway = (1.0 - prior) * anyway_in_runs.product::<f64>() * anyway_in_tries;
    caused / (caused + anyway).max(f64::MIN_POSITIVE)
}
