//! A statement's rows, fetched by a task of their own so that the database goes on while they are cut into blocks.

use std::io::SeekFrom;
use std::path::Path;
use std::sync::Arc;

use longshore_db::{Database, Driver, Sessions};
use longshore_engine::threads;
use longshore_model::{Error, ErrorCode, Result};
use longshore_records::Field;
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::sink::{CHUNK_BYTES, Piece, Sink};
use super::statement::Statement;
use super::{mysql, postgres, sqlite};

pub(super) const QUEUED_CHUNKS: usize = 2;

/// How much of a statement's result is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    /// The statement is not run.
    Columns,
    /// Rows that will become text. Binary data is spelled out, and a zoned time needs only its wall-clock time.
    Text,
    /// Rows for a target that has types of its own.
    Values,
}

/// Dropping it ends the statement and its session.
pub(super) struct Cursor {
    pieces: mpsc::Receiver<Piece>,
    /// None once it has ended.
    fetching: Option<AbortOnDropHandle<Result<()>>>,
    first_chunk: Option<Vec<u8>>,
    spool: Option<File>,
}

impl Cursor {
    /// Waits for the first rows too, so that most bad statements fail before the target is touched.
    pub async fn open(
        database: &Arc<dyn Database>,
        statement: Statement,
        wanted: Wanted,
    ) -> Result<(Vec<Field>, Self)> {
        let (sender, pieces) = mpsc::channel(QUEUED_CHUNKS);
        let task = tokio::spawn(threads::logged(fetch(database.clone(), statement, Sink::new(sender, wanted))));
        let mut cursor = Self { pieces, fetching: Some(AbortOnDropHandle::new(task)), first_chunk: None, spool: None };
        let Some(Piece::Columns(fields)) = cursor.next_piece().await? else {
            return Err(ErrorCode::Internal.because("a query's result came without its columns"));
        };
        cursor.first_chunk = cursor.next().await?;
        Ok((fields, cursor))
    }

    /// The next bytes of COPY text. None once the database has said that there are no more rows.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        if let Some(chunk) = self.first_chunk.take() {
            return Ok(Some(chunk));
        }
        if let Some(spool) = &mut self.spool {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES);
            let length = spool.read_buf(&mut chunk).await.map_err(spool_error)?;
            return Ok((length > 0).then_some(chunk));
        }
        Ok(match self.next_piece().await? {
            Some(Piece::Rows(chunk)) => Some(chunk),
            _ => None,
        })
    }

    /// Takes all the rows into a file that has no name, which frees the database.
    pub async fn spool(&mut self, folder: &Path) -> Result<()> {
        tokio::fs::create_dir_all(folder).await.map_err(spool_error)?;
        let mut file = File::from_std(tempfile::tempfile_in(folder).map_err(spool_error)?);
        while let Some(chunk) = self.next().await? {
            file.write_all(&chunk).await.map_err(spool_error)?;
        }
        file.flush().await.map_err(spool_error)?;
        file.seek(SeekFrom::Start(0)).await.map_err(spool_error)?;
        self.spool = Some(file);
        Ok(())
    }

    async fn next_piece(&mut self) -> Result<Option<Piece>> {
        let piece = self.pieces.recv().await;
        if piece.is_none()
            && let Some(fetching) = self.fetching.take()
        {
            fetching.await.map_err(threads::lost)??;
        }
        Ok(piece)
    }
}

async fn fetch(database: Arc<dyn Database>, statement: Statement, sink: Sink) -> Result<()> {
    database.check_exists().map_err(|fault| fault.during(format_args!("opening {}", database.address())))?;
    let mut lease = Sessions::new(database).lease().await?;
    let sql = statement.sql.as_str();
    let fetched = match lease.session().driver() {
        Driver::Postgres(session) => postgres::fetch(session, sql, &sink).await,
        Driver::Mysql(session) => mysql::fetch(session, sql, &sink).await,
        Driver::Sqlite(session) => sqlite::fetch(session, sql, &sink).await,
    };
    fetched.map_err(|fault| statement.error(fault, sink.has_run()))?;
    // The snapshot's locks must be gone before the load commits.
    lease.close().await;
    Ok(())
}

fn spool_error(error: std::io::Error) -> Error {
    ErrorCode::Internal.because(format!("can't keep the query's rows in the spool folder: {error}"))
}
