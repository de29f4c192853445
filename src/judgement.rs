//! The answer about one run. The terminal, Markdown and JSON all show this one value.

use std::sync::Arc;

use crate::fingerprint::Fingerprint;
use crate::history::Mark;
use crate::incident::IncidentId;
use crate::incident::Seen;
use crate::policy::calibration::Trust;
use crate::policy::{Action, Proof, Rule};
use crate::quarantine::Entry;
use crate::report::{Outcome, Problem, ProblemKind};
use crate::results::{Summary, TestFailure, Trial};
use crate::verdict::{Cause, Usage, Verdict};

#[derive(Debug, Clone)]
pub struct Judgement {
    green: bool,
    pub summary: Summary,
    problems: Vec<Problem>,
    /// The most urgent first.
    incidents: Vec<Incident>,
    /// Who gave the verdicts, and whether its confidence was measured; `None` where none are asked for.
    pub classifier: Option<Trust>,
    pub usage: Option<Usage>,
    /// What a reader should know, though it changes no decision.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Incident {
    pub id: IncidentId,
    pub title: String,
    /// Whether no earlier run had it; `None` without a history.
    pub new: Option<bool>,
    /// In earlier runs.
    pub seen: Option<Seen>,
    /// Whether it had been fixed.
    pub came_back: bool,
    /// From the known failure that names it.
    pub ticket: Option<String>,
    pub verdict: Option<Verdict>,
    /// How its cause is usually fixed.
    pub fix_pattern: Option<String>,
    /// The most urgent first.
    pub failures: Vec<JudgedFailure>,
}

#[derive(Debug, Clone)]
pub struct JudgedFailure {
    pub test: String,
    /// These two tell namesakes apart.
    pub suite: Arc<str>,
    pub file: Option<Arc<str>>,
    pub cell: String,
    pub outcome: Outcome,
    pub message: String,
    pub trace: String,
    pub fingerprint: Fingerprint,
    pub aliases: Vec<Fingerprint>,
    pub statement: String,
    /// Its own, where that is not the one that its incident shows.
    pub verdict: Option<Verdict>,
    /// The cause that a person gave it.
    pub label: Option<Cause>,
    pub action: Action,
    pub quarantined: bool,
    pub trial: Option<Trial>,
    pub rule: Rule,
    pub reason: String,
    /// `None` without proof, and where no history was asked.
    pub proof: Option<Proof>,
    /// The probability that this change caused it.
    pub blame: Option<f64>,
    /// The blame and its grounds, in a sentence.
    pub history: Option<String>,
    pub recent: Vec<Mark>,
    /// The line to paste into the quarantine list.
    pub entry: Option<Entry>,
    /// Whether the base branch or another change has had it.
    pub seen_outside_change: bool,
    /// The commit since which the base branch has failed in this way.
    pub broken_since: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Green = 0,
    Red = 1,
    CouldNotJudge = 2,
}

impl Judgement {
    /// The only way to make one, so that `green` always follows from the problems and the rules.
    pub fn new(summary: Summary, problems: Vec<Problem>, mut incidents: Vec<Incident>) -> Self {
        for incident in &mut incidents {
            incident.failures.sort_by_key(|failure| (failure.lets_through(), failure.action, failure.rule));
        }
        incidents.sort_by_cached_key(|incident| {
            let urgency = incident.failures.first().map(|failure| (failure.lets_through(), failure.action));
            (urgency, incident.new != Some(true), std::cmp::Reverse(incident.failures.len()), incident.id.clone())
        });
        let green = problems.is_empty() && incidents.iter().flat_map(|i| &i.failures).all(JudgedFailure::lets_through);
        Self { green, summary, problems, incidents, classifier: None, usage: None, notes: Vec::new() }
    }

    /// With other problems or incidents, and green or red as those make it.
    pub fn revised(mut self, revise: impl FnOnce(&mut Vec<Problem>, &mut Vec<Incident>)) -> Self {
        revise(&mut self.problems, &mut self.incidents);
        let Self { summary, problems, incidents, classifier, usage, notes, .. } = self;
        Self { classifier, usage, notes, ..Self::new(summary, problems, incidents) }
    }

    pub fn is_green(&self) -> bool {
        self.green
    }

    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    pub fn incidents(&self) -> &[Incident] {
        &self.incidents
    }

    pub fn failures(&self) -> impl Iterator<Item = &JudgedFailure> {
        self.incidents.iter().flat_map(|incident| &incident.failures)
    }

    pub fn status(&self) -> Status {
        if self
            .problems
            .iter()
            .any(|problem| matches!(problem.kind, ProblemKind::Unreadable | ProblemKind::UnreadableUpload))
        {
            Status::CouldNotJudge
        } else if self.green {
            Status::Green
        } else {
            Status::Red
        }
    }
}

impl Incident {
    /// As it is before history and verdict are known.
    pub fn new(id: IncidentId, title: String, failures: Vec<JudgedFailure>) -> Self {
        Self {
            id,
            title,
            new: None,
            seen: None,
            came_back: false,
            ticket: None,
            verdict: None,
            fix_pattern: None,
            failures,
        }
    }
}

impl JudgedFailure {
    pub fn new(failure: &TestFailure, rule: Rule, reason: String) -> Self {
        Self {
            test: failure.test.id().into(),
            suite: failure.test.suite.clone(),
            file: failure.test.file.clone(),
            cell: failure.cell.clone(),
            outcome: failure.outcome,
            message: failure.text.message.clone(),
            trace: failure.text.trace.clone(),
            fingerprint: failure.fingerprint.clone(),
            aliases: failure.aliases.clone(),
            statement: failure.text.statement.clone(),
            verdict: None,
            label: None,
            action: rule.action(),
            quarantined: rule == Rule::Listed,
            trial: failure.trial.clone(),
            rule,
            reason,
            proof: None,
            blame: None,
            history: None,
            recent: Vec::new(),
            entry: None,
            seen_outside_change: false,
            broken_since: None,
        }
    }

    /// Its own, then its aliases.
    pub fn fingerprints(&self) -> impl Iterator<Item = &Fingerprint> + Clone {
        std::iter::once(&self.fingerprint).chain(&self.aliases)
    }

    pub fn lets_through(&self) -> bool {
        self.rule.lets_through(self.outcome, self.is_cleared())
    }

    pub fn is_cleared(&self) -> bool {
        self.trial.as_ref().is_some_and(Trial::clears)
    }
}

impl From<Status> for std::process::ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}
