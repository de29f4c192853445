//! The user's checkout, during a trial and after it.

use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process};

use super::{PRODUCT, Repository, assert_ends, assert_unsettled};
use crate::scripted::day;
use crate::scripted::failing;

#[test]
fn nothing_that_a_run_left_helps_the_next() {
    for (is_warm, warm_up) in [
        ("[ -d .cache ]", "mkdir .cache"),
        ("[ -d artifacts ]", "mkdir artifacts"),
        ("[ -f build/new ]", "touch build/new"),
        ("[ -f old/new ]", "touch old/new"),
        ("grep -q used old/state", "echo used > old/state"),
        ("grep -q used tests/data.txt", "echo used > tests/data.txt"),
        ("[ ! -f old/state ]", "rm old/state"),
        ("[ -f $TMPDIR/warm ]", "touch $TMPDIR/warm"),
    ] {
        let repository =
            Repository::with("", "", &format!("case $schedule in change*) {is_warm} || fails=1; {warm_up};; esac"));
        repository.sandbox.write("old/state", "new");
        repository.sandbox.write("build/old", "");
        assert_ends(&repository.confirm(&[]), 1, "introduced", "introduced");
    }
}

/// Each run writes its number into a new, an untracked and a tracked file.
const WRITES: &str = "mkdir -p .cache; for file in .cache/run notes tests/data.txt; do echo $run > $file; done";

#[track_caller]
fn assert_as_the_first_run_left_it(repository: &Repository) {
    let read = |name| repository.sandbox.read(name);
    assert_eq!([".cache/run", "notes", "tests/data.txt", "junit.xml"].map(read), ["0\n", "0\n", "0\n", &failing()]);
    assert_eq!(repository.git("status --porcelain"), "M tests/data.txt\n?? notes");
    assert_eq!(
        std::fs::read_dir(repository.outside.path("tmp"))
            .unwrap()
            .filter(|it| it.as_ref().unwrap().file_name().to_string_lossy().starts_with("flakeward"))
            .count(),
        0
    );
}

#[test]
fn afterwards_it_is_as_the_first_run_left_it() {
    let repository = Repository::with("0 1", "0 2", WRITES);
    repository.sandbox.write("notes", "mine");
    assert_eq!(repository.confirm(&[]).code, 0);
    assert_as_the_first_run_left_it(&repository);
}

#[test]
fn so_it_is_after_a_signal_or_a_kill_and_no_child_is_left() {
    let wait_until = |done: &dyn Fn() -> bool| {
        assert!((0..3000).any(|_| done() || (std::thread::sleep(Duration::from_millis(20)), false).1))
    };
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let hangs = format!(
            "{WRITES}; case $schedule in base*) echo $$ > $SHOP_DICE/next; mv $SHOP_DICE/next $SHOP_DICE/pid; exec sleep 600;; esac"
        );
        let repository = Repository::with("", "all", &hangs);
        let mut command = repository.sandbox.command(&Repository::arguments(&[]));
        let mut child = command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(&|| repository.outside.path("pid").exists());
        kill_process_group(Pid::from_child(&child), signal).unwrap();
        assert!(!child.wait().unwrap().success());
        wait_until(&|| !repository.sandbox.path(".git/flakeward-trial").exists());
        assert_as_the_first_run_left_it(&repository);
        let pid = repository.outside.read("pid").trim().to_owned();
        let is_zombie = || std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
        wait_until(&|| test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_err() || is_zombie());
    }
}

#[test]
fn an_edit_to_the_source_is_never_undone() {
    let repository = Repository::with("", "0", &format!("[ $run != 2 ] || echo 'change: edited ' > {PRODUCT}"));
    assert_unsettled(&repository.confirm(&[]), "src/shop.rb changed while the tests ran");
    assert_eq!(repository.sandbox.read(PRODUCT), "change: edited \n");
}

#[test]
fn outside_a_repository_a_failure_is_red_and_says_why() {
    let repository = Repository::new("", "0");
    std::fs::remove_dir_all(repository.sandbox.path(".git")).unwrap();
    assert_unsettled(&repository.confirm(&[]), "needs a git repository");
}

#[test]
fn files_that_are_saved_during_a_trial_keep_their_last_content() {
    let saves = "case $run in 2 | 4) for file in tests/data.txt notes new.txt; do echo $run >> $file; done;; esac";
    let repository = Repository::with("", "0", saves);
    repository.sandbox.write("notes", "mine");
    assert_eq!(repository.confirm(&[]).code, 0);
    let read = |name| repository.sandbox.read(name);
    assert_eq!(["tests/data.txt", "notes", "new.txt"].map(read), ["clean2\n4\n", "mine2\n4\n", "2\n4\n"]);
}

#[test]
fn large_files_stop_a_trial_only_when_the_tests_change_them_and_then_a_listed_failure_is_red() {
    let repository = Repository::with("", "0", "");
    for n in 0..9 {
        repository.sandbox.write(&format!(".cache/{n}"), vec![0; 4 << 20]);
    }
    repository.sandbox.write("junit.xml", "old");
    assert_eq!(repository.confirm(&[]).code, 0);

    let repository = Repository::with("", "all", "echo >> .cache/large");
    repository.sandbox.write(".cache/large", vec![0; 5 << 20]);
    repository.commit(&[(".flakeward/quarantine.txt", &format!("shop.Cart.adds | * | * | #1 | {} |", day(7)))]);
    assert_unsettled(&repository.confirm(&[]), "too large");
}

#[test]
fn a_set_up_does_not_write_to_the_checkouts_packages() {
    let repository = Repository::new("", "all");
    repository.sandbox.write("node_modules/client.js", "the change's");
    assert_ends(&repository.confirm(&["--setup", "echo base > node_modules/client.js"]), 1, "introduced", "introduced");
    assert_eq!(repository.sandbox.read("node_modules/client.js"), "the change's");
}
