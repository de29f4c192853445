//! The command that runs only some tests again. Pure.
//!
//! Names become single arguments, and never pass through a shell. Where a runner's filter cannot express a name, or
//! the command has a filter of its own, there is no narrower command and the whole one is run again.

use std::ffi::OsString;
use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;

use super::command::runner_called;
use crate::report::{Outcome, Report, Test};

/// What cmd.exe allows a whole command line, less room for the rest of it.
const MAX_FILTER_LEN: usize = 6_000;

/// Gradle's `--tests` binds to one task, and fails in each project that has no such test. This script has neither fault.
pub const GRADLE_SCRIPT: &str = include_str!("only-failed.gradle");

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Narrowing {
    Pytest,
    Maven,
    Gradle,
    Dotnet,
    Go,
    Jest,
    Vitest,
    Nextest,
}

/// A command that starts a known runner, and so can be given more arguments.
pub struct Invocation<'a> {
    pub runner: Narrowing,
    words: Vec<&'a str>,
    /// Which word names the runner.
    program: usize,
}

/// `gradle_script` is a file that holds [`GRADLE_SCRIPT`].
pub fn only_failed(command: &[OsString], reports: &[Report], gradle_script: &Path) -> Option<Vec<OsString>> {
    let failed_in = |keep: fn(&Report) -> bool| {
        let results = reports.iter().filter(|report| keep(report)).flat_map(|report| &report.results);
        results.filter(|result| result.outcome == Outcome::Failed).map(|result| &result.test).collect_vec()
    };
    Invocation::of(command)?.only(&failed_in(|report| !is_failsafe(report)), &failed_in(is_failsafe), gradle_script)
}

impl<'a> Invocation<'a> {
    pub fn of(command: &'a [OsString]) -> Option<Self> {
        let words: Vec<&str> = command.iter().map(|word| word.to_str()).collect::<Option<_>>()?;
        let (program, runner) = words.iter().enumerate().find_map(|(at, word)| Some((at, runner_called(word)?)))?;
        let is_in_a_snippet = words[..program].last().is_some_and(|word| matches!(*word, "-c" | "-ec" | "-lc" | "/c"));
        (!is_in_a_snippet).then_some(Self { runner: runner.narrowing?, words, program })
    }

    /// `integration` are the tests that Maven's Failsafe runs.
    pub fn only(&self, tests: &[&Test], integration: &[&Test], gradle_script: &Path) -> Option<Vec<OsString>> {
        let arguments = &self.words[self.program + 1..];
        if arguments.iter().any(|argument| self.runner.clashes_with(argument)) {
            return None;
        }
        let filter = match self.runner {
            // pytest remembers the exact ids, which its report does not give.
            Narrowing::Pytest => vec!["--last-failed".into()],
            Narrowing::Maven => maven(tests, integration)?,
            Narrowing::Gradle => gradle(tests, gradle_script)?,
            Narrowing::Dotnet => dotnet(tests)?,
            Narrowing::Go => go(tests, self.words[self.program], arguments)?,
            Narrowing::Jest | Narrowing::Vitest => vec![format!("--testNamePattern={}", script_pattern(tests)?)],
            Narrowing::Nextest => nextest(tests)?,
        };
        (filter.iter().map(String::len).sum::<usize>() <= MAX_FILTER_LEN).then(|| self.with(filter))
    }

    pub fn with(&self, arguments: impl IntoIterator<Item = String>) -> Vec<OsString> {
        // What follows `--` is for the tests themselves, except that gotestsum hands it to `go test`.
        let own = self.words.iter().skip(self.program + 2).position(|&word| word == "--");
        let end = own.filter(|_| self.runner != Narrowing::Go).map_or(self.words.len(), |at| self.program + 2 + at);
        let (before, after) = (self.words[..end].iter().map(Into::into), self.words[end..].iter().map(Into::into));
        before.chain(arguments.into_iter().map(Into::into)).chain(after).collect()
    }
}

