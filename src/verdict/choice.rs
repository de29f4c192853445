//! Which classifier the user asked for.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::{Classifier, Limits, Prompt, built_in};

const CALLS_PER_RUN: usize = 25;

#[derive(Debug, Clone)]
pub struct ModelChoice {
    /// Empty for the built-in classifier.
    pub name: String,
    pub timeout: Duration,
    /// In place of the usual cap.
    pub calls: Option<usize>,
    pub concurrency: NonZeroUsize,
}

impl ModelChoice {
    /// With the cap on calls that a run has.
    pub fn for_run(&self, prompt: &Prompt) -> Classifier {
        self.classifier(&self.name, prompt, CALLS_PER_RUN)
    }

    pub fn uncapped(&self, prompt: &Prompt) -> Classifier {
        self.named(&self.name, prompt)
    }

    /// Another model, with the same limits.
    pub fn named(&self, name: &str, prompt: &Prompt) -> Classifier {
        self.classifier(name, prompt, usize::MAX)
    }

    fn classifier(&self, name: &str, prompt: &Prompt, calls: usize) -> Classifier {
        let limits =
            Limits { timeout: self.timeout, calls: self.calls.unwrap_or(calls), concurrency: self.concurrency };
        match name.trim() {
            "" | built_in::NAME => Classifier::default(),
            name => Classifier::of_model(name, prompt, limits),
        }
    }
}
