//! Reads a test command's output as it streams by, and keeps only the lines that a runner has a rule for.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::LazyLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::bytes::{Regex, RegexSet, RegexSetBuilder};

use crate::runner::{self, CustomRules, LinePattern, LineRule, Meaning, Runner, Totals};

/// Runners' own messages are far shorter. Only the start of a longer line is looked at.
const MAX_LINE_LEN: usize = 64 * 1024;

static RULES: LazyLock<Vec<(&dyn Runner, LineRule)>> = LazyLock::new(|| {
    runner::ALL.iter().flat_map(|&runner| runner.output().into_iter().map(move |rule| (runner, rule))).collect()
});

static ANY_RULE: LazyLock<RegexSet> = LazyLock::new(|| {
    let sources = RULES.iter().map(|(_, rule)| rule.line.source());
    RegexSetBuilder::new(sources).unicode(false).build().expect("built-in patterns compile")
});

/// Colours, and the time that CI systems put before each line of a stored log.
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\x1b\[[0-9;?]*[A-Za-z]|^\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]? ").expect("a built-in pattern compiles")
});

/// What was found in a command's output. Its size does not depend on the output's.
#[derive(Debug, Clone, Default)]
pub struct Log {
    /// By index into [`RULES`].
    matches: BTreeMap<usize, Match>,
    /// From the lines that the repository describes.
    described: Option<Totals>,
    has_text: bool,
}

/// The lines that one rule matched.
#[derive(Debug, Clone)]
pub struct Match {
    pub first_line: String,
    /// The sums over all of them.
    pub totals: Totals,
}

impl Log {
    /// Reads a stored log, in UTF-8 or as its byte-order mark says.
    pub fn read(input: impl Read, custom: CustomRules) -> io::Result<Self> {
        let mut scanner = Scanner::new(custom);
        io::copy(&mut DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input), &mut scanner)?;
        Ok(scanner.finish())
    }

    /// Joins the two streams of one command.
    pub fn merge(mut self, other: Self) -> Self {
        self.has_text |= other.has_text;
        other.described.iter().for_each(|totals| self.described.get_or_insert_default().merge(totals));
        other.matches.into_iter().for_each(|(index, found)| self.add(index, found));
        self
    }

    pub fn is_blank(&self) -> bool {
        !self.has_text
    }

    pub fn matches(&self) -> impl Iterator<Item = (&'static dyn Runner, &'static LineRule, &Match)> {
        self.matches.iter().map(|(&index, found)| (RULES[index].0, &RULES[index].1, found))
    }

    pub fn described(&self) -> Option<&Totals> {
        self.described.as_ref()
    }

    fn add(&mut self, index: usize, found: Match) {
        self.matches.entry(index).and_modify(|first| first.totals.merge(&found.totals)).or_insert(found);
    }
}

/// Takes output in pieces of any size.
pub struct Scanner<'a> {
    custom: CustomRules<'a>,
    log: Log,
    line: Vec<u8>,
    /// Matches that the next line may yet show to be harmless.
    undecided: Vec<(usize, &'static LinePattern, Match)>,
}

impl<'a> Scanner<'a> {
    pub fn new(custom: CustomRules<'a>) -> Self {
        Self { custom, log: Log::default(), line: Vec::new(), undecided: Vec::new() }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            self.extend_line(&bytes[start..end]);
            self.end_line();
            start = end + 1;
        }
        self.extend_line(&bytes[start..]);
    }

    pub fn finish(mut self) -> Log {
        self.end_line();
        self.decide(b"");
        self.log
    }

    fn extend_line(&mut self, bytes: &[u8]) {
        self.line.extend_from_slice(&bytes[..bytes.len().min(MAX_LINE_LEN - self.line.len())]);
    }

    fn end_line(&mut self) {
        let mut line = std::mem::take(&mut self.line);
        self.scan(DECORATION.replace_all(&line, b"").trim_ascii_end());
        line.clear();
        self.line = line;
    }

    fn decide(&mut self, next_line: &[u8]) {
        for (index, excuse, found) in self.undecided.drain(..) {
            if !excuse.matches(next_line) {
                self.log.add(index, found);
            }
        }
    }

    fn scan(&mut self, line: &[u8]) {
        if line.is_empty() {
            return;
        }
        self.log.has_text = true;
        self.decide(line);
        let summary = self.custom.summary.map(|pattern| &pattern.0).filter(|pattern| pattern.is_match(line));
        if summary.is_none() && !ANY_RULE.is_match(line) {
            return;
        }
        let text = String::from_utf8_lossy(line);
        if self.custom.harmless.is_match(&text) {
            return;
        }
        if let Some(pattern) = summary {
            self.log.described.get_or_insert_default().merge(&Totals::in_line(pattern, line));
        }
        for index in ANY_RULE.matches(line) {
            let rule = &RULES[index].1;
            let is_whole = matches!(rule.meaning, Meaning::Shortfall { .. }) && adds_up(&rule.line, line);
            if is_whole || rule.unless.as_ref().is_some_and(|excuse| excuse.matches(line)) {
                continue;
            }
            let found = Match { first_line: text.trim().to_owned(), totals: Totals::in_line(rule.line.regex(), line) };
            match &rule.unless_next {
                Some(excuse) => self.undecided.push((index, excuse, found)),
                None => self.log.add(index, found),
            }
        }
    }
}

impl io::Write for Scanner<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.feed(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether the counts in `1 failed | 2 passed (3)` or `1 failed, 1 skipped, 1 of 2 total` reach the total.
fn adds_up(pattern: &LinePattern, line: &[u8]) -> bool {
    let line = pattern.regex().find(line).map(|found| String::from_utf8_lossy(found.as_bytes())).unwrap_or_default();
    let words: Vec<&str> = line.split([' ', ',', '(', ')']).filter(|word| !word.is_empty()).collect();
    let counts = words.windows(2).filter(|pair| !matches!(pair[1], "of" | "total"));
    let answered = counts.filter_map(|pair| pair[0].parse().ok()).fold(0, u64::saturating_add);
    words.iter().rev().find_map(|word| word.parse().ok()).is_some_and(|total: u64| answered >= total)
}