impl Narrowing {
    fn clashes_with(self, argument: &str) -> bool {
        let flags: &[&str] = match self {
            Self::Pytest => &["no:cacheprovider", "-pno:cacheprovider", "--cache-clear", "--cov", "--cov-fail-under"],
            Self::Maven => &["-Dtest", "-Dit.test"],
            Self::Gradle => &["--tests"],
            Self::Dotnet => &["--filter"],
            Self::Go => &["-run", "--run", "-args", "--raw-command"],
            Self::Jest | Self::Vitest => &["-t", "--testNamePattern", "--coverage"],
            Self::Nextest => &["-E", "--filterset", "--filter-expr", "--partition"],
        };
        flags.contains(&argument.split_once('=').map_or(argument, |(flag, _)| flag))
    }
}

fn is_failsafe(report: &Report) -> bool {
    report.origin.contains("failsafe-reports")
}

/// `text`, when it is made of letters, digits, underscores and `also`.
fn identifier<'a>(text: &'a str, also: &str) -> Option<&'a str> {
    (!text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_' || also.contains(c))).then_some(text)
}

/// A test's method without its parameters; none when the report gives a display name.
fn method(test: &Test) -> Option<&str> {
    identifier(test.name().split(['(', '[']).next()?, "").filter(|&name| name != "initializationError")
}

fn joined(parts: impl Iterator<Item = Option<String>>, separator: &str) -> Option<String> {
    Some(parts.collect::<Option<Vec<_>>>()?.iter().unique().join(separator))
}

fn maven(unit: &[&Test], integration: &[&Test]) -> Option<Vec<String>> {
    let name = |test: &&Test| {
        let class = identifier(test.class(), ".$")?;
        Some(match method(test) {
            Some(method) if method == test.name() => format!("{class}#{method}"),
            Some(method) => format!("{class}#{method}*"),
            None => class.to_owned(),
        })
    };
    let mut filter = vec!["-DfailIfNoTests=false".to_owned()];
    for (tests, property, plugin) in [(unit, "test", "surefire"), (integration, "it.test", "failsafe")] {
        if !tests.is_empty() {
            filter.push(format!("-D{property}={}", joined(tests.iter().map(name), ",")?));
            filter.push(format!("-D{plugin}.failIfNoSpecifiedTests=false"));
        }
    }
    Some(filter)
}

fn gradle(tests: &[&Test], script: &Path) -> Option<Vec<String>> {
    let name = |test: &&Test| {
        let class = identifier(test.class(), ".$")?;
        // Without its brackets, a name may be a one-word display name.
        Some(
            method(test).filter(|_| test.name().ends_with("()")).map_or(class.to_owned(), |it| format!("{class}.{it}")),
        )
    };
    let names = joined(tests.iter().map(name), ",")?;
    Some(vec!["--init-script".into(), script.to_str()?.into(), format!("-Dflakeward.tests={names}")])
}

fn dotnet(tests: &[&Test]) -> Option<Vec<String>> {
    let clause = |test: &&Test| {
        let class = identifier(test.class(), ".+")?;
        Some(format!("FullyQualifiedName~{class}.{}", method(test).unwrap_or_default()))
    };
    Some(vec!["--filter".into(), joined(tests.iter().map(clause), "|")?])
}

/// Subtests share their parent's set-up, so the parent runs whole.
fn go(tests: &[&Test], program: &str, arguments: &[&str]) -> Option<Vec<String>> {
    let parent = |test: &&Test| Some(identifier(test.name().split('/').next()?, "")?.to_owned());
    let run = format!("-run=^({})$", joined(tests.iter().map(parent), "|")?);
    // gotestsum tests ./... only as long as it has no argument for `go test`.
    let names_packages = arguments.iter().any(|argument| argument.starts_with("--packages"));
    Some(match (program.contains("gotestsum") && !arguments.contains(&"--"), names_packages) {
        (false, _) => vec![run],
        (true, true) => vec!["--".into(), run],
        (true, false) => vec!["--".into(), run, "./...".into()],
    })
}

/// Reports join a test's groups with ` > `, and the filter sees them joined with a space.
fn script_pattern(tests: &[&Test]) -> Option<String> {
    let pattern = |test: &&Test| {
        let parts = test.name().split(" > ").map(regex::escape).join(" (?:> )?");
        (!test.is_whole_class()).then_some(parts)
    };
    Some(format!(r"^\s*(?:{})\s*$", joined(tests.iter().map(pattern), "|")?))
}

