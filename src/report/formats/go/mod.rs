//! What holds for Go's tests in any format.

pub mod json;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::report::failure::is_decoration;
use crate::report::{Failure, Outcome, TestResult};

/// A test's output as a failure, without the lines that only say that it started, paused or went on.
fn failure(output: &str) -> Failure {
    Failure::new("", "", &output.lines().filter(|line| !line.starts_with("=== ")).join("\n"))
}

/// Whether the test binary died here, so that the package's later tests never ran.
pub fn is_crash(failure: &Failure) -> bool {
    let starts = |starts: &[&str]| failure.trace.lines().any(|line| starts.iter().any(|start| line.starts_with(start)));
    starts(&["panic: ", "fatal error: "])
}

/// Removes the failures of parents that say nothing of their own and failed because a subtest did.
pub fn drop_echoing_parents(tries: &mut Vec<TestResult>) {
    let mut parents = FxHashSet::default();
    for failed in tries.iter().filter(|result| result.outcome == Outcome::Failed) {
        let (id, name) = (failed.test.id(), failed.test.name());
        parents.extend(name.match_indices('/').map(|(slash, _)| id[..id.len() - name.len() + slash].to_owned()));
    }
    let is_silent = |failure: &Failure| failure.trace.lines().all(|line| is_decoration(line.trim()));
    tries.retain(|result| {
        !(result.outcome == Outcome::Failed
            && parents.contains(result.test.id())
            && result.failures.iter().all(is_silent))
    });
}

/// A data race beside the test's own complaint is a second failure, which that complaint must not excuse.
pub fn split_off_race(result: &mut TestResult) {
    let race = |failure: &Failure| {
        let (_, report) = failure.trace.split_once("WARNING: DATA RACE")?;
        let complains = failure
            .trace
            .lines()
            .any(|line| line.trim_start().split_once("_test.go:").is_some_and(|(file, _)| !file.contains('/')));
        // Which of the two accesses comes first is chance, so they are sorted.
        let lines = report.lines().map(str::trim).collect_vec();
        let accesses = lines.windows(3).filter(|lines| lines[0].contains(" at 0x") && lines[0].contains(" by "));
        let stack = accesses.map(|lines| format!("{}\n\t{}", lines[1], lines[2])).sorted().dedup().join("\n");
        complains.then(|| Failure::new("", "data race", &format!("data race\n{stack}")))
    };
    let races = result.failures.iter().filter_map(race).collect_vec();
    result.failures.extend(races);
}
