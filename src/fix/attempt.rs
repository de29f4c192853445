//! The steps of a fix, in order. Dropped at any point, it leaves no folder, process or branch.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::agent::Brief;
use super::canary::Canaries;
use super::guard::{Guard, MAX_FILES};
use super::patch::Patch;
use super::proof::{Proof, passes_needed};
use super::reproduce::{Before, Search};
use super::{Agent, Outcome, Proposal};
use crate::calendar::utc_date;
use crate::evidence::source::Repository;
use crate::evidence::{Evidence, gather};
use crate::exec::git::{Checkout, Scratch};
use crate::exec::{Exit, Process, unattended};
use crate::history::{FailureHistory, History, Reproduction, StressEvidence};
use crate::project::Project;
use crate::quarantine::List;
use crate::report::Test;
use crate::results::{RunInfo, TestFailure, TestKey};
use crate::store::Store;
use crate::stress::{Budget, Kind, Repeater, Setting, Suite, Tally};
use crate::verdict::{Cause, Classifier, Reuse, Source, Verdict};

/// The causes whose fix a run of passes can prove. A race that is only made rarer passes as well as one that is gone.
pub const FIXABLE: [Cause; 3] = [Cause::SharedTestState, Cause::TimeZoneOrClock, Cause::ResourceCollision];

/// The commonest so many ways in which the test failed get a verdict.
const MAX_VERDICTS: usize = 3;
const MAX_REFUSALS_SHOWN: usize = 5;
const NO_CANARY: &str = "Not attempted: no canary was found. The test caught no small bug in the code that it names, so \
    nothing could show that it can still fail after a patch. If that code is installed from your checkout, install it \
    again in --setup.";

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub runs_to_reproduce: u32,
    pub trials: u32,
    pub rounds: u32,
    pub passes: u32,
}

pub struct Attempt<'a> {
    pub name: &'a str,
    pub checkout: &'a Checkout,
    /// From the repository's root: where the command runs, and the quarantine list.
    pub folder: String,
    pub list: Option<String>,
    pub suite: Suite<'a>,
    /// A shell command that makes a fresh checkout ready for the tests.
    pub setup: Option<&'a str>,
    pub under: Option<Setting>,
    pub kinds: &'a [Kind],
    pub limits: Limits,
    pub agent: Agent<'a>,
    pub classifier: &'a Classifier,
    pub project: &'a Project,
    pub store: Option<&'a Store>,
    pub run: RunInfo,
}

/// A flake that is reproduced, and of a kind that may be fixed.
struct Case {
    test: Test,
    before: Before,
    canaries: Canaries,
    brief: Brief,
    /// Without its files and passes, as yet.
    proposal: Proposal,
}

impl<'a> Attempt<'a> {
    /// Fills in `outcome`. An error is a fault of the set-up, never a finding about the test or the patch.
    pub async fn run(&self, outcome: &mut Outcome) -> Result<()> {
        let (mut scratch, mut repeater) = self.prepare(&self.checkout.head).await?.map_err(anyhow::Error::msg)?;
        outcome.reason = match self.diagnose(&scratch, &mut repeater, outcome).await? {
            Ok(case) => {
                scratch.note_leftovers()?;
                self.patch_until_proven(case, &scratch, &mut repeater, outcome).await?
            }
            Err(reason) => reason,
        };
        Ok(())
    }

    /// A fresh tree of `commit`, set up, or why the set-up failed.
    async fn prepare(&self, commit: &str) -> Result<Result<(Scratch<'a>, Repeater<'a>), String>> {
        let scratch = Scratch::of(self.checkout, commit)?;
        if let Some(line) = self.setup {
            let command =
                Process::shell(line).in_folder(&scratch.root.join(&self.folder)).without_variables(self.suite.withheld);
            let ended = unattended::run(command, "", self.suite.timeout).await.context("cannot start --setup")?;
            if ended.exit != Some(Exit::SUCCESS) {
                let how = ended.exit.map_or("ran out of time".into(), |exit| exit.to_string());
                return Ok(Err(format!("--setup {how}\n{}", ended.tail(self.suite.masker)?)));
            }
        }
        let repeater = Repeater::new(self.suite.moved(&self.checkout.root, &scratch.root, &self.folder));
        Ok(Ok((scratch, repeater)))
    }

