//! Signs in what the runner said about a failure.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::rules::{IN_FAILURE, Line, Shape, SignMatch};
use super::tokens::spell;
use crate::evidence::Evidence;

/// Bounds the pairwise comparison of values.
const MAX_VALUES: usize = 24;

pub fn signs(evidence: &Evidence) -> Vec<SignMatch> {
    let said = evidence.message.lines().chain(statements(&evidence.trace)).chain(evidence.kind.lines());
    let said =
        said.chain(evidence.reproduction.lines().take(1)).filter(|line| !line.trim().is_empty()).unique().collect_vec();
    let shapes = [(Shape::ReorderedValues, reordered(&said)), (Shape::ComparedTimes, compared_times(&said))];
    let shapes = shapes.into_iter().filter_map(|(shape, quote)| Some((shape, quote?))).collect_vec();
    IN_FAILURE.find(said.iter().map(|&line| Line { searched: without_expectation(line), quote: line }), &shapes)
}

/// A trace without its frames and source excerpts, whose names (`TimeoutExtension`) say nothing of what went wrong.
fn statements(trace: &str) -> impl Iterator<Item = &str> {
    let from_pytest = trace.lines().any(|line| line.starts_with("E   "));
    let mut follows_python_frame = false;
    trace.lines().filter(move |line| {
        let text = line.trim_start();
        let is_source = std::mem::replace(&mut follows_python_frame, text.starts_with("File \"")) && text != *line;
        let numbered = text.trim_start_matches(['>', ' ']).trim_start_matches(|c: char| c.is_ascii_digit());
        let is_frame = ["at ", "File \"", "❯ ", "created by "].iter().any(|start| text.starts_with(start))
            || numbered.trim_start().starts_with('|')
            || numbered.starts_with(": ")
            || !text.contains(' ') && text.contains(['(', '/']);
        if from_pytest { line.starts_with("E ") } else { !is_frame && !is_source }
    })
}

/// An error that the test hoped for is not one that happened: of "expected X but was Y", only Y counts.
fn without_expectation(line: &str) -> &str {
    const HOPES: [&str; 5] = ["Expected:", "Expected substring:", "Expected pattern:", "DID NOT RAISE", " not raised"];
    match line.split_once(" but ") {
        Some((before, after)) if before.contains("xpected") => after,
        _ if HOPES.iter().any(|hope| line.contains(hope)) => "",
        _ => line,
    }
}

/// A line with a list, map or string that holds the same items as an earlier one, in another order.
fn reordered<'a>(said: &[&'a str]) -> Option<&'a str> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\[[^\[\]]+\]|\{[^{}]+\}|<[^<>\[{]+>|"[^"\[{]+"|'[^'\[{]+'"#).expect("the pattern is valid")
    });
    let values = said.iter().flat_map(|line| VALUE.find_iter(line).map(move |value| (*line, spell(value.as_str()))));
    let values = values.take(MAX_VALUES).collect_vec();
    let same_items = |a: &str, b: &str| a.len() == b.len() && a != b && a.split(' ').sorted().eq(b.split(' ').sorted());
    values.iter().enumerate().find_map(|(at, (line, value))| {
        values[..at].iter().any(|(_, earlier)| same_items(earlier, value)).then_some(*line)
    })
}

/// The line of an assertion that sets one date or time of day against another.
fn compared_times<'a>(said: &[&'a str]) -> Option<&'a str> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}([T ][0-9:.]{5,})?|(^|[^0-9.:])[0-2][0-9]:[0-5][0-9][0-9:.]*")
            .expect("the pattern is valid")
    });
    const COMPARISONS: [&str; 9] = ["xpected", " but ", "Actual", "Received", "want", "==", "!=", "left:", "right:"];
    let compared = said.iter().filter(|line| COMPARISONS.iter().any(|word| line.contains(word)));
    let times = compared.flat_map(|line| TIME.find_iter(line).map(move |time| (*line, spell(time.as_str()))));
    times.unique_by(|(_, time)| time.clone()).nth(1).map(|(line, _)| line)
}
