//! flakeward reads a run's test reports, groups the failures by cause and decides what happens to each.
//!
//! `docs/architecture.md` shows how data flows through the modules.

pub mod evidence;
pub mod quarantine;
pub mod report;
pub mod text;
pub mod verdict;
