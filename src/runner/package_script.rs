//! A script of a `package.json`, which starts the runner proper.

use super::{Counting, LineRule, Runner, Settings, Unit};

pub struct PackageScript;

impl Runner for PackageScript {
    fn name(&self) -> &'static str {
        "a package script"
    }

    fn counting(&self) -> Counting {
        Counting { unit: Unit::Programs, is_launcher: true, ..Counting::default() }
    }

    fn settings(&self) -> Settings {
        Settings { files: &["package.json"], variables: &[] }
    }

    fn output(&self) -> Vec<LineRule> {
        vec![
            LineRule::stopped(
                r"^[>$] (?:.* )?(?:jest|vitest|mocha|playwright test|cypress run|bun test|node(?: .*)? --test) (?:.* )?&& ",
            ),
            LineRule::stopped(
                r"^[>$] (?:.* )?(?:npm|pnpm|yarn|bun) (?:run )?(?:test|unit|spec|e2e|integration|cover)\S* (?:.* )?&& ",
            ),
            LineRule::stopped("ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL"),
            LineRule::doubt(r"^> (?:\S+ )?test$", Some(r#""posttest" *:"#), "the posttest script did not run"),
            LineRule::banner("^npm (?:error|ERR!) +(?:in )?(?<failed>workspace):? "),
            LineRule::doubt(r"^Node\.js v\d+\.\d+\.\d+$", None, "Node died of an error that nothing caught"),
        ]
    }

    fn keep_going(&self) -> &'static str {
        "wrap each command of the script by itself, or give pnpm --no-bail"
    }
}
