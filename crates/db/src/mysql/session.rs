//! One connection to MySQL, and what its errors mean.

use std::sync::Arc;

use async_trait::async_trait;
use chrono::{FixedOffset, Offset, Utc};
use longshore_model::ErrorCode;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, Value};

use super::{Mysql, SessionZone, catalog, literal, zone};
use crate::database::{Database, Driver, Row, ServerInfo, Session};
use crate::fault::{Fault, FaultKind, first_number};
use crate::shape::{Table, TableName};
use crate::watchdog::Watchdog;

/// Whatever the server's own mode, a bad value is an error, 0 stays 0, an empty string stays one, and a backslash
/// escapes.
const MODE: &str = "SET SESSION sql_mode = CONCAT_WS(',', 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', \
    NULLIF(REPLACE(REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', 'STRICT_ALL_TABLES'), \
    'EMPTY_STRING_IS_NULL', 'STRICT_ALL_TABLES'), ''))";
/// Safe updates would refuse the `DELETE` of `overwrite`, and the limit that goes with them would cut our queries short.
const READING: &str = "sql_notes = 1, sql_safe_updates = 0, sql_select_limit = 18446744073709551615, NAMES utf8mb4";
/// Only MariaDB limits the time of a statement that writes, and only it reads such a comment.
const FACTS: &str = "SELECT @@local_infile, @@max_allowed_packet, @@time_zone, \
    TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW()) /*M! , @@max_statement_time */";

pub struct MysqlSession {
    pub connection: Conn,
    pub watchdog: Watchdog,
    /// Whether the server may be at work on a statement.
    pub is_busy: bool,
    pub takes_local_files: bool,
    /// The longest statement that the server reads.
    pub max_bytes: usize,
    database: Arc<Mysql>,
    /// The session's own zone, as SQL.
    own_zone: String,
    /// The session's own `max_statement_time`. It holds only for the user's SQL, because a `LOAD DATA` lasts as long
    /// as its source is slow.
    time_limit: Option<f64>,
}

impl MysqlSession {
    pub async fn start(connection: Conn, watchdog: Watchdog, database: Arc<Mysql>) -> Result<Self, Fault> {
        const MAX_OFFSET: i32 = 13 * 3600;
        let mut session = Self {
            connection,
            watchdog,
            database,
            is_busy: false,
            takes_local_files: false,
            max_bytes: 0,
            own_zone: String::new(),
            time_limit: None,
        };
        let facts = session.query(FACTS).await?.pop().unwrap_or(Row(Vec::new()));
        session.takes_local_files = facts.flag(0);
        session.max_bytes = facts.number(1).unwrap_or(usize::MAX);
        session.own_zone = literal(facts.text(2));
        session.time_limit = facts.number(4);

        let offset = facts.number(3).filter(|seconds| *seconds <= MAX_OFFSET).and_then(FixedOffset::east_opt);
        let exact_collation = match (session.time_limit.is_some(), session.connection.server_version()) {
            (true, version) => (version >= (10, 2, 2)).then_some("utf8mb4_nopad_bin"),
            (false, version) => (version >= (8, 0, 17)).then_some("utf8mb4_0900_bin"),
        };
        session.database.server.get_or_init(|| ServerInfo { offset: offset.unwrap_or(Utc.fix()), exact_collation });
        session.execute(&format!("{MODE}, {READING}, autocommit = 1{}", session.limit_time(0.0))).await?;
        Ok(session)
    }

    /// One more assignment for a `SET`, if the server has a time limit.
    fn limit_time(&self, seconds: f64) -> String {
        self.time_limit.map(|_| format!(", max_statement_time = {seconds}")).unwrap_or_default()
    }

    async fn restore(&mut self, time_limit: f64) -> Result<(), Fault> {
        self.execute(&format!("SET time_zone = {}, sql_safe_updates = 0{}", self.own_zone, self.limit_time(time_limit)))
            .await
    }

    /// Restores the settings that rows are written under, which a user's statement may have changed. Instants need a
    /// fixed offset.
    pub async fn reset_for_rows(&mut self, has_instants: bool) -> Result<(), Fault> {
        let zone = if has_instants { format!("'{}'", self.database.server().offset) } else { self.own_zone.clone() };
        self.execute(&format!("{MODE}, {READING}, time_zone = {zone}")).await
    }

    /// Begins a read-only snapshot for the user's `query`, in the job's time zone and under the server's own time limit.
    pub async fn begin_reading(&mut self, query: &str) -> Result<SessionZone, Fault> {
        /// The server hangs up on a client that takes no rows for this long, as one does while its target is locked.
        const WRITE_TIMEOUT_SECONDS: u32 = 86_400;
        let job = self.database.job;
        let time_limit = self.limit_time(self.time_limit.unwrap_or_default());
        self.execute(&format!("SET time_zone = '+00:00', net_write_timeout = {WRITE_TIMEOUT_SECONDS}{time_limit}"))
            .await?;
        job.enter(self, query).await?;
        let zone = self.query("SELECT @@time_zone").await?;
        // For the whole session, since DDL would end a transaction that alone is read-only, and then run.
        self.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY").await?;
        self.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT").await?;
        let offset = zone.first().and_then(|row| row.text(0).parse().ok());
        Ok(offset.map_or(SessionZone::Named(job.zone), SessionZone::Fixed))
    }

