//! SFTP. One SSH connection serves many transfers at once, which spares each of them a handshake.

mod login;
mod packet;
mod session;
mod ssh;
mod transfer;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use longshore_model::paths::{file_name, parent};
use longshore_model::{DataSource, Error, ErrorCode, Result};
use russh_sftp::extensions::{FSYNC, LIMITS, LimitsExtension};
use russh_sftp::protocol::{OpenFlags, StatusCode};
use tokio_util::task::AbortOnDropHandle;

pub use self::login::check_private_key;
use self::packet::{Raw, Reply, Request};
use self::session::{Answer, OpenHandle, Session};
use self::transfer::{SftpReading, SftpWriting};
use crate::dial::Dialer;
use crate::file_system::{Change, Features, FileSystem, IfTaken, Reading, Wanted, Writing, check_folder_size};
use crate::names::Spelling;
use crate::{CHUNK_BYTES, Entry, HostKeys, Kind, Stat};

const POSIX_RENAME: &str = "posix-rename@openssh.com";
/// Every server takes reads and writes of this size.
const SAFE_REQUEST_BYTES: usize = 32 << 10;
const MAX_FOLDER_READS: usize = 16;
/// How long a refused open waits for one of our own handles to close, in case the server has run out of them.
const HANDLE_WAIT: Duration = Duration::from_secs(2);

pub(crate) struct Sftp {
    session: Arc<Session>,
    spelling: Spelling,
    read_bytes: usize,
    can_replace: bool,
    can_sync: bool,
    _driver: AbortOnDropHandle<()>,
}

impl Sftp {
    pub async fn connect(source: &Arc<DataSource>, dialer: &dyn Dialer, host_keys: Arc<dyn HostKeys>) -> Result<Self> {
        let (ssh, channel) = ssh::connect(source, dialer, host_keys).await?;
        let (session, drive) = Session::start(source.clone(), ssh, channel);
        let _driver = AbortOnDropHandle::new(tokio::spawn(drive));
        let action = "start SFTP";
        let extensions = match session.ask(Request::Init, action).await? {
            Answer::Other(Reply::Version(extensions)) => extensions,
            other => return Err(refusal(other, ErrorCode::Connection, action)),
        };
        let offers = |name: &str| extensions.iter().any(|extension| extension == name);
        let mut read_bytes = SAFE_REQUEST_BYTES;
        if offers(LIMITS)
            && let Answer::Other(Reply::Extended(mut limits)) = session.ask(Request::Extended(LIMITS), action).await?
            && let Ok(LimitsExtension { max_read_len: limit @ 1.., .. }) = russh_sftp::de::from_bytes(&mut limits)
        {
            read_bytes = limit.min(CHUNK_BYTES as u64) as usize;
        }
        let can_replace = offers(POSIX_RENAME);
        let can_sync = offers(FSYNC);
        Ok(Self { session, spelling: Spelling::of(source), read_bytes, can_replace, can_sync, _driver })
    }

    async fn open(&self, request: Request<'_>, otherwise: ErrorCode, action: &str) -> Result<OpenHandle> {
        loop {
            let closed = self.session.handle_closed.notified();
            let others_were_open = self.session.open_handles() > 0;
            let refused = match self.session.answer(self.session.send(&request), action).await? {
                Answer::Opened(handle) => return Ok(handle),
                refused => refused,
            };
            let is_vague = matches!(refused, Answer::Other(Reply::Status(StatusCode::Failure, _)));
            let may_be_full = is_vague && (others_were_open || self.session.open_handles() > 0);
            if !may_be_full || tokio::time::timeout(HANDLE_WAIT, closed).await.is_err() {
                return Err(refusal(refused, otherwise, action));
            }
        }
    }

    /// Some servers answer a missing name or a link loop with a bare "failure". The folder above tells which it is.
    async fn is_missing(&self, path: &str) -> Result<bool> {
        if path == "/" {
            return Ok(false);
        }
        if !self.stat(parent(path)).await?.is_some_and(|above| above.is_folder()) {
            return Ok(true);
        }
        let entries = self.list(parent(path)).await?;
        Ok(entries.iter().all(|entry| entry.name != file_name(path) || entry.stat.kind == Kind::Link))
    }
}

#[async_trait]
impl FileSystem for Sftp {
    fn features() -> Features {
        Features { transfers_per_connection: Some(8), is_pipelined: true }
    }

    async fn stat(&self, path: &str) -> Result<Option<Stat>> {
        let action = &format!("look at {path}");
        match self.session.ask(Request::Stat(Raw(&self.spelling.encode(path)?)), action).await? {
            Answer::Other(Reply::Attributes(stat)) => Ok(Some(stat)),
            Answer::Other(Reply::Status(StatusCode::NoSuchFile, _)) => Ok(None),
            Answer::Other(Reply::Status(StatusCode::Failure, _)) if self.is_missing(path).await? => Ok(None),
            other => Err(refusal(other, ErrorCode::Connection, action)),
        }
    }

