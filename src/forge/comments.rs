//! Keeps one comment for each marker, on a forge that has no conditional edit.

use anyhow::Result;

use super::marker::Marker;
use super::{Revise, Thread};
use crate::http::{Timing, optional};

const MAX_EDITS: usize = 4;

pub struct OwnComment {
    pub id: u64,
    pub body: String,
    /// False for one that an earlier token wrote, where only its author may.
    pub is_editable: bool,
}

pub trait Comments {
    /// flakeward's comments with this marker. The first is the one to keep.
    async fn marked(&self, thread: &Thread, marker: &Marker) -> Result<Vec<OwnComment>>;

    async fn post(&self, thread: &Thread, body: &str) -> Result<()>;

    /// False in a dry run.
    async fn edit(&self, thread: &Thread, id: u64, body: &str) -> Result<bool>;

    async fn delete(&self, thread: &Thread, id: u64) -> Result<()>;

    async fn keep(&self, timing: Timing, thread: &Thread, marker: &Marker, revise: Revise<'_>) -> Result<()> {
        let news = |kept: Option<&OwnComment>| {
            let old = kept.map(|kept| kept.body.as_str());
            revise(old).filter(|body| Some(body.trim()) != old.map(str::trim))
        };
        let keep = || async {
            let mut marked = self.marked(thread, marker).await?;
            if marked.iter().all(|it| !it.is_editable)
                && let Some(body) = news(marked.first())
            {
                self.post(thread, &body).await?;
                // Another worker may have had the same idea.
                marked = self.marked(thread, marker).await?;
            }
            // A worker that read before this one wrote would undo its edit, and has done so by the end of the wait.
            for _ in 0..MAX_EDITS {
                let Some(kept) = marked.first().filter(|kept| kept.is_editable) else { break };
                let Some(body) = news(Some(kept)) else { break };
                if !self.edit(thread, kept.id, &body).await? {
                    break;
                }
                tokio::time::sleep(timing.pause * 2).await;
                marked = self.marked(thread, marker).await?;
            }
            for copy in marked.iter().skip(1).filter(|copy| copy.is_editable) {
                optional(self.delete(thread, copy.id).await)?;
            }
            Ok(())
        };
        timing.exactly_once(keep).await
    }
}
