//! `flakeward golden calibrate`

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::{Cases, SCHEMA};
use crate::cli::model::ModelOptions;
use crate::cli::output::print;
use crate::golden::evaluation::{EvalInput, Evaluation, graded};
use crate::golden::fit::Fit;
use crate::golden::render::CalibrateReport;
use crate::golden::score::Score;
use crate::judgement::Status;
use crate::policy::calibration::Calibration;
use crate::render::Format;
use crate::text::count;
use crate::verdict::{Classifier, ReplyStatus, Reuse, Source};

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
    cases: Cases,
    #[command(flatten)]
    model: ModelOptions,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let (project, repo) = (self.cases.repo.project()?, &self.cases.repo.repo);
        let cases = self.cases.load(&project).await?;
        let classifier = self.model.classifier(&project.prompt, usize::MAX);
        let identity = classifier.identity();

        // Cached answers may be from a model that the name no longer stands for.
        let served = served_now(&classifier).await?;
        let cache = self.cases.cache_for(&[&classifier]).await?;
        let reuse = Reuse::ServedBy(&served);
        let input = EvalInput { cases: &cases, project: &project, cache: cache.as_ref(), reuse, threshold: None };
        let evaluation = Evaluation::run(&classifier, input).await;
        if let Some(store) = cache {
            store.close().await;
        }
        if let Some(reason) = evaluation.reason(ReplyStatus::Unanswered) {
            let cases = count(evaluation.unanswered, "case");
            bail!("{cases} went unanswered, so nothing was fitted; run this again to resume. {reason}");
        }
        if let Some(other) = evaluation.served.iter().find(|id| **id != served) {
            bail!("both {served} and {other} answered to {}: name one model, and run this again", identity.name);
        }

        let graded = graded(&cases, &evaluation.cases);
        let act = Fit::new(&graded, self.precision, 0.0);
        let acts_from = act.threshold().unwrap_or(f64::INFINITY);
        let fix = Fit::new(&graded, self.fix_precision.max(self.precision), acts_from);
        let calibration = Calibration {
            name: identity.name,
            served: served.clone(),
            prompt: identity.prompt,
            cases: cases.len(),
            act: act.earned(),
            act_precision: act.target,
            fix: fix.earned(),
            fix_precision: fix.target,
        };
        if !self.dry_run {
            save(
                &project.calibrations.clone().with(identity.source, calibration.clone()),
                &repo.join(crate::project::CALIBRATION_PATH),
            )?;
        }
        let report = CalibrateReport {
            schema: SCHEMA,
            act,
            fix,
            calibration: &calibration,
            file: (!self.dry_run).then(|| repo.join(crate::project::CALIBRATION_PATH).display().to_string()),
            usage: evaluation.usage,
            invalid: evaluation.invalid,
            score: Score::new(&graded, acts_from),
        };
        print(&report.render(self.format))?;
        Ok(if acts_from.is_finite() { Status::Green } else { Status::Red }.into())
    }
}

async fn served_now(classifier: &Classifier) -> Result<String> {
    let (verdict, _) = classifier.probe().await;
    ensure!(verdict.source == Source::BuiltIn || verdict.model.is_some(), "nothing was fitted. {}", verdict.evidence);
    Ok(verdict.model.unwrap_or_else(|| classifier.identity().name))
}

fn precision(text: &str) -> Result<f64, &'static str> {
    let precision = text.parse().ok().filter(|number| (0.5..=0.999).contains(number));
    precision.ok_or("give a number from 0.5 to 0.999: 80% is 0.8")
}

const HEADER: &str = "\
# Written by `flakeward golden calibrate`; commit it. From `act` a flake verdict may excuse a failure, and from `fix` it
# may start a fix. Remove a table to go back to the policy's defaults.

";

fn save(calibrations: &crate::policy::calibration::Calibrations, path: &std::path::Path) -> Result<()> {
    let write = || -> Result<()> {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        // An empty file would read as "uncalibrated", so it is replaced whole or not at all.
        let draft = path.with_extension("toml.new");
        std::fs::write(&draft, HEADER.to_owned() + &toml::to_string(calibrations)?)?;
        Ok(std::fs::rename(draft, path)?)
    };
    anyhow::Context::with_context(write(), || format!("cannot write {}", path.display()))
}
