//! Edits the user's pipeline: the include, and in each test job the wrapper and the artifacts.

use std::path::Path;

use itertools::Itertools;
use yaml_rust2::Yaml;

use super::pipeline::{Job, jobs};
use super::{INCLUDED, INSTALL, faults};
use crate::gate::folder::DEFAULT_PATH;
use crate::init::document::Document;
use crate::init::test_command::{commands, new_folder, script, with_wrapper, wrapped};

/// The pipeline's new text. A job that cannot be edited with certainty stays as it is.
pub fn edited(text: &str, root: &Path) -> Option<String> {
    let original = Document::parse(&text.replace("\r\n", "\n"))?;
    let (names, before) = (jobs(&original.yaml).map(|job| job.name.to_owned()).collect_vec(), original.text());
    let with_jobs = names.iter().fold(original, |it, name| with_job(&it, name, root).unwrap_or(it));
    let after = with_include(with_jobs)?.text();
    (after != before).then(|| if text.contains("\r\n") { after.replace('\n', "\r\n") } else { after })
}

fn with_include(document: Document) -> Option<Document> {
    match &document.yaml["include"] {
        _ if document.text().contains(INCLUDED) => Some(document),
        Yaml::BadValue => Document::parse(&format!("{}\ninclude:\n  - local: {INCLUDED}\n", document.text())),
        _ => document.with_first(&["include".into()], &format!("local: {INCLUDED}")),
    }
}

/// The script is edited where it is written, which may be a template.
fn with_job(original: &Document, name: &str, root: &Path) -> Option<Document> {
    let job = jobs(&original.yaml).find(|job| job.name == name).filter(|job| !job.runs_flakeward())?;
    let path = |keys: &[&str]| [name].iter().chain(keys).map(|&key| key.to_owned()).collect_vec();
    let (mut document, mut project, mut installs) = (Document::parse(&original.text())?, root.to_owned(), Vec::new());
    project.extend(script(job.get(&["before_script"])).into_iter().flat_map(commands).filter_map(new_folder));
    let mut folders = Vec::new();
    for command in script(&job.own["script"]).into_iter().flat_map(commands) {
        project.extend(new_folder(command));
        // A variable may hold the option that skips the tests.
        let runs_tests = wrapped(&job.expanded(command), &project, '"').is_some();
        let Some(found) = wrapped(command, &project, '"').filter(|_| runs_tests) else { continue };
        document = with_wrapper(&document, &path(&["script"]), command, &project)?;
        installs.extend(found.install);
        folders.push(project.clone());
    }
    let evidence = match folders.iter().all(|folder| folder == root) {
        _ if folders.is_empty() => return None,
        true => DEFAULT_PATH.into(),
        false => format!("\"**/{DEFAULT_PATH}\""),
    };
    for line in installs.into_iter().unique().chain([INSTALL]) {
        document = document.with_first(&path(&["script"]), line)?;
    }
    document = with_artifacts(document, job, &evidence)?;

    let users = jobs(&document.yaml).filter(|it| {
        it.runs_flakeward() && jobs(&original.yaml).any(|old| old.name == it.name && !old.runs_flakeward())
    });
    let users = users.filter(|it| !it.is_template()).collect_vec();
    if users.is_empty() || users.iter().any(|&it| it.has_unknown_parent() || !faults::keeps_evidence(it)) {
        return None;
    }
    // Its own `variables` would hide those that it merges.
    let cells = users.iter().filter(|it| it.own["<<"]["variables"].is_badvalue() || !it.own["variables"].is_badvalue());
    let cells = cells.filter_map(|it| Some((it.name.to_owned(), it.cell()?))).collect_vec();
    cells.into_iter().try_fold(document, |it, (name, cell)| it.with(&[name], "variables", "FLAKEWARD_CELL", &cell))
}

/// Paths of its own would take the place of those that it inherits.
fn with_artifacts(document: Document, job: Job, evidence: &str) -> Option<Document> {
    let item = [job.name.to_owned()];
    let document = match &job.own["artifacts"]["paths"] {
        Yaml::BadValue
            if job.get(&["artifacts", "paths"]).is_badvalue() && job.own["<<"]["artifacts"].is_badvalue() =>
        {
            document.with(&item, "artifacts", "paths", &format!("[{evidence}]"))?
        }
        _ => document.with_first(&[job.name, "artifacts", "paths"].map(String::from), evidence)?,
    };
    document.with(&item, "artifacts", "when", "always")
}
