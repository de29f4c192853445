//! The instructions that a model gets before the evidence.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

/// A repository's own prompt, which replaces the built-in one.
const OVERRIDE: &str = ".flakeward/prompt.md";

#[derive(Debug, Clone)]
pub struct Prompt(String);

impl Default for Prompt {
    fn default() -> Self {
        Self::new(include_str!("../../prompts/verdict.md"))
    }
}

impl Prompt {
    pub fn of_repository(repo: &Path) -> Result<Self> {
        let path = repo.join(OVERRIDE);
        match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            found => {
                // A change under test could otherwise have any file of the machine sent out.
                let is_link = found.is_ok_and(|file| file.is_symlink());
                ensure!(!is_link, "{} is a symbolic link; put the prompt itself there", path.display());
                Self::read(&path)
            }
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = crate::text::read(path).with_context(|| format!("cannot read the prompt {}", path.display()))?;
        ensure!(!text.trim().is_empty(), "the prompt {} is empty; write one, or remove the file", path.display());
        Ok(Self::new(&text))
    }

    /// A checkout's line endings must not change the hash.
    fn new(text: &str) -> Self {
        Self(text.trim().replace("\r\n", "\n"))
    }

    /// Covers all that a model is told besides the evidence.
    pub fn hash(&self) -> String {
        digest(&[&self.0, &super::model::schema().to_string()], 6)
    }

    pub fn text(&self) -> &str {
        &self.0
    }
}

/// A short name for these texts, in this order.
pub(super) fn digest(parts: &[&str], bytes: usize) -> String {
    let hash = parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(Sha256::digest(part))).finalize();
    hex::encode(&hash[..bytes])
}
