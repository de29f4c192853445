//! Takes in what a nightly `flakeward stress` found.

use anyhow::{Result, ensure};

use super::Worker;
use super::context::Context;
use super::plan::{self, Applied};
use crate::history::Series;

impl Worker {
    /// Records the series, and says how many issues that reopened.
    pub async fn add_series(&self, series: &Series) -> Result<usize> {
        let (mut context, mut applied) = (Context::open(self).await?, Applied::default());
        let default = &context.repository.default_branch;
        ensure!(series.speaks_for(default), "only repeats of {default}, with nothing uncommitted, are recorded");
        context.ensure_on_default_branch(&series.run.commit).await?;
        ensure!(
            series.run.id.contains(Series::ID_INFIX) && series.run.at <= context.now,
            "this is no series that has ended"
        );
        context.history.add_series(series).await?;
        context.history.save("Record a series of repeats").await?;
        if series.findings.iter().any(|found| found.reproduction.is_some()) {
            let effects = plan::series::plan(series, &context.own_issues().await?, &context.repository);
            context.apply(effects, &mut [], &mut applied).await?;
        }
        Ok(applied.reopened)
    }
}
