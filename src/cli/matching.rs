//! `flakeward match`

use std::io::Read;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::output::Output;
use super::places::{DbArgs, RepoArgs};
use super::run_args::Now;
use crate::render::{Page, answers};
use crate::report::Failure;
use crate::triage::{Match, match_failure};

const MAX_TRACE_LEN: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// A file with the failure's message and trace [default: standard input]
    file: Option<PathBuf>,
    #[command(flatten)]
    now: Now,
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    db: DbArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let project = self.repo.project()?;
        let failure = Failure { trace: self.pasted()?, ..Failure::default() };
        let store = self.db.open_existing(&self.repo).await?;
        let found =
            match_failure(&mut store.read().await?, &failure, &project.known, &project.masker, self.now.get()).await?;
        store.close().await;
        self.output.answer(&found, |_| page(&found))?;
        Ok(ExitCode::SUCCESS)
    }

    fn pasted(&self) -> Result<String> {
        let (name, input): (_, Box<dyn Read>) = match self.file.as_ref().filter(|path| path.as_os_str() != "-") {
            Some(path) => (
                path.display().to_string(),
                Box::new(std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?),
            ),
            None => ("standard input".into(), Box::new(std::io::stdin())),
        };
        let mut bytes = Vec::new();
        input.take(MAX_TRACE_LEN + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
        ensure!(bytes.len() as u64 <= MAX_TRACE_LEN, "{name} is over 1 MiB: give one failure, not a whole log");
        let text = crate::text::decode(&bytes);
        ensure!(!text.trim().is_empty(), "{name} is empty: give a failure's message and trace");
        Ok(text.lines().map(|line| strip_ansi_escapes::strip_str(line.replace('\t', "    ")) + "\n").collect())
    }
}

fn page(found: &Match) -> Page {
    let (Some(id), Some(title)) = (&found.incident, &found.title) else {
        return Page::default().sentence("New: no recorded run had this failure, or one like it.");
    };
    let how = if found.similarity.is_some_and(|similarity| similarity < 1.0) { "Very like" } else { "Known:" };
    let ticket = found.ticket.as_ref().map_or(String::new(), |ticket| format!(" ({ticket})"));
    let page = Page::default().sentence(format!("{how} {id}, {title}{ticket}"));
    found.seen.iter().fold(page, |page, seen| {
        let (first, last) = (answers::sighting(&seen.first), answers::sighting(&seen.last));
        page.sentence(format!("First seen {first}, last {last}. `flakeward history {id}` has more."))
    })
}
