//! pytest.

use std::path::Path;

use itertools::Itertools;

use super::common::filter::{function, identifier, joined};
use super::{Addition, Call, Counting, LinePattern, LineRule, Reporting, Runner, Selected, Suggestion, Unit, Variable};
use crate::text::{self, pattern};

/// Under what Windows allows one variable.
const MAX_VARIABLE_LEN: usize = 30_000;

/// The module in its support file.
pub const PYTEST_PLUGIN: &str = "flakeward_plugin";

pub struct Pytest;

impl Runner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["pytest", "py.test"]
    }

    fn counting(&self) -> Counting {
        Counting { unit: Unit::Tries, hidden_by: Some("-qq"), ..Counting::default() }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner("= test session starts =|- generated xml file: "),
            LineRule::end(
                r"^(?:=+ )?\d+ (?:failed|passed|skipped|deselected|xfailed|xpassed|warnings?|errors?)(?:, \d+ [a-z ]+)* in \d+\.\d+s",
            ),
            LineRule::counts(r"^(?:=+ )?(?<failed>\d+) failed(?:,.*)? in \d+\.\d+s"),
            LineRule::counts(r"^(?:=+ )?(?:\d+ [a-z ]+, )*(?<passed>\d+) passed(?:,.*)? in \d+\.\d+s"),
            LineRule::counts(r"^(?:=+ )?(?:\d+ [a-z ]+, )*(?<passed>\d+) xpassed(?:,.*)? in \d+\.\d+s"),
            LineRule::counts(r"^(?:=+ )?(?:\d+ [a-z ]+, )*(?<errors>\d+) errors?(?:,.*)? in \d+\.\d+s"),
            LineRule::counts(r"^(?:=+ )?(?:\d+ [a-z ]+, )*(?<errors>\d+) subtests failed(?:,.*)? in \d+\.\d+s"),
            LineRule::stopped(
                r"!!! stopping after \d+ failures|Interrupted: (?:stopping after \d+ failures|Test failed, continuing)",
            ),
            LineRule::broken(r"!!! Interrupted: \d+ errors? during collection", "pytest could not load a test file"),
            LineRule::broken(
                r"!!! (?:KeyboardInterrupt|_pytest\.outcomes\.Exit|session-timeout: )",
                "pytest was interrupted",
            ),
            LineRule::broken("^INTERNALERROR> ", "pytest crashed"),
            LineRule::doubt(
                r#"^ +(?:\| +)?File ".*_pytest.config.__init__\.py", line \d+, in _?console_main$"#,
                None,
                "pytest died after its tests",
            ),
            LineRule::broken(r"worker 'gw\d+' crashed while running|^\[gw\d+\] node down: ", "a pytest worker crashed"),
            LineRule::broken(
                "^FAIL Required test coverage|^ERROR: Coverage failure",
                "coverage is under its threshold",
            ),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "drop -x and --maxfail"
    }

    fn stopping_flag(&self) -> Option<LinePattern> {
        Some("^(?:-[qsv]*x[qsv]*|--exitfirst|--maxfail=1)$".into())
    }

    /// pytest remembers the exact ids, which its report does not give.
    fn only_failed(&self, call: &Call, _: &[Selected]) -> Option<Addition> {
        let clashes =
            call.has_flag(&["no:cacheprovider", "-pno:cacheprovider", "--cache-clear", "--cov", "--cov-fail-under"]);
        (!clashes).then(|| Addition::arguments(["--last-failed"]))
    }

    /// `-k` matches parts of names, and so would bring other tests along.
    fn alone(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        self.selecting(call, tests).filter(|_| tests.iter().all(|test| !test.is_whole_class))
    }

    fn alone_by_hand(&self, call: &Call, tests: &[Selected], others: &[Selected]) -> Option<Addition> {
        if call.arguments.iter().any(|argument| argument.starts_with("-k")) {
            return None;
        }
        let words = |test: &Selected| {
            let home = test.class.rsplit('.').next().and_then(|home| identifier(home, ""));
            let own = function(test)?;
            let longer = others.iter().filter_map(function).filter(|it| it.len() > own.len() && it.contains(own));
            let left_out = longer.unique().map(|name| format!("not {name}"));
            Some(home.into_iter().chain([own]).map(String::from).chain(left_out).join(" and "))
        };
        Some(Addition::arguments(["-k".into(), joined(tests.iter().map(words), " or ")?]))
    }

    fn twice(&self, call: &Call) -> Option<Addition> {
        with_plugin(call, "FLAKEWARD_TWICE", "1".into())
    }

    fn with_hash_seed(&self, seed: u32) -> Option<Addition> {
        let variable = Variable { name: "PYTHONHASHSEED", value: seed.to_string(), separator: None };
        Some(Addition { variables: vec![variable], ..Addition::default() })
    }

    fn with_random_seed(&self, call: &Call, seed: u32) -> Option<Addition> {
        with_plugin(call, "FLAKEWARD_RANDOM", seed.to_string())
    }

    fn selecting(&self, call: &Call, tests: &[Selected]) -> Option<Addition> {
        let ids = tests.iter().map(|test| format!("{}.{}", test.class, test.name)).collect_vec();
        let ids = serde_json::to_string(&ids).ok().filter(|ids| ids.len() <= MAX_VARIABLE_LEN)?;
        with_plugin(call, "FLAKEWARD_TESTS", ids)
    }

    fn runs_in_order(&self, call: &Call) -> bool {
        !call.arguments.iter().any(|argument| argument.starts_with("-n") || argument.starts_with("--numprocesses"))
    }

    fn shuffled(&self, call: &Call, seed: u32) -> Option<Addition> {
        with_plugin(call, "FLAKEWARD_SEED", seed.to_string())
    }

    fn build_output(&self) -> &'static [&'static str] {
        &["__pycache__", ".pytest_cache", ".tox", ".nox", ".mypy_cache", ".ruff_cache"]
    }

    fn support_file(&self) -> Option<(&'static str, &'static str)> {
        Some(("flakeward_plugin.py", include_str!("pytest_plugin.py")))
    }

    fn suggestion(&self) -> Option<Suggestion> {
        Some(Suggestion {
            rank: 80,
            files: &[
                "pytest.ini",
                "conftest.py",
                "pyproject.toml",
                "setup.cfg",
                "setup.py",
                "tox.ini",
                "requirements*.txt",
            ],
            containing: "",
            mentions: &["pytest", "tox"],
            reports: "junit.xml",
            command: "pytest --junitxml=junit.xml",
            note: None,
        })
    }

    fn with_report(&self, command: &str, root: &Path) -> Option<Reporting> {
        let files = ["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"]
            .map(|file| text::read(&root.join(file)).unwrap_or_default());
        let configured = pattern(r"(?m)^\s*addopts.*(?:\n[ \t].*)*");
        let options = files.iter().filter_map(|text| configured.find(text)).map(|it| it.as_str());
        let report = pattern(r#"--junit-?xml[= ]+["']?((?:\$\{\{.*?\}\}|[^\s"'])+)"#);
        match [command].into_iter().chain(options).find_map(|text| report.captures(text)) {
            Some(own) => Some(Reporting { reports: Some(own[1].into()), ..Reporting::of(command)? }),
            None => Reporting::of(format!("{command} --junitxml=junit.xml")),
        }
    }
}

/// Loads the plugin, and turns on the part of it that reads this variable.
fn with_plugin(call: &Call, name: &'static str, value: String) -> Option<Addition> {
    let separator = Some(if cfg!(windows) { ";" } else { ":" });
    let variables = vec![
        Variable { name: "PYTHONPATH", value: call.support.to_str()?.into(), separator },
        Variable { name, value, separator: None },
    ];
    Some(Addition { variables, needs_support: true, ..Addition::arguments(["-p", PYTEST_PLUGIN]) })
}
