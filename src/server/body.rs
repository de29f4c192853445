//! A large body on its way in. It waits on disk, so a slow sender holds no memory and no turn.

use std::io::{self, Read, Seek, Write};
use std::time::Duration;

use axum::body::Body;
use axum::http::StatusCode;
use futures_util::StreamExt;
use tempfile::SpooledTempFile;

use super::error::ApiError;

/// A body that stops for this long has been cut off.
pub const SILENCE: Duration = Duration::from_secs(20);
const IN_MEMORY_BYTES: usize = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("over {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("not whole after {} seconds", .0.as_secs())]
    TooSlow(Duration),
    #[error("cut off in transit")]
    CutOff,
    #[error("the server could not keep it ({0})")]
    NoRoom(io::Error),
}

impl Fault {
    /// Clients try again after 408 and 503.
    pub fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow(_) | Self::CutOff => StatusCode::REQUEST_TIMEOUT,
            Self::NoRoom(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl From<Fault> for ApiError {
    fn from(fault: Fault) -> Self {
        Self::new(fault.status(), format!("the body: {fault}"))
    }
}

/// All of a body, or as much of it as came.
pub struct Spooled(SpooledTempFile);

impl Spooled {
    pub async fn receive(body: Body, most: usize, within: Duration) -> (Self, Result<(), Fault>) {
        let (mut file, mut length) = (SpooledTempFile::new(IN_MEMORY_BYTES), 0);
        let copy = async {
            let mut pieces = body.into_data_stream();
            while let Some(piece) = pieces.next().await {
                let piece = piece.map_err(|_| Fault::CutOff)?;
                length += piece.len();
                if length > most {
                    return Err(Fault::TooLarge(most));
                }
                file.write_all(&piece).map_err(Fault::NoRoom)?;
            }
            Ok(())
        };
        let ended = tokio::time::timeout(within, copy).await.unwrap_or(Err(Fault::TooSlow(within)));
        (Self(file), ended)
    }

    pub fn load(mut self) -> anyhow::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.0.stream_position()?.try_into()?);
        self.0.rewind()?;
        self.0.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
