//! PostgreSQL, through sqlx.

mod catalog;
mod copy;
mod login;
mod relay;
mod screen;
mod session;
mod types;
mod wire;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use chrono_tz::Tz;
use longshore_model::{ColumnType, DataSource};
use longshore_records::{Encoder, Field};
use sqlx::{Connection, Executor, Row};

use self::login::Login;
use self::session::PostgresSession;
use crate::table::database::{Database, Dialect, Session};
use crate::table::fault::Fault;
use crate::table::plan::Plan;
use crate::table::shape::Length;
use crate::table::statements::Syntax;
use crate::table::watchdog::{self, Watchdog};

static DIALECT: Dialect = Dialect {
    syntax: Syntax::Postgres,
    identifier_quote: '"',
    literal,
    column_type,
    longest_name: Length::Bytes(63),
    table_options: "",
    transactional_ddl: true,
    clear,
    cascading_children: catalog::cascading_children,
    schema_of: |table| {
        format!(
            "(SELECT nspname FROM pg_namespace n, pg_class c WHERE n.oid = relnamespace AND c.oid = {}::regclass)",
            literal(table)
        )
    },
    all_columns: catalog::ALL_COLUMNS,
    max_loads: 32,
};

fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', r"\\").replace('\'', "''"))
}

fn column_type(field: &Field) -> &'static str {
    match field.kind {
        ColumnType::String => "text",
        ColumnType::Int => "integer",
        ColumnType::Long => "bigint",
        ColumnType::Double => "double precision",
        ColumnType::Decimal => "numeric",
        ColumnType::Boolean => "boolean",
        ColumnType::Date if field.has_time() => "timestamp",
        ColumnType::Date => "date",
        ColumnType::Bytes => "bytea",
    }
}

/// `TRUNCATE` would shut readers out for the whole load. Without the lock, two runs would miss each other's rows.
fn clear(table: &str) -> String {
    format!(
        "SELECT pg_advisory_xact_lock(hashtext('longshore'), {}::regclass::oid::int); DELETE FROM {table}",
        literal(table)
    )
}

pub struct Postgres {
    source: DataSource,
    login: Login,
    job_zone: Tz,
    /// Known only if the table needs it.
    server_zone: OnceLock<String>,
}

impl Postgres {
    pub fn new(source: DataSource, job_zone: Tz) -> Self {
        Self { login: Login::new(&source), source, job_zone, server_zone: OnceLock::new() }
    }

    /// The zone that defaults and triggers see, as SQL.
    fn table_zone(&self) -> String {
        literal(self.server_zone.get().map_or(self.job_zone.name(), String::as_str))
    }
}

/// Behind a connection pooler a process id may soon be someone else's, but this name follows the session.
fn session_name() -> String {
    format!("longshore {}", uuid::Uuid::now_v7().simple())
}

#[async_trait]
impl Database for Postgres {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn address(&self) -> String {
        watchdog::address(&self.source)
    }

    async fn connect(self: Arc<Self>) -> Result<Box<dyn Session>, Fault> {
        let name = session_name();
        let connection = watchdog::connect_within(&self.source, self.login.log_in(&self.source, &name)).await?;
        let own = format!("FROM pg_stat_activity WHERE application_name = '{name}'");
        let watchdog = Watchdog {
            database: self.clone(),
            patience: self.source.timeout(),
            find: format!("SELECT 1 {own}"),
            kill: format!("SELECT pg_terminate_backend(pid) {own}"),
        };
        Ok(Box::new(PostgresSession { connection, watchdog, is_busy: false, database: self }))
    }

    /// A client that names a zone at login can never see the one that it would have had.
    async fn learn_zone(&self) -> Result<(), Fault> {
        let login = Login::relayed();
        let mut connection =
            watchdog::connect_within(&self.source, login.log_in(&self.source, &session_name())).await?;
        let zone = connection.fetch_one(sqlx::raw_sql("SHOW TimeZone")).await.and_then(|row| row.try_get_unchecked(0));
        self.server_zone.set(zone.map_err(session::fault)?).ok();
        drop(tokio::time::timeout(self.source.timeout(), connection.close()).await);
        Ok(())
    }

    fn encoder(&self, plan: Arc<Plan>) -> Box<dyn Encoder> {
        wire::encoder(plan)
    }
}
