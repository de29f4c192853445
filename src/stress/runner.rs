//! Turns a setting into the arguments and variables that the runner at hand understands. Pure.

use std::ffi::OsString;
use std::path::Path;

use itertools::Itertools;

use super::{Condition, Setting};
use crate::gate::{Invocation, Narrowing};
use crate::report::Test;

/// pytest cannot shuffle by itself. This is the module that `-p` loads, and its source.
pub const PYTEST_PLUGIN: (&str, &str) = ("flakeward_shuffle", include_str!("flakeward_shuffle.py"));

#[derive(Debug, Default, PartialEq)]
pub struct Recipe {
    pub command: Vec<OsString>,
    pub variables: Vec<Variable>,
    /// Whether flakeward has to be there: to load the CPU, or to bring its plugin.
    pub needs_flakeward: bool,
}

#[derive(Debug, PartialEq)]
pub struct Variable {
    pub name: &'static str,
    pub value: String,
    /// For a list, what joins the value to the one that is set already.
    pub separator: Option<&'static str>,
}

impl Recipe {
    /// `None` when the runner cannot do it. `plugins` is the folder of [`PYTEST_PLUGIN`].
    pub fn of(command: &[OsString], setting: &Setting, plugins: &Path) -> Option<Self> {
        let command = setting.alone.as_ref().map_or(Some(command.to_vec()), |test| alone(command, test))?;
        let runner = Invocation::of(&command).map(|invocation| invocation.runner);
        let mut recipe = Self { command, ..Self::default() };
        match &setting.condition {
            None => {}
            Some(Condition::TimeZone(zone)) => recipe.set("TZ", zone, None),
            Some(Condition::Locale(locale)) => recipe.speak(locale, runner),
            Some(Condition::CpuPressure) => recipe.needs_flakeward = true,
            Some(Condition::Shuffled(seed)) => recipe.shuffle(*seed, runner?, plugins)?,
        }
        // A result from a cache is no run.
        match runner {
            Some(Narrowing::Go) => recipe.set("GOFLAGS", "-count=1", Some(" ")),
            Some(Narrowing::Gradle) => recipe.add(["--no-build-cache".into()])?,
            _ => {}
        }
        Some(recipe)
    }

    fn speak(&mut self, locale: &str, runner: Option<Narrowing>) {
        self.set("LC_ALL", locale, None);
        // A JVM ignores a locale that the system lacks, though it has its own data for it.
        if let Some((language, country)) = locale.split(['_', '.', '@']).next_tuple().filter(|_| locale.contains('_'))
            && matches!(runner, Some(Narrowing::Maven | Narrowing::Gradle))
        {
            self.set("_JAVA_OPTIONS", &format!("-Duser.language={language} -Duser.country={country}"), Some(" "));
        }
    }

    fn shuffle(&mut self, seed: u32, runner: Narrowing, plugins: &Path) -> Option<()> {
        let jupiter = [
            "-Djunit.jupiter.testclass.order.default=org.junit.jupiter.api.ClassOrderer$Random".to_owned(),
            "-Djunit.jupiter.testmethod.order.default=org.junit.jupiter.api.MethodOrderer$Random".to_owned(),
            format!("-Djunit.jupiter.execution.order.random.seed={seed}"),
        ];
        match runner {
            Narrowing::Pytest => {
                self.set("PYTHONPATH", plugins.to_str()?, Some(if cfg!(windows) { ";" } else { ":" }));
                self.set("FLAKEWARD_SEED", &seed.to_string(), None);
                self.needs_flakeward = true;
                self.add(["-p".into(), PYTEST_PLUGIN.0.into()])?;
            }
            Narrowing::Maven => {
                self.add(["-Dsurefire.runOrder=random".into(), format!("-Dsurefire.runOrder.random.seed={seed}")])?;
                self.add(jupiter)?;
            }
            // Gradle hands no property of its command line on to the tests.
            Narrowing::Gradle => self.set("JAVA_TOOL_OPTIONS", &jupiter.join(" "), Some(" ")),
            Narrowing::Go => self.set("GOFLAGS", &format!("-shuffle={seed}"), Some(" ")),
            Narrowing::Jest => self.add(["--randomize".into(), format!("--seed={seed}")])?,
            Narrowing::Vitest => self.add(["--sequence.shuffle".into(), format!("--sequence.seed={seed}")])?,
            Narrowing::Dotnet | Narrowing::Nextest => return None,
        }
        Some(())
    }

