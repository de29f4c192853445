//! `flakeward golden`

mod calibrate;
mod eval;
mod label;
mod transfer;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::places::{DbArgs, RepoArgs};
use crate::golden::case;
use crate::project::Project;
use crate::store::Store;
use crate::verdict::GoldenCase;
use crate::verdict::{Classifier, Source};

/// Raised only when a field of the JSON is removed or changes its meaning.
const SCHEMA: u32 = 1;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Label stored failures with their cause, one key each
    Label(label::Args),
    /// Add cases from JSON Lines files to the team's set
    Import(transfer::Import),
    /// Print the team's set as JSON Lines
    Export(transfer::Export),
    /// Measure the classifier on labelled cases
    Eval(eval::Args),
    /// Fit the confidence from which the classifier's verdicts are acted on
    Calibrate(calibrate::Args),
}

impl Command {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Label(args) => args.run().await,
            Self::Import(args) => args.run().await,
            Self::Export(args) => args.run().await,
            Self::Eval(args) => args.run().await,
            Self::Calibrate(args) => args.run().await,
        }
    }
}

#[derive(clap::Args)]
struct Cases {
    /// Cases in JSON Lines [default: the team's set, from the history]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Use only this many cases, spread over the labels; the same ones every time
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    #[command(flatten)]
    db: DbArgs,
    #[command(flatten)]
    repo: RepoArgs,
}

impl Cases {
    async fn load(&self, project: &Project) -> Result<Vec<GoldenCase>> {
        let cases = if self.files.is_empty() {
            let way_out = "name a file of cases, or make a set with `flakeward golden label` or `golden import`";
            ensure!(self.db.exists(&self.repo), "there are no cases: {way_out}");
            let store = self.db.open(&self.repo).await?;
            let cases = store.read().await?.golden_cases().await?;
            store.close().await;
            ensure!(!cases.is_empty(), "the team's set is empty: {way_out}");
            cases
        } else {
            case::read(&self.files, &project.masker)?
        };
        Ok(match self.sample {
            Some(size) => case::sample(cases, size.get()),
            None => cases,
        })
    }

    /// The built-in classifier has nothing to cache, so it makes no history file.
    async fn cache_for(&self, classifiers: &[&Classifier]) -> Result<Option<Store>> {
        if classifiers.iter().all(|classifier| classifier.identity().source == Source::BuiltIn) {
            return Ok(None);
        }
        self.db.open(&self.repo).await.map(Some)
    }
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (0.0..=1.0).contains(number)).ok_or("give a number from 0 to 1: 80% is 0.8")
}
