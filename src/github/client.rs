//! Calls to one repository's REST API, with time-outs, retries, pagination and a dry run.
//!
//! octocrab signs and routes each request. Its own retries would repeat a `POST`, so they are not compiled in.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use backon::{ExponentialBuilder, Retryable};
use http::{HeaderMap, Method, StatusCode};
use http_body_util::{BodyExt, Limited};
use jiff::Timestamp;
use octocrab::Octocrab;
use reqwest::Url;
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::exec::DryRun;
use crate::exec::git::{Access, Remote};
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
    App {
        id: u64,
        private_key_pem: Vec<u8>,
        installation: u64,
    },
}

#[derive(Debug, Clone, Copy)]
pub struct Timing {
    /// For one try of one call. Retries stop after two of these.
    pub timeout: Duration,
    /// Between two writes, and before the first retry.
    pub pause: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(15), pause: Duration::from_secs(1) }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ForgeError {
    /// A write may or may not have happened.
    #[error("GitHub is not answering ({0}); run this again later")]
    Down(String),
    #[error("GitHub's rate limit is used up for another {} seconds; run this again then", .0.as_secs())]
    RateLimited(Duration),
    #[error("GitHub answered {status}: {message}")]
    Refused { status: StatusCode, message: String },
    #[error("the reply is larger than {} MiB", .0 >> 20)]
    TooLarge(usize),
}

/// The status with which GitHub refused a call, if that is what went wrong.
pub fn refusal(error: &anyhow::Error) -> Option<u16> {
    match error.downcast_ref() {
        Some(ForgeError::Refused { status, .. }) => Some(status.as_u16()),
        _ => None,
    }
}

/// `None` for what does not exist, or no longer does.
pub fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(refusal(&error), Some(404 | 410)) => Ok(None),
        result => result.map(Some),
    }
}

pub struct Client {
    crab: Octocrab,
    api: Url,
    repository: String,
    identity: Identity,
    login: OnceCell<String>,
    pace: Timing,
    last_write: tokio::sync::Mutex<Option<Instant>>,
    dry_run: DryRun,
}

enum Identity {
    Token(String),
    /// Signs as the App itself rather than as its installation.
    App(Box<Octocrab>),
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
    largest: usize,
    timeout: Duration,
}

impl Client {
    /// `repository` is `owner/name`, and `api` is `https://api.github.com` or an Enterprise server's `…/api/v3`.
    /// Call it inside a Tokio runtime.
    pub fn new(api: &str, repository: &str, credentials: Credentials, pace: Timing) -> Result<Self> {
        let api = Url::parse(api.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let api = api.context("GitHub's API address is not a URL; it looks like https://HOST/api/v3")?;
        let repository = repository.trim();
        let is_name = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        let is_valid = repository.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name));
        ensure!(is_valid, "`{repository}` is no repository; write it as owner/name");

