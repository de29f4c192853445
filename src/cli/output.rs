//! Results go to standard output, in the format that was asked for.

use std::io::{ErrorKind, Write};

use anyhow::Result;

use crate::judgement::Judgement;
use crate::render::{self, Detail, Format, Page};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Show everything, however much there is
    #[arg(long)]
    pub all: bool,
}

impl Output {
    /// `page` is given the most rows that a table should show.
    pub fn answer(&self, json: &impl serde::Serialize, page: impl FnOnce(usize) -> Page) -> Result<()> {
        const ROWS: usize = 15;
        print(&match self.format {
            Format::Json => render::json(json),
            format => page(if self.all { usize::MAX } else { ROWS }).render(format),
        })
    }

    pub fn judgement(&self, judgement: &Judgement) -> Result<()> {
        print(&render::judgement(judgement, self.format, if self.all { Detail::All } else { Detail::Brief }))
    }
}

/// Colour reaches only a terminal. A reader that leaves early, such as `head`, changes no exit status.
pub fn print(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
