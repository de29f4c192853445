//! Takes out of a message what differs each time the same failure happens.
//!
//! An assertion's values are often all that tells two bugs apart, so there only unmistakable noise goes.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::pattern;
use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Values {
    /// The message compares values, so numbers, dates and digests mean something.
    Asserted,
    Incidental,
}

static ASSERTS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)assert|comparison|\bexpect|\bwant(?:ed)?\b|\bshould\b|\bactual\b|not equal| != "));

/// Noise wherever it stands. A group that took part stays, as the label of what is dropped after it.
static ALWAYS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x-u)
          (?P<path> (?: \b[A-Za-z]:[\\/] | (?:\B|file:)/(?:tmp|var|private|home|Users|root|github|__w|work|workspace|builds?|runner|mnt|opt|srv|app|agent|usr/src)/ )
              [[:word:].@~+%$\\/-]* )
        | [[:xdigit:]]{8} (?:-[[:xdigit:]]{4}){3} -[[:xdigit:]]{12}
        | (@) [0-9a-f]{5,16}\b
        | \b0x[[:xdigit:]]{9,16}\b | (\x20at\x20) 0x[[:xdigit:]]+
        | (localhost: | \b\d{1,3}(?:\.\d{1,3}){3}(?::|',\x20) | \]: | \s::+1?: | \b[Pp]ort[\x20=:]+) \d{5}\b
        | (\.(?:java|kt|cs|py|[cm]?[jt]sx?|go|rs):(?:line\x20)?) \d+ (?::\d+)?
        | \d{4}-\d\d-\d\d[T\x20]\d\d:\d\d:\d\d[.,]0*[1-9]\d* (?:Z|[+-]\d\d:?\d\d)?
        | (?i: (\b(?:after|within|took|elapsed|waited|timed\x20out\x20in)\b[\x20:=]*) [\d.,]+ \x20? (?:[mun]?s|m|milli[a-z]*|sec[a-z]*|min[a-z]*)\b )
        | (?i: (\b(?:request|trace|correlation|span|session)[\x20_-]?id["']?[\x20:=]+["']?) [[:word:]:-]+ )
        | \b(req_|chatcmpl-) [[:alnum:]]{8,}
        | (\$\$Lambda) [$/][[:word:]/]*
        | (\b[Gg]oroutine\x20) \d+
        | (\b(?:tcp|udp)\x20) \d{1,3}(?:\.\d{1,3}){3}
        | (?m:^) \[? (?:\d{4}[-/]\d\d[-/]\d\d[T\x20])? \d\d:\d\d:\d\d (?:[.,]\d+)? Z? \]? \x20
        | \b\d+\.\d{3,} (?:[mun]?s|(?u:µ)s)\b | (\x20\() (?:\d+[hm])*\d+(?:\.\d+)?s\)
        "#,
    )
});

/// Noise outside assertions. Codes and model ids come first, so that their digits are kept.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x-u)
          (?P<kept> (?i: \b(?:model|deployment|engine)(?:[_\x20]?(?:id|name))?["'`]?[\x20:=]+["'`]? [[:alpha:]][[:word:].:/@-]*
                       | \b(?:gpt|claude|gemini|llama|mistral|qwen|deepseek|o\d)-[[:word:].-]+
                       | (?:code|status|errno|error|sqlstate|http)["']?[\x20:=\[(-]+["']? [a-z]{0,4}\d[[:alnum:]]{0,5}\b
                       | \b0x[8c][[:xdigit:]]{7}\b )
                  | \b[A-Z]{1,5}-?\d{3,5}\b )
        | \d{4}[-/]\d\d[-/]\d\d (?:[T\x20]\d\d:\d\d(?::\d\d)?(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?)?
        | (?: (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?\x20 (?:[A-Z][a-z]{2}\x20+\d+ | \d+\x20[A-Z][a-z]{2}\x20\d{4}) \x20 )?
          \b\d\d?:\d\d:\d\d(?:[.,]\d+)?
        | \b\d{1,3}(?:\.\d{1,3}){3}\b
        | \b(?:\d+[hm])*\d+(?:[.,]\d+)?\x20?(?:[mun]?s|(?u:µ)s|milli[a-z]*|nano[a-z]*|sec[a-z]*|min[a-z]*)\b
        | (?i: (\b(?:thread|pool|worker|pid|tid|process|transaction|gw|line|[a-z]*id|seq)[\x20\#=:-]*) \d+\b )
        | (?P<word> [[:alnum:]]*\d[[:alnum:]]* )
        "#,
    )
});

/// What version 1 kept, though it differs with the machine, the session or the moment.
static RUN_DETAILS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xm-u)
          # Selenium's appendix, and the native stack of its driver.
          ^\x20* (?: (?:Build|System|Driver|Host)\x20info: | Capabilities\x20[{\[] | Session\x20ID: | \((?:Session|Driver)\x20info:
                 | For\x20documentation\x20on\x20this\x20error | Command\x20duration\x20or\x20timeout: | \#\d+\x200x ) (?u:.*)
        | ^ (Command:\x20\[) [[:xdigit:]-]{16,} (?u:.*)
        | ^ (Element:\x20\[\[) (?u:[^\]]*)
          # GoogleTest's durations and seed, and a sanitizer's process id.
        | ^ (\[[\x20=A-Z-]{10}\] (?u:.*) \x20\() \d+\x20ms
        | (Randomizing\x20tests'\x20orders\x20with\x20a\x20seed\x20of\x20) \d+
        | ^ (==) \d+==
          # Objects by address: Python's mocks, Ruby's, PHP's, a pointer in Go, and a short hash on the JVM.
        | (Mock\b (?u:[^<>\n]*) \x20id=') \d+
        | (\#<[[:word:]:]+:) (?:0x)?[[:xdigit:]]{3,}\b
        | (\x20Object\x20[\#&]) [[:xdigit:]]+\b
        | (\(\*[[:word:].]+\)\() 0x[[:xdigit:]]+
        | (\b[a-z]+\.[A-Z][[:word:]$]*@) [0-9a-f]{2,4}\b
    "#,
    )
});

const NOISE: &str = "#";

impl Values {
    pub fn in_error(kind: &str, message: &str) -> Self {
        // Go's tests and Rust's have no error type, and fail by comparing values.
        if kind.is_empty() || ASSERTS.is_match(kind) || ASSERTS.is_match(message) {
            Self::Asserted
        } else {
            Self::Incidental
        }
    }
}

pub fn denoise(message: &str, values: Values) -> String {
    let calmer = ALWAYS.replace_all(message, |found: &Captures| match found.name("path") {
        Some(path) if values == Values::Asserted && could_be_a_route(path.as_str()) => path.as_str().into(),
        Some(path) => format!("{NOISE}/{}", stable_file_name(path.as_str())),
        None => label_alone(found),
    });
    if values == Values::Asserted {
        return calmer.into_owned();
    }
    let calm = INCIDENTAL.replace_all(&calmer, |found: &Captures| match (found.name("kept"), found.name("word")) {
        (Some(kept), _) => kept.as_str().to_owned(),
        (_, Some(word)) => without_generated_part(word.as_str()),
        _ => label_alone(found),
    });
    calm.into_owned()
}

pub(super) fn without_run_details(message: &str) -> Cow<'_, str> {
    RUN_DETAILS.replace_all(message, |found: &Captures| {
        found.iter().skip(1).flatten().next().map_or("", |label| label.as_str()).to_owned()
    })
}

fn label_alone(found: &Captures) -> String {
    [found.iter().skip(1).flatten().next().map_or("", |label| label.as_str()), NOISE].concat()
}

fn could_be_a_route(path: &str) -> bool {
    let roots = ["/app/", "/home/", "/Users/", "/work/", "/workspace/", "/build", "/agent/", "/private/"];
    roots.iter().any(|root| path.starts_with(root)) && path.matches('/').count() < 5
}

/// The end of a path, which is the same in every work folder unless it was generated.
fn stable_file_name(path: &str) -> String {
    let name = path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or_default();
    let is_temporary = name.trim_start_matches('.').starts_with("tmp")
        || path.strip_prefix("/tmp/").is_some_and(|rest| rest == name && !name.contains('.'))
        || name.starts_with("pytest-");
    if is_temporary || name.bytes().filter(u8::is_ascii_digit).count() >= 4 {
        name.rsplit_once('.')
            .map_or("", |(_, extension)| extension)
            .chars()
            .take(5)
            .filter(|c| c.is_alphabetic() && !name.starts_with('.'))
            .collect()
    } else {
        name.to_owned()
    }
}

/// Keeps `utf8`, `int64` and `429`; drops `Zk81QpLm` and `8f3a9c21`, and the number in `junit8812736455`.
fn without_generated_part(word: &str) -> String {
    let switches =
        word.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    if word.len() >= 7 && (switches >= 3 || word.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        NOISE.into()
    } else if word.bytes().filter(u8::is_ascii_digit).count() >= 4 {
        word.chars().take_while(|c| !c.is_ascii_digit()).chain(NOISE.chars()).collect()
    } else {
        word.into()
    }
}
