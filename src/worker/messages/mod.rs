//! Everything that the worker says. Text from a test, a model or a branch's name goes through `escape` here.

pub mod answer;
pub mod digest;
pub mod fix;
pub mod issue;
pub mod news;

use itertools::Itertools;
use jiff::civil::Date;

use super::plan::run::RunFacts;
use super::plan::{Applied, Proposed};
use crate::calendar::utc_date;
use crate::forge::{Conventions, IssueId, PullLink, Repository};
use crate::judgement::{JudgedFailure, Judgement};
use crate::quarantine::{Coverage, Entry};
use crate::render::escape::{code, code_block, markdown};
use crate::render::{self, Detail, Format};
use crate::text::{clip, count, short_commit};

pub const NO_TESTS: &str = "The run skipped its tests";
pub const NOT_JUDGED: &str = "Could not judge this run";
pub const HELD: &str = "A test job failed, and the run is judged when it ends";
pub const NO_EVIDENCE: &str = "no job left any evidence: either the run ended before its tests, or the test job \
                               lacks the steps that `flakeward init` prints";

const MAX_LINES: usize = 10;
const MAX_NAME_LEN: usize = 200;

/// Where an issue is read. Only the forge links its own numbers, and has comments that flakeward obeys.
#[derive(Clone, Copy)]
pub struct Venue<'a> {
    pub repository: &'a Repository,
    pub is_forge: bool,
}

impl Venue<'_> {
    fn link(self, pull: &PullLink) -> String {
        if self.is_forge { pull.to_string() } else { format!("[{pull}]({})", pull.url) }
    }

    /// With a word on where to give the commands that `text` names.
    pub fn noted(self, text: &str) -> String {
        if self.is_forge || !text.contains("`/flakeward") {
            return text.into();
        }
        let Repository { name, site, .. } = self.repository;
        let (url, conventions) = (&site.url, site.conventions());
        format!(
            "{}\n\nflakeward reads no comments here. Give a `/flakeward` command on a {} in [{}]({url}), with the \
             test's id after it.",
            text.trim_end(),
            conventions.pull_noun,
            markdown(name)
        )
    }
}

pub fn check_title(judgement: &Judgement, observing: bool) -> String {
    let headline = render::headline(judgement);
    match (observing, judgement.is_green()) {
        (true, false) => format!("Only observing; this would be red: {headline}"),
        (true, true) => format!("Only observing: {headline}"),
        (false, _) => headline,
    }
}

pub fn not_judged(run: u64, Conventions { judge_again, .. }: &Conventions) -> String {
    format!(
        "flakeward met a fault before it had a verdict, and its worker's log has the cause. Once that is mended, judge \
         run {run} again: {judge_again}."
    )
}

/// A check's title and summary.
pub fn replaced(newer: u64) -> [String; 2] {
    [
        format!("Replaced by run {newer}"),
        format!(
            "This run was cancelled, and run {newer} took its place. There is nothing to do: that run is judged when it ends."
        ),
    ]
}

pub fn failed_before(newer: u64) -> String {
    format!("this run was cancelled for run {newer}, but what had failed by then still counts against this commit")
}

pub fn other_run_is_red(run: u64) -> String {
    format!(
        "run {run} of this same commit is red, and a new run does not clear it: re-run that one, accept its failures, \
         or push a new commit"
    )
}

