//! Why a file could not be read, in words for its user.

use serde_json::error::Category;

use super::limits::{self, MIB};

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("not a test report; give JUnit XML, TRX, NUnit 3, xUnit v2, TestNG, `go test -json` or CTRF")]
    NotAReport,
    #[error("{0} reports are not supported; have the runner write JUnit XML instead")]
    Unsupported(&'static str),
    #[error("the file is empty; check that the runner was not killed and that the disk is not full")]
    Empty,
    #[error("cut off at line {line}; check that the runner was not killed and that the file was copied whole")]
    CutOff { line: u64 },
    #[error("malformed at line {line} ({cause}); check that nothing else writes to this file, and run the tests again")]
    Malformed { line: u64, cause: String },
    #[error("nested more than {} deep at line {line}; flatten the suites", limits::NESTING)]
    TooDeep { line: u64 },
    #[error("larger than {} MiB; split the run or capture less output", limits::REPORT_BYTES / MIB)]
    TooLarge,
    #[error(
        "holds more than {} MiB or {} files; zip only the reports",
        limits::UNZIPPED_BYTES / MIB,
        limits::ZIP_ENTRIES
    )]
    ZipTooLarge,
    #[error(
        "holds more than {} MiB, or about a million tests, to read at once; send it in parts, or without its output",
        limits::RECEIVED_BYTES / MIB
    )]
    TooMuchAtOnce,
    #[error("a zip inside a zip must be under {} MiB and hold no zip itself; unzip it first", limits::INNER_ZIP_BYTES / MIB)]
    InnerZip,
    #[error("cannot be unzipped ({0}); download it again, or unzip it first")]
    Zip(#[from] zip::result::ZipError),
    #[error("cannot be read ({0}); check the file and its permissions")]
    Io(#[from] std::io::Error),
}

impl ReadError {
    pub fn malformed(line: u64, cause: impl ToString) -> Self {
        Self::Malformed { line, cause: crate::text::clip(&cause.to_string(), 200) }
    }

    /// For JSON that was parsed apart from its file, so that the error's own line number is wrong.
    pub fn malformed_json(line: u64, error: &serde_json::Error) -> Self {
        Self::malformed(line, error.to_string().split(" at line ").next().unwrap_or_default())
    }
}

impl From<serde_json::Error> for ReadError {
    fn from(error: serde_json::Error) -> Self {
        let line = error.line() as u64;
        match error.classify() {
            Category::Eof => Self::CutOff { line },
            Category::Io => Self::Io(error.into()),
            Category::Syntax | Category::Data => Self::malformed_json(line, &error),
        }
    }
}
