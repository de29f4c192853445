//! `flakeward quarantine check`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use ignore::WalkBuilder;
use itertools::Itertools;
use jiff::civil::Date;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use super::file;
use crate::calendar::utc_date;
use crate::ci;
use crate::cli::output::print;
use crate::cli::places::RepoArgs;
use crate::cli::run_args::Now;
use crate::judgement::Status;
use crate::project::Config;
use crate::project::load_list;
use crate::quarantine::{Diagnostic, List, Severity, marker};
use crate::render::{self, Format, escape};
use crate::text::{self, count};

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    now: Now,
    #[command(flatten)]
    repo: RepoArgs,
}

#[derive(Serialize)]
struct Located {
    file: String,
    #[serde(flatten)]
    finding: Diagnostic,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let (root, today) = (&self.repo.repo, utc_date(self.now.get()));
        ensure!(root.is_dir(), "--repo {}: no such folder", root.display());
        let (list, findings) = match load_list(root, self.repo.quarantine.as_deref()) {
            Ok(list) => {
                let findings = list.check(&Config::load(root)?.cells, today);
                (list, findings)
            }
            Err(error) => (List::default(), vec![unreadable(&error)]),
        };
        let found = locate(&file::path(&self.repo), findings).chain(markers(root, today)).collect_vec();

        let errors = found.iter().filter(|it| it.finding.severity == Severity::Error).count();
        let entries = list.entries().len() + list.rejected().len();
        let summary = format!(
            "{entries} {}, {}, {}.\n",
            if entries == 1 { "entry" } else { "entries" },
            count(errors, "error"),
            count(found.len() - errors, "warning")
        );
        let lines = |show: fn(&Located) -> String| found.iter().map(|it| show(it) + "\n").collect::<String>();
        print(&match self.format {
            Format::Text => lines(|it| escape::line(&it.sentence())) + &summary,
            Format::Markdown => lines(|it| format!("- {}", escape::markdown(&it.sentence()))) + "\n" + &summary,
            Format::Json => render::json(&json!({ "valid": errors == 0, "entries": entries, "findings": found })),
        })?;
        if ci::github::reads_annotations() {
            // GitHub reads both streams, and the other may be kept for a program.
            let annotations = lines(Located::annotation);
            if self.format == Format::Text { print(&annotations)? } else { eprint!("{annotations}") }
        }
        Ok(if errors == 0 { Status::Green } else { Status::Red }.into())
    }
}

impl Located {
    fn subject_and_message(&self) -> String {
        [&self.finding.test, &self.finding.message].iter().filter(|part| !part.is_empty()).join(": ")
    }

    fn sentence(&self) -> String {
        format!("{}:{}: {}: {}", self.file, self.finding.line, self.finding.severity, self.subject_and_message())
    }

    fn annotation(&self) -> String {
        let (file, message) = (escape::line(&self.file), escape::line(&self.subject_and_message()));
        ci::github::annotation(&self.finding.severity.to_string(), &file, self.finding.line, "Quarantine", &message)
    }
}

fn locate(path: &Path, findings: Vec<Diagnostic>) -> impl Iterator<Item = Located> + use<> {
    let file = file::in_repo(path).to_string_lossy().replace('\\', "/");
    findings.into_iter().map(move |finding| Located { file: file.clone(), finding })
}

fn unreadable(error: &anyhow::Error) -> Diagnostic {
    Diagnostic { line: 1, test: String::new(), severity: Severity::Error, message: format!("{error:#}") }
}

/// In the source files that git would not ignore.
fn markers(root: &Path, today: Date) -> Vec<Located> {
    let is_source =
        |path: &PathBuf| path.extension().is_some_and(|it| marker::EXTENSIONS.iter().any(|known| it == *known));
    let walk = WalkBuilder::new(root).require_git(false).sort_by_file_name(Ord::cmp).build();
    let files = walk.flatten().map(ignore::DirEntry::into_path).filter(is_source).filter(|path| path.is_file());
    let check = |path: &PathBuf| match text::read(path) {
        Ok(source) => locate(path, marker::check(&source, today)),
        Err(error) => locate(path, vec![unreadable(&error.into())]),
    };
    files.collect_vec().par_iter().flat_map_iter(check).collect()
}
