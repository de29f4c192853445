//! Takes an upload into its run. One that does not come whole, or cannot be held, becomes a problem of that run, so
//! that its other uploads cannot make it green.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::StatusCode;
use itertools::Itertools;
use tokio::sync::{Mutex, Semaphore, watch};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::app::App;
use super::body::{Fault, Spooled};
use super::error::{ApiError, Reply};
use super::jobs::Task;
use super::repositories::Repository;
use super::results;
use crate::mask::Masker;
use crate::report::{ProblemKind, Size};
use crate::results::{FailureRecord, Part, RunInfo, Slot, TestKey};
use crate::store::{Prefix, Receipt, RepositoryName, RunKey, Session};
use crate::triage::refuse_another_commit;
use crate::upload::bundle::{Unpacked, unread};

const MAX_UPLOAD_BYTES: usize = 100 << 20;
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(300);
/// Of those that have arrived. Only one of them may be large.
const READ_AT_A_TIME: usize = 4;
/// What judging one run may take.
const MAX_RUN_MEMORY: u64 = 1 << 30;
const PROBLEMS_NAMED: usize = 5;

type RunName = (RepositoryName, String);

pub struct Intake {
    turns: Semaphore,
    large: Mutex<()>,
    /// How many uploads to each run are on their way into this process.
    arriving: watch::Sender<HashMap<RunName, usize>>,
}

impl Default for Intake {
    fn default() -> Self {
        Self { turns: Semaphore::new(READ_AT_A_TIME), large: Mutex::default(), arriving: watch::Sender::default() }
    }
}

impl Intake {
    pub fn expects(&self, repository: &RepositoryName, run: &str) -> bool {
        self.arriving.borrow().contains_key(&(repository.clone(), run.into()))
    }

    pub async fn idle(&self) {
        let _ = self.arriving.subscribe().wait_for(HashMap::is_empty).await;
    }
}

struct Arriving(Arc<App>, RunName);

impl Arriving {
    fn new(app: Arc<App>, run: RunName) -> Self {
        app.intake.arriving.send_modify(|runs| *runs.entry(run.clone()).or_default() += 1);
        Self(app, run)
    }
}

impl Drop for Arriving {
    fn drop(&mut self) {
        self.0.intake.arriving.send_modify(|runs| match runs.get_mut(&self.1) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(runs.remove(&self.1)),
        });
    }
}

/// All that is known of an upload before its body.
pub struct Upload {
    pub repository: RepositoryName,
    pub run: RunInfo,
    pub slot: Slot,
    /// If the sender gave one, it overrules the evidence's own.
    pub attempt: Option<u32>,
    pub idempotency_key: Option<String>,
    pub length: Option<u64>,
    /// The name of its token.
    pub token: String,
}

impl Upload {
    /// A task of its own does it, since a request is dropped when its client hangs up.
    pub async fn receive(self, app: Arc<App>, body: Body) -> Reply<()> {
        let arriving = Arriving::new(app.clone(), (self.repository.clone(), self.run.id.clone()));
        let receive = async move {
            let _arriving = arriving;
            let (spooled, ended) = Spooled::receive(body, MAX_UPLOAD_BYTES, UPLOAD_TIMEOUT).await;
            let _turn = app.intake.turns.acquire().await;
            let keep = async move |app: Arc<App>| {
                let (bytes, repository) = (spooled.load()?, app.repositories.get_or_new(&self.repository).await?);
                match ended {
                    Ok(()) => self.keep(&app, &repository, &bytes).await,
                    Err(fault) => self.keep_fault(&app, &repository, &bytes, fault).await,
                }
            };
            app.clone().run(keep).await
        };
        tokio::spawn(receive).await.map_err(anyhow::Error::from)?
    }

    /// With the start of the body, it tells a second try at this upload from another shard's. A body of unknown length
    /// from an unknown job could be any shard's.
    fn identity(&self) -> Option<u64> {
        let Self { slot, idempotency_key, length, .. } = self;
        let is_known = idempotency_key.is_some() || length.is_some() || !slot.job.is_empty();
        is_known.then(|| xxh3_64(format!("{slot:?} {idempotency_key:?} {length:?}").as_bytes()))
    }

