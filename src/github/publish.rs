//! From a judgement to the check, the issues, the comment and a re-run.

use anyhow::Result;
use itertools::Itertools;

use super::api::{Check, Conclusion};
use super::judge::Hearing;
use super::marker::{MAX_BODY_LEN, Marker, fit};
use super::subject::Subject;
use super::tickets::Filed;
use super::{Visit, words};
use crate::judgement::{Judgement, Status};
use crate::policy::Rule;
use crate::report::Problem;

/// Room for three workflows' worth in the one comment.
const MAX_SECTION_LEN: usize = MAX_BODY_LEN / 3 - 500;

pub enum Triaged {
    /// Its finished attempts are recorded, and it is judged when it ends.
    StillRunning,
    /// The run passed and skipped its test jobs.
    NoTests,
    Judged {
        judgement: Box<Judgement>,
        /// Markdown, as in the check.
        summary: String,
        observing: bool,
        /// The attempt whose failed jobs were started again.
        reran: Option<u32>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rerun {
    IfDeserved,
    Never,
}

impl Triaged {
    pub fn status(&self) -> Status {
        match self {
            Self::Judged { judgement, observing: false, .. } => judgement.status(),
            _ => Status::Green,
        }
    }
}

impl Visit<'_> {
    pub(super) async fn triage(&mut self, run: u64) -> Result<Triaged> {
        let Some(mut hearing) = self.hear(run).await? else { return Ok(Triaged::StillRunning) };
        self.publish(&mut hearing, Rerun::IfDeserved).await
    }

    pub(super) async fn publish(&mut self, hearing: &mut Hearing, rerun: Rerun) -> Result<Triaged> {
        let run = &hearing.subject.run;
        if !run.is_finished() {
            self.journal.save(&format!("Record run {}", run.id)).await?;
            return Ok(Triaged::StillRunning);
        }
        if self.skipped_its_tests(hearing).await? {
            let check = hearing.subject.check(Conclusion::Neutral, words::NO_TESTS, words::NO_TESTS);
            self.check(Check { cleared: vec![run.id], ..check }).await?;
            return Ok(Triaged::NoTests);
        }

        let judgement = self.judge(hearing).await?;
        let (judgement, overturned) = self.beside_other_runs(hearing, judgement).await?;
        let (hearing, observing) = (&*hearing, hearing.settings.config.observe);
        let conclusion = match (observing, judgement.is_green()) {
            (true, _) => Conclusion::Neutral,
            (_, true) => Conclusion::Success,
            (_, false) => Conclusion::Failure,
        };
        let summary = words::verdict(hearing, &judgement, &Filed::default(), self.today());
        let check = hearing.subject.check(conclusion, &words::check_title(&judgement, observing), &summary);
        let cleared = if conclusion == Conclusion::Success { overturned.clone() } else { Vec::new() };
        self.check(Check { cleared, ..check }).await?;

        // Trouble with issues must not keep the change's author from hearing the result.
        let mut filed = Filed::default();
        let filing = self.file_incidents(hearing, &judgement, &mut filed).await;
        let judgement = judgement.revised(|_, incidents| {
            for incident in incidents {
                let Some(issue) = filed.issues.get(&incident.id) else { continue };
                let ticket = format!("#{issue}");
                let lines = incident.failures.iter_mut().filter_map(|failure| failure.entry.as_mut());
                lines.for_each(|line| line.ticket.clone_from(&ticket));
            }
        });
        filed.rerun = rerun == Rerun::IfDeserved && deserves_rerun(hearing, &judgement);
        let summary = words::verdict(hearing, &judgement, &filed, self.today());
        self.comment(&hearing.subject, &judgement, &summary, &overturned).await?;
        let reran = filed.rerun.then_some(hearing.subject.run.run_attempt);
        if filed.rerun {
            self.client.rerun_failed_jobs(&hearing.subject.run).await?;
        }
        filing?;
        Ok(Triaged::Judged { judgement: Box::new(judgement), summary, observing, reran })
    }

    /// A green run is red while another run of its commit is, or reopening a pull request would do what a re-run
    /// cannot. Also gives the runs whose checks say the opposite of the result.
    async fn beside_other_runs(&mut self, hearing: &Hearing, judgement: Judgement) -> Result<(Judgement, Vec<u64>)> {
        if hearing.settings.config.observe {
            return Ok((judgement, Vec::new()));
        }
        let opposed = hearing.subject.other_runs(self.client, judgement.is_green()).await?;
        if judgement.is_green() {
            for run in opposed.clone() {
                if !self.has_cleared(run).await? {
                    let problem = Problem::broken_run(words::other_run_is_red(run));
                    return Ok((judgement.revised(|problems, _| problems.push(problem)), Vec::new()));
                }
            }
        }
        Ok((judgement, opposed))
    }

    async fn check(&mut self, check: Check) -> Result<()> {
        self.client.publish_check(&check).await?;
        self.has_checked = true;
        Ok(())
    }

    /// Each workflow has a section of the one comment, which it gets with its first failure. It shows the newest run,
    /// unless that is one of those `overturned`.
    async fn comment(&self, subject: &Subject, judgement: &Judgement, text: &str, overturned: &[u64]) -> Result<()> {
        let (Some(pull), run) = (subject.current_pull(), &subject.run) else { return Ok(()) };
        let is_clean = judgement.incidents().is_empty() && judgement.problems().is_empty();
        let marker = Marker::Section { workflow: run.workflow_id, event: run.event.clone(), run: run.id };
        let section = marker.with(&fit(text, MAX_SECTION_LEN));
        let revise = |body: Option<&str>| {
            let (mut others, mut replaces) = (Vec::new(), None);
            for (marker, piece) in Marker::split(body.unwrap_or_default()) {
                match marker {
                    _ if piece == section.trim_end() => return None,
                    Marker::Section { workflow, event, run: shown }
                        if (workflow, &event) == (run.workflow_id, &run.event) =>
                    {
                        replaces = Some(shown);
                    }
                    Marker::Section { .. } => others.push(piece),
                    _ => {}
                }
            }
            if replaces.map_or(is_clean, |shown| shown > run.id && !overturned.contains(&shown)) {
                return None;
            }
            // Good news goes last, and is the first to make room.
            others.insert(if is_clean { others.len() } else { 0 }, section.trim_end());
            let mut room = MAX_BODY_LEN;
            others.retain(|piece| room.checked_sub(piece.len() + 2).inspect(|left| room = *left).is_some());
            Some(Marker::Verdict.with("") + &others.iter().join("\n\n"))
        };
        self.client.keep_comment(pull.number, &Marker::Verdict, revise).await
    }
}

/// Only the first attempt is ever re-run. A recorded problem rules it out, because a later attempt would clear it
/// unseen. A job that did not run is no such problem: the re-run starts it.
fn deserves_rerun(hearing: &Hearing, judgement: &Judgement) -> bool {
    let (subject, config) = (&hearing.subject, &hearing.settings.config);
    let is_superseded = subject.pull.is_some() && subject.current_pull().is_none();
    let rules = || judgement.failures().map(|failure| failure.rule).filter(|&rule| rule != Rule::Listed);
    let is_allowed = config.github.rerun && !config.observe && !is_superseded && !subject.is_queued();
    let is_first_failure = subject.run.run_attempt == 1 && subject.run.conclusion.as_deref() == Some("failure");
    is_allowed
        && is_first_failure
        && hearing.recorded.run.problems.is_empty()
        && rules().all_equal_value() == Ok(Rule::RareFlake)
}
