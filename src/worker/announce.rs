//! Hands news to the team's chat, once.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::context::Context;
use super::load::LoadedRun;
use super::plan::day::Alert;
use super::plan::{Applied, news};
use crate::http::Unconfirmed;
use crate::insight::Period;
use crate::notify::{Channel, Item, News, Slack};

impl Context<'_> {
    pub async fn announce_run(&self, run: &LoadedRun, applied: &Applied) -> Result<()> {
        let Some(slack) = self.slack()? else { return Ok(()) };
        let news = news::of_run(&self.facts(run)?, applied, |it| run.owners(&it.failures), &self.repository);
        self.announce(&slack, news.as_slice()).await
    }

    pub async fn announce_day(&self, alerts: &[Alert], week: &Period) -> Result<()> {
        let Some(slack) = self.slack()? else { return Ok(()) };
        let mut urls = BTreeMap::new();
        for issue in alerts.iter().flat_map(|alert| &alert.issue) {
            urls.extend(self.issue_url(&issue.id).await?.map(|url| (issue.id.clone(), url)));
        }
        let week = news::of_week(week, &self.own_issues().await?, &self.repository);
        self.announce(&slack, &[news::of_entries(alerts, &urls, &self.repository), week]).await
    }

    fn slack(&self) -> Result<Option<Slack>> {
        Slack::from_env(self.forge.timing(), &self.worker.dry_run)
    }

    /// One channel's fault does not keep the others from hearing.
    async fn announce(&self, slack: &Slack, all: &[News]) -> Result<()> {
        let mut outcomes = Vec::new();
        for (news, channel) in all.iter().cartesian_product(slack.channels()) {
            let items = news.items.iter().filter(|item| slack.routes(item, channel)).collect();
            outcomes.push(self.tell(channel, news, items).await);
        }
        outcomes.into_iter().collect()
    }

    /// A webhook cannot be asked what it was sent, so that is recorded first. A worker that dies in between loses one
    /// message, and none is ever sent twice.
    async fn tell(&self, channel: &Channel, news: &News, mut items: Vec<&Item>) -> Result<()> {
        let claim = |item: &Item| format!("{} to {}", item.key, channel.name());
        let claimed = self.history.claim(&items.iter().map(|item| claim(item)).unique().collect_vec()).await?;
        items.retain(|item| claimed.contains(&claim(item)));
        if items.is_empty() {
            return Ok(());
        }
        let sent = channel.send(&news.heading, &items).await;
        if sent.as_ref().is_err_and(|error| !error.is::<Unconfirmed>()) {
            self.history.give_up(&claimed).await?;
        }
        sent.map_err(|error| error.context(format!("the message for {} was not sent", channel.name())))
    }
}
