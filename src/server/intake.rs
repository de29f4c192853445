//! Takes an upload into its run. One that does not come whole, or cannot be held, becomes a problem of that run, so
//! that its other uploads cannot make it green.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::body::Body;
use axum::http::StatusCode;
use itertools::Itertools;
use jiff::Timestamp;
use tokio::time::{sleep, timeout};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::app::App;
use super::body::{Fault, Spooled};
use super::error::{ApiError, Reply};
use super::jobs::Task;
use super::repositories::Repository;
use super::results;
use crate::mask::Masker;
use crate::project::files::Files;
use crate::report::{ProblemKind, Size};
use crate::results::{FailureRecord, Part, RunInfo, Slot, TestKey};
use crate::store::{Cut, Prefix, Receipt, RepositoryName, RunKey, Session};
use crate::triage::open_run;
use crate::upload::bundle::{Unpacked, unread};

const MAX_UPLOAD_BYTES: usize = 100 << 20;
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(300);
/// An upload that takes longer is put on record as not whole, for other servers and in case this one dies.
const QUICK: Duration = Duration::from_millis(200);
/// Its server says this often that it is still at it, and is believed for three times as long.
const HEARTBEAT: Duration = Duration::from_secs(5);
/// Of those that have arrived: in all, and for one repository.
pub const READ_AT_A_TIME: usize = 4;
/// What judging one run may take.
const MAX_RUN_MEMORY: u64 = 1536 << 20;
const PROBLEMS_NAMED: usize = 5;
const TOKENS_DISAGREE: &str = "upload: another token has uploaded to this run with other settings; \
                               send a new run with one token, or with one .flakeward folder";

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
    /// Tells this request from any other.
    pub arrival: u64,
}

impl Upload {
    pub async fn receive(self, app: Arc<App>, body: Body) -> Reply<()> {
        let (_arriving, upload) = (app.arrivals.begin(&self.repository, &self.run.id), Arc::new(self));
        let mut body = Spooled::new(body, MAX_UPLOAD_BYTES, UPLOAD_TIMEOUT);
        let ended = match timeout(QUICK, body.receive()).await {
            Ok(ended) => ended,
            Err(_) => {
                let start = body.prefix();
                let announce = async {
                    // Whatever is wrong will be so again at the end, when the sender can be told.
                    let _ = upload.announce(&app, start).await;
                    upload.keep_awaited(&app).await
                };
                tokio::select! { ended = body.receive() => ended, never = announce => match never {} }
            }
        };
        let keep = async {
            let (repository, upload) = (app.repositories.get_or_new(&upload.repository).await?, upload.clone());
            let _place = repository.uploads.clone().acquire_owned().await;
            let keep = async move |app: Arc<App>| match ended {
                Ok(()) => upload.keep(&app, &repository, body).await,
                Err(fault) => upload.keep_fault(&app, &repository, body.prefix(), fault).await,
            };
            app.clone().run(keep).await
        };
        tokio::select! { kept = keep => kept, never = upload.keep_awaited(&app) => match never {} }
    }

    async fn announce(&self, app: &App, start: Prefix) -> Reply<()> {
        let repository = app.repositories.get_or_new(&self.repository).await?;
        let (mut session, key) = self.open(&repository).await?;
        let cut = Cut { awaited_until: Timestamp::now() + 3 * HEARTBEAT, ..self.cut(self.identity(), start) };
        self.add_cut(&mut session, key, &self.not_whole("its server stopped before it was whole"), &cut).await?;
        Ok(session.commit().await?)
    }

    async fn keep_awaited(&self, app: &App) -> Infallible {
        loop {
            sleep(HEARTBEAT).await;
            let beat = async {
                let repository = app.repositories.get(&self.repository).await?;
                let mut session = repository.store.write_beside_others().await?;
                session.await_upload(self.arrival, Timestamp::now() + 3 * HEARTBEAT).await?;
                Reply::Ok(session.commit().await?)
            };
            // A beat that is missed makes the run red for a moment, never green.
            let _ = beat.await;
        }
    }

