//! The view, laid out for a job summary or a comment.

use itertools::Itertools;

use super::escape::{code, code_block, markdown};
use super::view::{Card, Cut, Decision, View, glyph, status_word};
use crate::judgement::Status;
use crate::quarantine::DEFAULT_PATH;
use crate::release::red_page_url;

pub(super) fn render(view: &View) -> String {
    let mut blocks =
        vec![format!("## flakeward: {}", status_word(view.status)), format!("{}. {}.", view.headline, view.counts)];
    if !view.problems.shown.is_empty() {
        blocks.push("### Problems with the run".into());
        blocks.push(list(&view.problems, |problem| markdown(problem)));
    }
    blocks.extend(view.cards.iter().flat_map(card_blocks));
    if !view.others.shown.is_empty() {
        blocks.extend((!view.cards.is_empty()).then(|| "### Other incidents".into()));
        blocks.push(list(&view.others, |other| {
            format!("**{}** {}: {}", other.action, code(&other.title), markdown(&other.remark))
        }));
    }
    blocks.extend(view.notes.iter().map(|note| format!("Note: {}", markdown(note))));
    blocks.extend((view.status != Status::Green).then(|| match red_page_url() {
        Some(url) => format!("[What this means, and what to do]({url})"),
        None => "What this means, and what to do: run `flakeward red`.".into(),
    }));
    blocks.iter().map(|block| block.trim_end()).join("\n\n") + "\n"
}

pub(super) fn card_blocks(card: &Card) -> Vec<String> {
    let mut blocks = vec![format!("### {}: {}", card.action, code(&card.title)), markdown(&card.facts)];
    blocks.extend(card.cause.iter().map(|cause| format!("**Cause:** {}", markdown(cause))));
    blocks.extend(card.quote.iter().map(|quote| format!("> {}", code(quote))));
    blocks.extend(card.decisions.iter().flat_map(decision_blocks));
    blocks.extend(card.fix.iter().map(|fix| format!("**Fix:** {}", markdown(fix))));
    if !card.entries.shown.is_empty() {
        blocks.push(format!("To paste into `{DEFAULT_PATH}`:"));
        blocks.push(code_block(&card.entries.shown.join("\n")));
        blocks.extend(left_out(&card.entries));
    }
    blocks
}

fn decision_blocks(decision: &Decision) -> [String; 2] {
    let tests = list(&decision.tests, |test| {
        let strip: String = test.outcomes.iter().copied().map(glyph).collect();
        let remark = if test.remark.is_empty() { String::new() } else { format!(" ({})", markdown(&test.remark)) };
        format!("`{strip}` {}{remark}", code(&test.name))
    });
    let blame = decision.history.iter().map(|history| format!("**Blame:** {}", markdown(history)));
    let rest = [
        format!("**Why {}:** {}", decision.action, markdown(&decision.reason)),
        format!("**Next:** {}", decision.next),
    ];
    [tests, blame.chain(rest).join("\\\n")]
}

fn list<T>(cut: &Cut<T>, item: impl Fn(&T) -> String) -> String {
    cut.shown.iter().map(item).chain(left_out(cut)).map(|item| format!("- {item}")).join("\n")
}

fn left_out<T>(cut: &Cut<T>) -> Option<String> {
    (cut.left_out > 0).then(|| format!("and {} more", cut.left_out))
}
