//! Which commit the base is, and whose code it runs.

use super::{PRODUCT, Repository, assert_ends, assert_unsettled};

/// A clone of one commit of `branch`, with the same counters.
fn shallow_clone(origin: &Repository, branch: &str) -> Repository {
    let mut clone = Repository::empty();
    clone.sandbox.set_env("SHOP_DICE", origin.outside.path("").to_str().unwrap());
    clone.git(&format!("remote add origin file://{}", origin.sandbox.path("").display()));
    clone.git(&format!("fetch -q --depth=1 origin {branch}"));
    clone.git("checkout -q --force --detach FETCH_HEAD");
    clone
}

#[test]
fn the_base_is_found_in_a_shallow_clone_on_each_forge() {
    let origin = Repository::new("", "all");
    let fork_point = origin.git("rev-parse main");
    origin.git("checkout -q -b merged main");
    origin.git("merge -q --no-ff -m Merge feature");
    let merge = origin.git("rev-parse merged");
    origin.git("checkout -q main");
    origin.commit(&[(PRODUCT, "later: all ")]);
    let github = [("GITHUB_REF", "refs/pull/7/merge"), ("GITHUB_SHA", &merge)];
    for (branch, variables) in
        [("merged", &github[..]), ("feature", &[("CI_MERGE_REQUEST_DIFF_BASE_SHA", &fork_point)]), ("feature", &[])]
    {
        let mut clone = shallow_clone(&origin, branch);
        variables.iter().for_each(|(name, value)| clone.sandbox.set_env(name, value));
        assert_ends(&clone.confirm(&[]), 1, "introduced", "introduced");
    }
    assert_eq!((origin.runs_of("base"), origin.runs_of("later")), (3, 0));
    assert_ends(
        &shallow_clone(&origin, "feature").confirm(&["--base-commit", "main"]),
        1,
        "broken-base",
        "broken-base",
    );
    assert_unsettled(&shallow_clone(&origin, "feature").confirm(&["--base", "gone"]), "--base-commit");
}

#[test]
fn edits_that_are_not_committed_are_the_change() {
    let repository = Repository::new("", "");
    repository.git("checkout -q main");
    repository.sandbox.write(PRODUCT, "change: all ");
    assert_ends(&repository.confirm(&[]), 1, "introduced", "introduced");
    assert_eq!(repository.sandbox.read(PRODUCT), "change: all ");
}

#[test]
fn a_path_into_the_checkout_is_pointed_at_the_base() {
    let mut repository = Repository::new("", "all");
    repository.sandbox.set_env("SHOP_PRODUCT", repository.sandbox.path(PRODUCT).to_str().unwrap());
    assert_ends(&repository.confirm(&[]), 1, "introduced", "introduced");
}

#[test]
fn a_base_that_runs_an_installed_copy_of_the_change_clears_nothing() {
    let mut repository = Repository::new("", "0 2 22 24 32 42 52 62");
    repository.outside.write("installed", repository.sandbox.read(PRODUCT));
    repository.sandbox.set_env("SHOP_PRODUCT", repository.outside.path("installed").to_str().unwrap());
    assert_unsettled(&repository.confirm(&[]), "read no source of that module");
}

#[test]
fn a_changed_lockfile_needs_a_set_up_after_which_the_change_is_not_run() {
    let repository = Repository::new("3 9", "0 2 30 40 50 60");
    repository.commit(&[("requirements.txt", "till==2")]);
    assert_unsettled(&repository.confirm(&[]), "requirements.txt differs");
    repository.reset_counters();
    assert_unsettled(&repository.confirm(&["--setup", "echo no network; exit 3"]), "status 3: no network");
    assert_eq!(repository.runs_of("change"), 18);
    repository.reset_counters();
    assert_ends(&repository.confirm(&["--setup", "touch ready"]), 0, "flaky", "unsure-cause");
    assert!(!repository.sandbox.path("ready").exists());
}
