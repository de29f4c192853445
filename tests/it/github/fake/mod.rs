//! A GitHub Enterprise server with one repository, `acme/shop`.

mod routes;
mod state;

pub use state::{BOT, State};

pub type Fake = crate::fake::Fake<State>;
