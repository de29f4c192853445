//! What an agent changed.

use anyhow::Result;

use super::guard::{Edit, Guard, MAX_FILE_BYTES, MAX_FILES, Offence, Refusal};
use crate::exec::git::{ChangedFile, Scratch};

/// The difference between the head and what an agent left.
pub struct Patch {
    pub tree: String,
    pub edits: Vec<Edit>,
    /// The files that are not plain text, and so cannot be compared.
    pub refusals: Vec<Refusal>,
}

impl Patch {
    /// Reads one file more than a patch may touch, which is enough to refuse it.
    pub fn read(scratch: &Scratch) -> Result<Self> {
        let mut patch = Self { tree: scratch.snapshot()?, edits: Vec::new(), refusals: Vec::new() };
        for ChangedFile { path, texts } in scratch.changed_files(&patch.tree, MAX_FILES + 1, MAX_FILE_BYTES)? {
            match texts {
                Some((before, after)) => patch.edits.push(Edit { path, before, after }),
                None => {
                    let offence = Guard::check_path(&path).unwrap_or(Offence::NotSource);
                    patch.refusals.push(Refusal { offence, place: path });
                }
            }
        }
        Ok(patch)
    }
}
