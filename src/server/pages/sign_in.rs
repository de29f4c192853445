//! Trades the token for a cookie, since a browser sends no bearer token.

use askama::Template;
use axum::extract::rejection::FormRejection;
use axum::http::header::{ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect};
use axum::{Extension, Form};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use jiff::Timestamp;
use serde::Deserialize;

use super::html;
use crate::server::Token;
use crate::server::access::{SESSION_COOKIE, SESSION_SECONDS, header};
use crate::server::error::Reply;

#[derive(Template)]
#[template(path = "sign_in.html")]
pub struct Page {
    /// The page that was asked for, so that a shared link survives signing in.
    pub next: String,
    pub was_wrong: bool,
}

#[derive(Deserialize)]
pub struct Filled {
    token: String,
    #[serde(default)]
    next: String,
}

pub async fn show(Extension(token): Extension<Option<Token>>) -> Reply {
    match token {
        Some(_) => html(&Page { next: String::new(), was_wrong: false }),
        None => Ok(Redirect::to("/").into_response()),
    }
}

pub async fn sign_in(
    Extension(token): Extension<Option<Token>>,
    headers: HeaderMap,
    filled: Result<Form<Filled>, FormRejection>,
) -> Reply {
    let Filled { token: given, next } = filled?.0;
    let Some(token) = token.filter(|token| token.is(&given)) else {
        return Ok((StatusCode::UNAUTHORIZED, html(&Page { next, was_wrong: true })?).into_response());
    };
    let is_https = header(&headers, ORIGIN.as_str()).is_some_and(|origin| origin.starts_with("https:"));
    let cookie = Cookie::build((SESSION_COOKIE, token.session(Timestamp::now().as_second() + SESSION_SECONDS)));
    let cookie = cookie
        .path("/")
        .max_age(Duration::seconds(SESSION_SECONDS))
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(is_https);
    // A browser reads `//host` and `/\host` as another site.
    let stays_here = next.starts_with('/') && !next[1..].starts_with(['/', '\\']);
    let next = if stays_here && next.bytes().all(|byte| byte.is_ascii_graphic()) { &next } else { "/" };
    Ok(([(SET_COOKIE, cookie.to_string())], Redirect::to(next)).into_response())
}

pub async fn sign_out() -> impl IntoResponse {
    ([(SET_COOKIE, Cookie::build(SESSION_COOKIE).path("/").removal().to_string())], Redirect::to("/sign-in"))
}