        #[expect(deprecated, reason = "ring is the one provider that is built in")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let http = http.connect_timeout(pace.timeout).read_timeout(pace.timeout).build()?;
        let builder = Octocrab::builder().base_uri(api.as_str())?.upload_uri(api.as_str())?;
        let (crab, identity) = match credentials {
            Credentials::Token(token) => {
                let token = token.trim().to_owned();
                ensure!(!token.is_empty() && token.chars().all(|c| c.is_ascii_graphic()), "GITHUB_TOKEN is no token");
                (builder.personal_token(token.clone()).build_with_reqwest(http)?, Identity::Token(token))
            }
            Credentials::App { id, private_key_pem, installation } => {
                let app = builder.app_from_rsa_pem(id.into(), private_key_pem).ok();
                let app =
                    app.context("the App's private key is not an RSA key in PEM form")?.build_with_reqwest(http)?;
                (app.installation(installation.into())?, Identity::App(Box::new(app)))
            }
        };
        let (repository, login, last_write) = (repository.into(), OnceCell::new(), Default::default());
        Ok(Self { crab, api, repository, identity, login, pace, last_write, dry_run: DryRun::default() })
    }

    pub fn with_dry_run(self, dry_run: DryRun) -> Self {
        Self { dry_run, ..self }
    }

    pub async fn git(&self, url: &str) -> Result<Remote> {
        let (token, pause, dry_run) = (self.token().await?, self.pace.pause, self.dry_run.clone());
        let (user, forge, permission) = ("x-access-token", "GitHub", "`contents: write`");
        Remote::connect(Access { url: url.into(), user, token, pause, forge, permission, dry_run }).await
    }

    pub fn owner(&self) -> &str {
        self.repository.split('/').next().unwrap_or_default()
    }

    pub fn pace(&self) -> Timing {
        self.pace
    }

    /// For git, which takes the same token.
    pub(super) async fn token(&self) -> Result<String> {
        match &self.identity {
            Identity::Token(token) => Ok(token.clone()),
            Identity::App(_) => {
                let token = self.crab.installation_token_with_buffer(jiff::SignedDuration::from_mins(10)).await;
                Ok(token.map_err(ForgeError::from).context("cannot sign in as the App")?.expose_secret().into())
            }
        }
    }

    /// The account that writes appear under. A workflow's token cannot ask, and is always the same one.
    pub(super) async fn login(&self) -> Result<&str> {
        let ask = async || {
            let (crab, route, field, suffix) = match &self.identity {
                Identity::Token(_) => (&self.crab, "user", "login", ""),
                Identity::App(app) => (&**app, "app", "slug", "[bot]"),
            };
            match self.send_as(crab, self.call(&Method::GET, &self.absolute([route]), None)).await {
                Err(error) if refusal(&error) == Some(403) => Ok("github-actions[bot]".to_owned()),
                reply => {
                    let account: Value = serde_json::from_slice(&reply?.body)?;
                    Ok(format!("{}{suffix}", account[field].as_str().context("GitHub did not name the account")?))
                }
            }
        };
        self.login.get_or_try_init(ask).await.map(String::as_str)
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

    pub async fn download(&self, route: &str, largest: usize) -> Result<Vec<u8>> {
        let url = self.url(route, &[]);
        Ok(self.send(Call { largest, timeout: DOWNLOAD_TIMEOUT, ..self.call(&Method::GET, &url, None) }).await?.body)
    }

    /// `None` in a dry run. A `POST` that goes unanswered is not repeated: see [`Self::exactly_once`].
    pub async fn write<T: DeserializeOwned>(&self, method: Method, route: &str, body: Value) -> Result<Option<T>> {
        let url = self.url(route, &[]);
        if self.dry_run.skips(|| format!("{method} {}\n{}", url.path(), describe(&body))) {
            return Ok(None);
        }
        let mut last_write = self.last_write.lock().await;
        tokio::time::sleep(last_write.map_or(Duration::ZERO, |at| self.pace.pause.saturating_sub(at.elapsed()))).await;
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
            |error: &anyhow::Error| error.is::<Unconfirmed>() && started.elapsed() < self.pace.timeout * 2;
        find_or_create.retry(self.back_off()).when(may_have_landed).await
    }

    fn back_off(&self) -> ExponentialBuilder {
        ExponentialBuilder::new().with_min_delay(self.pace.pause).with_max_times(RETRIES).with_jitter()
    }

    fn call<'a>(&self, method: &'a Method, url: &'a Url, body: Option<&'a Value>) -> Call<'a> {
        Call { method, url, body, largest: MAX_REPLY_BYTES, timeout: self.pace.timeout }
    }

    async fn send(&self, call: Call<'_>) -> Result<Reply> {
        self.send_as(&self.crab, call).await
    }

    async fn send_as(&self, crab: &Octocrab, call: Call<'_>) -> Result<Reply> {
        let (started, is_post) = (Instant::now(), call.method == Method::POST);
        let wait = |fault: &ForgeError, usual: Option<Duration>| match fault {
            ForgeError::Down(_) => usual.filter(|usual| !is_post && started.elapsed() + *usual < self.pace.timeout * 2),
            ForgeError::RateLimited(wait) => {
                usual.map(|usual| usual.max(*wait)).filter(|wait| started.elapsed() + *wait <= MAX_RATE_LIMIT_WAIT)
            }
            ForgeError::Refused { .. } | ForgeError::TooLarge(_) => None,
        };
        let once = || async {
            let timed = tokio::time::timeout(call.timeout, exchange(crab, call)).await;
            timed.unwrap_or_else(|_| Err(ForgeError::Down("timed out".into())))
        };
        let reply = once.retry(self.back_off()).adjust(wait).await.map_err(|fault| match fault {
            ForgeError::Down(_) if is_post => anyhow::Error::from(fault).context(Unconfirmed),
            fault => fault.into(),
        });
        reply.with_context(|| format!("{} {}", call.method, call.url.path()))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the write was not confirmed")]
struct Unconfirmed;

async fn exchange(crab: &Octocrab, call: Call<'_>) -> Result<Reply, ForgeError> {
    let request = http::Request::builder().method(call.method).uri(call.url.as_str());
    let request = crab.build_request(request.header("accept", "application/vnd.github+json"), call.body)?;
    let (head, body) = crab.execute(request).await?.into_parts();
    let body = Limited::new(body, call.largest).collect().await.map_err(|error| {
        let is_too_large = error.is::<http_body_util::LengthLimitError>();
        if is_too_large { ForgeError::TooLarge(call.largest) } else { ForgeError::Down("the reply broke off".into()) }
    })?;
    let reply = Reply { headers: head.headers, body: body.to_bytes().into() };
    if head.status.is_success() { Ok(reply) } else { Err(reply.fault(head.status)) }
}

impl From<octocrab::Error> for ForgeError {
    fn from(error: octocrab::Error) -> Self {
        match error {
            octocrab::Error::GitHub { source, .. } if source.status_code.is_client_error() => {
                Self::Refused { status: source.status_code, message: source.message }
            }
            // The outer errors quote the address, which for an artifact is signed.
            error => Self::Down(anyhow::Error::from(error).root_cause().to_string()),
        }
    }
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

    fn fault(&self, status: StatusCode) -> ForgeError {
        let json = self.json().unwrap_or_default();
        let details = json["errors"].as_array().into_iter().flatten();
        let messages: Vec<_> = [&json].into_iter().chain(details).filter_map(|it| it["message"].as_str()).collect();
        let message = if messages.is_empty() { "no reason given".into() } else { clip(&messages.join(": "), 400) };
        match (status.as_u16(), self.limit_lifts_in(status, &message)) {
            (403 | 429, Some(wait)) => ForgeError::RateLimited(wait),
            (500.., _) => ForgeError::Down(status.to_string()),
            _ => ForgeError::Refused { status, message },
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
