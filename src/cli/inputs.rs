//! The reports that a command is given.

use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::run_args::SlotArgs;
use crate::mask::Masker;
use crate::report;
use crate::results::Part;

#[derive(clap::Args)]
pub struct Inputs {
    /// Test reports: files, folders, globs or zips
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub slot: SlotArgs,
}

impl Inputs {
    pub fn parts(&self, masker: &Masker) -> Result<Vec<Part>> {
        let reports = report::read(&self.paths);
        let part = Part::new(self.slot.slot(), &reports, Vec::new(), false, masker);
        // Freeing half a million names takes a while, and nothing waits for it.
        rayon::spawn(move || drop(reports));
        Ok(vec![part])
    }

    /// Names a run by its reports' bytes, so that looking twice records once.
    pub fn content_id(&self) -> String {
        let digest = |file: &report::FoundFile| {
            let mut hash = Xxh3::new();
            std::io::copy(&mut std::fs::File::open(&file.path).ok()?, &mut hash).ok()?;
            Some(hash.digest().to_be_bytes())
        };
        let mut digests: Vec<_> = report::find(&self.paths).files.par_iter().filter_map(digest).collect();
        digests.sort_unstable();
        format!("local-{:016x}", xxh3_64(digests.as_flattened()))
    }
}
