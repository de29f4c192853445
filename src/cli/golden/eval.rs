//! `flakeward golden eval`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{Cases, SCHEMA, fraction};
use crate::cli::model::ModelOptions;
use crate::cli::output::print;
use crate::golden::evaluation::{EvalInput, Evaluation, graded};
use crate::golden::render::EvalReport;
use crate::golden::score::{Comparison, Score};
use crate::judgement::Status;
use crate::render::Format;
use crate::text::count;
use crate::verdict::{Classifier, Prompt, Reuse, Source};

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
    cases: Cases,
    #[command(flatten)]
    floors: Floors,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Floors (exit status 1 when one is missed)")]
struct Floors {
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
        let project = self.cases.repo.project()?;
        let cases = self.cases.load(&project).await?;
        let classifier = self.model.classifier(&project.prompt, usize::MAX);
        let rival = self.rival(&classifier, &project.prompt)?;
        let cache = self.cases.cache_for(&rival.iter().chain([&classifier]).collect_vec()).await?;
        let reuse = if self.fresh { Reuse::Nothing } else { Reuse::Any };
        let input =
            EvalInput { cases: &cases, project: &project, cache: cache.as_ref(), reuse, threshold: self.threshold };

        let evaluation = Evaluation::run(&classifier, input).await;
        let against = match &rival {
            Some(rival) => Some(Evaluation::run(rival, input).await),
            None => None,
        };
        if let Some(store) = cache {
            store.close().await;
        }

        let compare =
            |other: &Evaluation| Comparison::new(&graded(&cases, &evaluation.cases), &graded(&cases, &other.cases));
        let report = EvalReport {
            schema: SCHEMA,
            missed: self.floors.missed(&evaluation.score),
            evaluation: &evaluation,
            against: against.as_ref(),
            comparison: against.as_ref().map(compare),
        };
        print(&report.render(self.format))?;
        Ok(ExitCode::from(if against.iter().chain([&evaluation]).any(|one| one.unanswered > 0) {
            Status::CouldNotJudge
        } else if report.missed.is_empty() {
            Status::Green
        } else {
            Status::Red
        }))
    }

    fn rival(&self, classifier: &Classifier, prompt: &Prompt) -> Result<Option<Classifier>> {
        let Some(path) = &self.against_prompt else {
            return Ok(self.against.as_ref().map(|name| self.model.classifier_named(name, prompt, usize::MAX)));
        };
        let name = self.against.clone().unwrap_or_else(|| classifier.identity().name);
        let rival = self.model.classifier_named(&name, &Prompt::read(path)?, usize::MAX);
        ensure!(rival.identity().source == Source::Model, "--against-prompt needs a model: name one with --model");
        Ok(Some(rival))
    }
}

impl Floors {
    fn missed(&self, score: &Score) -> Vec<String> {
        let (bugs, f1) = (score.excused_bugs.len(), score.macro_f1);
        let bugs = self
            .max_excused_bugs
            .filter(|&most| bugs > most)
            .map(|most| format!("{} taken for flakes, over --max-excused-bugs {most}", count(bugs, "product bug")));
        let precision = score.right_when_acted_on.value;
        let precision = self.min_precision.filter(|&least| precision < Some(least)).map(|least| match precision {
            Some(precision) => format!("a precision of {precision:.3}, under --min-precision {least}"),
            None => format!("no verdict was acted on, so none shows --min-precision {least}"),
        });
        let f1 = self
            .min_f1
            .filter(|&least| f1 < least)
            .map(|least| format!("a macro-F1 of {f1:.3}, under --min-f1 {least}"));
        [bugs, precision, f1].into_iter().flatten().collect()
    }
}
