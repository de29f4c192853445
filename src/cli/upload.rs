//! `flakeward upload`

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use axum::body::Bytes;
use backon::{ExponentialBuilder, Retryable};
use clap::ValueEnum;
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};
use serde_json::json;

use super::inputs::Inputs;
use super::output::print;
use super::places::RepoArgs;
use super::run_args::RunArgs;
use crate::ci::{self, variable};
use crate::project::Config;
use crate::render::{self, Format, escape};
use crate::results::RunInfo;
use crate::server::settings::Files;
use crate::server::{EXIT_STATUS, bundle};
use crate::store::RepositoryName;
use crate::text::clip;

const POLL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[command(after_help = "The server's token is read from FLAKEWARD_TOKEN.")]
pub struct Args {
    /// Where `flakeward serve` answers
    #[arg(long, value_name = "URL", env = "FLAKEWARD_SERVER")]
    server: Url,
    /// Whose history this is, such as acme/shop [default: from the CI or git's origin, else "default"]
    #[arg(long, value_name = "NAME", env = "FLAKEWARD_REPOSITORY")]
    repository: Option<RepositoryName>,
    /// Wait for the result, print it, and exit as `triage` would
    #[arg(long)]
    wait: bool,
    /// How long to keep trying, and waiting
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    repo: RepoArgs,
}

struct Server {
    client: Client,
    url: Url,
    repository: RepositoryName,
    token: Option<String>,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let (root, masker) = (&self.repo.repo, self.repo.project()?.masker);
        let repository =
            match (&self.repository, ci::repository().or_else(|| crate::exec::git::working_copy::origin_path(root))) {
                (None, Some(found)) => found.parse().map_err(|why| anyhow!("pass --repository: {why}"))?,
                (named, _) => named.clone().unwrap_or_default(),
            };
        let server = Server::new(&self.server, repository)?;
        let mut executions = self.inputs.executions(&Config::load(root)?, &masker)?;
        let body = bundle::pack(&mut executions, &Files::read(root, self.repo.quarantine.as_deref())?, &masker)?;
        let run = self.run.info(root, || self.inputs.content_id());

        let exchange = async {
            server.upload(&run, body.into()).await?;
            if self.wait {
                return server.wait(&run.id, self.format).await;
            }
            let page = server.address(&["runs", &run.id]);
            print(&match self.format {
                Format::Json => {
                    render::json(&json!({ "repository": server.repository, "run": run.id, "url": page.as_str() }))
                }
                _ => format!("Uploaded run {}: {page}\n", escape::line(&run.id)),
            })?;
            Ok(ExitCode::SUCCESS)
        };
        let ended = tokio::time::timeout(Duration::from_secs(self.timeout.into()), exchange).await;
        ended
            .ok()
            .with_context(|| format!("the server gave no result in {} s (--timeout allows more)", self.timeout))?
    }
}

impl Server {
    fn new(url: &Url, repository: RepositoryName) -> Result<Self> {
        ensure!(matches!(url.scheme(), "http" | "https"), "--server takes a URL that starts with https:// or http://");
        ensure!(url.password().is_none(), "leave the password out of --server; the token goes in FLAKEWARD_TOKEN");
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it is far quicker to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would take the results to a host that nobody named.
        let client = Client::builder().redirect(reqwest::redirect::Policy::none());
        let client = client.connect_timeout(Duration::from_secs(15)).build()?;
        Ok(Self { client, url: url.clone(), repository, token: variable("FLAKEWARD_TOKEN") })
    }

    fn address(&self, path: &[&str]) -> Url {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        url.query_pairs_mut().append_pair("repository", self.repository.as_str());
        url
    }

    async fn upload(&self, run: &RunInfo, body: Bytes) -> Result<()> {
        let RunInfo { id, at, commit, branch, base, pull_request } = run;
        let (at, pull_request) = (at.to_string(), pull_request.map(|number| number.to_string()).unwrap_or_default());
        let mut url = self.address(&["api", "runs"]);
        let facts = [("run", id), ("commit", commit), ("branch", branch), ("base", base)];
        url.query_pairs_mut().extend_pairs(facts).extend_pairs([("at", at), ("pull_request", pull_request)]);
        let response = self.call(|| self.client.post(url.clone()).body(body.clone())).await?;
        ensure!(response.status() == StatusCode::ACCEPTED, "this is not a flakeward server: check --server");
        Ok(())
    }

    async fn wait(&self, run: &str, format: Format) -> Result<ExitCode> {
        let mut url = self.address(&["api", "runs", run]);
        url.query_pairs_mut().extend_pairs(format.to_possible_value().iter().map(|name| ("format", name.get_name())));
        loop {
            let response = self.call(|| self.client.get(url.clone())).await?;
            if response.status() != StatusCode::ACCEPTED {
                let status = response.headers().get(EXIT_STATUS).and_then(|value| value.to_str().ok()?.parse().ok());
                let status: u8 = status.context("this is not a flakeward server: check --server")?;
                print(&response.text().await?)?;
                return Ok(status.into());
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
