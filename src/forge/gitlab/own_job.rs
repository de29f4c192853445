//! What a job can do with only its own token: read the repository that its change is for.

use anyhow::{Context, Result};

use super::{NAME, site};
use crate::ci::gitlab::JobAccess;
use crate::exec::DryRun;
use crate::exec::git::{Access, Remote};
use crate::forge::Repository;
use crate::http::Timing;

/// Nothing is pushed through it.
pub async fn read_only(job: &JobAccess, timing: Timing) -> Result<(Repository, Remote)> {
    let repository = Repository {
        id: job.project.parse().context("CI_PROJECT_ID is no number")?,
        name: job.project.clone(),
        default_branch: job.default_branch.clone(),
        clone_url: format!("{}.git", job.project_url),
        site: site(&job.project_url),
    };
    let access = Access {
        url: repository.clone_url.clone(),
        user: "gitlab-ci-token",
        token: job.token.clone(),
        pause: timing.pause,
        forge: NAME,
        permission: "",
        dry_run: DryRun::new(true),
    };
    let git = Remote::connect(access).await?;
    git.fetch_branch(&repository.default_branch).await.with_context(|| {
        format!(
            "the job's token cannot read {}. If this is a fork of a private project, add the fork to that project's \
             job token allowlist, or have a member run the pipeline there",
            repository.site.url
        )
    })?;
    Ok((repository, git))
}
