//! Chooses a database by its data source's type.

use std::sync::Arc;

use longshore_model::{DataSource, ErrorCode, Result, SourceType};
use longshore_remote::{LocalRoots, Remotes};

use crate::mysql::Mysql;
use crate::postgres::Postgres;
use crate::sqlite::Sqlite;
use crate::{Database, JobZone};

/// Nothing is connected to yet. With `local_roots`, no SQLite file outside them is opened.
pub fn open(
    source: &DataSource,
    job: JobZone,
    remotes: &Remotes,
    local_roots: Option<&LocalRoots>,
) -> Result<Arc<dyn Database>> {
    let dialer = remotes.dialer(source);
    let source = source.clone();
    Ok(match source.kind {
        SourceType::Postgres => Arc::new(Postgres::new(source, dialer, job.zone)),
        SourceType::Mysql => Arc::new(Mysql::new(source, dialer, job)),
        SourceType::Sqlite => Arc::new(Sqlite { source, local_roots: local_roots.cloned() }),
        _ => {
            let message = format!("the data source `{}` holds files, not tables", source.name);
            return Err(ErrorCode::InvalidConfig.because(message));
        }
    })
}
