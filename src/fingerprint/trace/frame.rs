//! One line of a stack, in each language's spelling.

use std::sync::LazyLock;

use regex::Regex;

use super::Origin;
use crate::report::Failure;
use crate::text::pattern;

#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    /// The function, or its file where it has no name, without line numbers and compiler-made counters.
    pub name: String,
    /// The source file as the trace names it; empty when it does not.
    pub path: String,
    /// The statement that was running, which Python and some JavaScript runners give.
    pub code: String,
    pub origin: Origin,
    /// Which line of the trace this is, from 0.
    pub index: usize,
}

impl Frame {
    /// The name without its package.
    pub fn short_name(&self) -> &str {
        self.name.rmatch_indices('.').nth(1).map_or(&self.name, |(dot, _)| &self.name[dot + 1..])
    }

    /// Whether all that is known is its file.
    pub fn is_nameless(&self) -> bool {
        self.path.ends_with(&self.name)
    }

    /// The name without its file or class.
    pub fn function(&self) -> &str {
        if self.is_nameless() { "" } else { self.name.rsplit([':', '.']).next().unwrap_or_default() }
    }

    /// Its line in its file, counted from 1. `failure` is what it was read from.
    pub fn line(&self, failure: &Failure) -> Option<usize> {
        let file = self.path.rsplit('/').next().filter(|file| !file.is_empty())?;
        let number = |text: &str| {
            let rest = text.rsplit_once(file)?.1;
            let digits = [":line ", "\", line ", ":"].iter().find_map(|mark| rest.strip_prefix(mark))?;
            digits.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
        };
        // Go names the file on the line after the function.
        [&failure.trace, &failure.message]
            .iter()
            .flat_map(|text| text.lines().skip(self.index).take(2))
            .find_map(number)
    }

    /// A frame in a language whose functions are known by their file.
    pub(super) fn in_file(path: &str, function: &str, index: usize) -> Self {
        let path = path.trim_start_matches("file://").replace('\\', "/");
        let file = path.rsplit('/').next().unwrap_or_default();
        let name = if function.is_empty() { file.to_owned() } else { format!("{file}:{function}") };
        Self { name, origin: Origin::of_path(&path), path, code: String::new(), index }
    }

    /// A frame in a language whose functions have qualified names.
    pub(super) fn qualified(function: &str, path: &str, index: usize) -> Self {
        let path = path.replace('\\', "/");
        let origin = Origin::of_function(function).max(Origin::of_path(&path));
        Self { name: without_counters(function), path, code: String::new(), origin, index }
    }

    /// Reads what follows `at` on the JVM, in .NET and in JavaScript.
    pub(super) fn after_at(text: &str, index: usize) -> Option<Self> {
        let text = text.trim_end_matches(" {").trim_start_matches("async ");
        if let Some((call, place)) = text.split_once(") in ") {
            let path = place.rsplit_once(':').map_or(place, |(path, _)| path);
            return Some(Self::qualified(call.split('(').next()?.trim(), path, index));
        }
        let Some((function, inside)) = text.split_once('(') else {
            let (function, place) = text.rsplit_once(' ').unwrap_or(("", text));
            return Some(Self::in_file(without_position(place)?, function, index));
        };
        let inside = inside.rsplit_once(')')?.0;
        if let Some(function) = function.strip_suffix(' ') {
            let function = function.trim_start_matches("Object.").trim_end_matches("<anonymous>").trim_end_matches('.');
            let path =
                without_position(inside).or((!inside.contains(' ') || inside.starts_with("index ")).then_some("node:"));
            return Some(Self::in_file(path?, function, index));
        }
        // A JVM frame may start with its class loader and module, and a lambda's class ends in an address.
        let function = function.split("/0x").next()?.rsplit('/').next()?;
        let is_qualified = function.split(' ').next()?.contains('.');
        is_qualified.then(|| Self::qualified(function, without_position(inside).unwrap_or_default(), index))
    }
}

/// The path in `path:line` or `path:line:column`.
pub(super) fn without_position(place: &str) -> Option<&str> {
    fn strip(text: &str) -> Option<&str> {
        let (path, number) = text.rsplit_once(':')?;
        (!number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())).then_some(path)
    }
    let path = strip(place)?;
    Some(strip(path).unwrap_or(path))
        .filter(|path| path.contains(['.', '/', ':']) && path.contains(char::is_alphabetic))
}

/// Compilers number lambdas and closures, and any edit may renumber them. Proxies are named at random.
static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) (\$\$(?:EnhancerBy|FastClassBy|Lambda) | \$(?:MockitoMock|ByteBuddy|HibernateProxy)) [[:word:]$]*
                   | (\$ | __ | DisplayClass | \$Proxy | \.func | \$lambda- | \|) \d[[:xdigit:]_]*",
    )
});

fn without_counters(function: &str) -> String {
    GENERATED.replace_all(function, "$1$2").into_owned()
}
