//! The thresholds that a classifier has earned, and what is left of them once it changes.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Policy, Thresholds};
use crate::verdict::{Confidence, Identity, Source, Verdict};

/// One slot each, so that a job without the model's key does not undo the model's calibration.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Calibrations {
    built_in: Option<Calibration>,
    model: Option<Calibration>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    /// The name that was asked for.
    pub name: String,
    /// The id that answered.
    pub served: String,
    pub prompt: String,
    pub cases: usize,
    pub act: Earned,
    pub act_precision: f64,
    pub fix: Earned,
    pub fix_precision: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", expecting = "a threshold is a number from 0 to 1, or \"never\"")]
pub enum Earned {
    Never,
    #[serde(untagged)]
    From(Confidence),
}

impl Earned {
    fn threshold(self) -> f64 {
        match self {
            Self::Never => f64::INFINITY,
            Self::From(confidence) => confidence.get(),
        }
    }
}

/// What a report says of the classifier whose verdicts it used.
#[derive(Debug, Clone, PartialEq)]
pub struct Trust {
    pub name: String,
    pub calibration: State,
    /// What changed since a stale calibration.
    pub changed: Option<String>,
    /// Infinite for never.
    pub act: f64,
    pub fix: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Calibrated,
    Uncalibrated,
    Stale,
}

impl Trust {
    /// `policy`, with these thresholds in place of its own.
    pub fn applied_to(&self, policy: &Policy) -> Policy {
        let mut policy = policy.clone();
        policy.confidence = Thresholds { act: self.act, fix: self.fix };
        policy
    }
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, ", self.name)?;
        match &self.changed {
            Some(change) => write!(f, "calibration stale ({change}; run `flakeward golden calibrate`)")?,
            None => write!(f, "{}", self.calibration)?,
        }
        if self.act.is_finite() { write!(f, ", acts from {}", self.act) } else { write!(f, ", excuses nothing") }
    }
}

impl Calibrations {
    pub fn with(mut self, source: Source, calibration: Calibration) -> Self {
        match source {
            Source::BuiltIn => self.built_in = Some(calibration),
            Source::Model => self.model = Some(calibration),
            Source::Experiment | Source::Person => {}
        }
        self
    }

    /// The thresholds for these verdicts of this classifier.
    pub fn trust(&self, classifier: &Identity, verdicts: &[Verdict], defaults: Thresholds) -> Trust {
        let name = classifier.name.clone();
        let slot = match classifier.source {
            Source::BuiltIn => &self.built_in,
            Source::Model => &self.model,
            Source::Experiment | Source::Person => &None,
        };
        let Some(fitted) = slot else {
            return Trust {
                name,
                calibration: State::Uncalibrated,
                changed: None,
                act: defaults.act,
                fix: defaults.fix,
            };
        };
        let (act, fix) = (fitted.act.threshold(), fitted.fix.threshold());
        match fitted.change(classifier, verdicts) {
            None => Trust { name, calibration: State::Calibrated, changed: None, act, fix },
            changed => Trust {
                name,
                calibration: State::Stale,
                changed,
                act: act.max(defaults.act),
                fix: fix.max(defaults.fix),
            },
        }
    }
}

impl Calibration {
    fn change(&self, classifier: &Identity, verdicts: &[Verdict]) -> Option<String> {
        let mut served = verdicts.iter().filter_map(|verdict| verdict.model.as_deref()).peekable();
        let other = match served.peek() {
            Some(_) => served.find(|id| *id != self.served),
            None => Some(classifier.name.as_str()).filter(|name| *name != self.name),
        };
        if let Some(other) = other {
            return Some(format!("fitted on {}, not {other}", self.served));
        }
        let instructions = if classifier.source == Source::Model { "the prompt" } else { "its rules" };
        (classifier.prompt != self.prompt).then(|| format!("{instructions} changed"))
    }
}
