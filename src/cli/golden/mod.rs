//! `flakeward golden`

mod calibrate;
mod eval;
mod label;
mod transfer;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::places::WorkspaceArgs;
use crate::golden::set::Cases;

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
struct CaseArgs {
    /// Cases in JSON Lines [default: the team's set, from the history]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Use only this many cases, spread over the labels; the same ones every time
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    #[command(flatten)]
    workspace: WorkspaceArgs,
}

impl CaseArgs {
    fn get(self) -> Cases {
        Cases { files: self.files, sample: self.sample, workspace: self.workspace.get() }
    }
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (0.0..=1.0).contains(number)).ok_or("give a number from 0 to 1: 80% is 0.8")
}
