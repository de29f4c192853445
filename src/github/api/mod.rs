//! The routes that flakeward uses. The types name only the fields that it reads, so no other can break it.

mod actions;
mod checks;
mod issues;
mod pulls;
mod repository;

pub use actions::{Artifact, Job, Step, WorkflowRun};
pub use checks::{Check, Conclusion};
pub use issues::{Comment, Issue, LABEL, NewIssue};
pub use pulls::{NewPull, Pull};
pub use repository::{Comparison, Repository, RepositoryRef, User};
