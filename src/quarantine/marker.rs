//! Dated quarantine markers in test source, which some teams use to filter tests out. They excuse nothing here, but
//! their dates are held to the list's rules.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use super::check::check_date;
use super::{Diagnostic, EntryError, Severity};
use crate::text::pattern;

/// The languages in which markers are looked for.
pub const EXTENSIONS: &[&str] = &["cs", "fs", "vb", "java", "kt", "groovy", "scala", "py"];

/// A value that does not start with a digit, such as a ticket, is no date and is left alone.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xi-u)
          \b (?:Trait|TestProperty|Property) (?:Attribute)? \s*\(\s* "quarantined?" \s*,\s* "(\d[\w\ ./:,-]*)"
        | \b (?:Tag|TestCategory|Category) \s*\(\s* (?:value\s*=\s*)? "quarantined? (?:[-_\ ]?until)? [-_:=\ ]+ (\d[\w\ ./:,-]*)"
        | \b mark\.quarantined? \s*\(\s* (?: (?:\w+\s*=\s*)? ["'][\x20\x21\x23-\x26\x28-\x7e]*["'] \s*,\s* )*?
          (?:(?:until|expires|date)\s*=\s*)? ["'] (\d+[-./\ ][\w\ ./:,-]*) ["']
        "#,
    )
});

/// What a marker stands on: the next class, or the next name that is called or declared outside an annotation.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u:\b)(?:class|def|fun|void|Task|ValueTask|Sub|Function|let|member)\s+(?:`+([^`\n]+)`|([\w.]+))")
});

/// How far past a marker its test's name is looked for.
const REACH: usize = 2_000;

pub fn check(source: &str, today: Date) -> Vec<Diagnostic> {
    let (mut findings, mut line, mut counted) = (Vec::new(), 1, 0);
    for marker in MARKER.captures_iter(source) {
        let (whole, [date]) = (marker.get_match(), marker.extract().1);
        line += source[counted..whole.start()].matches('\n').count();
        counted = whole.start();
        let verdict = match date.trim().parse() {
            Ok(expires) => check_date(expires, today),
            Err(_) => Some((Severity::Error, EntryError::BadDate(date.to_owned()).to_string())),
        };
        if let Some((severity, message)) = verdict.filter(|_| !is_commented_out(&source[..whole.start()])) {
            findings.push(Diagnostic { line, test: marked_name(&source[whole.end()..]), severity, message });
        }
    }
    findings
}

fn is_commented_out(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
    ["//", "/*", "*", "#", "'"].iter().any(|comment| line.starts_with(comment))
}

fn marked_name(after: &str) -> String {
    let declaration = DECLARATION.captures(&after[..after.floor_char_boundary(REACH)]);
    declaration.map_or("marker", |found| found.extract::<1>().1[0]).to_owned()
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_passed_date_is_found_in_each_spelling() {
        for source in [
            "[Fact]\n[Trait(\"Quarantine\", \"§\")]\npublic async Task adds() {}",
            "\n[Test, Property( \"quarantined\",\"§\" )] public void adds() {}",
            "@Test\n@Tag(\"quarantine:§\")\nvoid adds() {}",
            "\n@Tag(\"quarantine-until-§\") fun `adds`() {}",
            "\n@pytest.mark.quarantine(\"§\")\ndef adds(): ...",
            "\n@pytest.mark.quarantine(\n    ticket=\"412\",\n    until='§',\n)\ndef adds(): ...",
        ] {
            let on = |day: &str| check(&source.replace('§', day), date(2027, 1, 1));
            let found = on("2026-12-31");
            assert_eq!((found[0].line, &*found[0].test, found[0].severity), (2, "adds", Severity::Error), "{source}");
            assert!(on("31.12.2027")[0].message.contains("YYYY-MM-DD"), "{source}");
            assert_eq!(on("2027-01-04")[0].severity, Severity::Warning, "{source}");
            assert_eq!(on("2027-01-05"), [], "{source}");
        }
    }

    #[test]
    fn comments_and_undated_markers_are_left_alone() {
        let source =
            "  // [Trait(\"Quarantine\", \"2020-01-01\")]\n@Tag(\"quarantine\")\n[Trait(\"Quarantine\", \"true\")]";
        assert_eq!(check(source, date(2027, 1, 1)), []);
    }
}
