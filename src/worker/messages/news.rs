//! What a team's chat is told.

use jiff::civil::Date;

use super::short_date;
use crate::calendar::day;
use crate::forge::{IssueId, Pipeline, Repository};
use crate::insight::{self, Period};
use crate::judgement::Incident;
use crate::notify::Span::{self, Link, Quoted, Words};
use crate::quarantine::Entry;
use crate::render::answers::span;
use crate::text::{count, short_commit};

/// An issue, and its address.
pub type Tracked<'a> = Option<(&'a IssueId, &'a String)>;

fn heading(repository: &Repository, words: String) -> Vec<Span> {
    vec![Link { label: repository.name.clone(), url: repository.site.url.clone() }, Words(words)]
}

fn with_issue(mut line: Vec<Span>, issue: Tracked) -> Vec<Span> {
    line.extend(
        issue.into_iter().flat_map(|(id, url)| [Words(", ".into()), Link { label: id.to_string(), url: url.clone() }]),
    );
    line
}

pub fn run_heading(repository: &Repository, run: &Pipeline) -> Vec<Span> {
    let link = Link { label: format!("run {}", run.id), url: run.url.clone() };
    [heading(repository, ": failures on ".into()), vec![Quoted(run.info.base.clone()), Words(" in ".into()), link]]
        .concat()
}

/// `broken_since` is a commit.
pub fn incident(incident: &Incident, broken_since: Option<&str>, issue: Tracked, repository: &Repository) -> Vec<Span> {
    let mut line = match broken_since {
        Some(commit) => {
            let link = Link { label: short_commit(commit).into(), url: repository.site.commit_url(commit) };
            vec![Words("Broken since ".into()), link, Words(": ".into())]
        }
        None => vec![Words("New: ".into())],
    };
    let tests: std::collections::BTreeSet<_> = incident.failures.iter().map(|failure| &failure.test).collect();
    line.extend([Quoted(incident.title.clone()), Words(" in ".into())]);
    line.push(match tests.first() {
        Some(&only) if tests.len() == 1 => Quoted(only.clone()),
        _ => Words(count(tests.len(), "test")),
    });
    with_issue(line, issue)
}

pub fn ending_heading(repository: &Repository) -> Vec<Span> {
    heading(repository, ": quarantines that end, after which their tests block again".into())
}

pub fn ending(entry: &Entry, date: Date, issue: Tracked) -> Vec<Span> {
    with_issue(vec![Quoted(entry.test.to_string()), Words(format!(" until {}", short_date(date)))], issue)
}

pub fn week_heading(repository: &Repository, week: &Period) -> Vec<Span> {
    heading(repository, format!(": the week from {} to {}", day(week.start), day(week.end)))
}

/// `None` for a week without a run.
pub fn week_figures(week: &Period) -> Option<Vec<Span>> {
    let figures = insight::trend(week).into_iter().next().filter(|figures| figures.runs > 0)?;
    let red = span(insight::red_time(week).iter().map(|cost| cost.red_seconds).sum());
    Some(vec![Words(format!(
        "{}, {} red. Red time: {red}. Retries: {}.",
        count(figures.runs, "run"),
        figures.red_runs,
        figures.retries
    ))])
}

pub fn week_incident(title: &str, runs: usize, is_new: bool) -> Vec<Span> {
    vec![Quoted(title.into()), Words(format!(" in {}{}", count(runs, "run"), if is_new { ", new" } else { "" }))]
}
