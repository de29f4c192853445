//! Shows that a patched test can still fail.
//!
//! A canary is a small breakage of the code under test that the test catches before the patch. It must catch it after.

mod breakage;

use std::fmt;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use itertools::Itertools;
use regex::Regex;

use self::breakage::{Breakage, breakages, idle, throwing};
use super::guard::READS_THE_CLOCK;
use crate::evidence::source::{ProductCode, Repository};
use crate::fingerprint::Values;
use crate::fingerprint::trace::{Link, Trace};
use crate::report::{Failure, Test};
use crate::results::{Count, TestFailure, TestKey};
use crate::stress::{Condition, Setting, Suite};
use crate::text::{clip, pattern};

const MAX_CANARIES: usize = 8;
const MAX_CANDIDATES: usize = 32;
const CONTROL_RUNS: u32 = 6;
/// How often the flake itself may pass for one canary, and the most failures in a row that this may take.
const BY_CHANCE: f64 = 0.003;
const MAX_IN_A_ROW: u32 = 20;
/// A breakage may leave some runs unharmed.
const TRIES_AFTER: u32 = 3;

static CHECKS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)assert|expect|should|verify|require\.|raises|\bt\.(?:error|fatal)"));

struct Canary {
    code: ProductCode,
    breakage: Breakage,
    line: usize,
    /// How many equal breakages of that code come before it.
    ordinal: usize,
    /// Whether the very assertion that flaked catches it.
    is_at_the_flake: bool,
}

/// How the test did against one breakage.
#[derive(Default)]
struct Catches {
    count: Count,
    at_the_flake: bool,
}

pub struct Canaries {
    test: Test,
    /// The files in the flake's trace, which help to find the test.
    traced: Vec<String>,
    /// The type of the flake's own error.
    flake_kind: String,
    /// Where it failed, if that was in an assertion.
    flake_place: Option<Vec<(String, usize)>>,
    /// One in which the unpatched test mostly passes.
    setting: Setting,
    timeout: Duration,
    /// Whether it is an assertion that has to catch them. A crash does not show that the test still checks anything.
    by_assertion: bool,
    /// What the unpatched test reaches of the product.
    reached: Vec<ProductCode>,
    found: Vec<Canary>,
}

/// A checkout in which code is broken, and put back.
struct Tree<'a> {
    suite: Suite<'a>,
    root: &'a Path,
    source: Repository,
    last_written: SystemTime,
}

impl Canaries {
    /// Empty when the test catches none. With `about_the_clock`, a fix may replace what reads the clock.
    pub async fn find(
        flake: &TestFailure,
        test: &Test,
        about_the_clock: bool,
        suite: &Suite<'_>,
        root: &Path,
    ) -> Result<Self> {
        let trace = Trace::parse(&flake.text);
        let traced = trace.links().flat_map(|link| link.telling_frames()).map(|frame| frame.path.clone()).collect();
        let (test, setting, timeout) = (test.clone(), Setting::default(), suite.timeout);
        let mut canaries = Self {
            test,
            traced,
            flake_kind: trace.error.kind.clone(),
            flake_place: is_assertion(&trace.error).then(|| place(&flake.text)),
            setting,
            timeout,
            by_assertion: true,
            reached: Vec::new(),
            found: Vec::new(),
        };
        let mut tree = Tree::of(suite, root);
        let Some(source) = tree.source.test_source(&canaries.test, &canaries.traced()) else { return Ok(canaries) };
        canaries.reached = source.product;
        let Some(in_a_row) = canaries.choose_setting(suite).await? else { return Ok(canaries) };

        let is_clock =
            |code: &ProductCode| about_the_clock && code.distance > 1 && READS_THE_CLOCK.is_match(&code.text);
        let functions = canaries.reached.iter().filter(|code| !code.is_state && !is_clock(code)).cloned().collect_vec();
        canaries.search(&mut tree, &functions, breakages, in_a_row).await?;
        if !canaries.cover_the_flake() {
            // Only now, since a sound fix often resets such state.
            let state =
                canaries.reached.iter().filter(|code| code.is_state && code.distance == 1).cloned().collect_vec();
            canaries.search(&mut tree, &state, breakages, in_a_row).await?;
        }
        if canaries.found.is_empty() && !CHECKS.is_match(&[source.body, source.fixtures].concat()) {
            canaries.by_assertion = false;
            canaries.search(&mut tree, &functions, |code, text| Vec::from_iter(throwing(code, text)), in_a_row).await?;
        }
        Ok(canaries)
    }

    pub fn described(&self) -> Vec<String> {
        self.found.iter().map(ToString::to_string).collect()
    }