/// For the check, the job summary and the comment.
pub fn verdict(run: &RunFacts, applied: &Applied) -> String {
    let RunFacts { pipeline, judgement, config, .. } = *run;
    let is_all_quarantined = judgement.is_green() && judgement.failures().map(|it| it.quarantined).dedup().eq([true]);
    let mut blocks = vec![match is_all_quarantined {
        true => format!("## flakeward: green\n\n{}", quarantined(run)),
        false => render::judgement(judgement, Format::Markdown, Detail::Brief),
    }];
    let link = |issue: &IssueId| match applied.urls.get(issue) {
        Some(url) if issue.number().is_none() => format!("[{issue}]({url})"),
        _ => issue.to_string(),
    };
    let issues = applied.issues.values().sorted().dedup().map(link).join(", ");
    let question = "is this failure a flake, or this change's doing? Answer with `/flakeward quarantine`, \
                    `/flakeward not-flaky` or `/flakeward accept REASON`.";
    let remarks = [
        (!issues.is_empty()).then(|| format!("Tracked in {issues}.")),
        match &applied.proposed {
            Some(Proposed::In(pull)) => Some(format!("Changes to the quarantine list wait in {pull}.")),
            _ => None,
        },
        (applied.over_the_cap > 0)
            .then(|| format!("{} got no issue: today's cap is reached.", count(applied.over_the_cap, "incident"))),
        (!applied.asked.is_empty()).then(|| addressed(&applied.asked, question)),
        applied.rerun.then(|| "The failed jobs are being run again, once.".into()),
        config.observe.then(|| "flakeward is only observing, so this blocks nothing.".into()),
    ];
    blocks.extend(remarks.into_iter().flatten());
    blocks.push(format!(
        "<sub>[{}]({}), {} of {}. `/flakeward help` lists the commands.</sub>",
        markdown(&pipeline.name),
        pipeline.url,
        markdown(&pipeline.trigger.replace('_', " ")),
        short_commit(&pipeline.info.commit),
    ));
    blocks.iter().map(|block| block.trim_end()).join("\n\n") + "\n"
}

fn quarantined(run: &RunFacts) -> String {
    let (RunFacts { judgement, list, .. }, today) = (*run, utc_date(run.now));
    let line = |failure: &JudgedFailure| {
        let coverage = run.test(failure).map(|it| list.coverage(it, &failure.cell, failure.fingerprints(), today));
        let term = match coverage {
            Some(Coverage::Live(entry)) => format!(" until {} ({})", short_date(entry.expires), ticket(entry)),
            _ => String::new(),
        };
        let blame = match &failure.history {
            Some(history) if failure.blame.is_some_and(|blame| blame > 0.8) => format!("but {}", markdown(history)),
            _ => "not your change".into(),
        };
        format!("{}: known flaky, quarantined{term}, {blame}", name(&failure.test))
    };
    bullets(judgement.failures().unique_by(|failure| &failure.test).collect(), line)
}

pub fn entry_does_not_count(entry: &Entry) -> String {
    format!(
        "this change adds an entry for {}, which the policy did not propose in that form; it counts once it is merged, \
         and until then someone with write access can comment /flakeward accept REASON",
        clip(&entry.test.to_string(), MAX_NAME_LEN)
    )
}

/// The description of the quarantine list's pull request.
pub fn proposals(added: &[&Entry], removed: &[&Entry], Conventions { pull_noun, .. }: &Conventions) -> String {
    let section = |title: &str, entries: &[&Entry]| {
        let tickets = entries.iter().map(|entry| ticket(entry)).unique().join(", ");
        (!entries.is_empty()).then(|| format!("### {title}\n\nSee {tickets}.\n\n{}", lines(entries.iter().copied())))
    };
    let intro = format!(
        "flakeward keeps its changes to the quarantine list in this one {pull_noun}. A quarantined test still \
                 runs, and its entry ends on its date.\n\nMerge to apply them. Close this to decline them for 30 days. \
                 Edits to entries on this branch are kept; other edits are not.\n"
    );
    [Some(intro), section("Added or renewed", added), section("Removed", removed)].into_iter().flatten().join("\n")
}

fn lines<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> String {
    code_block(&entries.into_iter().join("\n"))
}

/// An issue's number stays a link.
fn ticket(entry: &Entry) -> String {
    if IssueId(entry.ticket.clone()).number().is_some() { entry.ticket.clone() } else { name(&entry.ticket) }
}

fn name(text: &str) -> String {
    code(&clip(text, MAX_NAME_LEN))
}

fn short_date(date: Date) -> String {
    date.strftime("%-d %b").to_string()
}

/// "@a @b: the sentence", or "The sentence" when there is nobody to tell.
fn addressed(owners: &[String], sentence: &str) -> String {
    let (first, rest) = sentence.split_at(sentence.ceil_char_boundary(1));
    if owners.is_empty() { first.to_uppercase() + rest } else { format!("{}: {sentence}", owners.join(" ")) }
}

fn bullets<T>(items: Vec<T>, line: impl Fn(T) -> String) -> String {
    let more = items.len().checked_sub(MAX_LINES).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    items.into_iter().take(MAX_LINES).map(line).chain(more).map(|line| format!("- {line}\n")).collect()
}
