//! The forges' webhooks. A delivery only says what to look at: the worker asks the forge for everything else.

pub mod github;
pub mod gitlab;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::extract::Request;
use axum::http::StatusCode;
use jiff::Timestamp;

use super::app::App;
use super::body::Spooled;
use super::error::Reply;
use super::jobs::Task;
use super::repositories::Repository;
use super::results;
use crate::calendar::utc_date;
use crate::exec::DryRun;
use crate::forge::Forge;
use crate::store::RepositoryName;
use crate::text::clip;
use crate::tracker::Tracker;
use crate::worker::{Triaged, Worker};

/// Neither forge sends a larger one.
const MAX_DELIVERY_BYTES: usize = 25 << 20;
/// Neither waits longer.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(30);
pub const DELIVERIES_AT_A_TIME: usize = 8;

type Answer = (StatusCode, &'static str);
const IGNORED: Answer = (StatusCode::OK, "nothing to do\n");

async fn with_body(
    app: Arc<App>,
    request: Request,
    answer: impl AsyncFnOnce(Arc<App>, Vec<u8>) -> Reply<Answer> + Send + 'static,
) -> Reply<Answer> {
    let (body, ended) = Spooled::receive(request.into_body(), MAX_DELIVERY_BYTES, DELIVERY_TIMEOUT).await;
    ended?;
    let _turn = app.deliveries.acquire().await;
    app.clone().run(async move |app| answer(app, body.load()?).await).await
}

/// The day's first delivery also brings the `daily` round, so no schedule has to be kept.
async fn queue(app: &App, name: &RepositoryName, delivery: &str, task: Task, daily: Task) -> Reply<Answer> {
    let repository = app.repositories.get_or_new(name).await?;
    let queue_once = async |subject: String, task| {
        let mut session = repository.store.write().await?;
        if session.ever_had_job(&subject).await? {
            return anyhow::Ok(false);
        }
        app.queue.add(session, &repository.name, &subject, &task).await.map(|()| true)
    };
    let is_new = queue_once(format!("delivery {}", clip(delivery, 100)), task).await?;
    queue_once(format!("daily round {}", utc_date(Timestamp::now())), daily).await?;
    Ok(if is_new { (StatusCode::ACCEPTED, "queued\n") } else { (StatusCode::OK, "delivered before\n") })
}

fn worker(app: &App, repository: &Repository, forge: Rc<impl Forge + Tracker + 'static>) -> Worker {
    let model = app.options.model.clone();
    Worker {
        store: Some(repository.store.clone()),
        classifier: Box::new(move |prompt| model.for_run(prompt)),
        ..Worker::on(forge, DryRun::default())
    }
}

/// The answer is kept, so that the run's page says what its check said, by settings that only the worker has read.
async fn triage(worker: &Worker, repository: &Repository, run: u64) -> Result<()> {
    let Triaged::Judged { judgement, unfiled, .. } = worker.triage(run).await? else { return Ok(()) };
    let mut session = repository.store.write().await?;
    let Some((key, _)) = session.run_named(&run.to_string()).await? else { return Ok(()) };
    let parts = session.count_parts(key).await?;
    session.add_answer(key, parts, &results::answer(&judgement)).await?;
    session.commit().await?;
    unfiled.map_or(Ok(()), Err)
}
