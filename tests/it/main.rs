//! Tests through the binary. They share one executable, which links once.

#![allow(clippy::unwrap_used)]

mod reports;
mod source;
mod support;
mod verdict;
