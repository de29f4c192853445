//! Tells a team's chat what happened.

mod slack;

pub use slack::{Channel, Slack, VARIABLE};

/// One event. Each channel gets at most one message about it.
#[derive(Debug, Clone, PartialEq)]
pub struct News {
    pub heading: Vec<Span>,
    pub items: Vec<Item>,
}

/// One line of a message. A channel is told it once.
#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    /// The same whenever the same thing is to be told.
    pub key: String,
    pub audience: Audience,
    pub line: Vec<Span>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Audience {
    Everyone,
    /// Their channels, or the common one where none of them has any.
    Owners(Vec<String>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Span {
    /// flakeward's own.
    Words(String),
    /// From a test, a branch or a list.
    Quoted(String),
    Link {
        label: String,
        url: String,
    },
}
