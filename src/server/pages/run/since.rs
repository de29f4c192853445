//! What was decided of a run, and what people have done about its failures since.

use std::collections::HashMap;

use anyhow::Result;

use crate::history_branch::MirroredStore;
use crate::policy::{Acceptance, Rule};
use crate::quarantine::Entry;
use crate::render::json::{JudgedFailure, Judgement};
use crate::results::RunInfo;
use crate::server::overview::Overview;
use crate::server::pages::frame::Frame;
use crate::server::pages::labels;
use crate::store::{Decided, Decision, RunKey};
use crate::verdict::GoldenCase;
use crate::worker::accepted_in;

pub struct Since {
    pub decision: Option<Decision>,
    labels: HashMap<String, GoldenCase>,
    accepted: Vec<Acceptance>,
    /// A change is judged by its own list, which the server does not follow.
    is_on_base: bool,
}

/// Today's rule stands in where no decision is on record.
pub fn rule_as_decided(now: &JudgedFailure, was: Option<&Decided>) -> Option<Rule> {
    was.map(|was| was.rule).or_else(|| now.rule.parse().ok())
}

impl Since {
    pub async fn read(
        frame: &Frame,
        overview: &Overview,
        key: RunKey,
        run: &RunInfo,
        judgement: &Judgement,
    ) -> Result<Self> {
        let store = &frame.repository.store;
        let accepted = match run.pull_request {
            Some(pull) => MirroredStore::in_store(store.clone()).acceptances(&accepted_in(pull, &run.commit)).await?,
            None => Vec::new(),
        };
        let failures = judgement.incidents.iter().flat_map(|incident| &incident.failures);
        let mut session = store.read().await?;
        let labels = labels::by_id(&mut session, overview, failures.map(|it| it.fingerprint.as_str())).await?;
        Ok(Self { decision: session.decision(key).await?, labels, accepted, is_on_base: run.is_on_base() })
    }

    /// A sentence for each thing that has happened to this failure. `entry` is the one that covers it today.
    pub fn changes(&self, now: &JudgedFailure, was: Option<&Decided>, entry: Option<&Entry>) -> Vec<String> {
        let (mut changes, label) = (Vec::new(), self.labels.get(&now.fingerprint));
        let rule_was = rule_as_decided(now, was);
        if label.map(|case| case.label) != was.and_then(|was| was.label) {
            changes.push(labels::describe(label));
        }
        let accepted =
            self.accepted.iter().find(|it| it.test == now.test && it.fingerprint.as_str() == now.fingerprint);
        if let Some(Acceptance { by, reason, .. }) = accepted.filter(|_| rule_was != Some(Rule::Accepted)) {
            changes.push(format!("Accepted by {by}: {reason}"));
        }
        match (entry, rule_was) {
            (None, Some(Rule::Listed)) if self.is_on_base => {
                changes.push("The list has no live entry for it now.".into())
            }
            (None, _) | (_, Some(Rule::Listed | Rule::ListedWithoutLog | Rule::MadeSteady)) => {}
            (Some(entry), _) => changes.push(format!("Quarantined through {}, under {}.", entry.expires, entry.ticket)),
        }
        if changes.is_empty() && rule_was != now.rule.parse().ok() {
            changes.push("The settings or the history have changed.".into());
        }
        changes
    }
}
