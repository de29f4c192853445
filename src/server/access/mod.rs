//! Who is answered, and how often. Every request passes through [`guard`], so a new route is closed by default.

mod grant;
mod origin;
mod token;

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::Extension;
use axum::extract::{Request, State};
use axum::http::header::{COOKIE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use cookie::Cookie;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota};

use super::App;
use super::error::{ApiError, Reply};
use super::listen::Connection;
use crate::store::Grant;
pub use token::{SESSION_COOKIE, SESSION_LASTS, Token, Tokens, signature};

/// A webhook has a secret of its own in place of the token.
const OPEN_PATHS: [&str; 3] = ["/sign-in", "/webhooks/github", "/webhooks/gitlab"];
/// Past this many addresses, the limiter forgets those that have been quiet.
const ADDRESSES_KEPT: usize = 10_000;

pub struct Access {
    token: Option<Token>,
    /// Strangers are counted apart, so that behind a proxy they cannot use up what is left for the team.
    limiter: DefaultKeyedRateLimiter<(IpAddr, bool)>,
    requests_a_minute: NonZeroU32,
}

impl Access {
    pub fn new(token: Option<Token>, address: SocketAddr, requests_a_minute: NonZeroU32) -> Result<Self> {
        ensure!(
            token.is_some() || address.ip().is_loopback(),
            "{address} can be reached from other machines: set FLAKEWARD_TOKEN, or listen on 127.0.0.1"
        );
        let limiter = DefaultKeyedRateLimiter::keyed(Quota::per_minute(requests_a_minute));
        Ok(Self { token, limiter, requests_a_minute })
    }

    fn too_fast(&self, from: IpAddr, is_admitted: bool) -> Option<Response> {
        if self.limiter.len() > ADDRESSES_KEPT {
            self.limiter.retain_recent();
        }
        let wait = self.limiter.check_key(&(from, is_admitted)).err()?.wait_time_from(self.limiter.clock().now());
        let error = format!("over {} requests a minute (--requests-a-minute); slow down", self.requests_a_minute);
        Some(([(RETRY_AFTER, wait.as_secs() + 1)], ApiError::new(StatusCode::TOO_MANY_REQUESTS, error)).into_response())
    }
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub fn read_cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    let mut cookies =
        headers.get_all(COOKIE).iter().flat_map(|line| line.to_str()).flat_map(Cookie::split_parse_encoded).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
}

/// Leaves the request's [`Grant`] with it, and the [`Tokens`] if the server has any.
pub async fn guard(
    State((access, app)): State<(Arc<Access>, Arc<App>)>,
    Extension(connection): Extension<Arc<Connection>>,
    mut request: Request,
    next: Next,
) -> Reply {
    if let Some(error) = origin::foreign(&request, access.token.is_some()) {
        return Err(ApiError::new(StatusCode::FORBIDDEN, error));
    }
    if request.uri().path() == "/healthz" {
        return Ok(next.run(request).await);
    }
    let tokens = access.token.clone().map(|main| Tokens { main, database: app.database.clone() });
    let grant = match &tokens {
        Some(tokens) => tokens.grant_of_request(request.headers()).await?,
        None => Some(Grant::EVERYTHING),
    };
    if let Some(refusal) = access.too_fast(connection.peer, grant.is_some()) {
        return Ok(refusal);
    }
    match grant {
        _ if OPEN_PATHS.contains(&request.uri().path()) => {}
        Some(grant) => {
            connection.trust();
            grant::enforce(&grant, &mut request)?;
            request.extensions_mut().insert(grant);
        }
        None => {
            let error =
                "the token is missing, wrong or revoked: send one of this server's as `Authorization: Bearer TOKEN`";
            return Ok(([(WWW_AUTHENTICATE, "Bearer")], ApiError::new(StatusCode::UNAUTHORIZED, error)).into_response());
        }
    }
    request.extensions_mut().insert(tokens);
    Ok(next.run(request).await)
}
