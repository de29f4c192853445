//! Trades the token for a cookie, since a browser sends no bearer token.

use askama::Template;
use axum::extract::rejection::FormRejection;
use axum::http::header::{ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect};
use axum::{Extension, Form};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use serde::Deserialize;

use super::frame::on_this_server;
use super::html;
use crate::server::access::{SESSION_COOKIE, SESSION_LASTS, Tokens, header};
use crate::server::error::Reply;
use crate::store::Permission;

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

pub async fn show(Extension(tokens): Extension<Option<Tokens>>) -> Reply {
    match tokens {
        Some(_) => html(&Page { next: String::new(), was_wrong: false }),
        None => Ok(Redirect::to("/").into_response()),
    }
}

pub async fn sign_in(
    Extension(tokens): Extension<Option<Tokens>>,
    headers: HeaderMap,
    filled: Result<Form<Filled>, FormRejection>,
) -> Reply {
    let Filled { token: given, next } = filled?.0;
    let Some(tokens) = tokens else { return Ok(Redirect::to("/").into_response()) };
    let Some(grant) = tokens.grant(&given).await?.filter(|grant| grant.can != Permission::Upload) else {
        return Ok((StatusCode::UNAUTHORIZED, html(&Page { next, was_wrong: true })?).into_response());
    };
    let is_https = header(&headers, ORIGIN.as_str()).is_some_and(|origin| origin.starts_with("https:"));
    let cookie = Cookie::build((SESSION_COOKIE, tokens.sign_in(&grant).await?));
    let cookie = cookie
        .path("/")
        .max_age(Duration::seconds(SESSION_LASTS.as_secs()))
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(is_https);
    Ok(([(SET_COOKIE, cookie.to_string())], Redirect::to(on_this_server(&next))).into_response())
}

pub async fn sign_out(Extension(tokens): Extension<Option<Tokens>>, headers: HeaderMap) -> Reply {
    if let Some(tokens) = tokens {
        tokens.sign_out(&headers).await?;
    }
    let removal = Cookie::build(SESSION_COOKIE).path("/").removal().to_string();
    Ok(([(SET_COOKIE, removal)], Redirect::to("/sign-in")).into_response())
}
