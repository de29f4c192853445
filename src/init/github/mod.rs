//! The files with which a repository on GitHub adopts flakeward, and what is left for a person to do.

mod faults;
mod test_job;
mod workflow;

use std::path::Path;

use itertools::Itertools;

use super::document::indented;
use super::{Action, Edit, UNKNOWN_SUITE, numbered, settings, suggested_suite};
use crate::forge::github::{CONVENTIONS, check_name};
use crate::project::config;
use crate::runner::{self, Runner, Suggestion};
pub use faults::faults;
use workflow::{Workflow, cell, jobs};

const WORKFLOWS: &str = crate::project::GITHUB_WORKFLOWS;
const CHECKOUT: &str = "actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2";
const UPLOAD: &str = "actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0";
const DOWNLOAD: &str = "actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0";

const JIRA: &str = "# Only where the settings name a Jira project.\nJIRA_URL: ${{ vars.JIRA_URL }}\n\
                    JIRA_EMAIL: ${{ vars.JIRA_EMAIL }}\nJIRA_TOKEN: ${{ secrets.JIRA_TOKEN }}";

const STEP_INDENT: usize = 6;
const UNPINNED: &str = "This flakeward was built from source, so it does not know where a workflow can get it. Run\n   \
                        `flakeward init --action OWNER/REPO@SHA`, with --build unless that commit is a release.";

const WORKFLOW_TEMPLATES: [(&str, &str); 4] = [
    ("flakeward-triage.yml", include_str!("templates/flakeward-triage.yml")),
    ("flakeward-reply.yml", include_str!("templates/flakeward-reply.yml")),
    ("flakeward-sync.yml", include_str!("templates/flakeward-sync.yml")),
    ("flakeward-list.yml", include_str!("templates/flakeward-list.yml")),
];

/// A workflow that costs hours of CI, and so is written only on request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Extra {
    /// Repeat the tests each night
    Stress,
    /// Propose a proven fix for one flake each weekday
    Fix,
}

impl Extra {
    fn template(self) -> (&'static str, &'static str) {
        match self {
            Self::Stress => ("flakeward-stress.yml", include_str!("templates/flakeward-stress.yml")),
            Self::Fix => ("flakeward-fix.yml", include_str!("templates/flakeward-fix.yml")),
        }
    }
}

pub struct Setup<'a> {
    root: &'a Path,
    runner: Option<(&'static dyn Runner, Suggestion)>,
    /// The arguments of `run`.
    suite: String,
    workflows: Vec<Workflow>,
    /// Whether no test workflow was found or named.
    guessed: bool,
}

impl<'a> Setup<'a> {
    /// `named` are the workflows that run the tests; when it is empty they are looked for.
    pub fn survey(root: &'a Path, named: &[String]) -> Self {
        let (runner, mut workflows) = (runner::of_project(root), workflow::all(root));
        if named.is_empty() {
            let is_sure = |it: &Workflow| {
                it.text.contains("flakeward run") || test_job::edited(&it.text, root, &Action::default()).is_some()
            };
            let may = |it: &Workflow| it.may_run_tests(runner.as_ref().map(|(_, suggestion)| suggestion));
            workflows.retain(|it| {
                !it.is_flakewards() && it.runs_on_changes() && (is_sure(it) || may(it) || it.is_named_for_tests())
            });
            // A watched workflow that has no tests is red for want of evidence, so only the likeliest count.
            let rank =
                |it: &Workflow| if is_sure(it) { 2 } else { u8::from(may(it)) + u8::from(it.is_named_for_tests()) };
            workflows = workflows.into_iter().max_set_by_key(rank);
        } else {
            workflows.retain(|it| named.contains(&it.name));
        }
        workflows.extend(named.iter().map(|name| Workflow::named(name)));
        let guessed = workflows.is_empty();
        workflows.extend(guessed.then(|| Workflow::named("CI")));
        Self {
            root,
            runner,
            suite: suggested_suite(root).unwrap_or(UNKNOWN_SUITE.into()),
            workflows: workflows.into_iter().unique_by(|it| it.name.clone()).collect(),
            guessed,
        }
    }

    /// Each of flakeward's own files, by its path from the repository's root.
    pub fn files(&self, extras: &[Extra], action: &Action) -> Vec<(String, String)> {
        let templates = WORKFLOW_TEMPLATES.into_iter().chain(extras.iter().map(|extra| extra.template())).unique();
        let workflows = templates.map(|(name, template)| (format!("{WORKFLOWS}/{name}"), self.fill(template, action)));
        settings("github", &[]).into_iter().chain(workflows).collect()
    }

