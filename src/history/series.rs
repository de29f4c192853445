//! What repeating the tests on one commit showed.
//!
//! A series is kept apart from the runs. It casts no vote in a rate, however many repeats it has. All that it can add
//! to a judgement is proof that a failure comes and goes, and the way to reproduce it.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::fingerprint::Fingerprint;
use crate::report::{Failure, Test};
use crate::results::{RunInfo, TestFailure};
use itertools::Itertools;

#[derive(Debug, Clone, PartialEq)]
pub struct Series {
    pub run: RunInfo,
    pub cell: String,
    /// Whether the files were those of the commit throughout.
    pub is_committed: bool,
    /// Those under ordinary conditions that gave outcomes.
    pub repeats: u32,
    pub findings: Vec<SeriesFailure>,
}

/// One way in which one test failed.
#[derive(Debug, Clone, PartialEq)]
pub struct SeriesFailure {
    pub test: Test,
    /// The test's key, which its masked name may not give.
    pub key: u64,
    pub fingerprint: Fingerprint,
    pub text: Failure,
    /// The repeats that had it, counted from 1. None, if it needs altered conditions.
    pub repeats: Vec<u32>,
    /// Whether the test passed in a later repeat.
    pub recovered: bool,
    pub reproduction: Option<Reproduction>,
}

/// A condition that was shown, by experiment, to bring a failure out.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Reproduction {
    /// As `--under` takes it.
    pub under: Option<String>,
    pub alone: bool,
    pub sentence: String,
    pub command: String,
    pub cause: Option<ShownCause>,
    /// The id of the test that breaks this one.
    pub polluter: Option<String>,
}

/// The causes that an experiment can show. None shows that the product is right.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum ShownCause {
    SharedTestState,
    OrderDependentFixture,
    ResourceCollision,
    TimeZoneOrClock,
    AsyncTiming,
    NondeterministicData,
}

/// What the series that a run may rely on say of one of its failures.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct StressEvidence<'a> {
    /// When it was first seen to come and go on the base branch.
    pub came_and_went: Option<Timestamp>,
    /// The latest that was found.
    pub reproduction: Option<&'a Reproduction>,
}

impl Series {
    /// Keeps its run's id apart from that of any ordinary run.
    pub const ID_INFIX: &str = "-stress-";

    /// Anywhere else, what it shows may be a change's own doing.
    pub fn speaks_for(&self, base: &str) -> bool {
        self.is_committed && self.run.is_on_base() && self.run.branch == base
    }
}

impl<'a> StressEvidence<'a> {
    /// `series` has the oldest first.
    pub fn of(failure: &TestFailure, run: &RunInfo, series: &'a [Series]) -> Self {
        let mut stressed = Self::default();
        for series in series {
            let is_it = |found: &&SeriesFailure| {
                found.key == failure.key.0 && failure.fingerprints().contains(&found.fingerprint)
            };
            let Some(finding) = series.findings.iter().find(is_it) else { continue };
            let is_of_base = series.speaks_for(&run.base);
            if is_of_base && finding.recovered && !failure.fingerprint.is_blind() {
                stressed.came_and_went.get_or_insert(series.run.at);
            }
            if is_of_base || series.run.branch == run.branch {
                stressed.reproduction = finding.reproduction.as_ref().or(stressed.reproduction);
            }
        }
        stressed
    }
}

impl fmt::Display for Reproduction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n{}", self.sentence, self.command)
    }
}
