//! The server: an API, a dashboard and the forges' webhooks over the same triage, and the workers that do their jobs.

mod access;
mod api;
mod app;
mod arrivals;
mod body;
mod error;
mod intake;
mod jobs;
mod listen;
mod metrics;
mod overview;
mod pages;
mod repositories;
mod results;
mod start;
mod webhook;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::routing::{get, post};
use axum::{Router, middleware};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tower_http::timeout::RequestBodyTimeoutLayer;

pub use access::{Access, Token};
use app::App;
pub use app::Options;
use error::{ApiError, Reply};
pub use start::{serve, work};
pub use webhook::github::GitHubApp;
pub use webhook::gitlab::GitLab;

/// How long requests and jobs in hand get to end. Orchestrators commonly kill a process after 30 seconds.
const GRACE: Duration = Duration::from_secs(25);

/// Ends when the process is asked to.
#[derive(Clone)]
struct Stop(watch::Receiver<bool>);

impl Stop {
    fn on_signal() -> Result<Self> {
        #[cfg(unix)]
        let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
        #[cfg(windows)]
        let mut terminate = tokio::signal::windows::ctrl_shutdown()?;
        let (sender, receiver) = watch::channel(false);
        tokio::spawn(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = tokio::signal::ctrl_c() => {} }
            sender.send_replace(true);
        });
        Ok(Self(receiver))
    }

    async fn asked(mut self) {
        // An error means that the sender is gone, which happens only after it has asked.
        let _ = self.0.wait_for(|&asked| asked).await;
    }
}

/// Answers requests if there is a listener, and does jobs, until SIGTERM or Ctrl-C.
async fn run(app: Arc<App>, front: Option<(TcpListener, Access)>) -> Result<()> {
    let stop = Stop::on_signal()?;
    let serve = async {
        if let Some((listener, access)) = front {
            listen::answer(listener, router(&app, access), stop.clone()).await;
            app.arrivals.ended().await;
        }
        anyhow::Ok(())
    };
    let work = async {
        tokio::try_join!(serve, jobs::work(&app, stop.clone()))?;
        app.repositories.close().await;
        Ok(())
    };
    let overdue = async {
        stop.clone().asked().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        ended = work => ended,
        () = overdue => bail!("stopped with work in hand; its jobs are done again later"),
    }
}

fn router(app: &Arc<App>, access: Access) -> Router {
    Router::new()
        .route("/healthz", get(health))
        .route("/metrics", get(metrics::show))
        .route("/webhooks/github", post(webhook::github::receive))
        .route("/webhooks/gitlab", post(webhook::gitlab::receive))
        .merge(api::router())
        .merge(pages::router())
        .fallback(async || ApiError::not_found("there is no such address; /api/openapi.json lists the API"))
        .layer(middleware::from_fn_with_state((Arc::new(access), app.clone()), access::guard))
        .layer(middleware::from_fn(pages::finish_response))
        .layer(middleware::from_fn_with_state(app.clone(), metrics::observe))
        .layer(middleware::from_fn(outlive_client))
        .layer(RequestBodyTimeoutLayer::new(body::SILENCE))
        .with_state(app.clone())
}

/// A request is dropped when its client hangs up, and an upload must leave its mark all the same.
async fn outlive_client(request: Request, next: Next) -> Reply {
    if request.method().is_safe() {
        return Ok(next.run(request).await);
    }
    Ok(tokio::spawn(next.run(request)).await.map_err(anyhow::Error::from)?)
}

/// Says nothing of the cause, since anyone may ask.
async fn health(State(app): State<Arc<App>>) -> (StatusCode, &'static str) {
    let probe = app.run(async |app| {
        let read = tokio::time::timeout(Duration::from_secs(5), app.database.read()).await;
        Ok(matches!(read, Ok(Ok(_))))
    });
    match probe.await {
        Ok(true) => (StatusCode::OK, "ok\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n"),
    }
}
