//! What holds for tables: in every database, in every database server, and then in each one.

macro_rules! in_every_mysql {
    ($($case:ident),* $(,)?) => {
        test_each!(mariadb, crate::table::mariadb(), [$($case),*]);
        test_each!(mysql, crate::table::mysql(), [$($case),*]);
        test_each!(mysql_without_local_files, crate::table::mysql_without_local_files(), [$($case),*]);
    };
}

macro_rules! in_every_server {
    ($($case:ident),* $(,)?) => {
        test_each!(postgres, crate::table::postgres(), [$($case),*]);
        in_every_mysql!($($case),*);
    };
}

macro_rules! in_every_database {
    ($($case:ident),* $(,)?) => {
        in_every_server!($($case),*);
        test_each!(sqlite, Landing::sqlite(), [$($case),*]);
    };
}

mod columns;
mod connecting;
mod deletes;
mod logins;
mod modes;
mod mysql;
mod poolers;
mod postgres;
mod receipts;
mod refusals;
mod servers;
mod sqlite;
mod types;
mod zones;

use longshore_model::{DataSource, SourceType};
use longshore_testkit::{Database, Landing, PASSWORD};
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::types::Value;

fn postgres() -> Landing {
    Landing::Database(Database::postgres())
}

fn mariadb() -> Landing {
    Landing::Database(Database::mariadb())
}

fn mysql() -> Landing {
    Landing::Database(Database::mysql())
}

fn mysql_without_local_files() -> Landing {
    Landing::Database(Database::mysql_without_local_files())
}

fn is_mariadb(landing: &Landing) -> bool {
    matches!(landing, Landing::Database(database) if database.is_mariadb())
}

/// An account that has `rights` on the table `t`, and `connections` at most.
fn account(landing: &Landing, rights: &str, connections: u32) -> DataSource {
    let name = format!("user_{}", landing.source().name);
    let create = match is(landing, SourceType::Postgres) {
        true => format!("create user {name} password '{PASSWORD}' connection limit {connections}"),
        false => format!("create user {name} identified by '{PASSWORD}' with max_user_connections {connections}"),
    };
    sql(landing, &format!("{create}; grant {rights} on t to {name}"));
    DataSource { username: Some(name), ..landing.source() }
}

fn is(landing: &Landing, kind: SourceType) -> bool {
    landing.source().kind == kind
}

/// Runs statements, and gives one line for each row with `|` between its values. Names may be in double quotes.
#[track_caller]
fn sql(landing: &Landing, statements: &str) -> String {
    match landing {
        Landing::Database(database) if is(landing, SourceType::Mysql) => {
            database.sql(&format!("set sql_mode = concat(@@sql_mode, ',ANSI_QUOTES'); {statements}"))
        }
        Landing::Database(database) => database.sql(statements),
        _ => sqlite_lines(&landing.source().path.unwrap(), statements).unwrap().join("\n"),
    }
}

fn sqlite_lines(path: &str, statements: &str) -> rusqlite::Result<Vec<String>> {
    let text = |value| match value {
        Value::Null => "NULL".to_owned(),
        Value::Integer(number) => number.to_string(),
        Value::Real(number) => number.to_string(),
        Value::Text(text) => text,
        Value::Blob(bytes) => String::from_utf8(bytes).unwrap(),
    };
    let (connection, mut lines) = (rusqlite::Connection::open(path)?, Vec::new());
    let mut batch = rusqlite::Batch::new(&connection, statements);
    while let Some(mut statement) = batch.next()? {
        let width = statement.column_count();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            lines.push((0..width).map(|at| text(row.get_unwrap(at))).collect::<Vec<_>>().join("|"));
        }
    }
    Ok(lines)
}

#[track_caller]
fn all(landing: &Landing) -> String {
    sql(landing, "select * from t order by 1")
}
