//! One connection to a SQLite file, on a thread of its own.
//!
//! Runs are serialised by SQLite's own write lock, which holds across processes. The thread waits for that lock for
//! as long as it takes, and stops waiting as soon as the session is dropped.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, io, thread};

use async_trait::async_trait;
use longshore_model::ErrorCode;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, InterruptHandle};
use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::catalog;
use crate::database::{Driver, Row, Session};
use crate::fault::{Fault, FaultKind};
use crate::shape::{Table, TableName};

const SETTINGS: &str = "PRAGMA foreign_keys = ON; PRAGMA cache_size = -8192";
const LOCK_PAUSE: Duration = Duration::from_millis(10);
/// How long a commit waits for readers to finish. It is bounded because a commit can't be cancelled.
const COMMIT_WAIT: Duration = Duration::from_secs(60);

thread_local! {
    /// SQLite's busy handler is a plain function, so this is how it learns that its session was dropped.
    static ABANDONED: OnceCell<CancellationToken> = const { OnceCell::new() };
}

type Task = Box<dyn FnOnce(&mut Connection) + Send>;

pub struct SqliteSession {
    tasks: mpsc::Sender<Task>,
    interrupt: Interrupt,
    abandon: DropGuard,
    closed: CancellationToken,
}

/// Stops the running statement when it is dropped.
struct Interrupt(InterruptHandle);

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.interrupt();
    }
}

impl SqliteSession {
    /// `path` is called on the session's thread, where it may block.
    pub async fn open(path: impl FnOnce() -> Result<PathBuf, Fault> + Send + 'static) -> Result<Self, Fault> {
        let (tasks, queue) = mpsc::channel::<Task>();
        let (report, opened) = oneshot::channel();
        let abandoned = CancellationToken::new();
        let closed = CancellationToken::new();
        let abandon = abandoned.clone().drop_guard();
        let on_close = closed.clone().drop_guard();
        let serve = move || {
            let _on_close = on_close;
            ABANDONED.with(|token| drop(token.set(abandoned)));
            match path().and_then(connect) {
                Err(fault) => drop(report.send(Err(fault))),
                Ok(mut connection) => {
                    drop(report.send(Ok(Interrupt(connection.get_interrupt_handle()))));
                    queue.into_iter().for_each(|task| task(&mut connection));
                }
            }
        };
        let thread = thread::Builder::new().name("sqlite".to_owned());
        thread.spawn(serve).map_err(|error| Fault::new(ErrorCode::Internal, error))?;
        Ok(Self { tasks, interrupt: opened.await.map_err(thread_ended)??, abandon, closed })
    }

    /// Runs `task` on the connection's thread.
    pub async fn run<T: Send + 'static>(
        &mut self,
        task: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Fault> {
        let (reply, outcome) = oneshot::channel();
        self.tasks.send(Box::new(|connection| drop(reply.send(task(connection))))).map_err(thread_ended)?;
        outcome.await.map_err(thread_ended)?.map_err(fault)
    }
}

#[async_trait]
impl Session for SqliteSession {
    async fn begin(&mut self) -> Result<(), Fault> {
        self.execute("BEGIN IMMEDIATE").await
    }

    async fn execute(&mut self, sql: &str) -> Result<(), Fault> {
        let sql = sql.to_owned();
        self.run(move |connection| {
            if sql == "COMMIT" {
                connection.busy_timeout(COMMIT_WAIT)?;
            }
            let outcome = connection.execute_batch(&sql);
            connection.busy_handler(Some(keep_waiting)).and(outcome)
        })
        .await
    }

    async fn query(&mut self, sql: &str) -> Result<Vec<Row>, Fault> {
        let sql = sql.to_owned();
        self.run(move |connection| {
            let mut statement = connection.prepare(&sql)?;
            let width = statement.column_count();
            let texts = |row: &rusqlite::Row<'_>| (0..width).map(|at| row.get_ref(at).map(text)).collect();
            statement.query_map([], |row| Result::map(texts(row), Row))?.collect()
        })
        .await
    }

    async fn describe(&mut self, name: &TableName) -> Result<Option<Table>, Fault> {
        catalog::describe(self, name).await
    }

    fn driver(&mut self) -> Driver<'_> {
        Driver::Sqlite(self)
    }

    async fn close(self: Box<Self>) {
        let Self { tasks, interrupt, abandon, closed } = *self;
        drop((abandon, interrupt, tasks));
        closed.cancelled().await;
    }
}

fn connect(path: PathBuf) -> Result<Connection, Fault> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| {
        let is_denied = error.kind() == io::ErrorKind::PermissionDenied;
        Fault::new(if is_denied { ErrorCode::Permission } else { ErrorCode::InvalidConfig }, error)
    })?;
    let mut connection = Connection::open(path).map_err(fault)?;
    connection.busy_handler(Some(keep_waiting)).and_then(|()| connection.execute_batch(SETTINGS)).map_err(fault)?;
    Ok(connection)
}

fn keep_waiting(_tries: i32) -> bool {
    let is_wanted = !ABANDONED.with(|token| token.get().is_some_and(CancellationToken::is_cancelled));
    if is_wanted {
        thread::sleep(LOCK_PAUSE);
    }
    is_wanted
}

fn text(value: ValueRef<'_>) -> Option<String> {
    match value {
        ValueRef::Null => None,
        ValueRef::Integer(number) => Some(number.to_string()),
        ValueRef::Real(number) => Some(number.to_string()),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(String::from_utf8_lossy(bytes).into_owned()),
    }
}

fn thread_ended<E>(_: E) -> Fault {
    Fault::new(ErrorCode::Internal, "the SQLite connection's thread has ended")
}

pub fn fault(error: rusqlite::Error) -> Fault {
    use rusqlite::ErrorCode::{
        CannotOpen, ConstraintViolation, NotADatabase, PermissionDenied, ReadOnly, TooBig, TypeMismatch,
    };
    let message = match &error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        other => other.to_string(),
    };
    let kind = match error.sqlite_error_code() {
        Some(ConstraintViolation) if message.starts_with("UNIQUE") => FaultKind::Duplicate,
        Some(ConstraintViolation | TypeMismatch | TooBig) => FaultKind::BadRow,
        Some(PermissionDenied | ReadOnly | CannotOpen) => ErrorCode::Permission.into(),
        Some(NotADatabase) => return Fault::new(ErrorCode::InvalidConfig, format_args!("{message}; check `path`")),
        // SQLite gives these no code of their own.
        _ if message.ends_with("already exists") => FaultKind::Duplicate,
        _ if message.starts_with("no such table") || message.starts_with("unknown database") => FaultKind::Missing,
        _ if message.starts_with("too many columns") || message.starts_with("duplicate column") => {
            ErrorCode::InvalidConfig.into()
        }
        _ if message == "malformed JSON" => FaultKind::BadRow,
        _ => ErrorCode::Target.into(),
    };
    Fault::new(kind, message)
}
