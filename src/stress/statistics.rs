//! Whether a difference is more than chance, and how much is still unseen.

pub use crate::results::chance_of_gap;

/// The most that chance may explain of any one claim, after allowing for every comparison that was made.
pub const LEVEL: f64 = 0.05;

/// How many kinds of failure the runs have not shown yet, given the number of runs that showed each of the others.
///
/// This is Chao's bias-corrected estimator for incidence data. It is a lower bound when rates differ widely.
pub fn undiscovered(sightings: &[usize], runs: u32) -> f64 {
    let seen = |times| sightings.iter().filter(|&&sighted| sighted == times).count() as f64;
    let (once, twice, runs) = (seen(1), seen(2), f64::from(runs.max(1)));
    (runs - 1.0) / runs * once * (once - 1.0).max(0.0) / (2.0 * (twice + 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::Count;

    #[test]
    fn the_gap_is_that_of_the_tea_tasting() {
        let of_four = |failures| Count { failures, runs: 4 };
        assert!((chance_of_gap(of_four(4), of_four(0)) - 1.0 / 70.0).abs() < 1e-9);
        assert!((chance_of_gap(of_four(3), of_four(1)) - 17.0 / 70.0).abs() < 1e-9);
        assert_eq!(chance_of_gap(of_four(0), of_four(2)), 1.0);
        assert_eq!(chance_of_gap(Count::default(), Count::default()), 1.0);
    }

    /// The mean estimate, over the mean number that were really unseen, in 400 campaigns of 100 runs.
    fn simulated_ratio(rates: &[f64]) -> f64 {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut estimated, mut unseen) = (0.0, 0);
        for _ in 0..400 {
            let sightings: Vec<_> =
                rates.iter().map(|&rate| (0..100).filter(|_| random.f64() < rate).count()).collect();
            estimated += undiscovered(&sightings, 100);
            unseen += sightings.iter().filter(|&&times| times == 0).count();
        }
        estimated / unseen as f64
    }

    #[test]
    fn the_estimate_is_right_for_like_rates_and_a_floor_for_unlike_ones() {
        let like = simulated_ratio(&[0.01; 30]);
        let unlike =
            simulated_ratio(&(0..30).map(|step| 0.002 * 100f64.powf(f64::from(step) / 29.0)).collect::<Vec<_>>());
        println!("like {like:.2}, unlike {unlike:.2}");
        assert!((0.9..1.1).contains(&like), "{like}");
        assert!((0.3..1.0).contains(&unlike), "{unlike}");
    }
}
