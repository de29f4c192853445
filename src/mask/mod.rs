//! Hides secrets before text is stored, printed or sent.

mod patterns;
mod stream;

use aho_corasick::{AhoCorasick, MatchKind};
use sha2::{Digest, Sha256};

pub use stream::StreamMasker;

pub const MASK: &str = "[secret]";

/// Shorter values, such as `true` or `root`, would blank out ordinary words.
const MIN_SECRET_LEN: usize = 6;
const MAX_PLAIN_WORD_LEN: usize = 10;

#[derive(Debug, Clone, Default)]
pub struct Masker {
    values: Option<AhoCorasick>,
    /// For each of those, what it is called.
    names: Vec<String>,
}

impl Masker {
    /// Also hides the value of every environment variable whose name says that it is a secret.
    pub fn from_env() -> Self {
        let variables = std::env::vars_os().filter(|(name, _)| names_a_secret(&name.to_string_lossy()));
        Self::with_named_values(
            variables.map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into())),
        )
    }

    pub fn with_values(secrets: impl IntoIterator<Item = String>) -> Self {
        Self::with_named_values((0..).map(|number: u32| number.to_string()).zip(secrets))
    }

    fn with_named_values(secrets: impl Iterator<Item = (String, String)>) -> Self {
        // Line by line, because output is often re-wrapped or masked as it streams.
        let lines = |(name, secret): (String, String)| {
            secret.lines().map(|line| (name.clone(), line.trim().to_owned())).collect::<Vec<_>>()
        };
        let (names, values): (_, Vec<String>) =
            secrets.flat_map(lines).filter(|(_, line)| line.len() >= MIN_SECRET_LEN).unzip();
        let searcher = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&values);
        Self {
            values: (!values.is_empty()).then(|| searcher().expect("an environment is too small to overflow it")),
            names,
        }
    }

    pub fn mask(&self, text: &str) -> String {
        match &self.values {
            Some(values) => patterns::mask(&without_values(values, text)),
            None => patterns::mask(text),
        }
    }

    /// Masks a test's name, and keeps it apart from one that differs only in the secret. The mark is too short to
    /// single out one guess among many, and a variable's value adds only the variable's name to it.
    pub fn mask_name(&self, name: &str) -> String {
        let masked = self.mask(name);
        if masked == name {
            return masked;
        }
        let identity = self.values.as_ref().map_or(name.to_owned(), |values| values.replace_all(name, &self.names));
        format!("{masked} #{}", hex::encode(&Sha256::digest(identity)[..3]))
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

fn names_a_secret(variable: &str) -> bool {
    const ENDINGS: [&str; 8] = ["SECRET", "SECRETS", "TOKEN", "PASSWORD", "PASSWD", "KEY", "CREDENTIAL", "CREDENTIALS"];
    const WORDS: [&str; 7] = ["PASS", "PWD", "PAT", "AUTH", "PASSPHRASE", "DSN", "WEBHOOK"];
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
            "Command '['db', 'login', '--password', '§']' failed",
            r#"spawnargs: [ "--client-secret", "§" ]"#,
            r#"{\"args\":[\"--api-key\",\"§\"]}"#,
            "Command [deploy, --auth-token, §] exited",
            "exec [vault login -token §]",
            "  - X-Amz-Security-Token: §",
            "  - Ocp-Apim-Subscription-Key: §",
            "  - Authorization: AWS4-HMAC-SHA256 §",
            "headers: {x-functions-key=[§], accept=[*/*]}",
            "map[Private-Token:[§]]",
            r#"http.Header{"X-Auth":[]string{"§"}}"#,
            "[(b'x-api-key', b'§')]",
            r#"Config { app_key: Some("§") }"#,
            r#"{"name": "client_secret", "value": "§"}"#,
            r#"<add key="LicenseKey" value="§"/>"#,
            "[master_key] => §",
            "key glsa_§",
            "ATATT3§",
            "+   \"--password\",\n+   \"§\",",
            "['curl', '-u', 'admin:§']",
            "{'SECRET_KEY_BASE': '§'}",
            "{'STRIPE_KEY': '§'}",
            "{'DB_PASS': '§'}",
            "'set-cookie': [ 'sid=§' ]",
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
            "unknown option --auth basic",
            "auth: AuthenticationFailed",
            "--- PASS: TestOAuth2/case_1 (0.00s)",
            "rejects --token without a value",
            "auth: /etc/shop2/users.json",
            "x-request-id: 81QpLmW3xYv9",
            "Authorization: header missing",
        ] {
            assert_eq!(Masker::default().mask(text), text);
        }
    }

    #[test]
    fn names_that_differ_only_in_a_secret_stay_apart() {
        let masker = Masker::with_named_values(
            [("A_KEY".into(), "first key".into()), ("B_KEY".into(), "other key".into())].into_iter(),
        );
        let names = ["login[password=expired1]", "login[password=correct1]", "calls[first key]", "calls[other key]"];
        let masked = names.map(|name| masker.mask_name(name));
        assert!(masked.iter().all(|name| name.contains(MASK) && masker.mask_name(name) == *name), "{masked:?}");
        assert!(masked[0] != masked[1] && masked[2] != masked[3]);
        let rotated = Masker::with_named_values([("A_KEY".into(), "newer key".into())].into_iter());
        assert_eq!(rotated.mask_name("calls[newer key]"), masked[2]);
        assert_eq!(masker.mask_name("login[guest]"), "login[guest]");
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
