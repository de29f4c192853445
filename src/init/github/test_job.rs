//! Edits the jobs of a test workflow: the wrapper, the depth of the clone, and the upload of the evidence.

use std::path::Path;

use itertools::Itertools;
use yaml_rust2::Yaml;

use super::workflow::{cell, jobs, steps, uses};
use super::{Action, upload_step};
use crate::init::document::Document;
use crate::init::test_command::{commands, new_folder, with_wrapper, wrapped};

/// The workflow's new text. A job that cannot be edited with certainty stays as it is.
pub fn edited(text: &str, root: &Path, action: &Action) -> Option<String> {
    let original = Document::parse(&text.replace("\r\n", "\n")).filter(|it| !it.has_alias)?;
    let (names, before) = (jobs(&original.yaml).map(|(name, _)| name.to_owned()).collect_vec(), original.text());
    let after = names.iter().fold(original, |it, name| with_job(&it, name, root, action).unwrap_or(it)).text();
    (after != before).then(|| if text.contains("\r\n") { after.replace('\n', "\r\n") } else { after })
}

fn with_job(original: &Document, name: &str, root: &Path, action: &Action) -> Option<Document> {
    let job = &original.yaml["jobs"][name];
    let path = |place: usize| ["jobs", name, "steps", &place.to_string()].map(String::from);
    let folder = |step: &Yaml| {
        let owners = [step, &job["defaults"]["run"], &original.yaml["defaults"]["run"]];
        owners.iter().find_map(|it| it["working-directory"].as_str()).map(String::from)
    };
    let (mut document, mut tests, mut installs) = (Document::parse(&original.text())?, Vec::new(), Vec::new());
    let mut is_elsewhere = false;
    for (place, step) in steps(job).iter().enumerate() {
        let mut project = root.join(folder(step).unwrap_or_default());
        for command in commands(step["run"].as_str().unwrap_or_default()) {
            project.extend(new_folder(command));
            if wrapped(command, &project, '"').is_none() {
                continue;
            }
            is_elsewhere |= project != root;
            let run = [&path(place)[..], &["run".into()]].concat();
            document = with_wrapper(&document, &run, command, &project)?;
            installs.extend(wrapped(command, &project, '"')?.install.map(|line| format!("- run: {line}")));
            tests.push(place);
        }
    }
    let (&first, &last) = tests.first().zip(tests.last())?;
    // A leg that skips its tests would have no evidence to upload.
    let is_sure_to_run = tests.iter().any(|&place| steps(job)[place]["if"].is_badvalue());
    let has_flakeward = steps(job).iter().any(|step| step["run"].as_str().is_some_and(|it| it.contains("flakeward ")));
    if !is_sure_to_run || has_flakeward || is_in_a_container(job) {
        return None;
    }

    for (&place, cell) in tests.iter().dedup().cartesian_product(cell(job)) {
        document = document.with(&path(place), "env", "FLAKEWARD_CELL", &cell)?;
    }
    let checkout = steps(job)[..first].iter().position(|step| uses(step, "actions/checkout"));
    if let Some(place) = checkout.filter(|&place| is_shallow(&steps(job)[place])) {
        document = document.with(&path(place), "with", "fetch-depth", "2")?;
    }
    document = document.around(&path(last), "", &upload_step(is_elsewhere))?;
    document.around(&path(first), &installs.into_iter().unique().chain([action.step()]).join("\n"), "")
}

/// An image seldom has the `gh` or the rustup that the action needs.
pub fn is_in_a_container(job: &Yaml) -> bool {
    !job["container"].is_badvalue()
}

pub fn is_shallow(checkout: &Yaml) -> bool {
    let depth = &checkout["with"]["fetch-depth"];
    depth.is_badvalue() || depth.as_i64() == Some(1) || depth.as_str() == Some("1")
}
