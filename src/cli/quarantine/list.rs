//! `flakeward quarantine list`

use anyhow::Result;
use itertools::Itertools;
use jiff::civil::Date;
use serde::Serialize;
use serde_json::json;

use crate::admin::quarantine;
use crate::calendar::utc_date;
use crate::cli::output::print;
use crate::cli::places::WorkspaceArgs;
use crate::cli::run_args::Now;
use crate::quarantine::Entry;
use crate::quarantine::health::{Health, TrackRecord};
use crate::render::{self, Format, escape};

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    now: Now,
    #[command(flatten)]
    workspace: WorkspaceArgs,
}

#[derive(Serialize)]
struct Row<'a> {
    line: usize,
    test: String,
    cells: Vec<String>,
    failure: String,
    ticket: &'a str,
    expires: Date,
    reason: &'a str,
    live: bool,
    health: Option<Health>,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let now = self.now.get();
        let (list, record) = quarantine::show(&self.workspace.get(), now).await?;
        let rows = list.entries().iter().map(|entry| Row::new(entry, utc_date(now), record.as_ref())).collect_vec();
        if !list.rejected().is_empty() {
            let lines = list.rejected().iter().map(|rejected| rejected.line).join(", ");
            eprintln!("warning: left out line {lines}, as malformed; `flakeward quarantine check` says why");
        }
        print(&match self.format {
            Format::Json => render::json(&json!({ "entries": rows })),
            _ if rows.is_empty() => "Nothing is quarantined.\n".to_owned(),
            Format::Text => rows.iter().map(|row| row.text(record.is_some())).join("\n"),
            Format::Markdown => {
                let head = "| Test | Cells | Ticket | Expires | History | Reason |\n|---|---|---|---|---|---|\n";
                head.to_owned() + &rows.iter().map(Row::markdown).join("")
            }
        })
    }
}

impl<'a> Row<'a> {
    fn new(entry: &'a Entry, today: Date, record: Option<&TrackRecord>) -> Self {
        Self {
            line: entry.line,
            test: entry.test.to_string(),
            cells: entry.cells.iter().map(ToString::to_string).collect(),
            failure: entry.failures.to_string(),
            ticket: &entry.ticket,
            expires: entry.expires,
            reason: &entry.reason,
            live: !entry.has_expired(today) && !entry.ends_too_late(today),
            health: record.and_then(|record| record.health(entry)),
        }
    }

    fn term(&self) -> String {
        format!("{}{}", self.expires, if self.live { "" } else { " (not in force)" })
    }

    fn text(&self, has_history: bool) -> String {
        let history = self.health.map(|health| health.to_string());
        let history = history.or(has_history.then(|| "no recent run, or no failure, on record".to_owned()));
        let details = [
            format!("line {}, cells {}, failure {}", self.line, self.cells.join(", "), self.failure),
            format!("{}, until {}: {}", self.ticket, self.term(), self.reason),
        ];
        let details = details.iter().chain(&history).map(|line| format!("  {}\n", escape::line(line))).join("");
        format!("{}\n{details}", escape::line(&self.test))
    }

    fn markdown(&self) -> String {
        let history = self.health.map(|health| health.to_string()).unwrap_or_default();
        let columns = [&self.test, &self.cells.join(", "), self.ticket, &self.term(), &history, self.reason];
        format!("| {} |\n", columns.map(escape::markdown).join(" | "))
    }
}
