//! With a history in a file, the server does its own jobs, one a repository at a time, so that repositories take turns.
//! At its start it takes up those left waiting.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use backon::{ExponentialBuilder, Retryable};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::{Mutex, Semaphore, mpsc};

use super::{QueuedJob, try_once};
use crate::server::{App, Stop};

pub struct Queue {
    sender: mpsc::UnboundedSender<QueuedJob>,
    receiver: Mutex<mpsc::UnboundedReceiver<QueuedJob>>,
}

impl Queue {
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: Mutex::new(receiver) }
    }

    pub fn add(&self, queued: QueuedJob) {
        // The receiver lives as long as the sender.
        let _ = self.sender.send(queued);
    }

    pub async fn work(&self, app: &Arc<App>, stop: Stop) -> Result<()> {
        for name in app.database.repositories().await? {
            let waiting = app.repositories.open(&name).await?.store.read().await?.unfinished_jobs(u32::MAX).await?;
            waiting.iter().for_each(|job| self.add(QueuedJob { repository: name.clone(), job: job.id }));
        }
        // Much as graphile_worker waits on PostgreSQL. A job gives up its turn while it waits.
        let waits = ExponentialBuilder::new().with_min_delay(Duration::from_secs(3)).with_factor(std::f32::consts::E);
        let waits = waits.with_max_delay(Duration::from_hours(6)).without_max_times();
        let (turns, mut lines) = (Arc::new(Semaphore::new(app.options.jobs)), HashMap::<_, Arc<Mutex<()>>>::new());
        let mut until_done = |queued: QueuedJob| {
            let (line, turns) = (lines.entry(queued.repository.clone()).or_default().clone(), turns.clone());
            let attempt = move || {
                let (app, queued, line, turns) = (app.clone(), queued.clone(), line.clone(), turns.clone());
                async move {
                    let turn = (line.lock_owned().await, turns.acquire_owned().await);
                    tokio::spawn(async move { (try_once(app, queued).await, turn).0 }).await?
                }
            };
            attempt.retry(waits)
        };

        let (mut receiver, mut jobs) = (self.receiver.lock().await, FuturesUnordered::new());
        loop {
            tokio::select! {
                () = stop.clone().asked() => break,
                Some(queued) = receiver.recv() => jobs.push(until_done(queued)),
                Some(_) = jobs.next() => {}
            }
        }
        // A job in hand is a task of its own, and keeps its turn until it ends.
        drop(jobs);
        drop(turns.acquire_many(app.options.jobs.try_into()?).await);
        Ok(())
    }
}