    async fn keep(&self, app: &App, repository: &Repository, bytes: &[u8]) -> Reply<()> {
        let is_large = Size::of(bytes, |_| true).is_ok_and(|size| !size.is_small());
        let _alone = if is_large { Some(app.intake.large.lock().await) } else { None };
        let Unpacked { parts, settings, about } = Unpacked::read(bytes, &self.slot, self.attempt, &Masker::from_env());
        let digest = xxh3_64_with_seed(bytes, xxh3_64(format!("{:?}", self.slot).as_bytes()));
        let receipt =
            Receipt { digest, identity: self.identity(), token: &self.token, memory: parts.iter().map(memory).sum() };

        let (mut session, key) = self.open(repository).await?;
        if session.add_receipt(key, &receipt).await? > MAX_RUN_MEMORY {
            drop(session);
            let why = "the run would have too many failures to judge; look for their common cause in the runner's log";
            return self.refuse(app, repository, StatusCode::PAYLOAD_TOO_LARGE, why, None).await;
        }
        if let Some(identity) = receipt.identity {
            session.clear_cut_uploads(key, identity, bytes).await?;
        }
        session.add_parts_to(key, self.run.at, &parts).await?;
        if let Some(files) = &settings {
            session.add_settings(key, &files.0).await?;
        }
        session.set_owners(&about.owners.into_iter().map(|(key, owners)| (TestKey(key), owners)).collect_vec()).await?;
        // A fork has an origin of its own.
        if let Some(site) = about.site.filter(|_| self.run.is_on_base()) {
            site.keep(&mut session).await?;
        }
        self.commit(app, session).await?;
        app.metrics.count_results(parts.iter().map(|part| part.ran.tests() + part.skipped.tests()).sum());

        let problems = parts.iter().flat_map(|part| &part.problems);
        let unread = problems.filter(|problem| problem.kind == ProblemKind::Unreadable).map(|problem| &problem.text);
        match unread.take(PROBLEMS_NAMED).join("; ") {
            unread if unread.is_empty() => Ok(()),
            unread => Err(self.refusal(StatusCode::UNPROCESSABLE_ENTITY, &unread)),
        }
    }

    async fn keep_fault(&self, app: &App, repository: &Repository, start: &[u8], fault: Fault) -> Reply<()> {
        let (why, known_by) = match fault {
            Fault::TooLarge(_) => (format!("{fault}; zip it, or send it in parts"), None),
            _ => {
                let (job, known_by) = (&self.slot.job, self.identity().map(|identity| (identity, Prefix::of(start))));
                let whose = if job.is_empty() { String::new() } else { format!(" of job {job}") };
                // The number keeps two such uploads from being stored as one part, which either would then clear.
                let number = xxh3_64_with_seed(start, self.identity().unwrap_or_default()) as u32;
                (format!("{fault} (body {number:08x}{whose}, after {} bytes); send it again", start.len()), known_by)
            }
        };
        self.refuse(app, repository, fault.status(), &why, known_by).await
    }

    async fn refuse(
        &self,
        app: &App,
        repository: &Repository,
        status: StatusCode,
        why: &str,
        known_by: Option<(u64, Prefix)>,
    ) -> Reply<()> {
        let (mut session, key) = self.open(repository).await?;
        // The sender may have noticed before the server did, and tried again. Only its key proves that.
        if let Some((identity, _)) = known_by.filter(|_| self.idempotency_key.is_some())
            && session.came_whole(key, identity).await?
        {
            return Ok(());
        }
        let why = format!("upload: {why}");
        session
            .add_cut_upload(key, self.run.at, &unread(&self.slot, why.clone(), &Masker::from_env()), known_by)
            .await?;
        self.commit(app, session).await?;
        Err(self.refusal(status, &why))
    }

    fn refusal(&self, status: StatusCode, why: &str) -> ApiError {
        ApiError::new(status, format!("{why} (this is now a problem of run {})", self.run.id))
    }

    async fn open(&self, repository: &Repository) -> Reply<(Session, RunKey)> {
        let mut session = repository.store.write().await?;
        let refused = refuse_another_commit(&mut session, &self.run).await;
        refused.map_err(|error| ApiError::unless_internal(StatusCode::CONFLICT, error))?;
        let (key, _) = session.add_parts(&self.run, &[]).await?;
        Ok((session, key))
    }

    async fn commit(&self, app: &App, session: Session) -> anyhow::Result<()> {
        let task = Task::Judge { run: self.run.id.clone(), at: self.run.at };
        app.queue.add(session, &self.repository, &results::subject(&self.run.id), &task).await.map(drop)
    }
}

/// About how many bytes a part takes while its run is judged. Its texts are held in several forms.
fn memory(part: &Part) -> u64 {
    const TEST: usize = 16;
    const FAILURE: usize = 6 << 10;
    const COPIES: usize = 4;
    let failure = |FailureRecord { test, text, .. }: &FailureRecord| {
        let texts = [test.id(), &test.suite, &text.kind, &text.message, &text.trace, &text.statement];
        FAILURE + COPIES * texts.map(str::len).iter().sum::<usize>()
    };
    let problems = part.problems.iter().map(|problem| COPIES * problem.text.len());
    let tests = TEST * (part.ran.keys().len() + part.skipped.keys().len());
    (FAILURE + tests + part.failures.iter().map(failure).chain(problems).sum::<usize>()) as u64
}
