//! The worker's daily round.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use jiff::SignedDuration;
use jiff::tz::Offset;

use super::context::Context;
use super::plan::{Applied, day};
use super::settings::Settings;
use super::{Worker, messages};
use crate::calendar::days_after;
use crate::insight::monday;
use crate::store::Forks;
use crate::triage::{read_period, track_record};

impl Worker {
    /// Goes through the quarantine list, and gives the digest of the last whole week.
    pub async fn sync(&self) -> Result<String> {
        let mut context = Context::open(self).await?;
        let Settings { project, config, .. } = context.default_settings().await?;
        context.load_history(&project.policy).await?;
        context.history.keep_entries(&project.list, context.today());
        context.history.save("Record the quarantine list").await?;

        let record = track_record(&context.history.store, &project.list, context.now).await?;
        let mut issues = BTreeMap::new();
        for ticket in project.list.entries().iter().map(|entry| entry.ticket.as_str()).unique() {
            issues.extend(context.issue(ticket).await?.map(|issue| (ticket, issue)));
        }
        let monday = monday(context.now);
        let [start, end] = [days_after(monday, -7), monday].map(|day| Offset::UTC.to_timestamp(day.into()));
        let week = start?..=end? - SignedDuration::from_millis(1);
        let week = read_period(&mut context.history.store.read().await?, week, &project.known, Forks::LeftOut).await?;

        let alerts = day::alerts(&project.list, &record, &issues, context.today());
        let digest = messages::digest::text(&week, &alerts, &context.repository);
        let effects = day::plan(&alerts, &digest, !week.runs.is_empty(), config.observe);
        context.apply(effects, &mut [], &mut Applied::default()).await?;
        if !config.observe {
            context.announce_day(&alerts, &week).await?;
        }
        Ok(digest)
    }
}
