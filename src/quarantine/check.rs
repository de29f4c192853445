//! Everything that is wrong with a list, found in one pass.

use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::Date;
use serde::Serialize;

use super::{Entry, Failures, List, MAX_DAYS_AHEAD, Pattern};

const WARNING_DAYS: i32 = 3;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub line: usize,
    pub test: String,
    pub severity: Severity,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl List {
    /// In line order. `cells` are the legs of the build matrix; empty when they are not known.
    pub fn check(&self, cells: &[String], today: Date) -> Vec<Diagnostic> {
        let malformed = self.rejected().iter().flat_map(|rejected| {
            rejected.faults.iter().map(|fault| Diagnostic {
                line: rejected.line,
                test: rejected.test.clone(),
                severity: Severity::Error,
                message: fault.to_string(),
            })
        });
        let unsound = self.entries().iter().enumerate().flat_map(|(index, entry)| {
            let unknown = |glob| format!("`{glob}` matches none of the configured cells ({})", cells.join(", "));
            let errors = entry.unknown_cells(cells).map(unknown).chain(overlap(entry, &self.entries()[..index], cells));
            let found = errors.map(|message| (Severity::Error, message)).chain(check_date(entry.expires, today));
            found.map(|(severity, message)| Diagnostic {
                line: entry.line,
                test: entry.test.to_string(),
                severity,
                message,
            })
        });
        malformed.chain(unsound).sorted_by_key(|finding| finding.line).collect()
    }
}

impl Entry {
    /// Its cell patterns that match none of `cells`, where those are known.
    pub fn unknown_cells(&self, cells: &[String]) -> impl Iterator<Item = &Pattern> {
        self.cells.iter().filter(|glob| !cells.is_empty() && !cells.iter().any(|cell| glob.matches_cell(cell)))
    }

    /// Whether one failure could fall under both. With `cells` known, only those count.
    pub fn overlaps(&self, other: &Self, cells: &[String]) -> bool {
        let share_a_cell = || match cells {
            [] => {
                self.cells.iter().cartesian_product(&other.cells).any(|(a, b)| a.lowercase().overlaps(&b.lowercase()))
            }
            _ => cells.iter().any(|cell| self.holds_in(cell) && other.holds_in(cell)),
        };
        let share_a_failure = || match &self.failures {
            Failures::Any => true,
            Failures::Fingerprints(listed) => other.failures.include(listed),
        };
        self.test.overlaps(&other.test) && share_a_failure() && share_a_cell()
    }
}

pub(super) fn check_date(expires: Date, today: Date) -> Option<(Severity, String)> {
    let latest = today.saturating_add(MAX_DAYS_AHEAD.days());
    if expires < today {
        Some((Severity::Error, format!("expired on {expires}; remove it if the test is fixed, or renew it")))
    } else if expires > latest {
        Some((
            Severity::Error,
            format!("{expires} is more than {MAX_DAYS_AHEAD} days ahead; the latest date is {latest}"),
        ))
    } else {
        (expires <= today.saturating_add(WARNING_DAYS.days()))
            .then(|| (Severity::Warning, format!("expires on {expires}")))
    }
}

fn overlap(entry: &Entry, earlier: &[Entry], cells: &[String]) -> Option<String> {
    let other = earlier.iter().find(|other| entry.overlaps(other, cells))?;
    Some(if (&entry.test, &entry.cells, &entry.failures) == (&other.test, &other.cells, &other.failures) {
        format!("duplicates line {}; keep one of them", other.line)
    } else {
        format!("overlaps line {}, so that one could outlive the other; join them, or narrow one", other.line)
    })
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    fn found(list: &str, cells: &[&str]) -> Vec<String> {
        let cells = cells.iter().map(|cell| cell.to_string()).collect_vec();
        let findings = List::parse(list).check(&cells, date(2027, 1, 1));
        findings.iter().map(|it| format!("{} {} {}: {}", it.line, it.severity, it.test, it.message)).collect()
    }

    #[test]
    fn every_fault_is_found_at_once() {
        let list = "# header\n\
            a.Expired | * | * | #1 | 2026-12-31 |\n\
            a.Today | * | * | #1 | 2027-01-01 |\n\
            a.Soon | * | * | #1 | 2027-01-04 |\n\
            a.Fine | * | * | #1 | 2027-01-05 |\n\
            a.Last | * | * | #1 | 2027-04-01 |\n\
            a.Late | * | * | #1 | 2027-04-02 |\n\
            a.Twice | * | * | | soon |\n\
            a.Short | *\n\
            a.Fine | * | * | #2 | 2027-01-09 |\n\
            a.Typo | linux, widnows | * | #1 | 2027-01-09 |\n";
        insta::assert_snapshot!(found(list, &["linux", "windows"]).join("\n"), @r"
        2 error a.Expired: expired on 2026-12-31; remove it if the test is fixed, or renew it
        3 warning a.Today: expires on 2027-01-01
        4 warning a.Soon: expires on 2027-01-04
        7 error a.Late: 2027-04-02 is more than 90 days ahead; the latest date is 2027-04-01
        8 error a.Twice: there is no ticket; give its number or link, such as SHOP-412 or #97
        8 error a.Twice: `soon` is no date; write it as YYYY-MM-DD
        9 error a.Short: the line has 2 of the six columns: test | cells | failure | ticket | expires | reason
        10 error a.Fine: duplicates line 5; keep one of them
        11 error a.Typo: `widnows` matches none of the configured cells (linux, windows)
        ");
    }

    #[test]
    fn entries_overlap_when_test_cell_and_failure_all_can() {
        let matrix = ["linux-arm", "win-amd64"];
        for (one, other, cells, overlap) in [
            ("a.B.c | linux-* | *", "a.B.c | win-* | *", &[][..], false),
            ("a.B.c | linux-* | *", "a.B.c | *-amd64 | *", &[], true),
            ("a.B.c | linux-* | *", "a.B.c | *-amd64 | *", &matrix, false),
            ("a.B.c | linux-* | *", "a.B.c | *-arm | *", &matrix, true),
            ("a.B.c | * | v1-aa", "a.B.* | * | *", &[], true),
            ("a.B.c | * | v1-aa", "a.B.c | * | v1-bb", &[], false),
            ("a.B.c | * | *", "a.B.d | * | *", &[], false),
        ] {
            let list = format!("{one} | #1 | 2027-01-09 |\n{other} | #1 | 2027-01-09 |");
            assert_eq!(found(&list, cells).len(), usize::from(overlap), "{list}");
        }
    }
}
