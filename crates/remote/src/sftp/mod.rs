//! SFTP. One SSH connection serves many transfers at once, which spares each of them a handshake.

mod packet;
mod probe;
mod session;
mod transfer;

use std::sync::Arc;

use async_trait::async_trait;
use longshore_model::{Error, ErrorCode, Result};
use russh_sftp::extensions::{FSYNC, LIMITS, LimitsExtension};
use russh_sftp::protocol::{OpenFlags, StatusCode};
use tokio_util::task::AbortOnDropHandle;

use self::packet::{Raw, Reply, Request};
use self::session::{Answer, OpenHandle, Session};
use self::transfer::{SftpReading, SftpWriting};
use crate::file_system::{Change, Features, FileSystem, IfTaken, Reading, Wanted, Writing};
use crate::link::stalled;
use crate::names::Spelling;
use crate::ssh::SshServer;
use crate::{CHUNK_BYTES, Entry, Stat};

const POSIX_RENAME: &str = "posix-rename@openssh.com";
/// Every server takes reads and writes of this size.
const SAFE_REQUEST_BYTES: usize = 32 << 10;
/// Only what was asked for is ever sent, so a wide window costs no memory.
const WINDOW_BYTES: u32 = 64 << 20;

pub(crate) struct Sftp {
    session: Arc<Session>,
    spelling: Spelling,
    read_bytes: usize,
    can_replace: bool,
    can_sync: bool,
    _driver: AbortOnDropHandle<()>,
}

impl Sftp {
    pub async fn connect(server: SshServer) -> Result<Self> {
        let source = &server.source;
        let ssh = server.connect(WINDOW_BYTES).await?;
        let channel = ssh.start_sftp(source).await?;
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

    /// A server that has run out of handles says only "failure". So an open that fails beside others is tried again
    /// beside fewer, and if that works the session keeps to that number.
    async fn open(&self, request: Request<'_>, otherwise: ErrorCode, action: &str) -> Result<OpenHandle> {
        let mut ceiling = usize::MAX;
        let mut failure = None;
        while let Some((pending, others)) = self.session.send_open(&request, ceiling).await {
            let refused = match self.session.answer(pending, action).await? {
                Answer::Opened(handle) => {
                    self.session.limit_handles(ceiling);
                    return Ok(handle);
                }
                refused => refusal(refused, otherwise, action),
            };
            if others == 0 || refused.code != otherwise {
                return Err(refused);
            }
            failure = Some(refused);
            ceiling = others;
        }
        Err(failure.unwrap_or_else(|| stalled(&self.session.source, action)))
    }
}

#[async_trait]
impl FileSystem for Sftp {
    fn features() -> Features {
        Features { transfers_per_connection: Some(8), is_pipelined: true, may_omit_sizes: true, is_object_store: false }
    }

    async fn stat(&self, path: &str) -> Result<Option<Stat>> {
        self.probe(path).await
    }

    async fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let mut entries = self.read_folder(folder).await?;
        self.identify(folder, &mut entries).await?;
        Ok(entries)
    }

    async fn read(&self, path: &str, wanted: Wanted<'_>) -> Result<Box<dyn Reading>> {
        let action = format!("read {path}");
        let path = self.spelling.encode(path)?;
        let handle = self.open(Request::Open(Raw(&path), OpenFlags::READ, 0), ErrorCode::Connection, &action).await?;
        Ok(Box::new(SftpReading::new(handle, wanted, self.read_bytes, action)))
    }

    async fn write(&self, path: &str, if_taken: IfTaken) -> Result<Box<dyn Writing>> {
        let action = format!("write {path}");
        let path = self.spelling.encode(path)?;
        let taken = if if_taken == IfTaken::Refuse { OpenFlags::EXCLUDE } else { OpenFlags::TRUNCATE };
        let flags = OpenFlags::WRITE | OpenFlags::CREATE | taken;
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
