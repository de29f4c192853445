//! What a CI system's variables mean: one file a system.

mod azure;
mod buildkite;
mod circleci;
pub mod github;
pub mod gitlab;
mod jenkins;

/// The first that names a run is the one that flakeward is running in.
static SYSTEMS: &[&dyn System] = &[
    &github::Actions,
    &gitlab::GitLab,
    &azure::Pipelines,
    &buildkite::Buildkite,
    &circleci::CircleCi,
    &jenkins::Jenkins,
];

trait System: Sync {
    /// What its variables say. Outside this system there is no [`Job::run`].
    fn job(&self) -> Job;

    /// The variables that, between them, change with every job.
    fn job_variables(&self) -> &'static [&'static str];

    /// Where no variable names the base.
    fn default_branch(&self) -> Option<String> {
        None
    }

    /// The commit that the job's change is laid over, given the parents of the commit that it checked out.
    fn base_commit(&self, _head: &str, _parents: &[String]) -> Option<String> {
        None
    }

    /// Such as `acme/shop`.
    fn repository(&self) -> Option<String> {
        None
    }
}

/// The job that flakeward is running in.
#[derive(Debug, Clone, Default)]
pub struct Job {
    pub run: Option<String>,
    pub attempt: Option<u32>,
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub base: Option<String>,
    pub pull_request: Option<u32>,
    /// Whose fork the change comes from.
    pub fork: Option<String>,
    /// The event, if it is one under which the job may be testing something other than its branch and commit.
    pub guessed_under: Option<String>,
    /// Only where it tells shards apart.
    pub name: Option<String>,
    pub runner: Option<String>,
}

/// Outside CI, one that says nothing.
pub fn job() -> Job {
    SYSTEMS.iter().map(|system| system.job()).find(|job| job.run.is_some()).unwrap_or_default()
}

/// A text that the commands of one job share, and no other job has.
pub fn job_identity() -> Option<String> {
    let names = SYSTEMS.iter().flat_map(|system| system.job_variables());
    let values: Vec<_> = names.map(|name| variable(name).unwrap_or_default()).collect();
    values.iter().any(|value| !value.is_empty()).then(|| values.join("\n"))
}

/// Most systems set `CI`, the unknown ones included.
pub fn is_ci() -> bool {
    job_identity().is_some() || first_of(&["CI", "BUILD_NUMBER", "BUILD_ID"]).is_some_and(|value| value != "false")
}

pub fn default_branch() -> Option<String> {
    SYSTEMS.iter().find_map(|system| system.default_branch())
}

pub fn base_commit(head: &str, parents: &[String]) -> Option<String> {
    // Zeros stand for the commit before a branch's first.
    SYSTEMS.iter().find_map(|system| system.base_commit(head, parents)).filter(|commit| commit.contains(|c| c != '0'))
}

pub fn repository() -> Option<String> {
    SYSTEMS.iter().find_map(|system| system.repository())
}

/// An empty variable counts as absent.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn first_of(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| variable(name))
}

/// Some systems give an id where others count, and the history holds 31 bits of it.
fn attempt(name: &str) -> Option<u32> {
    u32::try_from(variable(name)?.parse::<u64>().ok()? % (1 << 31)).ok()
}

/// A tag may have the base branch's name.
fn tag(name: &str) -> Option<String> {
    variable(name).map(|tag| format!("tags/{tag}"))
}

/// The number in `104`, `refs/pull/104/merge`, or a pull request's URL.
fn pull_request(name: &str) -> Option<u32> {
    let text = variable(name)?;
    text.split_once("/pull/").map_or(text.as_str(), |(_, rest)| rest).split(['/', '-']).next()?.parse().ok()
}
