//! What git says about the user's working copy. Without git, or outside a repository, it says nothing.

use std::path::Path;

use super::Git;
use itertools::Itertools;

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

pub fn origin_url(repo: &Path) -> Option<String> {
    ask(repo, &["remote", "get-url", "origin"])
}

/// The path in the address of its origin, such as `acme/shop`.
pub fn origin_path(repo: &Path) -> Option<String> {
    let origin = origin_url(repo)?;
    let (_, path) = origin.split_once("://").map_or(origin.split_once(':'), |(_, rest)| rest.split_once('/'))?;
    Some(path.trim_matches('/').trim_end_matches(".git").into())
}

/// Whether a tracked file differs from the commit, or a source file is not in it. Tests leave other files behind.
pub fn has_edits(repo: &Path, is_source: impl Fn(&Path) -> bool) -> bool {
    let status = ask(repo, &["--no-optional-locks", "status", "--porcelain", "-z", "--untracked-files=all"]);
    let is_edit = |entry: &str| entry.strip_prefix("?? ").is_none_or(|new| is_source(Path::new(new)));
    status.is_some_and(|status| status.split_terminator('\0').any(is_edit))
}

/// The full id, if the repository has this commit.
pub fn resolve(repo: &Path, commit: &str) -> Option<String> {
    ask(repo, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{commit}^{{commit}}")])
}

/// `commit` is a full id.
pub fn text_at(repo: &Path, commit: &str, path: &str) -> Option<String> {
    Git::new(repo).text_at(commit, path)
}

/// The commit that the working copy's change is built on, provided that its head is `tested`. Nothing is fetched for it.
pub fn start_of_change(repo: &Path, tested: &str, base: &str) -> Option<String> {
    let head = commit(repo)?;
    // A CI's merge commit has the base as its first parent, and what it calls the commit as its second.
    let merged = resolve(repo, "HEAD^2");
    resolve(repo, tested).filter(|tested| *tested == head || Some(tested) == merged.as_ref())?;
    let tip = [&format!("refs/remotes/origin/{base}"), base].into_iter().find_map(|name| resolve(repo, name));
    match tip.and_then(|tip| ask(repo, &["merge-base", "HEAD", &tip])) {
        Some(start) if start != head || has_edits(repo, |_| false) => Some(start),
        // On the base branch each commit is a change.
        Some(_) => resolve(repo, "HEAD^1"),
        None => merged.and(resolve(repo, "HEAD^1")),
    }
}

/// How the file at `path`, from `repo`, differs from what `commit` has.
pub fn patch(repo: &Path, commit: &str, path: &str) -> Option<String> {
    let flags = ["--no-optional-locks", "--literal-pathspecs", "diff", "--no-ext-diff", "--no-textconv", "--no-color"];
    ask(repo, &[&flags[..], &[commit, "--", path]].concat())
}

/// The id, the tree and the message of `commit` and of the few before it, the latest first.
pub fn latest_commits(repo: &Path, commit: &str) -> Vec<[String; 3]> {
    let log = ask(
        repo,
        &["log", "-z", "--max-count=100", "--no-show-signature", "--format=%H %T %B", "--end-of-options", commit, "--"],
    );
    let parts = |entry: &str| entry.splitn(3, ' ').map(String::from).collect_array();
    log.unwrap_or_default().split('\0').filter_map(parts).collect()
}

pub fn user_name(repo: &Path) -> Option<String> {
    ask(repo, &["config", "user.name"])
}

fn ask(repo: &Path, args: &[&str]) -> Option<String> {
    // A partial clone would ask its remote for a commit that it lacks.
    Git::new(repo)
        .env("GIT_NO_LAZY_FETCH", "1")
        .run(args)
        .ok()
        .map(|text| text.trim().to_owned())
        .filter(|text| !text.is_empty())
}
