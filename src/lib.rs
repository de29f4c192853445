//! flakeward reads a run's test reports, groups the failures by cause and decides what happens to each.
//!
//! `docs/architecture.md` shows how data flows through the modules.

pub mod admin;
pub mod calendar;
pub mod ci;
pub mod cli;
pub mod evidence;
pub mod exec;
pub mod fingerprint;
pub mod fix;
pub mod forge;
pub mod gate;
pub mod golden;
pub mod history;
pub mod history_branch;
pub mod http;
pub mod incident;
pub mod ingest;
pub mod init;
pub mod insight;
pub mod judgement;
pub mod mask;
pub mod mcp;
pub mod notify;
pub mod policy;
pub mod project;
pub mod quarantine;
pub mod query;
pub mod release;
pub mod render;
pub mod report;
pub mod results;
pub mod runner;
#[cfg(feature = "server")]
pub mod server;
pub mod store;
pub mod stress;
#[cfg(test)]
mod testing;
pub mod text;
pub mod tracker;
pub mod triage;
pub mod trial;
pub mod upload;
pub mod verdict;
pub mod worker;
pub mod workspace;
