//! From one file's bytes to its reports.

use std::cell::Cell;
use std::io::{Read, Seek};
use std::path::Path;

use super::error::ReadError;
use super::input::Input;
use super::{Report, archive, formats, limits};

/// Enough for a zip's signature or an XML declaration.
const HEAD_BYTES: u64 = 256;

/// A file on disk, in memory or in a zip.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub origin: &'a str,
    /// What the user named must be a report. What was merely found need not be.
    pub named: bool,
    pub size: u64,
    /// How many more bytes the results may take, shared by all the files of a zip.
    pub room: Option<&'a Cell<usize>>,
}

impl Source<'_> {
    pub fn read(self, mut bytes: impl Read + Seek) -> Vec<Report> {
        let reports = head(&mut bytes).and_then(|head| {
            if self.is_zip(&head) {
                archive::read(self, bytes)
            } else {
                Ok(self.read_report(&head, bytes).into_iter().collect())
            }
        });
        reports.unwrap_or_else(|fault| vec![Report::unreadable(self.origin, fault)])
    }

    /// A jar or a wheel is a zip too, so one that was merely found must be called a zip.
    pub fn is_zip(self, head: &[u8]) -> bool {
        if self.has_extension(&["zip"]) {
            b"PK".starts_with(&head[..head.len().min(2)])
        } else {
            self.named && head.starts_with(b"PK")
        }
    }

    pub fn read_report(self, head: &[u8], rest: impl Read) -> Option<Report> {
        let mut report = Report { room: self.room.map(Cell::get), ..Report::new(self.origin) };
        // Only a pipe, whose size is unknown, can reach this limit; it then reads as cut off.
        let input = Input::new(head, rest.take(limits::REPORT_BYTES));
        match formats::read(self, input, &mut report) {
            Ok(()) => {}
            Err(ReadError::NotAReport) if !self.must_be_report() => return None,
            Err(fault) => report.add_unreadable(fault),
        }
        if let Some((shared, left)) = self.room.zip(report.room.take()) {
            shared.set(left);
        }
        Some(report)
    }

    /// Whether its name leaves no doubt, so that any other content is damage.
    fn must_be_report(self) -> bool {
        let name = self.origin.rsplit(['/', '\\']).next().unwrap_or_default();
        self.named || self.has_extension(&["trx", "zip"]) || (name.starts_with("TEST-") && self.has_extension(&["xml"]))
    }

    /// Whether to take this for a report when too little of it was written to tell by its content.
    pub fn should_be_report(self) -> bool {
        self.named || self.has_extension(&["xml", "trx", "json", "jsonl", "ndjson"])
    }

    pub fn check_size(self) -> Result<(), ReadError> {
        if self.size > limits::REPORT_BYTES { Err(ReadError::TooLarge) } else { Ok(()) }
    }

    fn has_extension(self, extensions: &[&str]) -> bool {
        let extension = Path::new(self.origin).extension().unwrap_or_default();
        extensions.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted))
    }
}

pub fn head(bytes: &mut impl Read) -> Result<Vec<u8>, ReadError> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    bytes.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}
