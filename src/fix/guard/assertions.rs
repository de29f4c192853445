//! Every assertion must still be there, say the same, be reached as surely, and be about the same values.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use tree_sitter::Node;

use super::syntax::{Found, Role, Syntax, above, is_block, is_comment, is_word, leaves};
use super::vocabulary::{ASSERTS, PINS_THE_CLOCK, READS_THE_CLOCK, SPELLS_A_TIME};
use super::{Offence, Sign};

const CONDITIONAL: [Role; 3] = [Role::Branch, Role::Loop, Role::Closure];

struct Assertion<'a> {
    node: Node<'a>,
    home: Vec<&'a str>,
    /// Each with whether it closes the arguments of a call that is only being looked at.
    tokens: Vec<(&'a str, bool)>,
    /// What has to hold, or be called, for it to run.
    conditions: Vec<Vec<String>>,
    /// The ways out of its function.
    exits: usize,
    /// The variables that it reads, and the last value that each was given.
    inputs: BTreeMap<&'a str, Option<Input<'a>>>,
    /// The statement just before it, when that acts on one of its local inputs.
    last_touch: Option<Vec<&'a str>>,
}

struct Input<'a> {
    tokens: Vec<&'a str>,
    words: BTreeSet<&'a str>,
    branches: usize,
    /// How many values its own function gave it.
    local_values: usize,
}

pub fn compare<'a>(before: &Syntax<'a>, after: &Syntax<'a>) -> Vec<Sign> {
    // A function that asserts is an assertion to its callers.
    let direct = assertions(before, &BTreeSet::new());
    let helpers = direct.iter().filter_map(|assertion| assertion.home.last().copied()).collect();
    let (old, new) = (assertions(before, &helpers), assertions(after, &helpers));
    let mut signs = redefinitions(before, after, &old);
    signs.extend(moved(&old, &new).map(|node| Sign::at(Offence::Reorders, after, node)));
    let mut unmatched = new.iter().into_group_map_by(|assertion| &assertion.home);
    for old in &old {
        let rivals = unmatched.entry(&old.home).or_default();
        let same = rivals.iter().positions(|new| {
            says_the_same(&old.tokens, &new.tokens) || freezes_the_clock(&old.spelled(), &new.spelled())
        });
        match same.min_by_key(|&at| old.offence_in(rivals[at]).is_some()).map(|at| rivals.remove(at)) {
            Some(new) => signs.extend(old.offence_in(new).map(|offence| Sign::at(offence, after, new.node))),
            None => signs.push(Sign::at(Offence::ChangesAssertion, before, old.node)),
        }
    }
    signs
}

/// The first assertion whose function has changed places with another.
fn moved<'a>(old: &[Assertion<'a>], new: &[Assertion<'a>]) -> Option<Node<'a>> {
    let shared = |these: &[Assertion<'a>], those: &[Assertion<'a>]| {
        let homes: BTreeSet<_> = those.iter().map(|it| &it.home).collect();
        let firsts = these.iter().filter(|it| homes.contains(&it.home)).unique_by(|it| &it.home);
        firsts.map(|it| (it.home.clone(), it.node)).collect_vec()
    };
    shared(old, new).into_iter().zip(shared(new, old)).find(|(old, new)| old.0 != new.0).map(|(_, new)| new.1)
}

pub fn any_in(syntax: &Syntax) -> bool {
    !assertions(syntax, &BTreeSet::new()).is_empty()
}

fn assertions<'a>(syntax: &Syntax<'a>, helpers: &BTreeSet<&str>) -> Vec<Assertion<'a>> {
    let asserts = |call: Node<'a>| {
        let callee = syntax.callee(call);
        ASSERTS.is_match(&callee) || callee.rsplit('.').next().is_some_and(|name| helpers.contains(name))
    };
    let calls = syntax.all(Role::Call).into_iter().filter(|call| asserts(call.node));
    let nodes = syntax.all(Role::Assertion).into_iter().chain(calls).map(|found| whole_chain(found.node));
    let exits = syntax.all(Role::Exit).into_iter().counts_by(|exit| syntax.owner(exit.node));
    let bindings = syntax.all(Role::Binding).into_iter().flat_map(|binding| {
        let owner = syntax.owner(binding.node);
        variables(syntax, binding).into_iter().map(move |name| (name, (binding, owner)))
    });
    let bindings = bindings.into_group_map();

    let describe = |node: Node<'a>| {
        let closes_a_plain_call = |leaf: Node<'a>| {
            let call = leaf.parent().filter(|&list| syntax.is(list, &[Role::Arguments])).and_then(|list| list.parent());
            syntax.text(leaf) == ")" && call.is_some_and(|call| syntax.is(call, &[Role::Call]) && !asserts(call))
        };
        let (outer, own) = (above(node).collect_vec(), leaves(node, |_| false));
        let steps = [node].into_iter().chain(outer.iter().copied()).tuple_windows();
        let conditional = steps.filter(|&(_, around)| syntax.is(around, &CONDITIONAL)).collect_vec();
        let heads = conditional.iter().flat_map(|&(inner, around)| head(syntax, inner, around));
        let read = own.iter().copied().chain(heads).filter(|&leaf| is_word(leaf)).map(|word| syntax.text(word));
        let reaching = |name: &str| {
            let reaches = |(binding, owner): &&(Found, Option<Node>)| {
                binding.node.end_byte() <= node.start_byte() && owner.is_none_or(|owner| outer.contains(&owner))
            };
            bindings.get(name).into_iter().flatten().filter(reaches).copied().collect_vec()
        };
        let inputs: BTreeMap<_, _> =
            read.map(|name| (name, input(syntax, &reaching(name), syntax.owner(node)))).collect();
        let statement = conditional.iter().map(|step| step.1).take_while(|&it| !syntax.is(it, &[Role::Closure])).last();
        Assertion {
            node,
            home: syntax.home(node),
            tokens: syntax.significant(&own).map(|leaf| (syntax.text(leaf), closes_a_plain_call(leaf))).collect(),
            conditions: conditional.iter().map(|&(inner, around)| condition(syntax, inner, around)).collect(),
            exits: exits.get(&syntax.owner(node)).copied().unwrap_or_default(),
            last_touch: last_touch(syntax, statement.unwrap_or(node), &inputs),
            inputs,
        }
    };
    nodes.unique().sorted_by_key(Node::start_byte).map(describe).collect()
}

