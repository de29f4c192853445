//! What a person asks for on a dashboard. Each follows the same plan as its command in a comment.

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};

use super::Worker;
use super::context::Context;
use super::load::LoadedRun;
use super::messages::answer;
use super::plan::comment as plan;
use super::plan::list::Selection;
use super::plan::{Applied, Effect, Proposed};
use super::reply::ListState;
use crate::forge::{Comment, Thread};
use crate::mask::Masker;

/// Above any comment's id, so that an order's record never takes the place of a comment's.
const FIRST_ID: u64 = 1 << 52;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// `parts` is how many the run had on the page: nobody accepts what they have not seen.
    Accept {
        run: u64,
        parts: u32,
        by: String,
        reason: String,
    },
    Quarantine {
        run: u64,
        test: String,
        fingerprint: String,
    },
    /// Each has an entry's scope.
    Renew(String),
    Release(String),
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    /// In Markdown.
    pub text: String,
    /// The name and address of the pull request that now waits for a person.
    pub pull: Option<(String, String)>,
}

impl Worker {
    /// Safe to repeat with the same `number`.
    pub async fn obey(&self, number: u64, order: &Order) -> Result<Outcome> {
        let (mut context, mut applied, mut runs) = (Context::open(self).await?, Applied::default(), Vec::new());
        let effects = context.plan_order(number, order, &mut runs).await?;
        context.apply(effects, &mut runs, &mut applied).await?;
        let pull = match applied.proposed {
            Some(Proposed::In(pull)) => Some((pull.name, pull.url)),
            _ => None,
        };
        Ok(Outcome { text: applied.said.unwrap_or_default(), pull })
    }
}

impl Context<'_> {
    async fn plan_order(&mut self, number: u64, order: &Order, runs: &mut Vec<LoadedRun>) -> Result<Vec<Effect>> {
        match order {
            Order::Renew(scope) | Order::Release(scope) => {
                let ListState { renewed_through, pending, merged, seen } =
                    self.list_state(matches!(order, Order::Renew(_))).await?;
                Ok(plan::edit_selected(
                    None,
                    Selection::Scope(scope.clone()),
                    renewed_through,
                    [&pending, &merged],
                    &seen,
                ))
            }
            Order::Quarantine { run, test, fingerprint } => {
                let (run, mut scope) = self.whole_run(*run).await?;
                for incident in &mut scope.incidents {
                    incident.failures.retain(|it| it.test == *test && it.fingerprint.as_str() == fingerprint);
                }
                runs.push(run);
                Ok(plan::quarantine(None, &[scope], &self.own_issues().await?))
            }
            Order::Accept { run, parts, by, reason } => {
                let (run, scope) = self.whole_run(*run).await?;
                let Some(pull) = run.pipeline.current_pull() else { return Ok(plan::refused(answer::NOT_CURRENT)) };
                if run.recorded.parts != *parts {
                    return Ok(plan::refused(answer::CHANGED_SINCE));
                }
                // The answer goes on the pull request, where its reviewers look.
                let comment = Comment {
                    id: FIRST_ID + number,
                    body: String::new(),
                    author: by.clone(),
                    created_at: self.now,
                    thread: Thread::Pull(pull.number),
                    tickets: Vec::new(),
                };
                runs.push(run);
                Ok(plan::accept(&comment, &Masker::from_env().mask(reason), &[(&scope, None)]))
            }
        }
    }

    async fn whole_run(&mut self, id: u64) -> Result<(LoadedRun, plan::Scope)> {
        let run = self.load(id).await?.with_context(|| format!("run {id} has not finished"))?;
        let incidents = run.judged(&self.history.store).await?.judgement.incidents().to_vec();
        let scope = self.scope(&run, incidents);
        Ok((run, scope))
    }
}
