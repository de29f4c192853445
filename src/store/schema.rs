//! Migrations. One that has been released is never edited: a change is a new file.

use anyhow::{Result, ensure};
use sqlx::AssertSqlSafe;

use super::{Session, Store};

const MIGRATIONS: [&str; 1] = [include_str!("migrations/001-start.sql")];

pub(super) async fn migrate(store: &Store) -> Result<()> {
    if store.read().await?.version().await? == MIGRATIONS.len() {
        return Ok(());
    }
    // Asked again under the write lock, as a parallel job may have got there first.
    let mut session = store.write().await?;
    let version = session.version().await?;
    let tables: i64 = sqlx::query_scalar("SELECT count(*) FROM sqlite_schema").fetch_one(&mut *session.0).await?;
    ensure!(version > 0 || tables == 0, "it is another program's database");
    for migration in MIGRATIONS.into_iter().skip(version) {
        sqlx::raw_sql(migration).execute(&mut *session.0).await?;
    }
    sqlx::raw_sql(AssertSqlSafe(format!("PRAGMA user_version = {}", MIGRATIONS.len())))
        .execute(&mut *session.0)
        .await?;
    session.commit().await
}

impl Session {
    async fn version(&mut self) -> Result<usize> {
        let version: u32 = sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut *self.0).await?;
        ensure!(
            version as usize <= MIGRATIONS.len(),
            "a newer flakeward wrote it (format {version}): upgrade this one"
        );
        Ok(version as usize)
    }
}
