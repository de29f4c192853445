//! The GitHub worker, against a fake GitHub on loopback whose repository is a folder.

mod contract;
pub mod fake;
mod faults;
mod first_day;
mod fixes;
mod history;
mod init;
mod jobs;
mod replies;
mod same_commit;
pub mod shop;
mod story;
mod sync;
mod triage;
mod trust;
mod with_act;

use std::path::PathBuf;

pub fn tool(path: &str) -> PathBuf {
    let folder = std::env::var("FLAKEWARD_SERVICE_TOOLS").expect(r#"run eval "$(.ci/install-service-tools)" first"#);
    PathBuf::from(folder).join(path)
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &[&str]) {
    for part in wanted {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
