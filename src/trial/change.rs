//! What the change is: its base commit, the files that differ from it, and the tests that it added.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use crate::ci;
use crate::evidence::source::{Language, MAX_FILE_BYTES, is_test_path};
use crate::exec::git::Checkout;
use crate::report::Test;
use crate::results::RunInfo;
use crate::text::{self, pattern};

const OTHER_SOURCES: [&str; 15] =
    ["rb", "sh", "php", "c", "cc", "cpp", "h", "hpp", "scala", "groovy", "fs", "vb", "swift", "vue", "svelte"];

pub struct Change {
    pub base: String,
    /// From the repository's root.
    pub files: Vec<String>,
    /// Each name or title that a file has gained, and the files that gained it.
    new_words: HashMap<String, Vec<String>>,
    /// Of the changed files that hold tests.
    test_stems: HashSet<String>,
}

pub fn is_source(path: &str) -> bool {
    Language::of_path(Path::new(path)).is_some()
        || path.rsplit_once('.').is_some_and(|(_, extension)| OTHER_SOURCES.contains(&extension))
}

impl Change {
    pub async fn find(checkout: &Checkout, given: Option<&str>, run: &RunInfo) -> Result<Self> {
        let base = base_commit(checkout, given, run).await?;
        let (files, mut new_words) = (checkout.changed_since(&base)?, HashMap::<_, Vec<_>>::new());
        // A test that only moved to a new file is not new.
        let deleted = files.iter().filter(|file| is_source(file) && !checkout.root.join(file).exists());
        let deleted = deleted.filter_map(|file| checkout.text_at(&base, file)).collect::<Vec<_>>().join("\n");
        let moved = words(&deleted);
        for file in files.iter().filter(|file| is_source(file) && (is_test_path(file) || file.ends_with(".rs"))) {
            let path = checkout.root.join(file);
            let Some(now) =
                path.metadata().is_ok_and(|it| it.len() <= MAX_FILE_BYTES).then(|| text::read(&path).ok()).flatten()
            else {
                continue;
            };
            let before = checkout.text_at(&base, file).unwrap_or_default();
            words(&now)
                .difference(&words(&before))
                .filter(|word| !moved.contains(*word))
                .for_each(|&word| new_words.entry(word.to_owned()).or_default().push(file.clone()));
        }
        let test_stems = files
            .iter()
            .filter(|file| is_source(file) && is_test_path(file))
            .map(|file| stem(file).to_owned())
            .collect();
        Ok(Self { base, files, new_words, test_stems })
    }

    /// Whether the test is in a file that the change touched.
    pub fn touches(&self, test: &Test) -> bool {
        homes(test).any(|word| self.test_stems.contains(word))
    }

    /// Whether the test's function or title is new to its file or, where the report names no file, to the repository.
    pub fn adds(&self, test: &Test, checkout: &Checkout) -> bool {
        let name = if test.name().is_empty() { test.id() } else { test.name() };
        let is_title = |start: &usize| *start == 0 || name[..*start].ends_with(' ');
        let titles = name.char_indices().map(|(start, _)| start).filter(is_title).map(|start| &name[start..]);
        let function = name
            .split(['[', '(', '/'])
            .next()
            .and_then(|path| path.rsplit([':', '.']).next())
            .filter(|it| !it.contains(' '));
        let is_quoted = |word: &&str| *word == name || word.contains(' ') || name.contains(' ');
        titles.filter(is_quoted).chain(function).any(|word| {
            self.new_words.get(word).is_some_and(|files| {
                let is_whole_title = word == name
                    || function == Some(word)
                    || [" > ", " › "].iter().any(|gap| name.ends_with(&format!("{gap}{word}")));
                is_whole_title && files.iter().any(|file| homes(test).any(|home| home == stem(file)))
                    || checkout.file_containing(&self.base, word, &[]).is_none()
            })
        })
    }
}

async fn base_commit(checkout: &Checkout, given: Option<&str>, run: &RunInfo) -> Result<String> {
    const FETCH: &str = "give the clone more history (fetch-depth: 2 on GitHub), or name the commit with --base-commit";
    let parents = checkout.parents();
    if let Some(named) = given.map(String::from).or_else(|| ci::base_commit(&checkout.head, &parents)) {
        return checkout.obtain(&named).await.with_context(|| format!("cannot get the base commit {named}: {FETCH}"));
    }
    let (remote, local) = (format!("refs/remotes/origin/{}", run.base), format!("refs/heads/{}", run.base));
    // On the base branch itself, commits that are not pushed yet are the change.
    let branches = if run.is_on_base() { &[remote.as_str()][..] } else { &[remote.as_str(), &local] };
    let fork = match checkout.merge_base(branches) {
        Some(commit) => commit,
        None if run.is_on_base() => checkout.head.clone(),
        None => checkout
            .fetch_merge_base(&run.base)
            .await
            .with_context(|| format!("cannot find where this change left {}: {FETCH}", run.base))?,
    };
    let has_edits = || checkout.changed_since(&fork).is_ok_and(|files| files.iter().any(|file| is_source(file)));
    if fork != checkout.head || has_edits() {
        return Ok(fork);
    }
    let parent = parents.first().context("this is the repository's first commit, so it has no base")?;
    checkout.obtain(parent).await.with_context(|| format!("cannot get the parent commit: {FETCH}"))
}

/// The identifiers and the quoted texts in source code.
fn words(source: &str) -> HashSet<&str> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#""([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`|([A-Za-z_][A-Za-z0-9_]*)"#));
    WORD.captures_iter(source).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str())).collect()
}

fn stem(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default()
}

/// The words in a test's class, suite and file, one of which is its file's stem.
fn homes(test: &Test) -> impl Iterator<Item = &str> {
    [test.class(), &test.suite, test.file.as_deref().unwrap_or_default()]
        .into_iter()
        .flat_map(|text| text.split(['.', '/', '\\', '$', ' ', ':']))
}