    async fn diagnose(
        &self,
        scratch: &Scratch<'_>,
        repeater: &mut Repeater<'_>,
        outcome: &mut Outcome,
    ) -> Result<Result<Case, String>> {
        let budget = Budget { runs: Some(self.limits.runs_to_reproduce), until: None };
        repeater.begin("reproducing the failure, in a scratch copy of the last commit", budget);
        let mut ordinary = Tally::default();
        let found = repeater.find_test(self.name, &mut ordinary).await;
        let test = found.context("in a scratch copy, which has only what is committed (--setup can add the rest)")?;
        let key = TestKey::of(&test);
        outcome.test = self.project.masker.mask(test.id());

        let (history, known) = self.load_history(key).await?;
        let (given, kinds, trials) = (self.under.clone(), self.kinds, self.limits.trials);
        let search = Search { test: &test, given, known, kinds, trials, as_typed: &self.suite };
        let before = search.run(repeater, ordinary).await?;
        let (count, command) = (before.tally.count(key), self.suite.line(&before.setting));
        (outcome.before, outcome.command) = (Some(count), Some(command.clone()));

        let modes = before
            .tally
            .modes_of(key)
            .sorted_by_key(|mode| Reverse(mode.runs.len()))
            .map(|mode| &mode.failure)
            .collect_vec();
        let Some(&commonest) = modes.first() else {
            let broken = before.tally.problems.keys().next().map(|it| format!(" Some runs broke: {}.", it.text));
            return Ok(Err(format!(
                "Not reproduced: it failed {count} {}, and no condition brought it out.{} \
                 --runs allows more, and --under names a condition.",
                before.setting,
                broken.unwrap_or_default()
            )));
        };
        if !before.seen_to_pass {
            return Ok(Err(format!("Not a flake: it failed {count}, and was never seen to pass.")));
        }

        let source = Repository::open(&scratch.root).showing_product(self.project.source.shows_product);
        let bundle = |failure: &&TestFailure| self.evidence(failure, &history, before.reproduction.as_ref(), &source);
        let evidence = modes.iter().take(MAX_VERDICTS).map(bundle).collect_vec();
        let verdicts = self.classifier.classify(&evidence, self.store, Reuse::Any).await.verdicts;
        let earned = self.project.trust(&self.classifier.identity(), &verdicts).fix;
        let verdicts = verdicts.into_iter().map(|verdict| verdict.or_shown(before.reproduction.as_ref())).collect_vec();
        let threshold =
            |it: &Verdict| if it.source == Source::Experiment { self.project.policy.confidence.fix } else { earned };
        let objection = verdicts.iter().find_map(|verdict| Some((verdict, why_not(verdict, threshold(verdict))?)));
        let verdict = objection.as_ref().map(|(verdict, _)| *verdict).or(verdicts.first()).context("no verdict")?;
        let fix_pattern = self.project.policy.fix_pattern(verdict.cause);
        (outcome.verdict, outcome.fix_pattern) = (Some(verdict.into()), Some(fix_pattern.into()));
        if let Some((_, reason)) = objection {
            return Ok(Err(reason));
        }

        repeater.say("looking for canaries: small bugs in the code under test that this test catches");
        let about_the_clock = verdict.cause == Cause::TimeZoneOrClock;
        let canaries = Canaries::find(commonest, &test, about_the_clock, &repeater.suite, &scratch.root).await?;
        outcome.canaries = canaries.described().iter().map(|canary| self.project.masker.mask(canary)).collect();
        if outcome.canaries.is_empty() {
            return Ok(Err(NO_CANARY.into()));
        }

        let brief = Brief::new(&evidence[0], verdict, fix_pattern, &command).with_files(commonest, &source);
        let proposal = Proposal {
            test: outcome.test.clone(),
            fingerprints: modes.iter().flat_map(|failure| failure.fingerprints()).cloned().collect(),
            verdict: verdict.clone(),
            parent: self.checkout.head.clone(),
            files: Default::default(),
            setting: before.setting.to_string(),
            command,
            before: count,
            passes: 0,
        };
        Ok(Ok(Case { test, before, canaries, brief, proposal }))
    }

