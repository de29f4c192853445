//! Gives each new fingerprint an incident, which it then keeps for good.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Features, IncidentId, cluster};
use crate::fingerprint::Fingerprint;
use crate::fingerprint::trace::Trace;
use crate::report::Test;

/// Failing together is evidence of a shared cause. Failures of different runs lack it, and must be closer.
const ALIKE_ACROSS_RUNS: f32 = 0.8;

/// One way of failing, in the run at hand.
pub struct Signature {
    pub fingerprint: Fingerprint,
    /// With the name of one test that failed this way.
    in_run: Features,
    pub cause: Features,
}

impl Signature {
    pub fn new(fingerprint: Fingerprint, trace: &Trace, test: &Test) -> Self {
        Self { fingerprint, in_run: Features::in_run(trace, test), cause: Features::of_cause(trace) }
    }
}

/// The incident of each signature that is not in `known`. `find_earlier` looks for an earlier run's incident like it.
pub fn assign(
    mut signatures: Vec<&Signature>,
    known: &BTreeMap<Fingerprint, IncidentId>,
    find_earlier: impl Fn(&Signature) -> Option<IncidentId> + Sync,
) -> BTreeMap<Fingerprint, IncidentId> {
    signatures.sort_by_key(|signature| &signature.fingerprint);
    let vectors: Vec<Features> = signatures.iter().map(|signature| signature.in_run.clone()).collect();
    let place = |group: Vec<usize>| {
        let members = || group.iter().map(|&index| signatures[index]);
        let incident = members()
            .find_map(|member| known.get(&member.fingerprint).cloned())
            .or_else(|| members().find_map(&find_earlier))
            .unwrap_or_else(|| IncidentId::founded_by(&signatures[group[0]].fingerprint));
        let new_failures = members().filter(|member| !known.contains_key(&member.fingerprint));
        new_failures.map(|member| (member.fingerprint.clone(), incident.clone())).collect::<Vec<_>>()
    };
    cluster(&vectors).into_par_iter().flat_map_iter(place).collect()
}

/// The earlier failure whose cause is most like this one, if any is like enough.
pub fn closest<'a, T>(cause: &Features, earlier: impl IntoIterator<Item = (&'a Features, T)>) -> Option<(f32, T)> {
    let scored = earlier.into_iter().map(|(features, found)| (cause.similarity(features), found));
    scored.filter(|(similarity, _)| *similarity >= ALIKE_ACROSS_RUNS).max_by(|a, b| a.0.total_cmp(&b.0))
}
