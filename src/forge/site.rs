//! A repository's pages on its forge.

use std::path::Path;

use anyhow::Result;
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::{PullLink, github, gitlab};
use crate::exec::git::working_copy;
use crate::project::ForgeKind;
use crate::store::Session;

const NOTE: &str = "site";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub forge: ForgeKind,
    /// Of the repository's front page.
    pub url: String,
}

/// What a forge spells in its own way.
#[derive(Debug)]
pub struct Conventions {
    /// These stand between the repository's address and an id or a number.
    pub commit_path: &'static str,
    pub pull_path: &'static str,
    pub issue_path: &'static str,
    /// With a pull request's number after it, a link in Markdown.
    pub pull_prefix: char,
    pub pull_noun: &'static str,
    /// What a person has to do before flakeward can open pull requests.
    pub allow_pulls: &'static str,
    /// How a person has a run judged again.
    pub judge_again: &'static str,
}

impl Site {
    /// From its origin. `None` where nothing shows that to be on GitHub or GitLab.
    pub fn of_working_copy(root: &Path) -> Option<Self> {
        let url = page_of_origin(&working_copy::origin_url(root)?)?;
        let host = url.host_str()?;
        let forge = match ForgeKind::of(root) {
            _ if host.contains("github") => ForgeKind::Github,
            _ if host.contains("gitlab") => ForgeKind::Gitlab,
            ForgeKind::Github if !root.join(".github").is_dir() => return None,
            forge => forge,
        };
        Some(Self { forge, url: url.as_str().trim_end_matches('/').trim_end_matches(".git").into() })
    }

    pub async fn keep(&self, session: &mut Session) -> Result<()> {
        session.set_note(NOTE, self).await
    }

    pub async fn kept(session: &mut Session) -> Result<Option<Self>> {
        session.note(NOTE).await
    }

    pub fn conventions(&self) -> &'static Conventions {
        match self.forge {
            ForgeKind::Github => &github::CONVENTIONS,
            ForgeKind::Gitlab => &gitlab::CONVENTIONS,
        }
    }

    pub fn commit_url(&self, commit: &str) -> String {
        [&self.url, self.conventions().commit_path, commit].concat()
    }

    pub fn issue_url(&self, number: u32) -> String {
        format!("{}{}{number}", self.url, self.conventions().issue_path)
    }

    /// Of the issue that a ticket names, as `#97` or by its address.
    pub fn issue_number(&self, ticket: &str) -> Option<u32> {
        let by_address = || ticket.strip_prefix(&self.url)?.strip_prefix(self.conventions().issue_path);
        ticket.strip_prefix('#').or_else(by_address)?.parse().ok()
    }

    pub fn pull(&self, number: u32) -> PullLink {
        let Conventions { pull_prefix, pull_path, .. } = self.conventions();
        PullLink { number, name: format!("{pull_prefix}{number}"), url: format!("{}{pull_path}{number}", self.url) }
    }
}

/// A CI job's origin often has a token in it.
fn page_of_origin(origin: &str) -> Option<Url> {
    let as_url = if origin.contains("://") {
        origin.into()
    } else {
        format!("ssh://{}", origin.split_once(':').map(|(host, path)| format!("{host}/{path}"))?)
    };
    let url = Url::parse(&as_url).ok()?;
    let start = match url.scheme() {
        "http" | "https" => url.origin().ascii_serialization(),
        _ => format!("https://{}", url.host_str()?),
    };
    Url::parse(&format!("{start}{}", url.path())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_gives_its_page_and_never_its_token() {
        for (origin, page) in [
            ("git@github.com:acme/shop.git", Some("https://github.com/acme/shop.git")),
            ("ssh://git@git.example.com:2222/a/b/c", Some("https://git.example.com/a/b/c")),
            ("https://ci:plum-wombat@git.example.com:8443/a/b?x=y", Some("https://git.example.com:8443/a/b")),
            ("../shop", None),
        ] {
            assert_eq!(page_of_origin(origin).as_ref().map(Url::as_str), page);
        }
    }
}
