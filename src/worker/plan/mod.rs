//! What a run, a comment or a day leads to. Values go in and effects come out: nothing here knows a forge.

pub mod comment;
pub mod day;
pub mod issues;
pub mod list;
pub mod news;
pub mod run;
pub mod section;
pub mod series;

use std::collections::BTreeMap;

use crate::forge::marker::Concern;
use crate::forge::{Check, IssueId, PullLink, Thread};
use crate::incident::IncidentId;
use crate::judgement::{Incident, JudgedFailure};
use crate::policy::Acceptance;
use crate::quarantine::Entry;
use crate::tracker::Issue;
use crate::verdict::Cause;
use comment::Answer;
use day::Alert;
use issues::IssueStep;
use list::{ListChange, NewEntry};

/// One thing to do, safe to do twice. `run` is a pipeline's id.
#[derive(Debug, Clone)]
pub enum Effect {
    SetCheck {
        run: u64,
        check: Check,
    },
    KeepIssue {
        run: u64,
        incident: Box<Incident>,
        concern: Concern,
        step: IssueStep,
    },
    /// An incident is due an issue, but the day's cap is reached.
    SkipIssue,
    /// In the list's pull request, or failing that in their issues.
    ProposeEntries {
        entries: Vec<NewEntry>,
        cap: Option<usize>,
    },
    ChangeList(ListChange),
    /// Gives the result, with what the effects before it did, to the pull request and to the caller.
    ShowResult {
        run: u64,
        /// The code owners of the first of these that has any are asked about it.
        questions: Vec<IncidentId>,
        reruns: bool,
        /// The commit's other runs whose checks say the opposite.
        overturned: Vec<u64>,
    },
    Rerun {
        run: u64,
    },
    RecordAcceptances {
        topic: String,
        comment: u64,
        by: String,
        accepted: Vec<Acceptance>,
    },
    RecordLabels {
        cause: Cause,
        by: String,
        failures: Vec<(u64, JudgedFailure)>,
    },
    /// Judges a run again, by what has just been recorded.
    Republish {
        run: u64,
    },
    Answer {
        /// The comment that asked, and where. Without one, only the caller is told.
        to: Option<(Thread, u64)>,
        answer: Answer,
    },
    Remind {
        issue: IssueId,
        about: String,
        owners: Vec<String>,
        alert: Box<Alert>,
    },
    KeepDigest {
        body: String,
        may_open: bool,
    },
    /// Says `text` and opens the issue if it is closed, unless that has been done before.
    ReopenOnce {
        issue: Box<Issue>,
        about: String,
        text: String,
    },
}

/// What the effects so far have done, for the later ones to tell.
#[derive(Debug, Default)]
pub struct Applied {
    /// The incidents' issues that are open.
    pub issues: BTreeMap<IncidentId, IssueId>,
    /// The addresses of those.
    pub urls: BTreeMap<IssueId, String>,
    pub issues_are_off: bool,
    pub over_the_cap: usize,
    pub reopened: usize,
    pub entries: Vec<Entry>,
    pub proposed: Option<Proposed>,
    /// The code owners who are asked in the comment, as the question concerns this change alone.
    pub asked: Vec<String>,
    pub rerun: bool,
    /// With the runs that were judged again.
    pub problems: usize,
    /// The result or the answer, in Markdown.
    pub said: Option<String>,
}

/// What became of a change to the quarantine list.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Proposed {
    In(PullLink),
    /// The list needs no change.
    #[default]
    Nothing,
    /// The token may not push the branch or open the pull request, as this sentence explains.
    Forbidden(String),
}

#[cfg(test)]
mod tests;
