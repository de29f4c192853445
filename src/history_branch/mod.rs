//! What the worker remembers: in a given store, or on the history branch with a scratch store that is rebuilt from it.
//!
//! Only what is needed is read back. A run without a failure needs no history at all.

mod branch;
mod file;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::civil::Date;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::calendar::utc_date;
use crate::exec::git::{Edits, Remote};
use crate::history::Series;
use crate::policy::Acceptance;
use crate::quarantine::List;
use crate::results::{Attempt, Recorded, RunInfo, TestSet};
use crate::store::Store;
use crate::store::format::{StoredAcceptance, StoredSeries};
use crate::triage::{RecordedRun, record, record_series};
use crate::verdict::GoldenCase;
use branch::Branch;
use file::{AttemptFile, Blocks, FileVerdict};

/// The latest so many attempts are read back to judge a run.
pub const MAX_ATTEMPTS: usize = 10_000;

const LABELS: &str = "labels/";
const ENTRIES: &str = "entries/";
const SERIES: &str = "series/";
const CLAIMS: &str = "claims";

pub struct MirroredStore {
    pub store: Store,
    branch: Option<Branch>,
    /// By path: the files of the runs at hand.
    attempts: BTreeMap<String, AttemptFile>,
    unsaved: Edits,
    has_loaded: bool,
    _scratch: Option<TempDir>,
}

impl MirroredStore {
    pub fn in_store(store: Store) -> Self {
        Self {
            store,
            branch: None,
            attempts: BTreeMap::new(),
            unsaved: Edits::new(),
            has_loaded: false,
            _scratch: None,
        }
    }

    /// Without a store to rebuild into, it makes a scratch one.
    pub async fn on_branch(git: Remote, store: Option<Store>) -> Result<Self> {
        let branch = Branch::open(git).await?;
        let scratch = tempfile::tempdir()?;
        let store = match store {
            Some(store) => store,
            None => Store::open(&scratch.path().join("history.db")).await?,
        };
        Ok(Self { branch: Some(branch), _scratch: Some(scratch), ..Self::in_store(store) })
    }

    /// Reads back the run's own attempts, and says which those are.
    pub async fn load_run(&mut self, run: &RunInfo) -> Result<Recorded> {
        let Some(branch) = &mut self.branch else {
            let jobs = self.notes::<Vec<u64>>(&jobs_of(run)).await?.concat();
            return Ok(Recorded { attempts: self.notes(&attempts_of(run)).await?, jobs });
        };
        let mut paths = branch.paths_under(&file::prefix(run));
        paths.retain(|path| !self.attempts.contains_key(path));
        let mut session = self.store.write().await?;
        let mut files = branch.restore(paths.clone(), &mut session).await?;
        session.commit().await?;
        // The rest came into the store as another run's history.
        paths.retain(|path| files.iter().all(|file| file::path(run, file.attempt) != *path));
        files.extend(branch.attempts(&paths).await?);
        self.attempts.extend(files.into_iter().map(|file| (file::path(run, file.attempt), file)));
        let prefix = file::prefix(run);
        let own = self.attempts.iter().filter(|(path, _)| path.starts_with(&prefix)).map(|(_, file)| file);
        let jobs = own.clone().flat_map(|file| file.jobs.iter().copied()).collect();
        Ok(Recorded { attempts: own.map(|file| file.attempt).collect(), jobs })
    }

