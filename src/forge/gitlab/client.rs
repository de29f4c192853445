//! Who calls which project's REST API.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use reqwest::RequestBuilder;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::NAME;
use super::people::User;
use super::pipeline::Snapshot;
use super::repository::{Commit, Project};
use crate::exec::DryRun;
use crate::exec::git::{Access, Remote};
use crate::http::{self, Reply, Rest, Service, ServiceError, Timing};

pub struct Client {
    pub rest: Rest<Token>,
    /// The pipeline and the name of the job that this runs in, if it runs in one.
    own_job: Option<(u64, String)>,
    pub(super) project: OnceCell<Project>,
    pub(super) user: OnceCell<User>,
    /// By id. A pipeline is judged as it was when it was last looked up.
    pub(super) snapshots: RefCell<HashMap<u64, Rc<Snapshot>>>,
    pub(super) commits: RefCell<HashMap<String, Commit>>,
}

pub struct Token(String);

impl Client {
    /// `project` is its id or its path, and `api` ends in `/api/v4`.
    pub fn new(api: &str, project: &str, token: &str, timing: Timing, dry_run: DryRun) -> Result<Self> {
        let api = http::address(api).context("GitLab's API address is not a URL; it looks like https://HOST/api/v4")?;
        let project = project.trim().trim_matches('/');
        let is_name = |part: &str| !matches!(part, "" | "." | "..") && !part.contains([':', ' ']);
        ensure!(project.split('/').all(is_name), "`{project}` is no project; give its id, or its path as GROUP/NAME");
        Ok(Self {
            rest: Rest::new(Token(http::token("GITLAB_TOKEN", token)?), api, &["projects", project], timing, dry_run)?,
            own_job: None,
            project: OnceCell::new(),
            user: OnceCell::new(),
            snapshots: RefCell::default(),
            commits: RefCell::default(),
        })
    }

    /// That job does not wait for itself, or for the jobs that wait for it.
    pub fn in_job(self, own_job: Option<(u64, String)>) -> Self {
        Self { own_job, ..self }
    }

    pub(super) fn own_job_in(&self, pipeline: u64) -> Option<&str> {
        self.own_job.as_ref().filter(|(own, _)| *own == pipeline).map(|(_, name)| name.as_str())
    }

    pub(super) async fn remote(&self, url: &str) -> Result<Remote> {
        let Rest { service: Token(token), timing, dry_run, .. } = &self.rest;
        let (user, forge, permission) = ("oauth2", NAME, "the `api` scope and the Developer role");
        let (url, token, dry_run) = (url.into(), token.clone(), dry_run.clone());
        Remote::connect(Access { url, user, token, pause: timing.pause, forge, permission, dry_run }).await
    }
}

impl Service for Token {
    const NAME: &'static str = NAME;

    async fn sign(&self, request: RequestBuilder) -> Result<RequestBuilder, ServiceError> {
        Ok(request.bearer_auth(&self.0))
    }

    fn reasons(reply: &Reply) -> Vec<String> {
        let json = reply.json();
        let said = |name| match &json[name] {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            by_field => Some(by_field.to_string()),
        };
        let advice = (reply.status == 401).then(|| "GITLAB_TOKEN is wrong or has expired".into());
        ["message", "error", "error_description"].into_iter().filter_map(said).chain(advice).collect()
    }
}
