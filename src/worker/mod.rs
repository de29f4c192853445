//! From a finished pipeline run to one check, one comment, and one issue an incident.
//!
//! Each entry point reads what it needs, asks `plan` what follows, and hands the effects to `apply`. All are safe to repeat.
//!
//! The worker holds a write token while it reads what forks made. So it executes nothing that it fetches, takes its
//! settings from the base branch, and believes only the forge about which commit and pull request a run belongs to.

mod announce;
mod apply;
mod command;
mod context;
mod day;
mod fix;
mod judge;
mod list_pull;
mod load;
mod messages;
mod order;
mod plan;
mod publish;
mod read_only;
mod reply;
mod series;
mod settings;
mod trackers;

use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::Date;

pub use command::MAX_REASON_LEN;
pub use order::{Order, Outcome};
pub use plan::run::accepted_in;
pub use publish::Triaged;
pub use read_only::ReadOnly;

use crate::exec::DryRun;
use crate::forge::Forge;
use crate::history_branch::MirroredStore;
use crate::store::Store;
use crate::tracker::{Tracker, jira};
use crate::verdict::{Classifier, Prompt};

/// Makes the classifier once the base branch's prompt is known.
pub type ClassifierFor = dyn Fn(&Prompt) -> Classifier;

pub struct Worker {
    pub forge: Rc<dyn Forge>,
    /// The forge's own.
    pub tracker: Rc<dyn Tracker>,
    /// For a repository whose settings name a Jira project.
    pub jira: jira::Access,
    /// For the services beside the forge.
    pub dry_run: DryRun,
    /// `None` keeps the history on the repository's history branch.
    pub store: Option<Store>,
    pub classifier: Box<ClassifierFor>,
    /// "Now", if it is not to be read from the clock.
    pub at: Option<Timestamp>,
}

impl Worker {
    /// It has the history on its branch, the built-in classifier, and the services that the environment names.
    pub fn on(forge: Rc<impl Forge + Tracker + 'static>, dry_run: DryRun) -> Self {
        let jira = jira::Access::from_env(Forge::timing(&*forge), dry_run.clone());
        Self {
            tracker: forge.clone(),
            forge,
            jira,
            dry_run,
            store: None,
            classifier: Box::new(|_| Classifier::default()),
            at: None,
        }
    }

    /// Rebuilds the history branch in `store`, and says how many attempts that held.
    pub async fn copy_history(&self, store: &Store) -> Result<usize> {
        let git = self.forge.git(&self.forge.repository().await?).await?;
        MirroredStore::on_branch(git, Some(store.clone())).await?.load_since(Date::MIN, usize::MAX).await
    }
}

/// Whether [`Worker::reply_to_each`] could have anything to say to this comment.
pub fn is_command(comment: &str) -> bool {
    command::Command::parse(comment).is_some()
}
