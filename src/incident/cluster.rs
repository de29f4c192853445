//! Average-linkage clustering over an index, in time that grows with the number of failures and not with its square.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Features;

/// Two groups merge when their members are this alike on average.
const ALIKE: f32 = 0.39;
/// Two groups of several need less: a cause that has struck twice is likelier to strike again.
const LENIENCE: [f32; 3] = [1.0, 1.15, 1.25];

/// A failure is compared with this many others under its heaviest word, and each of this many of its rarest.
const NEIGHBOURS: usize = 8;
const RAREST_WORDS: usize = 8;

/// Groups of indices, each sorted. The same items in the same order always give the same groups.
pub fn cluster(items: &[Features]) -> Vec<Vec<usize>> {
    let mut home: Vec<usize> = (0..items.len()).collect();
    let mut groups: Vec<Group> = items.iter().enumerate().map(Group::of_one).collect();
    for (_, a, b) in close_pairs(items) {
        let (mut small, mut large) = (home[a], home[b]);
        if small == large {
            continue;
        }
        if groups[small].members.len() > groups[large].members.len() {
            (small, large) = (large, small);
        }
        if groups[small].mean_similarity(&groups[large]) * LENIENCE[groups[small].members.len().min(LENIENCE.len()) - 1]
            >= ALIKE
        {
            let absorbed = std::mem::take(&mut groups[small]);
            absorbed.members.iter().for_each(|&member| home[member] = large);
            groups[large].absorb(absorbed);
        }
    }
    let filled = groups.into_iter().filter(|group| !group.members.is_empty());
    filled.map(|group| group.members.into_iter().sorted().collect_vec()).sorted().collect()
}

/// Pairs that are alike, the closest first.
fn close_pairs(items: &[Features]) -> Vec<(f32, usize, usize)> {
    let mut holders = FxHashMap::<u64, Vec<usize>>::default();
    for (index, item) in items.iter().enumerate() {
        item.entries().iter().for_each(|(word, _)| holders.entry(*word).or_default().push(index));
    }
    let pairs_of = |(index, item): (usize, &Features)| {
        let shared = item.entries().iter().filter_map(|(word, weight)| Some((holders.get(word)?, *weight)));
        let shared = shared.filter(|(list, _)| list.len() > 1).sorted_by_key(|(list, _)| list.len()).collect_vec();
        let heaviest = shared.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        // The pieces of one name have the same holders, and would crowd out all else.
        let rarest = shared.iter().unique_by(|(list, _)| (list.len(), list.first(), list.last())).take(RAREST_WORDS);
        let candidates = rarest.chain(heaviest).flat_map(|(list, _)| {
            // The list is read as a ring, so that its last holders have neighbours too.
            let after = list.partition_point(|&holder| holder <= index);
            list[after..].iter().chain(&list[..after - 1]).take(NEIGHBOURS).copied()
        });
        let scored = candidates
            .sorted_unstable()
            .dedup()
            .map(|other| (item.similarity(&items[other]), index.min(other), index.max(other)));
        scored.filter(|pair| pair.0 * LENIENCE[2] >= ALIKE).collect_vec()
    };
    let mut pairs: Vec<_> = items.par_iter().enumerate().flat_map_iter(pairs_of).collect();
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    pairs.dedup();
    pairs
}

#[derive(Default)]
struct Group {
    members: Vec<usize>,
    /// The members' vectors added up: the dot product of two sums is the total similarity of all pairs.
    sum: FxHashMap<u64, f32>,
}

impl Group {
    fn of_one((index, item): (usize, &Features)) -> Self {
        Self { members: vec![index], sum: item.entries().iter().copied().collect() }
    }

    fn mean_similarity(&self, larger: &Self) -> f32 {
        let total: f32 = self.sum.iter().filter_map(|(word, weight)| Some(weight * larger.sum.get(word)?)).sum();
        total / (self.members.len() * larger.members.len()) as f32
    }

    fn absorb(&mut self, other: Self) {
        self.members.extend(other.members);
        other.sum.into_iter().for_each(|(word, weight)| *self.sum.entry(word).or_default() += weight);
    }
}