    fn add(&mut self, arguments: impl IntoIterator<Item = String>) -> Option<()> {
        self.command = Invocation::of(&self.command)?.with(arguments);
        Some(())
    }

    fn set(&mut self, name: &'static str, value: &str, separator: Option<&'static str>) {
        match (self.variables.iter_mut().find(|variable| variable.name == name), separator) {
            (Some(list), Some(separator)) => list.value.extend([separator, value]),
            _ => self.variables.push(Variable { name, value: value.into(), separator }),
        }
    }

    /// As it would be typed into a POSIX shell.
    pub fn line(&self) -> String {
        let variables = self.variables.iter().map(|Variable { name, value, .. }| format!("{name}={}", quote(value)));
        variables.chain(self.command.iter().map(|word| quote(&word.to_string_lossy()))).join(" ")
    }
}

pub fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "=/_-+.,:@".contains(c));
    if is_plain { word.into() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
}

fn alone(command: &[OsString], test: &Test) -> Option<Vec<OsString>> {
    let invocation = Invocation::of(command)?;
    let is_word = |text: &&str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    let function = test.name().split(['[', '(']).next().filter(is_word);
    // A retry's filters for these two lean on the run before, and on a scratch file.
    match invocation.runner {
        Narrowing::Pytest if command.iter().any(|word| word.to_string_lossy().starts_with("-k")) => None,
        Narrowing::Pytest => {
            let home = test.class().rsplit('.').next().filter(is_word);
            Some(invocation.with(["-k".into(), home.into_iter().chain([function?]).join(" and ")]))
        }
        Narrowing::Gradle if command.iter().any(|word| word == "--tests") => None,
        Narrowing::Gradle => Some(invocation.with(["--tests".into(), format!("{}.{}", test.class(), function?)])),
        _ => invocation.only(&[test], &[], Path::new("")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(command: &str, under: &str, alone: bool) -> Option<String> {
        let test = Test::new("shop.Cart", "adds", "".into(), None);
        let setting = Setting { condition: under.parse().ok(), alone: alone.then_some(test) };
        let command = command.split(' ').map(OsString::from).collect_vec();
        Recipe::of(&command, &setting, Path::new("plugins")).map(|recipe| recipe.line())
    }

    #[test]
    fn each_runner_is_told_in_its_own_way() {
        for (command, under, alone, expected) in [
            ("make check", "tz=Asia/Tokyo", false, "TZ=Asia/Tokyo make check"),
            ("pytest -q", "", true, "pytest -q -k 'Cart and adds'"),
            ("jest", "order=3", false, "jest --randomize --seed=3"),
            ("gotestsum", "order=3", false, "GOFLAGS='-shuffle=3 -count=1' gotestsum"),
            ("gradle cleanTest test", "", true, "gradle cleanTest test --tests shop.Cart.adds --no-build-cache"),
            (
                "mvn test",
                "locale=tr_TR.UTF-8",
                false,
                "LC_ALL=tr_TR.UTF-8 _JAVA_OPTIONS='-Duser.language=tr -Duser.country=TR' mvn test",
            ),
        ] {
            assert_eq!(line(command, under, alone).as_deref(), Some(expected));
        }
    }

    #[test]
    fn what_a_runner_cannot_do_is_not_pretended() {
        assert_eq!(line("make check", "order=3", false), None);
        assert_eq!(line("make check", "", true), None);
        assert_eq!(line("pytest -k cart", "", true), None);
    }
}
