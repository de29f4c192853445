//! One spelling for rules and evidence, so that `ReadTimeout`, `read_timeout` and "read timeout" are the same phrase.

/// Lower-case words and the marks that matter in code, each between spaces: `Thread.sleep(5)` is ` thread . sleep ( 5 `.
pub fn spell(text: &str) -> String {
    let bytes = text.as_bytes();
    let mut spelled = String::with_capacity(text.len() * 2);
    spelled.push(' ');
    for (at, &byte) in bytes.iter().enumerate() {
        let is_mark = matches!(byte, b'.' | b'(' | b'@');
        if (!byte.is_ascii_alphanumeric() || starts_word(bytes, at)) && !spelled.ends_with(' ') {
            spelled.push(' ');
        }
        if byte.is_ascii_alphanumeric() || is_mark {
            spelled.push(char::from(byte.to_ascii_lowercase()));
        }
        if is_mark {
            spelled.push(' ');
        }
    }
    if !spelled.ends_with(' ') {
        spelled.push(' ');
    }
    spelled
}

/// Whether camel case, the end of an acronym or the edge of a number puts a break before this byte.
fn starts_word(bytes: &[u8], at: usize) -> bool {
    let Some(before) = at.checked_sub(1).map(|before| bytes[before]) else { return false };
    let lower_follows = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
    before.is_ascii_digit() != bytes[at].is_ascii_digit()
        || bytes[at].is_ascii_uppercase() && (before.is_ascii_lowercase() || lower_follows)
}

#[cfg(test)]
mod tests {
    use super::spell;

    #[test]
    fn naming_styles_are_spelled_alike() {
        for style in ["HTTPReadTimeout", "http_read_timeout", "httpReadTimeout", "HTTP read-timeout!"] {
            assert_eq!(spell(style), " http read timeout ");
        }
        assert_eq!(spell("@Order(2) é"), " @ order ( 2 ");
    }
}
