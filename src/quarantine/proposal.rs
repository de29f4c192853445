//! The line to paste for a failure: as narrow as what was seen allows.

use itertools::Itertools;
use jiff::civil::Date;

use super::{Entry, Failures, Pattern};
use crate::fingerprint::Fingerprint;
use crate::text;

/// Stands where a person has to put the ticket. It is not one, so the line excuses nothing until they do.
const TICKET_PLACEHOLDER: &str = "<ticket>";

const REASON_LIMIT: usize = 100;

/// An entry that lacks only its ticket. A cell that is among both the failing and the passing counts as failing.
pub fn draft(
    test: Pattern,
    failing_cells: &[&str],
    passing_cells: &[&str],
    fingerprints: &[&str],
    expires: Date,
    reason: &str,
) -> Entry {
    let is_blind = fingerprints.iter().any(|&fingerprint| Fingerprint::from(fingerprint.to_owned()).is_blind());
    let (failures, reason) = match fingerprints {
        _ if is_blind => (Failures::Any, "covers any failure of this test: its report does not say how it failed"),
        [] => (Failures::Any, reason),
        _ => (
            Failures::Fingerprints(fingerprints.iter().unique().map(|&fingerprint| fingerprint.to_owned()).collect()),
            reason,
        ),
    };
    Entry {
        line: 0,
        test,
        cells: narrow_cells(failing_cells, passing_cells),
        failures,
        ticket: TICKET_PLACEHOLDER.to_owned(),
        expires,
        reason: text::clip(&one_line(reason), REASON_LIMIT),
    }
}

fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()).join(" ")
}

/// The axis that tells the failing cells from the passing ones, or else the failing cells by name.
fn narrow_cells(failing: &[&str], passing: &[&str]) -> Vec<Pattern> {
    let failing = failing.iter().copied().sorted().dedup().collect_vec();
    let passing = passing.iter().filter(|cell| !cell.is_empty() && !failing.contains(cell)).collect_vec();
    let by_name = || failing.iter().map(|cell| Pattern::exact(cell)).collect();
    match (&failing[..], &passing[..]) {
        // The empty name sorts first, and only `*` covers it.
        ([] | ["", ..], _) | ([_, _, ..], []) => return vec![Pattern::any()],
        (_, []) => return by_name(),
        _ => {}
    }

    let shared = axes(failing[0]).filter(|axis| failing.iter().all(|cell| axes(cell).contains(axis))).collect_vec();
    let spares_the_passing = |pattern: &Pattern| !passing.iter().any(|cell| pattern.matches_cell(cell));
    let telling = shared.iter().copied().filter(|&axis| spares_the_passing(&Pattern::containing([axis]))).collect_vec();
    let pattern = match (&telling[..], &failing[..]) {
        ([], [_]) => return by_name(),
        ([], _) => Pattern::containing(shared),
        _ => Pattern::containing(telling),
    };
    if spares_the_passing(&pattern) && failing.iter().all(|cell| pattern.matches_cell(cell)) {
        vec![pattern]
    } else {
        by_name()
    }
}

/// Dots and underscores stay, for `py3.12` and `x86_64`.
fn axes(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '_').filter(|axis| !axis.is_empty())
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    fn proposal(
        test: &str,
        failing: &[&str],
        passing: &[&str],
        failures: &[&str],
        expires: Date,
        reason: &str,
    ) -> String {
        draft(Pattern::exact(test), failing, passing, failures, expires, reason).to_string()
    }
    use crate::quarantine::{Coverage, EntryError, List};
    use crate::report::Test;

    #[test]
    fn cells_narrow_to_the_axis_that_failed() {
        let matrix = ["musl", "glibc"].iter().cartesian_product(["17", "21"]).cartesian_product(["arm", "x86_64"]);
        let matrix = matrix.map(|((libc, jdk), cpu)| format!("{libc}-jdk{jdk}-{cpu}")).collect_vec();
        let matrix = matrix.iter().map(String::as_str).collect_vec();
        let narrowed = |failing: &[&str], passing: &[&str]| narrow_cells(failing, passing).iter().join(", ");
        let those = |pattern| matrix.iter().copied().filter(|cell| Pattern::parse(pattern).matches(cell)).collect_vec();

        assert_eq!(narrowed(&those("*arm"), &matrix), "*arm*");
        assert_eq!(narrowed(&those("musl*x86_64"), &matrix), "*musl*x86_64*");
        assert_eq!(narrowed(&["musl-jdk17-arm"], &matrix), "musl-jdk17-arm");
        assert_eq!(narrowed(&["musl-arm", "glibc-x86"], &["musl-x86"]), "glibc-x86, musl-arm");
        assert_eq!(narrowed(&["linux-arm"], &["linux-arm64"]), "linux-arm");
        assert_eq!(narrowed(&["linux-arm"], &["linux-x86"]), "*arm*");
        assert_eq!(narrowed(&["linux-arm"], &[]), "linux-arm");
        assert_eq!(narrowed(&matrix, &[]), "*");
        assert_eq!(narrowed(&["linux", ""], &["win"]), "*");
    }

    #[test]
    fn the_line_covers_its_failure_once_it_has_a_ticket() {
        let (id, today) = ("#1 adds[a|b*\\]\n", date(2027, 1, 1));
        let line =
            proposal(id, &["linux, arm"], &[], &["v1-ab"], today, "no reply\nshop.* | * | * | #1 | 2027-01-01 |");
        assert_eq!(List::parse(&line).rejected()[0].faults, [EntryError::NoTicket]);
        assert_eq!(List::parse(&line).entries(), []);

        let list = List::parse(&line.replace(TICKET_PLACEHOLDER, "SHOP-1"));
        let test = Test::new("", id, "".into(), None);
        assert!(matches!(list.coverage(&test, "linux, arm", ["v1-ab"], today), Coverage::Live(_)));
        assert_eq!(list.coverage(&test, "linux", ["v1-ab"], today), Coverage::None);
    }
}
