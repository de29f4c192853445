//! Many rows to a statement: a round trip costs far more than a row.

use anyhow::Result;
use itertools::Itertools;

use super::Session;
use super::sql::{FromRow, Link, Value};

const ROWS_PER_STATEMENT: usize = 500;

impl Session {
    /// Runs `{head} VALUES (…), (…) {tail}`.
    pub(super) async fn insert<'a, T>(
        &mut self,
        [head, tail]: [&str; 2],
        rows: &'a [T],
        values_of: impl Fn(&'a T) -> Vec<Value<'a>>,
    ) -> Result<()> {
        for rows in rows.chunks(ROWS_PER_STATEMENT) {
            let values = rows.iter().flat_map(&values_of).collect_vec();
            let width = values.len() / rows.len();
            let tuples = (0..rows.len()).map(|row| self.placeholders(row * width, width)).join(", ");
            self.execute(&format!("{head} VALUES {tuples} {tail}"), values).await?;
        }
        Ok(())
    }

    /// Runs `{head} IN (…)`. `head` holds no text from outside: only numbers are written into it.
    pub(super) async fn select_in<'a, K, T>(&mut self, head: &str, keys: &[K]) -> Result<Vec<T>>
    where
        K: Into<Value<'a>> + Copy,
        T: FromRow,
    {
        let mut rows = Vec::new();
        for keys in keys.chunks(ROWS_PER_STATEMENT) {
            let select = format!("{head} IN {}", self.placeholders(0, keys.len()));
            rows.extend(self.all(&select, keys.iter().copied().map(Into::into).collect()).await?);
        }
        Ok(rows)
    }

    fn placeholders(&self, after: usize, count: usize) -> String {
        let list = match self.0 {
            // SQLite looks each numbered one up in a list, which is slow for thousands.
            Link::Sqlite(_) => std::iter::repeat_n("?", count).join(", "),
            Link::Postgres(_) => (1..=count).map(|number| format!("${}", after + number)).join(", "),
        };
        format!("({list})")
    }
}
