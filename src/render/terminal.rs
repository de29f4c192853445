//! The view, laid out for a terminal or a CI's log.

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::escape::{line, printable};
use super::view::{Card, Cut, Decision, TestLine, View, glyph, status_word};
use crate::judgement::Status;
use crate::policy::Action;
use crate::quarantine::DEFAULT_PATH;
use crate::release::red_page_url;
use crate::report::Outcome;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const CYAN: Style = AnsiColor::Cyan.on_default().bold();

pub(super) fn render(view: &View) -> String {
    let colour = if view.status == Status::Green { GREEN } else { RED };
    let mut lines = vec![
        format!("{}  {}", paint(colour, &status_word(view.status).to_uppercase()), paint(BOLD, &view.headline)),
        paint(DIM, &view.counts),
    ];
    if !view.problems.shown.is_empty() {
        lines.push(String::new());
        lines.extend(view.problems.shown.iter().map(|problem| format!("{}  {}", paint(RED, "PROBLEM"), line(problem))));
        lines.extend(left_out(&view.problems));
    }
    for card in &view.cards {
        lines.push(String::new());
        lines.extend(card_lines(card));
    }
    if !view.others.shown.is_empty() {
        lines.push(String::new());
        let others = view.others.shown.iter();
        lines.extend(
            others.map(|other| format!("{}  {}  {}", badge(other.action), line(&other.title), aside(&other.remark))),
        );
        lines.extend(left_out(&view.others));
    }
    if !view.notes.is_empty() {
        lines.push(String::new());
        lines.extend(view.notes.iter().map(|note| paint(DIM, &format!("note: {note}"))));
    }
    if view.status != Status::Green {
        let place = red_page_url().unwrap_or("run `flakeward red`".into());
        lines.extend([String::new(), paint(DIM, &format!("What this means, and what to do: {place}"))]);
    }
    lines.join("\n") + "\n"
}

fn card_lines(card: &Card) -> Vec<String> {
    let mut lines =
        vec![format!("{}  {}", badge(card.action), paint(BOLD, &card.title)), format!("  {}", paint(DIM, &card.facts))];
    lines.extend(card.cause.iter().map(|cause| row("cause", &line(cause))));
    lines.extend(card.quote.iter().map(|quote| row("", &paint(DIM, &format!("> {quote}")))));
    for decision in &card.decisions {
        lines.extend(decision_lines(decision, card.decisions.len() > 1));
    }
    lines.extend(card.fix.iter().map(|fix| row("fix", &line(fix))));
    if !card.entries.shown.is_empty() {
        lines.push(row("paste", &format!("into {DEFAULT_PATH}:")));
        // Spaces in a test's name matter to the list, so they stay as they are.
        lines.extend(card.entries.shown.iter().map(|entry| row("", &printable(entry))));
        lines.extend(left_out(&card.entries).map(|more| row("", &more)));
    }
    lines
}

fn decision_lines(decision: &Decision, names_its_action: bool) -> Vec<String> {
    let tests = decision.tests.shown.iter().map(test_line).chain(left_out(&decision.tests));
    let mut lines = tests.enumerate().map(|(nth, test)| row(if nth == 0 { "tests" } else { "" }, &test)).collect_vec();
    lines.extend(decision.history.iter().map(|history| row("blame", &line(history))));
    let action = if names_its_action { format!("{}: ", decision.action) } else { String::new() };
    lines.push(row("why", &line(&format!("{action}{}", decision.reason))));
    lines.push(row("next", decision.next));
    lines
}

fn test_line(test: &TestLine) -> String {
    let mark = |&outcome: &Outcome| {
        let style = match outcome {
            Outcome::Failed => RED,
            Outcome::Flaky => YELLOW,
            Outcome::Passed | Outcome::Skipped => DIM,
        };
        format!("{style}{}{style:#}", glyph(outcome))
    };
    let remark = if test.remark.is_empty() { String::new() } else { format!("  {}", aside(&test.remark)) };
    format!("{} {}{remark}", test.outcomes.iter().map(mark).join(""), line(&test.name))
}

fn row(label: &str, text: &str) -> String {
    format!("  {DIM}{label:<6}{DIM:#} {text}")
}

fn aside(remark: &str) -> String {
    paint(DIM, &format!("({remark})"))
}

fn left_out<T>(cut: &Cut<T>) -> Option<String> {
    (cut.left_out > 0).then(|| paint(DIM, &format!("and {} more (--all shows them)", cut.left_out)))
}

fn badge(action: Action) -> String {
    let style = match action {
        Action::Block => RED,
        Action::Ask => YELLOW,
        Action::Quarantine => CYAN,
        Action::Ignore => GREEN,
    };
    paint(style, &action.to_string().to_uppercase())
}

fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", line(text))
}
