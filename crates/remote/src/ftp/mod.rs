//! FTP and FTPS.
//!
//! One connection does one thing at a time. Dropping a request or transfer half-way closes the connection,
//! which is quicker and surer than `ABOR`.

mod control;
mod data;
mod folder;
mod listing;
mod locale;
mod probe;
mod tickets;
mod tls;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use async_trait::async_trait;
use bytes::{Buf, Bytes};
use longshore_model::{DataSource, Error, ErrorCode, Modified, Result};
use tokio::sync::{Mutex, OwnedMutexGuard};

use self::control::{Control, Reply};
use self::data::Data;
use crate::dial::Dialer;
use crate::file_system::{Change, Features, FileSystem, IfTaken, Reading, Wanted, Writing};
use crate::link::lost;
use crate::{Entry, Stat};

pub(crate) struct Ftp(Arc<Mutex<Control>>);

/// Exclusive use of the connection. Dropping it closes the connection if a reply is outstanding, or if no TLS ticket is
/// left for another transfer.
struct ControlGuard(OwnedMutexGuard<Control>);

impl Ftp {
    pub async fn connect(source: &Arc<DataSource>, dialer: Arc<dyn Dialer>) -> Result<Self> {
        Ok(Self(Arc::new(Mutex::new(Control::log_in(source, dialer).await?))))
    }

    async fn control(&self) -> Result<ControlGuard> {
        let control = self.0.clone().lock_owned().await;
        if control.in_sync { Ok(ControlGuard(control)) } else { Err(lost(&control.source, "go on", "it was closed")) }
    }
}

#[async_trait]
impl FileSystem for Ftp {
    fn features() -> Features {
        Features {
            transfers_per_connection: Some(1),
            is_pipelined: false,
            may_omit_sizes: true,
            is_object_store: false,
        }
    }

    async fn stat(&self, path: &str) -> Result<Option<Stat>> {
        self.control().await?.stat(path).await
    }

    async fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        self.control().await?.list(folder).await
    }

    async fn read(&self, path: &str, wanted: Wanted<'_>) -> Result<Box<dyn Reading>> {
        let mut control = self.control().await?;
        let action = format!("read {path}");
        let command = control.command_on("RETR", path)?;
        let opening = control.open_data(&action).await?;
        let resumed =
            wanted.offset == 0 || control.send(&format!("REST {}", wanted.offset), &action).await?.wants_more();
        let data = match control.start(opening, &command, &action).await? {
            Ok(data) => Some(data),
            Err(reply) if reply.is_done() => None,
            Err(reply) if reply.is_transient() => return Err(reply.refusal(ErrorCode::Connection, &action)),
            Err(reply) if control.stat(path).await?.is_some() => {
                return Err(reply.refusal(ErrorCode::Permission, &action));
            }
            Err(reply) => return Err(reply.refusal(ErrorCode::FileMissing, &action)),
        };
        let skip = if resumed { 0 } else { wanted.offset };
        Ok(Box::new(FtpReading { data, control, action, chunk_bytes: wanted.buffer_bytes, skip }))
    }

    async fn write(&self, path: &str, _: IfTaken) -> Result<Box<dyn Writing>> {
        let mut control = self.control().await?;
        let action = format!("write {path}");
        let command = control.command_on("STOR", path)?;
        let opening = control.open_data(&action).await?;
        let data = control.start(opening, &command, &action).await?.map_err(|reply| not_changed(&reply, &action))?;
        Ok(Box::new(FtpWriting { data, control, action }))
    }

    async fn change(&self, change: Change<'_>) -> Result<()> {
        let mut control = self.control().await?;
        let action = &change.to_string();
        let reply = match change {
            Change::Rename { from, to, .. } => {
                let second = control.command_on("RNTO", to)?;
                match control.send_path("RNFR", from, action).await? {
                    reply if reply.wants_more() => control.send(&second, action).await?,
                    reply => return Err(not_changed(&reply, action)),
                }
            }
            Change::Remove(path) => control.send_path("DELE", path, action).await?,
            Change::MakeFolder(path) => control.send_path("MKD", path, action).await?,
            Change::RemoveFolder(path) => control.send_path("RMD", path, action).await?,
        };
        if reply.is_done() { Ok(()) } else { Err(not_changed(&reply, action)) }
    }

    async fn exact_time(&self, path: &str) -> Result<Option<Modified>> {
        self.control().await?.exact_time(path).await
    }

    async fn check_access(&self, path: &str) -> Result<()> {
        self.control().await?.check_access(path).await
    }

    fn is_usable(&self) -> bool {
        self.0.try_lock().ok().is_none_or(|control| control.in_sync)
    }
}

struct FtpReading {
    data: Option<Data>,
    control: ControlGuard,
    action: String,
    chunk_bytes: usize,
    /// A server without `REST` sends the start again.
    skip: u64,
}

#[async_trait]
impl Reading for FtpReading {
    async fn next(&mut self) -> Result<Option<Bytes>> {
        let Some(mut data) = self.data.take() else { return Ok(None) };
        if let Some(mut chunk) = self.control.read_data(&mut data, self.chunk_bytes, &self.action).await? {
            let skipped = self.skip.min(chunk.len() as u64);
            self.skip -= skipped;
            chunk.advance(skipped as usize);
            self.data = Some(data);
            return Ok(Some(chunk));
        }
        match self.control.end_download(data, &self.action).await {
            Ok(reply) if reply.is_done() => Ok(None),
            Ok(reply) => Err(reply.refusal(ErrorCode::Connection, &self.action)),
            // A firewall may have forgotten the quiet control link, and a new one can confirm the end.
            Err(error) => Err(ErrorCode::Connection.because(error.message)),
        }
    }
}

struct FtpWriting {
    data: Data,
    control: ControlGuard,
    action: String,
}

#[async_trait]
impl Writing for FtpWriting {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        match self.control.write_data(&mut self.data, bytes, &self.action).await {
            // A server that stops an upload says why on the control link.
            Err(error) if error.code == ErrorCode::Connection => match self.control.receive(&self.action).await {
                Ok(reply) if !reply.is_done() => Err(not_changed(&reply, &self.action)),
                _ => Err(error),
            },
            written => written,
        }
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        let Self { data, mut control, action } = *self;
        let reply = control.end(data, &action).await?;
        if reply.is_done() { Ok(()) } else { Err(not_changed(&reply, &action)) }
    }
}

fn not_changed(reply: &Reply, action: &str) -> Error {
    let code = match reply.code {
        425 | 426 => ErrorCode::Connection,
        _ if reply.mentions(&["space", "quota", "disk full"]) => ErrorCode::Target,
        530 | 532 | 550 | 553 => ErrorCode::Permission,
        _ => ErrorCode::Target,
    };
    reply.refusal(code, action)
}

impl Deref for ControlGuard {
    type Target = Control;

    fn deref(&self) -> &Control {
        &self.0
    }
}

impl DerefMut for ControlGuard {
    fn deref_mut(&mut self) -> &mut Control {
        &mut self.0
    }
}

impl Drop for ControlGuard {
    fn drop(&mut self) {
        if self.tls.as_ref().is_some_and(|tls| tls.tickets.are_spent()) {
            self.quit();
        }
        if !self.in_sync
            && let Some(socket) = futures_util::FutureExt::now_or_never(self.stream.get_ref())
        {
            socket2::SockRef::from(&*socket).shutdown(std::net::Shutdown::Both).ok();
        }
    }
}
