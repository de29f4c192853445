//! What is wrong with a repository's pipeline, each with its next step.

use std::path::Path;

use super::pipeline::{Job, jobs};
use super::{INCLUDED, PIPELINE, read};
use crate::forge::gitlab::OWN_JOBS;
use crate::gate::folder::DEFAULT_PATH;
use crate::init::test_command::script;
use crate::project::{Config, config};
use crate::text;

/// `None` where the pipeline does not use flakeward. Other files that it includes are not read.
pub fn faults(root: &Path, config: &Config) -> Option<Vec<String>> {
    let (text, file) = read(root).ok()?;
    let own = text::read(&root.join(INCLUDED)).ok();
    let has_worker = own.is_some() || text.contains("flakeward gitlab");
    let tests: Vec<_> = jobs(&file).filter(|job| !job.is_template() && job.runs_flakeward()).collect();
    let blocker = jobs(&file)
        .find(|job| job.blocks())
        .filter(|_| own.as_ref().is_some_and(|own| !own.contains("optional: true")));
    let is_moved = !file[OWN_JOBS[0]]["stage"].is_badvalue() && file[OWN_JOBS[0]]["rules"].is_badvalue();
    let of_file = [
        (
            blocker.is_some(),
            format!(
                "the manual job {} holds flakeward's back: delete {INCLUDED}, and run `flakeward init` again",
                blocker.map_or("", |job| job.name)
            ),
        ),
        (
            is_moved,
            "outside `.post`, the job flakeward starts pipelines that have no tests: give it your test job's `rules`"
                .into(),
        ),
        (
            own.is_some() && !text.contains(INCLUDED),
            format!("{PIPELINE} does not include {INCLUDED}: run `flakeward init --write`"),
        ),
        (
            own.is_some_and(|own| own.contains(super::NO_INSTALL)),
            format!("{INCLUDED} does not say how to get flakeward: run `flakeward init --install 'SHELL COMMAND'`"),
        ),
        (
            has_worker && tests.is_empty() && config.worker.test_jobs.is_empty(),
            format!("{PIPELINE} runs no tests under flakeward: `flakeward init` prints what a job needs"),
        ),
    ];
    let of_job = |&job: &Job| {
        let faults = [
            (!keeps_evidence(job), format!("needs {DEFAULT_PATH} among its `artifacts:paths`, with `when: always`")),
            (!config.worker.lists(job.name), format!("is not in `test-jobs` in {}: add it there", config::PATH)),
        ];
        faults.map(|(applies, fault)| (applies && has_worker, format!("{PIPELINE}: the job {} {fault}", job.name)))
    };
    let faults = of_file.into_iter().chain(tests.iter().flat_map(of_job));
    (has_worker || !tests.is_empty()).then(|| faults.filter_map(|(applies, fault)| applies.then_some(fault)).collect())
}

pub fn keeps_evidence(job: Job) -> bool {
    script(job.get(&["artifacts", "paths"])).iter().any(|path| path.contains(DEFAULT_PATH))
        && job.get(&["artifacts", "when"]).as_str() == Some("always")
}
