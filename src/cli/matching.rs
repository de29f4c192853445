//! `flakeward match`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::places::QueryArgs;
use crate::query;
use crate::render::{Page, answers};
use crate::triage::Match;

#[derive(clap::Args)]
pub struct Args {
    /// A file with the failure's message and trace [default: standard input]
    file: Option<PathBuf>,
    #[command(flatten)]
    query: QueryArgs,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let QueryArgs { now, workspace, output } = self.query;
        let found = query::match_pasted(&workspace.get(), self.file.as_deref(), now.get()).await?;
        output.answer(&found, |_| page(&found))?;
        Ok(ExitCode::SUCCESS)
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
