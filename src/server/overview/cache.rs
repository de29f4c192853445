//! Keeps a repository's overview until its history changes.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::Overview;
use crate::server::app::off_thread;
use crate::server::repositories::Repository;

/// Days pass and settings files change without the history changing.
const FRESH_FOR: Duration = Duration::from_secs(60);
/// A request waits this long for a new summary, and then makes do with the last.
const MAX_WAIT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct OverviewCache {
    last: Mutex<Option<Arc<Overview>>>,
    renewing: Arc<tokio::sync::Mutex<()>>,
}

impl OverviewCache {
    fn last(&self) -> Option<Arc<Overview>> {
        self.last.lock().ok()?.clone()
    }
}

/// Up to date, unless that would take longer than a reader should wait.
pub async fn of(repository: &Arc<Repository>) -> Result<Arc<Overview>> {
    let (asked, revision) = (Timestamp::now(), repository.store.read().await?.revision().await?);
    let last = repository.overview.last();
    let unchanged = last.clone().filter(|last| last.revision == revision);
    if let Some(last) = unchanged.clone().filter(|last| asked < last.at + FRESH_FOR) {
        return Ok(last);
    }
    let renew = async {
        let (repository, turn) = (repository.clone(), repository.overview.renewing.clone().lock_owned().await);
        if let Some(newer) = repository.overview.last().filter(|last| last.at >= asked) {
            return Ok(newer);
        }
        // It runs to its end when the request stops waiting.
        off_thread(async move || {
            let _turn = turn;
            let overview = Arc::new(Overview::read(&repository).await?);
            if let Ok(mut last) = repository.overview.last.lock() {
                *last = Some(overview.clone());
            }
            Ok(overview)
        })
        .await?
    };
    match last {
        Some(last) => tokio::time::timeout(MAX_WAIT, renew).await.unwrap_or(Ok(last)),
        None => renew.await,
    }
}
