//! Tests through the binary. They share one executable, which links once.

#![allow(clippy::unwrap_used)]

mod source;
mod support;
