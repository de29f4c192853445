//! What `golden eval` and `golden calibrate` print.

use std::iter::once;

use itertools::Itertools;
use serde::Serialize;
use strum::IntoEnumIterator;

use super::evaluation::Evaluation;
use super::fit::{FOLDS, Fit, FitResult};
use super::score::{Bin, Comparison, Score};
use super::share::Share;
use crate::policy::calibration::Calibration;
use crate::render::{Format, Page, json};
use crate::text::count;
use crate::verdict::{Cause, ReplyStatus, Usage};

/// Raised only when a field of the JSON is removed or changes its meaning.
pub(super) const SCHEMA: u32 = 1;

const BUGS_SHOWN: usize = 20;
const PLOT_WIDTH: usize = 21;

#[derive(Serialize)]
pub struct EvalReport {
    pub schema: u32,
    /// Each floor that was not met, in a sentence.
    pub missed: Vec<String>,
    #[serde(flatten)]
    pub evaluation: Evaluation,
    pub against: Option<Evaluation>,
    pub comparison: Option<Comparison>,
}

#[derive(Serialize)]
pub struct CalibrateReport {
    pub schema: u32,
    pub act: Fit,
    pub fix: Fit,
    pub calibration: Calibration,
    /// Where it was saved.
    pub file: Option<String>,
    #[serde(serialize_with = "json::public::<json::Usage, _, _>")]
    pub usage: Usage,
    pub invalid: usize,
    /// At the fitted threshold.
    pub score: Score,
}

impl EvalReport {
    pub fn render(&self, format: Format) -> String {
        if format == Format::Json {
            return json(self);
        }
        let mut page = Page::default();
        let all = once(&self.evaluation).chain(&self.against).collect_vec();
        let names = all.iter().map(|one| name(one, &all)).collect_vec();
        page = page.heading(format!("{} on {}", names.join(" against "), count(self.evaluation.cases.len(), "case")));
        page = page.sentences(all.iter().zip(&names).flat_map(|(one, name)| warnings(one, name)));
        page = page.grid(summary(&all, &names));
        page = page.sentences(self.comparison.iter().map(|comparison| compared(comparison, &names)));

        for (one, name) in all.iter().zip(&names) {
            let title = |title: &str| if all.len() > 1 { format!("{title}: {name}") } else { title.to_owned() };
            if !one.score.excused_bugs.is_empty() {
                page = page.heading(title("Product bugs taken for flakes"));
                page = excused_bugs(page, &one.score);
            }
            page = page.heading(title("By cause"));
            page = page.grid(by_cause(&one.score));
            page = page.heading(title("Confusion"));
            page = page.grid(confusion(&one.score));
            if !one.score.reliability.is_empty() {
                page = page.heading(title("Reliability"));
                page = page.grid(reliability(&one.score.reliability));
            }
        }
        page = page.sentences(self.missed.iter().map(|floor| format!("FAILED: {floor}")));
        page.render(format)
    }
}

impl CalibrateReport {
    pub fn render(&self, format: Format) -> String {
        if format == Format::Json {
            return json(self);
        }
        let mut page = Page::default();
        let Calibration { served, cases, .. } = &self.calibration;
        let earned = self.act.threshold().is_some();
        let outcome = if earned { "has earned" } else { "has not earned" };
        page = page.heading(format!("On {}, {served} {outcome} the right to act", count(*cases, "case")));
        let fix = if earned { describe(&self.fix) } else { "never, since it may not act.".into() };
        page = page.sentences([format!("act: {}", describe(&self.act)), format!("fix: {fix}")]);
        page = page.sentences((self.invalid > 0).then(|| format!("{} of its answers were invalid.", self.invalid)));
        if earned {
            page = page.sentences([match self.score.product_bugs {
                0 => "No case is labelled ProductBug, so nothing shows whether it takes bugs for flakes.".into(),
                bugs => format!("Product bugs taken for flakes: {} of {bugs}.", self.score.excused_bugs.len()),
            }]);
            page = excused_bugs(page, &self.score);
        }
        page = page.sentences([match (&self.file, earned) {
            (None, _) => "Nothing was saved (--dry-run).".into(),
            (Some(file), true) => format!("Saved in {file}: commit it."),
            (Some(file), false) => format!(
                "Saved in {file}: its verdicts now excuse nothing. Label more cases or try another model; removing \
                 it from the file brings the defaults back."
            ),
        }]);
        page.render(format)
    }
}

fn describe(fit: &Fit) -> String {
    let target = format!("{}% precision", (fit.target * 1000.0).round() / 10.0);
    match fit.result {
        FitResult::Reached { threshold, cross_validated } => format!(
            "from a confidence of {threshold}, for {target}. In {FOLDS}-fold cross-validation: {}.",
            share(cross_validated)
        ),
        FitResult::TooFewCases { fewest } => format!(
            "never. Too few cases to tell: showing {target} takes at least {fewest} flake verdicts on different \
             tests if all are right, and more for each that is wrong."
        ),
        FitResult::NotReached { precision } if precision.of == 0 => {
            format!("never. No threshold reaches {target}: it gave no valid flake verdict.")
        }
        FitResult::NotReached { precision } => {
            format!("never. No threshold reaches {target}. Flake verdicts that were right: {}.", share(precision))
        }
    }
}

/// With its prompt's hash, where that is all that tells it from the other.
fn name(one: &Evaluation, all: &[&Evaluation]) -> String {
    let name = &one.classifier.name;
    let has_namesake = all.iter().filter(|other| other.classifier.name == *name).count() > 1;
    if has_namesake { format!("{name} (prompt {})", one.prompt) } else { name.clone() }
}

