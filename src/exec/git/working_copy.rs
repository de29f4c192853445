//! What git says about the user's working copy. Without git, or outside a repository, it says nothing.

use std::path::Path;

use super::Git;

pub fn commit(repo: &Path) -> Option<String> {
    ask(repo, &["rev-parse", "--verify", "--quiet", "HEAD"])
}

pub fn branch(repo: &Path) -> Option<String> {
    ask(repo, &["symbolic-ref", "--short", "--quiet", "HEAD"])
}

/// The remote's default branch or, without a remote, whichever of the usual names is there.
pub fn default_branch(repo: &Path) -> Option<String> {
    let references = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"];
    let found = ask(repo, &[&["for-each-ref", "--format=%(symref:short) %(refname:short)"], &references[..]].concat())?;
    let (remote, local): (Vec<_>, Vec<_>) = found.lines().partition(|line| line.contains("origin"));
    Some(branch_name(remote.first().or(local.first())?.split_whitespace().next()?))
}

/// `main`, for `refs/heads/main` or `origin/main`.
pub fn branch_name(reference: &str) -> String {
    ["refs/heads/", "origin/"]
        .iter()
        .fold(reference.trim(), |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
        .into()
}

/// The path in the address of its origin, such as `acme/shop`.
pub fn origin_path(repo: &Path) -> Option<String> {
    let origin = ask(repo, &["remote", "get-url", "origin"])?;
    let (_, path) = origin.split_once("://").map_or(origin.split_once(':'), |(_, rest)| rest.split_once('/'))?;
    Some(path.trim_matches('/').trim_end_matches(".git").into())
}

/// Whether a tracked file differs from the commit, or a source file is not in it. Tests leave other files behind.
pub fn has_edits(repo: &Path, is_source: impl Fn(&Path) -> bool) -> bool {
    let status = ask(repo, &["--no-optional-locks", "status", "--porcelain", "-z", "--untracked-files=all"]);
    let is_edit = |entry: &str| entry.strip_prefix("?? ").is_none_or(|new| is_source(Path::new(new)));
    status.is_some_and(|status| status.split_terminator('\0').any(is_edit))
}

pub fn user_name(repo: &Path) -> Option<String> {
    ask(repo, &["config", "user.name"])
}

fn ask(repo: &Path, args: &[&str]) -> Option<String> {
    Git::new(repo).run(args).ok().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}