fn nextest(tests: &[&Test]) -> Option<Vec<String>> {
    let clause = |test: &&Test| Some(format!("test(={})", identifier(test.name(), ":")?));
    Some(vec!["-E".into(), joined(tests.iter().map(clause), " | ")?])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::TestResult;

    /// The narrowed command, with ` ¦ ` between its arguments.
    fn narrowed(command: &str, origin: &str, failed: &[(&str, &str)]) -> Option<String> {
        let result = |&(class, name): &(&str, &str), outcome| TestResult {
            test: Test::new(class, name, "".into(), None),
            outcome,
            failures: Vec::new(),
        };
        let results = failed.iter().map(|test| result(test, Outcome::Failed));
        let results = results.chain([result(&("shop.Fine", "passes"), Outcome::Passed)]).collect();
        let report = Report { origin: origin.into(), results, ..Report::default() };
        let command = command.split(' ').map(OsString::from).collect_vec();
        let narrowed = only_failed(&command, &[report], Path::new("init.gradle"))?;
        Some(narrowed.iter().map(|word| word.to_string_lossy()).join(" ¦ "))
    }

    #[test]
    fn each_runner_gets_its_own_filter() {
        let java = [("shop.Cart", "adds"), ("shop.Cart", "pays(int)[1]"), ("shop.Tax", "rounds()"), ("shop.Db", "a b")];
        let go = [("shop/cart", "TestAdds/one"), ("shop/cart", "TestAdds/two"), ("shop/tax", "TestRounds")];
        for (command, failed, ending) in [
            ("python -m pytest", &java[..], "pytest ¦ --last-failed"),
            (
                "./mvnw test",
                &java,
                "-Dtest=shop.Cart#adds,shop.Cart#pays*,shop.Tax#rounds*,shop.Db ¦ -Dsurefire.failIfNoSpecifiedTests=false",
            ),
            ("./gradlew check", &java, "init.gradle ¦ -Dflakeward.tests=shop.Cart,shop.Tax.rounds,shop.Db"),
            (
                "dotnet test -- A=b",
                &java[2..],
                "--filter ¦ FullyQualifiedName~shop.Tax.rounds|FullyQualifiedName~shop.Db. ¦ -- ¦ A=b",
            ),
            ("gotestsum", &go, "gotestsum ¦ -- ¦ -run=^(TestAdds|TestRounds)$ ¦ ./..."),
            ("gotestsum --packages=./a", &go, "./a ¦ -- ¦ -run=^(TestAdds|TestRounds)$"),
            ("gotestsum -f dots -- ./a", &go, "./a ¦ -run=^(TestAdds|TestRounds)$"),
            ("npx vitest run", &[("a.test.js", "cart > $(id); x")], r"=^\s*(?:cart (?:> )?\$\(id\); x)\s*$"),
            ("cargo nextest run -- x", &[("shop", "cart::adds")], "run ¦ -E ¦ test(=cart::adds) ¦ -- ¦ x"),
        ] {
            let narrowed = narrowed(command, "report.xml", failed).unwrap();
            assert!(narrowed.ends_with(ending), "{narrowed}");
        }
        let integration = narrowed("mvn verify", "target/failsafe-reports/TEST-a.xml", &java[..1]).unwrap();
        assert!(integration.contains("-Dit.test=shop.Cart#adds") && !integration.contains("-Dtest="));
    }

    #[test]
    fn what_no_filter_can_express_is_retried_whole() {
        let (plain, long) = ([("shop.Cart", "adds")], "a".repeat(MAX_FILTER_LEN));
        for (command, failed) in [
            ("npm test", plain),
            ("sh -c pytest", plain),
            ("mvn test -Dtest=Cart*", plain),
            ("jest -t cart", plain),
            ("mvn test", [("The cart, !", "adds")]),
            ("cargo nextest run", [("shop", "a) | all(")]),
            ("jest", [("", &long)]),
        ] {
            assert_eq!(narrowed(command, "report.xml", &failed), None, "{command}");
        }
    }
}
