//! What a series of repeats leads to: word to the issues that were waiting for a way to reproduce their failure.

use super::Effect;
use super::issues::incident_marker;
use crate::forge::Repository;
use crate::history::Series;
use crate::tracker::{Issue, IssueState};
use crate::worker::messages;

/// Each issue is told once, so one that a person closes again stays closed.
pub fn plan(series: &Series, own: &[Issue], repository: &Repository) -> Vec<Effect> {
    let tell = |issue: &Issue| {
        let marker =
            incident_marker(issue).filter(|_| matches!(issue.state, IssueState::Open | IssueState::NotPlanned))?;
        let mut its = series
            .findings
            .iter()
            .filter(|found| marker.fingerprints.iter().any(|it| it == found.fingerprint.as_str()));
        let (test, reproduction) = its.find_map(|it| Some((&it.test, it.reproduction.as_ref()?)))?;
        let text = messages::fix::reproduced(test.id(), reproduction, &series.run.commit, repository);
        Some(Effect::ReopenOnce { issue: Box::new(issue.clone()), about: "reproduced".into(), text })
    };
    own.iter().filter_map(tell).collect()
}
