//! A judgement's public JSON. These types are a promise to programs: they may gain fields, and do not follow the
//! internal ones.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{history, incident, judgement, policy, results, verdict};

/// Raised only when a field is removed or changes its meaning.
const SCHEMA: u32 = 1;

/// What `flakeward triage --format json` prints. It may gain fields.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Judgement {
    pub schema: u32,
    pub green: bool,
    pub summary: Summary,
    /// Faults of the run itself, which nothing excuses.
    pub problems: Vec<String>,
    /// The most urgent first.
    pub incidents: Vec<JudgedIncident>,
    pub classifier: Option<Classifier>,
    pub usage: Option<Usage>,
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Summary {
    pub tests: usize,
    pub passed: usize,
    pub failed: usize,
    pub flaky: usize,
    pub skipped: usize,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct JudgedIncident {
    pub id: String,
    pub title: String,
    /// Whether no earlier run had it.
    pub new: Option<bool>,
    pub seen: Option<Seen>,
    pub came_back: bool,
    pub ticket: Option<String>,
    pub verdict: Option<Verdict>,
    pub fix_pattern: Option<String>,
    pub failures: Vec<JudgedFailure>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Seen {
    pub first: Sighting,
    pub last: Sighting,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Sighting {
    #[cfg_attr(feature = "server", schema(value_type = String, format = DateTime))]
    pub at: Timestamp,
    pub commit: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Verdict {
    #[cfg_attr(feature = "server", schema(example = "ResourceCollision"))]
    pub cause: String,
    /// From 0 to 1.
    pub confidence: f64,
    pub quote: String,
    pub evidence: String,
    pub suggested_fix: String,
    /// `built-in`, `model` or `person`.
    pub source: String,
    pub model: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct JudgedFailure {
    pub test: String,
    /// With `file`, it tells apart tests that have one id.
    #[serde(default)]
    pub suite: String,
    pub file: Option<String>,
    pub cell: String,
    /// `failed` or `flaky`.
    pub outcome: String,
    pub message: String,
    pub trace: String,
    pub fingerprint: String,
    /// `block`, `ask`, `quarantine` or `ignore`.
    pub action: String,
    pub quarantined: bool,
    /// Whether a trial found that this change did not bring it in.
    #[serde(default)]
    pub cleared: bool,
    pub trial: Option<Trial>,
    /// Its own, where that is not its incident's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    pub rule: String,
    pub reason: String,
    /// What to do about it.
    #[serde(default)]
    pub next: String,
    /// The probability that this change caused it.
    pub blame: Option<f64>,
    pub history: Option<String>,
    /// The test's last outcomes, oldest first.
    pub recent: Vec<RecentOutcome>,
    /// The line to paste into the quarantine list.
    pub entry: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct RecentOutcome {
    #[cfg_attr(feature = "server", schema(value_type = String, format = DateTime))]
    pub at: Timestamp,
    pub outcome: String,
    pub branch: String,
    pub runner: String,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Classifier {
    pub name: String,
    /// `calibrated`, `uncalibrated` or `stale`.
    pub calibration: String,
    pub changed: Option<String>,
    /// The confidence from which a verdict is acted on; null for never.
    pub act: Option<f64>,
    pub fix: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Usage {
    pub calls: usize,
    pub cached: usize,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
}

impl From<&judgement::Judgement> for Judgement {
    fn from(it: &judgement::Judgement) -> Self {
        Self {
            schema: SCHEMA,
            green: it.is_green(),
            summary: it.summary.into(),
            problems: it.problems().iter().map(|problem| problem.text.clone()).collect(),
            incidents: it.incidents().iter().map(Into::into).collect(),
            classifier: it.classifier.as_ref().map(Into::into),
            usage: it.usage.as_ref().map(Into::into),
            notes: it.notes.clone(),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Trial {
    /// `flaky`, `introduced`, `broken-base` or `unsettled`.
    pub finding: String,
    /// Without the failure that began the trial.
    pub change: Repeats,
    pub base: Repeats,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Repeats {
    pub runs: u32,
    pub failures: u32,
}

impl From<&results::Trial> for Trial {
    fn from(it: &results::Trial) -> Self {
        let [change, base] = [it.change, it.base].map(|results::Count { runs, failures }| Repeats { runs, failures });
        Self { finding: it.finding.to_string(), change, base }
    }
}

impl From<results::Summary> for Summary {
    fn from(results::Summary { tests, passed, failed, flaky, skipped }: results::Summary) -> Self {
        Self { tests, passed, failed, flaky, skipped }
    }
}

impl From<&judgement::Incident> for JudgedIncident {
    fn from(it: &judgement::Incident) -> Self {
        let sighting = |it: &incident::Sighting| Sighting { at: it.at, commit: it.commit.clone() };
        Self {
            id: it.id.to_string(),
            title: it.title.clone(),
            new: it.new,
            seen: it.seen.as_ref().map(|seen| Seen { first: sighting(&seen.first), last: sighting(&seen.last) }),
            came_back: it.came_back,
            ticket: it.ticket.clone(),
            verdict: it.verdict.as_ref().map(Into::into),
            fix_pattern: it.fix_pattern.clone(),
            failures: it.failures.iter().map(Into::into).collect(),
        }
    }
}

impl From<&verdict::Verdict> for Verdict {
    fn from(it: &verdict::Verdict) -> Self {
        Self {
            cause: it.cause.to_string(),
            confidence: it.confidence.get(),
            quote: it.quote.clone(),
            evidence: it.evidence.clone(),
            suggested_fix: it.suggested_fix.clone(),
            source: it.source.to_string(),
            model: it.model.clone(),
        }
    }
}

impl From<&judgement::JudgedFailure> for JudgedFailure {
    fn from(it: &judgement::JudgedFailure) -> Self {
        let recent = |it: &history::Mark| RecentOutcome {
            at: it.at,
            outcome: it.outcome.to_string(),
            branch: it.branch.clone(),
            runner: it.runner.clone(),
        };
        Self {
            test: it.test.clone(),
            suite: it.suite.to_string(),
            file: it.file.as_deref().map(Into::into),
            cell: it.cell.clone(),
            outcome: it.outcome.to_string(),
            message: it.message.clone(),
            trace: it.trace.clone(),
            fingerprint: it.fingerprint.to_string(),
            action: it.action.to_string(),
            quarantined: it.quarantined,
            verdict: it.verdict.as_ref().map(Into::into),
            cleared: it.is_cleared(),
            trial: it.trial.as_ref().map(Into::into),
            rule: it.rule.to_string(),
            reason: it.reason.clone(),
            next: super::view::next_step(it).into(),
            blame: it.blame,
            history: it.history.clone(),
            recent: it.recent.iter().map(recent).collect(),
            entry: it.entry.as_ref().map(ToString::to_string),
        }
    }
}

impl From<&policy::calibration::Trust> for Classifier {
    fn from(it: &policy::calibration::Trust) -> Self {
        let [act, fix] = [it.act, it.fix].map(|threshold| threshold.is_finite().then_some(threshold));
        Self { name: it.name.clone(), calibration: it.calibration.to_string(), changed: it.changed.clone(), act, fix }
    }
}

impl From<&verdict::Usage> for Usage {
    fn from(&verdict::Usage { calls, cached, prompt_tokens, completion_tokens }: &verdict::Usage) -> Self {
        Self { calls, cached, prompt_tokens, completion_tokens }
    }
}

/// For `serialize_with`: writes an internal value as its public type `P`.
pub fn public<'a, P: Serialize + From<&'a T>, T, S: serde::Serializer>(
    value: &'a T,
    out: S,
) -> Result<S::Ok, S::Error> {
    P::from(value).serialize(out)
}
