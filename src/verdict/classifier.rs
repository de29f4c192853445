//! Verdicts for many failures: from the cache where it has them, else from the model, a few at a time.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::model::{Model, Reply, ReplyStatus, ResponseFormat, Wait};
use super::prompt::{Prompt, digest};
use super::{Source, Verdict, built_in};
use crate::evidence::Evidence;
use crate::text::count;

/// After this many questions in a row go unanswered, the rest are not made to wait for the same.
const OUTAGE: usize = 4;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For one verdict, retries included.
    pub timeout: Duration,
    /// For one batch. Cached answers are free.
    pub calls: usize,
    pub concurrency: NonZeroUsize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub calls: usize,
    pub cached: usize,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
}

impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            calls: self.calls + more.calls,
            cached: self.cached + more.cached,
            prompt_tokens: self.prompt_tokens.saturating_add(more.prompt_tokens),
            completion_tokens: self.completion_tokens.saturating_add(more.completion_tokens),
        }
    }
}

#[derive(Debug, Default)]
pub struct Verdicts {
    /// In the order of the evidence.
    pub verdicts: Vec<Verdict>,
    /// How each verdict came about.
    pub endings: Vec<ReplyStatus>,
    pub usage: Usage,
}

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { calls, cached, prompt_tokens, completion_tokens } = self;
        write!(f, "{}, {cached} cached, {prompt_tokens} tokens in, {completion_tokens} out", count(*calls, "call"))
    }
}

/// Keeps a model's answers.
pub trait Cache {
    fn cached_verdict(&self, key: &str) -> impl Future<Output = anyhow::Result<Option<Verdict>>>;
    fn cache_verdict(&self, key: &str, verdict: &Verdict) -> impl Future<Output = anyhow::Result<()>>;
}

/// Which cached answers may stand in for a call.
#[derive(Debug, Clone, Copy)]
pub enum Reuse<'a> {
    Any,
    ServedBy(&'a str),
    Nothing,
}

/// What a calibration is tied to, besides the model id that verdicts come with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identity {
    pub source: Source,
    pub name: String,
    /// A hash of the prompt, or of the built-in classifier's rules.
    pub prompt: String,
}

impl Identity {
    fn built_in() -> Self {
        Self { source: Source::BuiltIn, name: built_in::NAME.into(), prompt: built_in::rules_hash() }
    }

    /// Whoever gave these stored verdicts, taking the prompt to be today's.
    pub fn behind(verdicts: &[Verdict], prompt: &Prompt) -> Self {
        if verdicts.iter().all(|verdict| verdict.source != Source::Model) {
            return Self::built_in();
        }
        let name = verdicts.iter().find_map(|verdict| verdict.model.clone()).unwrap_or_default();
        Self { source: Source::Model, name, prompt: prompt.hash() }
    }
}

/// The built-in classifier by default.
#[derive(Default)]
pub struct Classifier {
    model: Option<(Model, Limits)>,
}

impl Classifier {
    pub fn of_model(name: &str, prompt: &Prompt, limits: Limits) -> Self {
        Self { model: Some((Model::new(name, prompt, limits.timeout), limits)) }
    }

    pub fn identity(&self) -> Identity {
        self.model.as_ref().map_or_else(Identity::built_in, |(model, _)| Identity {
            source: Source::Model,
            name: model.name.clone(),
            prompt: model.prompt_hash.clone(),
        })
    }

    /// Where the model is asked, if one is named and set up.
    pub fn address(&self) -> Option<&str> {
        self.model.as_ref()?.0.address()
    }

