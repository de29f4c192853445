//! Tries the settings, the history, the quarantine list, the model, the checkout, the pipelines and the services.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use crate::calendar::utc_date;
use crate::exec::git::{Checkout, working_copy};
use crate::forge::gitlab;
use crate::init;
use crate::mask::Masker;
use crate::project::ForgeKind;
use crate::project::{Config, Project, config};
use crate::text::count;
use crate::verdict::{ModelChoice, Prompt, ReplyStatus, Source, Verdict};
use crate::workspace::Workspace;

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub ok: bool,
    pub detail: String,
}

/// Every part is tried, whatever became of the others.
pub async fn examine(
    workspace: &Workspace,
    choice: &ModelChoice,
    gitlab: Option<Result<gitlab::Client>>,
) -> Vec<Check> {
    let project = Project::load(&workspace.root, None);
    let prompt = project.as_ref().map_or_else(|_| Prompt::default(), |project| project.prompt.clone());
    let classifier = choice.uncapped(&prompt);
    let start = Instant::now();
    let (verdict, ending) = classifier.probe().await;
    let model = model(&verdict, ending, classifier.address(), start);
    let trust = project.as_ref().ok().map(|project| project.trust(&classifier.identity(), &[verdict]));

    let mut results = vec![
        ("settings", project.and(workspace.config()).map(|_| "the files under .flakeward are valid, or absent".into())),
        ("history", history(workspace).await),
        ("quarantine", list(workspace)),
        ("model", model),
    ];
    results.extend(trust.map(|trust| match trust.changed {
        Some(_) => ("calibration", Err(anyhow::anyhow!("{trust}"))),
        None => ("calibration", Ok(trust.to_string())),
    }));
    results.extend([("git", checkout(&workspace.root)), ("runner", Ok(runner(&workspace.root)))]);
    let config = workspace.config().unwrap_or_default();
    results.extend(workflows(&workspace.root, &config).into_iter().map(|result| ("workflows", result)));
    results.extend(super::services::examine(&config, gitlab).await);
    let masker = Masker::from_env();
    let check = |(name, result): (_, Result<String>)| Check {
        name,
        ok: result.is_ok(),
        detail: masker.mask(&result.unwrap_or_else(|error| format!("{error:#}"))),
    };
    results.into_iter().map(check).collect()
}

fn checkout(root: &Path) -> Result<String> {
    if !root.join(".git").exists() && working_copy::commit(root).is_none() {
        return Ok("this is no repository, which only `run --confirm` and `fix` need".into());
    }
    Checkout::find(root).context("`run --confirm` cannot try a failure here")?;
    Ok(match working_copy::default_branch(root) {
        None => "the base branch is not known here: outside CI, name it with --base".into(),
        Some(base) => format!("changes are compared with {base}"),
    })
}

fn runner(root: &Path) -> String {
    match init::suggested_suite(root) {
        Some(suite) => format!("try: flakeward run --confirm {suite}"),
        None => "none was recognised here; any command that writes JUnit XML will do".into(),
    }
}

fn workflows(root: &Path, config: &Config) -> Vec<Result<String>> {
    let (faults, enforce) = match ForgeKind::of(root) {
        ForgeKind::Github => {
            (init::github::faults(root), "the branch's rules require the test job and flakeward's check")
        }
        ForgeKind::Gitlab => {
            (init::gitlab::faults(root, config), "pipelines must succeed, and that the jobs get GITLAB_TOKEN")
        }
    };
    match faults {
        None => vec![Ok("none uses flakeward; on GitHub and GitLab, `flakeward init` sets them up".into())],
        Some(faults) if !faults.is_empty() => faults.into_iter().map(|fault| Err(anyhow::anyhow!(fault))).collect(),
        Some(_) if config.observe => {
            vec![Ok(format!("sound as files, and only observing until {} has `observe = false`", config::PATH))]
        }
        Some(_) => vec![Ok(format!("sound as files; see that {enforce}"))],
    }
}

async fn history(workspace: &Workspace) -> Result<String> {
    let path = workspace.db_path();
    if !workspace.has_history() {
        let folder = path.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        if let Err(error) = tempfile::tempfile_in(folder) {
            bail!("{} cannot be made: {} (--db names another place)", path.display(), error.kind());
        }
        return Ok(format!("none yet; the first run makes {}", path.display()));
    }
    let store = workspace.open().await?;
    let runs = store.check().await?;
    store.close().await;
    Ok(format!("{} is sound and writable, with {}", path.display(), count(runs, "run")))
}

fn list(workspace: &Workspace) -> Result<String> {
    let list = workspace.load_list()?;
    let today = utc_date(Timestamp::now());
    let lapsed = list.entries().iter().filter(|entry| entry.has_expired(today) || entry.ends_too_late(today));
    let void = list.rejected().iter().map(|rejected| rejected.line).chain(lapsed.map(|entry| entry.line));
    let void = void.sorted().join(", ");
    ensure!(void.is_empty(), "line {void}: malformed or out of date; `flakeward quarantine check` explains");
    Ok(count(list.entries().len(), "live line"))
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
