//! Which runs this process is taking an upload into. The history knows only of those that are slow.

use std::collections::HashMap;

use tokio::sync::watch;

use crate::store::RepositoryName;

type RunName = (RepositoryName, String);

#[derive(Default, Clone)]
pub struct Arrivals(watch::Sender<HashMap<RunName, usize>>);

/// Counts until it is dropped.
pub struct Arriving(Arrivals, RunName);

impl Arrivals {
    pub fn begin(&self, repository: &RepositoryName, run: &str) -> Arriving {
        let name = (repository.clone(), run.to_owned());
        self.0.send_modify(|runs| *runs.entry(name.clone()).or_default() += 1);
        Arriving(self.clone(), name)
    }

    pub fn has(&self, repository: &RepositoryName, run: &str) -> bool {
        self.0.borrow().contains_key(&(repository.clone(), run.into()))
    }

    pub async fn ended(&self) {
        let _ = self.0.subscribe().wait_for(HashMap::is_empty).await;
    }
}

impl Drop for Arriving {
    fn drop(&mut self) {
        self.0.0.send_modify(|runs| match runs.get_mut(&self.1) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(runs.remove(&self.1)),
        });
    }
}
