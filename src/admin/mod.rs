//! Upkeep of a repository's list, history and set-up.

pub mod doctor;
pub mod history;
pub mod quarantine;
mod services;
pub mod tokens;