    pub async fn execute_bytes(&mut self, sql: &[u8]) -> Result<(), Fault> {
        self.is_busy = true;
        let outcome = self.watchdog.watch(self.connection.query_drop(sql)).await?;
        self.is_busy = false;
        outcome.map_err(fault)
    }
}

#[async_trait]
impl Session for MysqlSession {
    async fn begin(&mut self) -> Result<(), Fault> {
        self.execute("START TRANSACTION").await
    }

    async fn execute(&mut self, sql: &str) -> Result<(), Fault> {
        self.execute_bytes(sql.as_bytes()).await
    }

    async fn execute_hooks(&mut self, hooks: &[String]) -> Result<(), (usize, Fault)> {
        let job = self.database.job;
        self.restore(self.time_limit.unwrap_or_default()).await.map_err(|fault| (0, fault))?;
        let mut has_users_zone = false;
        for (index, hook) in hooks.iter().enumerate() {
            has_users_zone |= zone::is_set_by(hook);
            if !has_users_zone {
                job.enter(self, hook).await.map_err(|fault| (index, fault))?;
            }
            self.execute(hook).await.map_err(|fault| (index, fault))?;
        }
        self.restore(0.0).await.map_err(|fault| (hooks.len() - 1, fault))
    }

    async fn query(&mut self, sql: &str) -> Result<Vec<Row>, Fault> {
        let text = |value| match value {
            Value::Bytes(bytes) => Some(String::from_utf8_lossy(&bytes).into_owned()),
            _ => None,
        };
        let texts = |row: mysql_async::Row| Row(row.unwrap().into_iter().map(text).collect());
        self.is_busy = true;
        let outcome = self.watchdog.watch(self.connection.query_map(sql, texts)).await?;
        self.is_busy = false;
        outcome.map_err(fault)
    }

    async fn describe(&mut self, name: &TableName) -> Result<Option<Table>, Fault> {
        catalog::describe(self, name).await
    }

    fn driver(&mut self) -> Driver<'_> {
        Driver::Mysql(self)
    }

    async fn close(self: Box<Self>) {
        let Self { connection, watchdog, is_busy, .. } = *self;
        if is_busy {
            watchdog.kill().await;
        } else {
            drop(tokio::time::timeout(watchdog.wait, connection.disconnect()).await);
        }
    }
}

pub fn fault(error: Error) -> Fault {
    let Error::Server(error) = error else {
        return Fault::new(ErrorCode::Connection, error);
    };
    let kind = match (error.code, error.state.get(..2).unwrap_or_default()) {
        (code, class) if is_signalled(code, class) => FaultKind::BadRow,
        (1040 | 1203 | 1226, _) => FaultKind::Full,
        (1049 | 1146, _) => FaultKind::Missing,
        // Denied, or demanding TLS or a method that the server lacks; then expired, locked or blocked.
        (1045 | 1130 | 1251 | 1524 | 1698 | 3159, _) => ErrorCode::Authentication.into(),
        (1820 | 1862 | 3118 | 3955, _) => ErrorCode::Authentication.into(),
        // MariaDB's codes for the last two, to which MySQL gives other meanings.
        (4150 | 4151, _) if error.message.contains("locked") => ErrorCode::Authentication.into(),
        // A table that can't be made: its names, its key or its number of columns.
        (1059 | 1060 | 1070 | 1071 | 1074 | 1103 | 1117 | 1166 | 1170 | 1173 | 3750, _) => {
            ErrorCode::InvalidConfig.into()
        }
        (1005, _) if error.message.contains("errno: 185") => ErrorCode::InvalidConfig.into(),
        (1044 | 1142 | 1143 | 1227 | 1370, _) => ErrorCode::Permission.into(),
        // Interrupted, killed, or failed in the middle of a commit: what became of the statement is not known.
        (1180 | 1317 | 1927, _) | (_, "08") => ErrorCode::Connection.into(),
        (1050 | 1062 | 1586, _) => FaultKind::Duplicate,
        (1242, _) => FaultKind::Repeat,
        // Bad data, a constraint or a trigger's SIGNAL. The codes are those that come with a general state.
        (1118 | 1265 | 1300 | 1364 | 1366 | 1526 | 1644 | 3819, _) | (_, "22" | "23") => FaultKind::BadRow,
        // A key with a character that its column's character set lacks, or that is no value of its type.
        (1267 | 1270 | 1271 | 1525 | 3854 | 3988, _) => FaultKind::BadRow,
        _ => ErrorCode::Target.into(),
    };
    // A column is named last, as 'name' or as `database`.`table`.`name`.
    let column = |message: &str| Some(message.rsplit_once("olumn ")?.1.rsplit(['\'', '`']).nth(1)?.to_owned());
    let (message, place) = error.message.rsplit_once(" at row ").unwrap_or((&error.message, ""));
    Fault {
        row: first_number(place).and_then(|row| row.checked_sub(1)),
        column: column(message),
        ..Fault::new(kind, message)
    }
}

/// Whether a trigger chose the error's number or state, which the servers themselves don't use.
fn is_signalled(code: u16, class: &str) -> bool {
    const SERVERS_CLASSES: [&str; 21] = [
        "", "01", "02", "08", "0A", "0K", "0Z", "20", "21", "22", "23", "24", "25", "28", "2F", "35", "3D", "40", "42",
        "70", "HY",
    ];
    matches!(code, ..1000 | 1643 | 5000..6000 | 10_000..) && !["08", "28", "40"].contains(&class)
        || !SERVERS_CLASSES.contains(&class) && class != "XA"
}
