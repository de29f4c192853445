//! Prometheus metrics.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::App;
use super::error::Reply;

type Labels = Vec<(&'static str, String)>;

/// This process's own. The jobs that wait are counted in the database, when they are asked for.
pub struct Metrics {
    requests: Family<Labels, Histogram>,
    results: Counter,
    tries: Family<Labels, Counter>,
}

impl Default for Metrics {
    fn default() -> Self {
        let requests =
            Family::<Labels, Histogram>::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 8)));
        Self { requests, results: Counter::default(), tries: Family::default() }
    }
}

impl Metrics {
    pub fn count_results(&self, results: usize) {
        self.results.inc_by(results as u64);
    }

    pub fn count_try(&self, succeeded: bool) {
        self.tries.get_or_create(&vec![("outcome", if succeeded { "done" } else { "failed" }.into())]).inc();
    }
}

pub async fn observe(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let start = Instant::now();
    let response = next.run(request).await;
    let labels = vec![("route", route), ("status", response.status().as_str().to_owned())];
    app.metrics.requests.get_or_create(&labels).observe(start.elapsed().as_secs_f64());
    response
}

pub async fn show(State(app): State<Arc<App>>) -> Reply {
    app.run(async |app| {
        let jobs = Family::<Labels, Gauge>::default();
        for name in app.database.repositories().await? {
            let (waiting, set_aside) = app.repositories.backlog(&name).await?;
            for (state, count) in [("waiting", waiting), ("set_aside", set_aside)] {
                jobs.get_or_create(&vec![("repository", name.to_string()), ("state", state.into())]).set(count as i64);
            }
        }
        let (Metrics { requests, results, tries }, mut registry) = (&app.metrics, Registry::with_prefix("flakeward"));
        registry.register("request_seconds", "Time to answer a request", requests.clone());
        registry.register("results", "Test results uploaded to this process", results.clone());
        registry.register("job_tries", "Tries at jobs by this process", tries.clone());
        registry.register("jobs", "Unfinished jobs in the database", jobs);
        let mut text = String::new();
        encode(&mut text, &registry).map_err(anyhow::Error::from)?;
        Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text).into_response())
    })
    .await
}
