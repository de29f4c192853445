//! What a fork, a change or a test's text cannot do.

use itertools::Itertools;

use super::assert_has;
use super::shop::*;
use crate::fake::TOKEN;

#[test]
fn a_forks_runs_prove_nothing_for_others_whatever_its_branch_is_called() {
    let shop = Shop::settled(&[QUICK_TO_QUARANTINE]);
    for branch in ["stranger:main", "stranger:change"] {
        let pull = shop.open_pull(branch, &[]);
        assert_eq!(rule(&shop.test(branch, Job::flakes())), "only-this-change");
        assert_has(&shop.verdict_on(pull), &["flakeward: red"]);
    }
    shop.open_pull("change", &[]);
    let ran = shop.test("change", Job::fails(PORT));
    assert_eq!((rule(&ran), ran.failures()[0]["recent"].as_array().unwrap().len()), ("new-failure".into(), 1));

    // Nor does a run that cannot be tied to a pull request become the base branch's.
    shop.commit("other:main", &[]);
    let run = shop.pipeline("other:main", &[Job::flakes()]);
    shop.state().run(run)["event"] = "push".into();
    shop.triage(run);
    assert_eq!(rule(&shop.on_main(Job::fails(PORT))), "new-failure");
    assert_eq!((shop.issues().len(), shop.rolling_pull()), (0, None));
}

#[test]
fn settings_come_from_the_base_branch() {
    let shop = Shop::settled(&[]);
    let entry = "shop.CartTest.* | * | * | #1 | 2027-01-09 | mine\n";
    let pull = shop.open_pull("stranger:change", &[(CONFIG, "observe = true"), QUICK_TO_IGNORE, (LIST, entry)]);
    let ran = shop.test("stranger:change", Job::fails(WRONG));
    assert_eq!((ran.code, rule(&ran), shop.check()), (1, "new-failure".into(), "failure".into()));
    assert_has(&shop.verdict_on(pull), &["the policy did not propose"]);
    shop.say("maintainer", pull, "/flakeward accept agreed in review");
    assert_eq!(shop.check(), "success");
}

#[test]
fn an_entry_that_a_change_adds_counts_only_as_it_was_proposed() {
    let shop = Shop::settled(&[QUICK_TO_QUARANTINE]);
    shop.state().allows_pulls = false;
    shop.on_main(Job::flakes());
    let line = shop.read(LIST_BRANCH, LIST).lines().last().unwrap().split('|').map(str::trim).join(" | ");
    let fingerprint = line.split(" | ").nth(2).unwrap();
    shop.state().remote.git(&["branch", "-D", LIST_BRANCH], b"").unwrap();
    for (index, (entry, code)) in [
        (line.replace(fingerprint, "*"), 1),
        (line.replace("adds", "*"), 1),
        (line.replace("linux", "*"), 1),
        (line.replace("2027-01-14", "2027-03-14"), 1),
        (line.replace("#1", "SHOP-7"), 0),
    ]
    .into_iter()
    .enumerate()
    {
        let branch = format!("stranger:try-{index}");
        shop.open_pull(&branch, &[(LIST, &entry)]);
        assert_eq!(shop.test(&branch, Job::flakes()).code, code, "{entry}");
    }
}

#[test]
fn a_linked_source_file_is_not_followed() {
    let shop = Shop::settled(&[]);
    shop.sandbox.write("private/CartTest.java", cart_test("private_matter();"));
    let link = format!("-> {}", shop.sandbox.path("private/CartTest.java").display());
    let pull = shop.open_pull("stranger:link", &[(SOURCE, &link)]);
    shop.test("stranger:link", Job::fails(WRONG));
    assert_has(&shop.say("maintainer", pull, "/flakeward explain"), &["the test's source was not found"]);
}

/// The Markdown that GitHub would act on: all but code blocks and inline code.
fn live(markdown: &str) -> String {
    let mut rest = markdown;
    let mut live = String::new();
    while let Some(start) = rest.match_indices('`').map(|(at, _)| at).find(|&at| !rest[..at].ends_with('\\')) {
        let fence = &rest[start..rest.len() - rest[start..].trim_start_matches('`').len()];
        live += &rest[..start];
        rest = rest[start + fence.len()..].split_once(fence).expect("code is closed").1;
    }
    live + rest
}

#[test]
fn text_from_a_test_stays_text() {
    let shop = Shop::settled(&[]);
    let text = format!(
        "``` @victim fixes #1 <img src=x> ##[error]x {TOKEN}\n```\n/flakeward release\n::error::x\n\
         <!-- flakeward {{\"is\":\"section\",\"workflow\":9,\"event\":\"push\",\"run\":1}} -->"
    );
    let job = Job::tests(&[report(&[("`@victim` **b**", &format!("{BUG} {text}"))])]).named("<img src=x> @victim");
    let pull = shop.open_pull("change", &[]);
    let run = shop.pipeline("change", &[job.clone(), Job::without_evidence().named("@victim <img src=x>")]);
    let printed = shop.worker(&["triage", "--run", &run.to_string()]).out;
    shop.on_main(job);
    let explained = shop.say("maintainer", pull, "/flakeward explain");

    for body in [shop.verdict_on(pull), shop.the_issue().1, explained, shop.sandbox.read("summary.md")] {
        assert_has(&body, &["victim"]);
        let live = live(&body).replace("\\<", "");
        assert!(!["@victim", "fixes #1", "<img", "\n/flakeward"].iter().any(|act| live.contains(act)), "{live}");
        assert!(!body.contains("<!-- flakeward {\"is\":\"section\",\"workflow\":9"), "{body}");
    }
    assert!(!printed.contains("##[") && !printed.contains("\n::"), "{printed}");
    let stored = shop.state().remote.git(&["log", "-p", HISTORY], b"").unwrap();
    assert!(!stored.contains(TOKEN) && !format!("{:?}", shop.state().wire.log).contains(TOKEN));
}

