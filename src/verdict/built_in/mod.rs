//! The classifier that needs no model. It finds the signs of `signs.toml` in a failure and in the test's source, and
//! weighs the causes they point to against each other.

mod failure;
mod record;
mod rules;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;

use std::cmp::Reverse;

use itertools::Itertools;

use self::record::Record;
use self::rules::{SignMatch, Strength};
use super::{Cause, Confidence, Source, Verdict};
use crate::evidence::Evidence;

pub const NAME: &str = "built-in";

/// The odds kept for a cause that left no sign. One strong sign then gives 0.73, and one fair sign 0.57.
const DOUBT: f64 = 3.0;
const MAX_CONFIDENCE: f64 = 0.95;
/// The most that can be said of a flake while a product bug would explain the failure as well.
const MAX_CONFIDENCE_IN_DOUBT: f64 = 0.5;

pub fn classify(evidence: &Evidence) -> Verdict {
    let reason = if evidence.code.is_empty() {
        "The failure does not point to a cause, and the test's source was not found."
    } else {
        "Neither the failure nor the test's source points to a cause."
    };
    diagnose(evidence).unwrap_or_else(|| Verdict::unknown(Source::BuiltIn, reason))
}

fn diagnose(evidence: &Evidence) -> Option<Verdict> {
    let record = Record::of(evidence);
    let is_bug = |matched: &SignMatch| matched.sign.cause == Cause::ProductBug;
    let (mut bugs, mut flakes): (Vec<_>, Vec<_>) = failure::signs(evidence).into_iter().partition(is_bug);
    let named = flakes.iter().filter(|f| f.strength == Strength::Decisive).map(|f| f.sign.cause).collect_vec();
    let missed_something = flakes.iter().any(|matched| matched.sign.cause == Cause::OrderDependentFixture);
    let failure_is_plain = strongest(&flakes) <= Some(Strength::Weak);
    let in_code = syntax::signs(evidence, missed_something);

    // A failure that names its cause is not outvoted by what else the test happens to do.
    if !named.is_empty() {
        flakes.extend(in_code.into_iter().filter(|matched| named.contains(&matched.sign.cause)));
        return weigh(flakes, MAX_CONFIDENCE);
    }
    for matched in in_code {
        if is_bug(&matched) { bugs.push(matched) } else { flakes.push(matched) }
    }
    let suspicion = bugs.iter().find(|bug| bug.strength == Strength::Weak).map(|bug| &bug.sign.says);

    // `ProductBug` sticks to the commit. An ordinary error earns it only by repeating in a test that was read and has
    // nothing flaky about it.
    let is_plainly_broken =
        record == Record::Steady && !evidence.code.is_empty() && strongest(&flakes) <= Some(Strength::Weak);
    let enough = if is_plainly_broken { Strength::Fair } else { Strength::Strong };
    let never_recovered = matches!(record, Record::Steady | Record::Unproven);
    if never_recovered && strongest(&bugs) >= Some(enough) {
        return weigh(bugs, MAX_CONFIDENCE);
    }
    if never_recovered && failure_is_plain && strongest(&flakes) < Some(Strength::Strong) {
        return None;
    }

    let most = if record == Record::Flaky && suspicion.is_none() { MAX_CONFIDENCE } else { MAX_CONFIDENCE_IN_DOUBT };
    let mut verdict = weigh(flakes, most)?;
    if let Some(suspicion) = suspicion {
        verdict.evidence = format!("{}; but {suspicion}.", verdict.evidence.trim_end_matches('.'));
    }
    Some(verdict)
}

/// Changes with the signs, and with each release, which may weigh them differently.
pub fn rules_hash() -> String {
    super::prompt::digest(&[&rules::SOURCE.replace("\r\n", "\n"), env!("CARGO_PKG_VERSION")], 6)
}

fn strongest(matches: &[SignMatch]) -> Option<Strength> {
    matches.iter().map(|matched| matched.strength).max()
}

/// The cause with the best odds. Its confidence is its share of all the odds; of equals, the first found wins.
fn weigh(mut matches: Vec<SignMatch>, most: f64) -> Option<Verdict> {
    matches.sort_by_key(|matched| Reverse(matched.strength));
    let grounded = matches.iter().filter(|f| f.strength > Strength::Weak).map(|f| f.sign.cause).collect_vec();
    matches.retain(|matched| grounded.is_empty() || grounded.contains(&matched.sign.cause));
    let of = |cause| matches.iter().filter(move |matched| matched.sign.cause == cause);
    let doublings = |cause| of(cause).map(|matched| matched.strength as i32).sum::<i32>();
    let causes = matches.iter().map(|matched| matched.sign.cause).unique().collect_vec();
    let cause = *causes.iter().min_by_key(|&&cause| Reverse(doublings(cause)))?;

    let odds = |cause| 2f64.powi(doublings(cause));
    let share = odds(cause) / (DOUBT + causes.iter().copied().map(odds).sum::<f64>());
    let quote = of(cause).next()?.quote.clone();
    let mut sentence = of(cause).take(2).map(|matched| &matched.sign.says).join(", and ") + ".";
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
