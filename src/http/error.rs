//! How a call to a service fails.

use std::time::Duration;

use anyhow::Result;
use reqwest::StatusCode;

#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    /// Nothing was sent.
    #[error("{service} is not answering ({cause}); run this again later")]
    Unreachable { service: &'static str, cause: String },
    /// A write may or may not have happened.
    #[error("{service} is not answering ({cause}); run this again later")]
    Down { service: &'static str, cause: String },
    #[error("{service}'s rate limit is used up for another {} seconds; run this again then", wait.as_secs())]
    RateLimited { service: &'static str, wait: Duration },
    #[error("{service} answered {status}: {message}")]
    Refused { service: &'static str, status: StatusCode, message: String },
    #[error("the reply is larger than {} MiB", .0 >> 20)]
    TooLarge(usize),
}

impl ServiceError {
    /// Only the innermost cause: the outer ones quote the address, which may be signed or secret.
    pub fn down(service: &'static str, error: anyhow::Error) -> Self {
        Self::Down { service, cause: error.root_cause().to_string() }
    }

    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Down { .. })
    }
}

/// A `POST` that may have happened, and was not repeated.
#[derive(Debug, thiserror::Error)]
#[error("the write was not confirmed")]
pub struct Unconfirmed;

/// The status with which a call was refused, if that is what went wrong.
pub fn refusal(error: &anyhow::Error) -> Option<u16> {
    match error.downcast_ref() {
        Some(ServiceError::Refused { status, .. }) => Some(status.as_u16()),
        _ => None,
    }
}

/// `None` for what does not exist, or no longer does.
pub fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(refusal(&error), Some(404 | 410)) => Ok(None),
        result => result.map(Some),
    }
}
