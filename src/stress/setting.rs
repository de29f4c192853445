//! The conditions that tests can be run under.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::gate::selected;
use crate::report::Test;
use crate::results::Count;
use crate::runner::{Invocation, Selected};

/// One thing that is made different from an ordinary run.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    TimeZone(String),
    Locale(String),
    CpuPressure,
    /// With this seed.
    Shuffled(u32),
    /// Each test twice in one process.
    Twice,
    /// Two copies of the suite at once.
    Concurrent,
    HashSeed(u32),
    RandomSeed(u32),
}

/// What an experiment varies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Kind {
    Tz,
    Locale,
    Cpu,
    Order,
    Alone,
    Twice,
    Concurrent,
    Hash,
    Random,
}

/// How the tests are run. By default: all of them, as the command has it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    pub condition: Option<Condition>,
    pub alone: Option<Test>,
    /// The only tests that run with that one.
    pub beside: Vec<Test>,
}

impl Kind {
    pub const ALL: [Self; 9] = [
        Self::Tz,
        Self::Order,
        Self::Twice,
        Self::Hash,
        Self::Random,
        Self::Locale,
        Self::Cpu,
        Self::Concurrent,
        Self::Alone,
    ];

    /// What to try, with so many seeds where it takes one.
    pub(super) fn conditions(self, seeds: u32) -> Vec<Condition> {
        match self {
            // At any hour, one of the first two has another date than UTC. The third is off by no whole hour.
            Self::Tz => ["Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kathmandu"]
                .map(|zone| Condition::TimeZone(zone.into()))
                .into(),
            // Turkish has a decimal comma and its own capital of "i". C has nothing but ASCII.
            Self::Locale => ["tr_TR.UTF-8", "C"].map(|locale| Condition::Locale(locale.into())).into(),
            Self::Cpu => vec![Condition::CpuPressure],
            Self::Order => (1..=seeds).map(Condition::Shuffled).collect(),
            Self::Hash => (1..=seeds).map(Condition::HashSeed).collect(),
            Self::Random => (1..=seeds).map(Condition::RandomSeed).collect(),
            Self::Twice => vec![Condition::Twice],
            Self::Concurrent => vec![Condition::Concurrent],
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
            Self::Twice => write!(f, "twice"),
            Self::Concurrent => write!(f, "concurrent"),
            Self::HashSeed(seed) => write!(f, "hash={seed}"),
            Self::RandomSeed(seed) => write!(f, "random={seed}"),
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
            ("twice", _) if value.is_empty() => Ok(Self::Twice),
            ("concurrent", _) if value.is_empty() => Ok(Self::Concurrent),
            ("hash", Ok(seed)) => Ok(Self::HashSeed(seed)),
            ("random", Ok(seed)) => Ok(Self::RandomSeed(seed)),
            _ => Err(
                "write tz=Asia/Tokyo, locale=de_DE.UTF-8, cpu, twice, concurrent, or a seed as order=7, hash=7 or random=7",
            ),
        }
    }
}

impl Setting {
    pub fn under(condition: Condition) -> Self {
        Self { condition: Some(condition), ..Self::default() }
    }

    pub fn alone(test: &Test) -> Self {
        Self { alone: Some(test.clone()), ..Self::default() }
    }

    /// `command`, in this setting. `None` when its runner cannot do that. `support` has the runners' support files.
    pub fn applied_to(&self, command: &[OsString], support: &Path) -> Option<Invocation> {
        let whole = Invocation::new(command);
        self.with_condition(if self.alone.is_some() { whole.alone(&self.tests(), support)? } else { whole }, support)
    }

    /// The same, as far as can be with no support file. A filter must not bring the `others` along.
    pub fn by_hand(&self, command: &[OsString], others: &[Test]) -> Option<Invocation> {
        let (whole, others) = (Invocation::new(command), others.iter().map(|it| selected(it, "")).collect::<Vec<_>>());
        self.with_condition(
            if self.alone.is_some() { whole.alone_by_hand(&self.tests(), &others)? } else { whole },
            Path::new(""),
        )
    }

    fn tests(&self) -> Vec<Selected<'_>> {
        self.beside.iter().chain(&self.alone).map(|test| selected(test, "")).collect()
    }

    pub(super) fn kind(&self) -> Kind {
        match self.condition {
            None => Kind::Alone,
            Some(Condition::TimeZone(_)) => Kind::Tz,
            Some(Condition::Locale(_)) => Kind::Locale,
            Some(Condition::CpuPressure) => Kind::Cpu,
            Some(Condition::Shuffled(_)) => Kind::Order,
            Some(Condition::Twice) => Kind::Twice,
            Some(Condition::Concurrent) => Kind::Concurrent,
            Some(Condition::HashSeed(_)) => Kind::Hash,
            Some(Condition::RandomSeed(_)) => Kind::Random,
        }
    }

    /// What `usual` would be here if the setting made no difference: two tries are two chances to fail.
    pub(super) fn expected(&self, usual: Count) -> Count {
        match self.kind() {
            Kind::Twice | Kind::Concurrent => {
                Count { failures: usual.runs - (f64::from(usual.passes()) * (1.0 - usual.share())) as u32, ..usual }
            }
            _ => usual,
        }
    }

    fn with_condition(&self, invocation: Invocation, support: &Path) -> Option<Invocation> {
        let invocation = match &self.condition {
            None | Some(Condition::CpuPressure | Condition::Concurrent) => invocation,
            Some(Condition::Twice) => invocation.twice(support)?,
            Some(Condition::HashSeed(seed)) => invocation.with_hash_seed(*seed)?,
            Some(Condition::RandomSeed(seed)) => invocation.with_random_seed(*seed, support)?,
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
        let company = match &self.beside[..] {
            [] => "alone".into(),
            [other] => format!("with only {}", other.id()),
            others => format!("with only {} other tests", others.len()),
        };
        let alone = if self.alone.is_some() { format!("{company}, ") } else { String::new() };
        match &self.condition {
            None if self.alone.is_some() => write!(f, "{company}"),
            Some(Condition::Twice) => write!(f, "{alone}when run twice in one process"),
            Some(Condition::Concurrent) => write!(f, "{alone}with a second copy running at once"),
            Some(Condition::HashSeed(seed)) => write!(f, "{alone}with the hash seed {seed}"),
            Some(Condition::RandomSeed(seed)) => write!(f, "{alone}with the random seed {seed}"),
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
        let setting = Setting { condition: under.parse().ok(), alone: alone.then_some(test), beside: Vec::new() };
        let command = command.split(' ').map(OsString::from).collect_vec();
        setting
            .by_hand(&command, &[Test::new("shop.Cart", "adds_twice", "".into(), None)])
            .map(|invocation| invocation.line())
    }

    #[test]
    fn each_runner_is_told_in_its_own_way() {
        for (command, under, alone, expected) in [
            ("make check", "tz=Asia/Tokyo", false, "TZ=Asia/Tokyo make check"),
            ("pytest -q", "", true, "pytest -q -k 'Cart and adds and not adds_twice'"),
            ("jest", "order=3", false, "jest --randomize --seed=3"),
            ("pytest", "hash=3", false, "PYTHONHASHSEED=3 pytest"),
            ("go test ./...", "twice", false, "go test -count=2 ./..."),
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
