//! One failure on a run's page.

use std::collections::HashMap;

use jiff::civil::Date;

use super::since::{Since, rule_as_decided};
use crate::calendar::{days_after, utc_date};
use crate::policy::Rule;
use crate::quarantine::{Entry, Pattern, draft};
use crate::render::json::{JudgedFailure, JudgedIncident, Judgement};
use crate::report::Outcome;
use crate::server::overview::{Overview, TestView};
use crate::server::pages::widgets::{Copyable, Experiment};

pub struct Row<'a> {
    pub incident: &'a JudgedIncident,
    /// As of now.
    pub failure: &'a JudgedFailure,
    /// `None` for a run that is older than the overview.
    pub test: Option<&'a TestView>,
    /// These four are as it was decided.
    pub action: String,
    pub reason: &'a str,
    pub held: bool,
    pub rule: Rule,
    pub changes: Vec<String>,
    pub experiment: Option<Experiment<'a>>,
    /// `None` where it is listed already. Else whether to suggest it, as opposed to only allowing it.
    pub quarantine: Option<bool>,
    term_ends: Date,
}

/// The most urgent first.
pub fn rows<'a>(judgement: &'a Judgement, since: &'a Since, overview: &'a Overview) -> Vec<Row<'a>> {
    let decided = since.decision.iter().flat_map(|decision| &decision.failures);
    let decided: HashMap<_, _> =
        decided.map(|it| ((&it.test, &it.suite, &it.file, &it.cell, &it.fingerprint), it)).collect();
    let row = |incident: &'a JudgedIncident, failure: &'a JudgedFailure| {
        let JudgedFailure { test, suite, file, cell, fingerprint, .. } = failure;
        let (was, test) = (
            decided.get(&(test, suite, file, cell, fingerprint)).copied(),
            overview.test(test, suite, file.as_deref()),
        );
        let rule = rule_as_decided(failure, was).unwrap_or(Rule::NoProof);
        let entry = test.and_then(|test| overview.live_entry(test, cell, fingerprint));
        let found = overview.findings.iter().find(|it| it.test.id() == failure.test && it.fingerprint == *fingerprint);
        Row {
            incident,
            failure,
            test: test.map(|test| &**test),
            action: if rule == Rule::Listed { "quarantined".into() } else { rule.action().to_string() },
            reason: was.map_or(&failure.reason, |was| &was.reason),
            held: !rule.lets_through(failure.outcome.parse().unwrap_or(Outcome::Failed), failure.cleared),
            rule,
            changes: test.map(|_| since.changes(failure, was, entry)).unwrap_or_default(),
            term_ends: days_after(utc_date(overview.at), overview.policy.quarantine.days.into()),
            experiment: found.map(Experiment::of),
            quarantine: (entry.is_none() && !failure.quarantined)
                .then(|| failure.entry.is_some() && rule.invites_quarantine()),
        }
    };
    judgement
        .incidents
        .iter()
        .flat_map(|incident| incident.failures.iter().map(move |it| (incident, it)))
        .map(|(incident, it)| row(incident, it))
        .collect()
}

impl Row<'_> {
    /// What a filter looks through.
    pub fn words(&self) -> String {
        let JudgedFailure { test, suite, cell, message, trace, .. } = self.failure;
        let owners = self.test.map(|test| test.owners.join(" ")).unwrap_or_default();
        format!("{test} {suite} {cell} {message} {} {owners}", trace.lines().next().unwrap_or_default())
    }

    pub fn trace(&self) -> Copyable {
        Copyable { what: "the trace", text: self.failure.trace.clone() }
    }

    /// Its term starts today, however old the run is.
    pub fn quarantine_line(&self) -> Copyable {
        let JudgedFailure { test, cell, fingerprint, entry, .. } = self.failure;
        let drafted = draft(Pattern::exact(test), &[cell], &[], &[fingerprint], self.term_ends, &self.incident.title);
        let proposed = entry.as_ref().and_then(|line| Entry::parse(0, &line.replacen(&drafted.ticket, "#1", 1)).ok());
        let line =
            proposed.map_or(drafted.clone(), |it| Entry { ticket: drafted.ticket, expires: self.term_ends, ..it });
        Copyable { what: "the line for the quarantine list", text: line.to_string() }
    }
}
