//! Who is answered, and how often. Every request passes through [`guard`], so a new route is closed by default.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use cookie::Cookie;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::error::ApiError;

/// A webhook has a secret of its own in place of the token.
const OPEN_PATHS: [&str; 4] = ["/healthz", "/sign-in", "/webhooks/github", "/webhooks/gitlab"];
const MIN_TOKEN_LEN: usize = 16;
pub const SESSION_COOKIE: &str = "flakeward_session";
pub const SESSION_SECONDS: i64 = 14 * 24 * 60 * 60;
/// Past this many addresses, the limiter forgets those that have been quiet.
const ADDRESSES_KEPT: usize = 10_000;

#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    /// The value of the variable `name`.
    pub fn new(name: &str, token: &str) -> Result<Self> {
        let token = token.trim();
        ensure!(
            token.len() >= MIN_TOKEN_LEN && token.bytes().all(|byte| byte.is_ascii_graphic()),
            "{name} needs {MIN_TOKEN_LEN} or more ASCII characters and no space: try `openssl rand -hex 32`"
        );
        Ok(Self(token.into()))
    }

    pub(super) fn is(&self, given: &str) -> bool {
        Sha256::digest(given.trim()).as_slice().ct_eq(&Sha256::digest(&*self.0)).into()
    }

    /// A cookie's value. It holds no secret, is good on every server with this token, and ends when the token changes.
    pub(super) fn session(&self, ends: i64) -> String {
        format!("{ends}.{}", signature(self.0.as_bytes(), format!("session until {ends}").as_bytes()))
    }

    fn admits(&self, headers: &HeaderMap, now: Timestamp) -> bool {
        let bearer = header(headers, AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        let is_live = |session: &str| {
            let ends = session.split('.').next().and_then(|ends| ends.parse().ok());
            ends.is_some_and(|ends| {
                ends > now.as_second() && self.session(ends).as_bytes().ct_eq(session.as_bytes()).into()
            })
        };
        bearer.is_some_and(|(scheme, given)| scheme.eq_ignore_ascii_case("bearer") && self.is(given))
            || read_cookie(headers, SESSION_COOKIE).as_deref().is_some_and(is_live)
    }
}

/// HMAC-SHA256, in hex.
pub(super) fn signature(key: &[u8], message: &[u8]) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    hex::encode(mac.chain_update(message).finalize().into_bytes())
}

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

    /// Without a token, all that keeps a web page out is that it has another origin, or reached us by another name.
    fn foreign(&self, request: &Request) -> Option<&'static str> {
        let headers = request.headers();
        let host = header(headers, HOST.as_str()).unwrap_or_default();
        if self.token.is_none() && !names_loopback(host) {
            return Some("without FLAKEWARD_TOKEN this server answers only to localhost");
        }
        let Some(origin) = headers.get(ORIGIN).map(|origin| origin.to_str().unwrap_or_default()) else {
            // Browsers leave the origin out when a link is followed, and when a page embeds an address.
            let is_embedded = matches!(header(headers, "sec-fetch-site"), Some("cross-site" | "same-site"))
                && !(request.method().is_safe() && header(headers, "sec-fetch-dest") == Some("document"));
            return is_embedded.then_some("requests from another origin are refused");
        };
        // A proxy may have rewritten the host, and then the browser's own word counts.
        let is_own = origin.split_once("://").is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host))
            || header(headers, "sec-fetch-site") == Some("same-origin");
        (!is_own).then_some("requests from another origin are refused")
    }
}

fn names_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn read_cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    let mut cookies =
        headers.get_all(COOKIE).iter().flat_map(|line| line.to_str()).flat_map(Cookie::split_parse_encoded).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
}

pub async fn guard(
    State(access): State<Arc<Access>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    if let Some(error) = access.foreign(&request) {
        return ApiError::new(StatusCode::FORBIDDEN, error).into_response();
    }
    let is_admitted = access.token.as_ref().is_none_or(|token| token.admits(request.headers(), Timestamp::now()));
    let path = request.uri().path();
    if path != "/healthz"
        && let Some(refusal) = access.too_fast(peer.ip(), is_admitted)
    {
        return refusal;
    }
    if !is_admitted && !OPEN_PATHS.contains(&path) {
        let error = "send the server's FLAKEWARD_TOKEN, as `Authorization: Bearer TOKEN`";
        return ([(WWW_AUTHENTICATE, "Bearer")], ApiError::new(StatusCode::UNAUTHORIZED, error)).into_response();
    }
    request.extensions_mut().insert(access.token.clone());
    next.run(request).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_ends_with_its_date_or_its_token() {
        let token = Token::new("", "0123456789abcdef").unwrap();
        let admits = |session: &str| {
            let cookie = format!("theme=dark; {SESSION_COOKIE}={session}").parse().unwrap();
            token.admits(&HeaderMap::from_iter([(COOKIE, cookie)]), Timestamp::from_second(100).unwrap())
        };
        assert!(admits(&token.session(101)));
        assert!(!admits(&token.session(100)));
        assert!(!admits(&token.session(100).replacen("100", "999", 1)));
        assert!(!admits(&Token::new("", "another-token-altogether").unwrap().session(101)));
    }

    #[test]
    fn signs_githubs_published_example() {
        let expected = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        assert_eq!(signature(b"It's a Secret to Everybody", b"Hello, World!"), expected);
    }
}
