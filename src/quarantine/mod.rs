//! The quarantine list: which failures are excused, where, and until when.
//!
//! Everything here is pure. The caller reads the file and says what day it is.

mod check;
mod edit;
mod entry;
pub mod health;
mod list;
pub mod marker;
mod name;
mod pattern;
mod proposal;
mod upgrade;

pub use check::{Diagnostic, Severity};
pub use entry::{Entry, EntryError, Failures, MAX_DAYS_AHEAD, parse_cells};
pub use list::{Coverage, List, Rejected};
pub use pattern::Pattern;
pub use proposal::draft;

/// Where the list is, from the repository's root, unless a flag names another.
pub const DEFAULT_PATH: &str = ".flakeward/quarantine.txt";

pub use name::named;
