//! The HTTP exchange under async-openai. Its own layer loses the status of errors that other servers word differently,
//! reads replies of any size, and logs bodies, which may repeat the key.

use std::time::Duration;

use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use reqwest::StatusCode;
use reqwest::header::RETRY_AFTER;
use serde_json::Value;

const MAX_REPLY_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("could not be reached: {0}")]
    Unreachable(String),
    #[error("answered {status}: {message}")]
    Status { status: StatusCode, message: String, retry_after: Option<Duration> },
    #[error("sent a reply that is {0}")]
    Garbled(&'static str),
}

impl ModelError {
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Unreachable(_) => true,
            Self::Status { status, .. } => status.is_server_error() || matches!(status.as_u16(), 408 | 429),
            Self::Garbled(_) => false,
        }
    }

    /// The server's words, when it is up but will not take this request.
    pub fn objection(&self) -> Option<&str> {
        match self {
            Self::Status { status, message, .. } if matches!(status.as_u16(), 400 | 413 | 422) => Some(message),
            _ => None,
        }
    }

    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Status { retry_after, .. } => *retry_after,
            _ => None,
        }
    }
}

impl From<reqwest::Error> for ModelError {
    fn from(error: reqwest::Error) -> Self {
        Self::Unreachable(anyhow::Error::from(error.without_url()).root_cause().to_string())
    }
}

impl From<ModelError> for OpenAIError {
    fn from(fault: ModelError) -> Self {
        Self::Boxed(Box::new(fault))
    }
}

impl From<OpenAIError> for ModelError {
    fn from(error: OpenAIError) -> Self {
        match error {
            OpenAIError::Reqwest(error) => error.into(),
            OpenAIError::Boxed(error) => error.downcast().map_or_else(|e| Self::Unreachable(e.to_string()), |f| *f),
            other => Self::Unreachable(other.to_string()),
        }
    }
}

/// Gives a successful reply that holds JSON, or a fault.
pub async fn exchange(http: reqwest::Client, request: HttpRequestFactory) -> Result<reqwest::Response, ModelError> {
    let mut response = http.execute(request.build().await?).await?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_REPLY_BYTES {
            return Err(ModelError::Garbled("over 1 MiB"));
        }
    }
    let json = serde_json::from_slice::<Value>(&body).unwrap_or_default();
    let status = response.status();
    if !status.is_success() {
        let said = [&json["error"]["message"], &json["error"], &json["message"]].into_iter().find_map(Value::as_str);
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        return Err(ModelError::Status {
            status,
            message: said.map_or_else(|| String::from_utf8_lossy(&body).into_owned(), str::to_owned),
            retry_after: seconds.map(Duration::from_secs),
        });
    }
    if !json["choices"].is_array() {
        return Err(ModelError::Garbled("not a chat completion"));
    }
    Ok(http::Response::new(body).into())
}
