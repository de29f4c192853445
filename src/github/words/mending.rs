//! What is said of a reproduced flake, and of its fix.

use itertools::Itertools;

use super::LONGEST_NAME;
use super::issue::commit;
use crate::fix::Proposal;
use crate::github::api::Repository;
use crate::history::Reproduction;
use crate::render::escape::{code, code_block, markdown};
use crate::text::clip;

const LONGEST_TEXT: usize = 4_000;

pub fn reproduced(test: &str, found: &Reproduction, sha: &str, repository: &Repository) -> String {
    format!(
        "{} can be reproduced at {}. {}\n\n{}",
        code(&clip(test, LONGEST_NAME)),
        commit(sha, repository),
        markdown(&clip(&found.sentence, LONGEST_TEXT)),
        code_block(&clip(&found.command, LONGEST_TEXT))
    )
}

/// An incident may span other tests too, so its issue is linked and left for a person to close.
pub fn pull(proposal: &Proposal, issues: &[u32], leaves_quarantine: bool) -> String {
    let Proposal { test, verdict, setting, command, before, passes, .. } = proposal;
    let text = |text: &str| markdown(&clip(text, LONGEST_TEXT));
    let blocks = [
        Some(format!("{} is flaky: {}. {}", code(&clip(test, LONGEST_NAME)), verdict.cause, text(&verdict.evidence))),
        Some(format!(
            "| Runs {} | Failed |\n|---|---|\n| Before | {before} |\n| With this change | 0 of {passes} runs |",
            text(setting)
        )),
        Some(code_block(&clip(command, LONGEST_TEXT)).trim_end().into()),
        leaves_quarantine.then(|| "This also takes the test out of quarantine.".into()),
        (!issues.is_empty()).then(|| format!("For {}.", issues.iter().map(|number| format!("#{number}")).join(", "))),
        Some(
            "An agent wrote this change. flakeward compared the assertions and counted the passes, but it cannot tell \
             whether the test still means the same. Please review that."
                .into(),
        ),
    ];
    blocks.into_iter().flatten().join("\n\n") + "\n"
}
