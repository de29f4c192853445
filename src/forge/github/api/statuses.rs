//! A commit status, in place of the check that only an App can write.

use anyhow::Result;
use itertools::Itertools;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::forge::github::Client;
use crate::forge::{Check, Conclusion, Pipeline, PublishedCheck};
use crate::text::clip;

const MAX_DESCRIPTION_LEN: usize = 140;

#[derive(Deserialize)]
struct Status {
    id: u64,
    context: String,
    description: Option<String>,
}

impl Status {
    /// A status has no other place for its run, and no neutral state.
    fn published(&self) -> Option<PublishedCheck> {
        let (run, rest) = self.description.as_deref()?.strip_prefix("Run ")?.split_once(", ")?;
        Some(PublishedCheck { id: self.id, run: run.parse().ok()?, conclusion: rest.split_once(':')?.0.parse().ok()? })
    }
}

impl Client {
    pub async fn published_statuses(&self, run: &Pipeline) -> Result<Vec<PublishedCheck>> {
        Ok(latest_of_each_run(&self.statuses(run).await?))
    }

    pub async fn publish_status(&self, run: &Pipeline, check: &Check) -> Result<()> {
        let state = match check.conclusion {
            Conclusion::Success | Conclusion::Neutral => "success",
            Conclusion::Failure => "failure",
            Conclusion::Replaced => "pending",
        };
        let description = clip(&format!("Run {}, {}: {}", run.id, check.conclusion, check.title), MAX_DESCRIPTION_LEN);
        self.exactly_once(|| async {
            let statuses = self.statuses(run).await?;
            let is_there = statuses.first().is_some_and(|newest| newest.description.as_ref() == Some(&description));
            if !is_there && !check.is_held_back(run.id, &latest_of_each_run(&statuses)) {
                let body =
                    json!({ "context": run.check_name, "state": state, "description": description, "target_url": run.url });
                self.write::<Value>(Method::POST, &format!("statuses/{}", run.info.commit), body).await?;
            }
            Ok(())
        })
        .await
    }

    /// The newest first.
    async fn statuses(&self, run: &Pipeline) -> Result<Vec<Status>> {
        let all: Vec<Status> = self.list(&format!("commits/{}/statuses", run.info.commit), &[], None).await?;
        let named = all.into_iter().filter(|it| it.context.eq_ignore_ascii_case(&run.check_name));
        Ok(named.sorted_by_key(|it| it.id).rev().collect())
    }
}

fn latest_of_each_run(statuses: &[Status]) -> Vec<PublishedCheck> {
    statuses.iter().filter_map(Status::published).unique_by(|it| it.run).collect()
}
