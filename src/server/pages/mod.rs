//! The dashboard. Each page is one response: its style and script are inside it, and nothing else is loaded.

mod chart;
mod figures;
mod frame;
mod front;
mod inbox;
mod incident;
mod jobs;
mod labels;
mod orders;
mod owners;
mod quarantine;
mod ranking;
mod run;
mod search;
mod sign_in;
mod test;
mod widgets;
mod words;

use std::sync::{Arc, LazyLock};

use askama::Template;
use axum::Router;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::App;
use super::error::{ApiError, Reply};

/// Anyone may send one.
const MAX_SIGN_IN_BYTES: usize = 32 << 10;
const STYLE: &str = include_str!("../templates/style.css");
const SCRIPT: &str = include_str!("../templates/script.js");

/// Were some text ever to go unescaped, the browser would still neither run nor fetch anything that it names.
static CONTENT_POLICY: LazyLock<HeaderValue> = LazyLock::new(|| {
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    policy.try_into().expect("base 64 is fit for a header")
});

pub fn router() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(front::show))
        .route("/incidents", get(incident::list))
        .route("/incidents/{id}", get(incident::show))
        .route("/tests", get(ranking::show))
        .route("/test", get(test::show))
        .route("/search", get(search::show).post(search::send))
        .route("/owners", get(owners::show))
        .route("/runs", get(run::list))
        .route("/runs/{run}", get(run::show))
        .route("/quarantine", get(quarantine::show))
        .route("/inbox", get(inbox::show))
        .route("/labels", get(labels::list).post(labels::save))
        .route("/name", post(labels::remember_name))
        .route("/orders", post(orders::give))
        .route("/jobs", get(jobs::show))
        .route("/jobs/{id}", get(jobs::one))
        .route("/jobs/{id}/retry", post(jobs::retry))
        .route("/sign-in", get(sign_in::show).post(sign_in::sign_in).layer(DefaultBodyLimit::max(MAX_SIGN_IN_BYTES)))
        .route("/sign-out", post(sign_in::sign_out))
}

fn html(page: &impl Template) -> Reply {
    Ok(Html(page.render().map_err(anyhow::Error::from)?).into_response())
}

#[derive(Template)]
#[template(path = "refused.html")]
struct Refused {
    refusal: ApiError,
}

/// Gives a browser a page in place of a refusal's JSON, and every response the headers that keep it to itself.
pub async fn finish_response(request: Request, next: Next) -> Response {
    let accepts = super::access::header(request.headers(), header::ACCEPT.as_str()).unwrap_or_default();
    let is_browser = accepts.contains("text/html") && !request.uri().path().starts_with("/api/");
    let wanted = request.uri().path_and_query().filter(|_| request.method().is_safe()).map(ToString::to_string);
    let mut response = next.run(request).await;

    if let Some(refusal) = response.extensions_mut().remove::<ApiError>().filter(|_| is_browser) {
        let page = match refusal.status {
            StatusCode::UNAUTHORIZED => html(&sign_in::Page { next: wanted.unwrap_or_default(), was_wrong: false }),
            _ => html(&Refused { refusal }),
        };
        if let Ok((parts, body)) = page.map(Response::into_parts) {
            response.headers_mut().remove(header::CONTENT_LENGTH);
            response.headers_mut().extend(parts.headers);
            *response.body_mut() = body;
        }
    }
    response.headers_mut().extend([
        (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY.clone()),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        (header::REFERRER_POLICY, HeaderValue::from_static("same-origin")),
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
    ]);
    response
}
