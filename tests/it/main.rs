//! Tests through the binary. They share one executable, which links once.

#![allow(clippy::unwrap_used)]

mod confirm;
mod fake;
mod fix;
mod gate;
mod github;
mod gitlab;
mod golden_set;
mod histories;
mod jira;
mod layers;
mod manual;
mod mcp;
mod npm;
mod quarantine;
#[cfg(unix)]
mod repeating;
mod reports;
mod run;
mod runners;
mod scripted;
#[cfg(feature = "server")]
mod server;
mod slack;
mod source;
mod stress;
mod support;
mod triage;
mod verdict;
