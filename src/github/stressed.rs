//! Takes in what a nightly `flakeward stress` found, and tells the issues that were waiting for it.

use anyhow::{Context, Result, ensure};

use super::marker::Marker;
use super::{Visit, Worker, words};
use crate::history::{Series, SeriesFailure};

impl Worker {
    /// Records the series, and gives the issues that it reopened.
    pub async fn add_series(&self, series: &Series) -> Result<Vec<u32>> {
        let mut visit = self.visit().await?;
        let default = &visit.repository.default_branch;
        ensure!(series.speaks_for(default), "only repeats of {default}, with nothing uncommitted, are recorded");
        visit.ensure_on_default_branch(&series.run.commit).await?;
        ensure!(
            series.run.id.contains(Series::ID_INFIX) && series.run.at <= visit.now,
            "this is no series that has ended"
        );
        visit.journal.add_series(series).await?;
        visit.journal.save("Record a series of repeats").await?;
        visit.tell_issues(series).await
    }
}

impl Visit<'_> {
    /// A file from another job can name any commit.
    pub(super) async fn ensure_on_default_branch(&self, commit: &str) -> Result<()> {
        let default = &self.repository.default_branch;
        let elsewhere = || format!("the commit {commit} is not on {default}: push it there first");
        self.git.fetch_commit(commit).await.with_context(elsewhere)?;
        let tip = self.git.fetch_branch(default).await?.with_context(|| format!("there is no {default}"))?;
        ensure!(
            tip == commit || self.client.compare(&tip, commit).await?.merge_base().as_deref() == Some(commit),
            elsewhere()
        );
        Ok(())
    }

    /// Each issue is told once, so one that a person closes again stays closed.
    async fn tell_issues(&self, series: &Series) -> Result<Vec<u32>> {
        let mut reopened = Vec::new();
        if series.findings.iter().all(|finding| finding.reproduction.is_none()) {
            return Ok(reopened);
        }
        let notice = Marker::Notice { about: "reproduced".into() };
        for (marker, issue) in self.client.own_issues().await? {
            let Marker::Incident(marker) = marker else { continue };
            let is_its =
                |finding: &&SeriesFailure| marker.fingerprints.iter().any(|it| it == finding.fingerprint.as_str());
            let found =
                series.findings.iter().filter(is_its).find_map(|it| Some((&it.test, it.reproduction.as_ref()?)));
            let Some((test, reproduction)) = found.filter(|_| issue.is_open() || issue.was_given_up()) else {
                continue;
            };
            if !self.client.marked_comments(issue.number, &notice).await?.is_empty() {
                continue;
            }
            if !issue.is_open() {
                self.client.reopen_issue(&issue).await?;
                reopened.push(issue.number);
            }
            let text = words::mending::reproduced(test.id(), reproduction, &series.run.commit, &self.repository);
            self.client.comment_once(issue.number, &notice, &text).await?;
        }
        Ok(reopened)
    }
}
