//! Reading, clipping and wording text.

use std::path::Path;

/// Reads a file as UTF-8, or as what its byte-order mark says.
pub fn read(path: &Path) -> std::io::Result<String> {
    Ok(decode(&std::fs::read(path)?))
}

pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// At most `limit` bytes of `text`, with a mark where it was cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()))])
}

/// Like [`clip`], but keeps both ends: a trace has its error at one and its root cause at the other.
pub fn clip_middle(text: &str, limit: usize) -> String {
    const GAP: &str = "\n…\n";
    if text.len() <= limit {
        return text.to_owned();
    }
    let half = limit.saturating_sub(GAP.len()) / 2;
    [&text[..text.floor_char_boundary(half)], GAP, &text[text.ceil_char_boundary(text.len() - half)..]].concat()
}

/// "1 test", "2 tests".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Compiles a regular expression that is written in flakeward's own source.
pub(crate) fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a built-in pattern compiles")
}

/// "0.9%", "14%".
pub fn percent(share: f64) -> String {
    format!("{:.*}%", usize::from(share < 0.0995), share * 100.0)
}

pub fn short_commit(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(10)]
}
