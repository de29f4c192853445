//! A script of a `package.json`, which starts the runner proper.

use super::{LineRule, Runner};

pub struct PackageScript;

impl Runner for PackageScript {
    fn name(&self) -> &'static str {
        "a package script"
    }

    fn output(&self) -> Vec<LineRule> {
        vec![LineRule::stopped(
            "^[>$] (?:.* )?(?:jest|vitest|mocha|playwright test|cypress run|bun test|node(?: .*)? --test) (?:.* )?&& |ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL",
        )]
    }

    fn keep_going(&self) -> &'static str {
        "wrap each command of the script by itself, or give pnpm --no-bail"
    }
}
