//! Reads a test command's output as it streams by, and keeps only the lines that the gate has rules for.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::LazyLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::bytes::{Regex, RegexSet, RegexSetBuilder};

use super::runners::{self, Break, Rule, Runner, Stop, Tally};

/// Runners' own messages are far shorter. Only the start of a longer line is looked at.
const MAX_LINE_LEN: usize = 64 * 1024;

/// What a line can tell of a runner.
#[derive(Debug, Clone, Copy)]
pub(super) enum Clue {
    Banner,
    Summary,
    Tally(&'static Tally),
    /// Not every test answered.
    RollCall,
    Stop(&'static Stop),
    Break(&'static Break),
}

struct Known {
    runner: &'static Runner,
    rule: &'static Rule,
    clue: Clue,
}

static KNOWN: LazyLock<Vec<Known>> = LazyLock::new(|| {
    let of_runner = |runner: &'static Runner| {
        (runner.banner.iter().map(|rule| (rule, Clue::Banner)))
            .chain(runner.summary.iter().map(|summary| (&summary.line, Clue::Summary)))
            .chain(runner.tally.iter().map(|tally| (&tally.line, Clue::Tally(tally))))
            .chain(runner.roll_call.iter().map(|rule| (rule, Clue::RollCall)))
            .chain(runner.stops.iter().map(|stop| (&stop.line, Clue::Stop(stop))))
            .chain(runner.breaks.iter().map(|sign| (&sign.line, Clue::Break(sign))))
            .map(move |(rule, clue)| Known { runner, rule, clue })
    };
    runners::all().iter().flat_map(of_runner).collect()
});

static ANY_KNOWN: LazyLock<RegexSet> = LazyLock::new(|| {
    let sources = KNOWN.iter().map(|known| known.rule.0.as_str());
    RegexSetBuilder::new(sources).unicode(false).build().expect("each of these has compiled alone")
});

/// Colours, and the time that CI systems put before each line of a stored log.
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\x1b\[[0-9;?]*[A-Za-z]|^\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]? ").expect("a built-in pattern compiles")
});

/// What was found in a command's output. Its size does not depend on the output's.
#[derive(Debug, Clone, Default)]
pub struct Log {
    /// By index into [`KNOWN`].
    sightings: BTreeMap<usize, Sighting>,
    has_text: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Sighting {
    /// The first line that gave this clue.
    pub line: String,
    /// The sum of a tally's numbers, over all its lines.
    pub total: u64,
}

impl Log {
    /// Reads a stored log, in UTF-8 or as its byte-order mark says.
    pub fn read(input: impl Read, harmless: &regex::RegexSet) -> io::Result<Self> {
        let mut scanner = Scanner::new(harmless);
        io::copy(&mut DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input), &mut scanner)?;
        Ok(scanner.finish())
    }

    /// Joins the two streams of one command.
    pub(super) fn merge(mut self, other: Self) -> Self {
        self.has_text |= other.has_text;
        other.sightings.into_iter().for_each(|(index, sighting)| self.add(index, sighting));
        self
    }

    pub fn is_blank(&self) -> bool {
        !self.has_text
    }

    pub(super) fn clues(&self) -> impl Iterator<Item = (&'static Runner, Clue, &Sighting)> {
        self.sightings.iter().map(|(&index, sighting)| (KNOWN[index].runner, KNOWN[index].clue, sighting))
    }

    fn add(&mut self, index: usize, sighting: Sighting) {
        let more = sighting.total;
        self.sightings
            .entry(index)
            .and_modify(|first| first.total = first.total.saturating_add(more))
            .or_insert(sighting);
    }
}

/// Takes output in pieces of any size.
pub(super) struct Scanner<'a> {
    harmless: &'a regex::RegexSet,
    log: Log,
    line: Vec<u8>,
    /// Breaks that the next line may yet show to be failed tests.
    undecided: Vec<(usize, &'static Rule, Sighting)>,
}

impl<'a> Scanner<'a> {
    pub fn new(harmless: &'a regex::RegexSet) -> Self {
        Self { harmless, log: Log::default(), line: Vec::new(), undecided: Vec::new() }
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
        for (index, excuse, sighting) in self.undecided.drain(..) {
            if !excuse.matches(next_line) {
                self.log.add(index, sighting);
            }
        }
    }

    fn scan(&mut self, line: &[u8]) {
        if line.is_empty() {
            return;
        }
        self.log.has_text = true;
        self.decide(line);
        if !ANY_KNOWN.is_match(line) {
            return;
        }
        let text = String::from_utf8_lossy(line);
        if self.harmless.is_match(&text) {
            return;
        }
        for index in ANY_KNOWN.matches(line) {
            let sighting = |total| Sighting { line: text.trim().to_owned(), total };
            match KNOWN[index].clue {
                Clue::Tally(tally) => self.log.add(index, sighting(failures_counted(&tally.line, line))),
                Clue::RollCall if everyone_answered(KNOWN[index].rule, line) => {}
                Clue::Break(Break { unless: Some(excuse), .. }) if excuse.matches(line) => {}
                Clue::Break(Break { unless_next: Some(excuse), .. }) => {
                    self.undecided.push((index, excuse, sighting(0)))
                }
                _ => self.log.add(index, sighting(0)),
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

fn failures_counted(rule: &Rule, line: &[u8]) -> u64 {
    let Some(groups) = rule.0.captures(line).filter(|groups| groups.len() > 1) else { return 1 };
    let numbers =
        groups.iter().skip(1).flatten().filter_map(|group| str::from_utf8(group.as_bytes()).ok()?.parse().ok());
    numbers.fold(0, u64::saturating_add)
}

/// Whether the counts in `1 failed | 2 passed (3)` or `1 failed, 1 skipped, 1 of 2 total` reach the total.
fn everyone_answered(rule: &Rule, line: &[u8]) -> bool {
    let line = rule.0.find(line).map(|found| String::from_utf8_lossy(found.as_bytes())).unwrap_or_default();
    let words: Vec<&str> = line.split([' ', ',', '(', ')']).filter(|word| !word.is_empty()).collect();
    let counts = words.windows(2).filter(|pair| !matches!(pair[1], "of" | "total"));
    let answered = counts.filter_map(|pair| pair[0].parse().ok()).fold(0, u64::saturating_add);
    words.iter().rev().find_map(|word| word.parse().ok()).is_some_and(|total: u64| answered >= total)
}
