//! Small pieces that several pages have.

use askama::Template;
use askama::filters::HtmlSafe;
use reqwest::Url;

use super::frame::{Frame, encoded};
use super::words::Moment;
use crate::ci::variable;
use crate::server::overview::{Finding, TestView};
use crate::text::short_commit;

/// Plain text where there is nowhere to go.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"{% if let Some(url) = url %}<a href="{{ url }}">{{ text }}</a>{% else %}{{ text }}{% endif %}"#
)]
pub struct Link {
    text: String,
    url: Option<Url>,
}

impl Link {
    /// Addresses come from lists and uploads, and only the web's are followed.
    pub fn new(text: impl Into<String>, url: Option<&str>) -> Self {
        let url = url.and_then(|url| Url::parse(url).ok()).filter(|url| matches!(url.scheme(), "http" | "https"));
        Self { text: text.into(), url }
    }
}

#[derive(Template)]
#[template(path = "widgets/copy.html")]
pub struct Copyable {
    /// What it is, for those who hear only the button.
    pub what: &'static str,
    pub text: String,
}

#[derive(Template)]
#[template(path = "widgets/test.html")]
pub struct TestLink {
    id: String,
    url: String,
    /// Only where it has a namesake.
    place: Option<String>,
}

#[derive(Template)]
#[template(path = "widgets/finding.html")]
pub struct Experiment<'a> {
    found: &'a Finding,
    command: Copyable,
}

impl<'a> Experiment<'a> {
    pub fn of(found: &'a Finding) -> Self {
        Self { found, command: Copyable { what: "the command", text: found.shown.command.clone() } }
    }
}

#[derive(Template)]
#[template(path = "widgets/pager.html")]
pub struct Pager {
    first: usize,
    last: usize,
    pub total: usize,
    earlier: Option<String>,
    later: Option<String>,
}

impl HtmlSafe for Link {}
impl HtmlSafe for Copyable {}
impl HtmlSafe for TestLink {}
impl HtmlSafe for Experiment<'_> {}
impl HtmlSafe for Pager {}

impl Frame {
    /// A page past the end is the last one, as a list shrinks while it is worked through.
    pub fn paged<T>(&self, all: Vec<T>, size: usize) -> (Vec<T>, Pager) {
        let (total, pages) = (all.len(), all.len().div_ceil(size).max(1));
        let page = self.visit.page.min(pages);
        let pager = Pager {
            first: (page - 1) * size + 1,
            last: total.min(page * size),
            total,
            earlier: (page > 1).then(|| self.with("page", page - 1)),
            later: (page < pages).then(|| self.with("page", page + 1)),
        };
        (all.into_iter().skip((page - 1) * size).take(size).collect(), pager)
    }

    pub fn test_link(&self, view: &TestView) -> TestLink {
        TestLink { id: view.test.id().into(), url: self.test(view), place: view.has_namesake.then(|| view.place()) }
    }

    pub fn commit(&self, commit: &str) -> Link {
        Link::new(short_commit(commit), self.site.as_ref().map(|site| site.commit_url(&encoded(commit))).as_deref())
    }

    pub fn pull(&self, number: &u32) -> Link {
        match self.site.as_ref().map(|site| site.pull(*number)) {
            Some(pull) => Link::new(pull.name, Some(&pull.url)),
            None => Link::new(format!("#{number}"), None),
        }
    }

    /// An address, an issue's number on the forge, or a key in the Jira that the server knows.
    pub fn ticket(&self, ticket: &str) -> Link {
        let on_forge = self.site.as_ref().and_then(|site| Some(site.issue_url(site.issue_number(ticket)?)));
        let is_key = ticket.split_once('-').is_some_and(|(project, number)| {
            project.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && number.parse::<u32>().is_ok()
        });
        let in_jira = variable("JIRA_URL")
            .filter(|_| is_key)
            .map(|url| format!("{}/browse/{ticket}", url.trim().trim_end_matches('/')));
        Link::new(ticket, on_forge.or(in_jira).as_deref().or(Some(ticket)))
    }
}
