//! One flake, from adoption to the end of its quarantine, with the default policy.

use itertools::Itertools;

use super::assert_has;
use super::shop::*;

/// What the pipeline's test job does: `flakeward run` around a command that writes `report`, with the branch's settings.
fn test_job(shop: &Shop, branch: &str, failures: &[(&str, &str)]) -> Job {
    let sandbox = &shop.sandbox;
    for path in [CONFIG, LIST] {
        sandbox.write(path, shop.read(branch, path));
    }
    sandbox.write("next.txt", report(failures));
    sandbox.write(CONFIG, [crate::scripted::DESCRIBED, &sandbox.read(CONFIG)].concat());
    let _ = std::fs::remove_dir_all(sandbox.path("flakeward-evidence"));
    let summary = crate::scripted::summary(&report(failures));
    let (now, command) =
        (shop.state().now.to_string(), format!("cp next.txt junit.xml; echo {summary}; exit {}", failures.len()));
    let ran =
        sandbox.run(&["run", "--reports", "junit.xml", "--cell", "linux", "--at", &now, "--", "sh", "-c", &command]);
    let files = std::fs::read_dir(sandbox.path("flakeward-evidence")).unwrap().map(|entry| entry.unwrap().path());
    let record = files.filter(|path| path.extension().is_some()).exactly_one().unwrap();
    let artifact = Some(zip(record.file_name().unwrap().to_str().unwrap(), &std::fs::read(&record).unwrap()));
    Job { artifact, ..Job::without_evidence() }.ending(if ran.code == 0 { "success" } else { "failure" })
}

#[test]
#[cfg(unix)]
pub fn a_flake_is_found_quarantined_and_blocks_again_when_its_time_is_up() {
    let (shop, flake) = (Shop::new(&[]), [("adds", PORT)]);

    // The team adopts flakeward, which watches a flake come and go on main and does nothing about it.
    assert_eq!(shop.sandbox.run(&["init"]).code, 0);
    shop.commit("main", &[(CONFIG, &shop.sandbox.read(CONFIG)), (LIST, &shop.sandbox.read(LIST))]);
    let passing = test_job(&shop, "main", &[]);
    for job in [vec![passing.clone(); 9], vec![test_job(&shop, "main", &flake), passing]].concat() {
        assert_eq!((shop.on_main(job).code, shop.check()), (0, "neutral".into()));
    }
    assert!(shop.issues().is_empty());
    shop.commit("main", &[(CONFIG, &shop.read("main", CONFIG).replace("observe = true", "observe = false"))]);

    // It strikes a pull request: a red check, a comment, an issue for the owner, and a proposed entry.
    let pull = shop.open_pull("gift-wrap", &[("README", "wrap")]);
    let job = test_job(&shop, "gift-wrap", &flake);
    assert_eq!(job.conclusion, "failure");
    let red = shop.test("gift-wrap", job);
    assert_eq!((red.code, rule(&red), shop.check()), (1, "flake".into(), "failure".into()));
    let (issue, body) = shop.the_issue();
    assert_eq!(
        shop.issues()[0]["assignees"].as_array().unwrap().iter().map(|it| &it["login"]).collect_vec(),
        ["owner"]
    );
    let proposed = shop.read(LIST_BRANCH, LIST);
    assert_has(&proposed, &["shop.CartTest.adds", "linux", &format!("#{issue}"), "2027-01-14"]);
    let mut told = vec![shop.verdict_on(pull), body];
    assert_has(&shop.sandbox.read("summary.md"), &[&told[0][told[0].find("## ").unwrap()..]]);

    // With the entry merged, the same failure is green in both checks, and the same comment says why.
    shop.merge_the_list();
    shop.commit("gift-wrap", &[(LIST, &proposed)]);
    let job = test_job(&shop, "gift-wrap", &flake);
    assert_eq!(job.conclusion, "success");
    assert_eq!((shop.test("gift-wrap", job).code, shop.check()), (0, "success".into()));
    told.push(shop.verdict_on(pull));
    assert_has(&told[2], &["known flaky, quarantined until 14 Jan", "not your change"]);

    // The owner says what it is, and is reminded before the entry ends.
    told.push(shop.say("owner", issue, "/flakeward label SharedTestState"));
    shop.pass_days(12);
    assert_eq!(shop.worker(&["sync"]).code, 0);
    told.extend(shop.said_on(issue).pop());

    // Nobody renews it, and deleting the line does not start the clock again.
    shop.pass_days(3);
    shop.commit("main", &[(LIST, "")]);
    let later = shop.open_pull("free-returns", &[("README", "returns")]);
    let red = shop.test("free-returns", test_job(&shop, "free-returns", &flake));
    assert_eq!((red.code, rule(&red), shop.check()), (1, "expired".into(), "failure".into()));
    assert_eq!((shop.the_issue().0, shop.rolling_pull()), (issue, None));
    told.push(shop.verdict_on(later));
    told.extend(shop.said_on(issue).pop());

    let commits = regex::Regex::new(r"of [0-9a-f]{10}\.").unwrap();
    let told = commits.replace_all(&told.join("\n\n════════\n\n"), "of COMMIT.").into_owned();
    insta::assert_snapshot!("story", told);
}
