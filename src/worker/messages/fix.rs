//! What is said of a reproduced flake, and of its fix.

use itertools::Itertools;

use super::MAX_NAME_LEN;
use super::issue::commit;
use crate::fix::Proposal;
use crate::forge::Repository;
use crate::history::Reproduction;
use crate::render::escape::{code, code_block, markdown};
use crate::text::clip;

const MAX_TEXT_LEN: usize = 4_000;

pub fn reproduced(test: &str, found: &Reproduction, sha: &str, repository: &Repository) -> String {
    format!(
        "{} can be reproduced at {}. {}{}\n\n{}",
        code(&clip(test, MAX_NAME_LEN)),
        commit(sha, repository),
        markdown(&clip(&found.sentence, MAX_TEXT_LEN)),
        found.cause.map(|cause| format!(" That shows its cause to be {cause}.")).unwrap_or_default(),
        code_block(&clip(&found.command, MAX_TEXT_LEN))
    )
}

/// An incident may span other tests too, so its issue is linked and left for a person to close.
pub fn pull(proposal: &Proposal, issues: &[String], leaves_quarantine: bool) -> String {
    let Proposal { test, verdict, setting, command, before, passes, .. } = proposal;
    let text = |text: &str| markdown(&clip(text, MAX_TEXT_LEN));
    let blocks = [
        Some(format!("{} is flaky: {}. {}", code(&clip(test, MAX_NAME_LEN)), verdict.cause, text(&verdict.evidence))),
        Some(format!(
            "| Runs {} | Failed |\n|---|---|\n| Before | {before} |\n| With this change | 0 of {passes} runs |",
            text(setting)
        )),
        Some(code_block(&clip(command, MAX_TEXT_LEN)).trim_end().into()),
        leaves_quarantine.then(|| "This also takes the test out of quarantine.".into()),
        (!issues.is_empty()).then(|| format!("For {}.", issues.join(", "))),
        Some(
            "An agent wrote this change. flakeward compared the assertions and counted the passes, but it cannot tell \
             whether the test still means the same. Please review that."
                .into(),
        ),
    ];
    blocks.into_iter().flatten().join("\n\n") + "\n"
}