    async fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let action = &format!("list {folder}");
        let path = self.spelling.encode(folder)?;
        let handle = self.open(Request::OpenFolder(Raw(&path)), ErrorCode::Connection, action).await?;
        let ask = || self.session.send(&Request::ReadFolder(handle.raw()));
        let mut entries = Vec::new();
        let mut reads = VecDeque::from([ask(), ask()]);
        let mut ended = false;
        // A server may serve the reads in any order, so names can still follow the one that says "end".
        while let Some(pending) = reads.pop_front() {
            let names = match self.session.answer(pending, action).await? {
                Answer::Other(Reply::Names(names)) => names,
                Answer::Other(Reply::Status(code, _)) if ended || code == StatusCode::Eof => Vec::new(),
                other => return Err(refusal(other, ErrorCode::Connection, action)),
            };
            ended |= names.is_empty();
            entries.extend(names.into_iter().map(|(name, stat)| {
                let (name, garbled) = self.spelling.decode(&name);
                Entry { name: name.into_owned(), garbled, stat }
            }));
            check_folder_size(entries.len(), action)?;
            let more = if ended { 0 } else { (1 + entries.len() / 64).min(MAX_FOLDER_READS - reads.len()) };
            reads.extend(std::iter::repeat_with(ask).take(more));
        }
        Ok(entries)
    }

    async fn read(&self, path: &str, wanted: Wanted) -> Result<Box<dyn Reading>> {
        let action = format!("read {path}");
        let path = self.spelling.encode(path)?;
        let handle = self.open(Request::Open(Raw(&path), OpenFlags::READ, 0), ErrorCode::Connection, &action).await?;
        Ok(Box::new(SftpReading::new(handle, wanted, self.read_bytes, action)))
    }

    async fn write(&self, path: &str) -> Result<Box<dyn Writing>> {
        let action = format!("write {path}");
        let path = self.spelling.encode(path)?;
        let flags = OpenFlags::WRITE | OpenFlags::CREATE | OpenFlags::TRUNCATE;
        let handle = self.open(Request::Open(Raw(&path), flags, 0), ErrorCode::Target, &action).await?;
        Ok(Box::new(SftpWriting::new(handle, self.can_sync, action)))
    }

    async fn change(&self, change: Change<'_>) -> Result<()> {
        let encode = |path| self.spelling.encode(path);
        let send = |request: Request<'_>| self.session.send(&request);
        let pending = match change {
            Change::Rename { from, to, if_taken: IfTaken::Replace } if self.can_replace => {
                send(Request::ExtendedOnPaths(POSIX_RENAME, Raw(&encode(from)?), Raw(&encode(to)?)))
            }
            Change::Rename { from, to, .. } => send(Request::Rename(Raw(&encode(from)?), Raw(&encode(to)?))),
            Change::Remove(path) => send(Request::Remove(Raw(&encode(path)?))),
            Change::MakeFolder(path) => send(Request::MakeFolder(Raw(&encode(path)?), 0)),
            Change::RemoveFolder(path) => send(Request::RemoveFolder(Raw(&encode(path)?))),
        };
        let action = &change.to_string();
        expect_done(self.session.answer(pending, action).await?, action)
    }

    fn is_usable(&self) -> bool {
        self.session.is_open()
    }
}

/// For requests that change something.
fn expect_done(answer: Answer, action: &str) -> Result<()> {
    match answer {
        Answer::Other(Reply::Status(StatusCode::Ok, _)) => Ok(()),
        other => Err(refusal(other, ErrorCode::Target, action)),
    }
}

fn refusal(answer: Answer, otherwise: ErrorCode, action: &str) -> Error {
    let Answer::Other(Reply::Status(status, text)) = answer else {
        return ErrorCode::Connection.because(format!("can't {action}: the server's reply doesn't fit the request"));
    };
    let (code, guess) = match (status, otherwise) {
        (StatusCode::PermissionDenied, _) => (ErrorCode::Permission, ""),
        (StatusCode::Failure, ErrorCode::Target) => (otherwise, "; its disk or quota may be full, or the name taken"),
        (StatusCode::NoSuchFile, ErrorCode::Connection) => (ErrorCode::FileMissing, ""),
        _ => (otherwise, ""),
    };
    let said = if text.is_empty() { status.to_string().into() } else { String::from_utf8_lossy(&text) };
    code.because(format!("can't {action}: the server said \"{said}\"{guess}"))
}
