//! The conditions that tests can be run under.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::gate::selected;
use crate::report::Test;
use crate::runner::Invocation;

/// One thing that is made different from an ordinary run.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    TimeZone(String),
    Locale(String),
    CpuPressure,
    /// With this seed.
    Shuffled(u32),
}

/// What an experiment varies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    Tz,
    Locale,
    Cpu,
    Order,
    Alone,
}

/// How the tests are run. By default: all of them, as the command has it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    pub condition: Option<Condition>,
    pub alone: Option<Test>,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Tz, Self::Order, Self::Locale, Self::Cpu, Self::Alone];

    /// What to try. `orders` is how many seeds.
    pub(super) fn conditions(self, orders: u32) -> Vec<Condition> {
        match self {
            // At any hour, one of the first two has another date than UTC. The third is off by no whole hour.
            Self::Tz => ["Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kathmandu"]
                .map(|zone| Condition::TimeZone(zone.into()))
                .into(),
            // Turkish has a decimal comma and its own capital of "i". C has nothing but ASCII.
            Self::Locale => ["tr_TR.UTF-8", "C"].map(|locale| Condition::Locale(locale.into())).into(),
            Self::Cpu => vec![Condition::CpuPressure],
            Self::Order => (1..=orders).map(Condition::Shuffled).collect(),
            Self::Alone => Vec::new(),
        }
    }
}

/// As `--under` takes it.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TimeZone(zone) => write!(f, "tz={zone}"),
            Self::Locale(locale) => write!(f, "locale={locale}"),
            Self::CpuPressure => write!(f, "cpu"),
            Self::Shuffled(seed) => write!(f, "order={seed}"),
        }
    }
}

impl FromStr for Condition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, value) = text.split_once('=').map_or((text, ""), |(kind, value)| (kind, value.trim()));
        let is_name = !value.is_empty() && value.chars().all(|c| c.is_ascii_alphanumeric() || "/_+-.:@".contains(c));
        match (kind.trim().to_ascii_lowercase().as_str(), value.parse()) {
            ("tz", _) if is_name => Ok(Self::TimeZone(value.into())),
            ("locale", _) if is_name => Ok(Self::Locale(value.into())),
            ("cpu", _) if value.is_empty() => Ok(Self::CpuPressure),
            ("order", Ok(seed)) => Ok(Self::Shuffled(seed)),
            _ => Err("write tz=Asia/Tokyo, locale=de_DE.UTF-8, cpu, or order=7 for a shuffle with that seed"),
        }
    }
}

impl Setting {
    pub fn under(condition: Condition) -> Self {
        Self { condition: Some(condition), alone: None }
    }

    pub fn alone(test: &Test) -> Self {
        Self { condition: None, alone: Some(test.clone()) }
    }

    /// `command`, in this setting. `None` when its runner cannot do that. `support` has the runners' support files.
    pub fn applied_to(&self, command: &[OsString], support: &Path) -> Option<Invocation> {
        let mut invocation = Invocation::new(command);
        if let Some(test) = &self.alone {
            invocation = invocation.alone(selected(test, ""), support)?;
        }
        let invocation = match &self.condition {
            None | Some(Condition::CpuPressure) => invocation,
            Some(Condition::TimeZone(zone)) => invocation.in_time_zone(zone),
            Some(Condition::Locale(locale)) => invocation.in_locale(locale),
            Some(Condition::Shuffled(seed)) => invocation.shuffled(*seed, support)?,
        };
        Some(invocation.uncached())
    }

    pub fn is_ordinary(&self) -> bool {
        *self == Self::default()
    }
}

/// Ends the sentence "It fails …".
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let alone = if self.alone.is_some() { "alone, " } else { "" };
        match &self.condition {
            None if self.alone.is_some() => write!(f, "alone"),
            None => write!(f, "in the suite"),
            Some(Condition::TimeZone(zone)) => write!(f, "{alone}in the time zone {zone}"),
            Some(Condition::Locale(locale)) => write!(f, "{alone}in the locale {locale}"),
            Some(Condition::CpuPressure) => write!(f, "{alone}under CPU pressure"),
            Some(Condition::Shuffled(seed)) => write!(f, "{alone}in shuffled order (seed {seed})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn line(command: &str, under: &str, alone: bool) -> Option<String> {
        let test = Test::new("shop.Cart", "adds", "".into(), None);
        let setting = Setting { condition: under.parse().ok(), alone: alone.then_some(test) };
        let command = command.split(' ').map(OsString::from).collect_vec();
        setting.applied_to(&command, Path::new("support")).map(|invocation| invocation.line())
    }

    #[test]
    fn each_runner_is_told_in_its_own_way() {
        for (command, under, alone, expected) in [
            ("make check", "tz=Asia/Tokyo", false, "TZ=Asia/Tokyo make check"),
            ("pytest -q", "", true, "pytest -q -k 'Cart and adds'"),
            ("jest", "order=3", false, "jest --randomize --seed=3"),
            ("gotestsum", "order=3", false, "gotestsum -- -count=1 -shuffle=3 ./..."),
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
