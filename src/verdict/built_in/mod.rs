//! The classifier that needs no model. It finds the signs of `signs.toml` in a failure and in the test's source, and
//! weighs the causes they point to against each other.

mod failure;
mod rules;
mod syntax;
#[cfg(test)]
mod tests;
mod words;

use std::cmp::Reverse;

use itertools::Itertools;

use self::rules::{Finding, Strength};
use super::{Cause, Confidence, Source, Verdict};
use crate::evidence::Evidence;

pub const NAME: &str = "built-in";

/// The odds kept for a cause that left no sign. One strong sign then gives 0.73, and one fair sign 0.57.
const DOUBT: f64 = 3.0;
const MOST_CONFIDENCE: f64 = 0.95;
/// The most that can be said of a failure never seen to go away, unless its own words name the cause.
const MOST_WITHOUT_A_PASS: f64 = 0.5;
/// This many failures in a row are not bad luck.
const STEADY_FAILURES: usize = 3;

pub fn classify(evidence: &Evidence) -> Verdict {
    let comes_and_goes = evidence.passed_on_retry == Some(true) || evidence.known_flake == Some(true);
    let (mut bugs, mut findings): (Vec<_>, Vec<_>) =
        failure::signs(evidence).into_iter().partition(|finding| finding.sign.cause == Cause::ProductBug);
    let in_code = syntax::signs(evidence);

    // A failure that names its cause is not outvoted by what else the test happens to do.
    let named = findings.iter().filter(|f| f.strength == Strength::Decisive).map(|f| f.sign.cause).collect_vec();
    let failure_is_plain = findings.is_empty();
    findings.extend(in_code.into_iter().filter(|finding| named.is_empty() || named.contains(&finding.sign.cause)));

    if !comes_and_goes && named.is_empty() {
        // `ProductBug` sticks to the commit. An ordinary error earns it only by repeating in a test that was read
        // and has nothing flaky about it.
        let is_steady = failure_is_plain
            && fails_steadily(&evidence.history)
            && !evidence.code.is_empty()
            && findings.iter().all(|finding| finding.strength == Strength::Weak);
        bugs.retain(|bug| is_steady || bug.strength >= Strength::Strong);
        if let Some(verdict) = weigh(bugs, MOST_CONFIDENCE) {
            return verdict;
        }
    }

    let has_failure = [&evidence.kind, &evidence.message, &evidence.trace].iter().any(|text| !text.is_empty());
    let unproven = has_failure && !comes_and_goes && named.is_empty();
    if unproven && failure_is_plain && findings.iter().all(|finding| finding.strength < Strength::Strong) {
        findings.clear();
    }
    weigh(findings, if unproven { MOST_WITHOUT_A_PASS } else { MOST_CONFIDENCE }).unwrap_or_else(|| {
        let reason = if evidence.code.is_empty() {
            "The failure does not point to a cause, and the test's source was not found."
        } else {
            "Neither the failure nor the test's source points to a cause."
        };
        Verdict::unknown(Source::BuiltIn, reason)
    })
}

/// Changes with the signs, and with each release, which may weigh them differently.
pub fn rules_hash() -> String {
    super::prompt::digest(&[&rules::SOURCE.replace("\r\n", "\n"), env!("CARGO_PKG_VERSION")], 6)
}

fn fails_steadily(history: &str) -> bool {
    let failed = |line: &&str| line.split(|c: char| !c.is_alphabetic()).any(|word| word == "failed");
    history.lines().rev().take_while(failed).count() >= STEADY_FAILURES
}

/// The cause with the best odds. Its confidence is its share of all the odds; of equals, the first found wins.
fn weigh(mut findings: Vec<Finding>, most: f64) -> Option<Verdict> {
    findings.sort_by_key(|finding| Reverse(finding.strength));
    let grounded = findings.iter().filter(|f| f.strength > Strength::Weak).map(|f| f.sign.cause).collect_vec();
    findings.retain(|finding| grounded.is_empty() || grounded.contains(&finding.sign.cause));
    let of = |cause| findings.iter().filter(move |finding| finding.sign.cause == cause);
    let doublings = |cause| of(cause).map(|finding| finding.strength as i32).sum::<i32>();
    let causes = findings.iter().map(|finding| finding.sign.cause).unique().collect_vec();
    let cause = *causes.iter().min_by_key(|&&cause| Reverse(doublings(cause)))?;

    let odds = |cause| 2f64.powi(doublings(cause));
    let share = odds(cause) / (DOUBT + causes.iter().copied().map(odds).sum::<f64>());
    let quote = of(cause).next()?.quote.clone();
    let mut sentence = of(cause).take(2).map(|finding| &finding.sign.says).join(", and ") + ".";
    sentence.get_mut(..1)?.make_ascii_uppercase();
    Some(Verdict {
        cause,
        confidence: Confidence::try_from((share.min(most) * 100.0).round() / 100.0).ok()?,
        quote,
        evidence: sentence,
        suggested_fix: String::new(),
        source: Source::BuiltIn,
        model: None,
    })
}
