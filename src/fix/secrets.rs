//! The variables that the agent and the tests do not get.

use std::ffi::OsString;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// The credentials of forges, CI systems and trackers, the files through which a step commands its job, flakeward's own secrets, and whatever would
/// point git at the user's repository.
static FROM_EVERYONE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^(?: \w*(?:GITHUB|GH_|ACTIONS_|GITLAB|GLAB_|GITEA|FORGEJO|BITBUCKET|JIRA|ATLASSIAN|SLACK|DEVOPS|BUILDKITE|JENKINS
                |AZDO|VSTS|VSSCONNECTION|CODEBERG|GERRIT|CONFLUENCE|YOUTRACK|REDMINE|ASANA|TRELLO|SHORTCUT|BUGZILLA)
                \w*(?:TOKEN|PAT(?:\b|_)|KEY|SECRET|PASS|WEBHOOK|AUTH(?:\b|_|ORIZATION)|CREDENTIAL)\w*
        | (?:\w+_)?(?:PAT|PERSONAL_ACCESS_TOKEN|PRIVATE_TOKEN)
        | (?:GIT|BB|REPO|SCM|VCS|CI|GL|CIRCLE|SYSTEM|VSS|AZP|ADO|LINEAR)_\w*(?:TOKEN|JWT|PASSWORD|PAT\b|API_KEY)\w* | GITHUB_(?:ENV|PATH|OUTPUT|STATE|STEP_SUMMARY)
        | FLAKEWARD_\w*(?:TOKEN|KEY|SECRET|DB)\w* | GIT_(?:DIR|WORK_TREE|INDEX_FILE|ASKPASS|CONFIG_(?:COUNT|PARAMETERS|(?:KEY|VALUE)_\d+)) )$",
    )
});
/// GitHub's, GitLab's and Atlassian's, under whatever name.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"gh[pousr]_[\w.-]{20,}|github_pat_\w{20,}|\bgl(?:pat|cbt|dt|rt|ptt|oas)-[\w.-]{20,}|\bAT[AC]TT[\w=-]{20,}")
});
static MODEL_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (?:OPENAI|ANTHROPIC|CLAUDE|CODEX|CURSOR|GEMINI|GOOGLE_API|MISTRAL|GROQ|OPENROUTER|DEEPSEEK|XAI|COHERE|BEDROCK|LLM|AGENT)
          \w*(?:KEY|TOKEN) | TOKEN_BEDROCK",
    )
});

/// Shorter values are in other variables by chance.
const MIN_SECRET_LEN: usize = 12;

pub struct Withheld {
    pub from_agent: Vec<OsString>,
    pub from_tests: Vec<OsString>,
}

impl Withheld {
    /// `also` names further variables that are for the agent alone.
    pub fn from_env(also: &[OsString]) -> Self {
        // Otherwise any child could read them in /proc, as flakeward's own environment.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);

        let from_agent = with_copies(|name, value| FROM_EVERYONE.is_match(name) || TOKEN.is_match(value));
        let keys = with_copies(|name, _| MODEL_KEY.is_match(name) || also.iter().any(|listed| listed == name));
        Self { from_tests: [&from_agent[..], &keys].concat(), from_agent }
    }
}

/// The variables that `is_secret` picks, and any other that holds the value of one.
fn with_copies(is_secret: impl Fn(&str, &str) -> bool) -> Vec<OsString> {
    let all = || std::env::vars_os().map(|(name, value)| (name, value.to_string_lossy().trim().to_owned()));
    let secrets: Vec<_> = all().filter(|(name, value)| is_secret(&name.to_string_lossy(), value)).collect();
    let is_telling = |secret: &str| secret.len() >= MIN_SECRET_LEN && !std::path::Path::new(secret).exists();
    let holds = |name: &OsString, value: &str| {
        secrets.iter().any(|(its_name, secret)| its_name == name || is_telling(secret) && value.contains(secret))
    };
    all().filter(|(name, value)| holds(name, value)).map(|(name, _)| name).collect()
}
