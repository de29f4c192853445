//! One question to a chat model, and its checked answer.

mod answer;
mod endpoint;
mod transport;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::answer::schema;
use self::endpoint::Endpoint;
use self::transport::ModelError;
use super::prompt::Prompt;
use super::{Source, Usage, Verdict};
use crate::evidence::Evidence;
use crate::mask::Masker;
use crate::text::{clip, clip_middle};

const RETRIES: usize = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const ANSWER_TOKENS: u32 = 400;
/// Reasoning counts against the limit too.
const REASONING_TOKENS: u32 = 8000;
/// Twice what flakeward's own bundles take; golden cases may come from anywhere.
const MAX_EVIDENCE_BYTES: usize = 40_000;
const MAX_TEXT_LEN: usize = 400;

/// How a question ended. Anything but `Answered` comes with an `Unknown` that gives the reason.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ReplyStatus {
    Answered,
    /// The model was there, and could not give a valid answer to this question.
    Invalid,
    /// The model was down, slow or not asked. This says nothing of its skill.
    Unanswered,
}

pub struct Reply {
    pub verdict: Verdict,
    pub ending: ReplyStatus,
    pub usage: Usage,
}

impl Reply {
    pub fn unanswered(reason: String) -> Self {
        Self {
            verdict: Verdict::unknown(Source::Model, reason),
            ending: ReplyStatus::Unanswered,
            usage: Usage::default(),
        }
    }
}

/// What a model is told, and the shape of its answer.
pub struct ResponseFormat {
    name: &'static str,
    instructions: String,
    schema: Value,
    tokens: u32,
}

impl ResponseFormat {
    pub fn of<T: schemars::JsonSchema>(name: &'static str, instructions: String, tokens: u32) -> Self {
        Self { name, instructions, schema: answer::schema_of::<T>(), tokens }
    }
}

