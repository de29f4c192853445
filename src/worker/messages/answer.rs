//! Answers to commands.

use itertools::Itertools;

use super::Proposed;
use super::{bullets, lines, name};
use crate::judgement::{Incident, JudgedFailure};
use crate::quarantine::{DEFAULT_PATH, Entry};
use crate::text::count;
use crate::verdict::Cause;

pub const NOT_ALLOWED: &str = "Nothing was done: only people with write access can give commands.";
pub const ONLY_ON_PULLS: &str = "Nothing was done: `accept` is for the failures of a pull request or merge request.";
pub const NOT_CURRENT: &str =
    "Nothing was accepted: this is not the latest commit of an open pull request or merge request.";
pub const CHANGED_SINCE: &str =
    "Nothing was accepted: the run has new results since you opened its page. Look at them first.";
pub const NO_ISSUES: &str = "Nothing was done: an entry needs a ticket, and issues are turned off here. \
                             `flakeward quarantine add` takes any tracker's.";

const COMMANDS: &str = "\
Start a comment with one of these. `TEST` is part of a test's id, and narrows the command.

| Command | What it does |
|---|---|
| `/flakeward accept REASON` | Lets this commit's test failures through flakeward's check, on the record |
| `/flakeward quarantine [TEST]` | Opens an issue, and proposes an entry for the quarantine list |
| `/flakeward not-flaky [TEST]` | Labels the failure a product bug, and withdraws its entry |
| `/flakeward label CAUSE [TEST]` | Replaces the verdict with yours, and adds it to the golden set |
| `/flakeward renew [TEST]` | Proposes a new date for the entries of this issue, or of a whole test id |
| `/flakeward release [TEST]` | Proposes to take them off the list |
| `/flakeward explain [TEST]` | Shows the evidence, and the rule that decided |
";

pub fn help(mistake: Option<&str>) -> String {
    mistake.into_iter().chain([COMMANDS]).join("\n\n")
}

pub fn no_failure(test: &str) -> String {
    let of = if test.is_empty() { String::new() } else { format!(" of a test like {}", name(test)) };
    format!(
        "Nothing was done: there is no current test failure{of} here. A problem with a run needs a fix or a re-run."
    )
}

pub fn no_entry(test: &str) -> String {
    match test {
        "" => "Nothing was done: no entry has this issue as its ticket. Name the test as the list spells it.".into(),
        _ => format!("Nothing was done: the list has no entry for {}.", name(test)),
    }
}

pub fn which_one(incidents: &[&Incident]) -> String {
    let example = |incident: &&Incident| {
        let test = incident.failures.first().map_or("", |failure| &failure.test);
        format!("{}: {}", name(test), name(&incident.title))
    };
    let examples = bullets(incidents.iter().collect(), example);
    format!("Nothing was done: these have different causes, so add the test that you mean.\n\n{examples}")
}

pub fn accepted(failures: usize, by: &str, problems: usize) -> String {
    let rest = match problems {
        0 => "The test job's own check is separate, and still needs its tests to pass or be quarantined.".into(),
        _ => format!("The check stays red: nobody can accept {} with the run itself.", count(problems, "problem")),
    };
    format!("Accepted {} for this commit, under the name of {}. {rest}", count(failures, "failure"), name(by))
}

pub fn not_seen(runs: &[u64]) -> String {
    format!(
        "Nothing was accepted in run {}, whose latest attempt ended after your comment. Look at its failures, and \
         comment again.",
        runs.iter().join(" or ")
    )
}

pub fn labelled<'a>(failures: impl Iterator<Item = &'a JudgedFailure>, label: Cause, labelled_by: &str) -> String {
    let fingerprints = failures.map(|failure| name(failure.fingerprint.as_str())).join(", ");
    format!(
        "Labelled {fingerprints} as {label}, under the name of {}. That is the verdict from now on.",
        name(labelled_by)
    )
}

pub fn not_flaky(labelled: &str, withdrawn: &Proposed) -> String {
    match withdrawn {
        Proposed::In(pull) => format!("{labelled} Once {pull} is merged, no entry of its own is left."),
        Proposed::Nothing => labelled.into(),
        Proposed::Forbidden(why) => format!("{labelled} Take any entry for it off the list by hand. {why}"),
    }
}

/// `what` is a noun: "Quarantine", "Renewal" or "Release".
pub fn proposed(what: &str, entries: &[Entry], proposed: &Proposed) -> String {
    match proposed {
        Proposed::In(pull) => {
            format!("{what} is proposed in {pull}, and counts once that is merged:\n\n{}", lines(entries))
        }
        Proposed::Nothing => "The list on the default branch needs no change for that.".into(),
        Proposed::Forbidden(why) => {
            format!("{why}\n\n{what} has to be made by hand, in `{DEFAULT_PATH}`:\n\n{}", lines(entries))
        }
    }
}
