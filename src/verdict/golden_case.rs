//! A failure's evidence with the cause that someone gave it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Cause;
use crate::evidence::Evidence;

/// Users keep these in files, so the fields, and those of the evidence, are a public format.
///
/// A classifier is given `evidence` alone, which has no place for a label or an id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GoldenCase {
    pub id: String,
    pub label: Cause,
    /// Other answers that count as right.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Cause>,
    pub labelled_by: String,
    #[serde(flatten)]
    pub evidence: Evidence,
}

impl GoldenCase {
    /// A person's label for a failure, named after its fingerprint.
    pub fn labelled(fingerprint: &str, label: Cause, by: &str, evidence: Evidence) -> Self {
        Self { id: fingerprint.into(), label, also: Vec::new(), labelled_by: by.into(), evidence }
    }

    pub fn accepts(&self, cause: Cause) -> bool {
        cause == self.label || self.also.contains(&cause)
    }

    /// Cases of one test are alike, so cross-validation keeps them on one side.
    pub fn family(&self) -> &str {
        let test = self.evidence.test.split(['[', '(']).next().unwrap_or_default();
        if test.is_empty() { &self.id } else { test }
    }

    /// One line of JSON, without the evidence that is missing.
    pub fn to_line(&self) -> serde_json::Result<String> {
        let mut json = serde_json::to_value(self)?;
        if let Value::Object(fields) = &mut json {
            fields.retain(|_, value| !value.is_null() && value != "");
        }
        Ok(json.to_string())
    }
}
