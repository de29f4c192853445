//! Tests through the binary. They share one executable, which links once.

#![allow(clippy::unwrap_used)]

mod confirm;
mod fix;
mod gate;
mod github;
mod golden_set;
mod histories;
mod layers;
mod manual;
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
mod source;
mod stress;
mod support;
mod triage;
mod verdict;
