//! Any bytes, read as a report, give results that fit the model or a problem, and never a panic or a hang.

#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../../src/report/mod.rs"]
mod report;
#[allow(dead_code)]
#[path = "../../../src/text.rs"]
mod text;

use report::Outcome;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let reports = report::read_bytes("report", bytes);
    assert!(!reports.is_empty());
    for result in reports.iter().flat_map(|report| &report.results) {
        assert!(!result.test.id().is_empty());
        assert!(!result.test.id().contains('\n'));
        assert_eq!(result.failures.is_empty(), matches!(result.outcome, Outcome::Passed | Outcome::Skipped));
        for failure in &result.failures {
            let mut text = [&failure.kind, &failure.message, &failure.trace].into_iter().flat_map(|text| text.chars());
            assert!(text.all(|character| !character.is_control() || matches!(character, '\n' | '\t')));
        }
    }
});
