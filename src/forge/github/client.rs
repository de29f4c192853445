//! Who calls which repository's REST API.
//!
//! octocrab is not used for the calls: it takes longer to compile than any other library, and only an App needs it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use reqwest::RequestBuilder;
use reqwest::header::ACCEPT;
use tokio::sync::OnceCell;

use super::NAME;
use super::api::{About, User};
#[cfg(feature = "server")]
use super::app::Installation;
use crate::exec::DryRun;
use crate::exec::git::{Access, Remote};
use crate::http::{self, Reply, Rest, Service, ServiceError, Timing, refusal};

pub enum Credentials {
    Token(String),
    /// A GitHub App, as it is installed on the repository.
    #[cfg(feature = "server")]
    App {
        id: u64,
        private_key_pem: Vec<u8>,
        installation: u64,
    },
}

pub struct Client {
    pub rest: Rest<Identity>,
    pub(super) owner: String,
    login: OnceCell<String>,
    pub(super) about: OnceCell<About>,
}

pub enum Identity {
    Token(String),
    #[cfg(feature = "server")]
    App(Box<Installation>),
}

impl Client {
    /// `repository` is `owner/name`, and `api` is `https://api.github.com` or an Enterprise server's `…/api/v3`.
    /// Call it inside a Tokio runtime.
    pub fn new(api: &str, repository: &str, credentials: Credentials, timing: Timing, dry_run: DryRun) -> Result<Self> {
        let api = http::address(api).context("GitHub's API address is not a URL; it looks like https://HOST/api/v3")?;
        let repository = repository.trim();
        let is_name = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        let (owner, name) = repository.split_once('/').unwrap_or_default();
        ensure!(is_name(owner) && is_name(name), "`{repository}` is no repository; write it as owner/name");
        let identity = match credentials {
            Credentials::Token(token) => Identity::Token(http::token("GITHUB_TOKEN", &token)?),
            #[cfg(feature = "server")]
            Credentials::App { id, private_key_pem, installation } => {
                Identity::App(Box::new(Installation::new(&api, id, private_key_pem, installation, timing)?))
            }
        };
        let rest = Rest::new(identity, api, &["repos", owner, name], timing, dry_run)?;
        Ok(Self { rest, owner: owner.into(), login: OnceCell::new(), about: OnceCell::new() })
    }

    pub(super) async fn remote(&self, url: &str) -> Result<Remote> {
        let Rest { service, timing, dry_run, .. } = &self.rest;
        let (token, pause) = (service.token().await.context("cannot sign in as the App")?, timing.pause);
        let (user, forge, permission) = ("x-access-token", NAME, "`contents: write`");
        Remote::connect(Access { url: url.into(), user, token, pause, forge, permission, dry_run: dry_run.clone() })
            .await
    }

    /// The account that writes appear under. A workflow's token cannot ask, and is always the same one.
    pub async fn login(&self) -> Result<&str> {
        let ask = async || {
            #[cfg(feature = "server")]
            if let Identity::App(installation) = &self.rest.service {
                return installation.login().await;
            }
            match self.rest.get::<User>("/user").await {
                Err(error) if refusal(&error) == Some(403) => Ok("github-actions[bot]".to_owned()),
                user => Ok(user?.login),
            }
        };
        self.login.get_or_try_init(ask).await.map(String::as_str)
    }

    /// Only an App can write checks. A workflow's own token is an App's.
    pub(super) async fn is_an_app(&self) -> Result<bool> {
        Ok(self.login().await?.ends_with("[bot]"))
    }
}

impl Identity {
    async fn token(&self) -> Result<String, ServiceError> {
        match self {
            Self::Token(token) => Ok(token.clone()),
            #[cfg(feature = "server")]
            Self::App(installation) => installation.token().await,
        }
    }
}

impl Service for Identity {
    const NAME: &'static str = NAME;
    /// A renamed repository answers with one.
    const FOLLOWS_REDIRECTS: bool = true;

    async fn sign(&self, request: RequestBuilder) -> Result<RequestBuilder, ServiceError> {
        let request =
            request.header(ACCEPT, "application/vnd.github+json").header("x-github-api-version", "2022-11-28");
        Ok(request.bearer_auth(self.token().await?))
    }

    fn reasons(reply: &Reply) -> Vec<String> {
        let json = reply.json();
        let details = json["errors"].as_array().into_iter().flatten();
        [&json].into_iter().chain(details).filter_map(|it| Some(it["message"].as_str()?.into())).collect()
    }

    fn limit_lifts_in(reply: &Reply) -> Option<Duration> {
        let reset = reply.number("x-ratelimit-reset").filter(|_| reply.number("x-ratelimit-remaining") == Some(0));
        let until_reset = reset.map(|reset| reset.saturating_sub(Timestamp::now().as_second().unsigned_abs()));
        let is_secondary = reply.status == 429 || Self::reasons(reply).concat().contains("secondary rate limit");
        let named = reply.number("retry-after").or(until_reset).map(Duration::from_secs);
        named.or(is_secondary.then(|| reply.retry_after())).filter(|_| matches!(reply.status.as_u16(), 403 | 429))
    }
}
