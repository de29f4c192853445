//! Tries the services that the worker would write to, and writes nothing.

use anyhow::{Result, ensure};

use crate::exec::DryRun;
use crate::forge::gitlab;
use crate::http::Timing;
use crate::notify::Slack;
use crate::project::Config;
use crate::text::count;
use crate::tracker::jira::{Access, Jira};

/// One result for each service that the settings or the environment name.
pub async fn examine(config: &Config, gitlab: Option<Result<gitlab::Client>>) -> Vec<(&'static str, Result<String>)> {
    let mut results = Vec::new();
    if let Some(client) = gitlab {
        results.push(("gitlab", async { forge(&client?, config).await }.await));
    }
    let access = Access::from_env(Timing::default(), DryRun::default());
    if config.jira.project.is_some() && !access.has_token() {
        results.push(("jira", Ok("not asked: JIRA_TOKEN is not set here, and the worker needs it".into())));
    } else if let Some(jira) = Jira::new(&access, &config.jira, None).transpose() {
        results.push(("jira", async { jira?.examine().await }.await));
    }
    if let Some(slack) = Slack::from_env(Timing::default(), &DryRun::default()).transpose() {
        results.push(("slack", async { chat(&slack?).await }.await));
    }
    results
}

async fn forge(client: &gitlab::Client, config: &Config) -> Result<String> {
    let rights = client.examine().await?;
    let is_enforced = client.project().await?.only_allow_merge_if_pipeline_succeeds != Some(false);
    ensure!(config.observe || is_enforced, "a red pipeline blocks no merge: turn on \"Pipelines must succeed\"");
    Ok(rights)
}

async fn chat(slack: &Slack) -> Result<String> {
    for channel in slack.channels() {
        channel.examine().await.map_err(|error| error.context(format!("the webhook for {}", channel.name())))?;
    }
    Ok(format!("{} answered, and nothing was posted", count(slack.channels().len(), "webhook")))
}
