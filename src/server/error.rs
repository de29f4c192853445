//! Every way in which a request fails, turned into HTTP in one place.

use axum::Json;
use axum::extract::rejection::{FormRejection, JsonRejection, PathRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::mask::Masker;
use crate::render::escape;

#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Refusal)]
pub struct ApiError {
    #[serde(skip)]
    pub status: StatusCode,
    /// The cause and, where there is one, the way out.
    pub error: String,
}

pub type Reply<T = Response> = Result<T, ApiError>;

impl ApiError {
    pub fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self { status, error: error.into() }
    }

    /// The client's mistake, unless the database failed.
    pub fn unless_internal(status: StatusCode, error: anyhow::Error) -> Self {
        if error.is::<sqlx::Error>() { error.into() } else { Self::new(status, error.to_string()) }
    }

    pub fn bad_request(error: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, error)
    }

    pub fn not_found(error: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, error)
    }
}

/// An error with all its causes, fit to be logged, stored or sent.
pub fn describe_error(error: &anyhow::Error) -> String {
    escape::line(&Masker::from_env().mask(&format!("{error:#}")))
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> Self {
        // Clients try again after a 503, and a database that has gone away usually comes back.
        let status = match error.chain().any(|cause| cause.is::<sqlx::Error>()) {
            true => StatusCode::SERVICE_UNAVAILABLE,
            false => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let error = describe_error(&error);
        tracing::error!("{error}");
        Self { status, error }
    }
}

macro_rules! from_rejections {
    ($($rejection:ty),*) => {$(
        impl From<$rejection> for ApiError {
            fn from(rejection: $rejection) -> Self {
                Self::new(rejection.status(), rejection.body_text())
            }
        }
    )*};
}
from_rejections!(FormRejection, JsonRejection, PathRejection, QueryRejection);

impl IntoResponse for ApiError {
    /// JSON. It also travels with the response, so that a browser can be given a page in its place.
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self.clone()), Json(self)).into_response()
    }
}
