//! Carries out a comment's command. The answer is written last, so a command that has one is done.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::api::{Comment, Issue};
use super::client::optional;
use super::command::Command;
use super::judge::{Hearing, proposed_entries};
use super::marker::{Concern, IncidentMarker, Marker};
use super::publish::{Rerun, Triaged};
use super::rolling::Proposed;
use super::settings::Settings;
use super::sync::issue_number;
use super::tickets::{is_about, issue_about};
use super::words::answer;
use super::{Visit, Worker};
use crate::calendar::days_after;
use crate::judgement::{Incident, JudgedFailure};
use crate::mask::Masker;
use crate::policy::Acceptance;
use crate::quarantine::{self, Entry, List, Pattern};
use crate::render::{self, Explanation, Format};
use crate::verdict::Cause;
use crate::verdict::GoldenCase;

/// Of one command's failures, at most so many are labelled, listed or explained.
const MAX_LABELS: usize = 20;
const MAX_ENTRIES: usize = 50;
const MAX_EXPLAINED: usize = 3;

/// Who asked, and where.
struct Request {
    comment: Comment,
    by: String,
    issue: Issue,
}

/// A run that the comment is about, with only those of its failures that are meant.
struct Scope {
    hearing: Hearing,
    incidents: Vec<Incident>,
}

impl Scope {
    fn failures(&self) -> impl Iterator<Item = &JudgedFailure> {
        self.incidents.iter().flat_map(|incident| &incident.failures)
    }
}

pub async fn answer(worker: &Worker, comment: u64) -> Result<Option<String>> {
    let client = &worker.client;
    let Some(comment) = optional(client.comment(comment).await)? else { return Ok(None) };
    let author = comment.user.clone().filter(|user| !user.is_bot());
    let (Some(command), Some(author)) = (Command::parse(&comment.body), author) else { return Ok(None) };
    let (number, marker) = (comment.issue()?, Marker::Reply { to: comment.id });
    if !client.marked_comments(number, &marker).await?.is_empty() {
        return Ok(None);
    }
    let text = match command {
        Command::Help(mistake) => answer::help(mistake.as_deref()),
        _ if !client.can_write(&author).await? => answer::help(Some(answer::NOT_ALLOWED)),
        command => {
            let request = Request { comment, by: author.login, issue: client.issue(number).await? };
            worker.visit().await?.obey(command, &request).await?
        }
    };
    client.comment_once(number, &marker, &text).await?;
    Ok(Some(text))
}

