//! Finds the test commands in a pipeline's shell script, and puts each under `flakeward run`.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use yaml_rust2::Yaml;

use super::document::Document;
use crate::runner::{self, Reporting};
use crate::text::{self, pattern};

/// What may stand before a runner's name in a line that starts it, and does not install it or the like.
static LAUNCHER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:-.*|\w+=.*|python[\d.]*|uvx?|poetry|pipenv|pdm|hatch|coverage|run|exec|npx|pnpm|yarn|bundle|cargo|php|xvfb-run|env)$",
    )
});
static TAKES_A_VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern("^(?:--with|--extra|--group|--package|--from|--python|--source|-p)$"));
static RUNS_NO_TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern("^--(?:help|version|co|collect-only|fixtures|clearCache|showConfig|listTests|list-tests|list|dry-run)$")
});
static VARIABLES: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(?:\w+=(?:[^\s"']|"[^"]*"|'[^']*')*\s+)*"#));
static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{\{.*?\}\}"));

pub struct Wrapped {
    pub line: String,
    pub install: Option<&'static str>,
}

/// Each with the lines that continue it. None where a line may be text, or another shell's.
pub fn commands(script: &str) -> Vec<&str> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\\\n|[^\n])+"));
    let all = COMMAND.find_iter(script).flat_map(|line| line.as_str().split("&&")).map(str::trim).collect_vec();
    let is_whole = |command: &&str| !command.contains("<<") && shlex::split(command).is_some();
    if all.iter().all(is_whole) { all } else { Vec::new() }
}

/// Where this command goes, if it is a `cd`.
pub fn new_folder(command: &str) -> Option<&str> {
    command.strip_prefix("cd ").or(command.strip_prefix("pushd ")).map(|folder| folder.trim_matches([' ', '"', '\'']))
}

/// `None` for a command that runs no tests, or that only a person can change.
pub fn wrapped(command: &str, root: &Path, quote: char) -> Option<Wrapped> {
    let (variables, command) = command.split_at(VARIABLES.find(command)?.end());
    let (Reporting { command, install, .. }, reports) =
        reporting(command, root).or_else(|| by_script(command, root))?;
    let line = format!("{variables}flakeward run --confirm --reports {quote}{reports}{quote} -- {command}");
    Some(Wrapped { line, install })
}

/// Wraps `command` in the script at `path`. It is found in the file by its words, as YAML may have folded or indented
/// them.
pub fn with_wrapper(document: &Document, path: &[String], command: &str, project: &Path) -> Option<Document> {
    let words = command.split_whitespace().map(regex::escape).join(r"\s+");
    let spelling = pattern(&format!(r#"(?m)(?:^\s*-|^|run:|script:|&&|\[|,)\s*["']?({words})["']?\s*(?:$|&&|#|\]|,)"#));
    let quoted_with = |quote| {
        let edited = document.rewritten(path, |entry| {
            let found = spelling.captures(entry)?.get(1)?;
            let line = wrapped(found.as_str(), project, quote)?.line;
            Some([&entry[..found.start()], &line, &entry[found.end()..]].concat())
        })?;
        let wanted = wrapped(command, project, quote)?.line;
        let is_there = script(edited.at(path))
            .into_iter()
            .flat_map(commands)
            .any(|it| it.split_whitespace().eq(wanted.split_whitespace()));
        is_there.then_some(edited)
    };
    ['\'', '"'].into_iter().find_map(quoted_with)
}

/// The texts of a script, which may be one, or lists of them.
pub fn script(node: &Yaml) -> Vec<&str> {
    node.as_str().into_iter().chain(node.as_vec().into_iter().flatten().flat_map(script)).collect()
}

fn reporting(command: &str, root: &Path) -> Option<(Reporting, String)> {
    let plain = EXPRESSION.replace_all(command, "-");
    let words = plain.split_whitespace().collect_vec();
    let (at, runner) = runner::called(&words).filter(|_| !plain.contains(['|', ';', '>', '<', '&', '#']))?;
    let is_value = |place: usize| place > 0 && TAKES_A_VALUE.is_match(words[place - 1]);
    let is_launched = !is_value(at) && (0..at).all(|place| is_value(place) || LAUNCHER.is_match(words[place]));
    let runs_tests = is_launched && !words.iter().any(|word| RUNS_NO_TEST.is_match(word));
    let reporting = runner.with_report(command, root).filter(|_| runs_tests)?;
    let reports = reporting.reports.clone().or_else(|| Some(runner.suggestion()?.reports.into()))?;
    // The shell would not expand it between the quotes.
    (!EXPRESSION.replace_all(&reports, "").contains(['$', '`', '~'])).then_some((reporting, reports))
}

/// `npm test`, where the script is one runner and the options can follow it.
fn by_script(command: &str, root: &Path) -> Option<(Reporting, String)> {
    let found = pattern(r"^(npm|pnpm|yarn) (?:run )?(test[\w:-]*)$").captures(command)?;
    let package: serde_json::Value = serde_json::from_str(&text::read(&root.join("package.json")).ok()?).ok()?;
    let script = package["scripts"][&found[2]].as_str()?;
    let (reporting, reports) = reporting(script, root)?;
    let (dashes, options) = (if &found[1] == "npm" { " --" } else { "" }, reporting.command.strip_prefix(script)?);
    Some((Reporting::of(format!("{command}{dashes}{options}"))?, reports))
}