    /// Never fails: a model that is down, slow or wrong gives `Unknown`, with the reason. Calls go to the earliest
    /// evidence first.
    pub async fn classify(&self, evidence: &[Evidence], cache: Option<&impl Cache>, reuse: Reuse<'_>) -> Verdicts {
        let Some((model, limits)) = &self.model else {
            let verdicts = evidence.par_iter().map(built_in::classify).collect();
            return Verdicts {
                verdicts,
                endings: vec![ReplyStatus::Answered; evidence.len()],
                usage: Usage::default(),
            };
        };
        let batch = Batch { model, cache, outage: Mutex::default() };
        let mut replies = Vec::with_capacity(evidence.len());
        let mut open = Vec::new();
        for (index, evidence) in evidence.iter().enumerate() {
            let question = model.question(evidence);
            match batch.cached(&question, reuse).await {
                Some(reply) => replies.push((index, reply)),
                None if open.len() < limits.calls => open.push((index, question)),
                None => replies.push((index, over_the_cap(limits.calls))),
            }
        }

        let progress = progress(&model.name, open.len());
        let batch = &batch;
        let asked = stream::iter(open).map(|(index, question)| async move { (index, batch.ask(&question).await) });
        let asked = asked.buffer_unordered(limits.concurrency.get()).inspect(|_| progress.inc(1));
        replies.extend(asked.collect::<Vec<_>>().await);

        replies.sort_by_key(|(index, _)| *index);
        let usage = replies.iter().fold(Usage::default(), |sum, (_, reply)| sum + reply.usage);
        let (verdicts, endings) = replies.into_iter().map(|(_, reply)| (reply.verdict, reply.ending)).unzip();
        Verdicts { verdicts, endings, usage }
    }

    /// Asks the model for something other than a verdict. The error is a sentence.
    pub async fn fill<T: DeserializeOwned>(
        &self,
        form: &ResponseFormat,
        question: &str,
        wait: Wait,
    ) -> Result<T, String> {
        self.model.as_ref().ok_or("No model is named.")?.0.fill(form, question, wait).await
    }

    /// The verdict on a made-up port clash, never from the cache: shows whether the model answers, and as whom.
    pub async fn probe(&self) -> (Verdict, ReplyStatus) {
        let evidence = Evidence {
            test: "shop.ServerTest.starts".into(),
            message: "java.net.BindException: Address already in use".into(),
            code: "@Test void starts() { new Server(8080).start(); }".into(),
            ..Evidence::default()
        };
        let Some((model, _)) = &self.model else { return (built_in::classify(&evidence), ReplyStatus::Answered) };
        let reply = model.ask(&model.question(&evidence)).await;
        (reply.verdict, reply.ending)
    }
}

struct Batch<'a, C> {
    model: &'a Model,
    cache: Option<&'a C>,
    /// Why each of the latest questions went unanswered.
    outage: Mutex<Vec<String>>,
}

impl<C: Cache> Batch<'_, C> {
    fn key(&self, question: &str) -> String {
        digest(&[self.model.address().unwrap_or_default(), &self.model.name, &self.model.prompt_hash, question], 32)
    }

    async fn cached(&self, question: &str, reuse: Reuse<'_>) -> Option<Reply> {
        let found = self.cache?.cached_verdict(&self.key(question)).await;
        let verdict = found.inspect_err(|error| tracing::warn!("cannot read cached verdicts: {error:#}")).ok()??;

        let usable = match reuse {
            Reuse::Any => true,
            Reuse::ServedBy(id) => verdict.model.as_deref() == Some(id),
            Reuse::Nothing => false,
        };
        usable.then(|| Reply { verdict, ending: ReplyStatus::Answered, usage: Usage { cached: 1, ..Usage::default() } })
    }

    /// Caches an answer as soon as it is there, so that an interrupted batch loses none.
    async fn ask(&self, question: &str) -> Reply {
        if let Some(reason) = self.outage.lock().ok().and_then(|reasons| reasons.get(OUTAGE - 1).cloned()) {
            return Reply::unanswered(format!("Not asked, after {OUTAGE} failures in a row. {reason}"));
        }
        let reply = self.model.ask(question).await;
        if let Ok(mut reasons) = self.outage.lock() {
            match reply.ending {
                // A model that is not set up costs no wait.
                ReplyStatus::Unanswered if reply.usage.calls > 0 => reasons.push(reply.verdict.evidence.clone()),
                _ => reasons.clear(),
            }
        }
        if reply.ending == ReplyStatus::Answered
            && let Some(cache) = self.cache
            && let Err(error) = cache.cache_verdict(&self.key(question), &reply.verdict).await
        {
            tracing::warn!("cannot cache a verdict: {error:#}");
        }
        reply
    }
}

fn over_the_cap(calls: usize) -> Reply {
    Reply::unanswered(format!("The model was not asked: the run reached its cap of {calls} calls (--model-calls)."))
}

/// indicatif draws only when standard error is a terminal.
fn progress(model: &str, calls: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("Asking {msg} {bar:30} {pos}/{len}, about {eta} left");
    let bar = ProgressBar::new(calls as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let bar = bar.with_message(model.to_owned()).with_finish(ProgressFinish::AndClear);
    bar.tick();
    bar
}
