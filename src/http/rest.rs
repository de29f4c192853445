//! A JSON API, with time-outs, retries, paging and a dry run.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use backon::{ExponentialBuilder, Retryable};
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap};
use reqwest::redirect::Policy;
use reqwest::{Method, RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{ServiceError, Unconfirmed};
use crate::exec::DryRun;
use crate::text::clip;

const MAX_REPLY_BYTES: usize = 64 << 20;
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(600);
pub const MAX_PAGES: usize = 200;
const MAX_REDIRECTS: usize = 5;
const RETRIES: usize = 4;

/// For a rate limit that names no time.
const USUAL_LIMIT_WAIT: Duration = Duration::from_secs(60);
/// A job does not wait for a limit that lifts later than this.
const MAX_LIMIT_WAIT: Duration = Duration::from_secs(65);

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

impl Timing {
    /// Runs `find_or_create` again when its `POST` went unanswered, so that it can find what that may have made.
    pub async fn exactly_once<T, F>(self, find_or_create: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let started = Instant::now();
        let may_have_landed = |error: &anyhow::Error| error.is::<Unconfirmed>() && started.elapsed() < self.timeout * 2;
        find_or_create.retry(self.back_off()).when(may_have_landed).await
    }

    pub fn back_off(self) -> ExponentialBuilder {
        ExponentialBuilder::new().with_min_delay(self.pause).with_max_times(RETRIES).with_jitter()
    }
}

/// What one service does in its own way.
pub trait Service {
    const NAME: &'static str;
    /// Whether a call follows a redirect, and takes its credentials along while the origin stays the same.
    const FOLLOWS_REDIRECTS: bool = false;

    fn sign(&self, request: RequestBuilder) -> impl Future<Output = Result<RequestBuilder, ServiceError>>;

    /// Why it refused, in its own words.
    fn reasons(reply: &Reply) -> Vec<String>;

    /// `None` for a refusal that is no rate limit.
    fn limit_lifts_in(reply: &Reply) -> Option<Duration> {
        (reply.status == StatusCode::TOO_MANY_REQUESTS).then(|| reply.retry_after())
    }

    /// As errors and a dry run show it.
    fn shown(url: &Url) -> &str {
        url.path()
    }
}

pub struct Rest<S> {
    pub service: S,
    pub timing: Timing,
    pub dry_run: DryRun,
    http: reqwest::Client,
    root: Url,
    /// The path under `root` at which routes start, unless they start with `/`.
    scope: Vec<String>,
    last_write: tokio::sync::Mutex<Option<Instant>>,
}

pub struct Reply {
    pub status: StatusCode,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

/// One request, as often as it is tried.
#[derive(Clone, Copy)]
struct Call<'a> {
    method: &'a Method,
    url: &'a Url,
    body: Option<&'a Value>,
    /// It may be large and slow, and lie elsewhere.
    download_limit: Option<usize>,
}

/// `None` for anything but an `http` or `https` address with no password in it.
pub fn address(text: &str) -> Option<Url> {
    Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.password().is_none())
}

/// The value of the variable `name`, as a header can hold it.
pub fn token(name: &str, value: &str) -> Result<String> {
    let token = value.trim();
    ensure!(!token.is_empty() && token.chars().all(|c| c.is_ascii_graphic()), "{name} is no token");
    Ok(token.into())
}

impl<S: Service> Rest<S> {
    pub fn new(service: S, root: Url, scope: &[&str], timing: Timing, dry_run: DryRun) -> Result<Self> {
        let http = super::client().redirect(if S::FOLLOWS_REDIRECTS { Policy::default() } else { Policy::none() });
        let http = http.connect_timeout(timing.timeout).read_timeout(timing.timeout).build()?;
        let scope = scope.iter().map(|&segment| segment.into()).collect();
        Ok(Self { service, timing, dry_run, http, root, scope, last_write: Default::default() })
    }

