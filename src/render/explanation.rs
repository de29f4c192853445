//! One failure in full: the rule that decided it, and the evidence.

use itertools::Itertools;

use super::escape::{code_block, printable};
use super::{Format, json};
use crate::evidence::Evidence;
use crate::fingerprint::{ingredients, trace::Trace};
use crate::incident::IncidentId;
use crate::judgement::{Incident, JudgedFailure};
use crate::policy::Policy;
use crate::policy::calibration::{State, Trust};
use crate::report::Failure;
use crate::results::RunInfo;
use crate::text::{clip, percent};
use crate::verdict::Verdict;

pub struct Explanation {
    run: RunInfo,
    incident: IncidentId,
    verdict: Option<Verdict>,
    failure: JudgedFailure,
    evidence: Evidence,
    thresholds: Option<(Trust, Policy)>,
}

impl Explanation {
    pub fn new(run: &RunInfo, incident: &Incident, failure: &JudgedFailure, evidence: Evidence) -> Self {
        Self {
            run: run.clone(),
            incident: incident.id.clone(),
            verdict: failure.verdict.clone().or(incident.verdict.clone()),
            thresholds: None,
            failure: failure.clone(),
            evidence,
        }
    }

    pub fn with_thresholds(self, trust: Option<&Trust>, policy: &Policy) -> Self {
        Self { thresholds: trust.map(|trust| (trust.clone(), policy.clone())), ..self }
    }

    fn thresholds(&self) -> Option<String> {
        let (trust, Policy { rate, .. }) = self.thresholds.as_ref()?;
        let origin = match trust.calibration {
            State::Calibrated => "earned by calibration",
            State::Uncalibrated => "the policy's default, not earned by calibration",
            State::Stale => "the stricter of the default and a stale calibration",
        };
        let act = if trust.act.is_finite() {
            format!("acts from a confidence of {}", trust.act)
        } else {
            "excuses nothing".into()
        };
        let (rare, often) = (percent(rate.ignore_under), percent(rate.quarantine_under));
        Some(format!("{} {act} ({origin}); rare under {rare}, too flaky from {often}", trust.name))
    }

    pub fn json(&self) -> serde_json::Value {
        let RunInfo { id, at, commit, branch, base, pull_request, .. } = &self.run;
        serde_json::json!({
            "run": { "id": id, "at": at, "commit": commit, "branch": branch, "base": base, "pull_request": pull_request },
            "incident": self.incident,
            "verdict": self.verdict.as_ref().map(json::Verdict::from),
            "failure": json::JudgedFailure::from(&self.failure),
            "evidence": self.evidence,
            "thresholds": self.thresholds.as_ref().map(|(trust, policy)| serde_json::json!({
                "classifier": json::Classifier::from(trust),
                "ignore_under": policy.rate.ignore_under,
                "quarantine_under": policy.rate.quarantine_under,
            })),
        })
    }

    fn text(&self) -> String {
        let Self { run, failure, .. } = self;
        let text = Failure {
            kind: self.evidence.kind.clone(),
            message: failure.message.clone(),
            trace: failure.trace.clone(),
            statement: failure.statement.clone(),
            ..Failure::default()
        };
        let made_of =
            ingredients(&Trace::parse(&text)).iter().map(|line| format!("\n{:15}{}", "", clip(line, 200))).join("");
        let rows = [
            ("test", Some(format!("{} ({})", failure.test, failure.outcome))),
            ("cell", Some(failure.cell.clone()).filter(|cell| !cell.is_empty())),
            ("run", Some(format!("{} on {}, {}", run.id, run.branch, run.at.strftime("%F %RZ")))),
            ("action", Some(format!("{}, by the rule {}: {}", failure.action, failure.rule, failure.reason))),
            ("blame", failure.history.clone()),
            ("cause", self.verdict.as_ref().map(super::view::cause)),
            ("quote", self.verdict.as_ref().map(|verdict| verdict.quote.clone()).filter(|quote| !quote.is_empty())),
            ("thresholds", self.thresholds()),
            ("incident", Some(self.incident.to_string())),
            ("fingerprint", Some(format!("{}{made_of}", failure.fingerprint))),
            ("entry", failure.entry.as_ref().map(ToString::to_string)),
        ];
        let rows = rows.into_iter().filter_map(|(label, value)| Some(format!("{label:<12} {}\n", value?))).join("");
        format!("{rows}\n# Evidence\n\n{}", self.evidence.text())
    }
}

pub fn explanations(explanations: &[Explanation], format: Format) -> String {
    match format {
        Format::Text => explanations.iter().map(|one| printable(&one.text())).join("\n\n"),
        Format::Markdown => explanations.iter().map(|one| code_block(&one.text())).join("\n"),
        Format::Json => {
            json(&serde_json::json!({ "failures": explanations.iter().map(Explanation::json).collect_vec() }))
        }
    }
}
