//! A document as the wiki markup that Jira Data Center takes.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::document::text_of;
use crate::text::pattern;

pub const FENCE: &str = "{noformat}";

pub fn from_document(document: &Value) -> String {
    children(document).map(block).join("\n\n")
}

fn children(node: &Value) -> impl Iterator<Item = &Value> {
    node["content"].as_array().into_iter().flatten()
}

fn block(node: &Value) -> String {
    // Jira finds a mention in the raw text, wherever it stands.
    static ACTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(\{)(noformat)|(\[)(~)"));
    match node["type"].as_str().unwrap_or_default() {
        "codeBlock" => format!("{FENCE}\n{}\n{FENCE}", ACTS.replace_all(&text_of(node), "$1$3\u{200b}$2$4")),
        "heading" => format!("h{}. {}", node["attrs"]["level"], line(node)),
        "bulletList" => children(node).map(|item| format!("* {}", children(item).map(block).join("\n"))).join("\n"),
        "table" => children(node).map(row).join("\n"),
        _ => line(node),
    }
}

fn row(node: &Value) -> String {
    let bar = if node["content"][0]["type"] == "tableHeader" { "||" } else { "|" };
    format!("{bar} {} {bar}", children(node).map(|cell| children(cell).map(line).join(" ")).join(&format!(" {bar} ")))
}

fn line(node: &Value) -> String {
    let styled = |text: String, mark: &Value| match mark["type"].as_str().unwrap_or_default() {
        "code" => format!("{{{{{text}}}}}"),
        "strong" => format!("*{text}*"),
        "em" => format!("_{text}_"),
        _ => format!("[{text}|{}]", mark["attrs"]["href"].as_str().unwrap_or_default()),
    };
    children(node)
        .map(|text| text["marks"].as_array().into_iter().flatten().fold(escaped(&text_of(text)), styled))
        .collect()
}

/// A backslash cannot be escaped with another, as two break the line. An entity works for every character.
fn escaped(text: &str) -> String {
    let entity = |c: char| if "\\{}[]|*_-+^~?!#&".contains(c) { format!("&#{};", u32::from(c)) } else { c.into() };
    text.replace("://", ":/\u{200b}/").chars().map(entity).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::escape::{code, code_block, markdown};
    use crate::tracker::jira::document::from_markdown;

    #[test]
    fn a_tests_text_closes_no_block_and_mentions_nobody() {
        let text = "{NoFormat}[~boss] !a.png!";
        let written = format!(
            "## Title\n\n- {} **b**\n\n{}\n\n{}\n| A |\n|---|\n| [run](http://a/1) |",
            code(text),
            markdown(text),
            code_block(text)
        );
        let escaped = "&#123;NoFormat&#125;&#91;&#126;boss&#93; &#33;a.png&#33;";
        assert_eq!(
            from_document(&from_markdown(&written)).replace('\u{200b}', "^"),
            format!(
                "h3. Title\n\n* {{{{{escaped}}}}} *b*\n\n{escaped}\n\n{FENCE}\n{{^NoFormat}}[^~boss] !a.png!\n{FENCE}\n\n|| A ||\n| [run|http://a/1] |"
            )
        );
    }
}
