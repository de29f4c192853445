//! Finds a test's source in the repository.

mod language;

pub use language::Language;
