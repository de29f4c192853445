//! Retries, matrices, merged results, trains and child pipelines.

use itertools::Itertools;

use super::project::{LISTED, Project};
use crate::github::assert_has;
use crate::github::shop::{CONFIG, Job, PORT, QUICK_TO_IGNORE, WRONG, problems, report, zip};
use crate::support::Ran;

fn outcomes(ran: &Ran) -> Vec<String> {
    ran.failures()
        .iter()
        .map(|it| format!("{} {}", it["test"].as_str().unwrap(), it["outcome"].as_str().unwrap()))
        .sorted()
        .collect()
}

#[test]
pub fn a_retry_hides_nothing_whenever_it_comes() {
    for db in [None, Some("history.db")] {
        let mut project = Project::new(&[LISTED]);
        db.inspect(|db| project.sandbox.set_env("FLAKEWARD_DB", db));
        project.on_main(&[Job::passes()]);
        let (first, second) = ("test: [a, 1]", "test: [b, 1]");
        let pipeline = project.pipeline_of(
            project.open("change", &[]),
            "head",
            &[Job::fails(WRONG).named(first), Job::passes().named(second)],
        );
        project.run(pipeline, &[Job::passes().named(first)]);
        let ran = project.triage(pipeline);
        assert_eq!((ran.code, outcomes(&ran)), (1, vec!["shop.CartTest.adds flaky".into()]));

        // The other leg's second try comes after a second attempt was recorded.
        project.run(pipeline, &[Job::tests(&[report(&[("totals", PORT)])]).named(second)]);
        assert_eq!(outcomes(&project.triage(pipeline)), ["shop.CartTest.adds flaky", "shop.CartTest.totals flaky"]);
        project.state().wire.blobs.clear();
        assert_eq!(outcomes(&project.triage(pipeline)).len(), 2, "each job is read once");
    }
}

