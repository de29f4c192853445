//! Changes to the quarantine list: what may be proposed, and which of a change's own entries count.

use itertools::Itertools;
use jiff::civil::Date;
use xxhash_rust::xxh3::xxh3_64;

use crate::fingerprint::Fingerprint;
use crate::incident::IncidentId;
use crate::judgement::{JudgedFailure, Judgement};
use crate::policy::Rule;
use crate::quarantine::{Entry, Failures, List, Pattern};

#[derive(Debug, Clone, PartialEq)]
pub struct NewEntry {
    pub entry: Entry,
    /// Its ticket is this incident's issue, which may have yet to be opened. Without one it is dropped.
    pub ticket_of: Option<IncidentId>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ListChange {
    /// With a `cap` they are automatic, and stop at that many entries in all, or where a person has declined them.
    Add {
        entries: Vec<Entry>,
        cap: Option<usize>,
    },
    /// Takes out these entries, unless a person has declined that.
    Release(Vec<Entry>),
    /// Takes out the entries that name just these tests and failures.
    Withdraw(Vec<(String, Fingerprint)>),
    Replace {
        old: Selection,
        new: Vec<Entry>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Selection {
    /// As the list spells it, or its exact id.
    Test(String),
    Tickets(Vec<String>),
    /// See [`Entry::scope`].
    Scope(String),
}

impl Selection {
    pub fn includes(&self, entry: &Entry) -> bool {
        match self {
            Self::Test(test) => [Pattern::parse(test), Pattern::exact(test)].contains(&entry.test),
            Self::Tickets(tickets) => tickets.contains(&entry.ticket),
            Self::Scope(scope) => entry.scope() == *scope,
        }
    }
}

impl ListChange {
    /// `declined` has the [`change_key`] of what people have turned down.
    pub fn applied_to(&self, list: &List, declined: &[String], today: Date) -> List {
        let without = |goes: &dyn Fn(&Entry) -> bool| {
            list.without(&list.entries().iter().filter(|entry| goes(entry)).map(|entry| entry.line).collect_vec())
        };
        match self {
            Self::Add { entries, cap } => entries.iter().fold(list.clone(), |list, entry| {
                let added = with_entry(&list, entry, today);
                let fits = |cap| added.entries().len() <= list.entries().len().max(cap);
                if cap.is_none_or(|cap| fits(cap) && !declined.contains(&change_key('+', entry))) {
                    added
                } else {
                    list
                }
            }),
            Self::Release(entries) => {
                let keys = entries
                    .iter()
                    .map(|entry| change_key('-', entry))
                    .filter(|key| !declined.contains(key))
                    .collect_vec();
                without(&|entry| keys.contains(&change_key('-', entry)))
            }
            Self::Withdraw(failures) => without(&|entry| {
                failures.iter().any(|(test, fingerprint)| {
                    entry.test == Pattern::exact(test) && entry.failures.include([fingerprint])
                })
            }),
            Self::Replace { old, new } => {
                new.iter().fold(without(&|entry| old.includes(entry)), |list, entry| list.with(entry))
            }
        }
    }
}

/// Names an addition (`+`) or a removal (`-`), whatever its ticket and date.
pub fn change_key(sign: char, entry: &Entry) -> String {
    format!("{sign}{:08x}", xxh3_64(format!("{}|{}", entry.test, entry.failures).as_bytes()) >> 32)
}

/// The entries of `list` that `other` lacks.
pub fn only_in<'a>(list: &'a List, other: &List) -> Vec<&'a Entry> {
    let others = other.entries().iter().map(Entry::to_string).collect_vec();
    list.entries().iter().filter(|entry| !others.contains(&entry.to_string())).collect()
}

/// Adds `entry`. Where its failure is listed already, that line gains the cells and keeps its date.
fn with_entry(list: &List, entry: &Entry, today: Date) -> List {
    let is_alike = |other: &&Entry| (&other.test, &other.failures) == (&entry.test, &entry.failures);
    match list.entries().iter().filter(is_alike).max_by_key(|other| other.expires) {
        None => list.with(entry),
        Some(old) if old.has_expired(today) => list.without(&[old.line]).with(entry),
        Some(old) if old.holds_in("") || entry.cells.iter().all(|cell| old.cells.contains(cell)) => list.clone(),
        Some(old) => {
            let cells =
                old.cells.iter().filter(|_| !entry.holds_in("")).chain(&entry.cells).unique().cloned().collect();
            list.without(&[old.line]).with(&Entry { cells, ..old.clone() })
        }
    }
}

/// `base`, with what turned `before` into `after`. That goes by entry and not by line, so edits never conflict.
pub fn rebased(base: &List, before: &List, after: &List, today: Date) -> List {
    let removed = only_in(before, after).into_iter().map(Entry::to_string).collect_vec();
    let removed = base.entries().iter().filter(|entry| removed.contains(&entry.to_string())).collect_vec();
    let added = only_in(after, before).into_iter().filter(|entry| !entry.has_expired(today));
    added.fold(base.without(&removed.iter().map(|entry| entry.line).collect_vec()), |list, entry| {
        // A renewal is no news, and must not be folded into a line for the same failure in other cells.
        let is_renewal = removed.iter().any(|old| old.scope() == entry.scope());
        if is_renewal { list.with(entry) } else { with_entry(&list, entry, today) }
    })
}

/// One entry for each test. A test's line names every way in which it comes and goes; these name only the ones given.
pub fn entries_for<'a>(failures: impl Iterator<Item = &'a JudgedFailure>) -> Vec<Entry> {
    let entry = |alike: Vec<&JudgedFailure>| {
        let fingerprints = alike.iter().map(|failure| failure.fingerprint.to_string()).sorted().dedup().collect();
        Some(Entry { failures: Failures::Fingerprints(fingerprints), ..alike.iter().find_map(|it| it.entry.clone())? })
    };
    let by_test = failures.into_group_map_by(|failure| &failure.test).into_iter().sorted_by_key(|(test, _)| *test);
    by_test.filter_map(|(_, alike)| entry(alike)).collect()
}

