//! `flakeward doctor`

use std::process::ExitCode;

use anyhow::Result;

use super::gitlab;
use super::model::ModelOptions;
use super::output::print;
use super::places::WorkspaceArgs;
use super::worker::Connect;
use crate::admin::doctor::{Check, examine};
use crate::ci::variable;
use crate::exec::DryRun;
use crate::judgement::Status;
use crate::render::{Format, escape, json};

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    gitlab: gitlab::ClientArgs,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        // People keep GITLAB_TOKEN set for other tools, and it goes nowhere until a project is named.
        let is_named = self.gitlab.project.is_some() && variable("GITLAB_TOKEN").is_some();
        let gitlab = is_named.then(|| self.gitlab.client(DryRun::default()));
        let checks = examine(&self.workspace.get(), &self.model.get(), gitlab).await;
        print(&render(&checks, self.format))?;
        Ok(if checks.iter().all(|check| check.ok) { Status::Green } else { Status::Red }.into())
    }
}

fn render(checks: &[Check], format: Format) -> String {
    let line = |Check { name, ok, detail }: &Check| {
        let state = if *ok { "ok" } else { "PROBLEM" };
        match format {
            Format::Markdown => format!("- **{name}**, {state}: {}\n", escape::markdown(detail)),
            _ => format!("{state:<8} {name:<12} {}\n", escape::printable(detail.trim_end()).replace('\n', "\n    ")),
        }
    };
    if format == Format::Json {
        json(&serde_json::json!({ "checks": checks }))
    } else {
        checks.iter().map(line).collect()
    }
}
