//! Copies a history out of SQLite, table by table, whatever tables there are.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use sqlx::{AssertSqlSafe, QueryBuilder, Row};

use super::columns::Text;
use super::sql::{Link, ROWS_PER_STATEMENT, execute, on_db, query};
use super::{Session, Store};

/// Parents come before the tables that refer to them. Repositories and tokens belong to the database.
const TABLES: &str = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'
                      AND name NOT IN ('repositories', 'tokens', 'sign_ins') ORDER BY rowid";

const ONLY_SQLITE: &str = "only a SQLite history can be copied";

impl Store {
    /// Copies all of it or nothing, into a history that is empty. Gives the number of runs.
    pub async fn copy_to(&self, target: &Self) -> Result<usize> {
        let (mut from, mut to) = (self.read().await?, target.write().await?);
        ensure!(matches!(from.0, Link::Sqlite(_)), ONLY_SQLITE);
        ensure!(from.backlog().await? == (0, 0), "its server has unfinished jobs: let it do them first");
        let tables: Vec<String> = query!(from, query_scalar, fetch_all, TABLES)?;
        for table in tables {
            let is_taken: bool =
                query!(to, query_scalar, fetch_one, format!("SELECT EXISTS (SELECT 1 FROM \"{table}\")"))?;
            ensure!(!is_taken, "it is not empty: copy into a new database, or a new repository (--history-of)");
            copy_table(&mut from, &mut to, &table).await?;
        }
        let runs = to.count_runs().await?;
        to.commit().await?;
        Ok(runs)
    }
}

async fn copy_table(from: &mut Session, to: &mut Session, table: &str) -> Result<()> {
    let columns: Vec<(String, String)> =
        query!(from, query_as, fetch_all, "SELECT name, type FROM pragma_table_info($1) ORDER BY cid", table)?;
    let names = columns.iter().map(|(name, _)| format!("\"{name}\"")).join(", ");
    let select =
        format!("SELECT {names}, rowid FROM \"{table}\" WHERE rowid >= $1 ORDER BY rowid LIMIT {ROWS_PER_STATEMENT}");
    let Link::Sqlite(source) = &mut from.0 else { bail!(ONLY_SQLITE) };
    let mut next = Some(i64::MIN);
    while let Some(first) = next {
        let rows = sqlx::query(AssertSqlSafe(&*select)).bind(first).fetch_all(&mut **source).await?;
        let Some(last) = rows.last() else { break };
        next = last.try_get::<i64, _>(columns.len())?.checked_add(1);
        on_db!(to, |db| {
            let mut insert = QueryBuilder::new(format!("INSERT INTO \"{table}\" ({names}) VALUES "));
            for (nth, row) in rows.iter().enumerate() {
                let mut tuple = insert.push(if nth == 0 { "(" } else { ", (" }).separated(", ");
                for (index, (_, kind)) in columns.iter().enumerate() {
                    match kind.as_str() {
                        "TEXT" => tuple.push_bind(row.try_get::<Option<&str>, _>(index)?.map(Text)),
                        "BLOB" => tuple.push_bind(row.try_get::<&[u8], _>(index)?),
                        _ => tuple.push_bind(row.try_get::<Option<i64>, _>(index)?),
                    };
                }
                insert.push(")");
            }
            insert.build().execute(db).await.map(drop)
        })?;
    }
    let is_numbered = columns.iter().any(|(name, kind)| name == "id" && kind == "INTEGER");
    if is_numbered && matches!(to.0, Link::Postgres(_)) {
        execute!(to, format!("SELECT setval(pg_get_serial_sequence($1, 'id'), max(id)) FROM \"{table}\""), table)?;
    }
    Ok(())
}
