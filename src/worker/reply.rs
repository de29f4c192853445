//! The worker's answer to a comment.

use anyhow::Result;
use itertools::Itertools;
use jiff::civil::Date;

use super::Worker;
use super::command::Command;
use super::context::Context;
use super::load::LoadedRun;
use super::plan::comment::{self as plan, Scope};
use super::plan::issues::incident_marker;
use super::plan::{Applied, Effect, section};
use super::settings::Settings;
use crate::calendar::days_after;
use crate::forge::marker::{IncidentMarker, Marker};
use crate::forge::{Comment, Thread};
use crate::http::optional;
use crate::judgement::Incident;
use crate::mask::Masker;
use crate::quarantine::List;
use crate::results::FailureRecord;
use crate::triage::failures_under_outdated;

impl Worker {
    /// Obeys these comments on issues and pull requests, and gives the answers. One that fails does not stop the rest.
    pub async fn reply_to_each(&self, comments: &[Comment]) -> Result<String> {
        let mut answers = Vec::new();
        for comment in comments {
            answers.push(self.reply(comment).await);
        }
        let answers: Vec<_> = answers.into_iter().flatten_ok().try_collect()?;
        Ok(if answers.is_empty() { "There is nothing to answer.".into() } else { answers.join("\n\n") })
    }

    /// Gives the answer, if one was due.
    async fn reply(&self, comment: &Comment) -> Result<Option<String>> {
        let (Some(command), marker) = (Command::parse(&comment.body), Marker::Reply { to: comment.id }) else {
            return Ok(None);
        };
        if self.forge.own_comment(&comment.thread, &marker).await?.is_some() {
            return Ok(None);
        }
        let can_write = !matches!(command, Command::Help(_)) && self.forge.can_write(&comment.author).await?;
        // Anyone can get this far, so it costs no clone of the repository.
        if let Some(text) = plan::at_once(comment, &command, can_write) {
            self.forge.comment_once(&comment.thread, &marker, &text).await?;
            return Ok(Some(text));
        }
        let (mut context, mut applied) = (Context::open(self).await?, Applied::default());
        let (effects, mut runs) = context.plan_command(comment, &command).await?;
        context.apply(effects, &mut runs, &mut applied).await?;
        Ok(applied.said)
    }
}

/// What a renewal or a release starts from.
pub(super) struct ListState {
    /// `None` for a release.
    pub renewed_through: Option<Date>,
    pub pending: List,
    pub merged: List,
    pub seen: Vec<FailureRecord>,
}

impl Context<'_> {
    pub(super) async fn list_state(&mut self, is_renewal: bool) -> Result<ListState> {
        let (settings, pending) = (self.default_settings().await?, self.list_pull().await?.pending);
        let entries = [pending.entries(), settings.project.list.entries()].concat();
        if is_renewal && entries.iter().any(|entry| entry.is_outdated()) {
            self.load_history(&settings.project.policy).await?;
        }
        let (seen, renewed_through) = (
            failures_under_outdated(&self.history.store, &entries).await?,
            is_renewal.then(|| self.term_ends(&settings)),
        );
        Ok(ListState { renewed_through, pending, merged: settings.project.list, seen })
    }

    /// Only the failures of `incidents` are meant.
    pub(super) fn scope(&self, run: &LoadedRun, incidents: Vec<Incident>) -> Scope {
        let (cells, expires) = (run.recorded.run.cells.clone(), self.term_ends(&run.settings));
        Scope { pipeline: run.pipeline.clone(), incidents, cells, expires }
    }

    async fn plan_command(&mut self, comment: &Comment, command: &Command) -> Result<(Vec<Effect>, Vec<LoadedRun>)> {
        if let Command::Renew(test) | Command::Release(test) = command {
            let ListState { renewed_through, pending, merged, seen } =
                self.list_state(matches!(command, Command::Renew(_))).await?;
            return Ok((plan::edit_entries(comment, test, renewed_through, &pending, &merged, &seen), Vec::new()));
        }
        let (scopes, runs) = self.scopes(comment, command.test()).await?;
        let effects = match (plan::unclear(comment, command, &scopes), command) {
            (Some(effects), _) => effects,
            (None, Command::Accept { reason }) => {
                let mut ended = Vec::new();
                for scope in &scopes {
                    ended.push((scope, self.forge.ended_at(&scope.pipeline).await?));
                }
                plan::accept(comment, &Masker::from_env().mask(reason), &ended)
            }
            (None, Command::Label(cause, _)) => plan::label(comment, *cause, &scopes),
            (None, Command::NotFlaky(_)) => plan::not_flaky(comment, &scopes),
            (None, Command::Quarantine(_)) => plan::quarantine(Some(comment), &scopes, &self.own_issues().await?),
            (None, _) => plan::explain(comment, &scopes),
        };
        Ok((effects, runs))
    }

    /// On a pull request, the runs that its comment shows, and the red ones that hold those back. On an incident's
    /// issue, the latest run that had it.
    async fn scopes(&mut self, comment: &Comment, test: &str) -> Result<(Vec<Scope>, Vec<LoadedRun>)> {
        let (mut ids, issue) = self.shown_runs(&comment.thread).await?;
        let (mut scopes, mut runs, mut next) = (Vec::new(), Vec::new(), 0);
        while let Some(&id) = ids.get(next) {
            next += 1;
            let Some(run) = optional(self.load(id).await)?.flatten() else { continue };
            if issue.is_none() {
                if !plan::is_about_run(comment, &run.pipeline) {
                    continue;
                }
                ids = ids.into_iter().chain(self.other_runs(&run.pipeline, true).await?).unique().collect();
            }
            let incidents = run.judged(&self.history.store).await?.judgement.incidents().to_vec();
            let incidents = plan::meant(incidents, issue.as_ref(), test);
            if !incidents.is_empty() {
                scopes.push(self.scope(&run, incidents));
                runs.push(run);
            }
        }
        Ok((scopes, runs))
    }

    async fn shown_runs(&self, thread: &Thread) -> Result<(Vec<u64>, Option<IncidentMarker>)> {
        match thread {
            Thread::Issue(id) => {
                let marker = self.worker.tracker.issue(&id.0).await?.as_ref().and_then(incident_marker).cloned();
                Ok((marker.iter().map(|marker| marker.run).collect(), marker))
            }
            Thread::Pull(pull) => {
                let shown = section::runs(&self.forge.own_comment(thread, &Marker::Verdict).await?.unwrap_or_default());
                Ok((shown.into_iter().chain(self.forge.unreported_runs(*pull).await?).unique().collect(), None))
            }
        }
    }

    fn term_ends(&self, settings: &Settings) -> Date {
        days_after(self.today(), settings.project.policy.quarantine.days.into())
    }
}
