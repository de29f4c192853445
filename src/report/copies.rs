//! Under Maven, one TestNG run is written four times over: once in its own format and three times as JUnit XML.

use rustc_hash::FxHashMap;

use super::retries::severity;
use super::{Report, TestResult};

const ORIGINAL: &str = "testng-results.xml";

/// Drops the reports in or below a TestNG report's folder that tell nothing which it does not.
pub fn drop_testng_copies(reports: &mut Vec<Report>) {
    let mut is_copy = vec![false; reports.len()];
    for original in reports.iter() {
        let Some(folder) = original.origin.strip_suffix(ORIGINAL) else { continue };
        let mut worst = FxHashMap::default();
        for result in &original.results {
            let worst = worst.entry(method(result)).or_insert(0);
            *worst = severity(result.outcome).max(*worst);
        }
        let is_known = |result| worst.get(method(result)).is_some_and(|worst| *worst >= severity(result.outcome));
        for (report, is_copy) in reports.iter().zip(&mut is_copy) {
            *is_copy |= report.origin.starts_with(folder)
                && !report.origin.ends_with(ORIGINAL)
                && report.problems.is_empty()
                && report.results.iter().all(is_known);
        }
    }
    let mut is_copy = is_copy.into_iter();
    reports.retain(|_| is_copy.next() != Some(true));
}

/// Each writer spells a data provider's arguments in its own way.
fn method(result: &TestResult) -> &str {
    result.test.id().split(['[', '(']).next().unwrap_or_default()
}
