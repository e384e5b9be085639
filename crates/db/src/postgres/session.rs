//! One connection to PostgreSQL, and what its errors mean.

use std::sync::Arc;

use async_trait::async_trait;
use longshore_model::ErrorCode;
use sqlx::postgres::{PgDatabaseError, PgRow, PgSeverity};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, Row as _, raw_sql};

use super::{Postgres, catalog, literal};
use crate::database::{Driver, Row, Session, execute_each};
use crate::fault::{Fault, FaultKind, first_number};
use crate::shape::{Table, TableName};
use crate::watchdog::Watchdog;

/// All local to the transaction, as a connection pooler needs. Notices are off because nothing reads them during a
/// `COPY`, and a server that can't send stops reading. Keepalives end the transaction of a client that has vanished.
const SETTINGS: &str = "SET LOCAL client_min_messages = error; \
    SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL tcp_keepalives_idle = 30; \
    SET LOCAL tcp_keepalives_interval = 10; SET LOCAL tcp_keepalives_count = 3";
/// Whatever the account's own settings, values are spelled in full and in one way, and a scan starts at the first row.
const SPELLING: &str = "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL bytea_output = hex; \
    SET LOCAL extra_float_digits = 3; SET LOCAL synchronize_seqscans = off";
/// A `COPY` lasts as long as its source is slow, so only the user's SQL runs under the server's time limit.
const LIFT_TIME_LIMIT: &str = "SELECT set_config('longshore.time_limit', current_setting('statement_timeout'), true); \
    SET LOCAL statement_timeout = 0";
const RESTORE_TIME_LIMIT: &str = "SELECT set_config('statement_timeout', saved, true) \
    FROM current_setting('longshore.time_limit', true) saved WHERE saved <> ''";

pub struct PostgresSession {
    pub connection: PgConnection,
    pub watchdog: Watchdog,
    /// Whether the server may be at work on a statement.
    pub is_busy: bool,
    pub database: Arc<Postgres>,
}

impl PostgresSession {
    /// Begins a read-only snapshot for the user's query, in the job's time zone and under the server's own time limit.
    pub async fn begin_reading(&mut self) -> Result<(), Fault> {
        let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
        let zone = literal(self.database.job_zone.name());
        self.execute(&format!("{begin}; {SETTINGS}; {SPELLING}; SET LOCAL TimeZone = {zone}")).await
    }

    /// The statement that gives the transaction the zone in which defaults and triggers work.
    pub fn enter_table_zone(&self) -> String {
        format!("SET LOCAL TimeZone = {}", self.database.table_zone())
    }

    /// Not local, because `setupSql` has no transaction. Poolers keep track of this setting.
    pub fn enter_job_zone(&self) -> String {
        format!("SET TimeZone = {}", literal(self.database.job_zone.name()))
    }
}

#[async_trait]
impl Session for PostgresSession {
    async fn begin(&mut self) -> Result<(), Fault> {
        self.execute(&format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; {SETTINGS}; {}; {LIFT_TIME_LIMIT}",
            self.enter_table_zone()
        ))
        .await
    }

    async fn execute_hooks(&mut self, hooks: &[String]) -> Result<(), (usize, Fault)> {
        self.execute(&format!("{}; {RESTORE_TIME_LIMIT}", self.enter_job_zone())).await.map_err(|fault| (0, fault))?;
        execute_each(self, hooks).await?;
        let afterwards = format!("{}; {LIFT_TIME_LIMIT}", self.enter_table_zone());
        self.execute(&afterwards).await.map_err(|fault| (hooks.len() - 1, fault))
    }

    async fn execute(&mut self, sql: &str) -> Result<(), Fault> {
        self.is_busy = true;
        let outcome = self.watchdog.watch(self.connection.execute(raw_sql(AssertSqlSafe(sql)))).await?;
        self.is_busy = false;
        outcome.map(drop).map_err(fault)
    }

    async fn query(&mut self, sql: &str) -> Result<Vec<Row>, Fault> {
        self.is_busy = true;
        let outcome = self.watchdog.watch(self.connection.fetch_all(raw_sql(AssertSqlSafe(sql)))).await?;
        self.is_busy = false;
        let texts = |row: &PgRow| (0..row.len()).map(|at| row.try_get_unchecked(at)).collect::<Result<_, _>>().map(Row);
        outcome.and_then(|rows| rows.iter().map(texts).collect()).map_err(fault)
    }

    async fn describe(&mut self, name: &TableName) -> Result<Option<Table>, Fault> {
        let version = self.connection.server_version_num().unwrap_or_default();
        catalog::describe(self, name, version).await
    }

    fn driver(&mut self) -> Driver<'_> {
        Driver::Postgres(self)
    }

    async fn close(self: Box<Self>) {
        let Self { connection, watchdog, is_busy, .. } = *self;
        if is_busy {
            drop(connection);
            watchdog.kill().await;
        } else {
            drop(tokio::time::timeout(watchdog.wait, connection.close()).await);
        }
    }
}

