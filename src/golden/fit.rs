//! Finds the confidence from which a classifier's flake verdicts are right often enough.

use itertools::Itertools;
use serde::Serialize;

use super::score::Graded;
use super::share::{Share, shows_at_least};
use crate::policy::calibration::Earned;

pub const FOLDS: usize = 5;
/// Fewer verdicts than this are not even a hint.
const MIN_VERDICTS: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Fit {
    /// The precision that was asked for.
    pub target: f64,
    #[serde(flatten)]
    pub result: FitResult,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "finding", rename_all = "kebab-case")]
pub enum FitResult {
    Reached {
        threshold: f64,
        /// Precision on cases that the threshold was not chosen on.
        cross_validated: Share,
    },
    /// The target may be within reach, but these cases cannot show it.
    TooFewCases {
        /// The verdicts it takes when every one is right.
        fewest: usize,
    },
    NotReached {
        /// Over all flake verdicts, whatever their confidence.
        precision: Share,
    },
}

impl Fit {
    /// The threshold is never under `floor`, so an infinite floor allows none.
    pub fn new(graded: &[Graded], target: f64, floor: f64) -> Self {
        let steps = steps(graded.iter());
        let fewest = (1..).find(|&size| shows_at_least(size, size, target)).unwrap_or(usize::MAX);
        let too_few = FitResult::TooFewCases { fewest };
        let precision = graded.iter().filter(|one| one.excuses(0.0)).map(Graded::is_right).collect();
        let promising = |step: &Step| step.of >= MIN_VERDICTS && step.hits as f64 >= target * step.of as f64;

        let result = match lowest_threshold(&steps, target) {
            Some(threshold) => match cross_validate(graded, target) {
                held_out if held_out.of < MIN_VERDICTS => too_few,
                held_out if held_out.value < Some(target) => FitResult::NotReached { precision },
                _ if floor.is_infinite() => FitResult::NotReached { precision },
                cross_validated => FitResult::Reached { threshold: threshold.max(floor), cross_validated },
            },
            None if graded.len() < fewest || steps.iter().any(promising) => too_few,
            None => FitResult::NotReached { precision },
        };
        Self { target, result }
    }

    pub fn earned(&self) -> Earned {
        self.threshold().and_then(|threshold| threshold.try_into().ok()).map_or(Earned::Never, Earned::From)
    }

    pub fn threshold(&self) -> Option<f64> {
        match self.result {
            FitResult::Reached { threshold, .. } => Some(threshold),
            _ => None,
        }
    }
}

/// The flake verdicts at or above one confidence.
struct Step {
    threshold: f64,
    hits: usize,
    of: usize,
    /// Whether those at exactly this confidence are right at least half the time.
    holds_up: bool,
}

/// One step for each confidence that was given, highest first.
fn steps<'a>(graded: impl Iterator<Item = &'a Graded<'a>>) -> Vec<Step> {
    let claims = graded.filter(|one| one.excuses(0.0)).map(|one| (one.verdict.confidence.get(), one.is_right()));
    let claims = claims.sorted_by(|a, b| b.0.total_cmp(&a.0)).collect_vec();
    let (mut hits, mut of) = (0, 0);
    let step = |equals: &[(f64, bool)]| {
        let right = equals.iter().filter(|(_, is_right)| *is_right).count();
        (hits, of) = (hits + right, of + equals.len());
        Step { threshold: equals[0].0, hits, of, holds_up: 2 * right >= equals.len() }
    };
    claims.chunk_by(|a, b| a.0 == b.0).map(step).collect()
}

/// `holds_up` keeps a band of wrong verdicts from riding on the good ones above it.
fn lowest_threshold(steps: &[Step], target: f64) -> Option<f64> {
    let step = steps.iter().rfind(|step| step.holds_up && shows_at_least(step.hits, step.of, target))?;
    Some(step.threshold)
}

/// Chooses a threshold without each fold in turn, and grades that fold's verdicts above it.
fn cross_validate(graded: &[Graded], target: f64) -> Share {
    let fold_of = |one: &Graded| xxhash_rust::xxh3::xxh3_64(one.case.family().as_bytes()) % FOLDS as u64;
    let grade = |fold| {
        let threshold = lowest_threshold(&steps(graded.iter().filter(|one| fold_of(one) != fold)), target);
        graded.iter().filter(move |one| fold_of(one) == fold && threshold.is_some_and(|at| one.excuses(at)))
    };
    (0..FOLDS as u64).flat_map(grade).map(Graded::is_right).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::evidence::Evidence;
    use crate::verdict::GoldenCase;
    use crate::verdict::{Cause, ReplyStatus, Source, Verdict};

    /// Fits 80% precision to bands of (confidence, right verdicts, wrong verdicts).
    fn fit_with(bands: &[(f64, usize, usize)], test: &str) -> FitResult {
        let labels = bands.iter().flat_map(|&(confidence, right, wrong)| {
            [vec![(confidence, Cause::AsyncTiming); right], vec![(confidence, Cause::ProductBug); wrong]].concat()
        });
        let pair = |(index, (confidence, label)): (usize, (f64, Cause))| {
            let evidence = Evidence { test: test.into(), ..Evidence::default() };
            let case = GoldenCase { id: index.to_string(), label, also: vec![], labelled_by: "test".into(), evidence };
            let confidence = confidence.try_into().unwrap();
            (case, Verdict { cause: Cause::AsyncTiming, confidence, ..Verdict::unknown(Source::Model, "") })
        };
        let pairs = labels.enumerate().map(pair).collect_vec();
        Fit::new(
            &pairs.iter().map(|(case, verdict)| Graded { case, verdict, ending: ReplyStatus::Answered }).collect_vec(),
            0.8,
            0.0,
        )
        .result
    }

    fn fit(bands: &[(f64, usize, usize)]) -> FitResult {
        fit_with(bands, "")
    }

    #[test]
    fn the_threshold_sits_where_verdicts_stop_being_right() {
        let finding = fit(&[(0.95, 200, 2), (0.85, 40, 3), (0.75, 2, 12)]);
        assert!(matches!(finding, FitResult::Reached { threshold: 0.85, .. }), "{finding:?}");
    }

    #[test]
    fn a_few_right_answers_show_nothing() {
        assert_eq!(fit(&[(0.9, 10, 0)]), FitResult::TooFewCases { fewest: 14 });
        assert_eq!(fit(&[(0.9, 17, 3)]), FitResult::TooFewCases { fewest: 14 });
    }

    #[test]
    fn many_cases_of_one_test_show_nothing() {
        assert!(matches!(fit_with(&[(0.9, 60, 0)], "shop.CartTest.adds"), FitResult::TooFewCases { .. }));
    }

    #[test]
    fn confidence_without_skill_reaches_nothing() {
        assert!(matches!(fit(&[(0.99, 30, 30), (0.9, 10, 30)]), FitResult::NotReached { .. }));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_fitted_threshold_has_the_precision(bands in prop::collection::vec((0.0..=1.0, 0..40usize, 0..8usize), 0..6)) {
            if let FitResult::Reached { threshold, cross_validated } = fit(&bands) {
                let above = bands.iter().filter(|band| band.0 >= threshold);
                let (right, wrong) = above.fold((0, 0), |sum, band| (sum.0 + band.1, sum.1 + band.2));
                prop_assert!(right >= 4 * wrong && cross_validated.value >= Some(0.8));
            }
        }
    }
}
