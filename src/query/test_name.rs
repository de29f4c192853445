//! Finds a test by a part of its id.

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::store::Session;

const SUGGESTIONS: usize = 10;

/// The id of the one test that has failed and that `wanted` names, whole or in part.
pub async fn failed_test_named(session: &mut Session, wanted: &str) -> Result<String> {
    let tests = session.failed_tests().await?;
    let ids = || tests.iter().map(|(_, test)| test.id()).dedup();
    let part = wanted.trim().to_lowercase();
    let near = ids().filter(|id| id.to_lowercase().contains(&part)).collect_vec();
    match (ids().find(|id| *id == wanted), near.as_slice()) {
        (Some(id), _) | (None, &[id]) => Ok(id.into()),
        (None, []) => bail!("no test like {wanted} has failed in this history; ids look like `class.name`"),
        (None, many) => bail!(
            "{wanted} fits {} tests; name one, such as:\n  {}",
            many.len(),
            many.iter().take(SUGGESTIONS).join("\n  ")
        ),
    }
}
