//! Test reports, whatever wrote them, as one model.

mod model;
mod problem;

pub use model::{Failure, Outcome, Report, Test, TestResult};
pub use problem::{Problem, ProblemKind};
