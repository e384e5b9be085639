//! PostgreSQL, through sqlx.

mod catalog;
mod login;
mod relay;
mod session;
mod types;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use chrono_tz::Tz;
use longshore_model::DataSource;
use longshore_remote::Dialer;
use sqlx::{Connection, Executor, Row};

pub use self::catalog::NESTED;
use self::login::Login;
pub use self::session::{PostgresSession, copy_fault, fault};
pub use self::types::NUMERIC_DECIMALS;
use crate::database::{Database, Session};
use crate::dialect::Dialect;
use crate::fault::Fault;
use crate::shape::Length;
use crate::statements::Syntax;
use crate::watchdog::{self, Watchdog};

static DIALECT: Dialect = Dialect {
    syntax: Syntax::Postgres,
    identifier_quote: '"',
    literal,
    max_name_length: Length::Bytes(63),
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
    pub fn new(source: DataSource, dialer: Arc<dyn Dialer>, job_zone: Tz) -> Self {
        Self { login: Login::new(&source, dialer), source, job_zone, server_zone: OnceLock::new() }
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
            wait: self.source.timeout(),
            find: format!("SELECT 1 {own}"),
            kill: format!("SELECT pg_terminate_backend(pid) {own}"),
        };
        Ok(Box::new(PostgresSession { connection, watchdog, is_busy: false, database: self }))
    }

    /// sqlx sets the zone at login, which hides the server's default. So this logs in through the relay.
    async fn learn_zone(&self) -> Result<(), Fault> {
        let login = self.login.relayed();
        let mut connection =
            watchdog::connect_within(&self.source, login.log_in(&self.source, &session_name())).await?;
        let zone = connection.fetch_one(sqlx::raw_sql("SHOW TimeZone")).await.and_then(|row| row.try_get_unchecked(0));
        self.server_zone.set(zone.map_err(session::fault)?).ok();
        drop(tokio::time::timeout(self.source.timeout(), connection.close()).await);
        Ok(())
    }
}
