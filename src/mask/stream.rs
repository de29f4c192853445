//! Masks output that arrives in pieces, where a secret's label may have come in an earlier one.

use std::sync::LazyLock;

use regex::Regex;

use super::{MASK, Masker};
use crate::text::pattern;

/// More than a key of 16,384 bits has. It bounds what a key that never ends can blank out.
const MAX_KEY_LINES: usize = 256;
/// No label is further than this from its value.
const MAX_CONTEXT_LEN: usize = 200;

static KEY_EDGE: LazyLock<Regex> = LazyLock::new(|| pattern("-----(?:(BEGIN)|END)[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----"));
/// A logger may put a prefix before each line of a key, and quotes around it.
static KEY_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+((?:\\n)?["',]*\s*)$"#));

static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
/// What may come between a key's first line and its body.
static KEY_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[A-Za-z0-9+/=]{20,}|Proc-Type:|DEK-Info:|Version:|Comment:|^\W*$"));

pub struct StreamMasker<'a> {
    masker: &'a Masker,
    /// The end of the last piece.
    context: String,
    /// How many more lines are taken for a private key's.
    key_lines_left: usize,
}

impl<'a> StreamMasker<'a> {
    pub fn new(masker: &'a Masker) -> Self {
        Self { masker, context: String::new(), key_lines_left: 0 }
    }

    pub fn mask(&mut self, piece: &str) -> String {
        // Colours may stand between a label and its value, so a piece with a secret in it loses them.
        let plain = piece.contains('\x1b').then(|| COLOUR.replace_all(piece, ""));
        let piece = plain.as_deref().filter(|plain| self.masker.mask(plain) != *plain).unwrap_or(piece);
        if self.key_lines_left == 0 && !piece.contains("PRIVATE KEY") {
            return self.mask_in_context(piece);
        }
        piece.split_inclusive('\n').map(|line| self.mask_line(line)).collect()
    }

    fn mask_line(&mut self, line: &str) -> String {
        // Source code and messages mention the first line too.
        if self.key_lines_left == MAX_KEY_LINES && !KEY_START.is_match(line) {
            self.key_lines_left = 0;
        }
        let was_in_key = self.key_lines_left > 0;
        let edge = KEY_EDGE.captures_iter(line).last();
        self.key_lines_left = match &edge {
            Some(edge) if edge.get(1).is_some() => MAX_KEY_LINES,
            Some(_) => 0,
            None => self.key_lines_left.saturating_sub(1),
        };
        match edge {
            None if was_in_key => self.masker.mask(&KEY_LINE.replace_all(line, format!("{MASK}$1"))),
            None => self.mask_in_context(line),
            Some(edge) if was_in_key && edge.get(1).is_none() => {
                format!("{MASK}{}", self.masker.mask(&line[edge.get_match().end()..]))
            }
            Some(_) => {
                let text = line.trim_end();
                self.masker.mask(text) + &line[text.len()..]
            }
        }
    }

    fn mask_in_context(&mut self, piece: &str) -> String {
        let both = self.masker.mask(&[&self.context, piece].concat());
        let masked =
            both.strip_prefix(&self.masker.mask(&self.context)).map_or_else(|| self.masker.mask(piece), String::from);
        self.context = piece[piece.ceil_char_boundary(piece.len().saturating_sub(MAX_CONTEXT_LEN))..].into();
        masked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn streamed(pieces: &[&str]) -> String {
        let masker = Masker::default();
        let mut stream = StreamMasker::new(&masker);
        pieces.iter().map(|piece| stream.mask(piece)).collect()
    }

    #[test]
    fn a_key_is_masked_however_it_is_split() {
        let edge = |word| format!("db | -----{word} EC PRIVATE KEY-----\n");
        let lines =
            ["before\n", &edge("BEGIN"), "db | MHcCAQEEIBq7Zk81QpLmW3xY\n", "db | v9Tb==\n", &edge("END"), "after\n"];
        let masked = "before\ndb | [secret]\ndb | [secret]\ndb | [secret]\n[secret]\nafter\n";
        assert_eq!([streamed(&lines), streamed(&[&lines.concat()])], [masked, masked]);
    }

    #[test]
    fn a_key_that_never_ends_does_not_blank_the_rest() {
        let log = format!("expected -----BEGIN {}-----\n{}", "PRIVATE KEY", "2 tests passed\n".repeat(300));
        assert_eq!(streamed(&[&log]).matches("2 tests passed\n").count(), 300);
        let cut_off = log.replacen("2 tests", "MHcCAQEEIBq7Zk81QpLmW3xY", 1);
        assert!(streamed(&[&cut_off]).ends_with("2 tests passed\n"));
    }

    #[test]
    fn colours_hide_no_secret() {
        assert_eq!(
            streamed(&["\x1b[1mok\x1b[0m\n", "password: \x1b[32m'hunter two'\x1b[39m\n"]),
            "\x1b[1mok\x1b[0m\npassword: '[secret]'\n"
        );
    }

    #[test]
    fn a_label_holds_for_the_next_piece() {
        assert_eq!(
            streamed(&["[\n  \"--password\",\n", "  \"hunter two\"\n]"]),
            "[\n  \"--password\",\n  \"[secret]\"\n]"
        );
    }
}
