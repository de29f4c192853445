//! The quarantine list: which failures are excused, where, and until when.
//!
//! Everything here is pure. The caller reads the file and says what day it is.

mod entry;
mod list;
mod pattern;
mod proposal;

pub use entry::{Entry, Failures, Fault, MAX_DAYS_AHEAD};
pub use list::{Coverage, List, Rejected};
pub use pattern::Pattern;
pub use proposal::{TICKET_PLACEHOLDER, proposal};

/// Where the list is, from the repository's root, unless a flag names another.
pub const DEFAULT_PATH: &str = ".flakeward/quarantine.txt";
