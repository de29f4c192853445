//! `flakeward golden import` and `flakeward golden export`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::cli::output::print;
use crate::cli::places::{DbArgs, RepoArgs};
use crate::golden::case;
use crate::mask::Masker;
use crate::text::count;

const IDS_SHOWN: usize = 5;

#[derive(clap::Args)]
pub struct Import {
    /// Cases in JSON Lines
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Replace stored cases that have the same id and differ
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    db: DbArgs,
    #[command(flatten)]
    repo: RepoArgs,
}

#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    db: DbArgs,
    #[command(flatten)]
    repo: RepoArgs,
}

impl Import {
    pub async fn run(self) -> Result<ExitCode> {
        let cases = case::read(&self.files, &Masker::from_env())?;
        let store = self.db.open(&self.repo).await?;
        let mut session = store.write().await?;
        let stored = session.golden_cases().await?;
        let stored: FxHashMap<_, _> = stored.iter().map(|case| (&case.id, case)).collect();

        let news = cases.iter().filter(|case| stored.get(&case.id) != Some(case)).collect_vec();
        let clashes = news.iter().map(|case| &case.id).filter(|id| stored.contains_key(id)).collect_vec();
        ensure!(
            self.replace || clashes.is_empty(),
            "nothing was imported: the set has another version of {} ({}). --replace takes the file's",
            count(clashes.len(), "case"),
            clashes.iter().take(IDS_SHOWN).join(", ")
        );
        let rows = news.iter().copied().cloned().collect_vec();
        session.add_golden_cases(&rows).await?;
        session.commit().await?;
        store.close().await;

        let (added, same) = (news.len() - clashes.len(), cases.len() - news.len());
        let size = count(stored.len() + added, "case");
        print(&format!("{added} added, {} replaced, {same} there already. The set has {size}.\n", clashes.len()))?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Export {
    pub async fn run(self) -> Result<ExitCode> {
        let store = self.db.open_existing(&self.repo).await?;
        let cases = store.read().await?.golden_cases().await?;
        store.close().await;
        ensure!(!cases.is_empty(), "the team's set is empty: `flakeward golden label` starts one");
        // A CI reads `##[…]` as a command even inside a JSON string. This spelling parses to the same text.
        print(
            &cases
                .iter()
                .map(|case| case.to_line().map(|json| json.replace("##", "#\\u0023") + "\n"))
                .collect::<Result<String, _>>()?,
        )?;
        Ok(ExitCode::SUCCESS)
    }
}
