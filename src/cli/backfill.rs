//! `flakeward backfill`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use indicatif::ProgressIterator;
use itertools::Itertools;
use serde_json::json;

use super::inputs::Inputs;
use super::old_runs::{OldRun, old_runs};
use super::output::Output;
use super::places::{DbArgs, RepoArgs};
use crate::exec::git::working_copy;
use crate::judgement::Status;
use crate::mask::Masker;
use crate::render::Page;
use crate::report::ProblemKind;
use crate::results::RunInfo;
use crate::text::count;
use crate::triage::record;

#[derive(clap::Args)]
pub struct Args {
    /// A folder in which each folder, zip or report is one run
    folder: PathBuf,
    /// The base branch, which runs are taken to be of unless their NAME.run.json says otherwise
    #[arg(long, value_name = "BRANCH", env = "FLAKEWARD_BASE")]
    base: Option<String>,
    /// The cell of the runs whose NAME.run.json names none
    #[arg(long, default_value = "", hide_default_value = true)]
    cell: String,
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    db: DbArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let (runs, mut problems) = old_runs(&self.folder)?;
        let base = self.base.clone().or_else(|| working_copy::default_branch(&self.repo.repo)).unwrap_or("main".into());
        let (store, masker) = (self.db.open(&self.repo).await?, Masker::from_env());
        let mut recorded = 0;
        for OldRun { name, path, at, about } in runs.into_iter().progress() {
            let cell = about.cell.unwrap_or(self.cell.clone());
            let parts = Inputs::of(path, cell).parts(&self.repo.repo, &masker)?;
            let unread =
                parts.iter().flat_map(|part| &part.problems).filter(|problem| problem.kind == ProblemKind::Unreadable);
            problems.extend(unread.map(|problem| problem.text.clone()));
            if parts.iter().any(|part| part.ran.tests() > 0) {
                let branch = about.branch.unwrap_or(base.clone());
                let run =
                    RunInfo { id: name, at, commit: about.commit, branch, base: base.clone(), pull_request: None };
                record(&store, &run, &parts).await?;
                recorded += 1;
            }
        }
        store.close().await;

        let problems = problems.iter().map(|problem| masker.mask(problem)).collect_vec();
        let page = |most| {
            let rows = problems.iter().map(|problem| [problem.clone()]);
            Page::default().sentence(format!("Recorded {}.", count(recorded, "run"))).table(
                ["could not be read"],
                rows,
                most,
            )
        };
        self.output.answer(&json!({ "runs": recorded, "problems": problems }), page)?;
        Ok(if problems.is_empty() { Status::Green } else { Status::CouldNotJudge }.into())
    }
}
