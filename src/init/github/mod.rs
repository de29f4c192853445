//! The files with which a repository on GitHub adopts flakeward, and what is left for a person to do.

mod workflow;

use std::path::Path;
use std::str::FromStr;

use itertools::Itertools;

use crate::forge::github::{PULL_SETTING, check_name};
use crate::project::config;
use crate::quarantine;
use crate::runner::{self, Runner, Suggestion};
use crate::text::pattern;
use workflow::Workflow;

const WORKFLOWS: &str = ".github/workflows";
const SUBMODULE: &str = ".github/flakeward";
const CHECKOUT: &str = "actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2";
const UPLOAD: &str = "actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0";
const DOWNLOAD: &str = "actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0";

/// Between the lines of a job's steps.
const NEXT_LINE: &str = "\n      ";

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

/// flakeward's own repository at one commit, as `owner/name@sha`. The workflows trust it with a write token, so no
/// tag will do.
#[derive(Debug, Clone)]
pub struct PinnedAction(String);

impl FromStr for PinnedAction {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_pinned = pattern(r"^[\w.-]+/[\w.-]+@[0-9a-f]{40}$").is_match(text.trim());
        is_pinned
            .then(|| Self(text.trim().into()))
            .ok_or("write it as OWNER/REPO@SHA, with all 40 digits of the commit")
    }
}

pub struct Setup {
    runner: Option<(&'static dyn Runner, Suggestion)>,
    workflows: Vec<Workflow>,
    /// Whether no test workflow was found or named.
    guessed: bool,
    /// Without one, the action is a submodule.
    action: Option<PinnedAction>,
}

impl Setup {
    /// `named` are the workflows that run the tests; when it is empty they are looked for.
    pub fn survey(root: &Path, named: &[String], action: Option<PinnedAction>) -> Self {
        let (runner, mut workflows) = (runner::of_project(root), workflow::all(root));
        workflows.retain(|it| {
            if named.is_empty() {
                it.runs_tests(runner.as_ref().map(|(_, suggestion)| suggestion))
            } else {
                named.contains(&it.name)
            }
        });
        workflows.extend(named.iter().map(|name| Workflow::named(name)));
        let guessed = workflows.is_empty();
        workflows.extend(guessed.then(|| Workflow::named("CI")));
        Self { runner, workflows: workflows.into_iter().unique_by(|it| it.name.clone()).collect(), guessed, action }
    }

    /// Each file's path from the repository's root, and its content.
    pub fn files(&self, extras: &[Extra]) -> Vec<(String, String)> {
        let settings = [
            (config::PATH.into(), include_str!("templates/config.toml").into()),
            (quarantine::DEFAULT_PATH.into(), include_str!("templates/quarantine.txt").into()),
        ];
        let templates = WORKFLOW_TEMPLATES.into_iter().chain(extras.iter().map(|extra| extra.template())).unique();
        let workflows = templates.map(|(name, template)| (format!("{WORKFLOWS}/{name}"), self.fill(template)));
        settings.into_iter().chain(workflows).collect()
    }

    pub fn next_steps(&self) -> String {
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
        let run = self.runner.as_ref().map_or("--confirm --reports 'REPORTS' -- COMMAND".into(), |(_, it)| {
            format!("--confirm --reports '{}' -- {}", it.reports, it.command)
        });
        let cell = self.workflows.iter().find_map(|it| it.axes.as_ref()).map(|axes| {
            let leg = axes.iter().map(|axis| format!("${{{{ matrix.{axis} }}}}")).join("-");
            let leg = if leg.is_empty() { "NAME_OF_THE_LEG" } else { &leg };
            format!(
                "        env:
          FLAKEWARD_CELL: {leg} # the matrix leg, without any shard
"
            )
        });
        let submodule = self.action.is_none().then(|| {
            format!(
                "The workflows build flakeward from a submodule: git submodule add URL_OF_FLAKEWARD {SUBMODULE}\n   \
                 Give the test job's checkout `submodules: true`. (`init --action` names a repository instead.)"
            )
        });
        let notes = self.runner.iter().filter_map(|(_, it)| it.note.map(String::from)).chain(submodule);
        let event = |workflow: &Workflow| if workflow.runs_on_pull_requests { "pull_request" } else { "push" };
        let mut checks = self.workflows.iter().map(|it| format!("\"{}\"", check_name(&it.name, event(it))));
        let steps = include_str!("templates/next-steps.txt")
            .replace("__INSTALL__", &self.install())
            .replace("__RUN__", &run)
            .replace("__CELL__", &cell.unwrap_or_default())
            .replace("__UPLOAD__", UPLOAD)
            .replace("__NOTES__", &notes.map(|note| format!("\n   {note}\n")).join(""))
            .replace("__PULL_SETTING__", PULL_SETTING)
            .replace("__CHECKS__", &checks.join(", "));
        format!("{found} {watched}\n{steps}")
    }

    fn fill(&self, template: &str) -> String {
        let mut checkout =
            vec![format!("- uses: {CHECKOUT}"), "  with:".into(), "    persist-credentials: false".into()];
        checkout.extend(self.action.is_none().then(|| "    submodules: true".into()));
        let checkout = checkout.join(NEXT_LINE);
        // For a job with no checkout of its own.
        let alone =
            if self.action.is_none() { [&checkout, NEXT_LINE, &self.install()].concat() } else { self.install() };
        let install = if template.contains("__CHECKOUT__") { self.install() } else { alone.clone() };
        let (reports, command) =
            self.runner.as_ref().map_or(("REPORTS", "COMMAND"), |(_, it)| (it.reports, it.command));
        // The trigger reads names as patterns, and JSON's strings are YAML's too.
        let special = pattern(r"[\\*?+!\[\]]");
        let quoted = |it: &Workflow| serde_json::Value::from(special.replace_all(&it.name, r"\$0"));
        template
            .replace("__CHECKOUT__", &checkout)
            .replace("__INSTALL__", &install)
            .replace("__INSTALL_ALONE__", &alone)
            .replace("__SUITE__", &format!("--reports '{reports}' -- {command}"))
            .replace("__UPLOAD__", UPLOAD)
            .replace("__DOWNLOAD__", DOWNLOAD)
            .replace("__WORKFLOWS__", &self.workflows.iter().map(quoted).join(", "))
    }

    fn install(&self) -> String {
        match &self.action {
            Some(PinnedAction(action)) => format!("- uses: {action}"),
            None => format!("- uses: ./{SUBMODULE} # zizmor: ignore[self-repository] a submodule"),
        }
    }
}
