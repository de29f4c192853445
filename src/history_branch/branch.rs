//! The history branch. Each worker writes files of its own, so the loser of a race only has to push again.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::file::{AttemptFile, Blocks, block_path, listed_in};
use crate::exec::git::{Blob, Edits, PushConflict, Remote};
use crate::store::Session;
use crate::triage::restore;

const MAX_FILE_BYTES: u64 = 100 << 20;
const README: &str = "flakeward keeps its history on this branch: one file for each attempt of a run, and what people \
                      have said.\nIt is never merged. Deleting it loses the history, and nothing else.\n";

pub struct Branch {
    git: Remote,
    name: String,
    /// The commit and its files, as they were when the branch was opened.
    tip: Option<String>,
    files: BTreeMap<String, Blob>,
    restored: BTreeSet<String>,
    blocks: Blocks,
}

impl Branch {
    pub async fn open(git: Remote) -> Result<Self> {
        let name = git.own_branch("history").await?;
        let tip = git.fetch_branch(&name).await?;
        let files = match &tip {
            Some(tip) => git.files(tip, &[]).await?,
            None => BTreeMap::new(),
        };
        Ok(Self { git, name, tip, files, restored: BTreeSet::new(), blocks: Blocks::new() })
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    pub fn paths_under(&self, prefix: &str) -> Vec<String> {
        let from_there = self.files.range(prefix.to_owned()..).map(|(path, _)| path);
        from_there.take_while(|path| path.starts_with(prefix)).cloned().collect()
    }

    pub async fn read(&self, paths: &[String]) -> Result<Vec<Vec<u8>>> {
        let blob = |path: &String| self.files.get(path).with_context(|| format!("{} has lost {path}", self.name));
        let contents = self.git.read(&paths.iter().map(blob).collect::<Result<Vec<_>>>()?, MAX_FILE_BYTES).await?;
        contents.into_iter().zip(paths).map(|(content, path)| content.with_context(|| damaged(path))).collect()
    }

    pub async fn texts_under(&self, prefix: &str) -> Result<Vec<String>> {
        let contents = self.read(&self.paths_under(prefix)).await?;
        Ok(contents.iter().map(|content| crate::text::decode(content)).collect())
    }

    pub async fn attempts(&self, paths: &[String]) -> Result<Vec<AttemptFile>> {
        let parse = |(bytes, path): (Vec<u8>, &String)| AttemptFile::parse(&bytes).with_context(|| damaged(path));
        self.read(paths).await?.into_iter().zip(paths).map(parse).collect()
    }

    /// Puts those of these attempts in the store that are not there yet, and gives them back.
    pub async fn restore(&mut self, mut paths: Vec<String>, session: &mut Session) -> Result<Vec<AttemptFile>> {
        paths.retain(|path| self.restored.insert(path.clone()));
        let mut files = self.attempts(&paths).await?;
        files.sort_by_cached_key(|file| (file.run().at, file.attempt));

        let test_sets = files.iter().flat_map(AttemptFile::test_sets).unique().map(String::from).collect_vec();
        self.load_blocks(test_sets.clone()).await?;
        let lists = test_sets.iter().filter_map(|test_set| self.blocks.get(test_set));
        let chunks = lists.flat_map(|list| listed_in(list)).unique().map(String::from).collect_vec();
        self.load_blocks(chunks).await?;

        for file in &files {
            let run = restore(session, &file.run(), file.ended, &file.parts(&self.blocks)?, &file.incidents()).await?;
            session.add_verdicts(run, &file.verdict_records()).await?;
        }
        Ok(files)
    }

    async fn load_blocks(&mut self, mut names: Vec<String>) -> Result<()> {
        names.retain(|name| !self.blocks.contains_key(name));
        let contents = self.read(&names.iter().map(|name| block_path(name)).collect_vec()).await?;
        self.blocks.extend(names.into_iter().zip(contents));
        Ok(())
    }

    pub async fn push(&self, message: &str, edits: Edits) -> Result<()> {
        if edits.is_empty() {
            return Ok(());
        }
        match self.push_on(self.tip.as_deref(), message, edits.clone()).await {
            Err(error) if error.is::<PushConflict>() => self.push_on_latest(message, &edits).await,
            pushed => pushed,
        }
    }

    pub async fn push_on_latest(&self, message: &str, edits: &Edits) -> Result<()> {
        let push = || async {
            self.push_on(self.git.fetch_branch(&self.name).await?.as_deref(), message, edits.clone()).await
        };
        self.git.until_pushed(push).await
    }

    /// Makes those of these files that nobody has made, and says which they are.
    pub async fn create(&self, mut paths: Vec<String>) -> Result<Vec<String>> {
        paths.retain(|path| !self.has(path));
        if paths.is_empty() {
            return Ok(paths);
        }
        // Two workers would otherwise make the very same commit, and both think it theirs.
        let content = fastrand::u64(..).to_string().into_bytes();
        let create = || async {
            let (tip, mut new) = (self.git.fetch_branch(&self.name).await?, paths.clone());
            if let Some(tip) = &tip {
                let there = self.git.files(tip, &paths.iter().map(String::as_str).collect_vec()).await?;
                new.retain(|path| !there.contains_key(path));
            }
            let edits = new.iter().map(|path| (path.clone(), Some(content.clone()))).collect();
            self.push_on(tip.as_deref(), "Claim what is to be said once", edits).await.map(|()| new)
        };
        self.git.until_pushed(create).await
    }

    /// Where a project keeps its CI's settings outside the repository, a push to any branch would start a pipeline.
    async fn push_on(&self, tip: Option<&str>, message: &str, mut edits: Edits) -> Result<()> {
        edits.insert("README".into(), Some(README.into()));
        self.git.push(&self.name, tip, tip, &format!("{message}\n\n[skip ci]"), &edits).await
    }
}

pub fn damaged(path: &str) -> String {
    format!("cannot read {path} on flakeward's history branch; restore or delete that file")
}
