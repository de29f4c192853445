//! Carries the plan's effects out, on the forge, the tracker and the history.

use anyhow::{Context as _, Result};

use super::context::Context;
use super::load::LoadedRun;
use super::messages::{self, answer};
use super::plan::comment::Answer;
use super::plan::issues::{self, IssueStep, incident_marker, is_about};
use super::plan::list::{ListChange, NewEntry, change_key};
use super::plan::run::Rerun;
use super::plan::{Applied, Effect, Proposed, section};
use super::publish::Triaged;
use crate::forge::marker::{Concern, Marker};
use crate::forge::{IssueId, Thread};
use crate::http::optional;
use crate::incident::IncidentId;
use crate::judgement::{Incident, JudgedFailure};
use crate::quarantine::Entry;
use crate::render::{self, Explanation, Format};
use crate::tracker::NewIssue;
use crate::verdict::{Cause, GoldenCase};

impl Context<'_> {
    /// In order, up to the first that fails. `runs` has each run that they name.
    pub async fn apply(
        &mut self,
        effects: impl IntoIterator<Item = Effect>,
        runs: &mut [LoadedRun],
        applied: &mut Applied,
    ) -> Result<()> {
        for effect in effects {
            Box::pin(self.apply_one(effect, runs, applied)).await?;
        }
        Ok(())
    }

    async fn apply_one(&mut self, effect: Effect, runs: &mut [LoadedRun], applied: &mut Applied) -> Result<()> {
        match effect {
            Effect::SetCheck { run, check } => {
                self.forge.set_check(&find(runs, run)?.pipeline, &check).await?;
                self.has_set_check = true;
            }
            Effect::KeepIssue { run, incident, concern, step } => {
                let issue = self.keep_issue(find(runs, run)?, &incident, concern, step).await?;
                applied.issues_are_off |= issue.is_none();
                if let Some(issue) = issue {
                    applied.urls.extend(self.issue_url(&issue).await?.map(|url| (issue.clone(), url)));
                    applied.issues.insert(incident.id, issue);
                }
            }
            Effect::SkipIssue => applied.over_the_cap += 1,
            Effect::ProposeEntries { entries, cap } => self.propose_entries(entries, cap, applied).await?,
            Effect::ChangeList(change) => applied.proposed = Some(self.propose(&change).await?),
            Effect::ShowResult { run, questions, reruns, overturned } => {
                applied.rerun = reruns;
                self.show_result(find(runs, run)?, &questions, &overturned, applied).await?;
            }
            Effect::Rerun { run } => {
                let run = find(runs, run)?;
                self.forge.rerun_failed_jobs(&run.pipeline, &run.settings.config).await?;
            }
            Effect::RecordAcceptances { topic, comment, by, accepted } => {
                self.history.add_acceptances(&topic, comment, &accepted).await?;
                self.history.save(&format!("Record what {by} accepted")).await?;
                runs.iter_mut().for_each(|run| run.settings.project.accepted.extend(accepted.iter().cloned()));
            }
            Effect::RecordLabels { cause, by, failures } => self.record_labels(cause, &by, &failures, runs).await?,
            Effect::Republish { run } => {
                let run = find(runs, run)?;
                applied.problems += match self.publish(run, Rerun::Never).await? {
                    Triaged::Judged { unfiled: Some(error), .. } => return Err(error),
                    Triaged::Judged { judgement, .. } => judgement.problems().len(),
                    _ => run.recorded.run.problems.len(),
                };
            }
            Effect::Answer { to, answer } => {
                let text = self.answer(answer, runs, applied).await?;
                if let Some((thread, to)) = to {
                    self.forge.comment_once(&thread, &Marker::Reply { to }, &text).await?;
                }
                applied.said = Some(text);
            }
            Effect::Remind { issue, about, owners, alert } => {
                let proposed = applied.proposed.clone().unwrap_or_default();
                let text = messages::digest::notice(
                    &alert.kind,
                    &alert.entries,
                    &owners,
                    &proposed,
                    self.venue(Some(&issue)).await?,
                );
                self.notice(&issue, about, &text).await?;
            }
            Effect::KeepDigest { body, may_open } => self.keep_digest(body, may_open).await?,
            Effect::ReopenOnce { issue, about, text } => {
                let (marker, tracker) = (Marker::Notice { about }, self.tracker_of(&issue.id).await?);
                if !tracker.has_said(&issue.id, &marker).await? {
                    if !issue.is_open() {
                        tracker.reopen_issue(&issue.id).await?;
                        applied.reopened += 1;
                    }
                    tracker.say_once(&issue.id, &marker, &text).await?;
                }
            }
        }
        Ok(())
    }

    /// `None` where issues are turned off.
    async fn keep_issue(
        &self,
        run: &LoadedRun,
        incident: &Incident,
        concern: Concern,
        step: IssueStep,
    ) -> Result<Option<IssueId>> {
        let earlier = match &step {
            IssueStep::Reopen(issue) | IssueStep::Update { issue, .. } => incident_marker(issue),
            IssueStep::Open | IssueStep::Leave(_) => None,
        };
        let (pipeline, owners) = (&run.pipeline, run.owners(&incident.failures));
        let judged = run.judged(&self.history.store).await?;
        let evidence = incident.failures.first().map(|failure| judged.evidence_of(failure)).unwrap_or_default();
        let ask = messages::issue::ask(concern, pipeline, incident, &owners, &self.repository);
        let marker = Marker::Incident(issues::marker(pipeline.id, incident, concern, owners.clone(), earlier));
        let (tracker, venue) = (self.tracker().await?, self.venue(None).await?);
        let body = marker.with(&messages::issue::body(&ask, pipeline, incident, &evidence, venue));
        match step {
            IssueStep::Open => {
                let new =
                    NewIssue { title: messages::issue::title(concern, incident, &pipeline.info.base), body, owners };
                let is_it = |marker: &Marker| matches!(marker, Marker::Incident(marker) if is_about(marker, incident));
                let opened = tracker.open_issue(&new, &is_it).await?;
                if opened.is_none() {
                    tracing::warn!("issues are turned off in this repository, so none was opened");
                }
                Ok(opened)
            }
            IssueStep::Reopen(issue) => {
                let about = format!("back after {}", issue.closed_at.unwrap_or_default());
                self.notice(&issue.id, about, &messages::issue::recurred(&ask, pipeline)).await?;
                tracker.rewrite_issue(&issue, &body).await?;
                tracker.reopen_issue(&issue.id).await.map(|()| Some(issue.id))
            }
            IssueStep::Update { issue, is_news } => {
                if is_news {
                    self.notice(&issue.id, concern.to_string(), &ask).await?;
                }
                tracker.rewrite_issue(&issue, &body).await.map(|()| Some(issue.id))
            }
            IssueStep::Leave(issue) => Ok(Some(issue.id)),
        }
    }

    async fn propose_entries(&self, new: Vec<NewEntry>, cap: Option<usize>, applied: &mut Applied) -> Result<()> {
        let with_ticket = |NewEntry { entry, ticket_of }| match ticket_of {
            Some(incident) => Entry { ticket: applied.issues.get(&incident)?.to_string(), ..entry }.checked().ok(),
            None => entry.checked().ok(),
        };
        let entries: Vec<_> = new.into_iter().filter_map(with_ticket).collect();
        if entries.is_empty() {
            return Ok(());
        }
        let proposed = self.propose(&ListChange::Add { entries: entries.clone(), cap }).await?;
        if let Proposed::Forbidden(why) = &proposed {
            for alike in entries.chunk_by(|a, b| a.ticket == b.ticket) {
                let (issue, about) = (IssueId(alike[0].ticket.clone()), format!("line {}", change_key('+', &alike[0])));
                self.notice(&issue, about, &messages::issue::lines_to_paste(alike, why)).await?;
            }
        }
        (applied.entries, applied.proposed) = (entries, Some(proposed));
        Ok(())
    }

    /// The lines to paste get their incidents' issues as tickets first.
    async fn show_result(
        &self,
        run: &mut LoadedRun,
        questions: &[IncidentId],
        overturned: &[u64],
        applied: &mut Applied,
    ) -> Result<()> {
        run.judgement = run.judgement.take().map(|judgement| {
            judgement.revised(|_, incidents| {
                for incident in incidents {
                    let Some(issue) = applied.issues.get(&incident.id) else { continue };
                    let entries = incident.failures.iter_mut().filter_map(|failure| failure.entry.as_mut());
                    entries.for_each(|entry| entry.ticket = issue.to_string());
                }
            })
        });
        let facts = self.facts(run)?;
        let asked = facts.judgement.incidents().iter().filter(|incident| questions.contains(&incident.id));
        applied.asked =
            asked.map(|incident| run.owners(&incident.failures)).find(|owners| !owners.is_empty()).unwrap_or_default();
        let text = messages::verdict(&facts, applied);
        if let Some(pull) = run.pipeline.current_pull() {
            let revise = |body: Option<&str>| section::revised(body, &facts, &text, overturned);
            self.forge.keep_comment(&Thread::Pull(pull.number), &Marker::Verdict, &revise).await?;
        }
        applied.said = Some(text);
        Ok(())
    }

    async fn record_labels(
        &mut self,
        cause: Cause,
        by: &str,
        failures: &[(u64, JudgedFailure)],
        runs: &[LoadedRun],
    ) -> Result<()> {
        let mut cases = Vec::new();
        for run in runs {
            let judged = run.judged(&self.history.store).await?;
            let its = failures.iter().filter(|(id, _)| *id == run.pipeline.id);
            cases.extend(
                its.map(|(_, it)| GoldenCase::labelled(it.fingerprint.as_str(), cause, by, judged.evidence_of(it))),
            );
        }
        self.history.add_labels(&cases).await?;
        self.history.save(&format!("Record a label by {by}")).await
    }

    async fn answer(&self, answer: Answer, runs: &[LoadedRun], applied: &Applied) -> Result<String> {
        let proposed = &applied.proposed.clone().unwrap_or_default();
        Ok(match answer {
            Answer::Text(text) => text,
            Answer::Accepted { failures, by, unseen } if unseen.is_empty() => {
                answer::accepted(failures, &by, applied.problems)
            }
            Answer::Accepted { failures, by, unseen } => {
                [answer::accepted(failures, &by, applied.problems), answer::not_seen(&unseen)].join("\n\n")
            }
            Answer::NotFlaky(labelled) => answer::not_flaky(&labelled, proposed),
            Answer::Quarantined if applied.issues_are_off => answer::NO_ISSUES.into(),
            Answer::Quarantined => answer::proposed("Quarantine", &applied.entries, proposed),
            Answer::Renewed(entries) => answer::proposed("Renewal", &entries, proposed),
            Answer::Released(entries) => answer::proposed("Release", &entries, proposed),
            Answer::Explanation(incidents) => {
                let mut explanations = Vec::new();
                for run in runs {
                    let judged = run.judged(&self.history.store).await?;
                    for (_, incident) in incidents.iter().filter(|(id, _)| *id == run.pipeline.id) {
                        let explain = |failure| {
                            Explanation::new(&run.recorded.info, incident, failure, judged.evidence_of(failure))
                        };
                        explanations.extend(incident.failures.first().map(explain));
                    }
                }
                render::explanations(&explanations, Format::Markdown)
            }
        })
    }

    /// One issue, rewritten in place. Closing it silences nothing, since an edit notifies nobody.
    async fn keep_digest(&self, body: String, may_open: bool) -> Result<()> {
        let tracker = self.tracker().await?;
        match tracker.own_issues().await?.iter().find(|issue| issue.marker == Some(Marker::Digest)) {
            Some(issue) => tracker.rewrite_issue(issue, &body).await,
            None if may_open => {
                let new = NewIssue { title: messages::digest::TITLE.into(), body, owners: Vec::new() };
                optional(tracker.open_issue(&new, &|marker| *marker == Marker::Digest).await).map(drop)
            }
            None => Ok(()),
        }
    }
}

fn find(runs: &mut [LoadedRun], id: u64) -> Result<&mut LoadedRun> {
    runs.iter_mut().find(|run| run.pipeline.id == id).with_context(|| format!("run {id} was not loaded"))
}
