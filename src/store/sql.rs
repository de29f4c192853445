//! Runs one SQL text on either back end. Only integers, text and bytes cross over, which both treat alike.

use std::borrow::Cow;

use anyhow::{Context, Result};
use jiff::Timestamp;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Postgres, Row as _, Sqlite, Transaction};

use super::RunKey;

/// A transaction. Dropped or killed before [`Session::commit`], it leaves no trace.
pub struct Session(pub(super) Link);

pub(super) enum Link {
    Sqlite(Transaction<'static, Sqlite>),
    Postgres(Transaction<'static, Postgres>),
}

/// A parameter. A null has a type too, since PostgreSQL asks for one.
#[derive(Clone)]
pub(super) enum Value<'a> {
    Integer(Option<i64>),
    Text(Option<Cow<'a, str>>),
    Bytes(Cow<'a, [u8]>),
}

/// The parameters `$1`, `$2` and so on.
macro_rules! values {
    ($($value:expr),* $(,)?) => { vec![$($crate::store::sql::Value::from($value)),*] };
}
pub(super) use values;

macro_rules! into_value {
    ($($name:ident: $from:ty => $value:expr;)*) => {$(
        impl<'a> From<$from> for Value<'a> {
            fn from($name: $from) -> Self {
                $value
            }
        }
    )*};
}

into_value! {
    number: i64 => Self::Integer(Some(number));
    number: u32 => Self::Integer(Some(number.into()));
    number: Option<u32> => Self::Integer(number.map(Into::into));
    flag: bool => Self::Integer(Some(flag.into()));
    at: Timestamp => Self::Integer(Some(at.as_millisecond()));
    run: RunKey => Self::Integer(Some(run.0));
    text: &'a str => Self::Text(Some(text.into()));
    text: &'a String => Self::Text(Some(text.into()));
    text: String => Self::Text(Some(text.into()));
    text: Option<&'a str> => Self::Text(text.map(Into::into));
    bytes: &'a Vec<u8> => Self::Bytes(bytes.into());
}

/// PostgreSQL's text cannot hold a NUL, and tests do print them.
fn without_nul(text: Cow<str>) -> Cow<str> {
    if text.contains('\0') { text.replace('\0', "\u{FFFD}").into() } else { text }
}

/// Calls one of sqlx's query methods, and wraps what it gives.
macro_rules! on_either {
    ($session:expr, $sql:expr, $values:expr, $method:ident, $sqlite:expr, $postgres:expr) => {
        match &mut $session.0 {
            Link::Sqlite(link) => $sqlite(on_either!(@bound $sql, $values, |text| text).$method(&mut **link).await?),
            Link::Postgres(link) => $postgres(on_either!(@bound $sql, $values, without_nul).$method(&mut **link).await?),
        }
    };
    (@bound $sql:expr, $values:expr, $clean:expr) => {
        $values.into_iter().fold(sqlx::query(AssertSqlSafe($sql)), |query, value| match value {
            Value::Integer(number) => query.bind(number),
            Value::Text(text) => query.bind(text.map($clean).map(Cow::into_owned)),
            Value::Bytes(bytes) => query.bind(bytes.into_owned()),
        })
    };
}

/// `sql` never holds text from outside: that goes in `values`.
impl Session {
    pub async fn commit(self) -> Result<()> {
        match self.0 {
            Link::Sqlite(link) => Ok(link.commit().await?),
            Link::Postgres(link) => Ok(link.commit().await?),
        }
    }

    /// Gives the number of rows that changed.
    pub(super) async fn execute(&mut self, sql: &str, values: Vec<Value<'_>>) -> Result<u64> {
        let sqlite = |done: sqlx::sqlite::SqliteQueryResult| done.rows_affected();
        let postgres = |done: sqlx::postgres::PgQueryResult| done.rows_affected();
        Ok(on_either!(self, sql, values, execute, sqlite, postgres))
    }

    pub(super) async fn all<T: FromRow>(&mut self, sql: &str, values: Vec<Value<'_>>) -> Result<Vec<T>> {
        let sqlite = |rows: Vec<SqliteRow>| rows.into_iter().map(Row::Sqlite).map(T::from_row).collect();
        let postgres = |rows: Vec<PgRow>| rows.into_iter().map(Row::Postgres).map(T::from_row).collect();
        on_either!(self, sql, values, fetch_all, sqlite, postgres)
    }

    pub(super) async fn optional<T: FromRow>(&mut self, sql: &str, values: Vec<Value<'_>>) -> Result<Option<T>> {
        Ok(self.all(sql, values).await?.into_iter().next())
    }

    pub(super) async fn one<T: FromRow>(&mut self, sql: &str, values: Vec<Value<'_>>) -> Result<T> {
        self.optional(sql, values).await?.context("the history is damaged: a row is missing")
    }

    /// Several statements, with no parameters.
    pub(super) async fn script(&mut self, sql: &str) -> Result<()> {
        let script = sqlx::raw_sql(AssertSqlSafe(sql));
        match &mut self.0 {
            Link::Sqlite(link) => Ok(script.execute(&mut **link).await.map(drop)?),
            Link::Postgres(link) => Ok(script.execute(&mut **link).await.map(drop)?),
        }
    }
}

pub(super) enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl Row {
    pub fn get<T: Column>(&self, index: usize) -> Result<T> {
        T::read(self, index)
    }
}

pub(super) trait Column: Sized {
    fn read(row: &Row, index: usize) -> Result<Self>;
}

/// Unchecked, so that PostgreSQL's integers of every width read as one.
macro_rules! stored_columns {
    ($($stored:ty),*) => {$(
        impl Column for $stored {
            fn read(row: &Row, index: usize) -> Result<Self> {
                match row {
                    Row::Sqlite(row) => Ok(row.try_get_unchecked(index)?),
                    Row::Postgres(row) => Ok(row.try_get_unchecked(index)?),
                }
            }
        }
    )*};
}
stored_columns!(i64, Option<i64>, String, Option<String>, Vec<u8>);

macro_rules! converted_columns {
    ($($name:ident: $stored:ty => $column:ty = $convert:expr;)*) => {$(
        impl Column for $column {
            fn read(row: &Row, index: usize) -> Result<Self> {
                let $name: $stored = row.get(index)?;
                Ok($convert)
            }
        }
    )*};
}

converted_columns! {
    number: i64 => bool = number != 0;
    number: i64 => u32 = number.try_into()?;
    number: i64 => usize = number.try_into()?;
    number: Option<i64> => Option<u32> = number.map(u32::try_from).transpose()?;
    number: i64 => Timestamp = Timestamp::from_millisecond(number)?;
    number: i64 => RunKey = RunKey(number);
}

/// A whole [`Row`], its only column, or a tuple of its columns.
pub(super) trait FromRow: Sized {
    fn from_row(row: Row) -> Result<Self>;
}

impl FromRow for Row {
    fn from_row(row: Row) -> Result<Self> {
        Ok(row)
    }
}

impl<T: Column> FromRow for T {
    fn from_row(row: Row) -> Result<Self> {
        row.get(0)
    }
}

macro_rules! tuples {
    ($(($($column:ident $index:literal),*))*) => {$(
        impl<$($column: Column),*> FromRow for ($($column,)*) {
            fn from_row(row: Row) -> Result<Self> {
                Ok(($(row.get($index)?,)*))
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
}
