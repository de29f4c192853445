//! What is wrong with a repository's workflows, each with its next step.

use std::path::Path;

use itertools::Itertools;
use yaml_rust2::Yaml;

use super::test_job::{edited, is_in_a_container, is_shallow};
use super::workflow::{self, Workflow, jobs, steps, uses};
use crate::init::action::{Action, PLACEHOLDER};

const WRITE_AGAIN: &str = "delete it, and run `flakeward init` again";

/// `None` where no workflow uses flakeward.
pub fn faults(root: &Path) -> Option<Vec<String>> {
    let all = workflow::all(root);
    let triage = all.iter().find(|it| it.text.contains("flakeward github triage"));
    let listed = triage.and_then(|it| it.yaml["on"]["workflow_run"]["workflows"].as_vec());
    let watched = listed.into_iter().flatten().filter_map(Yaml::as_str).collect_vec();
    let fits = |name: &str, it: &Workflow| name == it.as_pattern() || wildmatch::WildMatch::new(name).matches(&it.name);

    let mut faults = Vec::new();
    for (triage, name) in triage.into_iter().cartesian_product(&watched) {
        if !all.iter().any(|it| fits(name, it)) {
            faults.push(format!("{} watches \"{name}\", but no workflow has that name: correct it there", triage.path));
        }
    }
    for workflow in &all {
        let is_watched = watched.iter().any(|name| fits(name, workflow));
        let found = of_file(workflow, root, triage.is_some(), is_watched);
        faults.extend(found.into_iter().map(|fault| format!("{}: {fault}", workflow.path)));
    }
    all.iter().any(|it| it.text.contains("flakeward ")).then_some(faults)
}

fn of_file(workflow: &Workflow, root: &Path, has_worker: bool, is_watched: bool) -> Vec<String> {
    let has = |text| workflow.text.contains(text);
    let test_jobs = jobs(&workflow.yaml)
        .filter_map(|(name, job)| Some((name, job, steps(job).iter().position(judges)?)))
        .collect_vec();
    let how = match edited(&workflow.text, root, &Action::default()) {
        Some(_) => "run `flakeward init --write`",
        None => "put in the steps that `flakeward init` prints, by hand, or stop flakeward-triage.yml watching it",
    };
    let of_file = [
        (
            has(PLACEHOLDER),
            "it does not say where to get flakeward: run `flakeward init --action OWNER/REPO@SHA`".into(),
        ),
        (
            has("uses: ./.github/flakeward") && !has("build: true"),
            "give the step that uses the submodule `with: { build: true }`".into(),
        ),
        (
            has("FLAKEWARD_OPENAI_API_KEY") && !has("OPENAI_BASE_URL"),
            format!("it passes a model's key without its address: {WRITE_AGAIN}"),
        ),
        (is_watched && test_jobs.is_empty(), format!("its tests do not run under flakeward: {how}")),
        (
            has_worker && !is_watched && !test_jobs.is_empty(),
            format!("add \"{}\" to the workflows that flakeward-triage.yml watches", workflow.name),
        ),
    ];
    let of_job = |&(name, job, place): &(&str, &Yaml, usize)| {
        let (before, after) = steps(job).split_at(place);
        let installs = |step: &Yaml| ["name", "uses", "run"].iter().any(|key| says(&step[*key], "flakeward"));
        let uploads = |step: &Yaml| {
            let is_named = says(&step["with"]["name"], "flakeward-${{ github.run_attempt }}-");
            uses(step, "actions/upload-artifact")
                && is_named
                && (says(&step["if"], "always()") || says(&step["if"], "!cancelled()"))
        };
        let is_installed = before.iter().any(installs)
            || says(&after[0]["run"], "x flakeward")
            || says(&job["runs-on"], "self-hosted");
        let has_no_base = before.iter().any(|step| uses(step, "actions/checkout") && is_shallow(step));
        let faults = [
            (
                is_in_a_container(job)
                    && before.iter().any(|step| says(&step["uses"], "flakeward"))
                    && !before.iter().any(|step| says(&step["run"], " gh")),
                "runs in a container, where the action needs `gh`: install that, or put flakeward in the image",
            ),
            (!is_installed, "has no step that installs flakeward: `flakeward init` prints one"),
            (
                has_no_base && says(&after[0]["run"], "--confirm"),
                "may lack the base commit: give its checkout `fetch-depth: 2`",
            ),
            (
                has_worker && !after.iter().any(uploads),
                "does not always upload its evidence: `flakeward init` prints the step",
            ),
        ];
        faults.map(|(applies, fault)| (applies, format!("the job {name} {fault}")))
    };
    of_file
        .into_iter()
        .chain(test_jobs.iter().flat_map(of_job))
        .filter_map(|(applies, fault)| applies.then_some(fault))
        .collect()
}

fn judges(step: &Yaml) -> bool {
    says(&step["run"], "flakeward run") || says(&step["run"], "flakeward gate")
}

fn says(node: &Yaml, text: &str) -> bool {
    node.as_str().is_some_and(|it| it.contains(text))
}
