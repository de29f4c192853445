//! A cause for each test that failed: what an experiment showed, or else a classifier's verdict.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{StressRun, Tally};
use crate::evidence::{Evidence, gather};
use crate::history::{FailureHistory, Reproduction, StressEvidence};
use crate::project::Project;
use crate::results::{TestFailure, TestKey};
use crate::store::Store;
use crate::verdict::{Classifier, Reuse, Verdict};

/// Past this something wholesale has happened, and source is not looked up.
const MAX_SOURCE_LOOKUPS: usize = 500;

pub struct Diagnosis {
    pub verdict: Verdict,
    pub reproduction: Option<Reproduction>,
}

impl StressRun<'_> {
    pub async fn diagnose(
        &self,
        project: &Project,
        classifier: &Classifier,
        store: &Store,
    ) -> BTreeMap<TestKey, Diagnosis> {
        let triggers: BTreeMap<_, _> = self.experiments.triggers().map(|trigger| (trigger.test, trigger)).collect();
        let tests =
            self.tally.failed_tests().chain(triggers.keys().copied()).unique().filter(|&it| self.is_of_interest(it));
        let case = |test| {
            let trigger = triggers.get(&test);
            let tally = trigger.and_then(|it| self.experiments.tallies.get(&it.setting)).unwrap_or(&self.tally);
            let mode = tally.modes_of(test).max_by_key(|mode| mode.runs.len())?;
            Some((&mode.failure, trigger.map(|trigger| trigger.reproduction(&self.repeater.suite))))
        };
        let cases = tests.filter_map(case).collect_vec();
        let bundle = |(rank, (failure, found)): (usize, &(&TestFailure, Option<Reproduction>))| {
            let stressed = StressEvidence { came_and_went: None, reproduction: found.as_ref() };
            let history = FailureHistory::of(failure, 0, &self.series.run, &[], stressed, project.policy.windows);
            let passed = |tally: &Tally| {
                tally.count(failure.key).passes() > 0 || tally.modes_of(failure.key).any(|it| tally.recovered(it))
            };
            let known_flake = Some([&self.tally].into_iter().chain(self.experiments.tallies.values()).any(passed));
            Evidence {
                known_flake,
                ..gather(failure, &history, &project.source, rank < MAX_SOURCE_LOOKUPS, &project.masker)
            }
        };
        let evidence = cases.iter().enumerate().map(bundle).collect_vec();
        let verdicts = classifier.classify(&evidence, Some(store), Reuse::Any).await.verdicts;
        let diagnosis = |((failure, reproduction), verdict): ((&TestFailure, Option<Reproduction>), Verdict)| {
            (failure.key, Diagnosis { verdict: verdict.or_shown(reproduction.as_ref()), reproduction })
        };
        cases.into_iter().zip(verdicts).map(diagnosis).collect()
    }
}
