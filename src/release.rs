//! Where this build came from.

/// `owner/repository@commit`, in a binary that the release workflow or the action built.
pub const SOURCE: Option<&str> = option_env!("FLAKEWARD_ACTION");

/// The manual's page about red jobs, as of this build.
pub fn red_page_url() -> Option<String> {
    let (repository, commit) = SOURCE?.split_once('@').filter(|(repository, _)| !repository.is_empty())?;
    Some(format!("https://github.com/{repository}/blob/{commit}/docs/red.md"))
}
