//! `golden label`: offers stored failures to a person, and saves each label as it is given.

use anyhow::{Context, Result};

use super::queue::{self, Candidate};
use crate::exec::git::working_copy;
use crate::store::{Classified, Store};
use crate::verdict::{Cause, GoldenCase};
use crate::workspace::Workspace;

/// Far more than anyone labels at a sitting.
const MAX_CANDIDATES: u32 = 2000;

#[derive(Clone, Copy)]
pub enum Choice {
    Label(Cause),
    Skip,
    Back,
    Quit,
}

/// The person.
pub trait Labeller {
    /// `position` counts from 1.
    fn choose(&self, candidate: &Candidate, position: usize, of: usize) -> Result<Choice>;

    fn saved(&self, candidate: &Candidate, label: Cause) -> Result<()>;
}

pub struct Labelled {
    pub added: usize,
    /// Of the set, afterwards.
    pub size: usize,
    pub left: usize,
}

/// Without `by`, the labels are under git's user name.
pub async fn label(workspace: &Workspace, by: Option<String>, labeller: &impl Labeller) -> Result<Labelled> {
    let project = workspace.project()?;
    let by = by.filter(|name| !name.trim().is_empty()).or_else(|| working_copy::user_name(&workspace.root));
    let by = by.context("each case records who labelled it: pass --by NAME, or set git's user.name")?;
    workspace
        .with_history(async |store| {
            let mut session = store.read().await?;
            let (labelled, unlabelled) = (session.golden_cases().await?, session.unlabelled(MAX_CANDIDATES).await?);
            drop(session);
            let candidate = |Classified { fingerprint, verdict, evidence }| Candidate {
                id: fingerprint.to_string(),
                evidence,
                verdict,
            };
            let queue =
                queue::order(unlabelled.into_iter().map(candidate).collect(), &labelled, project.policy.confidence.act);
            let added = walk(&queue, &by, store, labeller).await?;
            Ok(Labelled { added, size: labelled.len() + added, left: queue.len() - added })
        })
        .await
}

/// Gives the number of labels that stand at the end.
async fn walk(queue: &[Candidate], by: &str, store: &Store, labeller: &impl Labeller) -> Result<usize> {
    // For each failure that has been passed, whether it was labelled.
    let mut passed = Vec::new();
    while let Some(candidate) = queue.get(passed.len()) {
        match labeller.choose(candidate, passed.len() + 1, queue.len())? {
            Choice::Label(label) => {
                let mut session = store.write().await?;
                session
                    .add_golden_cases(&[GoldenCase::labelled(&candidate.id, label, by, candidate.evidence.clone())])
                    .await?;
                session.commit().await?;
                passed.push(true);
                labeller.saved(candidate, label)?;
            }
            Choice::Skip => passed.push(false),
            Choice::Back => {
                if passed.pop() == Some(true) {
                    let mut session = store.write().await?;
                    session.remove_golden_case(&queue[passed.len()].id).await?;
                    session.commit().await?;
                }
            }
            Choice::Quit => break,
        }
    }
    Ok(passed.into_iter().filter(|&labelled| labelled).count())
}
