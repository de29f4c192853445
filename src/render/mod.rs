//! A judgement as text, Markdown or JSON. Whatever came from a test or a model stays text in each.

pub mod answers;
pub mod escape;
mod explanation;
pub mod json;
mod markdown;
mod page;
mod terminal;
mod view;

use serde::Serialize;

use crate::judgement::{Incident, Judgement};
pub use explanation::{Explanation, explanations};
pub use page::Page;
pub use view::{Detail, headline};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Markdown,
    Json,
}

/// Text comes with colour codes, which the caller strips when it is not writing to a terminal.
pub fn judgement(judgement: &Judgement, format: Format, detail: Detail) -> String {
    match format {
        Format::Text => terminal::render(&view::View::of(judgement, detail)),
        Format::Markdown => markdown::render(&view::View::of(judgement, detail)),
        Format::Json => json(&json::Judgement::from(judgement)),
    }
}

/// One incident, in Markdown.
pub fn incident(incident: &Incident) -> String {
    let blocks = markdown::card_blocks(&view::Card::of(incident, Detail::Brief));
    blocks.iter().map(|block| block.trim_end()).collect::<Vec<_>>().join("\n\n")
}

pub fn json(value: &impl Serialize) -> String {
    json_line(&serde_json::to_string_pretty(value).expect("flakeward's own types have string keys only"))
}

/// JSON text, ended and made fit for a CI's log.
pub fn json_line(json: &str) -> String {
    // A CI reads `##[…]` as a command even inside a JSON string. This spelling parses to the same text.
    json.replace("##", "#\\u0023") + "\n"
}
