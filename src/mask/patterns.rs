//! Secrets that can be told by their shape, or by what stands before them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::MASK;
use crate::text::pattern;

/// The prefixes are the issuers' own, as the rules of gitleaks list them.
static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          -----BEGIN[A-Z0-9\x20]*PRIVATE\x20KEY[A-Z\x20]*----- (?s:.*?) (?:-----END[A-Z0-9\x20]*-----|\z)
        | gh[pousr]_[A-Za-z0-9_.-]{20,} | github_pat_[A-Za-z0-9_]{20,}
        | (?-u:\b) (?:
              (?: gl(?:pat|rt|dt|cbt|ptt|ft|ffct|imt|oas|soat|agent) | xox[a-z] | xapp | pypi | sk | pplx | xkeysib | p8e
                | PMAK | NRAK | NRII | HRKU | GOCSPX | sq0(?:atp|csp) | AGE-SECRET-KEY | bedrock-api-key ) -[A-Za-z0-9_-]{20,}
            | (?: [sr]k_(?:live|test|prod) | whsec | npm | hf | gsk | do[opr]_v1 | shp(?:at|ca|pa|ss) ) _[A-Za-z0-9]{16,}
            | (?: lin_api | ntn | pnu | rubygems | sntry[su] | sq[uap] | glsa | glc | CLOJARS | dckr_pat | pscale_(?:tkn|pw|oauth) )
              _[A-Za-z0-9+/]{24,} [A-Za-z0-9_=-]*
            | (?: ATATT3 | AKCp | cmVmd | ABSK | ops_eyJ | eyJrIjoi | GR1348941 | hv[sb]\. | dp\.pt\. | sha256~ ) [A-Za-z0-9_+/=-]{20,}
            | (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16} | LTAI[A-Za-z0-9]{20} | AIza[A-Za-z0-9_-]{30,} | ya29\.[A-Za-z0-9_.-]{20,}
            | (?:dapi|pul-|SK)[0-9a-f]{32,} | pat[A-Za-z0-9]{14}\.[0-9a-f]{64} | [A-Za-z0-9]{14}\.atlasv1\.[A-Za-z0-9_=-]{60,}
            | [A-Za-z0-9_~.]{3}[0-9]Q~[A-Za-z0-9_~.-]{31,34}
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

/// A name that says "secret", and the value beside it, in whatever was printed: a list of arguments, a header, a map, a
/// pair, a struct or an element. The one group that matched is the value.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?i-u: (?: pass(?:word|wd|phrase) | [_-]pass | (?-i:_KEY) | secret(?:_key_base)? | token | credentials? | auth(?:orization)? | cookie | session[_-]?(?:key|cookie)
        | (?:api|app|access|secret|private|account|signing|subscription|functions|client|licen[sc]e|master|encryption|auth)[_-]?key ) s? )";
    let value = r#"(?: \\" ([^"\\\r\n]+) \\" | " ((?:[^"\\\r\n]|\\.)+) " | ' ((?:[^'\\\r\n]|\\.)+) ' )"#;
    pattern(&format!(
        r#"(?x)
          # An option and the next item of its list.
          (?: ^ | [\s\[(,"'] ) --? (?:[a-z]+-)* {name} (?: \\?["'] ,? [\s+-]* [bu]? {value} | ,?\x20 (?P<random_option> [^\s,\])"'<\[-][^\s,\])"']{{3,}}) )
          # curl's user and password, and the cookies of a header that is a list.
        | ["'] (?:-u|--user) ["'] ,? [\s+-]* ["'] [^\s:"']+ : ([^"'\r\n]+)
        | (?i-u:cookie) ["']? \x20* (?::|=>?) \s* \[ \s* ["'] ([^\s"'=]+=[^\r\n"']+)
        | (?i-u:password|passwd) : \x20? ( [A-Z][a-z]+ (?:[A-Z][a-z]+)+ ) (?: [\s}},] | \z )
          # A header, whose value may name its scheme.
        | (?: (?-u:\b) (?i-u:x-|ocp-|proxy-|private-|job-) (?:[A-Za-z]+-)* {name} | (?i-u:authorization) ) \\?["']? \x20* (?:[:=]|=>) \x20* [\["'\\]*
          (?: (?: [A-Za-z][A-Za-z0-9-]{{2,19}} | \[secret\] ) \x20 )? (?P<random_header> [A-Za-z0-9._~+/=:%-]{{8,}} )
        | {name} \\?["']? \]? \x20* (?: => | := | [:=] | ["'],\x20? | ["']\x20value= | ["'],\x20?["']?value["']?: ) \s* (?: \[\s* | \[\]string\{{ | Some\( )? [bu]? \\?["']?
          (?P<random> [A-Za-z0-9._~+/!@\#$%^*-]{{8,}} =* ) (?: [^A-Za-z0-9._~+/!@\#$%^*(-] | \z )
        "#
    ))
});

pub fn mask(text: &str) -> String {
    NAMED.replace_all(&LABELLED.replace_all(&TOKENS.replace_all(text, MASK), keep_label), mask_value).into_owned()
}

/// After a name that may be prose or code, only a value that looks made by a machine is a secret.
fn mask_value(found: &Captures) -> String {
    let looks_random = |value: &str| {
        let kinds = [char::is_ascii_digit, char::is_ascii_lowercase, char::is_ascii_uppercase];
        let [digits, lower, upper] = kinds.map(|is_kind| value.chars().filter(is_kind).count());
        let is_a_place = value.starts_with(['/', '.']) || value.contains("://") || value.contains("..");
        // Words in a row have few capitals.
        !is_a_place && (digits > 0 && lower + upper > 1 || lower > 3 && upper > 3 && upper * 4 > lower)
    };
    match ["random", "random_header", "random_option"].iter().find_map(|name| found.name(name)) {
        Some(value) if !looks_random(value.as_str()) => found[0].to_owned(),
        _ => keep_label(found),
    }
}

fn keep_label(found: &Captures) -> String {
    let whole = found.get_match();
    let Some(secret) = found.iter().skip(1).flatten().next() else { return MASK.into() };
    // Prose about an option: `rejects --token without a value`.
    const WORDS: [&str; 12] = [
        "without", "with", "when", "from", "option", "flag", "argument", "value", "must", "should", "required",
        "instead",
    ];
    if whole.as_str().starts_with("--") && WORDS.contains(&secret.as_str()) {
        return whole.as_str().into();
    }
    let (before, after) = (secret.start() - whole.start(), secret.end() - whole.start());
    [&whole.as_str()[..before], MASK, &whole.as_str()[after..]].concat()
}
