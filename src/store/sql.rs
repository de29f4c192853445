//! Runs a sqlx query on whichever back end a session has.
//!
//! sqlx's own `Any` driver cannot: its query builder writes placeholders that PostgreSQL refuses, and the job queue
//! needs the PostgreSQL connection itself.

use anyhow::Result;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Encode, FromRow, Postgres, QueryBuilder, Sqlite, Transaction, Type};

use super::columns::Parameter;

/// A round trip costs far more than a row.
pub(super) const ROWS_PER_STATEMENT: usize = 500;

/// A transaction. Dropped or killed before [`Session::commit`], it leaves no trace.
pub struct Session(pub(super) Link);

pub(super) enum Link {
    Sqlite(Transaction<'static, Sqlite>),
    Postgres(Transaction<'static, Postgres>),
}

/// Compiles `$body` for each back end, with `$db` as its connection.
macro_rules! on_db {
    ($session:expr, |$db:ident| $body:expr) => {
        match &mut $session.0 {
            $crate::store::sql::Link::Sqlite(link) => {
                let $db = &mut **link;
                $body
            }
            $crate::store::sql::Link::Postgres(link) => {
                let $db = &mut **link;
                $body
            }
        }
    };
}

/// `sqlx::$kind($sql)`, bound and fetched. Text from outside never goes into `$sql`, only into the values.
macro_rules! query {
    ($session:expr, $kind:ident, $fetch:ident, $sql:expr $(, $value:expr)* $(,)?) => {
        $crate::store::sql::on_db!($session, |db| {
            sqlx::$kind(sqlx::AssertSqlSafe(&*$sql))$(.bind($crate::store::columns::Parameter::bound($value)))*.$fetch(db).await
        })
    };
}

/// Gives the number of rows that changed.
macro_rules! execute {
    ($session:expr, $sql:expr $(, $value:expr)* $(,)?) => {
        $crate::store::sql::on_db!($session, |db| {
            let query = sqlx::query(sqlx::AssertSqlSafe(&*$sql))$(.bind($crate::store::columns::Parameter::bound($value)))*;
            query.execute(db).await.map(|done| done.rows_affected())
        })
    };
}

/// Runs `$head VALUES (…), (…) $tail`, and returns from the caller on an error.
macro_rules! insert {
    ($session:expr, $head:expr, $tail:expr, $rows:expr, |$row:pat_param| [$($value:expr),* $(,)?]) => {
        for rows in $rows.chunks($crate::store::sql::ROWS_PER_STATEMENT) {
            $crate::store::sql::on_db!($session, |db| {
                let mut insert = sqlx::QueryBuilder::new(format!("{} ", $head));
                insert.push_values(rows, |mut tuple, $row| {
                    $(tuple.push_bind($crate::store::columns::Parameter::bound($value));)*
                });
                insert.push(" ").push($tail).build().execute(db).await.map(drop)
            })?;
        }
    };
}

pub(super) use {execute, insert, on_db, query};

impl Session {
    pub async fn commit(self) -> Result<()> {
        match self.0 {
            Link::Sqlite(link) => Ok(link.commit().await?),
            Link::Postgres(link) => Ok(link.commit().await?),
        }
    }

    /// Runs `{head} IN (…)`. Only numbers may have been written into `head`.
    pub(super) async fn select_in<K, T>(&mut self, head: &str, keys: &[K]) -> Result<Vec<T>>
    where
        K: Copy
            + Parameter<Bound: for<'q> Encode<'q, Sqlite> + for<'q> Encode<'q, Postgres> + Type<Sqlite> + Type<Postgres>>,
        T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin,
    {
        let mut rows = Vec::new();
        for keys in keys.chunks(ROWS_PER_STATEMENT) {
            rows.extend(on_db!(self, |db| {
                let mut select = QueryBuilder::new(format!("{head} IN ("));
                let mut list = select.separated(", ");
                for key in keys {
                    list.push_bind(key.bound());
                }
                select.push(")").build_query_as::<T>().fetch_all(db).await
            })?);
        }
        Ok(rows)
    }

    /// Several statements, with no parameters.
    pub(super) async fn script(&mut self, sql: &str) -> Result<()> {
        Ok(on_db!(self, |db| sqlx::raw_sql(AssertSqlSafe(sql)).execute(db).await.map(drop))?)
    }
}