    /// Reads back the latest attempts since `day`, all labels, and the entries that the list has had. Says how many
    /// attempts it read.
    pub async fn load_since(&mut self, day: Date, most: usize) -> Result<usize> {
        let Some(branch) = self.branch.as_mut().filter(|_| !self.has_loaded) else { return Ok(0) };
        self.has_loaded = true;
        let first = file::day_folder(day);
        let paths = branch.paths_under("runs/").into_iter().filter(|path| *path >= first).tail(most).collect();
        let mut session = self.store.write().await?;
        let files = branch.restore(paths, &mut session).await?;

        let labels: Vec<GoldenCase> =
            branch.texts_under(LABELS).await?.iter().map(|json| serde_json::from_str(json)).try_collect()?;
        session.add_golden_cases(&labels).await?;
        let entries = List::parse(&branch.texts_under(ENTRIES).await?.join("\n"));
        let entries = entries.entries().iter().map(|entry| (entry.to_string(), entry.expires)).collect_vec();
        session.remember_entries(&entries).await?;
        session.commit().await?;

        let first = format!("{SERIES}{}", day.max(Date::ZERO));
        let paths = branch.paths_under(SERIES).into_iter().filter(|path| *path >= first).collect_vec();
        for (json, path) in branch.read(&paths).await?.iter().zip(&paths) {
            let series: StoredSeries = serde_json::from_slice(json).with_context(|| branch::damaged(path))?;
            record_series(&self.store, &series.into(), &TestSet::default()).await?;
        }
        Ok(files.len())
    }

    /// Takes effect on the history branch with the next [`Self::save`].
    pub async fn record(&mut self, run: &RunInfo, attempt: &Attempt) -> Result<()> {
        record(&self.store, run, &[]).await?;
        let recorded = record(&self.store, &RunInfo { at: attempt.ended, ..run.clone() }, &attempt.parts).await?;
        let Some(branch) = &self.branch else {
            if !attempt.jobs.is_empty() {
                self.add_note(&jobs_of(run), attempt.number.into(), &attempt.jobs).await?;
            }
            return self.add_note(&attempts_of(run), attempt.number.into(), &attempt.number).await;
        };
        let mut blocks = Blocks::new();
        let file = AttemptFile::new(&recorded.info, attempt, &recorded.incidents, &mut blocks);
        let blocks = blocks.into_iter().map(|(name, content)| (file::block_path(&name), Some(content)));
        self.unsaved.extend(blocks.filter(|(path, _)| !branch.has(path)));
        let path = file::path(run, attempt.number);
        self.unsaved.insert(path.clone(), Some(serde_json::to_vec(&file)?));
        self.attempts.insert(path, file);
        Ok(())
    }

    /// Only what it found is kept, and not which other tests passed.
    pub async fn add_series(&mut self, series: &Series) -> Result<()> {
        record_series(&self.store, series, &TestSet::default()).await?;
        let path = format!("{SERIES}{}-{}.json", utc_date(series.run.at), file::name_for(series.run.id.as_bytes()));
        self.unsaved.extend(
            (!series.findings.is_empty())
                .then_some((path, Some(serde_json::to_vec(&StoredSeries::from(series.clone()))?))),
        );
        Ok(())
    }

    /// Keeps the verdicts that the run was judged with, so that a re-run cannot shake off a `ProductBug`.
    pub async fn keep_verdicts(&mut self, recorded: &RecordedRun) -> Result<()> {
        let prefix = file::prefix(&recorded.info);
        let own = self.attempts.iter_mut().filter(|(path, _)| path.starts_with(&prefix));
        let latest = own.max_by_key(|(_, file)| file.attempt).filter(|_| !recorded.run.failures.is_empty());
        let Some((path, file)) = latest else { return Ok(()) };
        let mut session = self.store.read().await?;
        let bugs = session.bugs_found(recorded.key).await?;
        for (fingerprint, verdict) in session.verdicts(recorded.key).await? {
            let ever_found_bug = bugs.contains(&fingerprint);
            file.verdicts.insert(fingerprint, FileVerdict { verdict, ever_found_bug });
        }
        self.unsaved.insert(path.clone(), Some(serde_json::to_vec(file)?));
        Ok(())
    }

    /// Notes the default branch's list. An entry that leaves it before its date was released, and is forgotten.
    pub fn keep_entries(&mut self, list: &List, today: Date) {
        let Some(branch) = &self.branch else { return };
        let lines = list.entries().iter().map(|entry| (entry.expires, entry.to_string().into_bytes()));
        let listed: Edits = lines
            .map(|(expires, line)| (format!("{ENTRIES}{expires}-{}", file::name_for(&line)), Some(line)))
            .collect();
        let live = branch.paths_under(ENTRIES).into_iter().filter(|path| *path >= format!("{ENTRIES}{today}"));
        self.unsaved.extend(live.filter(|path| !listed.contains_key(path)).map(|path| (path, None)).collect_vec());
        self.unsaved.extend(listed.into_iter().filter(|(path, _)| !branch.has(path)));
    }

