//! Seeded simulations of whole trials.

use super::*;

const TRIALS: u32 = 4_000;

#[derive(Default)]
struct Outcomes {
    cleared: f64,
    introduced: f64,
    /// Means, without the first run.
    runs: f64,
    whole_runs: f64,
    most_whole_runs: u32,
}

/// The rates are percentages, of a failure that strikes alike in every scope.
fn simulate(prior: Prior, base_rate: u32, change_rate: u32, base: BaseState) -> Outcomes {
    let (mut dice, mut sum) = (fastrand::Rng::with_seed(7), Outcomes::default());
    let one = 1.0 / f64::from(TRIALS);
    for _ in 0..TRIALS {
        let (mut counts, mut whole_runs) = (Counts { prior, base_has_every_way: true, ..Counts::default() }, 0);
        let step = loop {
            let scope = match counts.next(base) {
                Step::Change(scope) => {
                    let failed = dice.u32(..100) < change_rate;
                    counts.change.add(failed);
                    counts.passed_whole |= scope == Scope::Whole && !failed;
                    counts.came_back_in = counts.came_back_in.into_iter().chain(failed.then_some(scope)).min();
                    scope
                }
                Step::Base(scope) => {
                    counts.base.add(dice.u32(..100) < base_rate);
                    scope
                }
                end => break end,
            };
            whole_runs += u32::from(scope == Scope::Whole);
        };
        sum.cleared += one * f64::from(step == Step::Found(TrialFinding::Flaky));
        sum.introduced += one * f64::from(step == Step::Found(TrialFinding::Introduced));
        sum.runs += one * f64::from(counts.change.runs + counts.base.runs);
        sum.whole_runs += one * f64::from(whole_runs);
        sum.most_whole_runs = sum.most_whole_runs.max(whole_runs);
    }
    sum
}

#[test]
fn the_bounds_hold_over_a_grid_of_rates() {
    for prior in [Prior::FirstSighting, Prior::Known, Prior::Listed] {
        for rate in [0, 1, 2, 3, 5, 8, 10] {
            let flake = simulate(prior, rate, rate, BaseState::Usable);
            assert!(flake.cleared >= 0.9, "{prior:?} at {rate}%: {}", flake.cleared);
        }
        for (base, change) in itertools::iproduct!([0, 2, 5, 10], [30, 40, 60, 90, 100]) {
            for state in [BaseState::Usable, BaseState::Unusable] {
                let cleared = simulate(prior, base, change, state).cleared;
                assert!(
                    cleared <= if change == 100 { 0.0 } else { 0.05 },
                    "{prior:?}, {base}% to {change}%: {cleared}"
                );
            }
        }
    }
}

#[test]
fn a_steady_bug_and_a_known_flake_are_cheap() {
    for base in [0, 10, 100] {
        assert_eq!(simulate(Prior::FirstSighting, base, 100, BaseState::Usable).most_whole_runs, 4);
    }
    assert!(simulate(Prior::Known, 10, 10, BaseState::Usable).whole_runs < 1.2);
    assert!(simulate(Prior::Listed, 10, 100, BaseState::Usable).introduced > 0.99);
}

#[test]
fn the_base_has_to_fail_twice_and_in_every_way() {
    let came_back = Counts { passed_whole: true, change: Count { failures: 1, runs: 17 }, ..Counts::default() };
    let after = |failures, base_has_every_way| {
        Counts { base: Count { failures, runs: 9 }, base_has_every_way, ..came_back }.next(BaseState::Usable)
    };
    assert_eq!(after(2, true), Step::Found(TrialFinding::Flaky));
    assert_eq!([after(1, true), after(2, false)], [Step::Base(Scope::Neighbours); 2]);
    assert_eq!(
        Counts { base_unlike: 3, ..came_back }.next(BaseState::Usable),
        Step::GiveUp(Obstacle::BaseFailsOtherwise)
    );
}

#[test]
fn passing_alone_clears_nothing_and_a_fresh_set_up_ends_the_changes_repeats() {
    let never_whole = Counts { change: Count { failures: 0, runs: 50 }, ..Counts::default() };
    assert_eq!(never_whole.next(BaseState::Usable), Step::GiveUp(Obstacle::NeverPassedWhole));
    assert_eq!(Counts::default().next(BaseState::SetUpAfresh), Step::GiveUp(Obstacle::TooClose));
}

#[test]
fn the_manual_has_the_simulations_figures() {
    let first = [(1, 1), (5, 5), (10, 10), (0, 10), (0, 30), (10, 30), (0, 60), (0, 100), (100, 100)]
        .map(|rates| (Prior::FirstSighting, rates));
    let known = [(5, 5), (10, 10), (10, 30), (10, 100)].map(|rates| (Prior::Known, rates));
    let row = |(prior, (base, change)): (Prior, (u32, u32))| {
        let Outcomes { cleared, introduced, runs, whole_runs, .. } = simulate(prior, base, change, BaseState::Usable);
        let (history, [cleared, introduced]) =
            (if prior == Prior::Known { "Known" } else { "None" }, [cleared, introduced].map(|share| share * 100.0));
        format!(
            "| {history} | {base}% | {change}% | {cleared:.1}% | {introduced:.1}% | {runs:.0} | {whole_runs:.1} |\n"
        )
    };
    let table: String = first.into_iter().chain(known).map(row).collect();
    assert!(include_str!("../../../docs/accuracy.md").contains(&table), "{table}");
}