    /// The test's past, and the latest condition that `stress` found for it.
    async fn load_history(&self, test: TestKey) -> Result<(History, Option<Reproduction>)> {
        let Some(store) = self.store else { return Ok(Default::default()) };
        let (mut session, period) =
            (store.read().await?, self.project.policy.windows.proof_starts(self.run.at)..=self.run.at);
        let findings = session.series(&[test], &period).await?.into_iter().flat_map(|series| series.findings);
        let known = findings.filter_map(|finding| finding.reproduction).next_back();
        Ok((session.history(&[test], period, None).await?, known))
    }

    fn evidence(
        &self,
        failure: &TestFailure,
        history: &History,
        reproduction: Option<&Reproduction>,
        source: &Repository,
    ) -> Evidence {
        let stressed = StressEvidence { came_and_went: Some(self.run.at), reproduction };
        let failure_history = FailureHistory::of(
            failure,
            0,
            &self.run,
            &history.timeline(failure.key),
            stressed,
            self.project.policy.windows,
        );
        // It has just been seen to fail and to pass on this very commit.
        Evidence { known_flake: Some(true), ..gather(failure, &failure_history, source, true, &self.project.masker) }
    }

    /// Rounds of patch, guard and proof. Gives the reason that they ended.
    async fn patch_until_proven(
        &self,
        mut case: Case,
        scratch: &Scratch<'_>,
        repeater: &mut Repeater<'_>,
        outcome: &mut Outcome,
    ) -> Result<String> {
        let (masker, before) = (&self.project.masker, case.proposal.before);
        let (mut trees, mut proofs) = (Vec::new(), 0);
        for round in 1..=self.limits.rounds {
            let Some(needed) = passes_needed(before, proofs + 1, self.limits.passes) else {
                let most = self.limits.passes;
                return Ok(format!(
                    "Too rare to prove: after failing {before}, it needs over {most} passes. Raise --runs or --max-passes."
                ));
            };
            repeater.say(&format!("asking for a patch, round {round} of {}", self.limits.rounds));
            let worked = self.agent.work(&case.brief, &scratch.root).await?;
            let patch = Patch::read(scratch)?;
            if worked.is_ok() && trees.contains(&patch.tree) {
                break;
            }
            trees.extend(worked.is_ok().then(|| patch.tree.clone()));
            let diff = masker.mask(&scratch.diff(&patch.tree)?);
            let mut objection = worked.err().or_else(|| self.objection_to(&patch));
            if objection.is_none() {
                (proofs, outcome.passes) = (proofs + 1, 0);
                objection = self.prove(&case, &patch, needed, &mut outcome.passes).await?;
            }
            let Some(objection) = objection.map(|text| masker.mask(text.trim())) else {
                outcome.diff = Some(diff);
                self.keep(case.proposal, patch, scratch, outcome)?;
                return Ok(format!(
                    "Fixed: it failed {before} {}, and now passed {needed} times in a row.",
                    case.before.setting
                ));
            };
            case.brief.add_refusal(&diff, &objection);
            outcome.refused.push(objection);
            scratch.undo()?;
        }
        let Some(last) = outcome.refused.last() else { bail!("--rounds must be at least 1") };
        Ok(format!("No patch held. The last was refused: {}.", last.lines().next().unwrap_or_default()))
    }

