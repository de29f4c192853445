//! One test on trial, and how a run's result adds to what is known of it.

use itertools::Itertools;

use super::procedure::{Counts, Prior, Scope};
use crate::fingerprint::trace::Trace;
use crate::fingerprint::{self, Fingerprint};
use crate::report::Test;
use crate::results::{Count, FailureRecord, Part, TestKey, Trial, TrialFinding};

pub struct Subject {
    pub test: Test,
    pub key: TestKey,
    pub counts: Counts,
    on_change: Vec<Way>,
    on_base: Vec<Way>,
}

/// A way of failing.
#[derive(Clone, PartialEq)]
struct Way {
    fingerprint: Fingerprint,
    /// The same without its values, which some failures never repeat.
    shape: String,
}

impl Way {
    fn of(failure: &FailureRecord) -> Self {
        let ingredients = fingerprint::ingredients(&Trace::parse(&failure.text)).join("\n");
        let words = ingredients
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty() && !word.contains(char::is_numeric));
        Self { fingerprint: failure.fingerprint.clone(), shape: words.collect_vec().join(" ") }
    }
}

/// How the test failed in `part`, or `None` if it did not run.
fn ways_in(part: &Part, key: TestKey) -> Option<Vec<Way>> {
    (part.ran.runs_of(key) > 0)
        .then(|| part.failures.iter().filter(|failure| failure.key == key).map(Way::of).collect())
}

impl Subject {
    /// `part` is the run in which it first failed, which counts for nothing.
    pub fn new(failure: &FailureRecord, part: &Part, prior: Prior) -> Self {
        Self {
            test: failure.test.clone(),
            key: failure.key,
            counts: Counts { prior, ..Counts::default() },
            on_change: ways_in(part, failure.key).unwrap_or_default(),
            on_base: Vec::new(),
        }
    }

    pub fn has_failed_like(&self, failure: &FailureRecord) -> bool {
        let way = Way::of(failure);
        self.on_change.iter().any(|known| known.fingerprint == way.fingerprint || known.shape == way.shape)
    }

    pub fn add_change_run(&mut self, part: &Part, scope: Scope, is_sound: bool) {
        let Some(ways) = ways_in(part, self.key) else { return };
        let failed = !ways.is_empty();
        // A pass in a run that went wrong in some other way shows nothing.
        if !failed && !is_sound {
            return;
        }
        let counts = &mut self.counts;
        counts.change.add(failed);
        counts.passed_whole |= scope == Scope::Whole && !failed;
        counts.came_back_in = counts.came_back_in.into_iter().chain(failed.then_some(scope)).min();
        for way in ways.into_iter().unique_by(|way| way.fingerprint.clone()) {
            if !self.on_change.contains(&way) {
                // The history and the list speak only for the ways that they know.
                if matches!(counts.prior, Prior::Known | Prior::Listed) {
                    counts.prior = Prior::FirstSighting;
                }
                self.on_change.push(way);
            }
        }
        self.compare_ways();
    }

    pub fn add_base_run(&mut self, part: &Part) {
        let Some(ways) = ways_in(part, self.key) else { return };
        let is_alike = |way: &Way| {
            !way.fingerprint.is_blind()
                && self.on_change.iter().any(|ours| ours.fingerprint == way.fingerprint || ours.shape == way.shape)
        };
        if ways.is_empty() || ways.iter().any(is_alike) {
            self.counts.base.add(!ways.is_empty());
        } else {
            self.counts.base_unlike += 1;
        }
        self.on_base.extend(ways);
        self.compare_ways();
    }

    pub fn forget_base(&mut self) {
        self.on_base.clear();
        self.counts = Counts { base: Count::default(), base_unlike: 0, base_has_every_way: false, ..self.counts };
    }

    /// Other values are the same way only where the base's own values differ from one failure to the next.
    fn compare_ways(&mut self) {
        let is_shown = |ours: &Way| {
            let mut alike = self.on_base.iter().filter(|way| way.shape == ours.shape).map(|way| &way.fingerprint);
            !alike.clone().all_equal() || alike.any(|fingerprint| *fingerprint == ours.fingerprint)
        };
        self.counts.base_has_every_way = self.on_change.iter().all(is_shown);
    }

    pub fn trial(&self, finding: TrialFinding, remark: String) -> Trial {
        let fingerprints = self.on_change.iter().map(|way| way.fingerprint.clone()).unique().collect();
        Trial {
            key: self.key.0,
            finding,
            change: self.counts.change,
            base: self.counts.base,
            fingerprints,
            remark,
            milliseconds: 0,
        }
    }
}