#[test]
fn a_job_that_left_no_evidence_holds_until_its_retry_and_erased_evidence_for_good() {
    let project = Project::settled(&[]);
    let pipeline = project.push(
        "change",
        &[Job::passes().named("test 1/2"), Job::without_evidence().named("test 2/2").ending("timed_out")],
    );
    assert_has(&problems(&project.triage(pipeline)), &[r#""test 2/2" ended without evidence"#]);
    project.run(pipeline, &[Job::passes().named("test 2/2")]);
    assert_eq!(project.triage(pipeline).code, 0);

    let pipeline = project.push("change", &[]);
    let erased = project.run(pipeline, &[Job::without_evidence()]);
    project.state().job(erased)["erased_at"] = "2026-12-31T09:30:00Z".into();
    project.run(pipeline, &[Job::passes()]);
    assert_has(&problems(&project.triage(pipeline)), &["its evidence was gone before it was read"]);
}

#[test]
fn a_job_is_red_for_what_its_tests_do_not_explain() {
    let listed = (".flakeward/quarantine.txt", "shop.CartTest.adds | * | * | #1 | 2027-01-10 | port");
    let project = Project::settled(&[LISTED, listed]);
    let build = Job { artifact: Some(zip("coverage.xml", b"<broken")), ..Job::passes().named("build") };
    let lint = || Job::without_evidence().named("lint");
    for (jobs, code, problem) in [
        (vec![build, lint(), Job::passes(), Job::skipped("deploy")], 0, ""),
        (vec![Job::fails(PORT)], 1, "its tests' failures do not explain"),
        (vec![Job::fails(PORT).ending("timed_out")], 1, "may have left tests unrun"),
        (vec![Job::passes().ending("failure")], 1, "none of its tests did"),
        (vec![Job::without_evidence().ending("success")], 1, "with `when: always`"),
        (vec![Job::passes().named("unit"), lint(), Job::skipped("test")], 1, r#""test" was skipped"#),
        (
            vec![
                Job::passes().named("unit"),
                Job::skipped("approve").ending("manual"),
                Job::skipped("test").ending("created"),
            ],
            1,
            "has not ended",
        ),
    ] {
        let ran = project.triage(project.push("change", &jobs));
        assert_eq!(ran.code, code, "{ran:#?}");
        assert_has(&problems(&ran), &[problem]);
    }
}

#[test]
fn a_pipeline_without_tests_passes_only_where_the_test_jobs_are_named() {
    for (files, code) in [(&[LISTED][..], 0), (&[], 1)] {
        let project = Project::new(files);
        assert_eq!(
            project.on_main(&[Job::skipped("docs").ending("success"), Job::skipped("deploy").ending("manual")]).code,
            code
        );
    }
}

#[test]
pub fn a_new_pipeline_does_not_clear_its_commit() {
    for tested in ["head", "merge"] {
        let project = Project::settled(&[LISTED]);
        let iid = project.open("change", &[]);
        project.triage(project.pipeline_of(iid, tested, &[Job::fails(WRONG)]));
        for jobs in [vec![Job::passes()], Vec::new()] {
            let again = project.pipeline_of(iid, tested, &jobs);
            project.triage(again);
            assert_eq!(project.status(again), "failed");
        }
        project.commit("change", &[]);
        let (slow, quick) = (
            project.pipeline_of(iid, tested, &[Job::fails(WRONG)]),
            project.pipeline_of(iid, tested, &[Job::passes()]),
        );
        assert_eq!((project.triage(quick).code, project.status(quick)), (0, "success".into()));
        assert_eq!(
            (project.triage(slow).code, project.status(quick)),
            (1, "failed".into()),
            "the merge request shows the newest"
        );
    }
}

#[test]
fn a_branchs_and_its_merge_requests_pipelines_share_their_result_and_another_branch_does_not() {
    let project = Project::settled(&[LISTED]);
    let pushed = project.push("change", &[Job::fails(WRONG)]);
    project.triage(pushed);
    let iid = project.state().add_merge_request("change", "main", "");
    let (merged, untested) =
        (project.pipeline_of(iid, "merge", &[Job::passes()]), project.pipeline_of(iid, "head", &[]));
    assert_eq!(
        (project.triage(merged).code, project.triage(untested).code, project.status(untested)),
        (1, 0, "failed".into())
    );

    let sha = project.state().remote.tip("change").unwrap();
    let other = project.state().add_pipeline("push", "other", &sha);
    project.run(other, &[Job::passes()]);
    assert_eq!(project.triage(other).code, 0);
    project.say("owner", "!1", "/flakeward accept known");
    assert_eq!([pushed, untested].map(|pipeline| project.status(pipeline)), ["success"; 2]);
}

#[test]
fn an_acceptance_holds_in_the_merge_train() {
    let project = Project::settled(&[]);
    let iid = project.open("change", &[]);
    project.triage(project.pipeline_of(iid, "merge", &[Job::fails(WRONG)]));
    project.say("maintainer", "!1", "/flakeward accept known");
    let train = project.pipeline_of(iid, "train", &[Job::fails(WRONG)]);
    assert_eq!((project.triage(train).code, project.status(train)), (0, "success".into()));
    assert_eq!(project.triage(project.pipeline_of(iid, "train", &[Job::fails(PORT)])).code, 1);
}

#[test]
pub fn child_pipelines_are_judged_with_their_parent() {
    let project = Project::settled(&[LISTED]);
    let parent = project.push("change", &[]);
    let child = project.trigger(parent, "backend", &[Job::passes()]);
    let grandchild = project.trigger(child, "db", &[Job::skipped("test").ending("running")]);
    let early = project.triage(parent);
    assert_eq!((early.code, project.status(parent)), (2, "none".into()));
    assert_has(&early.err, &["has jobs that have not ended"]);

    project.run(grandchild, &[Job::fails(WRONG)]);
    let again = project.trigger(parent, "backend", &[Job::passes()]);
    project.trigger(again, "db", &[Job::passes()]);
    let ran = project.triage(grandchild);
    assert_eq!((outcomes(&ran), project.status(parent)), (vec!["shop.CartTest.adds flaky".into()], "failed".into()));
}

#[test]
pub fn its_own_job_retries_a_rare_flake_once_and_waits_for_it() {
    let project = Project::settled(&[QUICK_TO_IGNORE, LISTED]);
    project.on_main(&[Job::flakes().ending("success")]);
    project.on_main(&[Job::passes()]);
    let deploy = Job { artifact: Some(zip("a", b"")), ..Job::without_evidence().named("deploy") };
    let pipeline = project
        .push("change", &[deploy, Job::skipped("later").ending("created"), Job::skipped("judge").ending("running")]);
    let failed = project.run(pipeline, &[Job::fails(PORT)]);
    let mut command = project.command(&["triage"]);
    let job = command.env("CI_PIPELINE_ID", pipeline.to_string()).env("CI_JOB_NAME", "judge");
    let ran = std::thread::scope(|scope| {
        let running = scope.spawn(|| Ran::of(job));
        while project.state().retried.is_empty() && !running.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        project.run(pipeline, &[Job::passes()]);
        running.join().unwrap()
    });
    assert_eq!(
        (ran.code, project.status(pipeline), project.state().retried.clone()),
        (0, "success".into(), vec![failed]),
        "{ran:#?}"
    );
}

#[test]
pub fn a_cancelled_pipeline_passes_nothing_and_observing_blocks_nothing() {
    let project = Project::settled(&[LISTED]);
    let cancelled = project.push("change", &[Job::without_evidence().ending("cancelled")]);
    project.push("change", &[]);
    assert_eq!((project.triage(cancelled).code, project.status(cancelled)), (0, "canceled".into()));

    project.commit("main", &[(CONFIG, "observe = true")]);
    let pipeline = project.push("change", &[Job::fails(WRONG)]);
    assert_eq!((project.triage(pipeline).code, project.status(pipeline)), (0, "success".into()));
}