    /// With the start of the body, it tells a second try at this upload from another's.
    fn identity(&self) -> Option<u64> {
        let Self { slot, idempotency_key, length, .. } = self;
        (idempotency_key.is_some() || length.is_some())
            .then(|| xxh3_64(format!("{slot:?} {idempotency_key:?} {length:?}").as_bytes()))
    }

    async fn keep(&self, app: &App, repository: &Repository, mut body: Spooled) -> Reply<()> {
        let turn = app.readers.acquire().await;
        let is_large = Size::of(&body.load()?, |_| true).is_ok_and(|size| !size.is_small());
        let turn = Some(turn).filter(|_| !is_large);
        let _alone = if is_large { Some(app.large.lock().await) } else { None };
        let bytes = body.load()?;
        let Unpacked { mut parts, settings, about } =
            Unpacked::read(&bytes, &self.slot, self.attempt, &Masker::from_env());
        // This repository's writer may be busy, which is no reason for the others to wait.
        drop(turn);

        let digest = xxh3_64_with_seed(format!("{:?}", self.slot).as_bytes(), body.prefix().digest);
        let receipt =
            Receipt { digest, identity: self.identity(), token: &self.token, memory: parts.iter().map(memory).sum() };
        let (mut session, key) = self.open(repository).await?;
        if session.add_receipt(key, &receipt).await? > MAX_RUN_MEMORY {
            drop(session);
            let why = "upload: the run would have too many failures to judge; look for their common cause in the runner's log";
            return self
                .refuse(app, repository, StatusCode::PAYLOAD_TOO_LARGE, why, &self.cut(None, body.prefix()))
                .await;
        }
        session.clear_cut_uploads(key, self.arrival, receipt.identity.zip(Some(&bytes[..]))).await?;
        parts.extend(self.keep_settings(repository, &mut session, key, settings).await?);
        for part in &parts {
            session.add_uploaded_part(key, self.run.at, part).await?;
        }
        // A change can say anything of its owners, and a fork has an origin of its own.
        let owners = about.owners.into_iter().map(|(key, owners)| (TestKey(key), owners)).collect_vec();
        if self.run.is_on_base() {
            session.set_owners(&owners).await?;
            if let Some(site) = about.site {
                site.keep(&mut session).await?;
            }
        } else {
            session.set_missing_owners(&owners).await?;
        }
        self.commit(app, session).await?;
        app.metrics.count_results(parts.iter().map(|part| part.ran.tests() + part.skipped.tests()).sum());

        let problems = parts.iter().flat_map(|part| &part.problems);
        let unread =
            problems.filter(|problem| problem.kind == ProblemKind::UnreadableUpload).map(|problem| &problem.text);
        match unread.take(PROBLEMS_NAMED).join("; ") {
            unread if unread.is_empty() => Ok(()),
            unread => Err(self.refusal(StatusCode::UNPROCESSABLE_ENTITY, &unread)),
        }
    }

    /// A token's list must not excuse failures that came another way, whichever came first. Gives the problem of two
    /// tokens that disagree.
    async fn keep_settings(
        &self,
        repository: &Repository,
        session: &mut Session,
        run: RunKey,
        sent: Option<Files>,
    ) -> Result<Option<Part>> {
        if session.is_anothers(run, &self.token).await? {
            let own = match sent {
                Some(files) => files,
                None => repository.files(session, None).await?,
            };
            let agrees = own.is_like(&repository.files(session, Some(run)).await?);
            return Ok((!agrees).then(|| unread(&Slot::default(), TOKENS_DISAGREE.into(), &Masker::from_env())));
        }
        if let Some(files) = sent
            && !session.has_more_than_uploads(run).await?
        {
            session.add_settings(run, &files.0).await?;
        }
        Ok(None)
    }

