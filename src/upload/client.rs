//! Calls to a flakeward server.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use backon::{ExponentialBuilder, Retryable};
use bytes::Bytes;
use clap::ValueEnum;
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128;

use super::question::KnownFlakesQuestion;
use super::{EXIT_STATUS, IDEMPOTENCY_KEY, MAX_NAME_LEN, Uploaded};
use crate::ci::variable;
use crate::query::question::Question;
use crate::render::Format;
use crate::results::{RunInfo, Slot};
use crate::store::RepositoryName;
use crate::text::clip;

const POLL: Duration = Duration::from_millis(500);

pub struct Server {
    client: Client,
    url: Url,
    repository: RepositoryName,
    token: Option<String>,
}

impl Server {
    pub fn new(url: &Url, repository: RepositoryName) -> Result<Self> {
        ensure!(matches!(url.scheme(), "http" | "https"), "--server takes a URL that starts with https:// or http://");
        ensure!(url.password().is_none(), "leave the password out of --server; the token goes in FLAKEWARD_TOKEN");
        // A redirect would take the results to a host that nobody named.
        let client = crate::http::client().redirect(reqwest::redirect::Policy::none());
        let client = client.connect_timeout(Duration::from_secs(15)).build()?;
        Ok(Self { client, url: url.clone(), repository, token: variable("FLAKEWARD_TOKEN") })
    }

    pub fn address(&self, path: &[&str]) -> Url {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        url.query_pairs_mut().append_pair("repository", self.repository.as_str());
        url
    }

    /// `slot` is where a body that is cut off belongs, so that a later attempt of the job can clear that problem.
    pub async fn upload(&self, run: &RunInfo, slot: Option<&Slot>, body: Bytes) -> Result<()> {
        let RunInfo { id, at, commit, branch, base, pull_request, lineage } = run;
        let (at, pull_request) = (at.to_string(), pull_request.map(|number| number.to_string()).unwrap_or_default());
        let mut url = self.address(&["api", "runs"]);
        let facts = [
            ("run", id),
            ("commit", commit),
            ("branch", branch),
            ("base", base),
            ("tree", &lineage.tree),
            ("last_revert", &lineage.last_revert),
        ];
        url.query_pairs_mut().extend_pairs(facts).extend_pairs([("at", at), ("pull_request", pull_request)]);
        if let Some(Slot { cell, attempt, job, .. }) =
            slot.filter(|slot| slot.job.len().max(slot.cell.len()) <= MAX_NAME_LEN)
        {
            url.query_pairs_mut().extend_pairs([("cell", cell), ("job", job), ("attempt", &attempt.to_string())]);
        }
        let key = format!("{:032x}", xxh3_128(&body));
        let response =
            self.call(|| self.client.post(url.clone()).header(IDEMPOTENCY_KEY, &key).body(body.clone())).await?;
        ensure!(response.status() == StatusCode::ACCEPTED, "this is not a flakeward server: check --server");
        Ok(())
    }

    pub async fn known_flakes(&self, question: &KnownFlakesQuestion) -> Result<Vec<bool>> {
        self.post_json("known-flakes", question).await
    }

    pub async fn ask(&self, question: &Question) -> Result<serde_json::Value> {
        self.post_json("questions", question).await
    }

    async fn post_json<T: DeserializeOwned>(&self, route: &str, body: &impl Serialize) -> Result<T> {
        let (url, body) = (self.address(&["api", route]), serde_json::to_vec(body)?);
        let request = || self.client.post(url.clone()).header("content-type", "application/json").body(body.clone());
        serde_json::from_slice(&self.call(request).await?.bytes().await?)
            .context("this is not a flakeward server: check --server")
    }

    pub async fn wait(&self, run: &str, format: Format) -> Result<Uploaded> {
        let mut url = self.address(&["api", "runs", run]);
        url.query_pairs_mut().extend_pairs(format.to_possible_value().iter().map(|name| ("format", name.get_name())));
        loop {
            let response = self.call(|| self.client.get(url.clone())).await?;
            if response.status() != StatusCode::ACCEPTED {
                let status = response.headers().get(EXIT_STATUS).and_then(|value| value.to_str().ok()?.parse().ok());
                let status: u8 = status.context("this is not a flakeward server: check --server")?;
                return Ok(Uploaded::Judged { text: response.text().await?, exit_status: status });
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Tries again while the server is away or busy, which is safe: an upload that arrives twice counts once.
    async fn call(&self, request: impl Fn() -> RequestBuilder) -> Result<Response> {
        let send = || async {
            let request = self.token.iter().fold(request(), |request, token| request.bearer_auth(token.trim()));
            let response = request.send().await?;
            if matches!(response.status().as_u16(), 408 | 429 | 502..=504) {
                return response.error_for_status();
            }
            Ok(response)
        };
        let waits = ExponentialBuilder::new().with_max_delay(Duration::from_secs(15)).with_jitter().without_max_times();
        let warn = |error: &reqwest::Error, _| {
            let cause = anyhow::Chain::new(error).last().map(ToString::to_string).unwrap_or_default();
            tracing::warn!("{} did not answer ({cause}); trying again", self.url.origin().ascii_serialization());
        };
        let response = send.retry(waits).when(|error| !error.is_builder()).notify(warn).await?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let text = response.text().await?;
        let said = serde_json::from_str::<serde_json::Value>(&text).ok();
        let said = said.as_ref().and_then(|json| json["error"].as_str()).unwrap_or(&text);
        bail!("the server answered {status}: {}", clip(said, 2_000))
    }
}
