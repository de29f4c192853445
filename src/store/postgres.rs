//! A history in one schema of a PostgreSQL database.

use std::time::Duration;

use anyhow::Result;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgPool};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::sql::Link;
use super::{RepositoryName, Session, WAIT_FOR_WRITERS};

const FIRST_SCHEMA: &str = "flakeward";
const CONNECTIONS: u32 = 12;
const WAIT_FOR_CONNECTION: Duration = Duration::from_secs(20);
const TRUSTED_FOR: Duration = Duration::from_millis(200);

#[derive(Debug, Clone)]
pub(super) struct Schema {
    pub pool: PgPool,
    pub name: String,
}

impl Schema {
    pub async fn connect(url: &str) -> Result<Self> {
        let options = url.parse::<PgConnectOptions>()?.application_name("flakeward");
        // A pooler such as PgBouncer gives each transaction any connection, so nothing may outlast a transaction: neither
        // a named statement nor a setting.
        let options = options.statement_cache_capacity(0).extra_float_digits(None);
        // A pool that cannot connect says only that it timed out.
        tokio::time::timeout(WAIT_FOR_CONNECTION, options.connect()).await??.close().await?;
        let pool = PgPoolOptions::new().max_connections(CONNECTIONS).acquire_timeout(WAIT_FOR_CONNECTION);
        // A connection that was in use a moment ago is not worth a round trip to check.
        let pool = pool.test_before_acquire(false).before_acquire(|connection, used| {
            Box::pin(async move { Ok(used.idle_for < TRUSTED_FOR || connection.ping().await.is_ok()) })
        });
        Ok(Self { pool: pool.connect_lazy_with(options), name: FIRST_SCHEMA.into() })
    }

    pub fn of(&self, repository: &RepositoryName) -> Self {
        let name = format!("{FIRST_SCHEMA}_{:032x}", xxh3_128(repository.as_str().as_bytes()));
        Self { pool: self.pool.clone(), name }
    }

    pub async fn read(&self) -> Result<Session> {
        self.begin("REPEATABLE READ READ ONLY", "").await
    }

    /// A history has one writer at a time, as in SQLite, so that two runs cannot each found an incident for one
    /// failure. Each statement sees what was committed while the lock was awaited.
    pub async fn write(&self) -> Result<Session> {
        let lock = xxh3_64(self.name.as_bytes()).cast_signed();
        self.begin("READ COMMITTED", &format!("SELECT pg_advisory_xact_lock({lock})")).await
    }

    pub async fn write_beside_others(&self) -> Result<Session> {
        self.begin("READ COMMITTED", "").await
    }

    async fn begin(&self, isolation: &str, first: &str) -> Result<Session> {
        let begin = format!(
            "BEGIN ISOLATION LEVEL {isolation}; SET LOCAL search_path = {}; SET LOCAL lock_timeout = {};
             SET LOCAL jit = off; {first}",
            self.name,
            WAIT_FOR_WRITERS.as_millis()
        );
        Ok(Session(Link::Postgres(self.pool.begin_with(AssertSqlSafe(begin)).await?)))
    }
}
