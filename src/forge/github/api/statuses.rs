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
    fn published(&self) -> Option<PublishedCheck> {
        PublishedCheck::described(self.id, self.description.as_deref()?)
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
        let description = clip(&check.description(run.id), MAX_DESCRIPTION_LEN);
        self.rest.timing.exactly_once(|| async {
            let statuses = self.statuses(run).await?;
            let is_there = statuses.first().is_some_and(|newest| newest.description.as_ref() == Some(&description));
            if !is_there && !check.is_held_back(run.id, &latest_of_each_run(&statuses)) {
                let body =
                    json!({ "context": run.check_name, "state": state, "description": description, "target_url": run.url });
                self.rest.write::<Value>(Method::POST, &format!("statuses/{}", run.info.commit), body).await?;
            }
            Ok(())
        })
        .await
    }

    /// The newest first.
    async fn statuses(&self, run: &Pipeline) -> Result<Vec<Status>> {
        let all: Vec<Status> = self.rest.list(&format!("commits/{}/statuses", run.info.commit), &[], None).await?;
        let named = all.into_iter().filter(|it| it.context.eq_ignore_ascii_case(&run.check_name));
        Ok(named.sorted_by_key(|it| it.id).rev().collect())
    }
}

fn latest_of_each_run(statuses: &[Status]) -> Vec<PublishedCheck> {
    statuses.iter().filter_map(Status::published).unique_by(|it| it.run).collect()
}
