//! The schema that a model fills, and the checks on what it sends back.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::verdict::{Cause, Confidence, Source, Verdict};

/// Shorter spans are found in any text.
const MIN_QUOTE_LEN: usize = 4;

// Models write the fields in this order, so the cause follows from the quote and not the other way round.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Answer {
    quote: String,
    evidence: String,
    cause: Cause,
    #[schemars(with = "f64")]
    confidence: Confidence,
    suggested_fix: String,
}

pub fn schema() -> Value {
    schema_of::<Answer>()
}

/// In the subset that strict mode accepts on both OpenAI and Azure.
pub fn schema_of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::default().with_transform(RecursiveTransform(|schema: &mut Schema| {
        for keyword in ["format", "title", "description"] {
            schema.remove(keyword);
        }
    }));
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// The answer in a chat completion, or what is wrong with it. Servers differ, so only the fields in use are read.
pub fn content<T: DeserializeOwned>(completion: &Value) -> Result<T, String> {
    let choice = &completion["choices"][0];
    if let Some(refusal) = choice["message"]["refusal"].as_str().filter(|refusal| !refusal.is_empty()) {
        return Err(format!("The model refused: {refusal}"));
    }
    match choice["finish_reason"].as_str() {
        Some("length") if has_thought(completion) => {
            return Err("The model used up the token limit on thinking, and its answer was cut off. Lower its reasoning effort.".into());
        }
        Some("length") => return Err("The model's answer was cut off at the token limit.".into()),
        Some("content_filter") => return Err("A content filter stopped the model's answer.".into()),
        _ => {}
    }
    let content = choice["message"]["content"].as_str().ok_or("The model's reply holds no answer.")?;
    serde_json::from_str(unwrapped(content)).map_err(|error| format!("The model's answer breaks the schema: {error}."))
}

pub fn is_cut_off(completion: &Value) -> bool {
    completion["choices"][0]["finish_reason"] == "length"
}

/// Servers put a model's thinking in a field of its own, in the content, or only in the count of tokens.
fn has_thought(completion: &Value) -> bool {
    let message = &completion["choices"][0]["message"];
    let text = |field: &str| message[field].as_str().unwrap_or_default().trim();
    let counted = completion["usage"]["completion_tokens_details"]["reasoning_tokens"].as_u64();
    !text("reasoning_content").is_empty()
        || !text("reasoning").is_empty()
        || text("content").starts_with("<think>")
        || counted > Some(0)
}

/// Without the thinking before it, or the code fence around it, which a server that ignores the schema lets through.
fn unwrapped(content: &str) -> &str {
    let content = content.trim();
    if content.starts_with('{') {
        return content;
    }
    let answer = content.split_once("</think>").map_or(content, |(_, answer)| answer.trim());
    let fenced = || {
        answer.split_once("```")?.1.rsplit_once("```").map(|(inside, _)| inside.trim_start_matches(char::is_alphabetic))
    };
    fenced().filter(|_| !answer.starts_with('{')).unwrap_or(answer)
}

pub fn verdict(completion: &Value, evidence: &str) -> Result<Verdict, String> {
    let answer: Answer = content(completion)?;
    let quote = answer.quote.trim();
    let is_true = quote.chars().count() >= MIN_QUOTE_LEN && evidence.contains(quote);
    // Neither of these excuses anything, so neither needs backing.
    if !is_true && !matches!(answer.cause, Cause::ProductBug | Cause::Unknown) {
        return Err(format!("The model said {}, but its quote is not a span of the evidence.", answer.cause));
    }
    Ok(Verdict {
        cause: answer.cause,
        confidence: answer.confidence,
        quote: if is_true { quote.to_owned() } else { String::new() },
        evidence: answer.evidence,
        suggested_fix: answer.suggested_fix,
        source: Source::Model,
        model: None,
    })
}
