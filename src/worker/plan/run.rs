//! What a judged run leads to: first its check, then its issues, then its comment and a re-run.

use itertools::Itertools;
use jiff::Timestamp;

use super::{Applied, Effect, issues};
use crate::forge::{Check, Conclusion, Pipeline, PipelineState, Repository};
use crate::judgement::{JudgedFailure, Judgement};
use crate::policy::Rule;
use crate::project::Config;
use crate::quarantine::List;
use crate::report::Test;
use crate::results::Run;
use crate::worker::messages;

#[derive(Clone, Copy)]
pub struct RunFacts<'a> {
    pub pipeline: &'a Pipeline,
    /// As recorded, over all its attempts.
    pub results: &'a Run,
    pub judgement: &'a Judgement,
    /// The base branch's.
    pub config: &'a Config,
    pub list: &'a List,
    pub default_branch: &'a str,
    pub now: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rerun {
    IfDeserved,
    Never,
}

impl RunFacts<'_> {
    pub fn test(&self, failure: &JudgedFailure) -> Option<&Test> {
        self.results.failures.iter().map(|failure| &failure.test).find(|test| test.id() == failure.test)
    }
}

/// `overturned` are the commit's other runs whose checks say the opposite of this result.
pub fn check(run: &RunFacts, overturned: &[u64]) -> Effect {
    let conclusion = match (run.config.observe, run.judgement.is_green()) {
        (true, _) => Conclusion::Neutral,
        (_, true) => Conclusion::Success,
        (_, false) => Conclusion::Failure,
    };
    let check = Check {
        conclusion,
        title: messages::check_title(run.judgement, run.config.observe),
        summary: messages::verdict(run, &Applied::default()),
        cleared: if conclusion == Conclusion::Success { overturned.to_vec() } else { Vec::new() },
    };
    Effect::SetCheck { run: run.pipeline.id, check }
}

/// For a run that passed by skipping its test jobs.
pub fn no_tests(run: u64) -> Effect {
    let [title, summary] = [messages::NO_TESTS; 2].map(String::from);
    Effect::SetCheck { run, check: Check { conclusion: Conclusion::Neutral, title, summary, cleared: vec![run] } }
}

/// For a run that was cancelled for a `newer` one.
pub fn replaced(run: u64, newer: u64, observing: bool) -> Effect {
    let conclusion = if observing { Conclusion::Neutral } else { Conclusion::Replaced };
    let [title, summary] = messages::replaced(newer);
    Effect::SetCheck { run, check: Check { conclusion, title, summary, cleared: Vec::new() } }
}

/// For a run that a fault kept from being judged. An earlier success would otherwise stand.
pub fn not_judged(run: u64, observing: bool, repository: &Repository) -> Check {
    let conclusion = if observing { Conclusion::Neutral } else { Conclusion::Failure };
    Check {
        conclusion,
        title: messages::NOT_JUDGED.into(),
        summary: messages::not_judged(run, repository.site.conventions()),
        cleared: Vec::new(),
    }
}

/// For a run that has not ended, and in which a test job has failed.
pub fn held() -> Check {
    let [title, summary] = [messages::HELD; 2].map(String::from);
    Check { conclusion: Conclusion::Failure, title, summary, cleared: Vec::new() }
}

pub fn result(run: &RunFacts, overturned: Vec<u64>, rerun: Rerun) -> Vec<Effect> {
    let (id, reruns) = (run.pipeline.id, rerun == Rerun::IfDeserved && deserves_rerun(run));
    let show = Effect::ShowResult { run: id, questions: issues::questions(run), reruns, overturned };
    [Some(show), reruns.then_some(Effect::Rerun { run: id })].into_iter().flatten().collect()
}

/// Only the first attempt is ever re-run. A recorded problem rules it out, because a later attempt would clear it
/// unseen. A job that did not run is no such problem: the re-run starts it.
fn deserves_rerun(&RunFacts { pipeline, results, judgement, config, .. }: &RunFacts) -> bool {
    let is_superseded = pipeline.pull.is_some() && pipeline.current_pull().is_none();
    let mut rules = judgement.failures().filter(|it| !it.is_cleared() && it.rule != Rule::Listed).map(|it| it.rule);
    let is_allowed = config.worker.rerun && !config.observe && !is_superseded && !pipeline.is_queued;
    let is_first_failure = pipeline.attempt == 1 && pipeline.state == PipelineState::Failed;
    is_allowed && is_first_failure && results.problems.is_empty() && rules.all_equal_value() == Ok(Rule::RareFlake)
}

/// Where the failures that people accepted are noted. They hold for one commit, and for its turn in the queue.
pub fn acceptance_topic(pipeline: &Pipeline) -> Option<String> {
    let pull = pipeline.pull.as_ref()?;
    Some(accepted_in(pull.number, if pipeline.is_queued { &pull.head } else { &pipeline.info.commit }))
}

pub fn accepted_in(pull: u32, commit: &str) -> String {
    format!("accepted/{pull}/{commit}")
}
