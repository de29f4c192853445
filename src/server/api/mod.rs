//! The JSON API. Its OpenAPI document comes from the same declarations as its routes.

mod lists;
mod runs;
pub mod shapes;

use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::{IntoParams, OpenApi};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::App;
use crate::store::RepositoryName;

/// A query string, or why it was refused.
pub type QueryResult<T> = Result<axum::extract::Query<T>, QueryRejection>;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Scope {
    /// Such as `acme/shop`. Each repository has a history of its own.
    #[serde(default)]
    #[param(value_type = Option<String>, default = "default")]
    pub repository: RepositoryName,
}

#[derive(OpenApi)]
#[openapi(info(title = "flakeward"), security(("token" = [])))]
struct Document;

pub fn router() -> Router<Arc<App>> {
    let (router, mut document) = OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(runs::upload))
        .routes(routes!(runs::result))
        .routes(routes!(lists::is_new))
        .routes(routes!(lists::known_flakes))
        .routes(routes!(lists::ask))
        .routes(routes!(lists::incidents))
        .routes(routes!(lists::tests))
        .routes(routes!(lists::repositories))
        .routes(routes!(lists::jobs))
        .routes(routes!(lists::retry))
        .split_for_parts();
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", token);
    router.route("/api/openapi.json", get(async move || Json(document)))
}
