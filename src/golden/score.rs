//! How a classifier's verdicts compare with the labels.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::IntoEnumIterator;

use super::share::{Share, chance_of_split};
use crate::verdict::GoldenCase;
use crate::verdict::{Cause, ReplyStatus, Verdict};

const BINS: usize = 10;

/// A case and the verdict on it.
#[derive(Debug, Clone, Copy)]
pub struct Graded<'a> {
    pub case: &'a GoldenCase,
    pub verdict: &'a Verdict,
    pub ending: ReplyStatus,
}

impl Graded<'_> {
    /// A failure to answer is not a right `Unknown`.
    pub fn is_right(&self) -> bool {
        self.ending == ReplyStatus::Answered && self.case.accepts(self.verdict.cause)
    }

    /// Whether the policy would take this verdict as a flake, at this threshold.
    pub fn excuses(&self, threshold: f64) -> bool {
        !matches!(self.verdict.cause, Cause::ProductBug | Cause::Unknown) && self.verdict.confidence.get() >= threshold
    }

    /// What was said, counting any accepted answer as the label.
    fn said(&self) -> Cause {
        if self.is_right() { self.case.label } else { self.verdict.cause }
    }
}

#[derive(Debug, Serialize)]
pub struct Score {
    pub accuracy: Share,
    /// Over the causes that occur as labels.
    pub macro_f1: f64,
    /// Cases called a flake with enough confidence to act.
    pub acted_on: Share,
    pub right_when_acted_on: Share,
    pub product_bugs: usize,
    pub excused_bugs: Vec<ExcusedBug>,
    pub causes: Vec<CauseScore>,
    /// Counts by label, then by verdict.
    pub confusion: BTreeMap<Cause, BTreeMap<Cause, usize>>,
    /// The gap between confidence and accuracy, averaged over the bins by their size. `Unknown` claims nothing and
    /// is left out.
    pub calibration_error: Option<f64>,
    pub reliability: Vec<Bin>,
}

#[derive(Debug, Serialize)]
pub struct ExcusedBug {
    pub id: String,
    pub cause: Cause,
    pub confidence: f64,
    /// The case says that the failure never went away, so the policy would have kept it red whatever the verdict.
    pub stopped_by_policy: bool,
}

#[derive(Debug, Serialize)]
pub struct CauseScore {
    pub cause: Cause,
    pub precision: Share,
    pub recall: Share,
    pub f1: f64,
}

#[derive(Debug, Serialize)]
pub struct Bin {
    pub from: f64,
    pub to: f64,
    pub mean_confidence: f64,
    pub right: Share,
}

impl Score {
    pub fn new(graded: &[Graded], act: f64) -> Self {
        let causes: Vec<_> = Cause::iter().filter_map(|cause| CauseScore::new(cause, graded)).collect();
        let labelled: Vec<_> = causes.iter().filter(|score| score.recall.of > 0).map(|score| score.f1).collect();
        let mut confusion = BTreeMap::<_, BTreeMap<_, _>>::new();
        for one in graded {
            *confusion.entry(one.case.label).or_default().entry(one.said()).or_default() += 1;
        }
        let bugs = graded.iter().filter(|one| one.case.label == Cause::ProductBug);
        let reliability = reliability(graded);
        let claims: usize = reliability.iter().map(|bin| bin.right.of).sum();
        let gap = |bin: &Bin| (bin.mean_confidence * bin.right.of as f64 - bin.right.hits as f64).abs();
        Self {
            accuracy: graded.iter().map(Graded::is_right).collect(),
            macro_f1: labelled.iter().sum::<f64>() / labelled.len().max(1) as f64,
            acted_on: graded.iter().map(|one| one.excuses(act)).collect(),
            right_when_acted_on: graded.iter().filter(|one| one.excuses(act)).map(Graded::is_right).collect(),
            product_bugs: bugs.clone().count(),
            excused_bugs: bugs.filter(|one| one.excuses(act)).map(ExcusedBug::new).collect(),
            causes,
            confusion,
            calibration_error: (claims > 0).then(|| reliability.iter().map(gap).sum::<f64>() / claims as f64),
            reliability,
        }
    }
}

impl ExcusedBug {
    fn new(&Graded { case, verdict, .. }: &Graded) -> Self {
        Self {
            id: case.id.clone(),
            cause: verdict.cause,
            confidence: verdict.confidence.get(),
            stopped_by_policy: case.evidence.passed_on_retry != Some(true) && case.evidence.known_flake == Some(false),
        }
    }
}

impl CauseScore {
    fn new(cause: Cause, graded: &[Graded]) -> Option<Self> {
        let precision: Share = graded.iter().filter(|one| one.said() == cause).map(Graded::is_right).collect();
        let recall: Share = graded.iter().filter(|one| one.case.label == cause).map(Graded::is_right).collect();
        let mentions = precision.of + recall.of;
        (mentions > 0).then(|| Self { cause, precision, recall, f1: 2.0 * recall.hits as f64 / mentions as f64 })
    }
}

fn reliability(graded: &[Graded]) -> Vec<Bin> {
    let mut bins = BTreeMap::<usize, Vec<&Graded>>::new();
    for one in graded.iter().filter(|one| one.verdict.cause != Cause::Unknown) {
        let bin = (one.verdict.confidence.get() * BINS as f64) as usize;
        bins.entry(bin.min(BINS - 1)).or_default().push(one);
    }
    let bin = |(index, members): (usize, Vec<&Graded>)| Bin {
        from: index as f64 / BINS as f64,
        to: (index + 1) as f64 / BINS as f64,
        mean_confidence: members.iter().map(|one| one.verdict.confidence.get()).sum::<f64>() / members.len() as f64,
        right: members.iter().map(|one| one.is_right()).collect(),
    };
    bins.into_iter().map(bin).collect()
}

/// Two classifiers on the same cases.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub only_first_right: Vec<String>,
    pub only_second_right: Vec<String>,
    /// The chance of so uneven a split if both were equally good.
    pub p_value: f64,
}

impl Comparison {
    pub fn new(first: &[Graded], second: &[Graded]) -> Self {
        let wins = |these: &[Graded], those: &[Graded]| -> Vec<String> {
            let won = these.iter().zip(those).filter(|(this, that)| this.is_right() && !that.is_right());
            won.map(|(this, _)| this.case.id.clone()).collect()
        };
        let (only_first_right, only_second_right) = (wins(first, second), wins(second, first));
        let p_value = chance_of_split(only_first_right.len(), only_second_right.len());
        Self { only_first_right, only_second_right, p_value }
    }
}
