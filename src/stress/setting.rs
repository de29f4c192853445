//! The conditions that tests can be run under.

use std::fmt;
use std::str::FromStr;

use crate::report::Test;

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
