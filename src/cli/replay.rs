//! `flakeward replay`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::json;

use super::places::QueryArgs;
use crate::calendar::days_before;
use crate::policy::Action;
use crate::query;
use crate::render::{Page, answers::minute};
use crate::text::count;
use crate::triage::{Replay, Replayed, VerdictsFrom};

#[derive(clap::Args)]
pub struct Args {
    /// A policy file to try [default: the repository's policy]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// A second policy file, to compare with the first
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "recorded")]
    verdicts: VerdictsFrom,
    /// Replay only the runs of the last so many days [default: all]
    #[arg(long)]
    days: Option<u16>,
    #[command(flatten)]
    query: QueryArgs,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let (workspace, now) = (self.query.workspace.get(), self.query.now.get());
        let start = self.days.map_or(Timestamp::MIN, |days| days_before(now, days));
        let first = query::replay(&workspace, self.policy.as_deref(), start..=now, self.verdicts).await?;
        let second = match &self.against {
            Some(path) => Some(query::replay(&workspace, Some(path), start..=now, self.verdicts).await?),
            None => None,
        };
        self.query
            .output
            .answer(&json!({ "policy": first, "against": second }), |most| page(&first, second.as_ref(), most))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn page(first: &Replay, second: Option<&Replay>, most: usize) -> Page {
    let steady = |replay: &Replay| replay.failures.iter().filter(|failure| failure.proved_steady).count();
    let row = |name: &str, figure: &dyn Fn(&Replay) -> usize| {
        [name.into(), figure(first).to_string(), second.map_or(String::new(), |second| figure(second).to_string())]
    };
    let actions = [Action::Block, Action::Ask, Action::Quarantine, Action::Ignore];
    let by_action =
        actions.map(|action| row(&action.to_string(), &|replay| replay.actions.get(&action).copied().unwrap_or(0)));
    let totals =
        [row("excused, then proved steady", &steady), row("runs wholly excused", &|replay| replay.runs_excused)];
    let described = |failure: &Replayed, what: String| {
        [minute(failure.at), failure.run.clone(), failure.test.clone(), failure.cell.clone(), what]
    };

    let (runs, failures) = (count(first.runs, "run"), count(first.failures.len(), "failure"));
    let mut page = Page::default()
        .sentence(format!("Replayed {runs}; {} of them had {failures} in all.", first.runs_with_failures))
        .table(["outcome", "policy", "against"], by_action.into_iter().chain(totals), usize::MAX);
    let wrongly = first
        .failures
        .iter()
        .filter(|failure| failure.proved_steady)
        .map(|f| described(f, f.action.to_string()))
        .collect_vec();
    if !wrongly.is_empty() {
        page = page.sentence("Excused, then proved steady:").table(
            ["when (UTC)", "run", "test", "cell", "action"],
            wrongly,
            most,
        );
    }
    if let Some(second) = second {
        let differing = first.failures.iter().zip(&second.failures).filter(|(a, b)| a.action != b.action);
        let rows = differing.map(|(a, b)| described(a, format!("{} → {}", a.action, b.action))).collect_vec();
        page = page.sentence(format!("The policies differ on {}.", count(rows.len(), "failure")));
        page = page.table(["when (UTC)", "run", "test", "cell", "policy → against"], rows, most);
    }
    page
}
