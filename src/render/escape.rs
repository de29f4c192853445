//! Keeps text from tests and models from acting on whatever shows it.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::text::pattern;

/// GitHub obeys `::command` at the start of a line, and it, Azure and TeamCity obey `##name[` anywhere.
static LOG_COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(\s*:)(:)|(#)(#[A-Za-z]*\[)"));

/// Text for a terminal or a CI's log: no control character but newline and tab, and no log command.
pub fn printable(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}');
    let plain: String = text.chars().filter(|&c| matches!(c, '\n' | '\t') || !c.is_control() && !reorders(c)).collect();
    LOG_COMMAND.replace_all(&plain, "$1$3 $2$4").into_owned()
}

/// Like [`printable`], on one line.
pub fn line(text: &str) -> String {
    printable(&text.split_whitespace().join(" "))
}

/// One line of Markdown that shows as written: no markup, link, mention or reference.
pub fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    let line = line(text);
    for (at, c) in line.char_indices() {
        if "\\`*_[]<>|~&!$#".contains(c) || at == 0 && c.is_ascii_punctuation() {
            escaped.push('\\');
        }
        escaped.push(c);
        // GitHub links these after it has read the Markdown, so only a character between them stops it.
        if ["@", "#", ":/", "www"].iter().any(|start| line[..at + c.len_utf8()].ends_with(start)) {
            escaped.push('\u{200b}');
        }
    }
    escaped
}

/// Inline code that its content cannot close.
pub fn code(text: &str) -> String {
    let text = line(text);
    let fence = "`".repeat(longest_backticks(&text) + 1);
    let padding = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A code block that its content cannot close.
pub fn code_block(text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(longest_backticks(&text).max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", text.trim_end())
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log_commands_are_broken_up() {
        assert_eq!(printable("a ##[add-mask]b\n  ::error::c"), "a # #[add-mask]b\n  : :error::c");
        assert_eq!(printable("#\u{7}#vso[task.complete] ###[x]"), "# #vso[task.complete] ## #[x]");
        assert_eq!(printable("\u{1b}[2Jshop::cart"), "[2Jshop::cart");
    }

    #[test]
    fn markdown_stays_text() {
        assert_eq!(
            markdown("<b>@team</b>\n[x](https://a.example)"),
            "\\<b\\>@\u{200b}team\\</b\\> \\[x\\](https:/\u{200b}/a.example)"
        );
        assert_eq!(code("a `b` c"), "`` a `b` c ``");
        assert_eq!(code_block("```\n# title"), "````text\n```\n# title\n````\n");
    }
}
