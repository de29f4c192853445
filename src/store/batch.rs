//! Many rows to a statement: a round trip costs far more than a row.

use anyhow::Result;
use sqlx::query_builder::Separated;
use sqlx::sqlite::SqliteRow;
use sqlx::{Encode, FromRow, QueryBuilder, Sqlite, Type};

use super::Session;

const ROWS_A_STATEMENT: usize = 500;

impl Session {
    /// Runs `{head} VALUES (…), (…) {tail}`.
    pub(super) async fn insert<T>(
        &mut self,
        [head, tail]: [&'static str; 2],
        rows: &[T],
        bind: impl Fn(Separated<'_, Sqlite, &'static str>, &T),
    ) -> Result<()> {
        for rows in rows.chunks(ROWS_A_STATEMENT) {
            let mut query = QueryBuilder::new(head);
            query.push(" ").push_values(rows, &bind).push(" ").push(tail);
            query.build().execute(&mut *self.0).await?;
        }
        Ok(())
    }

    /// Runs `{head} IN (…)`. `head` holds no text from outside: only numbers are written into it.
    pub(super) async fn select_in<K, Row>(&mut self, head: &str, keys: &[K]) -> Result<Vec<Row>>
    where
        K: for<'q> Encode<'q, Sqlite> + Type<Sqlite> + Sync,
        Row: for<'r> FromRow<'r, SqliteRow> + Send + Unpin,
    {
        let mut rows = Vec::new();
        for keys in keys.chunks(ROWS_A_STATEMENT) {
            let mut query = QueryBuilder::new(format!("{head} IN ("));
            let mut list = query.separated(", ");
            for key in keys {
                list.push_bind(key);
            }
            rows.extend(query.push(")").build_query_as().fetch_all(&mut *self.0).await?);
        }
        Ok(rows)
    }
}
