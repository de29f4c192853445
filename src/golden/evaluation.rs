//! One classifier, run over labelled cases.

use std::time::Instant;

use itertools::Itertools;
use serde::Serialize;

use super::score::{Graded, Score};
use crate::policy::calibration::Trust;
use crate::project::Project;
use crate::render::json;
use crate::store::Store;
use crate::verdict::GoldenCase;
use crate::verdict::{Cause, Classifier, ReplyStatus, Reuse, Usage, Verdict, Verdicts};

#[derive(Debug, Serialize)]
pub struct Evaluation {
    #[serde(serialize_with = "json::public::<json::Classifier, _, _>")]
    pub classifier: Trust,
    pub prompt: String,
    /// The model ids that answered.
    pub served: Vec<String>,
    #[serde(serialize_with = "json::public::<json::Usage, _, _>")]
    pub usage: Usage,
    pub seconds: f64,
    /// Cases on which the model broke the schema, misquoted or refused. They count as wrong.
    pub invalid: usize,
    /// Cases that the model was down or too slow for. With any, the figures are incomplete.
    pub unanswered: usize,
    /// The confidence from which a flake verdict is counted as acted on; null for never.
    pub threshold: f64,
    #[serde(flatten)]
    pub score: Score,
    pub cases: Vec<CaseResult>,
}

#[derive(Debug, Serialize)]
pub struct CaseResult {
    pub id: String,
    pub label: Cause,
    pub right: bool,
    #[serde(serialize_with = "json::public::<json::Verdict, _, _>")]
    pub verdict: Verdict,
    pub ending: ReplyStatus,
}

/// What an evaluation runs in.
#[derive(Clone, Copy)]
pub struct EvalInput<'a> {
    pub cases: &'a [GoldenCase],
    pub project: &'a Project,
    pub cache: Option<&'a Store>,
    pub reuse: Reuse<'a>,
    /// In place of the threshold that triage would use.
    pub threshold: Option<f64>,
}

impl Evaluation {
    pub async fn run(classifier: &Classifier, input: EvalInput<'_>) -> Self {
        let evidence = input.cases.iter().map(|case| case.evidence.clone()).collect_vec();
        let start = Instant::now();
        let Verdicts { verdicts, endings, usage } = classifier.classify(&evidence, input.cache, input.reuse).await;
        let seconds = start.elapsed().as_secs_f64();

        let identity = classifier.identity();
        let trust = input.project.trust(&identity, &verdicts);
        let threshold = input.threshold.unwrap_or(trust.act);
        let answer = |((case, verdict), &ending): ((&GoldenCase, &Verdict), _)| CaseResult {
            id: case.id.clone(),
            label: case.label,
            right: Graded { case, verdict, ending }.is_right(),
            verdict: verdict.clone(),
            ending,
        };
        let cases = input.cases.iter().zip(&verdicts).zip(&endings).map(answer).collect_vec();
        Self {
            classifier: trust,
            prompt: identity.prompt,
            served: verdicts.iter().filter_map(|verdict| verdict.model.clone()).unique().collect(),
            usage,
            seconds,
            invalid: endings.iter().filter(|&&ending| ending == ReplyStatus::Invalid).count(),
            unanswered: endings.iter().filter(|&&ending| ending == ReplyStatus::Unanswered).count(),
            threshold,
            score: Score::new(&graded(input.cases, &cases), threshold),
            cases,
        }
    }

    /// The reason given for the first case that ended in this way.
    pub fn reason(&self, ending: ReplyStatus) -> Option<&str> {
        self.cases.iter().find(|answer| answer.ending == ending).map(|answer| answer.verdict.evidence.as_str())
    }
}

pub fn graded<'a>(cases: &'a [GoldenCase], answers: &'a [CaseResult]) -> Vec<Graded<'a>> {
    let grade = |(case, answer): (_, &'a CaseResult)| Graded { case, verdict: &answer.verdict, ending: answer.ending };
    cases.iter().zip(answers).map(grade).collect()
}
