//! Finds a test by a part of its id.

use anyhow::{Context, Result};

use crate::quarantine::named;
use crate::store::Session;

/// The id of the one test that has failed and that `wanted` names, whole or in part.
pub async fn failed_test_named(session: &mut Session, wanted: &str) -> Result<String> {
    let tests = session.failed_tests().await?;
    let id = named(wanted, tests.iter().map(|(_, test)| test.id()))?.map(String::from);
    id.with_context(|| format!("no test like {wanted} has failed in this history; ids look like `class.name`"))
}