pub fn fault(error: sqlx::Error) -> Fault {
    let Some(error) = server_error(&error) else {
        return Fault::new(ErrorCode::Connection, error);
    };
    let code = error.code();
    let kind = match (code.get(..2).unwrap_or_default(), code) {
        // A trigger may give its refusal any code. One that asks for a new transaction is not about the row.
        (class, _) if class != "40" && is_raised(error) => FaultKind::BadRow,
        (_, "53300") => FaultKind::Full,
        (_, "42P01" | "3F000" | "3D000") => FaultKind::Missing,
        (_, "42501") => ErrorCode::Permission.into(),
        ("28", _) => ErrorCode::Authentication.into(),
        _ if error.severity() != PgSeverity::Error => ErrorCode::Connection.into(),
        ("08", _) => ErrorCode::Connection.into(),
        (_, "23505" | "42P07" | "42710") => FaultKind::Duplicate,
        (_, "21000") => FaultKind::Repeat,
        // Bad data, a constraint, a view's check, a trigger's error, or a value too large for a row or an index.
        ("22" | "23" | "38" | "44" | "P0", _) | (_, "54000") => FaultKind::BadRow,
        // Too many columns, or one twice.
        (_, "54011" | "42701") => ErrorCode::InvalidConfig.into(),
        _ => ErrorCode::Target.into(),
    };
    // The detail of other violations is the whole row, which a dirty record has already.
    let message = match error.detail().filter(|_| !matches!(code, "23502" | "23514")) {
        Some(detail) => format!("{}: {detail}", error.message()),
        None => error.message().to_owned(),
    };
    Fault { column: error.column().map(str::to_owned), ..Fault::new(kind, message) }
}

/// As [`fault`], with the row that the context of a `COPY` into `table` names. The words around it are localised.
pub fn copy_fault(error: sqlx::Error, table: &str) -> Fault {
    let server = server_error(&error);
    let context = server.and_then(|error| error.r#where()?.lines().find(|line| line.contains("COPY")));
    let context = context.map(|context| context.replacen(table, "", 1)).unwrap_or_default();
    let row = first_number(&context).and_then(|line| line.checked_sub(1));
    let named = context.split_once(", column ").and_then(|(_, rest)| rest.split(": ").next());
    // Some types report bad input as a syntax error, and `regclass` and its like as a missing object.
    let is_bad_input = server.is_some_and(|error| match error.code() {
        "42601" => row.is_some(),
        "42602" | "42704" | "42725" | "42883" | "42P01" | "3F000" => named.is_some(),
        _ => false,
    });
    let fault = fault(error);
    let kind = if is_bad_input { FaultKind::BadRow } else { fault.kind };
    Fault { kind, row, column: fault.column.or(named.map(str::to_owned)), message: fault.message }
}

fn is_raised(error: &PgDatabaseError) -> bool {
    error.severity() == PgSeverity::Error && error.routine() == Some("exec_stmt_raise")
}

fn server_error(error: &sqlx::Error) -> Option<&PgDatabaseError> {
    error.as_database_error()?.try_downcast_ref()
}
