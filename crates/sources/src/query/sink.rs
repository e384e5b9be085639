//! Where each database's driver puts a result: its columns, and then its rows in chunks of COPY text.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::{Stream, TryStreamExt};
use longshore_db::{Fault, Watchdog};
use longshore_model::ErrorCode;
use longshore_records::Field;
use tokio::sync::mpsc;

use super::cursor::Wanted;

pub(super) const CHUNK_BYTES: usize = 256 << 10;
/// The rows of a slow query go on after this long without filling a chunk.
pub(super) const MAX_GATHERING: Duration = Duration::from_millis(200);

pub(super) enum Piece {
    Columns(Vec<Field>),
    /// Whole rows, and at least one.
    Rows(Vec<u8>),
}

#[derive(Clone)]
pub(super) struct Sink {
    pieces: mpsc::Sender<Piece>,
    pub wanted: Wanted,
    has_run: Arc<AtomicBool>,
}

impl Sink {
    pub fn new(pieces: mpsc::Sender<Piece>, wanted: Wanted) -> Self {
        Self { pieces, wanted, has_run: Arc::default() }
    }

    /// For a statement that the database has accepted: whether to run it.
    pub fn begin_running(&self) -> bool {
        self.has_run.store(self.wanted != Wanted::Columns, Relaxed);
        self.has_run()
    }

    pub fn has_run(&self) -> bool {
        self.has_run.load(Relaxed)
    }

    pub async fn send(&self, piece: Piece) -> Result<(), Fault> {
        self.pieces.send(piece).await.map_err(unwanted)
    }

    pub fn blocking_send(&self, piece: Piece) -> Result<(), Fault> {
        self.pieces.blocking_send(piece).map_err(unwanted)
    }

    /// Sends all of a server's rows, each as `write` spells it.
    pub async fn send_rows<Row>(
        &self,
        mut rows: impl Stream<Item = Result<Row, Fault>> + Unpin,
        watchdog: &Watchdog,
        mut write: impl FnMut(Row, &mut Vec<u8>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        while let Some(first) = watchdog.watch(rows.try_next()).await?? {
            let mut chunk = new_chunk();
            write(first, &mut chunk)?;
            let filling = async {
                while chunk.len() < CHUNK_BYTES {
                    let Some(row) = rows.try_next().await? else { return Ok(true) };
                    write(row, &mut chunk)?;
                }
                Ok::<_, Fault>(false)
            };
            let has_ended = tokio::time::timeout(MAX_GATHERING, filling).await.unwrap_or(Ok(false))?;
            self.send(Piece::Rows(chunk)).await?;
            if has_ended {
                break;
            }
        }
        Ok(())
    }
}

/// With room for the row that fills it.
pub(super) fn new_chunk() -> Vec<u8> {
    Vec::with_capacity(CHUNK_BYTES + CHUNK_BYTES / 16)
}

fn unwanted<E>(_: E) -> Fault {
    Fault::new(ErrorCode::Internal, "its rows are no longer wanted")
}
