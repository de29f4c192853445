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
    /// The latest word on a fingerprint counts.
    pub async fn update_questions(&mut self, run: RunKey, judgement: &Judgement) -> Result<()> {
        let all = judgement.failures().map(|failure| failure.fingerprint.as_str()).unique().collect_vec();
        self.select_in::<_, ()>("DELETE FROM questions WHERE fingerprint", &all).await?;
        let asked = judgement.failures().filter(|failure| failure.action == Action::Ask);
        let asked = asked.unique_by(|failure| &failure.fingerprint).collect_vec();
        insert!(self, "INSERT INTO questions", "", asked, |it| [
            it.fingerprint.as_str(),
            run,
            &it.reason,
            &it.rule.to_string()
        ]);
        Ok(())
    }

    /// Those with no label yet, the newest first.
    pub async fn open_questions(&mut self, since: Timestamp) -> Result<Vec<Question>> {
        let select = format!(
            "SELECT {RUN}, q.fingerprint, q.rule, q.reason FROM questions q JOIN runs r ON r.id = q.run_id
             WHERE r.at >= $1 AND NOT EXISTS (SELECT 1 FROM golden_cases g WHERE g.id = q.fingerprint)
             ORDER BY r.at DESC, r.id DESC, q.fingerprint"
        );
        let question = |(key, name, at, commit, branch, base, pull, tree, revert, fingerprint, rule, reason)| {
            let (_, run) = run_of((key, name, at, commit, branch, base, pull, tree, revert))?;
            Ok(Question { fingerprint, run, rule: String::as_str(&rule).parse().ok(), reason })
        };
        query!(self, query_as, fetch_all, select, since)?.into_iter().map(question).collect()
    }
}
