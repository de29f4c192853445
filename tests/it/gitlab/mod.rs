//! The GitLab worker, against a fake GitLab on loopback whose repository is a folder.

mod contract;
pub mod fake;
mod faults;
mod init;
mod job_token;
mod pipelines;
pub mod project;
mod story;
mod with_gitlab_ci_local;
