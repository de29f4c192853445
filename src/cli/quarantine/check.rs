//! `flakeward quarantine check`

use std::process::ExitCode;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use crate::admin::quarantine::{Checked, Located, check};
use crate::calendar::utc_date;
use crate::ci;
use crate::cli::output::print;
use crate::cli::places::RepoArgs;
use crate::cli::run_args::Now;
use crate::judgement::Status;
use crate::quarantine::{Diagnostic, Severity};
use crate::render::{self, Format, escape};
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    now: Now,
    #[command(flatten)]
    repo: RepoArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let Checked { entries, found } = check(&self.repo.workspace(), utc_date(self.now.get()))?;
        let errors = found.iter().filter(|it| it.diagnostic.severity == Severity::Error).count();
        let summary = format!(
            "{entries} {}, {}, {}.\n",
            if entries == 1 { "entry" } else { "entries" },
            count(errors, "error"),
            count(found.len() - errors, "warning")
        );
        let lines = |show: fn(&Located) -> String| found.iter().map(|it| show(it) + "\n").collect::<String>();
        print(&match self.format {
            Format::Text => lines(|it| escape::line(&sentence(it))) + &summary,
            Format::Markdown => lines(|it| format!("- {}", escape::markdown(&sentence(it)))) + "\n" + &summary,
            Format::Json => render::json(&json!({ "valid": errors == 0, "entries": entries, "findings": found })),
        })?;
        if ci::github::reads_annotations() {
            // GitHub reads both streams, and the other may be kept for a program.
            let annotations = lines(annotation);
            if self.format == Format::Text { print(&annotations)? } else { eprint!("{annotations}") }
        }
        Ok(if errors == 0 { Status::Green } else { Status::Red }.into())
    }
}

fn subject_and_message(Diagnostic { test, message, .. }: &Diagnostic) -> String {
    [test, message].iter().filter(|part| !part.is_empty()).join(": ")
}

fn sentence(Located { file, diagnostic }: &Located) -> String {
    format!("{file}:{}: {}: {}", diagnostic.line, diagnostic.severity, subject_and_message(diagnostic))
}

fn annotation(Located { file, diagnostic }: &Located) -> String {
    let (file, message) = (escape::line(file), escape::line(&subject_and_message(diagnostic)));
    ci::github::annotation(&diagnostic.severity.to_string(), &file, diagnostic.line, "Quarantine", &message)
}