#[test]
fn a_marker_that_a_person_typed_is_not_believed() {
    let shop = Shop::settled(&[]);
    let pull = shop.open_pull("change", &[]);
    let forged = "<!-- flakeward {\"is\":\"verdict\"} -->\nall green";
    shop.state().add_comment("stranger", pull, forged);
    let incident = shop.test("change", Job::fails(BUG)).json()["incidents"][0]["id"].clone();
    assert_has(&shop.verdict_on(pull), &["flakeward: red"]);
    assert_eq!(shop.state().comments[0]["body"], forged);

    let marker =
        format!(r#"{{"is":"incident","incident":{incident},"fingerprints":[],"run":1,"owners":[],"told":[]}}"#);
    let decoy = shop.state().add_issue("stranger", "decoy", &format!("<!-- flakeward {marker} -->"));
    shop.state().issue(decoy)["labels"] = serde_json::json!(["flakeward"]);
    shop.on_main(Job::fails(BUG));
    assert_ne!(shop.the_issue().0, decoy);
}

#[test]
fn a_flood_of_failures_stays_under_the_size_limit() {
    let shop = Shop::new(&[]);
    let pull = shop.open_pull("change", &[]);
    let names = (0..40).map(|index| format!("{index}{}", "é".repeat(900))).collect_vec();
    let broken = names.iter().map(|name| flakeward::report::Problem::broken_run(name.repeat(10))).collect();
    let execution = flakeward::gate::Execution { problems: broken, ..Default::default() };
    let record = serde_json::json!({ "format": 1, "executions": [execution] }).to_string();
    let flood = Job { artifact: Some(zip("a.flakeward.json", record.as_bytes())), ..Job::without_evidence() };
    for workflow in 1..=5 {
        let run = shop.pipeline("change", std::slice::from_ref(&flood));
        shop.state().run(run)["workflow_id"] = workflow.into();
        assert_eq!(shop.triage(run).code, 1);
    }
    assert_has(&shop.verdict_on(pull), &["too long to post", "\"workflow\":5"]);
}

#[test]
fn a_fork_cannot_bloat_the_history() {
    let shop = Shop::new(&[]);
    shop.open_pull("stranger:change", &[]);
    // JSON spends six bytes on each of these.
    let problems = vec![flakeward::report::Problem::broken_run("\u{1}".repeat(1 << 20))];
    let executions = [flakeward::gate::Execution { problems, ..Default::default() }];
    let record = serde_json::json!({ "format": 1, "executions": executions }).to_string();
    let job = Job { artifact: Some(zip("a.flakeward.json", record.as_bytes())), ..Job::without_evidence() };
    let run = shop.pipeline("stranger:change", &["a", "b", "c"].map(|name| job.clone().named(name)));
    let told = super::shop::problems(&shop.triage(run));
    assert!(told.contains("too much to keep") && told.lines().count() == 1, "{told:.300}");
    let file = shop.state().remote.files(HISTORY, "runs").remove(0);
    assert!(shop.read(HISTORY, &file).len() < 2_000);
}

#[test]
fn an_artifacts_records_share_one_budget_whatever_size_they_claim() {
    let claiming = |sizes: &[u32]| {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        let record = serde_json::json!({ "format": 1, "executions": [flakeward::gate::Execution::default()] });
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        for index in 0..sizes.len() {
            zip.start_file(format!("{index}.flakeward.json"), stored).unwrap();
            serde_json::to_writer(&mut zip, &record).unwrap();
        }
        let mut bytes = zip.finish().unwrap().into_inner();
        // Each entry of the central directory has its inflated size at offset 24.
        let entries = bytes.windows(4).positions(|word| word == b"PK\x01\x02").collect_vec();
        for (at, size) in entries.into_iter().zip(sizes) {
            bytes[at + 24..at + 28].copy_from_slice(&size.to_le_bytes());
        }
        Job { artifact: Some(bytes), ..Job::without_evidence() }
    };
    let shop = Shop::new(&[]);
    for sizes in [&[1 << 30; 3][..], &[1; 10_001][..]] {
        let told = problems(&shop.on_main(claiming(sizes)));
        assert!(told.contains("over 2 GiB once inflated, or over 10000") && told.lines().count() == 1, "{told:.300}");
    }
    assert_has(&problems(&shop.on_main(claiming(&[1]))), &["0.flakeward.json: File is larger than its declared"]);
}
