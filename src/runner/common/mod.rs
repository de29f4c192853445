//! What the runners' files are written with, and what applies them to a command and its output.

pub mod command_line;
pub mod custom;
pub mod filter;
pub mod invocation;
pub mod javascript;
pub mod jvm;
pub mod log;
pub mod rule;
pub mod suggestion;
pub mod totals;
