//! What every page of a repository has: who is looking, the way round, and links that keep to that repository.

use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::anyhow;
use axum::extract::{FromRequestParts, Query};
use axum::http::Uri;
use axum::http::header::SET_COOKIE;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use crate::forge::Site;
use crate::server::App;
use crate::server::access::{Tokens, read_cookie};
use crate::server::error::{ApiError, Reply};
use crate::server::overview::{self, Overview, TestView};
use crate::server::repositories::Repository;
use crate::server::webhook::Connection;
use crate::store::{Grant, Permission, RepositoryName};
use crate::text::clip;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// It carries a notice to the next page. In the address, anyone could make one up.
const NOTICE_COOKIE: &str = "flakeward_notice";
pub const NAME_COOKIE: &str = "flakeward_name";
pub const MAX_NAME_LEN: usize = 100;

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// `path` if it is on this server, else the front page. A browser reads `//host` and `/\host` as another site.
pub fn on_this_server(path: &str) -> &str {
    let stays_here = path.starts_with('/') && !path[1..].starts_with(['/', '\\']);
    if stays_here && path.bytes().all(|byte| byte.is_ascii_graphic()) { path } else { "/" }
}

/// Goes back to the page that a form was on, and tells the person there what it did.
pub fn back_with(path: &str, notice: &str) -> Response {
    let cookie = Cookie::build((NOTICE_COOKIE, notice)).path("/").http_only(true).same_site(SameSite::Strict);
    ([(SET_COOKIE, cookie.build().encoded().to_string())], Redirect::to(on_this_server(path))).into_response()
}

/// A request for a page.
pub struct PageRequest {
    app: Arc<App>,
    repository: Option<RepositoryName>,
    visit: Visit,
}

pub struct Visit {
    uri: Uri,
    /// In the search box.
    pub query: String,
    /// Of a list, from 1.
    pub page: usize,
    pub grant: Grant,
    pub can_sign_out: bool,
    /// As the person typed it.
    pub name: String,
    pub notice: Option<String>,
}

pub struct Frame {
    pub app: Arc<App>,
    pub visit: Visit,
    pub repository: Arc<Repository>,
    pub repositories: Vec<RepositoryName>,
    pub site: Option<Site>,
    pub connection: Option<Connection>,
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
            page: Option<NonZeroUsize>,
        }
        let Query(Common { repository, q, page }) = Query::try_from_uri(&parts.uri)?;
        let visit = Visit {
            uri: parts.uri.clone(),
            query: q.unwrap_or_default().trim().into(),
            page: page.map_or(1, usize::from),
            grant: parts.extensions.get().cloned().ok_or_else(|| anyhow!("a page was asked for past the guard"))?,
            can_sign_out: parts.extensions.get::<Option<Tokens>>().is_some_and(Option::is_some),
            name: clip(&read_cookie(&parts.headers, NAME_COOKIE).unwrap_or_default(), MAX_NAME_LEN),
            notice: read_cookie(&parts.headers, NOTICE_COOKIE),
        };
        Ok(Self { app: app.clone(), repository, visit })
    }
}

impl PageRequest {
    pub async fn answer(self, page: impl AsyncFnOnce(Frame) -> Reply + Send + 'static) -> Reply<Response> {
        let has_notice = self.visit.notice.is_some();
        let response = self.app.clone().run(async move |_| page(self.frame().await?).await).await?;
        let is_shown = has_notice && response.status().is_success();
        let removal = is_shown.then(|| [(SET_COOKIE, Cookie::build(NOTICE_COOKIE).path("/").removal().to_string())]);
        Ok((removal, response).into_response())
    }

    async fn frame(self) -> Reply<Frame> {
        let Self { app, repository, visit } = self;
        let mut repositories = app.repositories.names(&visit.grant).await?;
        // Where every upload names its repository, the default one is empty and only in the way.
        let is_asked_for = repository.as_ref().is_some_and(RepositoryName::is_default);
        if repositories.len() > 1 && !is_asked_for && !app.database.read().await?.has_runs().await? {
            repositories.remove(0);
        }
        let repository =
            app.repositories.get(&repository.or(repositories.first().cloned()).unwrap_or_default()).await?;
        let mut session = repository.store.read().await?;
        let (waiting, set_aside) = session.backlog().await?;
        let (site, connection) = (repository.site(&mut session).await?, Connection::of(&app, &mut session).await?);
        Ok(Frame { app, visit, repository, repositories, site, connection, set_aside, waiting })
    }
}

impl Frame {
    pub async fn overview(&self) -> Reply<Arc<Overview>> {
        Ok(overview::of(&self.repository).await?)
    }

    pub fn can_change(&self) -> bool {
        self.visit.grant.can == Permission::All
    }

    /// Whether a button can act on the forge.
    pub fn can_order(&self) -> bool {
        self.can_change() && self.connection.is_some()
    }

    /// Who goes on the record. Anyone can type any name, so the token's is beside it.
    pub fn author(&self, typed: &str) -> String {
        match (clip(typed.trim(), MAX_NAME_LEN).as_str(), self.visit.grant.name.as_str()) {
            ("", "") => "a dashboard user".into(),
            (name, "") | ("", name) => name.into(),
            (name, token) => format!("{name} ({token})"),
        }
    }

    /// `path` may have a query.
    pub fn link(&self, path: &str) -> String {
        let name = &self.repository.name;
        if name.is_default() && self.repositories.len() == 1 {
            return path.into();
        }
        format!("{path}{}repository={name}", if path.contains('?') { '&' } else { '?' })
    }

    /// This page, with one parameter changed. That starts its list again.
    pub fn with(&self, name: &str, value: impl ToString) -> String {
        let pairs = form_urlencoded::parse(self.visit.uri.query().unwrap_or_default().as_bytes());
        let kept = pairs.filter(|(other, _)| ![name, "page", "repository"].contains(&&**other));
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(kept)
            .append_pair(name, &value.to_string())
            .finish();
        self.link(&format!("{}?{query}", self.visit.uri.path()))
    }

    pub fn here(&self) -> &str {
        self.visit.uri.path_and_query().map_or("/", |it| it.as_str())
    }

    pub fn incident(&self, id: &str) -> String {
        self.link(&format!("/incidents/{}", encoded(id)))
    }

    pub fn test(&self, view: &TestView) -> String {
        self.link(&format!("/test?id={}&key={}", encoded(view.test.id()), view.key.0))
    }

    pub fn run(&self, id: &str) -> String {
        self.link(&format!("/runs/{}", encoded(id)))
    }
}
