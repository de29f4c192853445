//! The jobs of a pipeline's file, as they are once they have inherited.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use yaml_rust2::Yaml;

use crate::init::test_command::script;
use crate::text::pattern;

/// GitLab's own limit.
const MAX_DEPTH: usize = 11;
const KEYWORDS: [&str; 11] = [
    "default",
    "include",
    "stages",
    "variables",
    "workflow",
    "image",
    "services",
    "cache",
    "before_script",
    "after_script",
    "spec",
];

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub name: &'a str,
    pub own: &'a Yaml,
    file: &'a Yaml,
}

/// Templates too, whose names start with a dot.
pub fn jobs(file: &Yaml) -> impl Iterator<Item = Job<'_>> {
    let entries = file.as_hash().into_iter().flatten().filter_map(|(name, own)| Some((name.as_str()?, own)));
    entries.filter(|(name, own)| own.is_hash() && !KEYWORDS.contains(name)).map(move |(name, own)| Job {
        name,
        own,
        file,
    })
}

impl<'a> Job<'a> {
    pub fn is_template(self) -> bool {
        self.name.starts_with('.')
    }

    /// The value at `path`: its own, or one that it merges, extends or has by default.
    pub fn get(self, path: &[&str]) -> &'a Yaml {
        let default = || at(&self.file["default"], path).filter(|_| self.own[path[0]].is_badvalue());
        self.find(self.own, path, 0).or_else(default).unwrap_or(&Yaml::BadValue)
    }

    fn find(self, node: &'a Yaml, path: &[&str], depth: usize) -> Option<&'a Yaml> {
        let merged = node["<<"].as_vec().map_or(vec![&node["<<"]], |all| all.iter().collect());
        let extended = script(&node["extends"]).into_iter().rev().map(|name| &self.file[name]);
        let mut parents = merged.into_iter().chain(extended).filter(|parent| parent.is_hash() && depth < MAX_DEPTH);
        at(node, path).or_else(|| parents.find_map(|parent| self.find(parent, path, depth + 1)))
    }

    /// Whether it extends something from another file, where it may get anything.
    pub fn has_unknown_parent(self) -> bool {
        script(&self.own["extends"]).into_iter().any(|name| self.file[name].is_badvalue())
    }

    pub fn script(self) -> Vec<&'a str> {
        script(self.get(&["script"]))
    }

    /// Whether the stages after it wait until a person starts it. Under `rules` that is the default.
    pub fn blocks(self) -> bool {
        let allows_failure = self.get(&["allow_failure"]).as_bool();
        let by_rule = |rule: &Yaml| {
            rule["when"].as_str() == Some("manual") && rule["allow_failure"].as_bool().or(allows_failure) != Some(true)
        };
        let by_itself = self.get(&["when"]).as_str() == Some("manual") && allows_failure == Some(false);
        !self.is_template()
            && (by_itself || self.get(&["rules"]).as_vec().is_some_and(|rules| rules.iter().any(by_rule)))
    }

    /// With the variables that the file gives values to.
    pub fn expanded(self, command: &str) -> String {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{?(\w+)\}?"));
        let value = |name: &Captures| {
            let set = [self.get(&["variables", &name[1]]), &self.file["variables"][&name[1]]];
            set.into_iter().find_map(|it| it.as_str().or(it["value"].as_str())).unwrap_or(&name[0]).to_owned()
        };
        VARIABLE.replace_all(command, value).into_owned()
    }

    pub fn runs_flakeward(self) -> bool {
        self.script().iter().any(|line| line.contains("flakeward run") || line.contains("flakeward gate"))
    }

    /// A variable's value that names the leg of its matrix, without any shard.
    pub fn cell(self) -> Option<String> {
        let legs = self.get(&["parallel", "matrix"]).as_vec()?.iter().filter_map(Yaml::as_hash);
        let axes = legs.flat_map(|leg| leg.keys()).filter_map(Yaml::as_str).unique();
        let axes = axes.filter(|axis| !axis.to_lowercase().contains("shard"));
        Some(axes.map(|axis| format!("${{{axis}}}")).join("-")).filter(|cell| !cell.is_empty())
    }
}

fn at<'a>(node: &'a Yaml, path: &[&str]) -> Option<&'a Yaml> {
    Some(path.iter().fold(node, |node, key| &node[*key])).filter(|found| !found.is_badvalue())
}