impl Visit<'_> {
    async fn obey(&mut self, command: Command, request: &Request) -> Result<String> {
        let test = match &command {
            Command::Renew(test) => return self.edit_entries(request, test, true).await,
            Command::Release(test) => return self.edit_entries(request, test, false).await,
            Command::Accept { .. } if !request.issue.is_pull() => return Ok(answer::ONLY_ON_PULLS.into()),
            Command::Quarantine(test) | Command::NotFlaky(test) | Command::Label(_, test) | Command::Explain(test) => {
                test
            }
            Command::Accept { .. } | Command::Help(_) => "",
        };
        let mut scopes = self.scopes(request, test).await?;
        let incidents =
            scopes.iter().flat_map(|scope| &scope.incidents).unique_by(|incident| &incident.id).collect_vec();
        match command {
            _ if incidents.is_empty() => Ok(answer::no_failure(test)),
            Command::Label(..) | Command::NotFlaky(_) if incidents.len() > 1 => Ok(answer::which_one(&incidents)),
            Command::Accept { reason } => self.accept_what_was_seen(request, &reason, scopes).await,
            Command::Label(cause, _) => self.label(request, cause, &mut scopes).await,
            Command::NotFlaky(_) => {
                let labelled = self.label(request, Cause::ProductBug, &mut scopes).await?;
                Ok(answer::not_flaky(&labelled, self.withdraw(&scopes).await?))
            }
            Command::Quarantine(_) => self.quarantine(&scopes).await,
            _ => self.explain(&scopes).await,
        }
    }

    /// On a pull request, the runs that its comment shows, and the red ones that hold those back. On an incident's
    /// issue, the latest run that had it.
    async fn scopes(&mut self, request: &Request, test: &str) -> Result<Vec<Scope>> {
        let (mut runs, incident) = self.shown_runs(&request.issue).await?;
        let mut scopes = Vec::new();
        let mut next = 0;
        while let Some(&run) = runs.get(next) {
            next += 1;
            let Some(hearing) = optional(self.hear(run).await)?.flatten() else { continue };
            // A run that began after the comment is not what its author was looking at.
            let subject = &hearing.subject;
            let is_current = subject.current_pull().is_some_and(|pull| pull.number == request.issue.number);
            if incident.is_none() && (!is_current || subject.run.created_at > request.comment.created_at) {
                continue;
            }
            if incident.is_none() {
                let red = subject.other_runs(self.client, true).await?;
                runs = runs.into_iter().chain(red).unique().collect();
            }
            let mut incidents = hearing.docket(&self.journal.store).await?.judgement.incidents().to_vec();
            incidents.retain(|it| incident.as_ref().is_none_or(|marker| is_about(marker, it)));
            let is_exact = incidents.iter().flat_map(|it| &it.failures).any(|failure| failure.test == test);
            let is_meant =
                |id: &str| if is_exact { id == test } else { id.to_lowercase().contains(&test.to_lowercase()) };
            incidents.iter_mut().for_each(|it| it.failures.retain(|failure| is_meant(&failure.test)));
            incidents.retain(|it| !it.failures.is_empty());

            scopes.push(Scope { hearing, incidents });
        }
        scopes.retain(|scope| !scope.incidents.is_empty());
        Ok(scopes)
    }

    async fn shown_runs(&self, issue: &Issue) -> Result<(Vec<u64>, Option<IncidentMarker>)> {
        if let Some(Marker::Incident(marker)) = self.client.marker_of(issue).await? {
            return Ok((vec![marker.run], Some(marker)));
        }
        let comments = self.client.marked_comments(issue.number, &Marker::Verdict).await?;
        let sections = comments.iter().take(1).flat_map(|comment| Marker::split(&comment.body));
        let run = |(marker, _)| if let Marker::Section { run, .. } = marker { Some(run) } else { None };
        Ok((sections.filter_map(run).collect(), None))
    }

    /// A re-run leaves the run's own date as it was, so its jobs are asked.
    async fn accept_what_was_seen(&mut self, request: &Request, reason: &str, scopes: Vec<Scope>) -> Result<String> {
        let (mut seen, mut unseen, mut said) = (Vec::new(), Vec::new(), Vec::new());
        for scope in scopes {
            let run = &scope.hearing.subject.run;
            let jobs = self.client.jobs(run.id, run.finished_attempts()).await?;
            if jobs.iter().any(|job| job.is_real() && job.completed_at > Some(request.comment.created_at)) {
                unseen.push(run.id);
            } else {
                seen.push(scope);
            }
        }
        if !seen.is_empty() {
            said.push(self.accept(request, reason, &mut seen).await?);
        }
        if !unseen.is_empty() {
            said.push(answer::not_seen(&unseen));
        }
        Ok(said.join("\n\n"))
    }

    async fn accept(&mut self, request: &Request, reason: &str, scopes: &mut [Scope]) -> Result<String> {
        let reason = Masker::from_env().mask(reason);
        let accept = |failure: &JudgedFailure| Acceptance {
            test: failure.test.clone(),
            fingerprint: failure.fingerprint.clone(),
            by: request.by.clone(),
            reason: reason.clone(),
        };
        let failures = scopes.iter().flat_map(Scope::failures).filter(|failure| !failure.quarantined);
        let accepted = failures.unique_by(|failure| (&failure.test, &failure.fingerprint)).map(accept).collect_vec();
        let topic = scopes.iter().find_map(|scope| scope.hearing.subject.acceptances()).context("no pull request")?;
        self.journal.add_acceptances(&topic, request.comment.id, &accepted).await?;
        self.journal.save(&format!("Record what {} accepted", request.by)).await?;
        let mut problems = 0;
        for Scope { hearing, .. } in scopes.iter_mut() {
            hearing.settings.project.accepted.extend(accepted.iter().cloned());
            problems += match self.publish(hearing, Rerun::Never).await? {
                Triaged::Judged { judgement, .. } => judgement.problems().len(),
                _ => hearing.recorded.run.problems.len(),
            };
        }
        Ok(answer::accepted(accepted.len(), &request.by, problems))
    }

    async fn label(&mut self, request: &Request, cause: Cause, scopes: &mut [Scope]) -> Result<String> {
        let mut cases = Vec::new();
        for scope in scopes.iter() {
            let docket = scope.hearing.docket(&self.journal.store).await?;
            cases.extend(scope.failures().unique_by(|failure| &failure.fingerprint).take(MAX_LABELS).map(|failure| {
                GoldenCase {
                    id: failure.fingerprint.to_string(),
                    label: cause,
                    also: Vec::new(),
                    labelled_by: request.by.clone(),
                    evidence: docket.evidence_of(failure),
                }
            }));
        }
        let cases = cases.into_iter().unique_by(|case| case.id.clone()).collect_vec();
        self.journal.add_labels(&cases).await?;
        self.journal.save(&format!("Record a label by {}", request.by)).await?;
        for scope in scopes {
            self.publish(&mut scope.hearing, Rerun::Never).await?;
        }
        Ok(answer::labelled(&cases))
    }

    /// Takes out the entries that name just these failures, pending or merged.
    async fn withdraw(&self, scopes: &[Scope]) -> Result<Proposed> {
        let is_named = |entry: &&Entry| {
            scopes.iter().flat_map(Scope::failures).any(|failure| {
                entry.test == Pattern::exact(&failure.test) && entry.failures.include(failure.fingerprint.as_str())
            })
        };
        self.propose(|list, _| list.without(&list.entries().iter().filter(is_named).map(|it| it.line).collect_vec()))
            .await
    }

    /// A person may quarantine a failure that has no proof. The line still has to be merged.
    async fn quarantine(&self, scopes: &[Scope]) -> Result<String> {
        let mut entries = Vec::new();
        for Scope { hearing, incidents } in scopes {
            for incident in incidents.iter().filter(|it| it.failures.iter().any(|failure| !failure.quarantined)) {
                if entries.len() >= MAX_ENTRIES {
                    break;
                }
                let own = self.client.own_issues().await?;
                let existing = issue_about(&own, incident);
                let open = self.keep_issue(hearing, incident, Concern::Flake, existing).await?;
                let Some(number) = open.or(existing.map(|(_, issue)| issue.number)) else {
                    return Ok(answer::NO_ISSUES.into());
                };
                let unlisted = incident.failures.iter().filter(|failure| !failure.quarantined);
                let lined = unlisted.map(|failure| self.with_line(hearing, incident, failure)).collect_vec();
                entries.extend(proposed_entries(lined.iter(), &format!("#{number}")));
            }
        }
        entries.truncate(MAX_ENTRIES);
        let proposed =
            if entries.is_empty() { Proposed::Nothing } else { self.propose_entries(&entries, None).await? };
        Ok(answer::proposed("Quarantine", &entries, proposed))
    }

    fn with_line(&self, hearing: &Hearing, incident: &Incident, failure: &JudgedFailure) -> JudgedFailure {
        let draft = || {
            let alike = incident.failures.iter().filter(|other| other.test == failure.test);
            let failing = alike.map(|other| other.cell.as_str()).collect_vec();
            let cells = hearing.recorded.run.cells.iter().map(String::as_str).collect_vec();
            let expires = days_after(self.today(), hearing.settings.project.policy.quarantine.days.into());
            quarantine::draft(Pattern::exact(&failure.test), &failing, &cells, &[], expires, &incident.title)
        };
        JudgedFailure { entry: Some(failure.entry.clone().unwrap_or_else(draft)), ..failure.clone() }
    }

    /// Renews or releases the entries of `test`, or without one, those whose ticket is this issue.
    async fn edit_entries(&self, request: &Request, test: &str, renew: bool) -> Result<String> {
        let settings = Settings::of_branch(&self.git, &self.repository.default_branch).await?;
        let expires = days_after(self.today(), settings.project.policy.quarantine.days.into());
        let meant = |list: &List| {
            let is_meant = |entry: &&Entry| match test {
                "" => issue_number(&entry.ticket, &self.repository) == Some(request.issue.number),
                _ => [Pattern::parse(test), Pattern::exact(test)].contains(&entry.test),
            };
            list.entries().iter().filter(is_meant).cloned().collect_vec()
        };
        let mut entries = meant(&self.rolling().await?.pending);
        if entries.is_empty() {
            entries = meant(&settings.project.list);
        }
        if entries.is_empty() {
            return Ok(answer::no_entry(test));
        }
        if renew {
            entries.iter_mut().for_each(|entry| entry.expires = entry.expires.max(expires));
        }
        let edit = |list: List, _: &[String]| {
            let rest = list.without(&meant(&list).iter().map(|entry| entry.line).collect_vec());
            entries.iter().filter(|_| renew).fold(rest, |list, entry| list.with(entry))
        };
        Ok(answer::proposed(if renew { "Renewal" } else { "Release" }, &entries, self.propose(edit).await?))
    }

    async fn explain(&self, scopes: &[Scope]) -> Result<String> {
        let mut explanations = Vec::new();
        for Scope { hearing, incidents } in scopes {
            let docket = hearing.docket(&self.journal.store).await?;
            for incident in incidents.iter().take(MAX_EXPLAINED.saturating_sub(explanations.len())) {
                let Some(failure) = incident.failures.first() else { continue };
                let evidence = docket.evidence_of(failure);
                explanations.push(Explanation::new(&hearing.recorded.info, incident, failure, evidence));
            }
        }
        Ok(render::explanations(&explanations, Format::Markdown))
    }
}
