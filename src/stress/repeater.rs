//! Runs a suite within a budget, and shows how it goes.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::second_copy::SecondCopy;
use super::{Condition, Repeat, Setting, Suite, Tally};
use crate::render::escape;
use crate::report::{Problem, Test};
use crate::results::TestKey;
use crate::text::{clip, count};

/// Progress is lines rather than a bar, as it is mostly read in a CI's log.
const QUIET_FOR: Duration = Duration::from_secs(10);
const FAILURES_SHOWN_PER_RUN: usize = 5;
const SUGGESTIONS: usize = 10;

/// Whichever ends first. A run that has begun is finished.
#[derive(Debug, Clone, Copy, Default)]
pub struct Budget {
    pub runs: Option<u32>,
    pub until: Option<Instant>,
}

pub struct Repeater<'a> {
    pub suite: Suite<'a>,
    budget: Budget,
    /// Of the current stage.
    runs: u32,
    failed_runs: u32,
    stage: String,
    last_message: Instant,
    seen_to_fail: FxHashSet<TestKey>,
    showed_output: bool,
    second_copy: Option<SecondCopy>,
    failing_in_the_copy: Option<FxHashSet<TestKey>>,
}

impl<'a> Repeater<'a> {
    pub fn new(suite: Suite<'a>) -> Self {
        Self {
            suite,
            budget: Budget::default(),
            runs: 0,
            failed_runs: 0,
            stage: String::new(),
            last_message: Instant::now(),
            seen_to_fail: FxHashSet::default(),
            showed_output: false,
            second_copy: None,
            failing_in_the_copy: None,
        }
    }

    pub fn begin(&mut self, stage: impl Into<String>, budget: Budget) {
        (self.stage, self.budget, self.runs, self.failed_runs) = (stage.into(), budget, 0, 0);
        self.say(&self.stage.clone());
    }

    /// `None` once the budget is spent.
    pub async fn run(&mut self, setting: &Setting) -> Result<Option<Repeat>> {
        let Budget { runs, until } = self.budget;
        if runs.is_some_and(|runs| self.runs >= runs) || until.is_some_and(|until| Instant::now() >= until) {
            return Ok(None);
        }
        let repeat = match setting.condition {
            Some(Condition::Concurrent) => self.run_two_copies(setting).await?,
            _ => self.suite.run(setting).await?,
        };
        self.runs += 1;
        self.failed_runs += u32::from(!repeat.failures.is_empty() || !repeat.is_sound());
        self.report(&repeat, setting);
        Ok(Some(repeat))
    }

    async fn run_two_copies(&mut self, setting: &Setting) -> Result<Repeat> {
        let copy = match self.second_copy.take().map_or_else(|| SecondCopy::of(&self.suite.folder), Ok) {
            Ok(copy) => self.second_copy.insert(copy),
            Err(why) => {
                let problems = vec![Problem::broken_run(format!("no second copy could be made: {why:#}"))];
                return Ok(Repeat { problems, ..Repeat::default() });
            }
        };
        let second = self.suite.moved(&copy.original, copy.root.path(), &copy.folder);
        // A test may fail in the copy only because it is somewhere else.
        let astray = match &mut self.failing_in_the_copy {
            Some(known) => known,
            unknown => unknown.insert(second.run(setting).await?.failures.iter().map(|it| it.key).collect()),
        };
        let (first, mut second) = tokio::try_join!(self.suite.run(setting), second.run(setting))?;
        second.failures.retain(|failure| !astray.contains(&failure.key));
        Ok(first.with_failures_of(second))
    }

    /// Adds one run to `tally`, and says whether the budget had room for it.
    pub async fn run_into(&mut self, setting: &Setting, tally: &mut Tally) -> Result<bool> {
        Ok(self.run(setting).await?.inspect(|repeat| tally.add(repeat)).is_some())
    }

    /// Runs the whole suite until it shows the one test that `name` stands for.
    pub async fn find_test(&mut self, name: &str, tally: &mut Tally) -> Result<Test> {
        /// Another test's failure may end a run before this one's turn.
        const TRIES: u32 = 3;
        while tally.tests_named(name).is_empty() && tally.runs < TRIES {
            if !self.run_into(&Setting::default(), tally).await? || tally.broken == 0 && tally.modes.is_empty() {
                break;
            }
        }
        match (&tally.tests_named(name)[..], tally.problems.keys().next()) {
            (&[test], _) => Ok(test.clone()),
            ([], Some(problem)) => bail!("the tests did not get as far as {name}: {}", problem.text),
            ([], None) => bail!("the command ran no test like {name}; ids look like `class.name`"),
            (many, _) => bail!(
                "{name} fits {} tests; name one, or narrow the command:\n  {}",
                many.len(),
                many.iter().map(|test| test.id()).sorted().take(SUGGESTIONS).join("\n  ")
            ),
        }
    }

    fn report(&mut self, repeat: &Repeat, setting: &Setting) {
        let place = if setting.is_ordinary() { String::new() } else { format!(" {setting}") };
        let news = repeat.failures.iter().filter(|failure| self.seen_to_fail.insert(failure.key)).collect_vec();
        for failure in news.iter().take(FAILURES_SHOWN_PER_RUN) {
            let message = clip(failure.text.message.lines().next().unwrap_or_default(), 120);
            self.say(&format!("run {}: {} failed{place}: {message}", self.runs, failure.test.id()));
        }
        if let Some(problem) = repeat.problems.first() {
            self.say(&format!("run {} broke{place}: {}", self.runs, problem.text));
            if !repeat.output.is_empty() && !std::mem::replace(&mut self.showed_output, true) {
                anstream::eprintln!("{}", escape::printable(&repeat.output));
            }
        }
        if self.last_message.elapsed() >= QUIET_FOR {
            let runs = count(self.runs as usize, "run");
            self.say(&format!("{}: {runs} so far, {} red", self.stage, self.failed_runs));
        }
    }

    pub fn say(&mut self, text: &str) {
        anstream::eprintln!("flakeward: {}", escape::line(&self.suite.masker.mask(text)));
        self.last_message = Instant::now();
    }
}
