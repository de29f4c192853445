//! Keeps the writes that a dry run leaves out.

use std::sync::{Arc, Mutex};

/// Off by default. Clones share one list.
#[derive(Debug, Clone, Default)]
pub struct DryRun(Option<Arc<Mutex<Vec<String>>>>);

impl DryRun {
    pub fn new(is_on: bool) -> Self {
        Self(is_on.then(Arc::default))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// Whether to leave a write out, in which case its description is kept.
    pub fn skips(&self, write: impl FnOnce() -> String) -> bool {
        if let Some(Ok(mut writes)) = self.0.as_ref().map(|writes| writes.lock()) {
            writes.push(write());
        }
        self.is_on()
    }

    pub fn skipped(&self) -> Vec<String> {
        self.0.iter().filter_map(|writes| writes.lock().ok()).flat_map(|writes| writes.clone()).collect()
    }
}
