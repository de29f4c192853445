//! What a classifier is shown about one failure.

mod bundle;
pub mod source;

pub use bundle::Evidence;
