//! One line of the list, and the rules that it has to keep.

use std::fmt;

use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::Date;

use super::pattern::{Pattern, split};
use crate::report::Test;

/// How far ahead an entry's date may be.
pub const MAX_DAYS_AHEAD: i32 = 90;

pub(super) const COLUMNS: usize = 6;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Counted from 1.
    pub line: usize,
    pub test: Pattern,
    pub cells: Vec<Pattern>,
    pub failures: Failures,
    pub ticket: String,
    /// The last day on which it holds, in UTC.
    pub expires: Date,
    pub reason: String,
}

/// The ways of failing that an entry excuses.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Failures {
    Any,
    Fingerprints(Vec<String>),
}

/// A rule that a line breaks, whatever the day.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EntryError {
    #[error("the line has {0} of the six columns: test | cells | failure | ticket | expires | reason")]
    Columns(usize),
    #[error("the test is missing")]
    NoTest,
    #[error("the pattern matches nearly every test; name a test, a class or a package")]
    TooBroad,
    #[error("a cell is missing; write * for every cell")]
    NoCell,
    #[error("`{0}` is no fingerprint; copy one from flakeward's output, or write * alone for any failure")]
    BadFingerprint(String),
    #[error("there is no ticket; give its number or link, such as SHOP-412 or #97")]
    NoTicket,
    #[error("`{0}` is no date; write it as YYYY-MM-DD")]
    BadDate(String),
}

impl Entry {
    /// Reads a line, or gives every rule that it breaks.
    pub fn parse(line: usize, text: &str) -> Result<Self, Vec<EntryError>> {
        let columns = split(text, '|', COLUMNS).into_iter().map(str::trim).collect_vec();
        let [test, cells, failures, ticket, expires, reason] = columns[..] else {
            return Err(vec![EntryError::Columns(columns.len())]);
        };
        match (
            parse_test(test),
            parse_cells(cells),
            Failures::parse(failures),
            parse_ticket(ticket),
            parse_date(expires),
        ) {
            (Ok(test), Ok(cells), Ok(failures), Ok(ticket), Ok(expires)) => {
                Ok(Self { line, test, cells, failures, ticket, expires, reason: reason.to_owned() })
            }
            (test, cells, failures, ticket, expires) => {
                Err([test.err(), cells.err(), failures.err(), ticket.err(), expires.err()]
                    .into_iter()
                    .flatten()
                    .collect())
            }
        }
    }

    /// This entry as the list would read it back. Whatever is written has to pass the rules of a line that was typed.
    pub fn checked(&self) -> Result<Self, Vec<EntryError>> {
        Self::parse(0, &self.to_string())
    }

    pub fn has_expired(&self, today: Date) -> bool {
        self.expires < today
    }

    pub fn ends_too_late(&self, today: Date) -> bool {
        self.expires > today.saturating_add(MAX_DAYS_AHEAD.days())
    }

    pub fn names(&self, test: &Test) -> bool {
        self.test.names(test)
    }

    pub fn holds_in(&self, cell: &str) -> bool {
        self.cells.iter().any(|pattern| pattern.matches_cell(cell))
    }

    /// What it excuses. Renewing it, or giving it another ticket, does not change this.
    pub fn scope(&self) -> String {
        self.columns()[..3].join(" | ")
    }

    /// The columns as the list spells them.
    pub(super) fn columns(&self) -> [String; COLUMNS] {
        [
            self.test.to_string(),
            self.cells.iter().map(|cell| cell.to_string().replace(',', "\\,")).join(", "),
            self.failures.to_string(),
            self.ticket.clone(),
            self.expires.to_string(),
            self.reason.clone(),
        ]
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.columns().join(" | ").trim_end())
    }
}

impl Failures {
    fn parse(text: &str) -> Result<Self, EntryError> {
        if text == "*" {
            return Ok(Self::Any);
        }
        let fingerprint = |text: &str| {
            let lowercase = text.to_ascii_lowercase();
            let is_valid =
                lowercase.strip_prefix('v').and_then(|rest| rest.split_once('-')).is_some_and(|(version, hash)| {
                    version.parse::<u32>().is_ok() && !hash.is_empty() && hash.chars().all(|c| c.is_ascii_hexdigit())
                });
            is_valid.then_some(lowercase).ok_or_else(|| EntryError::BadFingerprint(text.to_owned()))
        };
        text.split(',').map(str::trim).map(fingerprint).try_collect().map(Self::Fingerprints)
    }

    /// Whether it has any of these.
    pub fn include(&self, fingerprints: impl IntoIterator<Item: AsRef<str>>) -> bool {
        match self {
            Self::Any => true,
            Self::Fingerprints(listed) => {
                fingerprints.into_iter().any(|it| listed.iter().any(|listed| listed == it.as_ref()))
            }
        }
    }
}

impl fmt::Display for Failures {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => out.write_str("*"),
            Self::Fingerprints(listed) => out.write_str(&listed.join(", ")),
        }
    }
}

fn parse_test(text: &str) -> Result<Pattern, EntryError> {
    match Pattern::parse(text) {
        _ if text.is_empty() => Err(EntryError::NoTest),
        pattern if pattern.matches_nearly_every_test() => Err(EntryError::TooBroad),
        pattern => Ok(pattern),
    }
}

pub fn parse_cells(text: &str) -> Result<Vec<Pattern>, EntryError> {
    let cells = split(text, ',', usize::MAX).into_iter().map(str::trim);
    cells.map(|cell| if cell.is_empty() { Err(EntryError::NoCell) } else { Ok(Pattern::parse(cell)) }).collect()
}

/// Every tracker numbers or links its tickets, and no stand-in (`TODO`, `none`, the placeholder) does either.
fn parse_ticket(text: &str) -> Result<String, EntryError> {
    let is_ticket = text.contains(|c: char| c.is_ascii_digit()) || text.contains("://");
    is_ticket.then(|| text.to_owned()).ok_or(EntryError::NoTicket)
}

fn parse_date(text: &str) -> Result<Date, EntryError> {
    text.parse().map_err(|_| EntryError::BadDate(text.to_owned()))
}
