//! How a call to a forge or a tracker fails.

use std::time::Duration;

use anyhow::Result;
use reqwest::StatusCode;

#[derive(Debug, thiserror::Error)]
pub enum ForgeError {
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

/// The status with which a call was refused, if that is what went wrong.
pub fn refusal(error: &anyhow::Error) -> Option<u16> {
    match error.downcast_ref() {
        Some(ForgeError::Refused { status, .. }) => Some(status.as_u16()),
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
