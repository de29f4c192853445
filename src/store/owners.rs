//! Who owned each failing test when it last failed.

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Session;
use super::sql::{insert, query};
use crate::results::TestKey;

fn split(names: &str) -> Vec<String> {
    names.split_whitespace().map(Into::into).collect()
}

impl Session {
    pub async fn set_owners(&mut self, tests: &[(TestKey, Vec<String>)]) -> Result<()> {
        self.add_owners(tests, "ON CONFLICT (test_key) DO UPDATE SET names = excluded.names").await
    }

    /// Only for the tests that have none on record.
    pub async fn set_missing_owners(&mut self, tests: &[(TestKey, Vec<String>)]) -> Result<()> {
        self.add_owners(tests, "ON CONFLICT DO NOTHING").await
    }

    async fn add_owners(&mut self, tests: &[(TestKey, Vec<String>)], on_conflict: &str) -> Result<()> {
        let rows = tests.iter().map(|(test, owners)| (*test, owners.join(" "))).collect_vec();
        insert!(self, "INSERT INTO owners", on_conflict, rows, |(test, names)| [*test, names]);
        Ok(())
    }

    pub async fn owners(&mut self) -> Result<FxHashMap<TestKey, Vec<String>>> {
        let rows: Vec<(i64, String)> = query!(self, query_as, fetch_all, "SELECT test_key, names FROM owners")?;
        Ok(rows.iter().map(|(test, names)| (TestKey(test.cast_unsigned()), split(names))).collect())
    }

    /// Of all the tests that failed in this incident.
    pub async fn owners_of_incident(&mut self, incident: &str) -> Result<Vec<String>> {
        let select =
            "SELECT DISTINCT names FROM owners JOIN failures USING (test_key) JOIN signatures USING (fingerprint)
                      WHERE incident = $1";
        let rows: Vec<String> = query!(self, query_scalar, fetch_all, select, incident)?;
        Ok(rows.iter().flat_map(|names| split(names)).sorted().dedup().collect())
    }
}
