//! The verdict as the rest of flakeward sees it.

use serde::{Deserialize, Serialize};

use crate::history::{Reproduction, ShownCause};

#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    pub cause: Cause,
    pub confidence: Confidence,
    /// A verbatim span of the evidence; empty when there is none to give.
    pub quote: String,
    /// One sentence. For `Unknown`, the reason.
    pub evidence: String,
    pub suggested_fix: String,
    pub source: Source,
    /// The id of the model that the endpoint says it served.
    pub model: Option<String>,
}

impl Verdict {
    pub fn label(cause: Cause, by: &str) -> Self {
        Self { cause, confidence: Confidence(1.0), ..Self::unknown(Source::Person, format!("Labelled by {by}.")) }
    }

    /// An experiment outranks a guess, but a race or a date bug in the product passes one for a flake.
    pub fn or_shown(self, found: Option<&Reproduction>) -> Self {
        match found.filter(|_| self.cause != Cause::ProductBug).and_then(|found| Some((found, found.cause?))) {
            Some((found, cause)) => Self {
                cause: cause.into(),
                confidence: Confidence::OF_EXPERIMENT,
                quote: found.sentence.clone(),
                ..Self::unknown(Source::Experiment, &found.sentence)
            },
            None => self,
        }
    }

    pub fn unknown(source: Source, reason: impl Into<String>) -> Self {
        Self {
            cause: Cause::Unknown,
            confidence: Confidence::NONE,
            quote: String::new(),
            evidence: reason.into(),
            suggested_fix: String::new(),
            source,
            model: None,
        }
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::EnumIter,
)]
#[strum(ascii_case_insensitive)]
pub enum Cause {
    SharedTestState,
    AsyncTiming,
    ResourceCollision,
    TimeZoneOrClock,
    RealNetworkDependency,
    OrderDependentFixture,
    NondeterministicData,
    ProductBug,
    Unknown,
}

impl From<ShownCause> for Cause {
    fn from(shown: ShownCause) -> Self {
        match shown {
            ShownCause::SharedTestState => Self::SharedTestState,
            ShownCause::OrderDependentFixture => Self::OrderDependentFixture,
            ShownCause::ResourceCollision => Self::ResourceCollision,
            ShownCause::TimeZoneOrClock => Self::TimeZoneOrClock,
            ShownCause::AsyncTiming => Self::AsyncTiming,
            ShownCause::NondeterministicData => Self::NondeterministicData,
        }
    }
}

impl Cause {
    /// For whoever gives it as a label.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::SharedTestState => "another test left something behind",
            Self::AsyncTiming => "it checked before the work was done",
            Self::ResourceCollision => "a port, file, lock or disk was taken",
            Self::TimeZoneOrClock => "the date, time or zone mattered",
            Self::RealNetworkDependency => "an outside service failed",
            Self::OrderDependentFixture => "it needs another test to have run",
            Self::NondeterministicData => "unordered or random data",
            Self::ProductBug => "the code under test is wrong",
            Self::Unknown => "this evidence does not show the cause",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Source {
    BuiltIn,
    Model,
    /// What `stress` showed, which replaces either.
    Experiment,
    /// A label, which replaces any.
    Person,
}

/// A number from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Confidence(f64);

impl Confidence {
    pub const NONE: Self = Self(0.0);
    /// Chance explains at most one finding in twenty.
    const OF_EXPERIMENT: Self = Self(0.95);

    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Confidence {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if (0.0..=1.0).contains(&value) { Ok(Self(value)) } else { Err(format!("{value} is not between 0 and 1")) }
    }
}
