//! Test reports, whatever wrote them, as one model.
//!
//! Reading never fails. What is missing, cut off or malformed becomes a [`Problem`] beside whatever could be read.

mod archive;
mod copies;
mod error;
mod failure;
mod find;
mod formats;
mod identity;
mod input;
mod limits;
mod model;
mod problem;
mod record;
mod retries;
mod size;
mod source;
mod xml;

use std::cell::Cell;
use std::io::Cursor;
use std::path::PathBuf;

pub use find::{Found, FoundFile, find};
pub use model::{Failure, Outcome, Report, Test, TestResult, Written};
pub use problem::{Problem, ProblemKind};
pub use size::Size;
use source::Source;

/// Reads every report that these files, folders, globs and zips hold, in parallel and in a fixed order.
pub fn read(paths: &[PathBuf]) -> Vec<Report> {
    find(paths).read()
}

/// Reads one report, or a zip of them, from memory. What has no room there is a problem.
pub fn read_bytes(origin: &str, bytes: &[u8]) -> Vec<Report> {
    let room = Cell::new(limits::RECEIVED_RESULTS_BYTES);
    let source = Source { origin, named: true, size: bytes.len() as u64, room: Some(&room) };
    let mut reports = source.read(Cursor::new(bytes));
    copies::drop_testng_copies(&mut reports);
    reports
}