    /// The objection to the patched checkout at `root`, if its test misses one. `failing` is where it used to fail.
    pub async fn missed(&self, suite: &Suite<'_>, root: &Path, failing: &Setting) -> Result<Option<String>> {
        let mut tree = Tree::of(suite, root);
        let reached = tree.source.test_source(&self.test, &self.traced()).map(|it| it.product).unwrap_or_default();
        let is_new =
            |code: &&ProductCode| !self.reached.iter().any(|old| (&old.path, &old.name) == (&code.path, &code.name));
        let resets = reached
            .iter()
            .filter(is_new)
            .filter_map(|code| Some((code.path.clone(), idle(code, &tree.source.read(&code.path)?)?)));
        let resets = resets.collect_vec();
        'canaries: for canary in &self.found {
            for breakage in self.moved(canary, &tree.source) {
                let alone = vec![(canary.code.path.clone(), breakage)];
                // A test that has the product reset its state now tests that reset, provided that it notices its loss.
                let unreset = (canary.code.is_state && !resets.is_empty()).then(|| [&alone[..], &resets].concat());
                for edits in [alone].into_iter().chain(unreset) {
                    if tree.catches(self, &self.setting, &edits).await? {
                        continue 'canaries;
                    }
                }
            }
            // Its place alone, since the agent is told this.
            let hint =
                if canary.code.is_state { "; have the test that dirties this state clean up after itself" } else { "" };
            let Canary { code, line, .. } = canary;
            return Ok(Some(format!(
                "the test no longer catches a bug that it caught before ({}:{line}){hint}",
                code.path
            )));
        }

        // Other tests may undo broken state, and the condition may hide some bugs, so one function is enough here.
        let functions = self.found.iter().filter(|it| !it.code.is_state && *failing != self.setting).collect_vec();
        let telling = functions.iter().max_set_by_key(|it| it.is_at_the_flake);
        for canary in &telling {
            for breakage in self.moved(canary, &tree.source) {
                if tree.catches(self, failing, &[(canary.code.path.clone(), breakage)]).await? {
                    return Ok(None);
                }
            }
        }
        Ok((!telling.is_empty())
            .then(|| format!("{failing}, the test no longer catches any bug that it caught before")))
    }

    fn cover_the_flake(&self) -> bool {
        self.found.iter().any(|it| it.is_at_the_flake || self.flake_place.is_none())
    }

    fn traced(&self) -> Vec<&str> {
        self.traced.iter().map(String::as_str).filter(|path| !path.is_empty()).collect()
    }

    /// Gives the number of failures in a row that the flake would hardly have there.
    async fn choose_setting(&mut self, suite: &Suite<'_>) -> Result<Option<u32>> {
        let (key, alone, utc) =
            (TestKey::of(&self.test), Setting::alone(&self.test), Condition::TimeZone("UTC".into()));
        let others = [utc].into_iter().chain((1..=3).map(Condition::Shuffled)).map(Setting::under);
        for setting in [alone, Setting::default()].into_iter().chain(others).filter(|it| suite.can_run(it)) {
            let (mut count, started) = (Count::default(), Instant::now());
            for _ in 0..if self.reached.is_empty() { 0 } else { CONTROL_RUNS } {
                count.add(!suite.run(&setting).await?.passed(key));
            }
            let rate = (f64::from(count.failures) + 0.5) / (f64::from(count.runs) + 1.0);
            let in_a_row = (BY_CHANCE.ln() / rate.ln()).ceil() as u32;
            if in_a_row <= MAX_IN_A_ROW {
                // Broken code may never end.
                (self.setting, self.timeout) = (setting, self.timeout.min(started.elapsed() + Duration::from_secs(20)));
                return Ok(Some(in_a_row));
            }
        }
        Ok(None)
    }

    async fn search(
        &mut self,
        tree: &mut Tree<'_>,
        parts: &[ProductCode],
        ways: fn(&ProductCode, &str) -> Vec<Breakage>,
        in_a_row: u32,
    ) -> Result<()> {
        let of_part = |code: &ProductCode| {
            let text = tree.source.read(&code.path).unwrap_or_default();
            let all = ways(code, &text);
            let canary = |(turn, breakage): (usize, &Breakage)| {
                let ordinal = all[..turn].iter().filter(|other| other.is_like(breakage)).count();
                let line = text[..breakage.bytes.start].matches('\n').count() + 1;
                (turn, Canary { code: code.clone(), breakage: breakage.clone(), line, ordinal, is_at_the_flake: false })
            };
            all.iter().enumerate().map(canary).collect_vec()
        };
        // The functions take turns, so that each gets a canary.
        let candidates = parts.iter().flat_map(of_part).sorted_by_key(|(turn, _)| *turn).take(MAX_CANDIDATES);
        for (_, canary) in candidates.collect_vec() {
            let edits = [(canary.code.path.clone(), canary.breakage.clone())];
            let has_room = self.found.len() < MAX_CANARIES;
            if !has_room && self.cover_the_flake() {
                break;
            }
            let is_enough = |count: Count| count.passes() > 0 || count.runs == in_a_row;
            let Catches { count, at_the_flake } = tree.fails(self, &self.setting, &edits, is_enough).await?;
            let is_needed =
                at_the_flake || has_room && (!canary.code.is_state || self.found.iter().all(|it| it.code.is_state));
            if count.passes() == 0 && is_needed {
                self.found.push(Canary { is_at_the_flake: at_the_flake, ..canary });
            }
        }
        Ok(())
    }

    /// The same breakage in the patched code. Where the patch rewrote that part, any other of that code may stand in.
    fn moved(&self, canary: &Canary, source: &Repository) -> Vec<Breakage> {
        let (was, text) = (&canary.code, source.read(&canary.code.path).unwrap_or_default());
        let namesakes = source.product_in_file(&was.path).into_iter().filter(|code| code.name == was.name);
        let Some(code) =
            namesakes.min_by_key(|code| (code.text != was.text, code.lines.start.abs_diff(was.lines.start)))
        else {
            return Vec::new();
        };
        let all = if self.by_assertion { breakages(&code, &text) } else { Vec::from_iter(throwing(&code, &text)) };
        match all.iter().filter(|it| it.is_like(&canary.breakage)).nth(canary.ordinal) {
            Some(same) => vec![same.clone()],
            None => all.into_iter().take(MAX_CANARIES).collect(),
        }
    }
}

