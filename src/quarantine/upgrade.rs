//! Entries with fingerprints of version 1: what they cover, and what they become when renewed.

use itertools::Itertools;

use super::{Entry, Failures, Pattern};
use crate::fingerprint::trace::Trace;
use crate::fingerprint::{Fingerprint, could_be_any_line};
use crate::report::Test;
use crate::results::FailureRecord;

impl Entry {
    pub fn is_outdated(&self) -> bool {
        matches!(&self.failures, Failures::Fingerprints(listed) if listed.iter().any(|it| Fingerprint::from(it.clone()).is_outdated()))
    }

    /// Version 1 gave every test of `node --test` the class `test`.
    pub(super) fn named_in_version_1(&self, test: &Test) -> bool {
        self.is_outdated() && self.test == Pattern::exact(&format!("test.{}", test.name()))
    }

    /// An old fingerprint stays unless `seen` shows which failure it was made for. It may stand for several
    /// statements, and the one that failed last may be a bug.
    pub fn upgraded(&self, seen: &[FailureRecord]) -> Self {
        self.replaced(seen, |it| {
            !could_be_any_line(&Trace::parse(&it.text)) || it.recovered && !it.text.statement.is_empty()
        })
    }

    /// What it would become if the one statement that was seen to fail is the flake.
    pub fn offered(&self, seen: &[FailureRecord]) -> Option<Self> {
        Some(self.replaced(seen, |_| true)).filter(|offer| offer != self)
    }

    fn replaced(&self, seen: &[FailureRecord], is_sure: impl Fn(&FailureRecord) -> bool) -> Self {
        let Failures::Fingerprints(listed) = &self.failures else { return self.clone() };
        let upgrade = |old: &String| {
            let old = Fingerprint::from(old.clone());
            let own = || seen.iter().filter(|failure| old.is_outdated() && self.names(&failure.test));
            let mut current =
                own().filter(|it| it.aliases.contains(&old)).map(|it| (it.fingerprint.clone(), it)).collect_vec();
            if current.is_empty() {
                current.extend(
                    own().filter(|it| it.fingerprint == old).find_map(|it| Some((old.successor(&it.text)?, it))),
                );
            }
            let agreed = current.iter().map(|(fingerprint, _)| fingerprint).all_equal_value().ok();
            agreed.filter(|_| current.iter().any(|(_, it)| is_sure(it))).unwrap_or(&old).to_string()
        };
        Self { failures: Failures::Fingerprints(listed.iter().map(upgrade).unique().collect()), ..self.clone() }
    }
}
