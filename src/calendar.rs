//! Days, always in UTC.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

pub fn utc_date(at: Timestamp) -> Date {
    Offset::UTC.to_datetime(at).date()
}

pub fn days_after(date: Date, days: i32) -> Date {
    date.saturating_add(SignedDuration::from_hours(24 * i64::from(days)))
}

pub fn days_before(now: Timestamp, days: u16) -> Timestamp {
    now.checked_sub(SignedDuration::from_hours(24 * i64::from(days))).unwrap_or(Timestamp::MIN)
}

/// "12 Dec", in UTC.
pub fn day(at: Timestamp) -> String {
    at.strftime("%-d %b").to_string()
}

/// A time with no offset, or a bare date, is in UTC like everything else in flakeward.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    let text = text.trim();
    let in_utc = |_| text.parse::<DateTime>().and_then(|time| Offset::UTC.to_timestamp(time));
    text.parse().or_else(in_utc).map_err(|_| "write it as 2027-01-14T09:30:00Z or 2027-01-14".into())
}
