//! The list as a whole, and the one question that the policy asks of it.

use jiff::civil::Date;

use super::entry::{Entry, EntryError};
use super::pattern::split;
use crate::report::Test;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct List {
    /// The file as it was read, so that an edit changes nothing else.
    text: String,
    entries: Vec<Entry>,
    rejected: Vec<Rejected>,
}

/// A line that breaks a rule, and so excuses nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rejected {
    pub line: usize,
    /// Its first column.
    pub test: String,
    pub faults: Vec<EntryError>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage<'a> {
    Live(&'a Entry),
    /// The latest entry that would cover the failure, had its date not passed.
    Expired(&'a Entry),
    None,
}

impl List {
    pub fn parse(text: &str) -> Self {
        // Classic Mac line ends. Read as one line, the first entry's reason would swallow the rest.
        let text = &text.split("\r\n").map(|piece| piece.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n");
        let mut list = Self { text: text.to_owned(), ..Self::default() };
        for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim)) {
            if text.is_empty() || text.starts_with('#') {
                continue;
            }
            match Entry::parse(line, text) {
                Ok(entry) => list.entries.push(entry),
                Err(faults) => {
                    let test = split(text, '|', 2).first().map_or("", |test| test.trim()).to_owned();
                    list.rejected.push(Rejected { line, test, faults });
                }
            }
        }
        list
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The well-formed entries, whatever their dates.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn rejected(&self) -> &[Rejected] {
        &self.rejected
    }

    /// What the list says of one failure, given its fingerprint and aliases. `cell` is empty when none was given.
    pub fn coverage(
        &self,
        test: &Test,
        cell: &str,
        fingerprints: impl IntoIterator<Item: AsRef<str>> + Clone,
        today: Date,
    ) -> Coverage<'_> {
        let latest = self
            .entries
            .iter()
            .filter(|entry| {
                (entry.names(test) || entry.named_in_version_1(test))
                    && entry.holds_in(cell)
                    && entry.failures.include(fingerprints.clone())
            })
            .filter(|entry| !entry.ends_too_late(today))
            .max_by_key(|entry| entry.expires);
        match latest {
            Some(entry) if entry.has_expired(today) => Coverage::Expired(entry),
            Some(entry) => Coverage::Live(entry),
            None => Coverage::None,
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;
    use proptest::prelude::*;

    use super::*;

    const TODAY: Date = date(2027, 1, 1);

    fn covers(line: &str, (class, name): (&str, &str), cell: &str) -> bool {
        let test = Test::new(class, name, "".into(), None);
        matches!(List::parse(line).coverage(&test, cell, ["v1-ab"], TODAY), Coverage::Live(_))
    }

    #[test]
    fn an_entry_covers_its_own_test_cell_failure_and_days() {
        for (line, covered) in [
            ("shop.Cart.adds | * | * | #1 | 2027-01-01 | last day", true),
            ("shop.Cart.adds | * | * | #1 | 2026-12-31 | day after", false),
            ("shop.Cart.adds | * | * | #1 | 2027-04-01 | 90 days", true),
            ("shop.Cart.adds | * | * | #1 | 2027-04-02 | 91 days", false),
            ("shop.Cart.add | * | * | #1 | 2027-01-09 |", false),
            ("shop.Cart.* | win*, *ARM* | v1-cd, V1-AB | #1 | 2027-01-09 | a | in the reason", true),
            ("shop.Cart.* | win* | * | #1 | 2027-01-09 |", false),
            ("shop.Cart.* | * | v1-abc | #1 | 2027-01-09 |", false),
            ("shop.Cart.* | * | v1-a | #1 | 2027-01-09 |", false),
            ("shop.Cart.* | * | * | https://tracker.example/cart | 2027-01-09 |", true),
            ("\u{feff}  shop.Cart.adds|*|*|#1|2027-01-09|saved on Windows \r\n", true),
            ("# shop.Cart.adds | * | * | #1 | 2027-01-09 |", false),
        ] {
            assert_eq!(covers(line, ("shop.Cart", "adds"), "linux-arm"), covered, "{line}");
        }
    }

    #[test]
    fn a_line_that_breaks_a_rule_is_no_entry() {
        let bad_fingerprint = |text: &str| vec![EntryError::BadFingerprint(text.into())];
        for (line, faults) in [
            ("shop.A | * | * | #1 | 2027-01-09", vec![EntryError::Columns(5)]),
            ("| * | * | #1 | 2027-01-09 |", vec![EntryError::NoTest]),
            ("*.* | * | * | #1 | 2027-01-09 |", vec![EntryError::TooBroad]),
            ("shop.A | a,,b | * | #1 | 2027-01-09 |", vec![EntryError::NoCell]),
            ("shop.A | * | v1-* | #1 | 2027-01-09 |", bad_fingerprint("v1-*")),
            ("shop.A | * | v1- | #1 | 2027-01-09 |", bad_fingerprint("v1-")),
            ("shop.A | * | vx-ab | #1 | 2027-01-09 |", bad_fingerprint("vx-ab")),
            ("shop.A | * | | #1 | 2027-01-09 |", bad_fingerprint("")),
            (
                "shop.A | * | * | TODO | 09/01/2027 |",
                vec![EntryError::NoTicket, EntryError::BadDate("09/01/2027".into())],
            ),
        ] {
            let list = List::parse(line);
            assert_eq!((list.entries(), &list.rejected()[0].faults), (&[][..], &faults), "{line}");
        }
    }

    #[test]
    fn with_no_cell_given_only_a_star_holds() {
        assert!(covers("shop.Cart.adds | * | * | #1 | 2027-01-09 |", ("shop.Cart", "adds"), ""));
        assert!(!covers("shop.Cart.adds | *jdk* | * | #1 | 2027-01-09 |", ("shop.Cart", "adds"), ""));
    }

    #[test]
    fn a_whole_class_has_to_be_named_exactly() {
        assert!(covers("shop.Cart | * | * | #1 | 2027-01-09 |", ("shop.Cart", ""), ""));
        assert!(!covers("shop.Cart* | * | * | #1 | 2027-01-09 |", ("shop.Cart", ""), ""));
    }

    #[test]
    fn the_latest_entry_speaks() {
        let test = Test::new("shop.Cart", "adds", "".into(), None);
        let lines =
            |dates: &[&str]| dates.iter().map(|day| format!("shop.* | * | * | #1 | {day} |\n")).collect::<String>();
        let list = List::parse(&lines(&["2026-11-01", "2026-12-01", "2099-01-01", "2026-10-01"]));
        assert_eq!(list.coverage(&test, "", ["v1-ab"], TODAY), Coverage::Expired(&list.entries()[1]));
        let list = List::parse(&lines(&["2027-01-05", "2026-12-01"]));
        assert_eq!(list.coverage(&test, "", ["v1-ab"], TODAY), Coverage::Live(&list.entries()[0]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(3), ..ProptestConfig::default() })]

        #[test]
        fn an_entry_survives_being_written_and_read(test in r"shop[a#*,\\ ]{0,8}", cells in r"[a*,\\ ]{1,8}", reason in ".{0,8}") {
            for entry in List::parse(&format!("{test} | {cells} | v1-ab,v2-cd | #1 | 2027-01-09 | {reason}")).entries() {
                prop_assert_eq!(Entry::parse(1, &entry.to_string()), Ok(entry.clone()));
            }
        }
    }
}
