//! Chooses the flake to fix next, and opens the pull request of a proven fix. Nothing here runs the repository's code.

use anyhow::{Context as _, Result, ensure};
use itertools::Itertools;
use jiff::SignedDuration;

use super::context::Context;
use super::plan::issues::incident_marker;
use super::settings::list_at;
use super::{Worker, messages};
use crate::calendar::days_after;
use crate::exec::git::Edits;
use crate::fix::guard::{Edit, Guard, MAX_FILE_BYTES, MAX_FILES};
use crate::fix::{FIXABLE, Proposal};
use crate::forge::marker::{Concern, IncidentMarker};
use crate::forge::{IssueId, NewPull, PullLink, PullRequest};
use crate::history_branch::MAX_ATTEMPTS;
use crate::http::refusal;
use crate::mask::Masker;
use crate::quarantine::DEFAULT_PATH;
use crate::triage::RecordedRun;

/// For this long after its pull request is closed or merged, a test gets no other.
const LEFT_ALONE_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
const DAYS_OF_HISTORY: i32 = 90;

impl Worker {
    /// A test with an open issue, a cause that can be fixed, and no pull request yet.
    pub async fn next_to_fix(&self) -> Result<Option<String>> {
        let mut context = Context::open(self).await?;
        context.history.load_since(days_after(context.today(), -DAYS_OF_HISTORY), MAX_ATTEMPTS).await?;
        let mut tests = Vec::new();
        for marker in context.own_issues().await?.iter().filter(|issue| issue.is_open()).filter_map(incident_marker) {
            tests.extend(context.fixable_tests(marker).await?);
        }
        // Each day starts at another, so that one which cannot be fixed does not hold up the rest.
        let mut tests = tests.into_iter().unique().collect_vec();
        let turn = (context.now.as_second() / 86_400).unsigned_abs() as usize % tests.len().max(1);
        tests.rotate_left(turn);
        for test in tests {
            let is_recent =
                |pull: &PullRequest| pull.closed_at.is_none_or(|at| context.now.duration_since(at) < LEFT_ALONE_FOR);
            if !context.pulls_of(&test).await?.iter().any(is_recent) {
                return Ok(Some(test));
            }
        }
        Ok(None)
    }

    /// A dry run numbers the pull request 0.
    pub async fn propose_fix(&self, proposal: &Proposal) -> Result<PullLink> {
        let context = Context::open(self).await?;
        Ok(context.repository.site.pull(context.propose_fix(proposal).await?))
    }
}

impl Context<'_> {
    async fn fixable_tests(&self, marker: &IncidentMarker) -> Result<Vec<String>> {
        let mut session = self.history.store.read().await?;
        let run = session.run_named(&marker.run.to_string()).await?;
        let Some((key, info)) = run.filter(|_| !marker.told.contains(&Concern::Bug)) else { return Ok(Vec::new()) };
        let verdicts = session.verdicts(key).await?;
        let failures = RecordedRun::load(&mut session, key, info).await?.run.failures.into_iter().filter(|failure| {
            let verdict = verdicts.get(&failure.fingerprint);
            marker.fingerprints.iter().any(|it| it == failure.fingerprint.as_str())
                && verdict.is_some_and(|verdict| FIXABLE.contains(&verdict.cause))
        });
        // The name goes on a command line.
        let is_plain = |id: &String| !id.starts_with('-') && !id.contains(char::is_control);
        Ok(failures.map(|failure| failure.test.id().to_owned()).filter(is_plain).collect())
    }

    async fn pulls_of(&self, test: &str) -> Result<Vec<PullRequest>> {
        self.forge.pulls_from(&self.repository, &self.git.own_branch(&Proposal::branch_for(test)).await?).await
    }

    async fn propose_fix(&self, proposal: &Proposal) -> Result<u32> {
        // People may have pushed to it since.
        if let Some(open) = self.pulls_of(&proposal.test).await?.iter().find(|pull| pull.is_open) {
            tracing::warn!("pull request {} proposes a fix for this test already, and was left as it is", open.number);
            return Ok(open.number);
        }
        self.ensure_on_default_branch(&proposal.parent).await?;
        let mut edits = self.checked_edits(proposal).await?;
        let list = list_at(&self.git, &proposal.parent).await?;
        edits.extend(proposal.unlisted(&list).map(|list| (DEFAULT_PATH.into(), Some(list.text().into()))));

        let is_fixed = |listed: &String| proposal.fingerprints.iter().any(|it| it.as_str() == listed);
        let issues = self.own_issues().await?.into_iter().filter(|issue| issue.is_open());
        let issues =
            issues.filter(|issue| incident_marker(issue).is_some_and(|it| it.fingerprints.iter().any(is_fixed)));
        let issues = issues.map(|issue| issue.id.0);
        let settled = proposal.settled(&list);
        let tickets = settled
            .iter()
            .map(|entry| entry.ticket.clone())
            .filter(|ticket| IssueId(ticket.clone()).number().is_some());
        let body = messages::fix::pull(proposal, &issues.chain(tickets).unique().collect_vec(), !settled.is_empty());

        let (branch, title) = (self.git.own_branch(&Proposal::branch_for(&proposal.test)).await?, proposal.subject());
        let tip = self.git.fetch_branch(&branch).await?;
        self.git.push(&branch, tip.as_deref(), Some(&proposal.parent), &proposal.message(), &edits).await?;
        let new = NewPull { branch: &branch, base: &self.repository.default_branch, title: &title, body: &body };
        match self.forge.keep_pull(&new).await {
            Err(error) if refusal(&error) == Some(403) => Err(error.context(format!(
                "{branch} is pushed. {}",
                messages::issue::forbidden(self.repository.site.conventions())
            ))),
            opened => opened,
        }
    }

    /// The proposal comes from a job in which an agent ran, so the guard is applied to it again.
    async fn checked_edits(&self, proposal: &Proposal) -> Result<Edits> {
        ensure!((1..=MAX_FILES).contains(&proposal.files.len()), "a fix touches from 1 to {MAX_FILES} files");
        let (committed, mut edits) = (self.git.files(&proposal.parent, &[]).await?, Vec::new());
        for (path, after) in &proposal.files {
            let read =
                self.git.read(&committed.get(path).into_iter().collect_vec(), MAX_FILE_BYTES as u64).await?.pop();
            let text = |bytes: Option<Vec<u8>>| String::from_utf8(bytes?).ok();
            let before =
                read.map(|bytes| text(bytes).with_context(|| format!("{path} cannot be compared"))).transpose()?;
            edits.push(Edit { path: path.clone(), before, after: after.clone() });
        }
        let refusals = Guard { named_by_command: &[], masker: &Masker::from_env() }.check(&edits);
        ensure!(refusals.is_empty(), "the fix is refused: {}", refusals.iter().join("; "));
        Ok(edits.into_iter().map(|edit| (edit.path, edit.after.map(String::into_bytes))).collect())
    }
}
