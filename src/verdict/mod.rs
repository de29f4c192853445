//! A failure's root cause, from a model or from the built-in classifier. A verdict advises; it decides nothing.

pub mod built_in;
mod choice;
mod classifier;
mod golden_case;
mod model;
mod prompt;
mod types;

pub use choice::ModelChoice;
pub use classifier::{Cache, Classifier, Identity, Limits, Reuse, Usage, Verdicts};
pub use golden_case::GoldenCase;
pub use model::{ReplyStatus, ResponseFormat};
pub use prompt::Prompt;
pub use types::{Cause, Confidence, Source, Verdict};
