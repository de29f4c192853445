//! Copies a history out of SQLite, table by table, whatever tables there are.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::sql::{Link, Row, Value, values};
use super::{Session, Store};

const ROWS_AT_A_TIME: u32 = 2_000;

/// Parents come before the tables that refer to them. The list of repositories belongs to the database.
const TABLES: &str = "SELECT name FROM sqlite_schema
                      WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name <> 'repositories' ORDER BY rowid";

impl Store {
    /// Copies all of it or nothing, into a history that is empty. Gives the number of runs.
    pub async fn copy_to(&self, target: &Self) -> Result<usize> {
        let (mut from, mut to) = (self.read().await?, target.write().await?);
        ensure!(matches!(from.0, Link::Sqlite(_)), "only a SQLite history can be copied");
        ensure!(from.backlog().await? == (0, 0), "its server has unfinished jobs: let it do them first");
        for table in from.all::<String>(TABLES, values![]).await? {
            let taken: Option<i64> = to.optional(&format!("SELECT 1 FROM \"{table}\" LIMIT 1"), values![]).await?;
            ensure!(taken.is_none(), "it is not empty: copy into a new database, or a new repository (--history-of)");
            copy_table(&mut from, &mut to, &table).await?;
        }
        let runs = to.one("SELECT count(*) FROM runs", values![]).await?;
        to.commit().await?;
        Ok(runs)
    }
}

async fn copy_table(from: &mut Session, to: &mut Session, table: &str) -> Result<()> {
    let columns: Vec<(String, String)> =
        from.all("SELECT name, type FROM pragma_table_info($1) ORDER BY cid", values![table]).await?;
    let names = columns.iter().map(|(name, _)| format!("\"{name}\"")).join(", ");
    let select = format!("SELECT {names}, rowid FROM \"{table}\" WHERE rowid >= $1 ORDER BY rowid LIMIT $2");
    let insert = format!("INSERT INTO \"{table}\" ({names})");
    let values_of = |row: &Row| -> Result<Vec<Value<'static>>> {
        let value = |(index, (_, kind)): (usize, &(String, String))| {
            Ok(match kind.as_str() {
                "TEXT" => Value::Text(row.get::<Option<String>>(index)?.map(Into::into)),
                "BLOB" => Value::Bytes(row.get::<Vec<u8>>(index)?.into()),
                _ => Value::Integer(row.get(index)?),
            })
        };
        columns.iter().enumerate().map(value).collect()
    };

    let mut next = Some(i64::MIN);
    while let Some(first) = next {
        let rows: Vec<Row> = from.all(&select, values![first, ROWS_AT_A_TIME]).await?;
        let last: Option<i64> = rows.last().map(|row| row.get(columns.len())).transpose()?;
        next = last.and_then(|last| last.checked_add(1));
        let rows: Vec<_> = rows.iter().map(values_of).try_collect()?;
        to.insert([&insert, ""], &rows, |row| row.clone()).await?;
    }

    let is_numbered = columns.iter().any(|(name, kind)| name == "id" && kind == "INTEGER");
    if is_numbered && matches!(to.0, Link::Postgres(_)) {
        let go_on = format!("SELECT setval(pg_get_serial_sequence($1, 'id'), max(id)) FROM \"{table}\"");
        to.execute(&go_on, values![table]).await?;
    }
    Ok(())
}
