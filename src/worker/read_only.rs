//! Judges a run from inside its pipeline, where the token can read the repository and no more.

use anyhow::Result;

use super::plan::run::accepted_in;
use super::settings::Settings;
use super::{ClassifierFor, messages};
use crate::calendar::utc_date;
use crate::evidence::source;
use crate::exec::git::Remote;
use crate::forge::{EvidenceRules, Repository};
use crate::gate::Execution;
use crate::history_branch::{MAX_ATTEMPTS, MirroredStore};
use crate::judgement::Judgement;
use crate::report::Problem;
use crate::results::RunInfo;
use crate::triage::triage;

pub struct ReadOnly<'a> {
    pub repository: Repository,
    pub git: Remote,
    pub run: RunInfo,
    /// What the pipeline's jobs left.
    pub executions: Vec<Execution>,
    pub source: source::Repository,
    pub classifier: &'a ClassifierFor,
}

impl ReadOnly<'_> {
    /// By the base branch's settings and the history branch. Also says whether those settings only observe.
    pub async fn judge(self) -> Result<(Judgement, bool)> {
        let Self { repository, git, run, executions, source, classifier } = self;
        let Settings { mut project, config, folder: _settings, .. } =
            Settings::of_branch(&git, &repository, &run.base).await?;
        let rules = EvidenceRules { config: &config, list: &project.list, masker: &project.masker };
        let part = |execution: Execution| {
            let job = execution.slot.job.clone();
            rules.part(execution, 1, &job, &[])
        };
        let parts: Vec<_> = executions.into_iter().map(part).collect();

        let mut history = MirroredStore::on_branch(git, None).await?;
        if parts.iter().any(|part| !part.failures.is_empty()) {
            history.load_since(utc_date(project.policy.windows.proof_starts(run.at)), MAX_ATTEMPTS).await?;
            if let Some(pull) = run.pull_request {
                project.accepted = history.acceptances(&accepted_in(pull, &run.commit)).await?;
            }
        }
        project.source = source.showing_product(config.evidence.product_code);
        project.source.set_change(&run.commit, &run.base);
        let judgement = triage(&history.store, &run, &parts, &project, &classifier(&project.prompt)).await?;
        let without_evidence =
            |problems: &mut Vec<_>, _: &mut _| *problems = vec![Problem::broken_run(messages::NO_EVIDENCE)];
        Ok((if parts.is_empty() { judgement.revised(without_evidence) } else { judgement }, config.observe))
    }
}
