//! `golden eval`: measures a classifier, perhaps against another, and holds it to floors.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::evaluation::{EvalInput, Evaluation, graded};
use super::render::{EvalReport, SCHEMA};
use super::score::{Comparison, Score};
use super::set::Cases;
use crate::judgement::Status;
use crate::text::count;
use crate::verdict::{Classifier, ModelChoice, Prompt, Reuse, Source};

pub struct Eval {
    pub cases: Cases,
    pub model: ModelChoice,
    /// Another model's name, another prompt, or both.
    pub against: Option<String>,
    pub against_prompt: Option<PathBuf>,
    /// In place of the one that triage would use.
    pub threshold: Option<f64>,
    /// Whether to ask again, though answers are cached.
    pub fresh: bool,
    pub floors: Floors,
}

pub struct Floors {
    pub max_excused_bugs: Option<usize>,
    pub min_precision: Option<f64>,
    pub min_f1: Option<f64>,
}

impl Eval {
    pub async fn run(&self) -> Result<EvalReport> {
        let project = self.cases.workspace.project()?;
        let cases = self.cases.load(&project).await?;
        let classifier = self.model.uncapped(&project.prompt);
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
        let (missed, comparison) = (self.floors.missed(&evaluation.score), against.as_ref().map(compare));
        Ok(EvalReport { schema: SCHEMA, missed, evaluation, against, comparison })
    }

    fn rival(&self, classifier: &Classifier, prompt: &Prompt) -> Result<Option<Classifier>> {
        let Some(path) = &self.against_prompt else {
            return Ok(self.against.as_ref().map(|name| self.model.named(name, prompt)));
        };
        let name = self.against.clone().unwrap_or_else(|| classifier.identity().name);
        let rival = self.model.named(&name, &Prompt::read(path)?);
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

impl EvalReport {
    pub fn status(&self) -> Status {
        if self.against.iter().chain([&self.evaluation]).any(|one| one.unanswered > 0) {
            Status::CouldNotJudge
        } else if self.missed.is_empty() {
            Status::Green
        } else {
            Status::Red
        }
    }
}
