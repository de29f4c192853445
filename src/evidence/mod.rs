//! What a classifier is shown about one failure.

mod bundle;
mod gather;
pub mod source;
mod trace_lines;

pub use bundle::Evidence;
pub use gather::gather;
pub use trace_lines::useful_lines;
