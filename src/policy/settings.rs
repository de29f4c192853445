//! The policy's numbers and fix patterns: the files under `policy/`, with a repository's changes laid over them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::history::Windows;
use crate::verdict::Cause;

const NUMBERS: &str = include_str!("../../policy/policy.toml");
const FIXES: &str = include_str!("../../policy/fixes.toml");

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub confidence: Thresholds,
    pub rate: Rates,
    pub windows: Windows,
    pub quarantine: Quarantine,
    pub trial: Trials,
    pub rules: Rules,
    #[serde(skip)]
    fixes: BTreeMap<Cause, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thresholds {
    pub act: f64,
    pub fix: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rates {
    pub ignore_under: f64,
    pub quarantine_under: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Quarantine {
    pub days: u16,
    pub remember_expired_days: u16,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    pub ask_when_only_this_change: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trials {
    pub answer_days: u16,
}

#[derive(Debug, thiserror::Error)]
pub enum PolicyError {
    #[error(transparent)]
    Syntax(#[from] toml::de::Error),
    #[error("{0}")]
    OutOfRange(&'static str),
}

impl Default for Policy {
    fn default() -> Self {
        Self::with_numbers("").expect("the files under policy/ are valid")
    }
}

impl Policy {
    /// The default policy, with the numbers that `changes` sets.
    pub fn with_numbers(changes: &str) -> Result<Self, PolicyError> {
        let policy: Self = overlay(NUMBERS, changes)?;
        let (Thresholds { act, fix }, Rates { ignore_under, quarantine_under }) = (policy.confidence, policy.rate);
        let shares = [act, fix, ignore_under, quarantine_under];
        let faults = [
            (
                shares.iter().any(|share| !(0.0..=1.0).contains(share)),
                "confidences and rates go from 0 to 1: write 2% as 0.02",
            ),
            (ignore_under > quarantine_under, "rate.ignore_under may not be above rate.quarantine_under"),
            (!(1..=90).contains(&policy.quarantine.days), "quarantine.days goes from 1 to 90"),
            (
                !(1..=policy.windows.proof_days).contains(&policy.windows.rate_days),
                "windows.rate_days goes from 1 to windows.proof_days",
            ),
        ];
        match faults.into_iter().find(|(applies, _)| *applies) {
            Some((_, fault)) => Err(PolicyError::OutOfRange(fault)),
            None => policy.with_fixes(""),
        }
    }

    /// This policy, with the fix patterns that `changes` sets.
    pub fn with_fixes(self, changes: &str) -> Result<Self, PolicyError> {
        Ok(Self { fixes: overlay(FIXES, changes)?, ..self })
    }

    pub fn fix_pattern(&self, cause: Cause) -> &str {
        self.fixes.get(&cause).map_or("", String::as_str)
    }
}

fn overlay<T: DeserializeOwned>(defaults: &str, changes: &str) -> Result<T, toml::de::Error> {
    let mut merged: Table = defaults.parse()?;
    for (key, change) in changes.parse::<Table>()? {
        match (merged.get_mut(&key), change) {
            (Some(Value::Table(section)), Value::Table(changed)) => section.extend(changed),
            (_, change) => drop(merged.insert(key, change)),
        }
    }
    merged.try_into()
}
