//! Migrations: a file for each back end. One that has been released is never edited, so a change is a new pair.
//!
//! sqlx's migrator keeps a table of its own, which format 1 lacks and which a released flakeward would not heed.

use anyhow::{Result, ensure};

use super::sql::query;
use super::{Backend, Session, Store};

const FORMAT: usize = 2;
const SQLITE: [&str; FORMAT] =
    [include_str!("migrations/sqlite/001-start.sql"), include_str!("migrations/sqlite/002-trials-and-aliases.sql")];
const POSTGRES: [&str; FORMAT] =
    [include_str!("migrations/postgres/001-start.sql"), include_str!("migrations/postgres/002-trials-and-aliases.sql")];

pub(super) async fn migrate(store: &Store) -> Result<()> {
    if format(store, &mut store.read().await?).await? == FORMAT {
        return Ok(());
    }
    // Asked again under the write lock, as a parallel job may have got there first.
    let mut session = store.write().await?;
    let done = format(store, &mut session).await?;
    let script = match &store.0 {
        Backend::Sqlite(_) => format!("{} PRAGMA user_version = {FORMAT}", SQLITE[done..].concat()),
        Backend::Postgres(schema) => format!(
            "CREATE SCHEMA IF NOT EXISTS {}; CREATE TABLE IF NOT EXISTS formats (version BIGINT PRIMARY KEY); {}
             INSERT INTO formats VALUES ({FORMAT}) ON CONFLICT DO NOTHING",
            schema.name,
            POSTGRES[done..].concat()
        ),
    };
    session.script(&script).await?;
    session.commit().await
}

async fn format(store: &Store, session: &mut Session) -> Result<usize> {
    let (tables, format): (Vec<String>, i64) = match &store.0 {
        Backend::Sqlite(_) => (
            query!(session, query_scalar, fetch_all, "SELECT name FROM sqlite_schema LIMIT 1")?,
            query!(session, query_scalar, fetch_one, "PRAGMA user_version")?,
        ),
        Backend::Postgres(schema) => {
            let select = "SELECT tablename::text FROM pg_tables WHERE schemaname = $1";
            let tables: Vec<String> = query!(session, query_scalar, fetch_all, select, &schema.name)?;
            let is_ours = tables.iter().any(|table| table == "formats");
            (
                tables,
                if is_ours { query!(session, query_scalar, fetch_one, "SELECT max(version) FROM formats")? } else { 0 },
            )
        }
    };
    let format = usize::try_from(format).unwrap_or_default();
    ensure!(format > 0 || tables.is_empty(), "it is another program's database");
    ensure!(format <= FORMAT, "a newer flakeward wrote it (format {format}): upgrade this one");
    Ok(format)
}
