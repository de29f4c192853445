//! What `flakeward github` and `flakeward gitlab` share.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::model::ModelOptions;
use super::output::{Output, print};
use crate::calendar::parse_time;
use crate::ci;
use crate::exec::DryRun;
use crate::forge::Forge;
use crate::forge::marker::fit;
use crate::judgement::Judgement;
use crate::render::Format;
use crate::render::escape::printable;
use crate::store::Store;
use crate::store::format::StoredSeries;
use crate::text::count;
use crate::tracker::Tracker;
use crate::worker::{ClassifierFor, Triaged, Worker};
use crate::workspace::{Workspace, saved};

/// The flags that say how to reach one forge.
pub trait Connect: clap::Args {
    type Client: Forge + Tracker + 'static;

    fn client(&self, dry_run: DryRun) -> Result<Self::Client>;
}

/// The commands that are the same on every forge.
#[derive(clap::Subcommand)]
pub enum Shared<C: Connect> {
    /// Remind owners, propose releases and keep the weekly digest
    Sync(WorkerArgs<C>),
    /// Copy the history branch's history into --db, for the commands that read one
    History(WorkerArgs<C>),
    /// Record what `stress --save` found, and reopen the issues that it reproduced
    Series {
        file: PathBuf,
        #[command(flatten)]
        worker: WorkerArgs<C>,
    },
    /// Print the test that `fix` should try next, if there is one
    NextFix(WorkerArgs<C>),
    /// Check the fix from `fix --save` again, and propose it for review
    Propose {
        file: PathBuf,
        #[command(flatten)]
        worker: WorkerArgs<C>,
    },
}

#[derive(clap::Args)]
pub struct WorkerArgs<C: Connect> {
    #[command(flatten)]
    pub forge: C,
    /// Keep the history in this SQLite file or PostgreSQL database [default: on the branch flakeward/history]
    #[arg(long, value_name = "FILE_OR_URL", env = "FLAKEWARD_DB", hide_env_values = true)]
    db: Option<PathBuf>,
    /// Print every write instead of making it
    #[arg(long)]
    pub dry_run: bool,
    /// "Now" for every time window, such as 2027-01-14T09:30:00Z
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub at: Option<jiff::Timestamp>,
    #[command(flatten)]
    model: ModelOptions,
}

impl<C: Connect> Shared<C> {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Sync(worker) => {
                let sync = async |worker: &Worker, _: &_| {
                    let digest = worker.sync().await?;
                    add_to_job_summary(&digest)?;
                    said(&digest)
                };
                worker.with(Format::Text, sync).await
            }
            Self::Series { file, worker } => {
                let series = saved::read::<StoredSeries>(&file, "stress")?.into();
                let add = async |worker: &Worker, _: &_| {
                    said(&format!("Recorded, and reopened {}.", count(worker.add_series(&series).await?, "issue")))
                };
                worker.with(Format::Text, add).await
            }
            Self::NextFix(worker) => {
                let next = async |worker: &Worker, _: &_| {
                    worker.next_to_fix().await?.map_or(Ok(ExitCode::SUCCESS), |it| said(&it))
                };
                worker.with(Format::Text, next).await
            }
            Self::Propose { file, worker } => {
                let proposal = saved::read(&file, "fix")?;
                let propose = async |worker: &Worker, _: &_| {
                    said(&format!("{} proposes the fix.", worker.propose_fix(&proposal).await?.url))
                };
                worker.with(Format::Text, propose).await
            }
            Self::History(worker) => {
                let copy = async |worker: &Worker, _: &_| {
                    let store = worker.store.as_ref().context("name the file to copy the history into with --db")?;
                    said(&format!("Copied {}.", count(worker.copy_history(store).await?, "attempt")))
                };
                worker.with(Format::Text, copy).await
            }
        }
    }
}

pub fn show(run: u64, triaged: Triaged, output: &Output) -> Result<ExitCode> {
    let status = triaged.status();
    match triaged {
        Triaged::StillRunning => eprintln!("Run {run} has not finished; it is judged when it does."),
        Triaged::NoTests => eprintln!("Run {run} skipped its tests, so there is nothing to judge."),
        Triaged::Replaced(newer) => eprintln!("Run {run} was cancelled for run {newer}, which is judged in its place."),
        Triaged::Judged { judgement, summary, observing, unfiled, .. } => {
            add_to_job_summary(&summary)?;
            show_judgement(&judgement, observing, output)?;
            unfiled.map_or(Ok(()), Err)?;
        }
    }
    Ok(status.into())
}

pub fn show_judgement(judgement: &Judgement, observing: bool, output: &Output) -> Result<()> {
    output.judgement(judgement)?;
    if observing && !judgement.is_green() {
        eprintln!("flakeward is only observing, so this blocks nothing.");
    }
    Ok(())
}

pub fn said(text: &str) -> Result<ExitCode> {
    print(&format!("{}\n", printable(text.trim_end()))).map(|()| ExitCode::SUCCESS)
}

fn add_to_job_summary(markdown: &str) -> Result<()> {
    ci::github::add_to_summary(&fit(markdown, ci::github::MAX_SUMMARY_LEN))
}

impl<C: Connect> WorkerArgs<C> {
    pub fn classifier(self) -> Box<ClassifierFor> {
        let model = self.model.get();
        Box::new(move |prompt| model.for_run(prompt))
    }

    /// A dry run gets a copy, in `scratch`.
    async fn store(&self, scratch: &Path) -> Result<Option<Store>> {
        let workspace = Workspace { db: self.db.clone(), ..Workspace::default() };
        match self.db {
            None => Ok(None),
            Some(_) if self.dry_run => workspace.open_copy(scratch).await.map(Some),
            Some(_) => workspace.open().await.map(Some),
        }
    }

    /// Does `work`, and then shows what a dry run left out, however `work` ended.
    pub async fn with(
        self,
        format: Format,
        work: impl AsyncFnOnce(&Worker, &C::Client) -> Result<ExitCode>,
    ) -> Result<ExitCode> {
        let dry_run = DryRun::new(self.dry_run);
        let client = Rc::new(self.forge.client(dry_run.clone())?);
        let scratch = tempfile::tempdir()?;
        let store = self.store(scratch.path()).await?;
        let worker =
            Worker { store, at: self.at, classifier: self.classifier(), ..Worker::on(client.clone(), dry_run.clone()) };
        let ended = work(&worker, &client).await;
        for write in dry_run.skipped() {
            let text = printable(&format!("\nWould {write}"));
            if format == Format::Text { print(&text)? } else { eprint!("{text}") }
        }
        if let Some(store) = worker.store {
            store.close().await;
        }
        ended
    }
}
