//! Calls to one repository's REST API, with time-outs, retries, pagination and a dry run.
//!
//! octocrab is not used for these: it takes longer to compile than any other library, and only an App needs it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use backon::{ExponentialBuilder, Retryable};
use jiff::Timestamp;
use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap};
use reqwest::{Method, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::NAME;
use super::api::About;
#[cfg(feature = "server")]
use super::app::Installation;
use crate::exec::DryRun;
use crate::exec::git::{Access, Remote};
use crate::forge::{ForgeError, Timing, refusal};
use crate::text::clip;

const MAX_REPLY_BYTES: usize = 64 << 20;
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_PAGES: usize = 200;
const RETRIES: usize = 4;

/// What GitHub asks for when it names a secondary limit but no time.
const SECONDARY_LIMIT_WAIT: Duration = Duration::from_secs(60);
/// A job does not wait for a limit that lifts later than this.
const MAX_RATE_LIMIT_WAIT: Duration = Duration::from_secs(65);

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
    http: reqwest::Client,
    api: Url,
    repository: String,
    identity: Identity,
    login: OnceCell<String>,
    pub(super) about: OnceCell<About>,
    pub(super) timing: Timing,
    last_write: tokio::sync::Mutex<Option<Instant>>,
    dry_run: DryRun,
}

enum Identity {
    Token(String),
    #[cfg(feature = "server")]
    App(Box<Installation>),
}

struct Reply {
    headers: HeaderMap,
    body: Vec<u8>,
}

/// One request, as often as it is tried.
#[derive(Clone, Copy)]
struct Call<'a> {
    method: &'a Method,
    url: &'a Url,
    body: Option<&'a Value>,
    max_bytes: usize,
    timeout: Duration,
}

impl Client {
    /// `repository` is `owner/name`, and `api` is `https://api.github.com` or an Enterprise server's `…/api/v3`.
    /// Call it inside a Tokio runtime.
    pub fn new(api: &str, repository: &str, credentials: Credentials, timing: Timing) -> Result<Self> {
        let api = Url::parse(api.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let api = api.context("GitHub's API address is not a URL; it looks like https://HOST/api/v3")?;
        let repository = repository.trim();
        let is_name = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        let is_valid = repository.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name));
        ensure!(is_valid, "`{repository}` is no repository; write it as owner/name");

