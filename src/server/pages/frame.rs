//! What every page of a repository has: the way round, and links that keep to that repository.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use axum::response::Response;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use crate::insight::Estimate;
use crate::render::answers;
use crate::server::App;
use crate::server::access::Tokens;
use crate::server::error::{ApiError, Reply};
use crate::server::overview::{self, Overview};
use crate::server::repositories::Repository;
use crate::store::{Grant, RepositoryName};
use crate::text::{count, short_commit};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A request for a page.
pub struct PageRequest {
    app: Arc<App>,
    repository: Option<RepositoryName>,
    query: String,
    has_token: bool,
    grant: Grant,
}

pub struct Frame {
    pub app: Arc<App>,
    pub repository: Arc<Repository>,
    pub repositories: Vec<RepositoryName>,
    /// In the search box.
    pub query: String,
    pub can_sign_out: bool,
    pub set_aside: usize,
    pub waiting: usize,
}

impl FromRequestParts<Arc<App>> for PageRequest {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Reply<Self> {
        #[derive(Deserialize)]
        struct Common {
            repository: Option<RepositoryName>,
            q: Option<String>,
        }
        let Query(Common { repository, q }) = Query::try_from_uri(&parts.uri)?;
        let has_token = parts.extensions.get::<Option<Tokens>>().is_some_and(Option::is_some);
        let grant = parts
            .extensions
            .get::<Grant>()
            .cloned()
            .ok_or_else(|| anyhow::anyhow!("a page was asked for past the guard"))?;
        Ok(Self { grant, app: app.clone(), repository, query: q.unwrap_or_default().trim().into(), has_token })
    }
}

impl PageRequest {
    pub async fn answer(self, page: impl AsyncFnOnce(Frame) -> Reply + Send + 'static) -> Reply<Response> {
        self.app.clone().run(async move |_| page(self.frame().await?).await).await
    }

    async fn frame(self) -> Reply<Frame> {
        let mut repositories = self.app.repositories.names(&self.grant).await?;
        // Where every upload names its repository, the default one is empty and only in the way.
        let is_asked_for = self.repository.as_ref().is_some_and(RepositoryName::is_default);
        if repositories.len() > 1 && !is_asked_for && !self.app.database.read().await?.has_runs().await? {
            repositories.remove(0);
        }
        let repository =
            self.app.repositories.get(&self.repository.or(repositories.first().cloned()).unwrap_or_default()).await?;
        let (waiting, set_aside) = repository.store.read().await?.backlog().await?;
        let Self { app, query, has_token, .. } = self;
        Ok(Frame { app, repository, repositories, query, can_sign_out: has_token, set_aside, waiting })
    }
}

impl Frame {
    pub async fn overview(&self) -> Reply<Arc<Overview>> {
        Ok(overview::of(&self.repository).await?)
    }

    /// `path` may have a query.
    pub fn link(&self, path: &str) -> String {
        let name = &self.repository.name;
        if name.is_default() && self.repositories.len() == 1 {
            return path.into();
        }
        format!("{path}{}repository={name}", if path.contains('?') { '&' } else { '?' })
    }

    pub fn incident(&self, id: &str) -> String {
        self.link(&format!("/incidents/{}", encoded(id)))
    }

    pub fn test(&self, id: &str) -> String {
        self.link(&format!("/test?id={}", encoded(id)))
    }

    pub fn run(&self, id: &str) -> String {
        self.link(&format!("/runs/{}", encoded(id)))
    }
}

/// Templates pass some values by reference and others not, and a method takes either.
pub trait Moment {
    fn minute(&self) -> String;
    fn ago(&self) -> String;
}

impl Moment for Timestamp {
    fn minute(&self) -> String {
        answers::minute(*self)
    }

    fn ago(&self) -> String {
        match usize::try_from(Timestamp::now().duration_since(*self).as_mins()).unwrap_or_default() {
            0 => "just now".into(),
            minutes @ ..60 => format!("{minutes} min ago"),
            minutes @ ..1440 => format!("{} ago", count(minutes / 60, "hour")),
            minutes => format!("{} ago", count(minutes / 1440, "day")),
        }
    }
}

pub trait Number {
    fn of(&self, noun: &str) -> String;
}

impl Number for usize {
    fn of(&self, noun: &str) -> String {
        count(*self, noun)
    }
}

pub trait Short {
    fn short(&self) -> String;
}

impl Short for String {
    fn short(&self) -> String {
        short_commit(self).into()
    }
}

impl Short for Estimate {
    fn short(&self) -> String {
        answers::rate(*self)
    }
}

impl Short for f64 {
    fn short(&self) -> String {
        crate::text::percent(*self)
    }
}
