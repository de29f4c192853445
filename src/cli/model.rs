//! Which model is asked, and how much.

use std::num::NonZeroUsize;
use std::time::Duration;

use crate::verdict::ModelChoice;

const MAX_SECONDS: f64 = 86_400.0;

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// The model to ask, at OPENAI_BASE_URL or AZURE_OPENAI_ENDPOINT [default: the built-in classifier]
    #[arg(long, value_name = "NAME", env = "FLAKEWARD_MODEL")]
    model: Option<String>,
    /// The longest wait for one verdict, retries included
    #[arg(long, value_name = "SECONDS", env = "FLAKEWARD_MODEL_TIMEOUT", default_value = "60", value_parser = seconds)]
    model_timeout: Duration,
    /// The most calls to make; cached answers are free [default: 25 in triage, else no limit]
    #[arg(long, value_name = "N", env = "FLAKEWARD_MODEL_CALLS")]
    model_calls: Option<usize>,
    /// How many calls to make at a time
    #[arg(long, value_name = "N", env = "FLAKEWARD_MODEL_CONCURRENCY", default_value = "4")]
    model_concurrency: NonZeroUsize,
}

impl ModelOptions {
    pub fn get(self) -> ModelChoice {
        ModelChoice {
            name: self.model.unwrap_or_default(),
            timeout: self.model_timeout,
            calls: self.model_calls,
            concurrency: self.model_concurrency,
        }
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= MAX_SECONDS);
    seconds.map(Duration::from_secs_f64).ok_or(format!("give a number of seconds, above 0 and up to {MAX_SECONDS}"))
}