/// From `expect(x)` to `await expect(x).resolves.toBe(1)`.
fn whole_chain(node: Node<'_>) -> Node<'_> {
    const LINKS: [&str; 7] = ["call", "invocation", "member", "attribute", "navigation", "selector", "field"];
    let continues = |outer: &Node| {
        let is_link = outer.start_byte() == node.start_byte() && LINKS.iter().any(|link| outer.kind().contains(link));
        is_link || outer.kind().contains("await")
    };
    above(node).take_while(continues).last().unwrap_or(node)
}

/// The variables that a binding gives a new value. To set a field or an element is to give none.
fn variables<'a>(syntax: &Syntax<'a>, binding: Found<'a>) -> Vec<&'a str> {
    let is_whole =
        |target: &Node<'a>| !syntax.tokens(*target, |_| false).iter().skip(1).any(|&it| it == "." || it == "[");
    binding.name.filter(is_whole).map(|target| syntax.words(target, |_| false)).unwrap_or_default()
}

/// What stands in `around` before the part that holds the assertion, bodies aside.
fn head<'a>(syntax: &Syntax<'a>, inner: Node<'a>, around: Node<'a>) -> Vec<Node<'a>> {
    let is_later = |part: Node| part.start_byte() >= inner.start_byte() || is_block(part);
    if syntax.is(around, &[Role::Closure]) { Vec::new() } else { leaves(around, is_later) }
}

/// A closure runs when its receiver says so.
fn condition<'a>(syntax: &Syntax<'a>, inner: Node<'a>, around: Node<'a>) -> Vec<String> {
    if syntax.is(around, &[Role::Closure]) {
        let receiver = above(around).take_while(|&outer| !is_block(outer)).find(|&it| syntax.is(it, &[Role::Call]));
        return receiver.map(|call| syntax.callee(call)).into_iter().collect();
    }
    // Python's `else` and `case` are inside the part that holds the assertion.
    let arm = if is_block(inner) { Vec::new() } else { syntax.tokens(inner, is_block).into_iter().take(1).collect() };
    let tokens = syntax.spell(&head(syntax, inner, around)).into_iter().chain(arm);
    [around.kind()].into_iter().chain(tokens).map(String::from).collect()
}