    /// Each segment and value is escaped.
    fn url(&self, route: &str, query: &[(&str, &str)]) -> Url {
        let scope = self.scope.iter().map(String::as_str).filter(|_| !route.starts_with('/'));
        let mut segments = scope.chain(route.split('/')).filter(|segment| !segment.is_empty()).peekable();
        let mut url = self.root.clone();
        if let (Some(_), Ok(mut path)) = (segments.peek(), url.path_segments_mut()) {
            path.pop_if_empty().extend(segments);
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.query(route, &[]).await
    }

    pub async fn query<T: DeserializeOwned>(&self, route: &str, query: &[(&str, &str)]) -> Result<T> {
        let url = self.url(route, query);
        Self::decode(&url, Self::json(&self.send(Call::get(&url)).await?)?)
    }

    /// Every page, by the `Link` header. `field` names the list where the service wraps it in an object.
    pub async fn list<T: DeserializeOwned>(
        &self,
        route: &str,
        query: &[(&str, &str)],
        field: Option<&str>,
    ) -> Result<Vec<T>> {
        let mut url = self.url(route, &[query, &[("per_page", "100")]].concat());
        let mut items = Vec::new();
        for _ in 0..MAX_PAGES {
            let reply = self.send(Call::get(&url)).await?;
            let page = Self::json(&reply)?;
            items.extend(Self::decode::<Vec<T>>(&url, field.map_or(&page, |field| &page[field]).clone())?);
            match reply.next_page() {
                Some(next) => url.set_query(next.query()),
                None => return Ok(items),
            }
        }
        bail!("{} has more than {MAX_PAGES} pages", url.path())
    }

    pub async fn download(&self, route: &str, max_bytes: usize) -> Result<Vec<u8>> {
        Ok(self.send(Call { download_limit: Some(max_bytes), ..Call::get(&self.url(route, &[])) }).await?.body)
    }

    /// `None` in a dry run. A `POST` that goes unanswered is not repeated: see [`Timing::exactly_once`].
    pub async fn write<T: DeserializeOwned>(&self, method: Method, route: &str, body: Value) -> Result<Option<T>> {
        let reply = self.submit(method, route, body).await?;
        reply.map(|reply| Self::decode(&self.url(route, &[]), Self::json(&reply)?)).transpose()
    }

    /// Like [`Self::write`], with the reply as it came.
    pub async fn submit(&self, method: Method, route: &str, body: Value) -> Result<Option<Reply>> {
        let url = self.url(route, &[]);
        if self.dry_run.skips(|| format!("{method} {}\n{}", S::shown(&url), describe(&body))) {
            return Ok(None);
        }
        let mut last_write = self.last_write.lock().await;
        tokio::time::sleep(last_write.map_or(Duration::ZERO, |at| self.timing.pause.saturating_sub(at.elapsed())))
            .await;
        let body = Some(&body).filter(|body| !body.is_null());
        let reply = self.send(Call { method: &method, body, ..Call::get(&url) }).await;
        *last_write = Some(Instant::now());
        reply.map(Some)
    }

    async fn send(&self, call: Call<'_>) -> Result<Reply> {
        let (started, is_post) = (Instant::now(), call.method == Method::POST);
        let wait = |error: &ServiceError, usual: Option<Duration>| match error {
            ServiceError::Down { .. } if is_post => None,
            ServiceError::Down { .. } | ServiceError::Unreachable { .. } => {
                usual.filter(|usual| started.elapsed() + *usual < self.timing.timeout * 2)
            }
            ServiceError::RateLimited { wait, .. } => {
                usual.map(|usual| usual.max(*wait)).filter(|wait| started.elapsed() + *wait <= MAX_LIMIT_WAIT)
            }
            ServiceError::Refused { .. } | ServiceError::TooLarge(_) => None,
        };
        let once = || async {
            let timeout = call.download_limit.map_or(self.timing.timeout, |_| DOWNLOAD_TIMEOUT);
            let timed = tokio::time::timeout(timeout, self.try_once(call)).await;
            timed.unwrap_or_else(|_| Err(ServiceError::down(S::NAME, anyhow!("timed out"))))
        };
        let reply = once.retry(self.timing.back_off()).adjust(wait).await.map_err(|error| match error {
            ServiceError::Down { .. } if is_post => anyhow::Error::from(error).context(Unconfirmed),
            error => error.into(),
        });
        reply.with_context(|| format!("{} {}", call.method, S::shown(call.url)))
    }

    async fn try_once(&self, call: Call<'_>) -> Result<Reply, ServiceError> {
        let request = self.service.sign(self.http.request(call.method.clone(), call.url.clone())).await?;
        let request = match call.body {
            Some(body) => request.header(CONTENT_TYPE, "application/json").body(body.to_string()),
            None if call.method == Method::POST => request.header(CONTENT_LENGTH, 0),
            None => request,
        };
        let max_bytes = call.download_limit.unwrap_or(MAX_REPLY_BYTES);
        let (mut reply, mut url) = (Self::read(request, max_bytes).await?, call.url.clone());
        // A stored file's address is signed, and gets no credentials.
        for _ in 0..call.download_limit.map_or(0, |_| MAX_REDIRECTS) {
            let next = reply.header("location").filter(|_| reply.status.is_redirection());
            let Some(next) = next.and_then(|next| url.join(next).ok()) else { break };
            (reply, url) = (Self::read(self.http.get(next.clone()), max_bytes).await?, next);
        }
        if reply.status.is_success() { Ok(reply) } else { Err(Self::error(&reply)) }
    }

    async fn read(request: RequestBuilder, max_bytes: usize) -> Result<Reply, ServiceError> {
        let mut response = request.send().await.map_err(|error| match (error.is_connect(), error.without_url()) {
            (true, error) => {
                ServiceError::Unreachable { service: S::NAME, cause: anyhow!(error).root_cause().to_string() }
            }
            (false, error) => ServiceError::down(S::NAME, error.into()),
        })?;
        let mut reply = Reply { status: response.status(), headers: response.headers().clone(), body: Vec::new() };
        let broke_off = |_| ServiceError::down(S::NAME, anyhow!("the reply broke off"));
        while let Some(chunk) = response.chunk().await.map_err(broke_off)? {
            if reply.body.len() + chunk.len() > max_bytes {
                return Err(ServiceError::TooLarge(max_bytes));
            }
            reply.body.extend_from_slice(&chunk);
        }
        Ok(reply)
    }

    fn error(reply: &Reply) -> ServiceError {
        let (service, status, reasons) = (S::NAME, reply.status, S::reasons(reply));
        let message = match reasons.as_slice() {
            _ if status.is_redirection() => "no token follows a redirect, so give the address that it leads to".into(),
            [] => "no reason given".into(),
            reasons => clip(&reasons.join("; "), 1_000),
        };
        match S::limit_lifts_in(reply) {
            Some(wait) => ServiceError::RateLimited { service, wait: wait.min(Duration::from_secs(86_400)) },
            None if status.is_server_error() => ServiceError::down(service, anyhow!(status)),
            None => ServiceError::Refused { service, status, message },
        }
    }

    fn json(reply: &Reply) -> Result<Value> {
        if reply.body.is_empty() {
            return Ok(Value::Null);
        }
        serde_json::from_slice(&reply.body)
            .with_context(|| format!("the reply is not JSON; check {}'s API address", S::NAME))
    }

    fn decode<T: DeserializeOwned>(url: &Url, json: Value) -> Result<T> {
        serde_json::from_value(json)
            .with_context(|| format!("cannot understand {}'s reply to {}", S::NAME, S::shown(url)))
    }
}

impl<'a> Call<'a> {
    fn get(url: &'a Url) -> Self {
        Self { method: &Method::GET, url, body: None, download_limit: None }
    }
}

impl Reply {
    /// Null where it is no JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn number(&self, header: &str) -> Option<u64> {
        self.header(header)?.trim().parse().ok()
    }

    pub fn retry_after(&self) -> Duration {
        self.number("retry-after").map_or(USUAL_LIMIT_WAIT, Duration::from_secs)
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn next_page(&self) -> Option<Url> {
        let next = self.header("link")?.split('<').find(|link| link.contains("rel=\"next\""))?;
        next.split_once('>')?.0.parse().ok()
    }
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
