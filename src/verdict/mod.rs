//! A failure's root cause, from a model or from the built-in classifier. A verdict advises; it decides nothing.

pub mod built_in;
mod types;

pub use types::{Cause, Confidence, Source, Verdict};