fn is_assertion(error: &Link) -> bool {
    // `pytest.raises` and `pytest.warns` fail in words of their own.
    Values::in_error(&error.kind, &error.message) == Values::Asserted || error.message.contains("DID NOT ")
}

/// The test's own lines in the trace. Scratch checkouts differ in their paths.
fn place(failure: &Failure) -> Vec<(String, usize)> {
    let trace = Trace::parse(failure);
    trace.error.telling_frames().filter_map(|frame| Some((frame.name.clone(), frame.line(failure)?))).collect()
}

impl Breakage {
    fn is_like(&self, other: &Self) -> bool {
        (&self.was, self.becomes.trim()) == (&other.was, other.becomes.trim())
    }
}

impl<'a> Tree<'a> {
    fn of(suite: &Suite<'a>, root: &'a Path) -> Self {
        Self { suite: suite.clone(), root, source: Repository::open(root), last_written: SystemTime::now() }
    }

    async fn catches(&mut self, canaries: &Canaries, setting: &Setting, edits: &[(String, Breakage)]) -> Result<bool> {
        let is_enough = |count: Count| count.failures > 0 || count.runs == TRIES_AFTER;
        Ok(self.fails(canaries, setting, edits, is_enough).await?.count.failures > 0)
    }

    /// Runs the test with these breakages, and counts the runs in which it catches them, until there are enough.
    async fn fails(
        &mut self,
        canaries: &Canaries,
        setting: &Setting,
        edits: &[(String, Breakage)],
        is_enough: impl Fn(Count) -> bool,
    ) -> Result<Catches> {
        let mut originals = Vec::new();
        for (path, breakages) in edits.iter().map(|(path, breakage)| (path, breakage)).into_group_map() {
            let mut text = self.source.read(path).with_context(|| format!("cannot read {path}"))?;
            for Breakage { bytes, becomes, .. } in breakages.into_iter().sorted_by_key(|it| it.bytes.start).rev() {
                text.replace_range(bytes.clone(), becomes);
            }
            originals.push((path, std::fs::read(self.root.join(path))?));
            self.write(path, text.as_bytes())?;
        }
        let (Catches { mut count, mut at_the_flake }, mut struck) = (Catches::default(), 0);
        let timeout = if *setting == canaries.setting { canaries.timeout } else { self.suite.timeout };
        let suite = Suite { timeout, ..self.suite.clone() };
        while !is_enough(count) {
            let repeat = suite.run(setting).await?;
            let failure = repeat.failure_of(TestKey::of(&canaries.test)).map(|failure| &failure.text);
            match failure.map(|text| Trace::parse(text).error) {
                Some(error) if is_assertion(&error) => {
                    at_the_flake = failure.map(place) == canaries.flake_place;
                    count.add(true);
                }
                // The flake came first, so this run says nothing.
                Some(error) if error.kind == canaries.flake_kind && struck < MAX_IN_A_ROW => struck += 1,
                error => count.add(error.is_some() && !canaries.by_assertion),
            }
        }
        originals.into_iter().try_for_each(|(path, bytes)| self.write(path, &bytes))?;
        Ok(Catches { count, at_the_flake })
    }

    /// Python's cache tells versions of a file apart by whole seconds, so each is dated later than the last.
    fn write(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        self.last_written = (self.last_written + Duration::from_secs(1)).max(SystemTime::now());
        let path = self.root.join(path);
        let written = std::fs::write(&path, bytes).and_then(|()| std::fs::File::options().write(true).open(&path));
        written
            .and_then(|file| file.set_modified(self.last_written))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

impl fmt::Display for Canary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [was, becomes] =
            [&self.breakage.was, &self.breakage.becomes].map(|it| clip(&it.split_whitespace().join(" "), 60));
        write!(f, "{}:{}: ", self.code.path, self.line)?;
        match (was.as_str(), becomes.as_str()) {
            ("", _) => write!(f, "`{becomes}` added"),
            (_, "" | "pass") => write!(f, "`{was}` removed"),
            _ => write!(f, "`{was}` made `{becomes}`"),
        }
    }
}
