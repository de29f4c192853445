//! Times and numbers, as the pages say them. Templates pass some values by reference and others not, and a method takes
//! either.

use jiff::Timestamp;

use crate::insight::Estimate;
use crate::render::answers;
use crate::text::{count, short_commit};

pub trait Moment {
    fn minute(&self) -> String;
    fn ago(&self) -> String;
}

impl Moment for Timestamp {
    fn minute(&self) -> String {
        answers::minute(*self)
    }

    fn ago(&self) -> String {
        match usize::try_from(Timestamp::now().duration_since(*self).as_mins()).unwrap_or_default() {
            0 => "just now".into(),
            minutes @ ..60 => format!("{minutes} min ago"),
            minutes @ ..1440 => format!("{} ago", count(minutes / 60, "hour")),
            minutes => format!("{} ago", count(minutes / 1440, "day")),
        }
    }
}

pub trait Number {
    fn of(&self, noun: &str) -> String;
}

impl Number for usize {
    fn of(&self, noun: &str) -> String {
        count(*self, noun)
    }
}

pub trait Short {
    fn short(&self) -> String;
}

impl Short for String {
    fn short(&self) -> String {
        short_commit(self).into()
    }
}

impl Short for Estimate {
    fn short(&self) -> String {
        answers::rate(*self)
    }
}

impl Short for f64 {
    fn short(&self) -> String {
        crate::text::percent(*self)
    }
}

/// Seconds, as a length of time.
pub fn span(seconds: f64) -> String {
    if seconds == 0.0 { "none".into() } else { answers::span(seconds.round() as i64) }
}

pub fn minutes(seconds: f64) -> String {
    match seconds / 60.0 {
        minutes if minutes > 0.0 && minutes < 0.1 => "under 0.1".into(),
        minutes if minutes > 0.0 && minutes < 10.0 => format!("{minutes:.1}"),
        minutes => format!("{:.0}", minutes.abs()),
    }
}
