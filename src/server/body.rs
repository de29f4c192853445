//! A large body on its way in. It waits on disk, so a slow sender holds no memory and no turn.

use std::io::{self, Read, Seek, Write};
use std::time::Duration;

use axum::body::{Body, BodyDataStream};
use axum::http::StatusCode;
use futures_util::StreamExt;
use tempfile::SpooledTempFile;
use tokio::time::{Instant, timeout_at};
use xxhash_rust::xxh3::Xxh3Default;

use super::error::ApiError;
use crate::store::Prefix;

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

pub struct Spooled {
    pieces: BodyDataStream,
    file: SpooledTempFile,
    length: usize,
    digest: Xxh3Default,
    most: usize,
    began: Instant,
    within: Duration,
}

impl Spooled {
    pub fn new(body: Body, most: usize, within: Duration) -> Self {
        let (pieces, file) = (body.into_data_stream(), SpooledTempFile::new(IN_MEMORY_BYTES));
        Self { pieces, file, length: 0, digest: Xxh3Default::new(), most, began: Instant::now(), within }
    }

    /// To the end. If it is dropped half-way, it can be called again.
    pub async fn receive(&mut self) -> Result<(), Fault> {
        let (deadline, too_slow) = (self.began + self.within, |_| Fault::TooSlow(self.within));
        while let Some(piece) = timeout_at(deadline, self.pieces.next()).await.map_err(too_slow)? {
            let piece = piece.map_err(|_| Fault::CutOff)?;
            if self.length + piece.len() > self.most {
                return Err(Fault::TooLarge(self.most));
            }
            self.file.write_all(&piece).map_err(Fault::NoRoom)?;
            self.digest.update(&piece);
            self.length += piece.len();
        }
        Ok(())
    }

    /// What has come so far.
    pub fn prefix(&self) -> Prefix {
        Prefix { length: self.length as u64, digest: self.digest.digest() }
    }

    pub fn load(&mut self) -> anyhow::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.length);
        self.file.rewind()?;
        self.file.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
