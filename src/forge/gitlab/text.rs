//! Keeps what flakeward posts from acting on GitLab.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::text::pattern;

/// A line that starts with `/` may be a quick action, which runs with the token's rights. GitLab drops carriage returns
/// before it looks, and its older versions look inside a code block with a long fence.
pub fn without_actions(markdown: &str) -> String {
    let indented = |line: &str| if line.starts_with('/') { format!(" {line}") } else { line.into() };
    markdown.replace('\r', "").split('\n').map(indented).join("\n")
}

/// A merge request's description closes the issues that it says it fixes, even where a code block says so.
pub fn without_closing(markdown: &str) -> String {
    static CLOSES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)\b((?:clos|fix|resolv|implement)\w*)(:? +(?:issues? +)?\S*(?:#|/|-)\d)"));
    CLOSES.replace_all(&without_actions(markdown), "$1\u{200b}$2").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_line_is_a_quick_action_and_no_test_closes_an_issue() {
        assert_eq!(without_actions("/close\na/b\n\r/MERGE\r\n"), " /close\na/b\n /MERGE\n");
        let text = "cart Fixes #12 | closes: issue acme/shop#3 | fix the total. See #4.";
        assert_eq!(
            without_closing(text).replace('\u{200b}', "^"),
            "cart Fixes^ #12 | closes^: issue acme/shop#3 | fix the total. See #4."
        );
    }
}