fn warnings(one: &Evaluation, name: &str) -> impl Iterator<Item = String> {
    let unanswered = one.reason(ReplyStatus::Unanswered).map(|reason| {
        let cases = count(one.unanswered, "case");
        format!("INCOMPLETE: {name} left {cases} unanswered; run this again to resume. {reason}")
    });
    let invalid = one.reason(ReplyStatus::Invalid).map(|reason| {
        format!("{name} gave {}, counted as wrong. The first: {reason}", count(one.invalid, "invalid answer"))
    });
    let mixed = (one.served.len() > 1)
        .then(|| format!("The answers of {name} come from {}; --fresh asks anew.", one.served.join(" and ")));
    [unanswered, invalid, mixed].into_iter().flatten()
}

fn summary(all: &[&Evaluation], names: &[String]) -> Vec<Vec<String>> {
    let row = |title: &str, cell: fn(&Evaluation) -> String| {
        once(title.to_owned()).chain(all.iter().map(|one| cell(one))).collect()
    };
    let mut rows = vec![
        once("(95% intervals)".to_owned()).chain(names.iter().cloned()).collect(),
        row("product bugs taken for flakes", |one| {
            format!("{} of {}", one.score.excused_bugs.len(), one.score.product_bugs)
        }),
        row("acts from confidence", |one| {
            let threshold = if one.threshold.is_finite() { one.threshold.to_string() } else { "never".into() };
            let given = one.threshold != one.classifier.act;
            format!(
                "{threshold} ({})",
                if given { "--threshold".into() } else { one.classifier.calibration.to_string() }
            )
        }),
        row("acted on", |one| share(one.score.acted_on)),
        row("right when acted on", |one| share(one.score.right_when_acted_on)),
        row("right in all", |one| share(one.score.accuracy)),
        row("macro-F1", |one| format!("{:.2}", one.score.macro_f1)),
        row("calibration error", |one| one.score.calibration_error.map_or("-".into(), |error| format!("{error:.2}"))),
        row("time", |one| format!("{:.1} s", one.seconds)),
    ];
    if all.iter().any(|one| one.usage != Usage::default()) {
        rows.push(row("served as", |one| one.served.join(", ")));
        rows.push(row("used", |one| if one.usage == Usage::default() { String::new() } else { one.usage.to_string() }));
    }
    rows
}

fn compared(comparison: &Comparison, names: &[String]) -> String {
    let wins = [&comparison.only_first_right, &comparison.only_second_right];
    let wins = wins.iter().zip(names).map(|(cases, name)| format!("{name} alone is right on {}", cases.len()));
    let reading = if comparison.p_value < 0.05 { "more than chance" } else { "chance could explain it" };
    format!("{}: {reading} (p = {:.3}).", wins.format(", and "), comparison.p_value)
}

fn excused_bugs(page: Page, score: &Score) -> Page {
    let rows = score.excused_bugs.iter().take(BUGS_SHOWN).map(|bug| {
        let fate = if bug.stopped_by_policy { "kept red: never seen to go away" } else { "could have been excused" };
        vec![bug.id.clone(), format!("{} {:.2}", bug.cause, bug.confidence), fate.into()]
    });
    let page = page.grid(once(header(["case", "verdict", "in triage"])).chain(rows));
    let more = score.excused_bugs.len().saturating_sub(BUGS_SHOWN);
    page.sentences((more > 0).then(|| format!("and {more} more (--format json has all)")))
}

fn by_cause(score: &Score) -> impl Iterator<Item = Vec<String>> {
    let rows = score.causes.iter();
    let rows =
        rows.map(|of| vec![of.cause.to_string(), share(of.precision), share(of.recall), format!("{:.2}", of.f1)]);
    once(header(["cause", "precision", "recall", "F1"])).chain(rows)
}

fn confusion(score: &Score) -> impl Iterator<Item = Vec<String>> {
    let short = |cause: Cause| cause.to_string().chars().take(5).collect();
    let rows = score.confusion.iter().map(|(label, said)| {
        let cells = Cause::iter().map(|cause| said.get(&cause).map_or("·".into(), usize::to_string));
        once(label.to_string()).chain(cells).collect()
    });
    once(once("label ↓ verdict →".into()).chain(Cause::iter().map(short)).collect()).chain(rows)
}

fn reliability(bins: &[Bin]) -> impl Iterator<Item = Vec<String>> {
    let column = |share: f64| (share * (PLOT_WIDTH - 1) as f64).round() as usize;
    let rows = bins.iter().map(move |bin| {
        let (claimed, right) = (column(bin.mean_confidence), column(bin.right.value.unwrap_or_default()));
        let mark = |at| {
            if at == claimed {
                '◆'
            } else if at <= right && bin.right.hits > 0 {
                '█'
            } else {
                '·'
            }
        };
        vec![format!("{:.1}–{:.1}", bin.from, bin.to), (0..PLOT_WIDTH).map(mark).collect(), share(bin.right)]
    });
    once(header(["confidence", "█ right, ◆ claimed", "right"])).chain(rows)
}

fn header<const N: usize>(titles: [&str; N]) -> Vec<String> {
    titles.map(str::to_owned).into()
}

/// "80% (44–97), 8 of 10"
fn share(share: Share) -> String {
    let (Some(value), Some([low, high])) = (share.value, share.interval) else { return "-".into() };
    format!("{:.0}% ({:.0}–{:.0}), {} of {}", value * 100.0, low * 100.0, high * 100.0, share.hits, share.of)
}
