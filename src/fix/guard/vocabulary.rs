//! The names that mean the same in every language. What only one language has is in its query.

use std::sync::LazyLock;

use regex::Regex;

use super::Offence;
use crate::text::pattern;

/// A callee, with dots between its names and no arguments, that checks something.
pub static ASSERTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          [aA]ssert | (?:^|\.) (?:[vV]erify|[cC]heck|[sS]hould|[vV]alidate) (?:[A-Z_.]|$)
        | ^expect (?:[A-Z_.]|$) | ^require\. | (?:^|\.) (?:[fF]ail|raises|warns) $
        | ^(?:t|b|tb)\.(?:Error|Fatal|Fail) | ^(?:panic|unreachable)$",
    )
});

/// An annotation, up to its arguments, that makes a function a test or gives it its cases.
pub static DECLARES_A_TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b (?: (?:Parameterized|Repeated)?Test | Test(?:Case|Method|Factory|Template) | Fact | Theory | Nested
        | \w+Source | InlineData | MemberData | DataRow | test | rstest | test_case | case | parametrize ) $",
    )
});

/// An argument that only says which time or place is meant.
pub static PINS_THE_CLOCK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)utc|gmt|zone|^tz|clock|locale|culture|^now$"));

pub static READS_THE_CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:(?:utc)?now|today|currentTimeMillis|localtime|gmtime)\b|\btime\s*\.\s*time\b|\bDate\s*\(\s*\)")
});

/// A token of a date or time that is written out, as `LocalDate.of(2024, 5, 1)` is.
pub static SPELLS_A_TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?ix) ^(?: [(),.] | \d[\w.]* | ["'][^"']*\d[^"']*["'] | new | of | parse | utc | \w*(?:date|time|instant|zone)\w* | (?:from|to)?iso\w* )$"#,
    )
});

/// What the use of a name amounts to, anywhere.
const ANYWHERE: [(Offence, &str); 5] = [
    (Offence::Sleep, r"(?i)sleep|^(?:delay|pause|park_?nanos|setInterval|setImmediate)$"),
    (Offence::Timeout, r"(?i)time_?out|deadline|^(?:at_?most|cancelAfter)$"),
    (Offence::Retry, r"(?i)retr(?:y|ies)|rerun|flaky|tenacity|back_?off|^(?:awaitility|eventually|waitFor|toPass)$"),
    (
        Offence::Skip,
        r"(?ix) ^(?: skip_?(?:if|unless|test|now|f|exception)? | assum(?:e|ing|ption)\w* | xfail | expectedFailure
        | importorskip | TestAbortedException | _?exit | exitProcess | goexit )$",
    ),
    (
        Offence::Swallow,
        r"(?i)^(?:suppress|raises|run_?catching|catch|catch_?unwind|catchThrowable|recover|(?:assert|should)(?:Throw|Raise|Fail)\w*)$",
    ),
];

/// And in an annotation, where these are no ordinary words.
const IN_ANNOTATIONS: [(Offence, &str); 4] = [
    (Offence::Reorders, r"(?i)^(?:\w*order(?:er)?|priority|dependsOn\w*)$"),
    (Offence::Skip, r"(?i)^(?:disabled\w*|enabled\w*|ignore|explicit|tag|category|trait|cfg_attr)$"),
    (Offence::Retry, r"(?i)^(?:repeat\w*|invocationCount|successPercentage)$"),
    (Offence::Swallow, r"^(?:expected|[eE]xpectedExceptions?|should_panic)$"),
];

pub fn offence_of(name: &str, in_annotation: bool) -> Option<Offence> {
    static NAMES: LazyLock<Vec<(Offence, Regex)>> = LazyLock::new(|| {
        ANYWHERE.iter().chain(&IN_ANNOTATIONS).map(|&(offence, names)| (offence, pattern(names))).collect()
    });
    let known = if in_annotation { &NAMES[..] } else { &NAMES[..ANYWHERE.len()] };
    known.iter().find(|(_, names)| names.is_match(name)).map(|(offence, _)| *offence)
}
