//! The work that a server has acknowledged. A queue only says when to look at a job; what became of it is kept here.

use anyhow::Result;
use jiff::Timestamp;
use sqlx::{PgConnection, PgPool};

use super::columns::{count, small, time};
use super::sql::{Link, execute, query};
use super::{Backend, Session, Store};

#[derive(Debug, Clone)]
pub struct Job {
    pub id: i64,
    /// What it is about. A subject has at most one job that is not done.
    pub subject: String,
    /// JSON that the store does not look into.
    pub task: String,
    pub at: Timestamp,
    pub tries: u32,
    /// Why the last try failed.
    pub error: String,
    pub is_set_aside: bool,
    pub is_done: bool,
}

type JobRow = (i64, String, String, i64, i64, String, String);
const JOB: &str = "id, subject, task, at, tries, error, state";
const FINISH: &str = "UPDATE jobs SET state = 'done', task = '', error = '' WHERE state <> 'done'";

fn job_of((id, subject, task, at, tries, error, state): JobRow) -> Result<Job> {
    Ok(Job {
        id,
        subject,
        task,
        at: time(at)?,
        tries: small(tries)?,
        error,
        is_set_aside: state == "set aside",
        is_done: state == "done",
    })
}

impl Session {
    /// Takes the place of any earlier job on `subject`, so that a run's many shards are not judged once each.
    pub async fn add_job(&mut self, subject: &str, task: &str) -> Result<i64> {
        execute!(self, format!("{FINISH} AND subject = $1"), subject)?;
        let insert = "INSERT INTO jobs (subject, task, at, state, tries, error)
                      VALUES ($1, $2, $3, 'waiting', 0, '') RETURNING id";
        Ok(query!(self, query_scalar, fetch_one, insert, subject, task, Timestamp::now())?)
    }

    pub async fn ever_had_job(&mut self, subject: &str) -> Result<bool> {
        Ok(query!(self, query_scalar, fetch_one, "SELECT EXISTS (SELECT 1 FROM jobs WHERE subject = $1)", subject)?)
    }

    /// Counts a try before it is made, so that one which kills its worker counts too. `None` unless the job waits.
    pub async fn start_job(&mut self, id: i64) -> Result<Option<Job>> {
        let update = format!("UPDATE jobs SET tries = tries + 1 WHERE id = $1 AND state = 'waiting' RETURNING {JOB}");
        query!(self, query_as, fetch_optional, update, id)?.map(job_of).transpose()
    }

    pub async fn open_job(&mut self, subject: &str) -> Result<Option<Job>> {
        let select = format!("SELECT {JOB} FROM jobs WHERE subject = $1 AND state <> 'done'");
        query!(self, query_as, fetch_optional, select, subject)?.map(job_of).transpose()
    }

    /// False if another worker has done it meanwhile, or a later job has taken its place.
    pub async fn finish_job(&mut self, id: i64) -> Result<bool> {
        Ok(execute!(self, format!("{FINISH} AND id = $1"), id)? > 0)
    }

    pub async fn set_outcome(&mut self, id: i64, json: &str) -> Result<()> {
        Ok(execute!(self, "UPDATE jobs SET outcome = $2 WHERE id = $1", id, json).map(drop)?)
    }

    /// With its outcome, once it has one.
    pub async fn job(&mut self, id: i64) -> Result<Option<(Job, Option<String>)>> {
        let Some(row) = query!(self, query_as, fetch_optional, format!("SELECT {JOB} FROM jobs WHERE id = $1"), id)?
        else {
            return Ok(None);
        };
        Ok(Some((job_of(row)?, query!(self, query_scalar, fetch_one, "SELECT outcome FROM jobs WHERE id = $1", id)?)))
    }

    pub async fn fail_job(&mut self, id: i64, error: &str, set_aside: bool) -> Result<()> {
        let update = "UPDATE jobs SET error = $2, state = $3 WHERE id = $1 AND state = 'waiting'";
        Ok(execute!(self, update, id, error, if set_aside { "set aside" } else { "waiting" }).map(drop)?)
    }

    /// Lets a job that was set aside wait again.
    pub async fn revive_job(&mut self, id: i64) -> Result<Option<Job>> {
        let update = format!(
            "UPDATE jobs SET state = 'waiting', tries = 0 WHERE id = $1 AND state = 'set aside' RETURNING {JOB}"
        );
        query!(self, query_as, fetch_optional, update, id)?.map(job_of).transpose()
    }

    /// Those set aside come first, then the oldest.
    pub async fn unfinished_jobs(&mut self, most: u32) -> Result<Vec<Job>> {
        let select = format!("SELECT {JOB} FROM jobs WHERE state <> 'done' ORDER BY state, id LIMIT $1");
        query!(self, query_as, fetch_all, select, most)?.into_iter().map(job_of).collect()
    }

    /// How many jobs wait, and how many were set aside.
    pub async fn backlog(&mut self) -> Result<(usize, usize)> {
        let select = "SELECT count(*) FILTER (WHERE state = 'waiting'), count(*) FILTER (WHERE state = 'set aside')
                      FROM jobs WHERE state <> 'done'";
        let (waiting, set_aside) = query!(self, query_as, fetch_one, select)?;
        Ok((count(waiting)?, count(set_aside)?))
    }

    /// Counts no further than `most`.
    pub async fn waiting_jobs(&mut self, most: u32) -> Result<u32> {
        let select =
            "SELECT count(*) FROM (SELECT 1 FROM jobs WHERE state <> 'done' AND state = 'waiting' LIMIT $1) AS waiting";
        small(query!(self, query_scalar, fetch_one, select, most)?)
    }

    /// Lets a queue in PostgreSQL add its job in this transaction.
    pub fn postgres(&mut self) -> Option<&mut PgConnection> {
        match &mut self.0 {
            Link::Sqlite(_) => None,
            Link::Postgres(link) => Some(link),
        }
    }
}

impl Store {
    pub fn postgres(&self) -> Option<&PgPool> {
        match &self.0 {
            Backend::Sqlite(_) => None,
            Backend::Postgres(schema) => Some(&schema.pool),
        }
    }
}
