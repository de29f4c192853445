//! What a comment asks for.

use itertools::Itertools;
use strum::IntoEnumIterator;

use crate::render::escape::code;
use crate::text::clip;
use crate::verdict::Cause;

pub const MAX_REASON_LEN: usize = 300;

/// The last field of most is a part of a test's id, which narrows the command; it may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command {
    Accept {
        reason: String,
    },
    Quarantine(String),
    NotFlaky(String),
    Label(Cause, String),
    Renew(String),
    Release(String),
    Explain(String),
    /// With what was wrong, if anything.
    Help(Option<String>),
}

impl Command {
    pub fn test(&self) -> &str {
        match self {
            Self::Accept { .. } | Self::Help(_) => "",
            Self::Quarantine(test)
            | Self::NotFlaky(test)
            | Self::Label(_, test)
            | Self::Renew(test)
            | Self::Release(test)
            | Self::Explain(test) => test,
        }
    }

    /// Only a comment's first words count, so that quoting a command does not give it.
    pub fn parse(comment: &str) -> Option<Self> {
        let (address, rest) = first_word(comment.trim_start().lines().next()?);
        if !address.eq_ignore_ascii_case("/flakeward") {
            return None;
        }
        let (verb, rest) = first_word(rest);
        let test = |text: &str| text.trim_matches('`').to_owned();
        Some(match verb.to_lowercase().as_str() {
            "accept" if rest.is_empty() => {
                Self::Help(Some("`accept` needs a reason, which goes on the record.".into()))
            }
            "accept" => Self::Accept { reason: clip(rest, MAX_REASON_LEN) },
            "quarantine" => Self::Quarantine(test(rest)),
            "not-flaky" => Self::NotFlaky(test(rest)),
            "label" => {
                let (cause, rest) = first_word(rest);
                let unknown = || Self::Help(Some(format!("`label` needs one of {}.", Cause::iter().join(", "))));
                cause
                    .replace(['_', '-', '`'], "")
                    .parse()
                    .map_or_else(|_| unknown(), |cause| Self::Label(cause, test(rest)))
            }
            "renew" => Self::Renew(test(rest)),
            "release" => Self::Release(test(rest)),
            "explain" => Self::Explain(test(rest)),
            "" | "help" => Self::Help(None),
            _ => Self::Help(Some(format!("There is no command {}.", code(&clip(verb, 40))))),
        })
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    (word, rest.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_read_as_people_type_it() {
        let label = Command::Label(Cause::AsyncTiming, "Cart.adds".into());
        assert_eq!(Command::parse("\r\n /Flakeward  LABEL async_timing `Cart.adds`\r\nthanks"), Some(label));
        assert_eq!(
            Command::parse("/flakeward accept the vendor is down"),
            Some(Command::Accept { reason: "the vendor is down".into() })
        );
        for incomplete in ["/flakeward accept", "/flakeward label Gremlins", "/flakeward merge"] {
            assert!(matches!(Command::parse(incomplete), Some(Command::Help(Some(_)))), "{incomplete}");
        }
    }

    #[test]
    fn a_quoted_command_is_none() {
        for quoted in ["> /flakeward release", "try\n/flakeward release", "```\n/flakeward release", "/flakewards", ""]
        {
            assert_eq!(Command::parse(quoted), None, "{quoted}");
        }
    }
}