    fn objection_to(&self, patch: &Patch) -> Option<String> {
        let words = self.suite.command.iter().flat_map(|word| word.to_str().unwrap_or_default().split_whitespace());
        let paths = words.flat_map(|word| [word.to_owned(), format!("{word}.py")]);
        let named = paths.filter_map(|path| self.checkout.relative(Path::new(&path))).collect_vec();
        match patch.edits.len() + patch.refusals.len() {
            0 => return Some("it changes nothing".into()),
            files if files > MAX_FILES => return Some(format!("it touches more than {MAX_FILES} files")),
            _ => {}
        }
        let refusals = Guard { named_by_command: &named, masker: &self.project.masker }.check(&patch.edits);
        let refusals = patch.refusals.iter().chain(&refusals).take(MAX_REFUSALS_SHOWN).join("\n");
        (!refusals.is_empty()).then_some(refusals)
    }

    /// In a tree of its own, so that nothing but the patch comes along from the agent's.
    async fn prove(&self, case: &Case, patch: &Patch, passes_needed: u32, passes: &mut u32) -> Result<Option<String>> {
        let (scratch, mut repeater) = match self.prepare(&self.checkout.commit(&patch.tree, "Try a patch")?).await? {
            Ok(prepared) => prepared,
            Err(objection) => return Ok(Some(objection)),
        };
        repeater.say("checking that the test still catches its canaries");
        if let Some(objection) = case.canaries.missed(&repeater.suite, &scratch.root, &case.before.setting).await? {
            return Ok(Some(objection));
        }
        repeater.begin(format!("proving the patch: {passes_needed} passes {}", case.before.setting), Budget::default());
        let is_quarantined = |failure: &TestFailure| {
            let covers = |entry: &crate::quarantine::Entry| {
                entry.names(&failure.test) && entry.failures.include(failure.fingerprints())
            };
            self.project.list.entries().iter().filter(|entry| !entry.has_expired(utc_date(self.run.at))).any(covers)
        };
        let proof = Proof { test: &case.test, before: &case.before, passes_needed, is_quarantined: &is_quarantined };
        proof.run(&mut repeater, passes).await
    }

    fn keep(&self, mut proposal: Proposal, patch: Patch, scratch: &Scratch, outcome: &mut Outcome) -> Result<()> {
        proposal.passes = outcome.passes;
        let unlisted = self
            .list
            .as_ref()
            .and_then(|path| Some((path, proposal.unlisted(&List::parse(&self.checkout.committed(path)?))?)));
        let tree = match unlisted {
            Some((path, list)) => {
                outcome.notes.push(format!("The branch also takes the test out of {path}."));
                scratch.tree_with(&patch.tree, path, list.text())?
            }
            None => patch.tree.clone(),
        };
        let commit = self.checkout.commit(&tree, &proposal.message())?;
        outcome.branch = Some(self.checkout.branch(&Proposal::branch_for(&proposal.test), &commit)?);
        proposal.files = patch.edits.into_iter().map(|edit| (edit.path, edit.after)).collect();
        (outcome.fixed, outcome.proposal) = (true, Some(proposal));
        Ok(())
    }
}

fn why_not(verdict: &Verdict, threshold: f64) -> Option<String> {
    let (cause, confidence) = (verdict.cause, verdict.confidence.get());
    let why = match cause {
        Cause::AsyncTiming => {
            "a race that is only made rarer would pass any proof, so it gets a diagnosis alone".into()
        }
        Cause::Unknown => "its cause is not known".into(),
        _ if !FIXABLE.contains(&cause) => format!("{cause} is for a person to fix"),
        _ if threshold.is_infinite() => {
            "this classifier has earned no fix threshold (flakeward golden calibrate)".into()
        }
        _ if confidence < threshold => format!("the verdict's confidence, {confidence}, is under {threshold}"),
        _ => return None,
    };
    Some(format!("Not attempted: {why}."))
}
