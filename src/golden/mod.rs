//! Labelled failures, and what they show of a classifier: its score, and the thresholds it has earned.

pub mod calibrate;
pub mod case;
pub mod eval;
pub mod evaluation;
pub mod fit;
pub mod label;
pub mod queue;
pub mod render;
pub mod score;
pub mod set;
mod share;

use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The first item of each group, then the second of each, and so on.
fn in_turns<T, G: Hash + Eq>(items: impl Iterator<Item = T>, group: impl Fn(&T) -> G) -> impl Iterator<Item = T> {
    let mut turns = FxHashMap::<G, usize>::default();
    let numbered = items.map(|item| (*turns.entry(group(&item)).and_modify(|turn| *turn += 1).or_default(), item));
    numbered.sorted_by_key(|(turn, _)| *turn).map(|(_, item)| item)
}