/// How long to wait for an answer, and the flag that says so.
pub type Wait = (Duration, &'static str);

pub struct Model {
    pub name: String,
    pub prompt_hash: String,
    endpoint: Result<Endpoint, String>,
    form: ResponseFormat,
    timeout: Duration,
    masker: Masker,
    /// Set once the server has turned down `temperature` or `max_tokens`, as reasoning models do.
    reasons: AtomicBool,
    /// Set once an answer has been cut off. Not from the start, since a small model's context has no room for more.
    needs_room: AtomicBool,
}

impl Model {
    pub fn new(name: &str, prompt: &Prompt, timeout: Duration) -> Self {
        let masker = Masker::from_env();
        let (endpoint, prompt_hash, prompt) = (Endpoint::from_env(name), prompt.hash(), masker.mask(prompt.text()));
        let form = ResponseFormat { name: "verdict", instructions: prompt, schema: schema(), tokens: ANSWER_TOKENS };
        Self {
            name: name.to_owned(),
            prompt_hash,
            endpoint,
            form,
            timeout,
            masker,
            reasons: AtomicBool::new(false),
            needs_room: AtomicBool::new(false),
        }
    }

    pub fn address(&self) -> Option<&str> {
        self.endpoint.as_ref().ok().map(|endpoint| endpoint.address.as_str())
    }

    /// The evidence as it is sent.
    pub fn question(&self, evidence: &Evidence) -> String {
        clip_middle(&self.masker.mask(&evidence.text()), MAX_EVIDENCE_BYTES)
    }

    pub async fn ask(&self, question: &str) -> Reply {
        let endpoint = match &self.endpoint {
            Ok(endpoint) => endpoint,
            Err(problem) => return Reply::unanswered(not_asked(problem)),
        };
        let mut usage = Usage { calls: 1, ..Usage::default() };
        let unknown = |reason| Verdict::unknown(Source::Model, reason);
        let (verdict, ending) =
            match self.exchange(endpoint, &self.form, question, (self.timeout, "--model-timeout")).await {
                Ok(completion) => {
                    usage.prompt_tokens = completion["usage"]["prompt_tokens"].as_u64().unwrap_or_default();
                    usage.completion_tokens = completion["usage"]["completion_tokens"].as_u64().unwrap_or_default();
                    let (verdict, ending) = answer::verdict(&completion, question).map_or_else(
                        |flaw| (unknown(flaw), ReplyStatus::Invalid),
                        |verdict| (verdict, ReplyStatus::Answered),
                    );
                    let served = completion["model"].as_str().filter(|id| !id.is_empty()).unwrap_or(&self.name);
                    (Verdict { model: Some(served.to_owned()), ..verdict }, ending)
                }
                Err((reason, ending)) => (unknown(reason), ending),
            };
        Reply { verdict: self.made_safe(verdict, endpoint), ending, usage }
    }

    /// Asks for something other than a verdict. The error is a sentence.
    pub async fn fill<T: DeserializeOwned>(
        &self,
        form: &ResponseFormat,
        question: &str,
        wait: Wait,
    ) -> Result<T, String> {
        let endpoint = self.endpoint.as_ref().map_err(|problem| not_asked(problem))?;
        let completion = self.exchange(endpoint, form, &self.masker.mask(question), wait).await;
        let answer = completion.map_err(|(reason, _)| reason).and_then(|completion| answer::content(&completion));
        answer.map_err(|reason| clip(&self.masker.mask(&endpoint.without_key(&reason)), MAX_TEXT_LEN))
    }

    async fn exchange(
        &self,
        endpoint: &Endpoint,
        form: &ResponseFormat,
        question: &str,
        (timeout, flag): Wait,
    ) -> Result<Value, (String, ReplyStatus)> {
        let pauses = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_max_times(RETRIES).with_jitter();
        let mut last_error = String::new();
        let attempts = (|| self.complete(endpoint, form, question))
            .retry(pauses)
            .when(ModelError::may_pass)
            .adjust(|fault, pause| pause.map(|pause| fault.retry_after().unwrap_or(pause)).filter(|p| *p < timeout))
            .notify(|fault, _| last_error = format!(" Before that, it {fault}"));
        match tokio::time::timeout(timeout, attempts).await {
            Ok(Ok(completion)) => Ok(completion),
            Ok(Err(fault)) => {
                let ending = if fault.objection().is_some() { ReplyStatus::Invalid } else { ReplyStatus::Unanswered };
                Err((format!("The model at {} {fault}{}", endpoint.address, hint(&fault, endpoint)), ending))
            }
            Err(_) => {
                let seconds = timeout.as_secs_f64();
                Err((
                    format!("The model gave no answer within {seconds} s ({flag}).{last_error}"),
                    ReplyStatus::Unanswered,
                ))
            }
        }
    }

    async fn complete(&self, endpoint: &Endpoint, form: &ResponseFormat, question: &str) -> Result<Value, ModelError> {
        if !self.reasons.load(Relaxed) {
            let names_parameter = |said: &str| said.contains("temperature") || said.contains("max_tokens");
            let had_room = self.needs_room.load(Relaxed);
            let mut reply = endpoint.complete(&self.request(form, question, false)).await;
            if !had_room && reply.as_ref().is_ok_and(answer::is_cut_off) {
                self.needs_room.store(true, Relaxed);
                reply = endpoint.complete(&self.request(form, question, false)).await;
            }
            match reply {
                Err(fault) if fault.objection().is_some_and(names_parameter) => self.reasons.store(true, Relaxed),
                other => return other,
            }
        }
        endpoint.complete(&self.request(form, question, true)).await
    }

    fn request(&self, form: &ResponseFormat, question: &str, reasons: bool) -> Value {
        let mut request = json!({
            "model": self.name,
            "messages": [{ "role": "system", "content": form.instructions }, { "role": "user", "content": question }],
            "response_format": {
                "type": "json_schema",
                "json_schema": { "name": form.name, "strict": true, "schema": form.schema },
            },
        });
        let room = REASONING_TOKENS.max(4 * form.tokens);
        if reasons {
            request["max_completion_tokens"] = room.into();
        } else {
            request["temperature"] = 0.into();
            request["max_tokens"] = if self.needs_room.load(Relaxed) { room } else { form.tokens }.into();
        }
        request
    }

    /// Masks before it clips, since half a secret is no longer recognised.
    fn made_safe(&self, verdict: Verdict, endpoint: &Endpoint) -> Verdict {
        let masked = |text: &str| self.masker.mask(&endpoint.without_key(text));
        let line = |text: &str| clip(&masked(text).split_whitespace().join(" "), MAX_TEXT_LEN);
        let quote = masked(&verdict.quote);
        Verdict {
            quote: quote[..quote.floor_char_boundary(MAX_TEXT_LEN)].to_owned(),
            evidence: line(&verdict.evidence),
            suggested_fix: line(&verdict.suggested_fix),
            model: verdict.model.as_deref().map(line),
            ..verdict
        }
    }
}

fn not_asked(problem: &str) -> String {
    format!("The model was not asked: {problem}.")
}

fn hint(fault: &ModelError, endpoint: &Endpoint) -> String {
    match fault {
        ModelError::Status { status, .. } if matches!(status.as_u16(), 401 | 403) => {
            format!(" (check {})", endpoint.key_variable)
        }
        ModelError::Status { status, .. } if status.as_u16() == 404 => {
            " (check the model's name, and the address, which usually ends in /v1)".into()
        }
        _ => String::new(),
    }
}
