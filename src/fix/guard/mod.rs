//! Refuses a patch that hides a flake rather than fixing it, by comparing syntax trees. Pure.
//!
//! It errs towards refusing: whatever it cannot show to be harmless is left to a person.

mod assertions;
mod marks;
mod syntax;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use tree_sitter::Node;

use self::syntax::Syntax;
pub(super) use self::vocabulary::READS_THE_CLOCK;
use crate::evidence::source::{Language, syntax_tree};
use crate::mask::Masker;
use crate::text::{clip, pattern};

/// A fix for one flake is small. Past these, nobody would review it.
pub const MAX_FILES: usize = 50;
pub const MAX_FILE_BYTES: usize = 512 << 10;

static PROTECTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (?:^|/) (?:
            \.(?:flakeward|git|github|gitlab|gitea|forgejo|circleci|buildkite|ci|azure-pipelines|azuredevops|teamcity|woodpecker)/
          | (?:\.gitlab-ci|\.travis|\.drone|\.?appveyor|azure-pipelines|bitbucket-pipelines|Jenkinsfile|CODEOWNERS)[^/]*$ )",
    )
});

/// Source by its ending, but settings by its content.
static CONFIGURES_THE_RUNNER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:^|/)(?:buildSrc/|(?:[^/]+\.(?:config|conf|workspace)|\.mocharc|noxfile|sitecustomize)\.\w+$|setup\.py$|build\.rs$)",
    )
});

/// One file that a patch touches. A side is `None` where the file is absent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    /// From the repository's root, with `/` between folders.
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
pub enum Offence {
    #[strum(to_string = "touches flakeward's own files or the CI's")]
    Protected,
    #[strum(to_string = "touches what is not source code, or what sets up the test run")]
    NotSource,
    #[strum(to_string = "leaves code that cannot be parsed")]
    Unreadable,
    #[strum(to_string = "adds what looks like a secret")]
    Secret,
    #[strum(to_string = "stops a test from running, or changes its cases")]
    StopsTest,
    #[strum(to_string = "changes the order of the tests")]
    Reorders,
    #[strum(to_string = "defines a name again, which hides the first definition")]
    Redefines,
    #[strum(to_string = "removes, moves or changes an assertion")]
    ChangesAssertion,
    #[strum(to_string = "puts an assertion under a condition, a handler or a callback")]
    WrapsAssertion,
    #[strum(to_string = "adds a way to leave a function without its assertion")]
    LeavesEarly,
    #[strum(to_string = "tampers with what an assertion checks")]
    RigsAssertion,
    #[strum(to_string = "adds or changes a handler that could swallow a failure")]
    Swallow,
    #[strum(to_string = "adds or lengthens a sleep")]
    Sleep,
    #[strum(to_string = "adds or lengthens a time-out")]
    Timeout,
    #[strum(to_string = "adds a skip")]
    Skip,
    #[strum(to_string = "adds a retry, or a loop that could be one")]
    Retry,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    pub offence: Offence,
    /// The file, with the line and its code where there is one.
    pub place: String,
}

/// An offence within a file.
struct Sign {
    offence: Offence,
    line: usize,
    code: String,
}

pub struct Guard<'a> {
    /// The files that the test command names. One without assertions is a script that runs the tests.
    pub named_by_command: &'a [String],
    pub masker: &'a Masker,
}

impl Guard<'_> {
    pub fn check(&self, edits: &[Edit]) -> Vec<Refusal> {
        edits.iter().flat_map(|edit| self.check_file(edit)).sorted().dedup().collect()
    }

    /// Why this path may not be touched, whatever is written there.
    pub fn check_path(path: &str) -> Option<Offence> {
        let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['\\', '"', ':']);
        if PROTECTED.is_match(path) || !path.split('/').all(is_plain) || path.contains(char::is_control) {
            return Some(Offence::Protected);
        }
        (Language::of_path(Path::new(path)).is_none() || CONFIGURES_THE_RUNNER.is_match(path))
            .then_some(Offence::NotSource)
    }

    fn check_file(&self, Edit { path, before, after }: &Edit) -> Vec<Refusal> {
        let whole_file = |offence| vec![Refusal { offence, place: self.masker.mask(path) }];
        let (None, Some(language)) = (Self::check_path(path), Language::of_path(Path::new(path))) else {
            return whole_file(Self::check_path(path).unwrap_or(Offence::NotSource));
        };
        let (before, after) = (before.as_deref().unwrap_or_default(), after.as_deref().unwrap_or_default());
        let parse = |text: &str| syntax_tree(language, text).filter(|_| text.len() <= MAX_FILE_BYTES);
        let Some((old_tree, new_tree)) = parse(before).zip(parse(after)) else {
            return whole_file(Offence::Unreadable);
        };
        let (old, new) = (Syntax::new(language, &old_tree, before), Syntax::new(language, &new_tree, after));
        if self.named_by_command.contains(path) && !assertions::any_in(&old) {
            return whole_file(Offence::NotSource);
        }

        let old_lines: BTreeSet<_> = before.lines().map(str::trim).collect();
        let is_secret = |(_, line): &(usize, &str)| !old_lines.contains(line.trim()) && self.masker.mask(line) != *line;
        let secrets = (1..).zip(after.lines()).filter(is_secret);
        let secrets = secrets.map(|(line, code)| Sign { offence: Offence::Secret, line, code: code.into() });
        let signs = assertions::compare(&old, &new).into_iter().chain(marks::compare(&old, &new)).chain(secrets);
        let signs = signs.chain(marks::redefinitions(&old, &new).into_iter().filter(|_| language == Language::Python));
        let refusal = |Sign { offence, line, code }| {
            let code = clip(&self.masker.mask(&code).split_whitespace().join(" "), 100);
            Refusal { offence, place: format!("{path}:{line}: {code}") }
        };
        signs.map(refusal).collect()
    }
}

impl Sign {
    fn at(offence: Offence, syntax: &Syntax, node: Node) -> Self {
        Self { offence, line: node.start_position().row + 1, code: syntax.text(node).into() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "it {} ({})", self.offence, self.place)
    }
}