    /// Each case is named after a fingerprint, and replaces any earlier label of it.
    pub async fn add_labels(&mut self, cases: &[GoldenCase]) -> Result<()> {
        let lines = cases.iter().map(|case| Ok((case.id.clone(), case.to_line()?))).collect::<Result<Vec<_>>>()?;
        let mut session = self.store.write().await?;
        session.add_golden_cases(cases).await?;
        self.unsaved
            .extend(lines.into_iter().map(|(id, line)| (format!("{LABELS}{id}.json"), Some((line + "\n").into()))));
        session.commit().await
    }

    async fn add_note(&mut self, topic: &str, number: u64, note: &(impl Serialize + Sync)) -> Result<()> {
        let json = serde_json::to_string(note)?;
        let mut session = self.store.write().await?;
        session.add_note(topic, &number.to_string(), &json).await?;
        self.unsaved.insert(format!("{topic}/{number}.json"), Some(json.into()));
        session.commit().await
    }

    async fn notes<T: DeserializeOwned>(&self, topic: &str) -> Result<Vec<T>> {
        let mut notes = self.store.read().await?.notes(topic).await?;
        if let Some(branch) = &self.branch {
            notes.extend(branch.texts_under(&format!("{topic}/")).await?);
        }
        Ok(notes.iter().map(|json| serde_json::from_str(json)).collect::<Result<_, _>>()?)
    }

    /// `topic` is a pull request's commit, and `comment` the one in which a person accepted these failures.
    pub async fn add_acceptances(&mut self, topic: &str, comment: u64, accepted: &[Acceptance]) -> Result<()> {
        self.add_note(topic, comment, &accepted.iter().cloned().map(StoredAcceptance::from).collect_vec()).await
    }

    pub async fn acceptances(&self, topic: &str) -> Result<Vec<Acceptance>> {
        Ok(self.notes::<Vec<StoredAcceptance>>(topic).await?.into_iter().flatten().map(Into::into).collect())
    }

    /// Of these things to do once, the ones that no worker has taken on before. That is on record when this returns.
    pub async fn claim(&self, names: &[String]) -> Result<Vec<String>> {
        let Some(branch) = &self.branch else {
            let (mut session, mut claimed) = (self.store.write().await?, Vec::new());
            for name in names {
                claimed.extend(session.add_new_note(CLAIMS, name, "null").await?.then(|| name.clone()));
            }
            return session.commit().await.map(|()| claimed);
        };
        let made = branch.create(names.iter().map(|name| claim_path(name)).collect()).await?;
        Ok(names.iter().filter(|name| made.contains(&claim_path(name))).cloned().collect())
    }

    /// Leaves what could not be done to a later worker.
    pub async fn give_up(&self, names: &[String]) -> Result<()> {
        let Some(branch) = &self.branch else {
            let mut session = self.store.write().await?;
            for name in names {
                session.remove_note(CLAIMS, name).await?;
            }
            return session.commit().await;
        };
        branch.push_on_latest("Give up a claim", &names.iter().map(|name| (claim_path(name), None)).collect()).await
    }

    /// A store has everything already.
    pub async fn save(&mut self, message: &str) -> Result<()> {
        if let Some(branch) = &self.branch {
            branch.push(message, self.unsaved.clone()).await?;
        }
        self.unsaved.clear();
        Ok(())
    }
}

fn attempts_of(run: &RunInfo) -> String {
    format!("attempts/{}", run.id)
}

fn jobs_of(run: &RunInfo) -> String {
    format!("jobs/{}", run.id)
}

fn claim_path(name: &str) -> String {
    format!("{CLAIMS}/{}", file::name_for(name.as_bytes()))
}
