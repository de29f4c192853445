//! `flakeward explain`

use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::output::print;
use super::places::{DbArgs, RepoArgs};
use crate::render::{self, Explanation, Format};
use crate::store::Session;
use crate::triage::{RecordedRun, VerdictSource, judge};

const SUGGESTIONS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A test's id, or a part of it that only one failed test has
    test: String,
    /// The run to look at [default: the latest in which the test failed]
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    repo: RepoArgs,
    #[command(flatten)]
    db: DbArgs,
}

impl Args {
    pub async fn run(self) -> Result<ExitCode> {
        let project = self.repo.project()?;
        let store = self.db.open_existing(&self.repo).await?;
        let mut session = store.read().await?;
        let test = failed_test_named(&mut session, &self.test).await?;
        let (key, info) = match &self.run {
            Some(id) => session.run_named(id).await?.with_context(|| format!("the history has no run {id}"))?,
            None => session
                .last_run_failing(&test)
                .await?
                .with_context(|| format!("the history has no failure of {test}"))?,
        };
        let recorded = RecordedRun::load(&mut session, key, info).await?;
        drop(session);

        let judged = judge(&store, &recorded, &recorded.info, &project, VerdictSource::Recorded).await?;
        let judgement = &judged.judgement;
        store.close().await;
        let failures =
            judgement.incidents().iter().flat_map(|incident| incident.failures.iter().map(move |f| (incident, f)));
        let explain = |(incident, failure)| {
            Some(Explanation::new(&recorded.info, incident, failure, judged.evidence_of(failure)))
        };
        let explanations = failures.filter(|(_, failure)| failure.test == test).filter_map(explain).collect_vec();
        if explanations.is_empty() {
            bail!("{test} did not fail in run {}: leave --run out to see its latest failure", recorded.info.id);
        }
        print(&render::explanations(&explanations, self.format))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// The id of the one test that has failed and that `wanted` names, whole or in part.
pub async fn failed_test_named(session: &mut Session, wanted: &str) -> Result<String> {
    let tests = session.failed_tests().await?;
    let ids = || tests.iter().map(|(_, test)| test.id()).dedup();
    let part = wanted.trim().to_lowercase();
    let near = ids().filter(|id| id.to_lowercase().contains(&part)).collect_vec();
    match (ids().find(|id| *id == wanted), near.as_slice()) {
        (Some(id), _) | (None, &[id]) => Ok(id.into()),
        (None, []) => bail!("no test like {wanted} has failed in this history; ids look like `class.name`"),
        (None, many) => bail!(
            "{wanted} fits {} tests; name one, such as:\n  {}",
            many.len(),
            many.iter().take(SUGGESTIONS).join("\n  ")
        ),
    }
}
