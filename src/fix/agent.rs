//! Whoever writes the patch: a command, or the model. Neither is believed about anything.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::guard::Guard;
use crate::evidence::Evidence;
use crate::evidence::source::{Repository, is_test_path};
use crate::exec::{Exit, Process, unattended};
use crate::fingerprint::trace::Trace;
use crate::mask::Masker;
use crate::results::TestFailure;
use crate::text::{clip, pattern};
use crate::verdict::{Classifier, ResponseFormat, Verdict};

const INSTRUCTIONS: &str = include_str!("../../prompts/fix.md");
const HOW_TO_ANSWER: &str = "Answer with edits to the files that you are shown. `find` is text that occurs exactly once \
    in the file, and `replace` takes its place. To add a file, leave `find` empty.";
const ANSWER_TOKENS: u32 = 4000;
/// In bytes: all the files that a model is shown, and each earlier patch.
const SOURCE: usize = 60_000;
const DIFF: usize = 6_000;

pub enum Author<'a> {
    Command(&'a str),
    Model(&'a Classifier),
}

pub struct Agent<'a> {
    pub author: Author<'a>,
    pub timeout: Duration,
    pub withheld: &'a [OsString],
    pub masker: &'a Masker,
}

/// What an agent is told.
pub struct Brief {
    text: String,
    /// The files that a model needs to see, the test's own first.
    files: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edits {
    // Written first, so that the edits follow from it.
    #[expect(dead_code)]
    plan: String,
    edits: Vec<Replacement>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Replacement {
    path: String,
    find: String,
    replace: String,
}

impl Brief {
    pub fn new(evidence: &Evidence, verdict: &Verdict, fix_pattern: &str, command: &str) -> Self {
        let cause = format!("{}: {} {}", verdict.cause, verdict.evidence, verdict.suggested_fix);
        let text = format!(
            "## Cause\n{}\n\n## How this cause is fixed\n{fix_pattern}\n\n## Command that shows the failure\n{command}\n\n{}",
            cause.trim(),
            evidence.text()
        );
        Self { text, files: Vec::new() }
    }

    /// Adds the test's file, those of its set-up and state, those in its trace, and those that it names.
    pub fn with_files(mut self, failure: &TestFailure, source: &Repository) -> Self {
        static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+"));
        let trace = Trace::parse(&failure.text);
        let frames = trace.links().flat_map(|link| link.telling_frames());
        let traced = frames.map(|frame| frame.path.as_str()).filter(|path| !path.is_empty()).unique().collect_vec();
        let own = source.test_source(&failure.test, &traced).map(|test| test.path);
        let own_text = own.as_ref().and_then(|path| source.read(path)).unwrap_or_default();
        let named: rustc_hash::FxHashSet<_> = WORD.find_iter(&own_text).map(|word| word.as_str()).collect();
        let rank = |path: &str| {
            let is_traced = traced.iter().any(|traced| traced.ends_with(path) || Path::new(path).ends_with(traced));
            let is_named =
                Path::new(path).file_stem().and_then(|stem| stem.to_str()).is_some_and(|it| named.contains(it));
            [own.as_deref() == Some(path), self.text.contains(path), is_traced, is_named]
                .iter()
                .position(|&holds| holds)
        };
        let may_be_shown = |(path, _): &(&str, _)| source.shows_product || is_test_path(path);
        let ranked =
            source.source_files().filter(may_be_shown).filter_map(|(path, _)| Some((rank(path)?, path.to_owned())));
        self.files = ranked.sorted().map(|(_, path)| path).collect();
        self
    }

    pub fn add_refusal(&mut self, diff: &str, reason: &str) {
        let diff = clip(diff, DIFF);
        self.text += &format!("\n## An earlier attempt, which has been undone\n{diff}\n\nIt was refused: {reason}\n");
    }
}

impl Agent<'_> {
    /// Has the files under `root` edited. The inner error is the agent's own failing, as a sentence.
    pub async fn work(&self, brief: &Brief, root: &Path) -> Result<Result<(), String>> {
        match self.author {
            Author::Command(line) => self.run(line, brief, root).await,
            Author::Model(classifier) => Ok(self.ask(classifier, brief, root).await),
        }
    }

    async fn run(&self, line: &str, brief: &Brief, root: &Path) -> Result<Result<(), String>> {
        let command = Process::shell(line).in_folder(root).without_variables(self.withheld);
        let input = self.masker.mask(&[INSTRUCTIONS, &brief.text].join("\n"));
        let ended = unattended::run(command, &input, self.timeout).await.context("cannot start the agent (--agent)")?;
        Ok(match ended.exit {
            Some(Exit::SUCCESS) => Ok(()),
            Some(exit) => Err(format!("the agent {exit}\n{}", ended.tail(self.masker)?)),
            None => Err("the agent ran out of time (--agent-timeout)".into()),
        })
    }

    async fn ask(&self, classifier: &Classifier, brief: &Brief, root: &Path) -> Result<(), String> {
        let (source, mut room) = (Repository::open(root), SOURCE);
        let files = brief.files.iter().filter_map(|path| {
            let text = source.read(path)?;
            room = room.checked_sub(text.len())?;
            Some(format!("## File {path}\n{text}"))
        });
        let question = [brief.text.clone()].into_iter().chain(files).join("\n");
        let instructions = [INSTRUCTIONS, HOW_TO_ANSWER].join("\n");
        let form = ResponseFormat::of::<Edits>("edits", instructions, ANSWER_TOKENS);
        let answer: Edits = classifier.fill(&form, &question, (self.timeout, "--agent-timeout")).await?;
        answer.edits.iter().try_for_each(|edit| edit.apply(root))
    }
}

impl Replacement {
    fn apply(&self, root: &Path) -> Result<(), String> {
        let (name, path) = (&self.path, root.join(self.path.trim_start_matches("./")));
        if let Some(offence) = Guard::check_path(name.trim_start_matches("./")) {
            return Err(format!("an edit {offence} ({name})"));
        }
        if path.ancestors().take_while(|&step| step != root).any(Path::is_symlink) {
            return Err(format!("{name} is behind a symbolic link"));
        }
        let text = match std::fs::read_to_string(&path) {
            Err(_) if self.find.is_empty() && !path.exists() => self.replace.clone(),
            Err(error) => return Err(format!("{name} cannot be edited: {error}")),
            Ok(text) => {
                // The model saw the file with plain line ends.
                let native = |part: &str| if text.contains("\r\n") { part.replace('\n', "\r\n") } else { part.into() };
                if self.find.is_empty() || text.matches(&native(&self.find)).count() != 1 {
                    return Err(format!("in {name}, this text does not occur exactly once: {}", clip(&self.find, 200)));
                }
                text.replacen(&native(&self.find), &native(&self.replace), 1)
            }
        };
        let write =
            || std::fs::create_dir_all(path.parent().unwrap_or(root)).and_then(|()| std::fs::write(&path, text));
        write().map_err(|error| format!("{name} cannot be written: {error}"))
    }
}
