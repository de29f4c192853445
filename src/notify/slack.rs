//! Slack's incoming webhooks, and the services that take the same payload.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use reqwest::{Method, RequestBuilder, Url};
use serde_json::json;

use super::{Audience, Item, Span};
use crate::ci::variable;
use crate::exec::DryRun;
use crate::http::{self, Reply, Rest, Service, ServiceError, Timing, refusal};
use crate::render::escape;
use crate::text::clip;

pub const VARIABLE: &str = "FLAKEWARD_SLACK_WEBHOOK";

/// In bytes. Discord takes 2,000 characters, and the others more.
const MAX_TEXT_LEN: usize = 1_900;
const MAX_QUOTED_LEN: usize = 160;

pub struct Slack {
    channels: Vec<Channel>,
}

pub struct Channel {
    /// `None` stands for everyone who has no channel of their own.
    owners: Vec<Option<String>>,
    rest: Rest<Webhook>,
}

struct Webhook;

impl Slack {
    /// The variable holds addresses, each after `@owner=` unless it is the common one. `None` where it is not set.
    pub fn from_env(timing: Timing, dry_run: &DryRun) -> Result<Option<Self>> {
        let Some(value) = variable(VARIABLE).filter(|value| !value.trim().is_empty()) else { return Ok(None) };
        let mut routes: Vec<(Url, Vec<Option<String>>)> = Vec::new();
        for (route, place) in value.split([',', ' ', '\t', '\r', '\n']).filter(|route| !route.is_empty()).zip(1..) {
            let (owner, url) = match route.split_once('=').filter(|_| route.starts_with('@')) {
                Some((owner, url)) => (Some(owner.to_lowercase()), url),
                None => (None, route),
            };
            let url = http::address(url)
                .with_context(|| format!("part {place} of {VARIABLE} is neither URL nor @OWNER=URL"))?;
            match routes.iter_mut().find(|(known, _)| *known == url) {
                Some((_, owners)) => owners.push(owner),
                None => routes.push((url, vec![owner])),
            }
        }
        let channel =
            |(url, owners)| Ok(Channel { owners, rest: Rest::new(Webhook, url, &[], timing, dry_run.clone())? });
        Ok(Some(Self { channels: routes.into_iter().map(channel).collect::<Result<_>>()? }))
    }

    pub fn channels(&self) -> &[Channel] {
        &self.channels
    }

    /// Whether `channel` is to hear of `item`.
    pub fn routes(&self, item: &Item, channel: &Channel) -> bool {
        let Audience::Owners(owners) = &item.audience else { return true };
        let is_theirs =
            |channel: &Channel| owners.iter().any(|owner| channel.owners.contains(&Some(owner.to_lowercase())));
        is_theirs(channel) || channel.owners.contains(&None) && !self.channels.iter().any(is_theirs)
    }
}

impl Channel {
    /// Whose it is. Its address is a secret.
    pub fn name(&self) -> &str {
        self.owners.iter().min().and_then(Option::as_deref).unwrap_or("everyone")
    }

    /// One that goes unanswered is not sent again: nothing can tell whether it arrived.
    pub async fn send(&self, heading: &[Span], items: &[&Item]) -> Result<()> {
        let mut text = line(heading);
        for (item, told) in items.iter().zip(0..) {
            let next = format!("\n• {}", line(&item.line));
            if text.len() + next.len() > MAX_TEXT_LEN {
                text += &format!("\nand {} more", items.len() - told);
                break;
            }
            text += &next;
        }
        self.rest.submit(Method::POST, "", json!({ "text": text, "unfurl_links": false })).await.map(drop)
    }

    /// Posts nothing: a live webhook refuses an empty message in other words than a dead one does.
    pub async fn examine(&self) -> Result<()> {
        match self.rest.submit(Method::POST, "", json!({ "text": "" })).await {
            Err(error) if refusal(&error) == Some(400) => {
                ensure!(!format!("{error:#}").contains("invalid_token"), error);
                Ok(())
            }
            sent => sent.map(drop),
        }
    }
}

fn line(spans: &[Span]) -> String {
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    // Mattermost and Discord mention on a bare `@`, and Slack links an address even in code.
    let inert = |text: &str| {
        escaped(text).replace('@', "@\u{200b}").replace("://", ":/\u{200b}/").replace("www.", "www\u{200b}.")
    };
    let span = |span: &Span| match span {
        Span::Words(words) => inert(words),
        Span::Quoted(text) => format!("`{}`", inert(&clip(&escape::line(text), MAX_QUOTED_LEN).replace('`', "'"))),
        Span::Link { label, url } => format!("<{}|{}>", escaped(url).replace('|', "%7C"), inert(label)),
    };
    spans.iter().map(span).join("")
}

impl Service for Webhook {
    const NAME: &'static str = "Slack";

    async fn sign(&self, request: RequestBuilder) -> Result<RequestBuilder, ServiceError> {
        Ok(request)
    }

    /// Slack answers with one word. Another server's page may quote the address.
    fn reasons(reply: &Reply) -> Vec<String> {
        let word = String::from_utf8_lossy(&reply.body).trim().to_owned();
        let is_a_code = (1..40).contains(&word.len()) && word.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        is_a_code.then_some(word).into_iter().collect()
    }

    fn shown(_: &Url) -> &str {
        "to the Slack webhook"
    }
}
