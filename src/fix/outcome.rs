//! How an attempt at a fix ended.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::fingerprint::Fingerprint;
use crate::quarantine::{Entry, Failures, List};
use crate::render::{Page, json};
use crate::results::Count;
use crate::store::format;
use crate::text::clip;
use crate::verdict::Verdict;

/// It is filled in as the work goes on, so that an interrupted attempt can still say how far it got.
#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub schema: u32,
    pub test: String,
    pub fixed: bool,
    pub branch: Option<String>,
    /// In a row, with the last patch.
    pub passes: u32,
    pub reason: String,
    /// How often it failed without a patch, and the command that ran it then.
    pub before: Option<Count>,
    pub command: Option<String>,
    pub verdict: Option<json::Verdict>,
    pub fix_pattern: Option<String>,
    /// The breakages that the unpatched test caught.
    pub canaries: Vec<String>,
    /// Why each patch was refused.
    pub refused: Vec<String>,
    pub diff: Option<String>,
    pub pull_request: Option<u32>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub proposal: Option<Proposal>,
}

/// A proven fix, with all that its pull request needs. Whoever reads one from a file checks it again.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    pub test: String,
    pub fingerprints: Vec<Fingerprint>,
    #[serde(with = "format::verdict")]
    pub verdict: Verdict,
    /// The commit that was fixed.
    pub parent: String,
    /// The new text by path; null deletes the file. The quarantine list is not among them.
    pub files: BTreeMap<String, Option<String>>,
    /// Such as "in the time zone Asia/Tokyo".
    pub setting: String,
    pub command: String,
    pub before: Count,
    pub passes: u32,
}

impl Proposal {
    /// Without flakeward's prefix.
    pub fn branch_for(test: &str) -> String {
        let words = test.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        let slug = words.collect::<Vec<_>>().join("-");
        // The hash keeps apart the tests whose names differ only in what the slug leaves out.
        let hash = xxhash_rust::xxh3::xxh3_64(test.as_bytes()) >> 48;
        format!("fix-{}-{hash:04x}", &slug[slug.len().saturating_sub(60)..])
    }

    pub fn subject(&self) -> String {
        clip(&format!("Fix the flaky test {}", crate::render::escape::line(&self.test)), 200)
    }

    pub fn message(&self) -> String {
        let Self { verdict, setting, before, passes, .. } = self;
        format!(
            "{}\n\nCause: {}.\nWithout this change it failed {before} {setting}.\nWith it, it passed {passes} times in a row.\n",
            self.subject(),
            verdict.cause
        )
    }

    /// The entries that this fix makes needless: those for this very test, and for no failure but the fixed ones.
    pub fn settled<'a>(&self, list: &'a List) -> Vec<&'a Entry> {
        let lines = list.lines_for(&self.test);
        let is_fixed = |listed: &String| self.fingerprints.iter().any(|it| it.as_str().eq_ignore_ascii_case(listed));
        let is_settled = |entry: &&Entry| match &entry.failures {
            Failures::Any => true,
            Failures::Fingerprints(listed) => listed.iter().all(is_fixed),
        };
        list.entries().iter().filter(|entry| lines.contains(&entry.line)).filter(is_settled).collect()
    }

    /// `None` when the list stays as it is.
    pub fn unlisted(&self, list: &List) -> Option<List> {
        let lines: Vec<_> = self.settled(list).iter().map(|entry| entry.line).collect();
        (!lines.is_empty()).then(|| list.without(&lines))
    }
}

impl Outcome {
    pub fn page(&self) -> Page {
        let mut page = Page::default().sentence(format!("{}: {}", self.test, self.reason));
        if let Some(verdict) = &self.verdict {
            let json::Verdict { cause, confidence, evidence, suggested_fix, .. } = verdict;
            page = page.sentence(format!("Diagnosis: {cause} ({confidence:.2}). {evidence} {suggested_fix}"));
        }
        page = self.fix_pattern.iter().filter(|_| !self.fixed).fold(page, Page::sentence);
        if let Some((before, command)) = self.before.zip(self.command.as_ref()).filter(|(it, _)| it.failures > 0) {
            page = page.sentence(format!("Without a patch it failed {before} of:")).code(command);
        }
        if self.fixed {
            page = page.sentence("It still catches each of these bugs:").code(self.canaries.join("\n"));
        }
        for (round, reason) in (1..).zip(&self.refused) {
            page = page.sentence(format!("Patch {round} was refused:")).code(reason);
        }
        page = self.diff.iter().fold(page, Page::code);
        let branch = self.branch.iter().map(|branch| format!("The fix is on the branch {branch}."));
        let pull = self.pull_request.iter().map(|number| format!("Pull request {number} proposes it."));
        branch.chain(pull).chain(self.notes.iter().cloned()).fold(page, Page::sentence)
    }
}
