//! `golden calibrate`: fits the confidence from which a classifier's verdicts are acted on, and saves it.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::evaluation::{EvalInput, Evaluation, graded};
use super::fit::Fit;
use super::render::{CalibrateReport, SCHEMA};
use super::score::Score;
use super::set::Cases;
use crate::policy::calibration::{Calibration, Calibrations};
use crate::project::CALIBRATION_PATH;
use crate::text::count;
use crate::verdict::{Classifier, ModelChoice, ReplyStatus, Reuse, Source};

const HEADER: &str = "\
# Written by `flakeward golden calibrate`; commit it. From `act` a flake verdict may excuse a failure, and from `fix` it
# may start a fix. Remove a table to go back to the policy's defaults.

";

pub struct Calibrate {
    pub cases: Cases,
    pub model: ModelChoice,
    /// The share of flake verdicts that must be right for one to excuse a failure, and to start a fix.
    pub precision: f64,
    pub fix_precision: f64,
    pub dry_run: bool,
}

impl Calibrate {
    pub async fn run(&self) -> Result<CalibrateReport> {
        let (project, path) = (self.cases.workspace.project()?, self.cases.workspace.root.join(CALIBRATION_PATH));
        let cases = self.cases.load(&project).await?;
        let classifier = self.model.uncapped(&project.prompt);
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
            save(&project.calibrations.clone().with(identity.source, calibration.clone()), &path)?;
        }
        Ok(CalibrateReport {
            schema: SCHEMA,
            act,
            fix,
            calibration,
            file: (!self.dry_run).then(|| path.display().to_string()),
            usage: evaluation.usage,
            invalid: evaluation.invalid,
            score: Score::new(&graded, acts_from),
        })
    }
}

async fn served_now(classifier: &Classifier) -> Result<String> {
    let (verdict, _) = classifier.probe().await;
    ensure!(verdict.source == Source::BuiltIn || verdict.model.is_some(), "nothing was fitted. {}", verdict.evidence);
    Ok(verdict.model.unwrap_or_else(|| classifier.identity().name))
}

fn save(calibrations: &Calibrations, path: &Path) -> Result<()> {
    let write = || -> Result<()> {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        // An empty file would read as "uncalibrated", so it is replaced whole or not at all.
        let draft = path.with_extension("toml.new");
        std::fs::write(&draft, HEADER.to_owned() + &toml::to_string(calibrations)?)?;
        Ok(std::fs::rename(draft, path)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
