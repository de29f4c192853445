//! What a patch may take away but not add: sleeps, time-outs, skips, retries and handlers. And the reverse: tests.

use std::collections::BTreeSet;

use itertools::Itertools;
use tree_sitter::Node;

use super::syntax::{Found, Role, Syntax, above, is_block, is_word, leaves};
use super::vocabulary::{DECLARES_A_TEST, offence_of};
use super::{Offence, Sign};

const CAPTURED: [(Role, Offence); 5] = [
    (Role::Sleep, Offence::Sleep),
    (Role::Timeout, Offence::Timeout),
    (Role::Skip, Offence::Skip),
    (Role::Retry, Offence::Retry),
    (Role::Swallow, Offence::Swallow),
];

struct Mark<'a> {
    offence: Offence,
    node: Node<'a>,
    home: Vec<&'a str>,
    tokens: Vec<&'a str>,
}

pub fn compare<'a>(before: &Syntax<'a>, after: &Syntax<'a>) -> Vec<Sign> {
    let added = beyond(marks(after), marks(before)).into_iter().map(|mark| Sign::at(mark.offence, after, mark.node));
    let lost = beyond(tests(before), tests(after)).into_iter().map(|mark| Sign::at(mark.offence, before, mark.node));
    added.chain(lost).collect()
}

/// Where a name can be defined twice, the later definition takes the place of the first.
pub fn redefinitions<'a>(before: &Syntax<'a>, after: &Syntax<'a>) -> Vec<Sign> {
    let by_name = |syntax: &Syntax<'a>| {
        let named = |it: Found<'a>| Some(((syntax.home(it.node), syntax.text(it.name?)), it.node));
        syntax.all(Role::Function).into_iter().filter_map(named).into_group_map()
    };
    let old = by_name(before);
    let extra = by_name(after).into_iter().filter_map(|(name, nodes)| nodes.get(old.get(&name)?.len()).copied());
    extra.map(|node| Sign::at(Offence::Redefines, after, node)).collect()
}

/// Those of `marks` that `allowed` has no counterpart for. Equals are paired off first.
fn beyond<'a>(mut marks: Vec<Mark<'a>>, mut allowed: Vec<Mark<'a>>) -> Vec<Mark<'a>> {
    let is_equal: fn(&Mark, &Mark) -> bool = |mark, other| mark.tokens == other.tokens;
    for fits in [is_equal, is_shorter] {
        marks.retain(|mark| {
            let is_its = |other: &Mark| (other.offence, &other.home) == (mark.offence, &mark.home) && fits(mark, other);
            allowed.iter().position(is_its).map(|at| allowed.swap_remove(at)).is_none()
        });
    }
    marks
}

/// Zero is no shorter: as a time-out it often means none.
fn is_shorter(new: &Mark, old: &Mark) -> bool {
    let number = |token: &str| token.replace('_', "").trim_end_matches(['L', 'l', 'f', 'd']).parse::<f64>().ok();
    let fits =
        |(new, old): (&&str, &&str)| new == old || number(new).zip(number(old)).is_some_and(|(a, b)| 0.0 < a && a <= b);
    matches!(new.offence, Offence::Sleep | Offence::Timeout)
        && new.tokens.len() == old.tokens.len()
        && new.tokens.iter().zip(&old.tokens).all(fits)
}

fn marks<'a>(syntax: &Syntax<'a>) -> Vec<Mark<'a>> {
    let captured =
        CAPTURED.into_iter().flat_map(|(role, offence)| syntax.all(role).into_iter().map(move |it| (offence, it.node)));
    // A loop that can be left early is a search, or a retry.
    let left_early = syntax.all(Role::Exit).into_iter().filter_map(|exit| {
        let mut within = above(exit.node).take_while(|&outer| !syntax.is(outer, &[Role::Function, Role::Closure]));
        Some((Offence::Retry, within.find(|&outer| syntax.is(outer, &[Role::Loop]))?))
    });
    let all = leaves(syntax.root, |_| false);
    let named = all.iter().filter_map(|&leaf| named(syntax, leaf));
    let unparsed = syntax.root.has_error().then_some(&all).into_iter().flatten().filter_map(|&leaf| {
        let error = [leaf].into_iter().chain(above(leaf)).filter(|it| it.is_error() || it.is_missing()).last()?;
        Some((Offence::Unreadable, error))
    });
    let mut found = captured.chain(left_early).chain(named).chain(unparsed).collect_vec();

    // A duration may be kept in a variable of any name.
    let waits = found.iter().filter(|(offence, _)| matches!(offence, Offence::Sleep | Offence::Timeout));
    let durations: BTreeSet<_> = waits.flat_map(|&(_, node)| syntax.words(node, is_block)).collect();
    found.extend(syntax.all(Role::Binding).into_iter().filter_map(|binding| {
        let has_number =
            syntax.tokens(binding.value?, is_block).iter().any(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        (has_number && durations.contains(syntax.text(binding.name?))).then_some((Offence::Timeout, binding.node))
    }));

    let mark = |(offence, node)| {
        // What a handler does is part of it. What a test or a loop does is not.
        let is_whole = matches!(offence, Offence::Unreadable) || syntax.is(node, &[Role::Swallow]);
        Mark { offence, node, home: syntax.home(node), tokens: syntax.tokens(node, |part| !is_whole && is_block(part)) }
    };
    found.into_iter().unique().map(mark).collect()
}

/// What a name amounts to, with the call, setting or annotation that it heads: that is where its number is.
fn named<'a>(syntax: &Syntax<'a>, leaf: Node<'a>) -> Option<(Offence, Node<'a>)> {
    let name = syntax.text(leaf).trim_matches(['"', '\'']);
    let amounts_to_something =
        name.chars().all(|c| c.is_alphanumeric() || c == '_') && offence_of(name, true).is_some();
    let outer = amounts_to_something.then(|| above(leaf).take_while(|&outer| !is_block(outer)).collect_vec())?;
    let is_target = |outer: &Node<'a>| {
        let found = syntax.get(*outer, Role::Setting).or(syntax.get(*outer, Role::Binding));
        found.and_then(|found| found.name).is_some_and(|target| target.byte_range().contains(&leaf.start_byte()))
    };
    let target = outer.iter().copied().find(is_target);
    if !is_word(leaf) && target.is_none() {
        return None;
    }
    let annotation = outer.iter().copied().find(|&outer| syntax.is(outer, &[Role::Annotation]));
    let mut outside_arguments = outer.iter().copied().take_while(|&outer| !syntax.is(outer, &[Role::Arguments]));
    let call = outside_arguments.find(|&outer| syntax.is(outer, &[Role::Call]));
    Some((offence_of(name, annotation.is_some())?, annotation.or(target).or(call).unwrap_or(leaf)))
}

/// The annotations that make tests run.
fn tests<'a>(syntax: &Syntax<'a>) -> Vec<Mark<'a>> {
    let mark = |node| Mark {
        offence: Offence::StopsTest,
        node,
        home: syntax.home(node),
        tokens: syntax.tokens(node, |_| false),
    };
    let declares = |mark: &Mark| {
        DECLARES_A_TEST.is_match(&mark.tokens.iter().take_while(|&&token| token != "(" && token != "]").join(""))
    };
    syntax.all(Role::Annotation).into_iter().map(|found| mark(found.node)).filter(declares).collect()
}
