//! Whether a pasted failure is new.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;

use crate::report::Failure;
use crate::triage::{Match, match_failure};
use crate::workspace::Workspace;

pub(super) const MAX_TRACE_LEN: u64 = 1 << 20;

/// Without a file, it is read from standard input.
pub async fn match_pasted(workspace: &Workspace, file: Option<&Path>, now: Timestamp) -> Result<Match> {
    let project = workspace.project()?;
    let failure = Failure { trace: pasted(file)?, ..Failure::default() };
    workspace
        .read_history(async |store| {
            match_failure(&mut store.read().await?, &failure, &project.known, &project.masker, now).await
        })
        .await
}

fn pasted(file: Option<&Path>) -> Result<String> {
    let (name, input): (_, Box<dyn Read>) = match file.filter(|path| path.as_os_str() != "-") {
        Some(path) => (
            path.display().to_string(),
            Box::new(std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?),
        ),
        None => ("standard input".into(), Box::new(std::io::stdin())),
    };
    let mut bytes = Vec::new();
    input.take(MAX_TRACE_LEN + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
    ensure!(bytes.len() as u64 <= MAX_TRACE_LEN, "{name} is over 1 MiB: give one failure, not a whole log");
    let text = crate::text::decode(&bytes);
    ensure!(!text.trim().is_empty(), "{name} is empty: give a failure's message and trace");
    Ok(without_colour(&text))
}

/// As a report would have it, where it was copied from a terminal.
pub fn without_colour(text: &str) -> String {
    text.lines().map(|line| strip_ansi_escapes::strip_str(line.replace('\t', "    "))).join("\n")
}
