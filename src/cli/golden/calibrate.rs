//! `flakeward golden calibrate`

use std::process::ExitCode;

use anyhow::Result;

use super::CaseArgs;
use crate::cli::model::ModelOptions;
use crate::cli::output::print;
use crate::golden::calibrate::Calibrate;
use crate::judgement::Status;
use crate::render::Format;

#[derive(clap::Args)]
pub struct Args {
    /// The share of flake verdicts that must be right for one to excuse a failure
    #[arg(long, value_name = "0.5..0.999", default_value = "0.8", value_parser = precision)]
    precision: f64,
    /// The share that must be right for one to start a fix; never less than --precision
    #[arg(long, value_name = "0.5..0.999", default_value = "0.9", value_parser = precision)]
    fix_precision: f64,
    /// Show the result, and save nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    cases: CaseArgs,
    #[command(flatten)]
    model: ModelOptions,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let Self { precision, fix_precision, dry_run, format, cases, model } = self;
        let report =
            Calibrate { cases: cases.get(), model: model.get(), precision, fix_precision, dry_run }.run().await?;
        print(&report.render(format))?;
        Ok(if report.act.threshold().is_some() { Status::Green } else { Status::Red }.into())
    }
}

fn precision(text: &str) -> Result<f64, &'static str> {
    let precision = text.parse().ok().filter(|number| (0.5..=0.999).contains(number));
    precision.ok_or("give a number from 0.5 to 0.999: 80% is 0.8")
}
