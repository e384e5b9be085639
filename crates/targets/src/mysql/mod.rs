//! MySQL and MariaDB, through mysql_async.

mod catalog;
mod insert;
mod kept;
mod login;
mod relay;
mod screen;
mod session;
mod wire;
mod zone;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use chrono::{FixedOffset, Offset, Utc};
use longshore_model::{ColumnType, DataSource};
use longshore_records::{Encoder, Field};

use self::login::Login;
use self::session::MysqlSession;
pub use self::zone::JobZone;
use crate::table::database::{Database, Dialect, Session};
use crate::table::encoder::encoder;
use crate::table::fault::Fault;
use crate::table::plan::Plan;
use crate::table::shape::Length;
use crate::table::statements::Syntax;
use crate::table::watchdog::{self, Watchdog};

static DIALECT: Dialect = Dialect {
    syntax: Syntax::Mysql,
    identifier_quote: '`',
    literal,
    column_type,
    longest_name: Length::Characters(64),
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

fn column_type(field: &Field) -> &'static str {
    match field.kind {
        ColumnType::String => "longtext",
        ColumnType::Int => "int",
        ColumnType::Long => "bigint",
        ColumnType::Double => "double",
        ColumnType::Decimal => "decimal(65,30)",
        ColumnType::Boolean => "boolean",
        ColumnType::Date if field.has_time() => "datetime(6)",
        ColumnType::Date => "date",
        ColumnType::Bytes => "longblob",
    }
}

pub struct Mysql {
    source: DataSource,
    login: Login,
    job: JobZone,
    /// From the first session.
    server: OnceLock<Server>,
}

#[derive(Clone, Copy)]
struct Server {
    /// That of the server's own zone at present. Instants are sent in it, because a zone with daylight saving has no
    /// way to say which of a repeated hour's two times is meant.
    offset: FixedOffset,
    /// One that tells `a` from `A` and from `a `, if the server has any.
    exact_collation: Option<&'static str>,
}

impl Mysql {
    pub fn new(source: DataSource, job: JobZone) -> Self {
        Self { source, login: Login::default(), job, server: OnceLock::new() }
    }

    fn offset(&self) -> FixedOffset {
        self.server.get().map_or(Utc.fix(), |server| server.offset)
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
                patience: self.source.timeout(),
                find: format!("SELECT 1 FROM information_schema.processlist WHERE id = {}", connection.id()),
                kill: format!("KILL CONNECTION {}", connection.id()),
            };
            MysqlSession::start(connection, watchdog, self.clone()).await
        };
        Ok(Box::new(watchdog::connect_within(&self.source, start).await?))
    }

    /// The text columns of a key share InnoDB's 3,072 bytes, at four to a character.
    fn key_type(&self, field: &Field, keys: &[&Field]) -> String {
        const KEY_BYTES: usize = 3072;
        const WIDEST_NUMBER: usize = 30;
        let is_text = |field: &Field| matches!(field.kind, ColumnType::String | ColumnType::Bytes);
        if !is_text(field) {
            return column_type(field).to_owned();
        }
        let texts = keys.iter().filter(|key| is_text(key)).count();
        let length = (KEY_BYTES.saturating_sub((keys.len() - texts) * WIDEST_NUMBER) / 4 / texts).min(255);
        match (field.kind, self.server.get().and_then(|server| server.exact_collation)) {
            (ColumnType::String, Some(collation)) => format!("varchar({length}) COLLATE {collation}"),
            (ColumnType::String, None) => format!("varbinary({})", 4 * length),
            _ => format!("varbinary({length})"),
        }
    }

    fn encoder(&self, plan: Arc<Plan>) -> Box<dyn Encoder> {
        let wire = wire::Tabbed::new(&plan, self.offset());
        encoder(plan, wire)
    }
}
