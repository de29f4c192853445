//! `flakeward doctor`

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use super::model::ModelOptions;
use super::output::print;
use super::places::{DbArgs, RepoArgs};
use crate::calendar::utc_date;
use crate::judgement::Status;
use crate::mask::Masker;
use crate::project::Config;
use crate::project::{Project, load_list};
use crate::render::{Format, escape, json};
use crate::text::count;
use crate::verdict::{Prompt, ReplyStatus, Source, Verdict};

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    db: DbArgs,
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
}

impl Args {
    /// Every part is tried, whatever became of the others.
    pub async fn run(self) -> Result<ExitCode> {
        let project = Project::load(&self.repo.repo, None);
        let prompt = project.as_ref().map_or_else(|_| Prompt::default(), |project| project.prompt.clone());
        let classifier = self.model.classifier(&prompt, 1);
        let start = Instant::now();
        let (verdict, ending) = classifier.probe().await;
        let model = model(&verdict, ending, classifier.address(), start);
        let trust = project.as_ref().ok().map(|project| project.trust(&classifier.identity(), &[verdict]));

        let mut results = vec![
            (
                "settings",
                project
                    .and(Config::load(&self.repo.repo))
                    .map(|_| "the files under .flakeward are valid, or absent".into()),
            ),
            ("history", self.history().await),
            ("quarantine", self.list()),
            ("model", model),
        ];
        results.extend(trust.map(|trust| match trust.changed {
            Some(_) => ("calibration", Err(anyhow::anyhow!("{trust}"))),
            None => ("calibration", Ok(trust.to_string())),
        }));
        let masker = Masker::from_env();
        let check = |(name, result): (_, Result<String>)| Check {
            name,
            ok: result.is_ok(),
            detail: masker.mask(&result.unwrap_or_else(|error| format!("{error:#}"))),
        };
        let checks = results.into_iter().map(check).collect_vec();
        print(&render(&checks, self.format))?;
        Ok(if checks.iter().all(|check| check.ok) { Status::Green } else { Status::Red }.into())
    }

    async fn history(&self) -> Result<String> {
        let path = self.db.path(&self.repo);
        if !self.db.exists(&self.repo) {
            let folder = path.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
            if let Err(error) = tempfile::tempfile_in(folder) {
                bail!("{} cannot be made: {} (--db names another place)", path.display(), error.kind());
            }
            return Ok(format!("none yet; the first run makes {}", path.display()));
        }
        let store = self.db.open(&self.repo).await?;
        let runs = store.check().await?;
        store.close().await;
        Ok(format!("{} is sound and writable, with {}", path.display(), count(runs, "run")))
    }

    fn list(&self) -> Result<String> {
        let list = load_list(&self.repo.repo, self.repo.quarantine.as_deref())?;
        let today = utc_date(Timestamp::now());
        let lapsed = list.entries().iter().filter(|entry| entry.has_expired(today) || entry.ends_too_late(today));
        let void = list.rejected().iter().map(|rejected| rejected.line).chain(lapsed.map(|entry| entry.line));
        let void = void.sorted().join(", ");
        ensure!(void.is_empty(), "line {void}: malformed or out of date; `flakeward quarantine check` explains");
        Ok(count(list.entries().len(), "live line"))
    }
}

fn model(verdict: &Verdict, ending: ReplyStatus, address: Option<&str>, asked: Instant) -> Result<String> {
    if verdict.source == Source::BuiltIn {
        return Ok("none is named (--model or FLAKEWARD_MODEL), so the built-in classifier answers".into());
    }
    ensure!(ending == ReplyStatus::Answered, "{}", verdict.evidence);
    let (served, address) = (verdict.model.as_deref().unwrap_or_default(), address.unwrap_or_default());
    let seconds = asked.elapsed().as_secs_f64();
    Ok(format!("{served} at {address} called a sample port clash {} in {seconds:.1} s", verdict.cause))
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
