//! graphile_worker's way to the database, made safe behind a pooler such as PgBouncer.
//!
//! A pooler keeps a connection only for a transaction. sqlx prepares a statement and runs it in two steps, so outside
//! one it could run another client's statement. `LISTEN` does not work there either.

use std::any::Any;
use std::sync::Arc;

use futures_util::stream;
use graphile_worker::sqlx::SqlxDatabase;
use graphile_worker::{
    BoxFuture, DatabaseDriver, DbError, DbExecutor, DbParams, DbRow, DbTransaction, Notification, NotificationStream,
};
use sqlx::PgPool;
use tokio::sync::Notify;

#[derive(Debug)]
pub struct Driver {
    database: SqlxDatabase,
    /// Tells this process's worker to look for a job now. Other processes poll.
    wake: Arc<Notify>,
}

impl Driver {
    pub fn new(pool: PgPool, wake: Arc<Notify>) -> Self {
        Self { database: SqlxDatabase::new(pool).with_prepared_statements(false), wake }
    }
}

impl DbExecutor for Driver {
    fn execute<'a>(&'a self, sql: &'a str, params: DbParams) -> BoxFuture<'a, Result<u64, DbError>> {
        Box::pin(async move {
            let transaction = self.begin().await?;
            let changed = transaction.execute(sql, params).await?;
            transaction.commit().await.map(|()| changed)
        })
    }

    fn fetch_all<'a>(&'a self, sql: &'a str, params: DbParams) -> BoxFuture<'a, Result<Vec<DbRow>, DbError>> {
        Box::pin(async move {
            let transaction = self.begin().await?;
            let rows = transaction.fetch_all(sql, params).await?;
            transaction.commit().await.map(|()| rows)
        })
    }
}

impl DatabaseDriver for Driver {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn begin(&self) -> BoxFuture<'_, Result<DbTransaction, DbError>> {
        self.database.begin()
    }

    fn listen<'a>(&'a self, channel: &'a str) -> BoxFuture<'a, Result<Option<NotificationStream>, DbError>> {
        let notice = Notification { channel: channel.into(), payload: String::new() };
        let notices = stream::unfold((self.wake.clone(), notice), async |(wake, notice)| {
            wake.notified().await;
            Some((Ok(notice.clone()), (wake, notice)))
        });
        Box::pin(async move { Ok(Some(Box::pin(notices) as NotificationStream)) })
    }
}
