//! A new ticket: its fields, its assignee, and whether the project would take it.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use reqwest::Method;
use serde_json::{Value, json};

use super::client::Edition;
use super::{Jira, body};
use crate::forge::IssueId;
use crate::http::refusal;
use crate::project::config;
use crate::tracker::{LABEL, NewIssue};

/// flakeward gives these, or Jira does.
const GIVEN: [&str; 6] = ["project", "issuetype", "summary", "description", "labels", "reporter"];

impl Jira {
    pub(super) async fn create(&self, new: &NewIssue) -> Result<IssueId> {
        let mut fields = json!(self.config.fields);
        let labels = fields["labels"].as_array().cloned().unwrap_or_default().into_iter();
        fields["labels"] = labels.chain([LABEL, &self.label].map(Value::from)).collect();
        fields["project"] = json!({ "key": self.project });
        fields["issuetype"] = json!({ "name": self.config.issue_type });
        fields["summary"] = new.title.as_str().into();
        fields["description"] = body::write(&new.body, self.edition());

        let assignee = self.assignee(&new.owners).await?;
        let mut assigned = fields.clone();
        assignee.iter().for_each(|assignee| assigned["assignee"] = assignee.clone());
        match (self.post(assigned).await, assignee) {
            // The field may be off the screen for new tickets.
            (Err(error), Some(assignee))
                if refusal(&error) == Some(400) && format!("{error:#}").contains("`assignee`") =>
            {
                let id = self.post(fields).await?;
                if let Err(error) = self.rest.submit(Method::PUT, &format!("issue/{id}/assignee"), assignee).await {
                    tracing::warn!("{id} is not assigned: {error:#}");
                }
                Ok(id)
            }
            (made, _) => made,
        }
    }

    async fn post(&self, fields: Value) -> Result<IssueId> {
        let made = match self.rest.write::<Value>(Method::POST, "issue", json!({ "fields": fields })).await {
            Err(error) if refusal(&error) == Some(400) => Err(error.context(format!(
                "Jira takes no ticket like this. In {}, `jira.fields.ID` supplies a field that it requires, and \
                 `jira.project` and `jira.issue-type` say where it goes",
                config::PATH
            ))),
            made => made,
        };
        let key = |made: Value| Some(made["key"].as_str()?.to_owned());
        made?.map_or(Some(format!("{}-0", self.project)), key).map(IssueId).context("Jira did not name the new ticket")
    }

    /// The first owner that the settings name an account for, or that has an account of the same name.
    async fn assignee(&self, owners: &[String]) -> Result<Option<Value>> {
        let set = |owner: &&String| self.config.assignees.iter().find(|(name, _)| name.eq_ignore_ascii_case(owner));
        let set = owners.iter().filter_map(|owner| set(&owner)).map(|(_, account)| (account.clone(), true));
        let alike = crate::project::codeowners::people(owners).into_iter().map(|login| (login, false));
        for (wanted, is_set) in set.chain(alike) {
            let parameter = match self.edition() {
                Edition::Cloud if is_set && !wanted.contains('@') => "accountId",
                Edition::Cloud => "query",
                Edition::DataCenter => "username",
            };
            let query = [("project", self.project.as_str()), (parameter, &wanted)];
            let users: Vec<Value> = match self.rest.query("user/assignable/search", &query).await {
                Err(error) if matches!(refusal(&error), Some(400 | 403 | 404)) => Vec::new(),
                users => users?,
            };
            // Jira matches the start of any name, and hides most people's addresses.
            let is_it = |user: &&Value| {
                let names =
                    ["accountId", "name", "emailAddress", "displayName"].into_iter().filter_map(|it| user[it].as_str());
                let mut names = names.flat_map(|name| [name, name.split('@').next().unwrap_or_default()]);
                is_set && wanted.contains('@') && users.len() == 1
                    || names.any(|name| name.eq_ignore_ascii_case(&wanted))
            };
            if let Ok(user) = users.iter().filter(is_it).exactly_one() {
                let field = self.edition().account_field();
                return Ok(Some(json!({ field: user[field] })));
            }
        }
        Ok(None)
    }

    /// Says who signs in, or what a new ticket would lack. Nothing is written.
    pub async fn examine(&self) -> Result<String> {
        let (account, project, kind) = (self.account().await?, &self.project, &self.config.issue_type);
        let route = format!("issue/createmeta/{project}/issuetypes");
        let kinds = self.paged(&route, &["issueTypes", "values"]).await;
        let kinds =
            kinds.with_context(|| format!("the account cannot make tickets in {project}: check `jira.project`"))?;
        let name = |it: &Value| it["name"].as_str().unwrap_or_default().to_owned();
        let found = kinds.iter().find(|it| name(it).eq_ignore_ascii_case(kind)).and_then(|it| it["id"].as_str());
        let id = found.with_context(|| {
            format!(
                "{project} has no type {kind}: set `jira.issue-type` to one of {}",
                kinds.iter().map(name).join(", ")
            )
        })?;
        let fields = self.paged(&format!("{route}/{id}"), &["fields", "values"]).await?;
        let id = |field: &Value| field["fieldId"].as_str().unwrap_or_default().to_owned();
        let is_given = |field: &Value| GIVEN.contains(&&*id(field)) || self.config.fields.contains_key(&id(field));
        let missing =
            fields.iter().filter(|it| it["required"] == true && it["hasDefaultValue"] != true && !is_given(it));
        let missing = missing.map(|it| format!("{} (`jira.fields.{}`)", name(it), id(it))).join(", ");
        ensure!(missing.is_empty(), "a {kind} in {project} requires {missing}: set that in {}", config::PATH);
        let off_screen =
            ["description", "labels"].into_iter().filter(|&own| fields.iter().all(|it| id(it) != own)).join(" and ");
        ensure!(off_screen.is_empty(), "the screen for a new {kind} in {project} lacks {off_screen}: add that in Jira");
        let who = account.me["displayName"].as_str().unwrap_or_default();
        Ok(format!("{who} can make a {kind} in {project}, on Jira {}", self.edition()))
    }
}
