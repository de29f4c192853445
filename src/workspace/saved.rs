//! The files in which a job that runs the tests hands its result to one that can write.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_BYTES: u64 = 50 << 20;

pub fn write(path: &Path, result: &impl Serialize) -> Result<()> {
    let write = || {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        anyhow::Ok(std::fs::write(path, serde_json::to_vec(result)?)?)
    };
    write().with_context(|| format!("cannot write {} (--save)", path.display()))
}

/// `command` is the one that writes such a file.
pub fn read<T: DeserializeOwned>(path: &Path, command: &str) -> Result<T> {
    let read = || {
        ensure!(path.metadata()?.len() <= MAX_BYTES, "it is over {} MiB", MAX_BYTES >> 20);
        Ok(serde_json::from_str(&crate::text::read(path)?)?)
    };
    read().with_context(|| {
        format!("cannot read {}, which `flakeward {command} --save` should have written", path.display())
    })
}