fn input<'a>(syntax: &Syntax<'a>, reaching: &[(Found<'a>, Option<Node>)], owner: Option<Node>) -> Option<Input<'a>> {
    let binding = reaching.last()?.0;
    let value = binding.value?;
    let within = |leaf: Node<'a>| above(leaf).take_while(move |&outer| outer != binding.node);
    let branches = leaves(value, |_| false).into_iter().flat_map(within).filter(|&it| syntax.is(it, &CONDITIONAL));
    Some(Input {
        tokens: syntax.tokens(value, |_| false),
        words: syntax.words(value, |_| false).into_iter().collect(),
        branches: branches.unique().count(),
        local_values: reaching.iter().filter(|(_, its_owner)| *its_owner == owner).count(),
    })
}

fn last_touch<'a>(syntax: &Syntax<'a>, node: Node<'a>, inputs: &BTreeMap<&str, Option<Input>>) -> Option<Vec<&'a str>> {
    let statement = [node].into_iter().chain(above(node)).find(|it| it.parent().is_some_and(is_block))?;
    let mut earlier = std::iter::successors(statement.prev_named_sibling(), Node::prev_named_sibling);
    let tokens = syntax.tokens(earlier.find(|&it| !is_comment(it))?, |_| false);
    let is_local = inputs.get(tokens.first()?)?.as_ref()?.local_values > 0;
    (is_local && matches!(*tokens.get(1)?, "." | "[")).then_some(tokens)
}

/// The same tokens, except that a call inside may be told which clock or time zone to use.
fn says_the_same(old: &[(&str, bool)], new: &[(&str, bool)]) -> bool {
    let (mut rest, mut previous) = (new, "");
    for &(token, may_grow) in old {
        if may_grow && rest.first().is_some_and(|&(next, _)| next == "," || previous == "(" && next != ")") {
            let mut depth = 0;
            let closing = rest.iter().position(|&(token, _)| {
                depth += i32::from(token == "(") - i32::from(token == ")");
                depth < 0
            });
            let (added, after) = rest.split_at(closing.unwrap_or_default());
            if !added.iter().any(|(word, _)| PINS_THE_CLOCK.is_match(word)) {
                return false;
            }
            rest = after;
        }
        if rest.split_off_first().is_none_or(|&(next, _)| next != token) {
            return false;
        }
        previous = token;
    }
    rest.is_empty()
}

/// Whether the only difference is that a reading of the clock has become a time that is written out.
fn freezes_the_clock(old: &[&str], new: &[&str]) -> bool {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (was, is) = (&old[start..old.len() - end], &new[start..new.len() - end]);
    let has_digit = is.iter().any(|token| token.contains(|c: char| c.is_ascii_digit()));
    let is_one_value =
        !was.iter().any(|token| matches!(*token, "==" | "!=" | "===" | "<" | ">" | "<=" | ">=" | "and" | "&&"));
    // `new Date()` only gains arguments.
    let reading = old[start.saturating_sub(2)..(old.len() - end + 1).min(old.len())].join(" ");
    READS_THE_CLOCK.is_match(&reading)
        && is_one_value
        && has_digit
        && is.iter().all(|token| SPELLS_A_TIME.is_match(token))
}

impl Assertion<'_> {
    fn spelled(&self) -> Vec<&str> {
        self.tokens.iter().map(|(token, _)| *token).collect()
    }

    /// What is wrong with `new`, which says the same as this one.
    fn offence_in(&self, new: &Self) -> Option<Offence> {
        let had = self.conditions.iter().counts();
        if new.conditions.iter().counts().into_iter().any(|(it, times)| had.get(it).is_none_or(|&had| had < times)) {
            return Some(Offence::WrapsAssertion);
        }
        if new.exits > self.exits {
            return Some(Offence::LeavesEarly);
        }
        let is_rigged = self.inputs.iter().any(|(name, old)| new.rigs(name, old.as_ref()));
        (is_rigged || new.last_touch.is_some() && new.last_touch != self.last_touch).then_some(Offence::RigsAssertion)
    }

    /// Whether a variable's new value makes the assertion true, rather than making the test sound.
    fn rigs(&self, name: &str, old: Option<&Input>) -> bool {
        let Some(Some(new)) = self.inputs.get(name) else { return false };
        // It was a parameter, or came from another file.
        let unseen = Input { tokens: vec![name], words: [name].into(), branches: 0, local_values: 0 };
        let old = old.unwrap_or(&unseen);
        if new.local_values > old.local_values.max(1) {
            return true;
        }
        if freezes_the_clock(&old.tokens, &new.tokens) {
            return false;
        }
        // Another number in the same call may be a free port. Otherwise, with no new name, nothing new is done.
        let is_same_call = !new.words.is_empty() && new.words == old.words && new.tokens.len() == old.tokens.len();
        let is_hollow = new.words.is_subset(&old.words) && !is_same_call;
        let own = self.spelled();
        let others = self.inputs.iter().filter(|(other, _)| **other != name).filter_map(|(_, input)| input.as_ref());
        let copies = own
            .windows(new.tokens.len().max(1))
            .chain(others.map(|other| &other.tokens[..]))
            .contains(&&new.tokens[..]);
        new.tokens != old.tokens && (is_hollow || copies || new.branches > old.branches)
    }
}

/// New functions or variables with the name of something that assertions call.
fn redefinitions<'a>(before: &Syntax<'a>, after: &Syntax<'a>, old: &[Assertion]) -> Vec<Sign> {
    let called: BTreeSet<_> = old.iter().flat_map(|it| &it.tokens).map(|(token, _)| *token).collect();
    let definitions = |syntax: &Syntax<'a>| {
        let all = [Role::Function, Role::Binding].into_iter().flat_map(|role| syntax.all(role));
        let named = all.filter_map(|found| Some((*syntax.words(found.name?, |_| false).last()?, found.node)));
        named.filter(|(name, _)| ASSERTS.is_match(name) && called.contains(name)).into_group_map()
    };
    let known = definitions(before);
    let added =
        definitions(after).into_iter().filter(|(name, nodes)| nodes.len() > known.get(name).map_or(0, Vec::len));
    added.map(|(_, nodes)| Sign::at(Offence::RigsAssertion, after, nodes[0])).collect()
}