        // An artifact is behind a redirect to another host, to which reqwest does not send the token.
        let http = crate::http::client().connect_timeout(timing.timeout).read_timeout(timing.timeout).build()?;
        let identity = match credentials {
            Credentials::Token(token) => {
                let token = token.trim().to_owned();
                ensure!(!token.is_empty() && token.chars().all(|c| c.is_ascii_graphic()), "GITHUB_TOKEN is no token");
                Identity::Token(token)
            }
            #[cfg(feature = "server")]
            Credentials::App { id, private_key_pem, installation } => {
                Identity::App(Box::new(Installation::new(&api, id, private_key_pem, installation, timing)?))
            }
        };
        let (repository, login, last_write) = (repository.into(), OnceCell::new(), Default::default());
        Ok(Self {
            http,
            api,
            repository,
            identity,
            login,
            about: OnceCell::new(),
            timing,
            last_write,
            dry_run: DryRun::default(),
        })
    }

    pub fn with_dry_run(self, dry_run: DryRun) -> Self {
        Self { dry_run, ..self }
    }

    pub(super) async fn remote(&self, url: &str) -> Result<Remote> {
        let (token, pause, dry_run) =
            (self.token().await.context("cannot sign in as the App")?, self.timing.pause, self.dry_run.clone());
        let (user, forge, permission) = ("x-access-token", NAME, "`contents: write`");
        Remote::connect(Access { url: url.into(), user, token, pause, forge, permission, dry_run }).await
    }

    pub fn owner(&self) -> &str {
        self.repository.split('/').next().unwrap_or_default()
    }

    async fn token(&self) -> Result<String, ForgeError> {
        match &self.identity {
            Identity::Token(token) => Ok(token.clone()),
            #[cfg(feature = "server")]
            Identity::App(installation) => installation.token().await,
        }
    }

    /// The account that writes appear under. A workflow's token cannot ask, and is always the same one.
    pub async fn login(&self) -> Result<&str> {
        let ask = async || {
            #[cfg(feature = "server")]
            if let Identity::App(installation) = &self.identity {
                return installation.login().await;
            }
            match self.send(self.call(&Method::GET, &self.absolute(["user"]), None)).await {
                Err(error) if refusal(&error) == Some(403) => Ok("github-actions[bot]".to_owned()),
                reply => Ok(reply?.json()?["login"].as_str().context("GitHub did not name the account")?.to_owned()),
            }
        };
        self.login.get_or_try_init(ask).await.map(String::as_str)
    }

    /// Only an App can write checks. A workflow's own token is an App's.
    pub(super) async fn is_an_app(&self) -> Result<bool> {
        Ok(self.login().await?.ends_with("[bot]"))
    }

    /// The address of `route` under this repository. Each segment and value is escaped.
    pub fn url(&self, route: &str, query: &[(&str, &str)]) -> Url {
        let segments = ["repos", &self.repository, route].into_iter().flat_map(|part| part.split('/'));
        let mut url = self.absolute(segments.filter(|segment| !segment.is_empty()));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    fn absolute<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.api.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        let url = self.url(route, &[]);
        decode(&url, self.send(self.call(&Method::GET, &url, None)).await?.json()?)
    }

    /// Every page. `field` names the list where GitHub wraps it in an object.
    pub async fn list<T: DeserializeOwned>(
        &self,
        route: &str,
        query: &[(&str, &str)],
        field: Option<&str>,
    ) -> Result<Vec<T>> {
        let mut url = self.url(route, &[query, &[("per_page", "100")]].concat());
        let mut items = Vec::new();
        for _ in 0..MAX_PAGES {
            let reply = self.send(self.call(&Method::GET, &url, None)).await?;
            let page = reply.json()?;
            items.extend(decode::<Vec<T>>(&url, field.map_or(&page, |field| &page[field]).clone())?);
            match reply.next_page() {
                Some(next) => url.set_query(next.query()),
                None => return Ok(items),
            }
        }
        bail!("{} has more than {MAX_PAGES} pages", url.path())
    }

    pub async fn download(&self, route: &str, max_bytes: usize) -> Result<Vec<u8>> {
        let url = self.url(route, &[]);
        Ok(self.send(Call { max_bytes, timeout: DOWNLOAD_TIMEOUT, ..self.call(&Method::GET, &url, None) }).await?.body)
    }

    /// `None` in a dry run. A `POST` that goes unanswered is not repeated: see [`Self::exactly_once`].
    pub async fn write<T: DeserializeOwned>(&self, method: Method, route: &str, body: Value) -> Result<Option<T>> {
        let url = self.url(route, &[]);
        if self.dry_run.skips(|| format!("{method} {}\n{}", url.path(), describe(&body))) {
            return Ok(None);
        }
        let mut last_write = self.last_write.lock().await;
        tokio::time::sleep(last_write.map_or(Duration::ZERO, |at| self.timing.pause.saturating_sub(at.elapsed())))
            .await;
        let reply = self.send(self.call(&method, &url, Some(&body).filter(|body| !body.is_null()))).await;
        *last_write = Some(Instant::now());
        decode(&url, reply?.json()?).map(Some)
    }

    /// Runs `find_or_create` again when its `POST` went unanswered, so that it can find what that may have made.
    pub async fn exactly_once<T, F>(&self, find_or_create: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let started = Instant::now();
        let may_have_landed =
            |error: &anyhow::Error| error.is::<Unconfirmed>() && started.elapsed() < self.timing.timeout * 2;
        find_or_create.retry(self.back_off()).when(may_have_landed).await
    }

    fn back_off(&self) -> ExponentialBuilder {
        ExponentialBuilder::new().with_min_delay(self.timing.pause).with_max_times(RETRIES).with_jitter()
    }

    fn call<'a>(&self, method: &'a Method, url: &'a Url, body: Option<&'a Value>) -> Call<'a> {
        Call { method, url, body, max_bytes: MAX_REPLY_BYTES, timeout: self.timing.timeout }
    }

    async fn exchange(&self, call: Call<'_>) -> Result<Reply, ForgeError> {
        let mut request = self.http.request(call.method.clone(), call.url.clone()).bearer_auth(self.token().await?);
        request = request.header(ACCEPT, "application/vnd.github+json").header("x-github-api-version", "2022-11-28");
        request = match call.body {
            Some(body) => request.header(CONTENT_TYPE, "application/json").body(body.to_string()),
            None if call.method == Method::POST => request.header(CONTENT_LENGTH, 0),
            None => request,
        };
        let mut response = request.send().await.map_err(|error| down(error.without_url().into()))?;
        let mut reply = Reply { headers: response.headers().clone(), body: Vec::new() };
        while let Some(chunk) = response.chunk().await.map_err(|_| down(anyhow!("the reply broke off")))? {
            if reply.body.len() + chunk.len() > call.max_bytes {
                return Err(ForgeError::TooLarge(call.max_bytes));
            }
            reply.body.extend_from_slice(&chunk);
        }
        if response.status().is_success() { Ok(reply) } else { Err(reply.error(response.status())) }
    }

    async fn send(&self, call: Call<'_>) -> Result<Reply> {
        let (started, is_post) = (Instant::now(), call.method == Method::POST);
        let wait = |error: &ForgeError, usual: Option<Duration>| match error {
            ForgeError::Down { .. } => {
                usual.filter(|usual| !is_post && started.elapsed() + *usual < self.timing.timeout * 2)
            }
            ForgeError::RateLimited { wait, .. } => {
                usual.map(|usual| usual.max(*wait)).filter(|wait| started.elapsed() + *wait <= MAX_RATE_LIMIT_WAIT)
            }
            ForgeError::Refused { .. } | ForgeError::TooLarge(_) => None,
        };
        let once = || async {
            let timed = tokio::time::timeout(call.timeout, self.exchange(call)).await;
            timed.unwrap_or_else(|_| Err(down(anyhow!("timed out"))))
        };
        let reply = once.retry(self.back_off()).adjust(wait).await.map_err(|error| match error {
            ForgeError::Down { .. } if is_post => anyhow::Error::from(error).context(Unconfirmed),
            error => error.into(),
        });
        reply.with_context(|| format!("{} {}", call.method, call.url.path()))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the write was not confirmed")]
struct Unconfirmed;

/// Only the innermost cause: the outer ones quote the address, which for an artifact is signed.
pub(super) fn down(error: anyhow::Error) -> ForgeError {
    ForgeError::Down { service: NAME, cause: error.root_cause().to_string() }
}

impl Reply {
    fn json(&self) -> Result<Value> {
        if self.body.is_empty() {
            return Ok(Value::Null);
        }
        serde_json::from_slice(&self.body).context("the reply is not JSON; check GitHub's API address")
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn next_page(&self) -> Option<Url> {
        let next = self.header("link")?.split('<').find(|link| link.contains("rel=\"next\""))?;
        next.split_once('>')?.0.parse().ok()
    }

    fn error(&self, status: StatusCode) -> ForgeError {
        let json = self.json().unwrap_or_default();
        let details = json["errors"].as_array().into_iter().flatten();
        let messages: Vec<_> = [&json].into_iter().chain(details).filter_map(|it| it["message"].as_str()).collect();
        let message = if messages.is_empty() { "no reason given".into() } else { clip(&messages.join(": "), 400) };
        match (status.as_u16(), self.limit_lifts_in(status, &message)) {
            (403 | 429, Some(wait)) => ForgeError::RateLimited { service: NAME, wait },
            (500.., _) => down(anyhow!(status)),
            _ => ForgeError::Refused { service: NAME, status, message },
        }
    }

    fn limit_lifts_in(&self, status: StatusCode, message: &str) -> Option<Duration> {
        let number = |name| self.header(name)?.trim().parse::<u64>().ok();
        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
        let until_reset = reset.map(|reset| reset.saturating_sub(Timestamp::now().as_second().unsigned_abs()));
        let is_secondary = status == StatusCode::TOO_MANY_REQUESTS || message.contains("secondary rate limit");
        let named = number("retry-after").or(until_reset).map(|seconds| Duration::from_secs(seconds.min(86_400)));
        named.or(is_secondary.then_some(SECONDARY_LIMIT_WAIT))
    }
}

fn decode<T: DeserializeOwned>(url: &Url, json: Value) -> Result<T> {
    serde_json::from_value(json).with_context(|| format!("cannot understand GitHub's reply to {}", url.path()))
}

/// A write's fields, with texts as they would be read rather than as JSON spells them.
fn describe(body: &Value) -> String {
    let field = |(name, value): (&String, &Value)| match value {
        Value::Object(_) => describe(value),
        Value::String(text) => format!("  {name}: {}\n", text.trim_end().replace('\n', "\n    ")),
        other => format!("  {name}: {other}\n"),
    };
    body.as_object().into_iter().flatten().map(field).collect()
}
