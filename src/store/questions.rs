//! The failures that the policy left to a person.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;

use super::runs::{RUN, run_of};
use super::sql::{insert, query};
use super::{RunKey, Session};
use crate::judgement::Judgement;
use crate::policy::{Action, Rule};
use crate::results::RunInfo;

/// A broken base makes every branch ask the same.
const BRANCHES_PER_FINGERPRINT: usize = 10;

#[derive(Debug, Clone)]
pub struct Question {
    pub fingerprint: String,
    pub run: RunInfo,
    /// Format 1 did not keep it.
    pub rule: Option<Rule>,
    pub reason: String,
}

impl Question {
    /// Whether it is the base branch that has to be mended.
    pub fn is_about_the_base(&self) -> bool {
        self.run.is_on_base() || self.rule == Some(Rule::BrokenBase)
    }
}

impl Session {
    /// The latest word on a fingerprint counts. A change has its own list and accepts, so it speaks only for its branch.
    pub async fn update_questions(&mut self, run: RunKey, info: &RunInfo, judgement: &Judgement) -> Result<()> {
        let all = judgement.failures().map(|failure| failure.fingerprint.as_str()).unique().collect_vec();
        let own = format!("{} OR branch = (SELECT branch FROM runs WHERE id = {})", info.is_on_base(), run.0);
        let delete = format!(
            "DELETE FROM questions WHERE EXISTS (SELECT 1 FROM runs r WHERE r.id = run_id AND ({own})) AND fingerprint"
        );
        self.select_in::<_, ()>(&delete, &all).await?;
        let asked = judgement.failures().filter(|failure| failure.action == Action::Ask);
        let asked = asked.unique_by(|failure| &failure.fingerprint).collect_vec();
        insert!(self, "INSERT INTO questions", "ON CONFLICT DO NOTHING", asked, |it| [
            it.fingerprint.as_str(),
            run,
            &it.reason,
            &it.rule.to_string()
        ]);
        Ok(())
    }

    /// The newest first.
    pub async fn questions(&mut self, since: Timestamp) -> Result<Vec<Question>> {
        let select = format!(
            "SELECT {RUN}, q.fingerprint, q.rule, q.reason FROM (
                 SELECT q.*, row_number() OVER (PARTITION BY fingerprint ORDER BY on_base = 1 DESC, at DESC, id DESC) AS place
                 FROM questions q JOIN runs r ON r.id = q.run_id WHERE at >= $1
             ) q JOIN runs r ON r.id = q.run_id
             WHERE place <= {BRANCHES_PER_FINGERPRINT} ORDER BY r.at DESC, r.id DESC, q.fingerprint"
        );
        let question = |(key, name, at, commit, branch, base, pull, tree, revert, fingerprint, rule, reason)| {
            let (_, run) = run_of((key, name, at, commit, branch, base, pull, tree, revert))?;
            Ok(Question { fingerprint, run, rule: String::as_str(&rule).parse().ok(), reason })
        };
        query!(self, query_as, fetch_all, select, since)?.into_iter().map(question).collect()
    }
}
