//! The example with a history.

use super::*;

const SHOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shop");

#[test]
fn the_example_shows_all_four_actions() {
    let sandbox = Sandbox::new();
    let flakeward = |args: &str, path: &str| {
        let place = [&format!("{SHOP}/{path}"), "--repo", SHOP, "--db", "history.db", "--base", "main"];
        sandbox.run(&args.split(' ').chain(place).collect::<Vec<_>>())
    };
    assert_eq!(flakeward("backfill", "history").code, 0);
    let triage = "triage --run discounts-1 --branch discounts --at 2026-12-31T18:00:00Z";

    let text = flakeward(triage, "report.xml");
    assert_eq!(text.code, 1);
    assert!(["BLOCK", "ASK", "QUARANTINE", "IGNORE"].iter().all(|action| text.out.contains(action)), "{}", text.out);
    insta::assert_snapshot!("text", text.out);
    insta::assert_snapshot!("markdown", flakeward(&format!("{triage} --format markdown"), "report.xml").out);
}
