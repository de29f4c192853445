//! Where a pipeline gets flakeward.

use std::str::FromStr;

use crate::text::pattern;

/// Stands in for the action until `init` is told it.
pub const PLACEHOLDER: &str = "OWNER/flakeward@SHA";

/// flakeward's own repository at one commit, as `owner/name@sha`. The workflows trust it with a write token, so no
/// tag will do.
#[derive(Debug, Clone)]
pub struct PinnedAction(String);

impl FromStr for PinnedAction {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_pinned = pattern(r"^[\w.-]+/[\w.-]+@[0-9a-f]{40}$").is_match(text.trim());
        is_pinned
            .then(|| Self(text.trim().into()))
            .ok_or("write it as OWNER/REPO@SHA, with all 40 digits of the commit")
    }
}

#[derive(Debug, Clone, Default)]
pub struct Action {
    pub pinned: Option<PinnedAction>,
    /// Whether to compile that commit, rather than download its release.
    pub builds: bool,
}

impl Action {
    /// `owner/name`, and the commit.
    pub(super) fn source(&self) -> Option<(&str, &str)> {
        self.pinned.as_ref()?.0.split_once('@')
    }

    /// For a workflow on GitHub.
    pub(super) fn step(&self) -> String {
        let name = self.pinned.as_ref().map_or(PLACEHOLDER, |pinned| &pinned.0);
        format!(
            "- name: Install flakeward\n  uses: {name}{}",
            if self.builds { "\n  with:\n    build: true" } else { "" }
        )
    }
}
