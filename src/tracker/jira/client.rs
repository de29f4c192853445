//! Who calls which Jira.

use anyhow::{Context, Result};
use reqwest::RequestBuilder;
use serde_json::Value;

use crate::ci::variable;
use crate::exec::DryRun;
use crate::http::{self, Reply, Rest, Service, ServiceError, Timing};
use crate::project::config;

/// The address comes from where the token does, so that no change to a repository can send the token elsewhere.
#[derive(Clone, Default)]
pub struct Access {
    url: Option<String>,
    email: Option<String>,
    token: Option<String>,
    timing: Timing,
    dry_run: DryRun,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Edition {
    Cloud,
    #[strum(to_string = "Data Center")]
    DataCenter,
}

pub struct Credentials {
    /// Data Center takes a personal access token alone.
    email: Option<String>,
    token: String,
}

impl Access {
    pub fn from_env(timing: Timing, dry_run: DryRun) -> Self {
        let [url, email, token] = ["JIRA_URL", "JIRA_EMAIL", "JIRA_TOKEN"].map(variable);
        Self { url, email, token, timing, dry_run }
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    pub(super) fn connect(&self) -> Result<Rest<Credentials>> {
        let missing = |name| format!("{} names a Jira project, so the worker needs {name}", config::PATH);
        let url = http::address(self.url.as_deref().with_context(|| missing("JIRA_URL"))?);
        let url = url.context("JIRA_URL is not a URL; it looks like https://acme.atlassian.net")?;
        let token = http::token("JIRA_TOKEN", self.token.as_deref().with_context(|| missing("JIRA_TOKEN"))?)?;
        let credentials = Credentials { email: self.email.as_deref().map(|email| email.trim().into()), token };
        let version = if credentials.edition() == Edition::Cloud { "3" } else { "2" };
        Rest::new(credentials, url, &["rest", "api", version], self.timing, self.dry_run.clone())
    }
}

impl Credentials {
    pub fn edition(&self) -> Edition {
        if self.email.is_some() { Edition::Cloud } else { Edition::DataCenter }
    }
}

impl Service for Credentials {
    const NAME: &'static str = "Jira";

    async fn sign(&self, request: RequestBuilder) -> Result<RequestBuilder, ServiceError> {
        let request = request.header("accept", "application/json");
        Ok(match &self.email {
            Some(email) => request.basic_auth(email, Some(&self.token)),
            None => request.bearer_auth(&self.token),
        })
    }

    /// Those about a field start with its id in backticks.
    fn reasons(reply: &Reply) -> Vec<String> {
        let json = reply.json();
        let general =
            json["errorMessages"].as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from);
        let by_field = json["errors"].as_object().into_iter().flatten();
        general.chain(by_field.map(|(field, why)| format!("`{field}`: {}", why.as_str().unwrap_or_default()))).collect()
    }
}
