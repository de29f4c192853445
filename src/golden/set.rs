//! The team's set of cases, in its history, and the files that stand in for it.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::case;
use crate::mask::Masker;
use crate::project::Project;
use crate::store::Store;
use crate::text::count;
use crate::verdict::{Classifier, GoldenCase, Source};
use crate::workspace::Workspace;

const IDS_SHOWN: usize = 5;

/// Which cases to measure a classifier on.
pub struct Cases {
    /// With none, the team's set.
    pub files: Vec<PathBuf>,
    pub sample: Option<NonZeroUsize>,
    pub workspace: Workspace,
}

impl Cases {
    pub(super) async fn load(&self, project: &Project) -> Result<Vec<GoldenCase>> {
        let mut cases = if self.files.is_empty() {
            let way_out = "name a file of cases, or make a set with `flakeward golden label` or `golden import`";
            ensure!(self.workspace.has_history(), "there are no cases: {way_out}");
            let store = self.workspace.open().await?;
            let cases = store.read().await?.golden_cases().await?;
            store.close().await;
            ensure!(!cases.is_empty(), "the team's set is empty: {way_out}");
            cases
        } else {
            case::read(&self.files, &project.masker)?
        };
        for case in cases.iter_mut().filter(|_| !project.source.shows_product) {
            case.evidence.leave_out_the_product();
        }
        Ok(match self.sample {
            Some(size) => case::sample(cases, size.get()),
            None => cases,
        })
    }

    /// The built-in classifier has nothing to cache, so it makes no history file.
    pub(super) async fn cache_for(&self, classifiers: &[&Classifier]) -> Result<Option<Store>> {
        if classifiers.iter().all(|classifier| classifier.identity().source == Source::BuiltIn) {
            return Ok(None);
        }
        self.workspace.open().await.map(Some)
    }
}

pub struct Imported {
    pub added: usize,
    pub replaced: usize,
    pub unchanged: usize,
    /// Of the set, afterwards.
    pub size: usize,
}

/// Without `replace`, it takes nothing if any case differs from a stored one with its id.
pub async fn import(workspace: &Workspace, files: &[PathBuf], replace: bool) -> Result<Imported> {
    let cases = case::read(files, &Masker::from_env())?;
    let store = workspace.open().await?;
    let mut session = store.write().await?;
    let stored = session.golden_cases().await?;
    let stored: FxHashMap<_, _> = stored.iter().map(|case| (&case.id, case)).collect();

    let news = cases.iter().filter(|case| stored.get(&case.id) != Some(case)).collect_vec();
    let clashes = news.iter().map(|case| &case.id).filter(|id| stored.contains_key(id)).collect_vec();
    ensure!(
        replace || clashes.is_empty(),
        "nothing was imported: the set has another version of {} ({}). --replace takes the file's",
        count(clashes.len(), "case"),
        clashes.iter().take(IDS_SHOWN).join(", ")
    );
    let rows = news.iter().copied().cloned().collect_vec();
    session.add_golden_cases(&rows).await?;
    session.commit().await?;
    store.close().await;

    let (added, replaced) = (news.len() - clashes.len(), clashes.len());
    Ok(Imported { added, replaced, unchanged: cases.len() - news.len(), size: stored.len() + added })
}

pub async fn export(workspace: &Workspace) -> Result<Vec<GoldenCase>> {
    let cases = workspace.read_history(async |store| store.read().await?.golden_cases().await).await?;
    ensure!(!cases.is_empty(), "the team's set is empty: `flakeward golden label` starts one");
    Ok(cases)
}
