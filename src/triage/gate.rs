//! Judges a run by the quarantine list alone, as the test job does: no store, no model.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::civil::Date;
use rayon::prelude::*;

use super::grouping::group;
use super::listing::{self, Proposals, listing};
use super::record::signatures;
use crate::incident::assign;
use crate::judgement::{JudgedFailure, Judgement};
use crate::policy::{Listing, Rule, after_trial, by_list};
use crate::project::Project;
use crate::results::{Run, TestFailure};

struct Listed<'a> {
    failure: &'a TestFailure,
    listing: Listing<'a>,
}

impl AsRef<TestFailure> for Listed<'_> {
    fn as_ref(&self) -> &TestFailure {
        self.failure
    }
}

pub fn gate(run: &Run, project: &Project, today: Date) -> Judgement {
    let Project { list, policy, known, .. } = project;
    let failures = run
        .failures
        .iter()
        .map(|failure| Listed { failure, listing: listing(failure, list, list, today) })
        .collect_vec();
    let is_unlisted = |listing: Listing| !matches!(listing, Listing::Live(_));
    let unlisted = failures.iter().filter(|it| is_unlisted(it.listing));
    let proposals = Proposals::new(run, unlisted.map(|it| (it.failure, &[][..])), today, policy);
    let judge = |&Listed { failure, listing }: &Listed| {
        let rule = by_list(failure, listing);
        let entry = is_unlisted(listing).then(|| proposals.entry(failure)).flatten();
        let near_miss = list.entries().iter().find(|entry| entry.names(&failure.test));
        let reason = match (listing, near_miss) {
            (Listing::Absent, Some(near)) if !near.holds_in(&failure.cell) => {
                format!("line {} of the quarantine list has this test, but for other cells (see --cell)", near.line)
            }
            (Listing::Absent, Some(near)) if !near.failures.include(failure.fingerprints()) => {
                format!("line {} of the quarantine list has this test, but it has failed in another way", near.line)
            }
            _ if matches!(rule, Rule::MadeSteady | Rule::Unsettled) => after_trial(rule, failure),
            _ => listing.reason(rule),
        };
        JudgedFailure { entry, ..JudgedFailure::new(failure, rule, reason) }
    };

    let signed = signatures(&run.failures);
    let incidents = assign(signed.iter().map(|(_, signature)| signature).collect(), &BTreeMap::new(), |_| None);
    let refusal =
        |pattern: &crate::incident::KnownFailure| pattern.refusal(run.failures.iter().map(|failure| &failure.text));
    let (patterns, refusals): (Vec<_>, Vec<_>) =
        known.patterns.iter().map(|pattern| refusal(pattern).map_or(Ok(pattern), Err)).partition_result();
    let groups = group(failures, &incidents, &patterns);

    let incidents = groups.par_iter().map(|group| group.incident(judge)).collect();
    let mut judgement = Judgement::new(run.summary, run.problems.clone(), incidents);
    judgement.notes.extend(listing::notes(list, today).chain(refusals));
    judgement
}
