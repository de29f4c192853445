//! How often something failed, and whether two such counts differ.

use std::fmt;

use serde::{Deserialize, Serialize};
use statrs::distribution::{DiscreteCDF, Hypergeometric};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Count {
    pub failures: u32,
    pub runs: u32,
}

impl Count {
    pub fn of(failed: impl IntoIterator<Item = bool>) -> Self {
        let add = |sum: Self, failed| Self { failures: sum.failures + u32::from(failed), runs: sum.runs + 1 };
        failed.into_iter().fold(Self::default(), add)
    }

    pub fn add(&mut self, failed: bool) {
        (self.failures, self.runs) = (self.failures + u32::from(failed), self.runs + 1);
    }

    pub fn passes(self) -> u32 {
        self.runs.saturating_sub(self.failures)
    }

    pub fn share(self) -> f64 {
        f64::from(self.failures) / f64::from(self.runs.max(1))
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} of {}", self.failures, crate::text::count(self.runs as usize, "run"))
    }
}

/// Fisher's exact test, one-sided: how often chance alone would put so many of the failures in `high`.
pub fn chance_of_gap(high: Count, low: Count) -> f64 {
    let (runs, failures) = (high.runs + low.runs, high.failures + low.failures);
    match (Hypergeometric::new(runs.into(), high.runs.into(), failures.into()), high.failures.checked_sub(1)) {
        (Ok(by_chance), Some(fewer)) => by_chance.sf(fewer.into()),
        _ => 1.0,
    }
}
