//! `flakeward upload`, from a working copy that the server cannot see.

use super::Ends::{Failing, Flaky, Passing};
use super::harness::{Database, Server, TOKEN};
use super::{PORT_CLASH, cart, days_ahead};
use crate::scripted::LIST;
use crate::support::Sandbox;

on_both!(
    the_jobs_own_list_and_exit_status_count,
    another_tokens_list_excuses_nothing,
    a_changes_own_list_settles_only_its_own_question,
);

fn ci_job(server: &Server) -> Sandbox {
    let mut job = Sandbox::new();
    job.set_env("FLAKEWARD_SERVER", &server.url);
    job.set_env("FLAKEWARD_TOKEN", TOKEN);
    job
}

fn the_jobs_own_list_and_exit_status_count(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    let job = ci_job(&server);
    let (report, log) = (
        job.write("r.xml", cart(Failing(PORT_CLASH))),
        job.write("log", crate::scripted::summary(&cart(Failing(PORT_CLASH)))),
    );
    job.write(".flakeward/config.toml", crate::scripted::DESCRIBED);
    let upload = |run, exit| job.run(&["upload", report, "--wait", "--run", run, "--exit-code", exit, "--log", log]);

    let red = upload("a/1 b", "1");
    assert!(red.code == 1 && red.out.contains("BindException"), "{red:?}");
    job.write(".flakeward/quarantine.txt", format!("shop.CartTest.adds | * | * | SHOP-1 | {} | port", days_ahead(5)));
    assert_eq!([upload("2", "1").code, upload("3", "137").code], [0, 1]);
    server.page_with("/quarantine", "days left");
    std::fs::remove_dir_all(job.path(".flakeward")).unwrap();
    assert_eq!(upload("4", "1").code, 1);
}

#[test]
fn gitlab_names_the_run_and_the_repository_and_its_secrets_stay_there() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    let mut job = ci_job(&server);
    for (name, value) in
        [("CI_PIPELINE_ID", "88"), ("CI_PROJECT_PATH", "Acme/web/Shop"), ("DEPLOY_PASSWORD", "plum-wombat-9")]
    {
        job.set_env(name, value);
    }
    let ran = job.run(&["upload", job.write("r.xml", cart(Failing(["AuthError", "refused plum-wombat-9"])))]);
    assert!(ran.code == 0 && ran.out.contains("/runs/88?repository=acme%2Fweb%2Fshop"), "{ran:?}");
    let result = server.result("88?repository=acme/web/shop").text;
    assert!(result.contains("refused [secret]") && !result.contains("wombat"), "{result}");
}

#[test]
fn whatever_goes_wrong_exits_2_with_the_cause() {
    let sandbox = Database::Sqlite.sandbox();
    let server = Server::start(&sandbox, &[]);
    let mut job = ci_job(&server);
    let fails = |job: &Sandbox, args: &[&str], cause: &str| {
        let ran = job.run(&[&["upload", "--wait"], args].concat());
        assert!(ran.code == 2 && ran.err.contains(cause), "{ran:?}");
    };
    let report = job.write("r.xml", cart(Passing));
    fails(&job, &[job.write("cut.xml", &cart(Passing)[..70])], "cut.xml");
    fails(&job, &["missing.xml"], "missing.xml");
    job.set_env("FLAKEWARD_TOKEN", "another-token-altogether");
    fails(&job, &[report], "401");
    drop(server);
    fails(&job, &[report, "--timeout", "1"], "--timeout");
}

fn odd_flake(job: &Sandbox) -> &'static str {
    job.write("odd.xml", cart(Flaky(["OddError", "something odd"])))
}

fn list_the_cart(job: &Sandbox) {
    job.write(LIST, format!("shop.CartTest.adds | * | * | SHOP-1 | {} | odd\n", days_ahead(5)));
}

fn another_tokens_list_excuses_nothing(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    let (own, mut other) = (ci_job(&server), ci_job(&server));
    other.set_env("FLAKEWARD_TOKEN", sandbox.run(&["token", "add", "other", "--can", "upload"]).out.trim());
    let upload = |job: &Sandbox, report, run| job.run(&["upload", report, "--wait", "--run", run, "--branch", "topic"]);
    let (failure, pass) = (odd_flake(&own), other.write("pass.xml", cart(Passing).replace("shop", "blog")));
    assert_eq!([upload(&own, failure, "alike").code, upload(&other, pass, "alike").code], [1, 1]);

    server.upload("run=bare&branch=topic", cart(Passing));
    assert_eq!(upload(&other, pass, "bare").code, 0);

    list_the_cart(&other);
    assert_eq!(sandbox.run(&["triage", odd_flake(&sandbox), "--run", "recorded", "--branch", "topic"]).code, 1);
    assert_eq!([1, 2].map(|_| upload(&other, pass, "recorded").code), [1, 1]);
    assert_eq!([upload(&own, failure, "after").code, upload(&other, pass, "after").code], [1, 2]);
    assert_eq!([upload(&other, pass, "before").code, upload(&own, failure, "before").code], [0, 2]);
    for run in ["after", "before"] {
        server.result(run).assert_says(200, "with one token");
        assert_eq!(server.result(run).json()["green"], false);
    }

    own.write(LIST, other.read(LIST).replace('\n', "\r\n"));
    assert_eq!([upload(&other, pass, "windows").code, upload(&own, failure, "windows").code], [0, 0]);
}

fn a_changes_own_list_settles_only_its_own_question(database: Database) {
    let sandbox = database.sandbox();
    let server = Server::start(&sandbox, &[]);
    for (asker, repository) in [("main", "acme/one"), ("other", "acme/two")] {
        let job = ci_job(&server);
        let upload = |run, branch| {
            job.run(&[
                "upload",
                odd_flake(&job),
                "--wait",
                "--run",
                run,
                "--branch",
                branch,
                "--repository",
                repository,
            ])
            .code
        };
        let inbox = |runs: usize| {
            server.page_with(&format!("/?repository={repository}"), &format!(" {runs} runs"));
            server.get(&format!("/inbox?repository={repository}"))
        };
        assert_eq!([upload("1", asker), upload("2", "topic")], [1, 1]);
        inbox(2).assert_says(200, if asker == "main" { ">run 1<" } else { ">run 2<" });
        assert_eq!(inbox(2).text.matches("name=\"shown\"").count(), 1);

        list_the_cart(&job);
        assert_eq!(upload("3", "topic"), 0);
        inbox(3).assert_says(200, ">run 1<");
        assert!(!server.get(&format!("/runs/3?repository={repository}")).text.contains("Since then"));
    }
}
