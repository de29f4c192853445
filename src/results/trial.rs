//! What repeating a failed test on the change and on its base commit showed. Evidence and the history keep this.

use serde::{Deserialize, Serialize};

use super::Count;
use crate::fingerprint::Fingerprint;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The test's key.
    pub key: u64,
    pub finding: TrialFinding,
    /// Without the failure that began the trial.
    pub change: Count,
    pub base: Count,
    /// The ways of failing that it speaks for.
    pub fingerprints: Vec<Fingerprint>,
    /// What the counts do not say: why it is unsettled and what would settle it, or that the change added the test.
    pub remark: String,
    /// Its share of the time that its job spent on trials.
    #[serde(default)]
    pub milliseconds: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TrialFinding {
    /// The change did not bring the failure in.
    Flaky,
    Introduced,
    BrokenBase,
    Unsettled,
}

impl Trial {
    pub fn clears(&self) -> bool {
        self.finding == TrialFinding::Flaky
    }

    /// Whether it saw the change fail again, and found nothing to excuse that. No later trial undoes this, or
    /// pressing re-run would be a way through.
    pub fn counts_against_the_change(&self) -> bool {
        self.finding == TrialFinding::Introduced || self.finding == TrialFinding::Unsettled && self.change.failures > 0
    }

    /// For the change's author. `base` is the base branch.
    pub fn sentence(&self, base: &str) -> String {
        let Self { change, base: there, .. } = self;
        let here = format!("failed {change} here");
        let counts = match (change.runs, there.runs) {
            (0, _) => "it was not repeated".to_owned(),
            (_, 0) if change.failures == 0 => {
                format!("passed {} in a row here", crate::text::count(change.runs as usize, "run"))
            }
            (_, 0) => here,
            _ => format!("{here}, and {} of {} on {base}", there.failures, there.runs),
        };
        match self.finding {
            TrialFinding::Flaky | TrialFinding::BrokenBase => format!("not your change: {counts}"),
            TrialFinding::Introduced if change.runs == 0 => format!("your change: {}", self.remark),
            TrialFinding::Introduced => format!("your change: {counts}"),
            TrialFinding::Unsettled => format!("not settled: {counts}"),
        }
    }
}
