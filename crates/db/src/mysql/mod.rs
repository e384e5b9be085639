//! MySQL and MariaDB, through mysql_async.

mod catalog;
mod login;
mod relay;
mod session;
mod zone;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use longshore_model::DataSource;
use longshore_remote::Dialer;

pub use self::catalog::THREE_BYTE;
use self::login::Login;
pub use self::session::{MysqlSession, fault};
pub use self::zone::{JobZone, SessionZone};
use crate::database::{Database, ServerInfo, Session};
use crate::dialect::Dialect;
use crate::fault::Fault;
use crate::shape::Length;
use crate::statements::Syntax;
use crate::watchdog::{self, Watchdog};

static DIALECT: Dialect = Dialect {
    syntax: Syntax::Mysql,
    identifier_quote: '`',
    literal,
    max_name_length: Length::Characters(64),
    table_options: " ENGINE = InnoDB DEFAULT CHARSET = utf8mb4",
    transactional_ddl: false,
    clear: |table| format!("DELETE FROM {table}"),
    cascading_children: catalog::cascading_children,
    schema_of: |_| "DATABASE()".to_owned(),
    all_columns: catalog::ALL_COLUMNS,
    max_loads: 32,
};

/// In hexadecimal, which reads the same under every `sql_mode`.
fn literal(text: &str) -> String {
    format!("_utf8mb4 X'{}'", hex::encode(text))
}

pub struct Mysql {
    source: DataSource,
    login: Login,
    job: JobZone,
    /// From the first session.
    server: OnceLock<ServerInfo>,
}

impl Mysql {
    pub fn new(source: DataSource, dialer: Arc<dyn Dialer>, job: JobZone) -> Self {
        Self { login: Login::new(&source, dialer), source, job, server: OnceLock::new() }
    }
}

#[async_trait]
impl Database for Mysql {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn address(&self) -> String {
        watchdog::address(&self.source)
    }

    async fn connect(self: Arc<Self>) -> Result<Box<dyn Session>, Fault> {
        let start = async {
            let connection = self.login.log_in(&self.source).await?;
            let watchdog = Watchdog {
                database: self.clone(),
                wait: self.source.timeout(),
                find: format!("SELECT 1 FROM information_schema.processlist WHERE id = {}", connection.id()),
                kill: format!("KILL CONNECTION {}", connection.id()),
            };
            MysqlSession::start(connection, watchdog, self.clone()).await
        };
        Ok(Box::new(watchdog::connect_within(&self.source, start).await?))
    }

    fn server(&self) -> ServerInfo {
        self.server.get().copied().unwrap_or_default()
    }
}
