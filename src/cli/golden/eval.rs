//! `flakeward golden eval`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::{CaseArgs, fraction};
use crate::cli::model::ModelOptions;
use crate::cli::output::print;
use crate::golden::eval::{Eval, Floors};
use crate::render::Format;

#[derive(clap::Args)]
pub struct Args {
    /// Compare with this model, or with `built-in`
    #[arg(long, value_name = "NAME")]
    against: Option<String>,
    /// Compare with this prompt
    #[arg(long, value_name = "FILE")]
    against_prompt: Option<PathBuf>,
    /// Count verdicts as acted on from this confidence [default: what triage would use]
    #[arg(long, value_name = "0..1", value_parser = fraction)]
    threshold: Option<f64>,
    /// Ask again, though answers are cached
    #[arg(long)]
    fresh: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    cases: CaseArgs,
    #[command(flatten)]
    floors: FloorArgs,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Floors (exit status 1 when one is missed)")]
struct FloorArgs {
    /// The most product bugs that may be taken for flakes
    #[arg(long, value_name = "N")]
    max_excused_bugs: Option<usize>,
    /// The least share of verdicts acted on that must be right
    #[arg(long, value_name = "0..1", value_parser = fraction)]
    min_precision: Option<f64>,
    /// The least macro-F1
    #[arg(long, value_name = "0..1", value_parser = fraction)]
    min_f1: Option<f64>,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let Self { against, against_prompt, threshold, fresh, format, cases, floors, model } = self;
        let FloorArgs { max_excused_bugs, min_precision, min_f1 } = floors;
        let floors = Floors { max_excused_bugs, min_precision, min_f1 };
        let report = Eval { cases: cases.get(), model: model.get(), against, against_prompt, threshold, fresh, floors }
            .run()
            .await?;
        print(&report.render(format))?;
        Ok(report.status().into())
    }
}
