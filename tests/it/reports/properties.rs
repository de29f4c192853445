//! What holds for any input. The seed is fixed, so that these never flake themselves.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn samples() -> Vec<(PathBuf, Vec<u8>)> {
    let files = report::find(&[path_of("recorded"), path_of("handmade")]).files;
    files.into_iter().map(|file| (file.path.clone(), std::fs::read(file.path).unwrap())).collect()
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

#[test]
fn no_truncation_of_a_report_is_green() {
    for (path, bytes) in samples() {
        let (whole, end) = (read(&bytes), bytes.trim_ascii_end().len());
        assert!(!is_green(&whole), "{path:?} is meant to be red");
        // Every cut near the ends, where a format is recognised and closed, and a spread between.
        for cut in (0..end).filter(|cut| *cut < 120 || end - cut < 120 || cut % 23 == 0) {
            assert!(!is_green(&read(&bytes[..cut])), "{path:?} is green when cut at byte {cut}");
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_mangled_report_still_fits_the_model(
        (_, mut bytes) in select(samples()),
        edits in prop::collection::vec((any::<Index>(), select(&b"<>/&;\"'{}[]!\n\0\xff"[..])), 1..5),
    ) {
        for (at, byte) in edits {
            *at.get_mut(&mut bytes) = byte;
        }
        for result in read(bytes).results {
            prop_assert!(!result.test.id().is_empty());
            prop_assert_eq!(result.failures.is_empty(), matches!(result.outcome, Outcome::Passed | Outcome::Skipped));
        }
    }

    #[test]
    fn namesakes_never_soften_a_failure(cases in prop::collection::vec(("[ab]", any::<bool>()), 1..8)) {
        let body = |failed| if failed { "<failure/>" } else { "" };
        let xml = cases.iter().map(|(name, failed)| format!("<testcase name='{name}'>{}</testcase>", body(*failed))).join("");
        let expected = cases.iter().map(|(name, failed)| format!("{} {name}", if *failed { "failed" } else { "passed" }));
        prop_assert_eq!(outcomes(&read(format!("<testsuite>{xml}</testsuite>"))), expected.collect_vec());
    }

    #[test]
    fn text_survives_wherever_the_buffer_ends(padding in 65_380..65_540_usize, text in r#"x[<>&;"\]!é€a-c]{0,20}"#) {
        let (spaces, escaped, cdata) = (" ".repeat(padding), escape(&text), text.replace("]]>", "]]]]><![CDATA[>"));
        let report = read(format!(
            r#"<testsuite><testcase name="a"><system-out>{spaces}<![CDATA[{cdata}]]></system-out><failure message="{escaped}"><![CDATA[{cdata}]]>{escaped}</failure></testcase></testsuite>"#
        ));
        prop_assert_eq!(&report.problems, &[]);
        prop_assert_eq!(&first_failure(&report).message, &text);
        prop_assert_eq!(&first_failure(&report).trace, &text.repeat(2));
    }
}
