//! How values are kept in columns: as 64-bit integers, text or bytes, which both back ends treat alike.

use jiff::Timestamp;
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::PgArgumentBuffer;
use sqlx::{Database, Encode, Postgres, Sqlite, Type};

use super::RunKey;
use crate::results::TestKey;

/// A value that a query can be given.
pub(super) trait Parameter {
    type Bound;

    fn bound(self) -> Self::Bound;
}

macro_rules! parameters {
    ($($name:ident: $from:ty => $bound:ty = $convert:expr;)*) => {$(
        #[allow(clippy::extra_unused_lifetimes)]
        impl<'a> Parameter for $from {
            type Bound = $bound;

            fn bound(self) -> $bound {
                let $name = self;
                $convert
            }
        }
    )*};
}

parameters! {
    number: i64 => i64 = number;
    number: u32 => i64 = number.into();
    number: Option<u32> => Option<i64> = number.map(Into::into);
    digest: u64 => i64 = digest.cast_signed();
    digest: Option<u64> => Option<i64> = digest.map(u64::cast_signed);
    flag: bool => i64 = flag.into();
    at: Timestamp => i64 = at.as_millisecond();
    run: RunKey => i64 = run.0;
    test: TestKey => i64 = test.0.cast_signed();
    text: &'a str => Text<'a> = Text(text);
    text: &'a String => Text<'a> = Text(text);
    text: Option<&'a str> => Option<Text<'a>> = text.map(Text);
    bytes: &'a Vec<u8> => &'a [u8] = bytes;
}

pub(super) struct Text<'a>(pub &'a str);

impl<DB: Database> Type<DB> for Text<'_>
where
    str: Type<DB>,
{
    fn type_info() -> DB::TypeInfo {
        str::type_info()
    }
}

impl Encode<'_, Sqlite> for Text<'_> {
    fn encode_by_ref(&self, buffer: &mut <Sqlite as Database>::ArgumentBuffer) -> Result<IsNull, BoxDynError> {
        Encode::<Sqlite>::encode(self.0, buffer)
    }
}

/// PostgreSQL's text cannot hold a NUL, and tests do print them.
impl Encode<'_, Postgres> for Text<'_> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        Encode::<Postgres>::encode(self.0.replace('\0', "\u{FFFD}"), buffer)
    }
}

pub(super) fn time(milliseconds: i64) -> anyhow::Result<Timestamp> {
    Ok(Timestamp::from_millisecond(milliseconds)?)
}

pub(super) fn small(number: i64) -> anyhow::Result<u32> {
    Ok(number.try_into()?)
}

pub(super) fn count(number: i64) -> anyhow::Result<usize> {
    Ok(number.try_into()?)
}
