//! A setting that was shown to bring a failure out, and the cause that this points to.

use std::sync::Arc;

use super::{Condition, Setting, Suite};
use crate::history::{Reproduction, ShownCause};
use crate::report::Test;
use crate::results::{Count, TestKey};

/// A setting in which a test was shown to fail more often than in another.
#[derive(Debug, Clone)]
pub struct Trigger {
    pub test: TestKey,
    pub setting: Setting,
    pub count: Count,
    pub control: Setting,
    pub control_count: Count,
    /// How often chance would give such a gap, allowing for every hypothesis and every look.
    pub chance: f64,
    /// How the test did with no other, as far as that was tried.
    pub alone: Count,
    /// The suite's tests.
    pub others: Arc<[Test]>,
    /// The same finding, narrowed to the test and its polluter.
    pub pair: Option<Box<Trigger>>,
}

impl Trigger {
    /// What the two settings differ in. `None` where that is only which tests run.
    fn varied(&self) -> Option<&Condition> {
        self.setting.condition.as_ref().or(self.control.condition.as_ref())
    }

    pub fn cause(&self) -> Option<ShownCause> {
        match self.varied() {
            None if self.setting.alone.is_some() => Some(ShownCause::OrderDependentFixture),
            None => Some(ShownCause::SharedTestState),
            // A shuffle may have moved a polluter before it, or what it needs after it.
            Some(Condition::Shuffled(_)) => match self.alone {
                Count { runs: 0, .. } => None,
                Count { failures: 0, .. } => Some(ShownCause::SharedTestState),
                Count { failures, runs } => (failures == runs).then_some(ShownCause::OrderDependentFixture),
            },
            Some(Condition::Twice) => Some(ShownCause::SharedTestState),
            Some(Condition::Concurrent) => Some(ShownCause::ResourceCollision),
            Some(Condition::TimeZone(_)) => Some(ShownCause::TimeZoneOrClock),
            Some(Condition::CpuPressure) => Some(ShownCause::AsyncTiming),
            Some(Condition::HashSeed(_) | Condition::RandomSeed(_)) => Some(ShownCause::NondeterministicData),
            Some(Condition::Locale(_)) => None,
        }
    }

    pub(super) fn could_have_a_polluter(&self) -> bool {
        self.cause() == Some(ShownCause::SharedTestState) && self.varied() != Some(&Condition::Twice)
    }

    /// Of several for one test, the lowest says most: other tests and a second copy also load the machine.
    pub(super) fn vagueness(&self) -> u8 {
        match self.varied() {
            _ if self.pair.is_some() => 0,
            None if self.setting.alone.is_some() => 0,
            Some(Condition::TimeZone(_)) => 1,
            Some(Condition::HashSeed(_) | Condition::RandomSeed(_)) => 2,
            Some(Condition::Twice) => 3,
            Some(Condition::CpuPressure) => 4,
            Some(Condition::Concurrent) => 5,
            None | Some(Condition::Shuffled(_)) => 6,
            Some(Condition::Locale(_)) => 7,
        }
    }

    pub fn reproduction(&self, suite: &Suite) -> Reproduction {
        let Self { setting, count, control, control_count, .. } = self.pair.as_deref().unwrap_or(self);
        let is_baseline = setting.condition.is_some() && control.condition.is_none() && control.alone.is_none();
        let control = if is_baseline { "otherwise".into() } else { control.to_string() };
        Reproduction {
            under: self.setting.condition.as_ref().map(ToString::to_string),
            alone: self.setting.alone.is_some(),
            sentence: suite.masker.mask(&format!("It failed {count} {setting}, against {control_count} {control}.")),
            command: suite.line_among(setting, &self.others),
            cause: self.cause(),
            polluter: setting.beside.first().map(|test| suite.masker.mask_name(test.id())),
        }
    }
}

impl Setting {
    pub fn of(reproduction: &Reproduction, test: &Test) -> Option<Self> {
        let condition = reproduction.under.as_deref().map(str::parse).transpose().ok()?;
        Some(Self { condition, alone: reproduction.alone.then(|| test.clone()), beside: Vec::new() })
    }
}
