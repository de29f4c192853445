//! All that is known of one execution of a test command.

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Attempt, inspect};
use crate::exec::Exit;
use crate::mask::Masker;
use crate::report::{Problem, Report, Test, TestResult};
use crate::results::{Part, Slot, Trial};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Execution {
    pub slot: Slot,
    pub exit: Option<Exit>,
    /// Whether both the exit status and the log were seen.
    #[serde(rename = "witnessed")]
    pub has_exit_and_log: bool,
    pub reports: Vec<Report>,
    /// Those that the reports do not show.
    pub problems: Vec<Problem>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trials: Vec<Trial>,
}

impl Execution {
    pub fn of(attempt: Attempt, slot: Slot) -> Self {
        let Attempt { exit, reports, problems, .. } = attempt;
        Self {
            slot,
            exit: Some(exit),
            has_exit_and_log: true,
            reports,
            problems: problems.into_problems(),
            trials: Vec::new(),
        }
    }

    pub fn part(&self, masker: &Masker) -> Part {
        let part = Part::new(self.slot.clone(), &self.reports, self.problems.clone(), self.has_exit_and_log, masker);
        Part { trials: self.trials.iter().cloned().sorted_by_key(|trial| trial.key).collect(), ..part }
    }

    pub fn mask(&mut self, masker: &Masker) {
        let hide = |text: &mut String| *text = masker.mask(text);
        for text in [&mut self.slot.job, &mut self.slot.runner] {
            hide(text);
        }
        self.problems.iter_mut().for_each(|problem| hide(&mut problem.text));
        self.trials.iter_mut().for_each(|trial| hide(&mut trial.remark));
        for report in &mut self.reports {
            hide(&mut report.origin);
            report.problems.iter_mut().for_each(|problem| hide(&mut problem.text));
            report.results.par_iter_mut().for_each(|result| mask_result(result, masker));
        }
    }
}

pub(crate) fn mask_result(result: &mut TestResult, masker: &Masker) {
    let test = &result.test;
    let texts = [test.id(), &test.suite, test.file.as_deref().unwrap_or_default()];
    if texts.iter().any(|text| masker.mask(text) != *text) {
        let (suite, file) = (masker.mask(&test.suite), test.file.as_deref().map(|file| masker.mask(file).into()));
        result.test = Test::new(&masker.mask_name(test.class()), &masker.mask_name(test.name()), suite.into(), file);
    }
    for failure in &mut result.failures {
        for text in [&mut failure.kind, &mut failure.message, &mut failure.trace, &mut failure.statement] {
            *text = masker.mask(text);
        }
    }
}

/// The status that the job would have had without flakeward, and so without its retries. Where the command's own is
/// not known, it is what the reports suggest.
pub fn own_status(executions: &[Execution]) -> u8 {
    let status = |execution: &Execution| {
        let Execution { reports, problems, .. } = execution;
        let went_wrong =
            inspect::failed(reports).next().is_some() || inspect::have_problems(reports) || !problems.is_empty();
        execution.exit.map_or(u8::from(went_wrong), Exit::status)
    };
    executions.iter().filter(|execution| execution.slot.retry == 0).map(status).max().unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_observer_exits_as_the_first_attempts_did() {
        let ended = |retry, code: Option<i64>| Execution {
            slot: crate::results::Slot { retry, ..Default::default() },
            exit: code.map(Exit::Code),
            ..Execution::default()
        };
        assert_eq!(own_status(&[ended(0, Some(0)), ended(0, Some(3)), ended(1, Some(9))]), 3);
        assert_eq!(own_status(&[ended(0, None)]), 0);
        let problems = vec![Problem::unreadable("cut off")];
        let cut_off = vec![Report { problems: problems.clone(), ..Report::default() }];
        for (reports, problems) in
            [(crate::gate::tests::one_failure(), Vec::new()), (cut_off, Vec::new()), (Vec::new(), problems)]
        {
            assert_eq!(own_status(&[Execution { reports, problems, ..ended(0, None) }]), 1);
        }
    }
}
