//! The result, as a status. It joins its pipeline like a job, so a red one fails that.

use anyhow::Result;
use backon::Retryable;
use itertools::Itertools;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Client;
use super::pipeline::Listed;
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
    #[serde(rename = "ref")]
    reference: String,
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
            let (state, description) =
                match (check.conclusion, check.held_back_by(run.id, &latest_of_each_run(&statuses))) {
                    (Conclusion::Replaced, _) => ("canceled", check.description(run.id)),
                    // A pipeline with no status would pass.
                    (_, Some(other)) => {
                        let title = "That result still holds for this commit".into();
                        (
                            "failed",
                            Check { conclusion: other.conclusion, title, ..check.clone() }.description(other.run),
                        )
                    }
                    (Conclusion::Failure, _) => ("failed", check.description(run.id)),
                    (Conclusion::Success | Conclusion::Neutral, _) => ("success", check.description(run.id)),
                };
            let description = clip(&description, MAX_DESCRIPTION_LEN);
            let (own, others): (Vec<_>, Vec<_>) =
                statuses.iter().unique_by(|status| status.pipeline_id).partition(|shown| shown.pipeline_id == run.id);
            let is_new = own.iter().all(|shown| shown.description.as_ref() != Some(&description));
            // Any of the commit's pipelines may be the one that its merge request heeds.
            let opposed = others.into_iter().filter(|shown| match state {
                "failed" => shown.status == "success",
                "success" => {
                    shown.status == "failed"
                        && shown.published().is_some_and(|it| it.run == run.id || check.cleared.contains(&it.run))
                }
                _ => false,
            });
            let own = is_new.then_some((run.id, &snapshot.pipeline.sha));
            for (pipeline, sha) in own.into_iter().chain(opposed.map(|shown| (shown.pipeline_id, &shown.sha))) {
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

    pub(super) async fn pipelines_of(&self, merge_request: u32) -> Result<Vec<Listed>> {
        let (route, own) = (format!("merge_requests/{merge_request}/pipelines"), self.project().await?.id);
        let latest: Vec<Listed> = self.rest.query(&route, &[("per_page", OTHER_RUNS)]).await?;
        Ok(latest.into_iter().filter(|pipeline| pipeline.project_id == own).collect())
    }

    /// On the pipelines that the run's change has had for its commit, the newest first.
    async fn statuses(&self, run: &Pipeline) -> Result<Vec<Status>> {
        let own = &self.snapshot(run)?.pipeline;
        let (mut commits, mut references) = (vec![own.sha.clone()], vec![own.reference.clone()]);
        if let Some(pull) = run.pull.as_ref().filter(|_| !run.is_queued) {
            for other in self.pipelines_of(pull.number).await? {
                if optional(self.commit_under_test(&other).await)?.as_ref() == Some(&run.info.commit) {
                    commits.push(other.sha);
                    references.push(other.reference);
                }
            }
        }
        let mut statuses: Vec<Status> = Vec::new();
        for sha in commits.iter().unique() {
            let route = format!("repository/commits/{sha}/statuses");
            statuses.extend(self.rest.list(&route, &[("name", &run.check_name), ("all", "true")], None).await?);
        }
        statuses.retain(|status| references.contains(&status.reference));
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
