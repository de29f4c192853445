//! What the quarantine list says about a run's failures, and the lines that would add them to it.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::calendar::{days_after, utc_date};
use crate::fingerprint::Fingerprint;
use crate::fingerprint::trace::Trace;
use crate::incident::title;
use crate::policy::{Listing, Policy};
use crate::quarantine::health::{TrackRecord, WINDOW};
use crate::quarantine::{Coverage, Entry, List, Pattern, draft};
use crate::results::{FailureRecord, Run, RunInfo, TestFailure};
use crate::store::{RunKey, Session, Store};
use crate::text::clip;

const MAX_REASON_LEN: usize = 60;
const FINGERPRINTS_PER_LINE: usize = 8;
const BASE_KNOWN_DAYS: i32 = 14;

/// Only the base branch's list says that an entry was released: another branch may just be behind. And a change's
/// expired entry may never have been merged, which its base can show if it was being judged about the entry's time.
pub(super) async fn remember(store: &Store, list: &List, key: RunKey, run: &RunInfo) -> Result<()> {
    let today = utc_date(run.at);
    let counts = list.entries().iter().filter(|entry| run.is_on_base() || entry.has_expired(today));
    let entries = counts.map(|entry| (entry.to_string(), entry.expires)).collect_vec();
    if entries.is_empty() && !run.is_on_base() {
        return Ok(());
    }
    let mut session = store.write().await?;
    if run.is_on_base() {
        session.forget_live_entries(run.at).await?;
        session.set_note(&base_judged(run), &today).await?;
        session.remember_entries(&entries).await?;
    } else {
        let seen: Option<Date> = session.note(&base_judged(run)).await?;
        let (own, shared): (Vec<_>, _) =
            entries.into_iter().partition(|(_, expires)| seen >= Some(days_after(*expires, -BASE_KNOWN_DAYS)));
        session.remember_for_branch(key, &run.branch, &own).await?;
        session.remember_entries(&shared).await?;
    }
    session.commit().await
}

/// The topic of the note with the day on which this run's base was last judged.
fn base_judged(run: &RunInfo) -> String {
    format!("last judged {}", run.base)
}

/// The entries that expired recently, whether or not their lines are still there.
pub(super) async fn lapsed(session: &mut Session, run: &RunInfo, policy: &Policy) -> Result<List> {
    let today = utc_date(run.at);
    let since = days_after(today, -i32::from(policy.quarantine.remember_expired_days));
    let mut lines = session.expired_entries(since, today).await?;
    let seen: Option<Date> = session.note(&base_judged(run)).await?;
    lines.extend(session.expired_on_branches(since, today, run, seen).await?);
    Ok(List::parse(&lines.join("\n")))
}

/// How the listed tests have fared lately.
pub async fn track_record(store: &Store, list: &List, now: Timestamp) -> Result<TrackRecord> {
    let mut session = store.read().await?;
    let mut tests = session.failed_tests().await?;
    tests.retain(|(_, test)| list.entries().iter().any(|entry| entry.names(test)));
    let keys = tests.iter().map(|(key, _)| *key).collect_vec();
    Ok(TrackRecord { history: session.history(&keys, now.saturating_sub(WINDOW)?..=now, None).await?, tests })
}

/// The recorded failures of the tests under those entries that have outdated fingerprints.
pub async fn failures_under_outdated(store: &Store, entries: &[Entry]) -> Result<Vec<FailureRecord>> {
    let (mut session, mut failures) = (store.read().await?, Vec::new());
    for (key, test) in session.failed_tests().await? {
        if entries.iter().any(|entry| entry.is_outdated() && entry.names(&test)) {
            failures.extend(session.failures_of_test(key).await?);
        }
    }
    Ok(failures)
}

pub(super) fn listing<'a>(failure: &TestFailure, list: &'a List, lapsed: &List, today: Date) -> Listing<'a> {
    let TestFailure { test, cell, .. } = failure;
    let now = list.coverage(test, cell, failure.fingerprints(), today);
    match (now, lapsed.coverage(test, cell, failure.fingerprints(), today)) {
        (Coverage::Live(entry), _) => Listing::Live(entry),
        (_, Coverage::Expired(entry)) => Listing::Lapsed(entry.expires),
        _ => Listing::Absent,
    }
}

/// One line for a test, with every way and cell in which it is proposed.
pub(super) struct Proposals<'a> {
    lines: FxHashMap<(&'a str, &'a Fingerprint), Entry>,
}

impl<'a> Proposals<'a> {
    /// Each failure comes with the cells that have had it in earlier runs.
    pub fn new(
        run: &Run,
        failures: impl Iterator<Item = (&'a TestFailure, &'a [String])>,
        today: Date,
        policy: &Policy,
    ) -> Self {
        let expires = days_after(today, policy.quarantine.days.into());
        let lines_of_test = |(test, alike): (&'a str, Vec<(&'a TestFailure, &'a [String])>)| {
            let cells = alike.iter().flat_map(|(failure, earlier)| earlier.iter().chain([&failure.cell]));
            let failing = cells.map(String::as_str).sorted().dedup().collect_vec();
            let passing = run.cells.iter().map(String::as_str).filter(|cell| !failing.contains(cell)).collect_vec();
            let reason = clip(&title(&Trace::parse(&alike[0].0.text)), MAX_REASON_LEN);
            let fingerprints = alike.iter().map(|(failure, _)| &failure.fingerprint).sorted().dedup().collect_vec();
            let lines = fingerprints.chunks(FINGERPRINTS_PER_LINE).flat_map(|fingerprints| {
                let names = fingerprints.iter().map(|fingerprint| fingerprint.as_str()).collect_vec();
                let line = draft(Pattern::exact(test), &failing, &passing, &names, expires, &reason);
                fingerprints.iter().map(move |&fingerprint| ((test, fingerprint), line.clone()))
            });
            lines.collect_vec()
        };
        let by_test = failures.into_group_map_by(|(failure, _)| failure.test.id());
        Self { lines: by_test.into_par_iter().flat_map_iter(lines_of_test).collect() }
    }

    pub fn entry(&self, failure: &TestFailure) -> Option<Entry> {
        self.lines.get(&(failure.test.id(), &failure.fingerprint)).cloned()
    }
}

/// An entry that breaks a rule excuses nothing, and whoever wrote it should hear why.
pub(super) fn notes(list: &List, today: Date) -> impl Iterator<Item = String> {
    let too_late = list.entries().iter().filter(|entry| entry.ends_too_late(today)).map(|entry| entry.line);
    let lines = list.rejected().iter().map(|rejected| rejected.line).chain(too_late).sorted().join(", ");
    let note = || {
        format!(
            "the quarantine list has faults that excuse nothing (line {lines}): `flakeward quarantine check` explains"
        )
    };
    (!lines.is_empty()).then(note).into_iter()
}
