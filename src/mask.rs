//! Hides secrets before text is stored, printed or sent.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::{Captures, Regex};

use crate::text::pattern;

pub const MASK: &str = "[secret]";

/// Shorter values, such as `true` or `root`, would blank out ordinary words.
const MIN_SECRET_LEN: usize = 6;
const MAX_PLAIN_WORD_LEN: usize = 10;

/// Credentials that can be told by their shape.
static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          -----BEGIN[A-Z\x20]*PRIVATE\x20KEY[A-Z\x20]*----- (?s:.*?) (?:-----END[A-Z\x20]*-----|\z)
        | gh[pousr]_[A-Za-z0-9_.-]{20,} | github_pat_[A-Za-z0-9_]{20,}
        | (?-u:\b) (?:
              (?:glpat|glrt|gldt|xox[a-z]|xapp|pypi|sk)-[A-Za-z0-9_-]{20,}
            | (?:[sr]k_live|[sr]k_test|whsec|npm|hf|gsk|dop_v1|shpat)_[A-Za-z0-9]{16,}
            | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[A-Za-z0-9_-]{30,} | ya29\.[A-Za-z0-9_.-]{20,}
            | SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]+
            | eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{2,}\.[A-Za-z0-9_-]*
        )",
    )
});

/// Credentials that can be told by what stands before them. The one group that matched is the secret.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
          ://[^\s/:@]*: ([^\s/?\#]+ | [^\s/?\#@]*[^\s/?\#@\d][^\s?\#@]*) @
        | :// ([A-Za-z0-9_-]{20,}) @
        | hooks\.slack\.com/services/ ([A-Za-z0-9/]+)
        | (?i-u:authorization) ["'\]\x20]* [:=,] ["'\[\x20]* (?i-u:basic|bearer|token|digest|apikey) \x20 ([A-Za-z0-9._~+/=:-]{6,})
        | (?i-u:bearer) \x20+ ([A-Za-z0-9._~+/=-]{16,})
        | (?i-u:cookie) ["']? :\x20* ["']? ([^\s"'=]+=[^\r\n"']+)
        | (?: (?i-u:--password|--token|--secret|--api-key) \x20+ | \x20(?:-u|--user)\x20[^\s:]+: ) ([^\s-]\S{3,})
        | <(?i-u:password|secret|token|api_?key)> ([^<\r\n]+) </
        # A variable, as a shell or an .env file has it.
        | (?-u:\b) (?:[A-Z0-9]+_)* (?:[A-Z]*(?:SECRET|TOKEN|PASSWORD)|PASS|KEY) (?:_[A-Z0-9]+)* = ([^\s"'$=]\S{3,})
        | (?i-u:password|passwd|passphrase|["';]\x20?pwd|secret|(?:api|access|secret|private|account|signing)[_-]?key)
          (?: \\?["']? \x20* (?::\x20?(?:str|string|String)\x20=|=>|:=|[:=]) \x20* [bru]?
              (?: \\" ([^"\\\r\n]+) | " ((?:[^"\\\r\n]|\\.)+) | ' ((?:[^'\\\r\n]|\\.)+) )
            | = ([^\s"'&;,=][^\s"'&;,]{3,})
            # After a space, a plain word is prose or code: `invalid password: too short`.
            | ["']? \x20* [:=] \x20* ([A-Za-z]*[0-9@!\#%^*+/~][^\s"'&;,]* | [a-z]{12,}(?-u:\b)) )
        # Parsers complain of tokens too, so a bare `token: word` stays.
        | (?i-u:token|credentials?|authorization|[?&]sig|signature) \\?["']? \x20* (?:=>|:=|[:=]) \x20* \\?["']?
          ([A-Za-z0-9._~+/%-]{16,}=*) (?:[^A-Za-z0-9._~+/%(-]|\z)
        "#,
    )
});

#[derive(Debug, Clone, Default)]
pub struct Masker {
    values: Option<AhoCorasick>,
}

impl Masker {
    /// Also hides the value of every environment variable whose name says that it is a secret.
    pub fn from_env() -> Self {
        let variables = std::env::vars_os().filter(|(name, _)| names_a_secret(&name.to_string_lossy()));
        Self::with_values(variables.map(|(_, value)| value.to_string_lossy().into_owned()))
    }

    pub fn with_values(secrets: impl IntoIterator<Item = String>) -> Self {
        // Line by line, because output is often re-wrapped or masked as it streams.
        let lines = |secret: String| secret.lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>();
        let values: Vec<String> =
            secrets.into_iter().flat_map(lines).filter(|line| line.len() >= MIN_SECRET_LEN).collect();
        let searcher = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&values);
        Self { values: (!values.is_empty()).then(|| searcher().expect("an environment is too small to overflow it")) }
    }

    pub fn mask(&self, text: &str) -> String {
        let known = match &self.values {
            Some(values) => without_values(values, text),
            None => text.to_owned(),
        };
        LABELLED.replace_all(&TOKENS.replace_all(&known, MASK), keep_label).into_owned()
    }
}

/// A throw-away password such as `postgres` stays where it is part of a name, like `org.postgresql`: masking it there
/// would give a test another id and fingerprint on each machine.
fn without_values(values: &AhoCorasick, text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    values.replace_all_with(text, &mut masked, |found, value, masked| {
        let is_plain_word = value.len() <= MAX_PLAIN_WORD_LEN && value.bytes().all(|byte| byte.is_ascii_lowercase());
        let joins = |c: char| c.is_alphanumeric() || c == '_';
        let (before, after) = (&text[..found.start()], &text[found.end()..]);
        let is_in_a_name = before.strip_suffix('.').unwrap_or(before).ends_with(joins)
            || after.strip_prefix('.').unwrap_or(after).starts_with(joins);
        masked.push_str(if is_plain_word && is_in_a_name { value } else { MASK });
        true
    });
    masked
}

fn keep_label(found: &Captures) -> String {
    let whole = found.get_match();
    let Some(secret) = found.iter().skip(1).flatten().next() else { return MASK.into() };
    let (before, after) = (secret.start() - whole.start(), secret.end() - whole.start());
    [&whole.as_str()[..before], MASK, &whole.as_str()[after..]].concat()
}

fn names_a_secret(variable: &str) -> bool {
    const ENDINGS: [&str; 8] = ["SECRET", "SECRETS", "TOKEN", "PASSWORD", "PASSWD", "KEY", "CREDENTIAL", "CREDENTIALS"];
    const WORDS: [&str; 6] = ["PASS", "PWD", "PAT", "AUTH", "PASSPHRASE", "DSN"];
    const ABOUT_A_SECRET: [&str; 9] = ["FILE", "PATH", "DIR", "SOCK", "NAME", "USER", "TYPE", "METHOD", "ENABLED"];
    let name = variable.to_ascii_uppercase();
    let words: Vec<&str> = name.split(['_', '-', '.']).collect();
    name != "PWD"
        && !words.last().is_some_and(|last| ABOUT_A_SECRET.contains(last))
        && words.iter().any(|word| WORDS.contains(word) || ENDINGS.iter().any(|ending| word.ends_with(ending)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANDOM: &str = "q7Zk81QpLmW3xYv9Tb2NcR5dHs0JfG4a";

    #[test]
    fn secrets_are_hidden_by_shape_and_by_label() {
        let forms = [
            "pushed with ghp_§",
            "ghs_1234_eyJhbGciOi.§.sig",
            "key sk-proj-§ was refused",
            "postgres://app:§@db/shop",
            "redis://:p@ss§@cache",
            "Authorization: Basic §",
            "{'authorization': 'Bearer §'}",
            "Cookie: theme=dark; session=§",
            "Server=db;User Id=sa;Password=§;",
            "String apiKey = \"§\";",
            "const password: string = '§'",
            r#"{\"client_secret\":\"§\"}"#,
            "GET /blob?sv=2024&sig=§",
            "access_token=§&scope=all",
            "password=p@ss(w0rd)§",
            "secret = b'§'",
            "password: §",
            r#"password: "ab\"§""#,
            "<password>§</password>",
            "('Authorization', 'Basic §')",
            "Authorization: §",
            "curl -u admin:§ -s",
            "DB_PASS=§",
            r#"{"pwd": "§"}"#,
            "postgres://app:pa/§@db",
            "https://§@git.example/shop",
            "AWS_SECRET_ACCESS_KEY=§",
            "-----BEGIN RSA PRIVATE KEY-----\n§\n",
        ];
        for form in forms {
            let masked = Masker::default().mask(&form.replace('§', RANDOM));
            assert!(masked.contains(MASK) && !masked.contains(RANDOM), "{form} became {masked}");
            assert_eq!(Masker::default().mask(&masked), masked, "masking twice must not change a fingerprint");
        }
    }

    #[test]
    fn ordinary_text_stays() {
        for text in [
            "Unexpected token: identifier",
            "token = tokenizer.next_significant_token()",
            "password = read_password()",
            "invalid password: must be longer",
            "authorization: permission denied",
            "password = None",
            "http://localhost:8080?email=a@b.example",
            "assert password == other",
            "http://localhost:8080/users/a@b.example",
            "task-runner-for-the-nightly-build failed",
        ] {
            assert_eq!(Masker::default().mask(text), text);
        }
    }

    #[test]
    fn variables_are_told_by_name() {
        assert!(["DB_PASSWORD", "PGPASSWORD", "npm_config_authToken", "DEPLOY_KEY"].map(names_a_secret) == [true; 4]);
        assert!(["PWD", "GIT_AUTHOR_EMAIL", "SSH_AUTH_SOCK", "TOKEN_FILE"].map(names_a_secret) == [false; 4]);
        let masker = Masker::with_values(["correct horse".into(), "yes".into()]);
        assert_eq!(masker.mask("yes, correct horse"), "yes, [secret]");
        let masker = Masker::with_values(["postgres".into()]);
        assert_eq!(
            masker.mask("org.postgresql: shop.postgres.Db as postgres."),
            "org.postgresql: shop.postgres.Db as [secret]."
        );
    }
}
