//! A history in one schema of a PostgreSQL database.

use std::time::Duration;

use anyhow::Result;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgPool};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::sql::{Link, execute};
use super::{RepositoryName, Session, WAIT_FOR_WRITERS};

const FIRST_SCHEMA: &str = "flakeward";
const CONNECTIONS: u32 = 12;
const WAIT_FOR_CONNECTION: Duration = Duration::from_secs(20);

#[derive(Debug, Clone)]
pub(super) struct Schema {
    pub pool: PgPool,
    pub name: String,
}

impl Schema {
    pub async fn connect(url: &str) -> Result<Self> {
        let options = url.parse::<PgConnectOptions>()?.application_name("flakeward");
        // A pool that cannot connect says only that it timed out.
        tokio::time::timeout(WAIT_FOR_CONNECTION, options.connect()).await??.close().await?;
        let pool = PgPoolOptions::new().max_connections(CONNECTIONS).acquire_timeout(WAIT_FOR_CONNECTION);
        Ok(Self { pool: pool.connect_lazy_with(options), name: FIRST_SCHEMA.into() })
    }

    pub fn of(&self, repository: &RepositoryName) -> Self {
        let name = format!("{FIRST_SCHEMA}_{:032x}", xxh3_128(repository.as_str().as_bytes()));
        Self { pool: self.pool.clone(), name }
    }

    pub async fn read(&self) -> Result<Session> {
        self.begin("REPEATABLE READ READ ONLY").await
    }

    /// A history has one writer at a time, as in SQLite, so that two runs cannot each found an incident for one
    /// failure. Each statement sees what was committed while the lock was awaited.
    pub async fn write(&self) -> Result<Session> {
        let mut session = self.begin("READ COMMITTED").await?;
        let lock = xxh3_64(self.name.as_bytes()).cast_signed();
        execute!(session, "SELECT pg_advisory_xact_lock($1)", lock)?;
        Ok(session)
    }

    /// A plan that was kept from when a table was nearly empty would go on scanning all of it.
    async fn begin(&self, isolation: &str) -> Result<Session> {
        let begin = format!(
            "BEGIN ISOLATION LEVEL {isolation}; SET LOCAL search_path = {}; SET LOCAL lock_timeout = {};
             SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off",
            self.name,
            WAIT_FOR_WRITERS.as_millis()
        );
        Ok(Session(Link::Postgres(self.pool.begin_with(AssertSqlSafe(begin)).await?)))
    }
}
