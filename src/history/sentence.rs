//! The blame and its grounds, as a person would say them.

use super::{FailureHistory, FailurePattern};
use crate::calendar::day;
use crate::results::RunInfo;
use crate::text::{count, percent, short_commit};

/// Whether it is the change's fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BlameLevel {
    Likely,
    Unclear,
    Unlikely,
}

impl BlameLevel {
    pub fn of(blame: f64) -> Self {
        match blame {
            ..0.3 => Self::Unlikely,
            ..=0.8 => Self::Unclear,
            _ => Self::Likely,
        }
    }
}

impl FailureHistory {
    /// `None` when there is no history to speak of.
    pub fn sentence(&self, run: &RunInfo) -> Option<String> {
        let base = &run.base;
        let grounds = match &self.pattern {
            FailurePattern::NoHistory => return None,
            FailurePattern::New { passes, last_seen: None } => {
                format!("passed {} and never failed this way", count(*passes, "run"))
            }
            FailurePattern::New { passes, last_seen: Some(at) } => {
                format!("passed {}, and last failed this way on {}", count(*passes, "run"), day(*at))
            }
            FailurePattern::BrokenOnBase { runs, since_commit, since, in_this_way } => {
                let commit =
                    if since_commit.is_empty() { String::new() } else { format!(" at {}", short_commit(since_commit)) };
                let way = if *in_this_way { "" } else { ", though in another way" };
                format!("failing on {base} for {}, since {}{commit}{way}", count(*runs, "run"), day(*since))
            }
            FailurePattern::KnownFlake { base_failures: 0, first_seen, .. } => {
                format!("a flake in other changes too, first on {}", day(*first_seen))
            }
            FailurePattern::KnownFlake { base_failures, base_runs, first_seen } => {
                format!(
                    "failed {base_failures} of the last {} on {base}, first on {}",
                    count(*base_runs, "run"),
                    day(*first_seen)
                )
            }
            FailurePattern::Repeating { runs: 1, usual_rate, .. } => {
                format!("a flake that usually fails {} of runs, but here it failed every try", percent(*usual_rate))
            }
            FailurePattern::Repeating { failures, runs, usual_rate } => {
                format!("failed {failures} of this change's {runs} runs, against {} elsewhere", percent(*usual_rate))
            }
        };
        let change = if run.is_on_base() { "this commit" } else { "your change" };
        Some(match self.blame.map_or(BlameLevel::Unclear, BlameLevel::of) {
            BlameLevel::Likely => format!("probably {change}: {grounds}"),
            BlameLevel::Unlikely => format!("not {change}: {grounds}"),
            BlameLevel::Unclear => format!("may be {change}: {grounds}"),
        })
    }
}
