//! The routes that flakeward uses. The types name only the fields that it reads, so no other can break it.

mod actions;
mod checks;
mod comments;
mod pulls;
mod repository;
mod statuses;

pub use actions::{Artifact, Job, Step, WorkflowRun};
pub use pulls::Pull;
pub use repository::{About, Comparison, RepositoryRef, User};
