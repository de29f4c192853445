//! What the API answers. A run's result is in `render::json`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The run is recorded, and waits to be judged.
#[derive(Serialize, ToSchema)]
pub struct Queued {
    pub repository: String,
    pub run: String,
    /// Why the last try to judge it failed, if one has.
    pub last_error: Option<String>,
}

#[derive(Deserialize, ToSchema)]
pub struct Failure {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub message: Option<String>,
    pub trace: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Match {
    /// Whether no recorded run had this failure, or one like it.
    pub new: bool,
    pub incident: Option<String>,
    pub title: Option<String>,
    pub ticket: Option<String>,
    /// 1 when the fingerprint itself is on record.
    pub similarity: Option<f32>,
    pub fingerprint: String,
}

#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Over all pages.
    pub total: usize,
    pub next_page: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct Incident {
    pub id: String,
    pub title: String,
    pub ticket: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub first_seen: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub last_seen: Timestamp,
    /// Whether it was first seen in the last 7 days.
    pub new: bool,
    pub runs: usize,
    pub tests: Vec<String>,
    pub cells: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Test {
    pub test: String,
    /// With `file`, it tells apart tests that have one id.
    pub suite: String,
    pub file: Option<String>,
    pub owners: Vec<String>,
    /// How often it never passed, over runs and cells.
    pub failed: usize,
    /// How often it failed and then passed.
    pub flaky: usize,
    #[schema(value_type = String, format = DateTime)]
    pub last_failed: Timestamp,
    pub incidents: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Job {
    pub id: i64,
    pub subject: String,
    #[schema(value_type = String, format = DateTime)]
    pub queued: Timestamp,
    pub tries: u32,
    pub last_error: Option<String>,
    pub set_aside: bool,
}
