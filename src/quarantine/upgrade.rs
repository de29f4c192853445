//! Entries with fingerprints of version 1: what they cover, and what they become when renewed.

use itertools::Itertools;

use super::{Entry, Failures, Pattern};
use crate::fingerprint::Fingerprint;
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

    /// An old fingerprint stays where `seen` does not show it, or shows that it stood for several failures.
    pub fn upgraded(&self, seen: &[FailureRecord]) -> Self {
        let Failures::Fingerprints(listed) = &self.failures else { return self.clone() };
        let upgrade = |old: &String| {
            let old = Fingerprint::from(old.clone());
            let own = || seen.iter().filter(|failure| old.is_outdated() && self.names(&failure.test));
            let mut current =
                own().filter(|it| it.aliases.contains(&old)).map(|it| it.fingerprint.clone()).collect_vec();
            if current.is_empty() {
                current.extend(own().filter(|it| it.fingerprint == old).find_map(|it| old.successor(&it.text)));
            }
            current.into_iter().all_equal_value().unwrap_or(old).to_string()
        };
        Self { failures: Failures::Fingerprints(listed.iter().map(upgrade).unique().collect()), ..self.clone() }
    }
}
