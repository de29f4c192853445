//! A share of cases, with how far a sample of that size can be trusted.

use serde::Serialize;
use statrs::distribution::{Beta, ContinuousCDF};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Share {
    pub hits: usize,
    pub of: usize,
    /// None of no cases.
    pub value: Option<f64>,
    /// The exact (Clopper–Pearson) 95% interval.
    pub interval: Option<[f64; 2]>,
}

impl Share {
    pub fn new(hits: usize, of: usize) -> Self {
        let interval = || [lower_bound(hits, of, 0.025), 1.0 - lower_bound(of - hits, of, 0.025)];
        Self { hits, of, value: (of > 0).then(|| hits as f64 / of as f64), interval: (of > 0).then(interval) }
    }
}

impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(cases: I) -> Self {
        let (hits, of) = cases.into_iter().fold((0, 0), |(hits, of), hit| (hits + usize::from(hit), of + 1));
        Self::new(hits, of)
    }
}

/// The true share lies under this only with probability `risk`.
fn lower_bound(hits: usize, of: usize, risk: f64) -> f64 {
    Beta::new(hits as f64, (of - hits + 1) as f64).map_or(0.0, |beta| beta.inverse_cdf(risk))
}

/// Whether this many hits show, with 95% certainty, that the true share is at least `target`.
pub fn shows_at_least(hits: usize, of: usize, target: f64) -> bool {
    Beta::new(hits as f64, (of - hits + 1) as f64).is_ok_and(|beta| beta.cdf(target) <= 0.05)
}

/// The chance of a split at least this uneven between two equally good classifiers (McNemar's exact test).
pub fn chance_of_split(first: usize, second: usize) -> f64 {
    let (fewer, more) = (first.min(second), first.max(second));
    Beta::new(more as f64, (fewer + 1) as f64).map_or(1.0, |beta| (2.0 * beta.cdf(0.5)).min(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_and_tests_match_the_tables() {
        for (hits, of, expected) in [(8, 10, [0.4439, 0.9748]), (0, 10, [0.0, 0.3085]), (10, 10, [0.6915, 1.0])] {
            let interval = Share::new(hits, of).interval.unwrap();
            assert!(interval.iter().zip(expected).all(|(got, want)| (got - want).abs() < 1e-3), "{interval:?}");
        }
        assert_eq!(Share::new(0, 0).value, None);
        assert!(shows_at_least(14, 14, 0.8) && !shows_at_least(13, 13, 0.8));
        assert!((chance_of_split(1, 9) - 0.02148).abs() < 1e-4);
        assert_eq!(chance_of_split(0, 0), 1.0);
    }
}
