//! A repository's settings, from `.flakeward/config.toml`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use regex::RegexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use wildmatch::WildMatch;

use super::setting;
use crate::runner::{CustomRules, SummaryPattern};

/// Where the settings are, from the repository's root.
pub const PATH: &str = ".flakeward/config.toml";

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// Judge and record, but exit as the test command did.
    pub observe: bool,
    /// The legs of the build matrix, against which the list's cells are checked.
    pub cells: Vec<String>,
    /// Further exit statuses that mean "tests failed". The runner's totals still have to agree with the reports.
    pub failure_exit_codes: Vec<u8>,
    /// Regular expressions for lines that look like a broken run, but that this suite prints on purpose.
    #[serde(deserialize_with = "line_patterns")]
    #[schemars(with = "Vec<String>")]
    pub harmless_log_lines: RegexSet,
    pub runner: RunnerConfig,
    pub evidence: EvidenceConfig,
    /// The worker. On GitLab the table is called `gitlab`.
    #[serde(rename = "github", alias = "gitlab")]
    pub worker: WorkerConfig,
    pub jira: JiraConfig,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct JiraConfig {
    /// The key of the project that gets the tickets, in place of the forge's own issues.
    pub project: Option<String>,
    /// The type of those tickets.
    pub issue_type: String,
    /// Further fields of a new ticket, by id, as Jira's API takes them.
    pub fields: BTreeMap<String, serde_json::Value>,
    /// For each code owner, such as `@acme/cart`, the assignee: an email, an account id or a user name.
    pub assignees: BTreeMap<String, String>,
}

impl Default for JiraConfig {
    fn default() -> Self {
        Self { project: None, issue_type: "Bug".into(), fields: BTreeMap::new(), assignees: BTreeMap::new() }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct WorkerConfig {
    /// Jobs that owe evidence whatever their steps are called, by name, with `*` as a wildcard.
    pub test_jobs: Vec<String>,
    /// Whether to re-run the failed jobs, once, when every failure is `ignore`.
    pub rerun: bool,
    /// The most issues that are opened in 24 hours.
    pub new_issues_a_day: usize,
    /// No quarantine is proposed that would make the list longer than this.
    pub most_quarantined: usize,
}

/// A runner that flakeward does not know.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunnerConfig {
    /// A regular expression for the line with the totals of a runner that flakeward does not know.
    #[schemars(with = "Option<String>")]
    pub summary: Option<SummaryPattern>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct EvidenceConfig {
    /// Whether a classifier is shown the code under test, and what a change did to it.
    pub product_code: bool,
}

impl Default for EvidenceConfig {
    fn default() -> Self {
        Self { product_code: true }
    }
}

impl Default for WorkerConfig {
    fn default() -> Self {
        Self { test_jobs: Vec::new(), rerun: true, new_issues_a_day: 5, most_quarantined: 20 }
    }
}

impl WorkerConfig {
    pub fn lists(&self, job: &str) -> bool {
        self.test_jobs.iter().any(|name| WildMatch::new(name).matches(job))
    }
}

impl Config {
    /// The defaults, when the repository has no such file.
    pub fn load(repo: &Path) -> Result<Self> {
        setting(&repo.join(PATH), Self::parse)
    }

    pub fn log_rules(&self) -> CustomRules<'_> {
        CustomRules { harmless: &self.harmless_log_lines, summary: self.runner.summary.as_ref() }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let config: Self = toml::from_str(text)?;
        ensure!(
            config.failure_exit_codes.iter().all(|code| (1..124).contains(code)),
            "failure-exit-codes must be from 1 to 123: higher ones stand for time-outs, missing commands and signals"
        );
        ensure!(
            !config.harmless_log_lines.is_match(""),
            "a pattern in harmless-log-lines matches every line; narrow it"
        );
        Ok(config)
    }
}

fn line_patterns<'de, D: Deserializer<'de>>(input: D) -> Result<RegexSet, D::Error> {
    RegexSet::new(Vec::<String>::deserialize(input)?).map_err(de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_that_is_misspelt_or_would_blind_the_gate_is_refused() {
        for (text, cause) in [
            ("obsreve = true", "unknown field `obsreve`"),
            ("failure-exit-codes = [8, 137]", "from 1 to 123"),
            ("harmless-log-lines = ['.*']", "every line"),
            ("harmless-log-lines = ['(']", "unclosed group"),
            ("runner.summary = '(?<tests>.) ran'", "needs the groups"),
            ("runner.summary = '(?<failed>.) failed'", "needs the groups"),
            ("runner.summary = '(?<tests>.) (?<failures>.)'", "no group is called `failures`"),
        ] {
            let error = Config::parse(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