    /// What the test workflows need.
    pub fn edits(&self, action: &Action) -> Vec<Edit> {
        let edit = |it: &Workflow| {
            Some(Edit {
                path: it.path.clone(),
                before: it.text.clone(),
                after: test_job::edited(&it.text, self.root, action)?,
            })
        };
        self.workflows.iter().filter_map(edit).collect()
    }

    pub fn next_steps(&self, action: &Action, edits: &[Edit], were_written: bool) -> String {
        let found = match &self.runner {
            Some((runner, _)) => format!("Found {}.", runner.name()),
            None => "Found no test runner that flakeward knows; fill in REPORTS and COMMAND below.".into(),
        };
        let names = self.workflows.iter().map(|workflow| format!("\"{}\"", workflow.name)).join(", ");
        let watched = if self.guessed {
            format!("Found no workflow that runs tests, so flakeward-triage.yml watches {names}; correct that there.")
        } else {
            format!("flakeward-triage.yml watches {names}.")
        };
        let by_hand = self.workflows.iter().filter(|it| edits.iter().all(|edit| edit.path != it.path)).collect_vec();
        let is_done = by_hand.iter().all(|it| it.text.contains("flakeward run"));
        let event = |workflow: &Workflow| if workflow.runs_on_pull_requests() { "pull_request" } else { "push" };
        let checks = self.workflows.iter().map(|it| format!("\"{}\"", check_name(&it.name, event(it)))).join(", ");
        let steps = [
            action.pinned.is_none().then(|| UNPINNED.into()),
            (!edits.is_empty() && !were_written).then(|| "Make the change above with `flakeward init --write`.".into()),
            (!is_done || edits.is_empty()).then(|| self.step_by_hand(&by_hand, action, is_done)),
            Some("Run `flakeward doctor`, and commit to the default branch. flakeward then observes: it records and\n   comments, and changes no outcome.".into()),
            Some(format!(
                "To enforce, set `observe = false` in {}, and require two checks in the branch's rules:\n   the test job's own, and {checks}.",
                config::PATH
            )),
            Some(format!("To let flakeward open its quarantine pull request,\n   {}.", CONVENTIONS.allow_pulls)),
        ];
        format!("{found} {watched}\n{}", numbered(steps))
    }

    fn step_by_hand(&self, workflows: &[&Workflow], action: &Action, is_done: bool) -> String {
        let cell = workflows.iter().flat_map(|it| jobs(&it.yaml)).find_map(|(_, job)| cell(job));
        let cell = cell.map(|cell| format!("\n  env:\n    FLAKEWARD_CELL: {cell} # the matrix leg, without any shard"));
        let test = format!("- name: Test\n  run: flakeward run --confirm {}{}", self.suite, cell.unwrap_or_default());
        let steps = indented(&[action.step(), test, upload_step(false)].join("\n"), STEP_INDENT);
        let names = workflows.iter().map(|it| format!("\"{}\"", it.name)).join(", ");
        let opening = match is_done {
            true => format!("{names} uses flakeward already. Each job that runs tests needs these steps:"),
            false => format!("In {names}, put these steps in place of each job's test step:"),
        };
        let note = self.runner.iter().filter_map(|(_, it)| it.note).map(|note| format!("\n   {note}")).join("");
        format!(
            "{opening}\n\n{steps}\n\n   Give that job's checkout `fetch-depth: 2`, so that a failure can be tried on the base commit too.{note}"
        )
    }

    fn fill(&self, template: &str, action: &Action) -> String {
        let step = |text: &str| indented(text, STEP_INDENT).trim_start().to_owned();
        // JSON's strings are YAML's too.
        let watched = self.workflows.iter().map(|it| serde_json::Value::from(it.as_pattern())).join(", ");
        template
            .replace("__CHECKOUT__", &step(&format!("- uses: {CHECKOUT}\n  with:\n    persist-credentials: false")))
            .replace("__INSTALL__", &step(&action.step()))
            .replace("__JIRA__", indented(JIRA, STEP_INDENT + 4).trim_start())
            .replace("__SUITE__", &self.suite)
            .replace("__UPLOAD__", UPLOAD)
            .replace("__DOWNLOAD__", DOWNLOAD)
            .replace("__WORKFLOWS__", &watched)
    }
}

/// `is_elsewhere` when the tests run in another folder than the workspace's top.
fn upload_step(is_elsewhere: bool) -> String {
    let path = if is_elsewhere { "\"**/flakeward-evidence\"" } else { "flakeward-evidence" };
    include_str!("templates/upload-step.yml").trim_end().replace("__UPLOAD__", UPLOAD).replace("__PATH__", path)
}