    async fn keep_fault(&self, app: &App, repository: &Repository, start: Prefix, fault: Fault) -> Reply<()> {
        let (why, identity) = match fault {
            Fault::TooLarge(_) => (format!("upload: {fault}; zip it, or send it in parts"), None),
            _ => (self.not_whole(&format!("{fault}, after {} bytes", start.length)), self.identity()),
        };
        self.refuse(app, repository, fault.status(), &why, &self.cut(identity, start)).await
    }

    async fn refuse(&self, app: &App, repository: &Repository, status: StatusCode, why: &str, cut: &Cut) -> Reply<()> {
        let (mut session, key) = self.open(repository).await?;
        session.clear_cut_uploads(key, self.arrival, None).await?;
        // The sender may have noticed before the server did, and tried again. Only its key proves that.
        let is_late = match cut.identity.filter(|_| self.idempotency_key.is_some()) {
            Some(identity) => session.came_whole(key, identity).await?,
            None => false,
        };
        if !is_late {
            self.add_cut(&mut session, key, why, cut).await?;
        }
        self.commit(app, session).await?;
        if is_late { Ok(()) } else { Err(self.refusal(status, why)) }
    }

    fn cut(&self, identity: Option<u64>, start: Prefix) -> Cut {
        Cut { arrival: self.arrival, awaited_until: Timestamp::UNIX_EPOCH, identity, start }
    }

    /// The number keeps two such uploads from being stored as one part, which either would then clear.
    fn not_whole(&self, cause: &str) -> String {
        let whose = if self.slot.job.is_empty() { String::new() } else { format!(" of job {}", self.slot.job) };
        let way_out = match self.identity() {
            Some(_) => "send it again",
            None if whose.is_empty() => "it had no length, Idempotency-Key or job to know it by, so start a new run",
            None => {
                "it had neither a length nor an Idempotency-Key to know it by, so only a later attempt of its job clears this"
            }
        };
        format!("upload {:08x}{whose}: {cause}; {way_out}", self.arrival as u32)
    }

    async fn add_cut(&self, session: &mut Session, run: RunKey, why: &str, cut: &Cut) -> Result<()> {
        // The body may have named its attempt, and none that is here already may clear it.
        let attempt = match self.attempt {
            Some(attempt) => attempt,
            None => session.last_attempt(run).await?,
        };
        let part = unread(&Slot { attempt, ..self.slot.clone() }, why.into(), &Masker::from_env());
        session.add_cut_upload(run, self.run.at, &part, cut).await
    }

    fn refusal(&self, status: StatusCode, why: &str) -> ApiError {
        ApiError::new(status, format!("{why} (this is now a problem of run {})", self.run.id))
    }

    async fn open(&self, repository: &Repository) -> Reply<(Session, RunKey)> {
        let mut session = repository.store.write().await?;
        let opened = open_run(&mut session, &self.run).await;
        Ok((session, opened.map_err(|error| ApiError::unless_internal(StatusCode::CONFLICT, error))?.0))
    }

    async fn commit(&self, app: &App, session: Session) -> Result<()> {
        let task = Task::Judge { run: self.run.id.clone(), at: self.run.at };
        app.queue.add(session, &self.repository, &results::subject(&self.run.id), &task).await.map(drop)
    }
}

/// About how many bytes a part takes while its run is judged. Its texts are held in several forms.
fn memory(part: &Part) -> u64 {
    const TEST: usize = 24;
    const FAILURE: usize = 9 << 10;
    const COPIES: usize = 6;
    let failure = |FailureRecord { test, text, .. }: &FailureRecord| {
        let texts = [test.id(), &test.suite, &text.kind, &text.message, &text.trace, &text.statement];
        FAILURE + COPIES * texts.map(str::len).iter().sum::<usize>()
    };
    let problems = part.problems.iter().map(|problem| COPIES * problem.text.len());
    let tests = TEST * (part.ran.keys().len() + part.skipped.keys().len());
    (FAILURE + tests + part.failures.iter().map(failure).chain(problems).sum::<usize>()) as u64
}
