//! The history branch, and a database in its place.

use std::process::Stdio;

use itertools::Itertools;

use super::assert_has;
use super::shop::*;

#[test]
fn concurrent_runs_lose_nothing() {
    let shop = Shop::new(&[]);
    let runs = [(); 5].map(|()| shop.pipeline("main", &[Job::passes()]));
    let start = |run: u64| shop.command(&["triage", "--run", &run.to_string()]).stdout(Stdio::null()).spawn().unwrap();
    for mut worker in runs.map(start) {
        assert!(worker.wait().unwrap().success());
    }
    assert_eq!(shop.state().remote.files(HISTORY, "runs"), runs.map(|run| format!("runs/2026/12/31/{run}-1.json")));

    let tip = shop.state().remote.tip(HISTORY);
    shop.triage(runs[0]);
    assert_eq!(shop.state().remote.tip(HISTORY), tip, "a run that is known adds no commit");
}

#[test]
fn a_database_serves_instead_and_gives_the_same_answers() {
    let answers = [None, Some("history.db")].map(|db| {
        let mut shop = Shop::new(&[QUICK_TO_QUARANTINE]);
        db.into_iter().for_each(|db| shop.sandbox.set_env("FLAKEWARD_DB", db));
        shop.on_main(Job::passes());
        shop.on_main(Job::flakes());
        let pull = shop.open_pull("change", &[]);
        let run = shop.pipeline("change", &[Job::fails(PORT)]);
        let first = shop.triage(run);
        shop.say("owner", pull, "/flakeward accept known");
        shop.state().wire.blobs.clear();
        let again = shop.triage(run);
        assert_eq!((first.code, again.code), (1, 0));
        assert_eq!(shop.state().remote.tip(HISTORY).is_none(), db.is_some());
        [first.failures(), again.failures()]
    });
    assert_eq!(answers[0], answers[1]);
}

#[test]
fn only_the_window_is_read_and_an_incident_keeps_its_name() {
    let shop = Shop::settled(&[]);
    let incident = |ran: crate::support::Ran| ran.json()["incidents"][0]["id"].clone();
    let with_frames = |frames| format!("{PORT}{}", "\n\tat shop.Server.bind(Server.java:1)".repeat(frames));
    let founded = incident(shop.on_main(Job::fails(&with_frames(1))));
    shop.pass_days(60);
    assert_eq!(incident(shop.on_main(Job::fails(&with_frames(2)))), founded);

    let files = shop.state().remote.files(HISTORY, "runs");
    shop.commit(HISTORY, &[(&files[1], "not JSON")]);
    let ran = shop.on_main(Job::fails(&with_frames(2)));
    assert_eq!(ran.code, 2);
    assert_has(&ran.err, &[&files[1], "restore or delete"]);
    assert_eq!(shop.on_main(Job::passes()).code, 0, "a clean run reads no history");
    shop.pass_days(60);
    assert_eq!(incident(shop.on_main(Job::fails(&with_frames(2)))), founded);
}

#[test]
#[ignore = "a measurement; run it with --release --nocapture"]
fn measure_start_up_after_a_year_of_runs() {
    const RUNS_A_DAY: usize = 50;
    let shop = Shop::new(&[]);
    let suite = |failures, added: usize| {
        let cases =
            (0..10_000 + added).map(|index| format!(r#"<testcase classname="shop.T{}" name="t{index}"/>"#, index / 20));
        report(failures).replace("</testsuite>", &(cases.collect::<String>() + "</testsuite>"))
    };
    // Twenty real files, each with its own set of tests and two with a flake, stand in for the rest.
    for added in 0..20 {
        let tries = [suite(&[("adds", PORT)], added), suite(&[], added)];
        shop.on_main(Job::tests(&tries[usize::from(added % 10 != 9)..]));
    }
    let paths = shop.state().remote.files(HISTORY, "runs");
    let samples =
        paths.iter().map(|path| serde_json::from_str::<serde_json::Value>(&shop.read(HISTORY, path)).unwrap());
    let (samples, start) = (samples.collect_vec(), shop.state().now);
    let copy = |(index, sample): (usize, &serde_json::Value)| {
        let at = start + jiff::SignedDuration::from_secs((index * 86_400 / RUNS_A_DAY) as i64);
        let mut file = sample.clone();
        (file["run"]["id"], file["run"]["commit"]) = (format!("9{index}").into(), format!("{index:040}").into());
        (file["run"]["at"], file["ended"]) = (at.to_string().into(), at.to_string().into());
        (format!("runs/{}/9{index}-1.json", at.strftime("%Y/%m/%d")), file.to_string())
    };
    let files = samples.iter().cycle().take(365 * RUNS_A_DAY).enumerate().map(copy).collect_vec();
    shop.commit(HISTORY, &files.iter().map(|(path, file)| (path.as_str(), file.as_str())).collect_vec());
    shop.pass_days(365);

    println!(
        "{} files, {} bytes on average",
        files.len(),
        files.iter().map(|it| it.1.len()).sum::<usize>() / files.len()
    );
    for failures in [&[][..], &[("adds", PORT)]] {
        shop.commit("main", &[]);
        let run = shop.pipeline("main", &[Job::tests(&[suite(failures, 0)])]);
        let started = std::time::Instant::now();
        assert_eq!(shop.triage(run).code, failures.len() as i32);
        println!("{} failures: {:?}", failures.len(), started.elapsed());
    }
}
