//! The policy's rows, and what each one does.

use serde::{Deserialize, Serialize};

use crate::report::Outcome;

/// The most urgent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Block,
    Ask,
    Quarantine,
    Ignore,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    Listed,
    /// Listed, but it never passed and nobody saw the command end, so the run may have crashed.
    #[serde(rename = "listed-but-unwitnessed")]
    #[strum(serialize = "listed-but-unwitnessed")]
    ListedWithoutLog,
    /// Listed, but this change has made it fail far more often.
    MadeSteady,
    /// The test job's answer to everything that the list does not cover.
    NotListed,
    /// A person let it through, for one commit.
    Accepted,
    ProductBug,
    Expired,
    Introduced,
    /// Trials have cleared it for long enough, and nobody has dealt with it.
    Unanswered,
    BrokenBase,
    NewFailure,
    Unsettled,
    NoProof,
    OnlyThisChange,
    UnsureCause,
    RareFlake,
    Flake,
    TooFlaky,
}

impl Rule {
    pub fn action(self) -> Action {
        match self {
            Self::ListedWithoutLog
            | Self::NotListed
            | Self::ProductBug
            | Self::NewFailure
            | Self::MadeSteady
            | Self::Introduced => Action::Block,
            Self::Expired
            | Self::NoProof
            | Self::OnlyThisChange
            | Self::UnsureCause
            | Self::TooFlaky
            | Self::Unanswered
            | Self::BrokenBase
            | Self::Unsettled => Action::Ask,
            Self::Listed | Self::Flake => Action::Quarantine,
            Self::Accepted | Self::RareFlake => Action::Ignore,
        }
    }

    /// Nobody should be nudged to quarantine a bug, or a flake too rare to matter.
    pub fn invites_quarantine(self) -> bool {
        !matches!(self, Self::RareFlake | Self::ProductBug | Self::Introduced | Self::MadeSteady)
    }

    /// Whether a run with this failure can be green. Without a trial that cleared it, an ignored test must have passed,
    /// and a proposed quarantine counts only once it is in the list.
    pub fn lets_through(self, outcome: Outcome, is_cleared: bool) -> bool {
        match self {
            Self::Listed | Self::Accepted => true,
            Self::RareFlake => is_cleared || outcome == Outcome::Flaky,
            Self::UnsureCause | Self::Flake => is_cleared,
            _ => false,
        }
    }
}
