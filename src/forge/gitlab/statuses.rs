//! The result, as a status. It joins its pipeline like a job, so a red one fails that.

use anyhow::Result;
use backon::Retryable;
use itertools::Itertools;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Client;
use super::pipeline::{Listed, Tested};
use crate::forge::{Check, Conclusion, Pipeline, PublishedCheck};
use crate::http::{optional, refusal};
use crate::text::clip;

const MAX_DESCRIPTION_LEN: usize = 250;
/// Of a merge request's pipelines, the latest so many may be other runs of a commit.
const OTHER_RUNS: &str = "20";

#[derive(Deserialize)]
struct Status {
    id: u64,
    sha: String,
    pipeline_id: u64,
    status: String,
    description: Option<String>,
}

impl Client {
    pub(super) async fn published(&self, run: &Pipeline) -> Result<Vec<PublishedCheck>> {
        Ok(latest_of_each_run(&self.statuses(run).await?))
    }

    pub(super) async fn publish(&self, run: &Pipeline, check: &Check) -> Result<()> {
        let (snapshot, timing) = (self.snapshot(run)?, self.rest.timing);
        let publish = || async {
            let statuses = self.statuses(run).await?;
            let (state, description) = match check.conclusion {
                Conclusion::Replaced => ("canceled", check.description(run.id)),
                // A pipeline with no status would pass.
                _ if check.is_held_back(run.id, &latest_of_each_run(&statuses)) => {
                    ("failed", "An earlier result of this commit still holds".into())
                }
                Conclusion::Failure => ("failed", check.description(run.id)),
                Conclusion::Success | Conclusion::Neutral => ("success", check.description(run.id)),
            };
            let description = clip(&description, MAX_DESCRIPTION_LEN);
            let shown = |pipeline| statuses.iter().find(|status| status.pipeline_id == pipeline);
            let is_new = shown(run.id).is_none_or(|shown| shown.description.as_ref() != Some(&description));
            // A merge request heeds its newest pipeline alone.
            let newest = statuses.iter().map(|status| status.pipeline_id).max().filter(|&newest| newest > run.id);
            let is_its_own = |newest: &&Status| newest.published().is_some_and(|it| it.run == run.id);
            let opposed = newest.and_then(shown).filter(|newest| match state {
                "failed" => newest.status == "success",
                _ => newest.status == "failed" && state == "success" && is_its_own(newest),
            });
            let own = is_new.then_some((run.id, &snapshot.pipeline.sha));
            for (pipeline, sha) in own.into_iter().chain(opposed.map(|newest| (newest.pipeline_id, &newest.sha))) {
                let body = json!({
                    "name": run.check_name, "pipeline_id": pipeline, "state": state, "description": description,
                    "target_url": run.url,
                });
                let route = format!("statuses/{sha}");
                let post = || self.rest.submit(Method::POST, &route, body.clone());
                post.retry(timing.back_off()).when(|error| refusal(error) == Some(409)).await?;
            }
            Ok(is_new && state == "success")
        };
        let turned_green = timing.exactly_once(publish).await?;
        // The job that showed the earlier result would keep the pipeline red.
        match &snapshot.jobs.judge {
            Some(judge) if turned_green && judge.failed_by_itself() => self.retry(judge.id).await,
            _ => Ok(()),
        }
    }

    /// GitLab refuses to retry a job twice, which makes this safe to repeat.
    pub(super) async fn retry(&self, job: u64) -> Result<()> {
        let route = format!("jobs/{job}/retry");
        match self.rest.timing.exactly_once(|| self.rest.submit(Method::POST, &route, Value::Null)).await {
            Err(error) if refusal(&error) == Some(403) && format!("{error:#}").contains("not retryable") => Ok(()),
            retried => retried.map(drop),
        }
    }

    /// On every pipeline of the run's commit, the newest first.
    async fn statuses(&self, run: &Pipeline) -> Result<Vec<Status>> {
        let own = &self.snapshot(run)?.pipeline;
        let mut commits = vec![own.sha.clone()];
        if let Some((iid, Tested::Head | Tested::Merge)) = own.merge_request() {
            let route = format!("merge_requests/{iid}/pipelines");
            let others: Vec<Listed> = self.rest.query(&route, &[("per_page", OTHER_RUNS)]).await?;
            for other in others.into_iter().filter(|other| other.project_id == own.project_id) {
                if optional(self.commit_under_test(&other).await)?.as_ref() == Some(&run.info.commit) {
                    commits.push(other.sha);
                }
            }
        }
        let mut statuses: Vec<Status> = Vec::new();
        for sha in commits.iter().unique() {
            let route = format!("repository/commits/{sha}/statuses");
            statuses.extend(self.rest.list(&route, &[("name", &run.check_name), ("all", "true")], None).await?);
        }
        Ok(statuses.into_iter().sorted_by_key(|status| status.id).rev().collect())
    }
}

impl Status {
    fn published(&self) -> Option<PublishedCheck> {
        PublishedCheck::described(self.id, self.description.as_deref()?)
    }
}

fn latest_of_each_run(statuses: &[Status]) -> Vec<PublishedCheck> {
    statuses.iter().filter_map(Status::published).unique_by(|check| check.run).collect()
}