/// The entries that a change's `own` list adds to the base's, for failures that hold the change back.
pub fn added_by_change(own: &List, base: &List, judgement: &Judgement, today: Date) -> Vec<Entry> {
    let covers_a_failure = |entry: &Entry| {
        judgement.failures().filter(|failure| !failure.lets_through()).any(|failure| {
            entry.test.matches(&failure.test)
                && entry.holds_in(&failure.cell)
                && entry.failures.include(failure.fingerprints())
        })
    };
    only_in(own, base)
        .into_iter()
        .filter(|entry| !entry.has_expired(today) && covers_a_failure(entry))
        .cloned()
        .collect()
}

/// Whether the policy proposed as much as `entry`, in the `pending` list or for this run. Only then does it count
/// before it is merged.
pub fn was_proposed(entry: &Entry, pending: &List, judgement: &Judgement) -> bool {
    let here = entries_for(judgement.failures().filter(|it| it.rule == Rule::Flake));
    let here = here.into_iter().filter_map(|it| Entry { ticket: entry.ticket.clone(), ..it }.checked().ok());
    pending.entries().iter().cloned().chain(here).any(|proposed| is_within(entry, &proposed))
}

/// Whether `entry` excuses nothing that `bound` does not.
fn is_within(entry: &Entry, bound: &Entry) -> bool {
    let same_failures = match &entry.failures {
        Failures::Any => bound.failures == Failures::Any,
        Failures::Fingerprints(listed) => listed.iter().all(|fingerprint| bound.failures.include([fingerprint])),
    };
    let same_cells = bound.holds_in("") || entry.cells.iter().all(|cell| bound.cells.contains(cell));
    entry.test == bound.test && same_failures && same_cells && entry.expires <= bound.expires
}
