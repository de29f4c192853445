//! pytest.

use itertools::Itertools;

use super::common::filter::{function, identifier};
use super::{Addition, Call, Counted, LinePattern, LineRule, Runner, Selected, Suggestion, Variable};

pub struct Pytest;

impl Runner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["pytest", "py.test"]
    }

    fn failure_codes(&self) -> &'static [i64] {
        &[1]
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::banner("= test session starts ="),
            LineRule::summary(
                r"= short test summary info =|- generated xml file: |^(?:=+ )?\d+ [a-z]+\b.* in \d+\.\d+s",
                None,
            ),
            // Its closing line counts a test again for each subtest that failed, and once more for itself.
            LineRule::failures(r"^(?:FAILED|ERROR) \S+::", Counted::Tries),
            LineRule::stopped(r"!!! stopping after \d+ failures|Interrupted: stopping after \d+ failures"),
            LineRule::broken(r"!!! Interrupted: \d+ errors? during collection", "pytest could not load a test file"),
            LineRule::broken(r"!!! (?:KeyboardInterrupt|_pytest\.outcomes\.Exit)", "pytest was interrupted"),
            LineRule::broken("^INTERNALERROR> ", "pytest crashed"),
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

    fn alone(&self, call: &Call, test: Selected) -> Option<Addition> {
        if call.arguments.iter().any(|argument| argument.starts_with("-k")) {
            return None;
        }
        let home = test.class.rsplit('.').next().and_then(|home| identifier(home, ""));
        Some(Addition::arguments(["-k".into(), home.into_iter().chain([function(&test)?]).join(" and ")]))
    }

    /// pytest cannot shuffle by itself, so it is given a plugin.
    fn shuffled(&self, call: &Call, seed: u32) -> Option<Addition> {
        let separator = Some(if cfg!(windows) { ";" } else { ":" });
        let variables = vec![
            Variable { name: "PYTHONPATH", value: call.support.to_str()?.into(), separator },
            Variable { name: "FLAKEWARD_SEED", value: seed.to_string(), separator: None },
        ];
        Some(Addition { variables, needs_support: true, ..Addition::arguments(["-p", "flakeward_shuffle"]) })
    }

    fn support_file(&self) -> Option<(&'static str, &'static str)> {
        Some(("flakeward_shuffle.py", include_str!("pytest_shuffle.py")))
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
}
