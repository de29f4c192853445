//! Builds a failure's bundle, within a budget of about 4,000 tokens.

use itertools::Itertools;

use super::source::{ProductCode, Repository};
use super::trace_lines::{without_excerpts, without_source};
use super::{Evidence, useful_lines};
use crate::fingerprint::trace::Trace;
use crate::history::{FailureHistory, FailurePattern, Mark};
use crate::mask::Masker;
use crate::report::{Failure, Outcome};
use crate::results::TestFailure;
use crate::text::{clip, clip_middle};

// In bytes, at about four to a token.
const NAME: usize = 250;
const MESSAGE: usize = 1_000;
const OUTCOME: usize = 80;
const REPRODUCTION: usize = 800;
const CODE: usize = 3_000;
const FIXTURE: usize = 2_000;
const STATE: usize = 800;
const PRODUCT: usize = 3_500;
const ONE_FUNCTION: usize = 1_400;
const DIFF: usize = 2_000;

impl Evidence {
    /// For a bundle that was made while the product's code was shown.
    pub fn leave_out_the_product(&mut self) {
        let text =
            Failure { message: self.message.clone(), trace: std::mem::take(&mut self.trace), ..Failure::default() };
        (self.product, self.diff, self.message) = (String::new(), String::new(), without_excerpts(&text.message));
        if !text.trace.is_empty() {
            self.trace = without_source(&Trace::parse(&text));
        }
    }
}

/// Looking the source up takes time, and is left out unless `with_source`.
pub fn gather(
    failure: &TestFailure,
    history: &FailureHistory,
    repository: &Repository,
    with_source: bool,
    masker: &Masker,
) -> Evidence {
    let trace = Trace::parse(&failure.text);
    let (message, lines) = match repository.shows_product {
        true => (failure.text.message.clone(), useful_lines(&failure.text.trace, &trace)),
        false => (without_excerpts(&failure.text.message), without_source(&trace)),
    };
    let mut evidence = Evidence {
        test: clip(failure.test.id(), NAME),
        kind: clip(&trace.error.kind, NAME),
        message: clip(&message, MESSAGE),
        trace: lines,
        history: history.recent.iter().map(outcome_line).join("\n"),
        past_failures: history.earlier_failures.iter().map(outcome_line).join("\n"),
        earlier_tests: failure.text.earlier_tests.lines().map(|id| clip(id, NAME)).join("\n"),
        reproduction: history.reproduction.as_ref().map(|it| clip(&it.to_string(), REPRODUCTION)).unwrap_or_default(),
        passed_on_retry: if failure.outcome == Outcome::Flaky {
            Some(true)
        } else {
            (failure.tries > 1).then_some(false)
        },
        known_flake: match history.pattern {
            FailurePattern::KnownFlake { .. } | FailurePattern::Repeating { .. } => Some(true),
            FailurePattern::New { .. } | FailurePattern::BrokenOnBase { .. } => Some(false),
            FailurePattern::NoHistory => None,
        },
        ..Evidence::default()
    };
    let frames = trace.links().flat_map(|link| link.telling_frames());
    let paths = frames.map(|frame| frame.path.as_str()).filter(|path| !path.is_empty()).unique().collect_vec();
    if !with_source {
        return evidence;
    }
    let mut product = repository.product_in_trace(&failure.text, &trace);
    let mut changed = Vec::new();
    if let Some(source) = repository.test_source(&failure.test, &paths) {
        evidence.language = source.language.to_string();
        evidence.code = clip_middle(&masker.mask(&source.body), CODE);
        evidence.fixture = clip(&masker.mask(&source.fixtures), FIXTURE);
        evidence.state = clip(&masker.mask(&source.state), STATE);
        changed.push((source.path, source.line..source.line + source.body.lines().count()));
        product.extend(source.product);
    }
    let product =
        product.into_iter().filter(|_| repository.shows_product).unique_by(ProductCode::heading).collect_vec();
    changed.splice(..0, product.iter().map(|code| (code.path.clone(), code.lines.clone())));
    let patch = |(path, lines): &(String, _)| {
        Some(repository.change_to(path, lines))
            .filter(|patch| !patch.is_empty())
            .map(|patch| format!("--- {path}\n{patch}"))
    };
    evidence.diff = clip(&masker.mask(&changed.iter().filter_map(patch).join("\n")), DIFF);
    let snippet =
        |code: &ProductCode| format!("{}\n{}", code.heading(), clip_middle(&masker.mask(&code.text), ONE_FUNCTION));
    evidence.product = clip(&product.iter().filter(|code| !code.is_state).map(snippet).join("\n\n"), PRODUCT);
    evidence
}

fn outcome_line(Mark { at, outcome, runner, .. }: &Mark) -> String {
    clip(format!("{} {outcome} {runner}", at.strftime("%a %F %RZ")).trim_end(), OUTCOME)
}
