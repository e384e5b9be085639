//! A connection that an SSH server makes on our behalf, as with `ssh -J`.
//!
//! The database drivers and the FTP library take only real sockets. So the caller gets one end of a loopback
//! connection, and a task carries bytes between the other end and the SSH channel.

use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use async_trait::async_trait;
use longshore_model::{Error, ErrorCode, Result};
use russh::client::Msg;
use russh::{Channel, ChannelOpenFailure};
use tokio::io::{AsyncWriteExt, BufReader, copy_buf};
use tokio::net::{TcpListener, TcpStream};

use super::{Ssh, SshServer};
use crate::dial::{Dialer, bare};

/// A database sends unasked, so this much may be held in memory.
const WINDOW_BYTES: u32 = 8 << 20;
const BUFFER_BYTES: usize = 128 << 10;
/// How long the caller's last bytes have to get through, once it has closed its end.
const LINGER: Duration = Duration::from_secs(1);
const KEYS: [&str; 7] = ["host", "port", "username", "password", "privateKey", "passphrase", "hostKey"];

pub(crate) struct ThroughJumpHost(pub SshServer);

#[async_trait]
impl Dialer for ThroughJumpHost {
    async fn dial(&self, host: &str, port: u16) -> Result<TcpStream> {
        let source = &self.0.source;
        let ssh = self.0.connect(WINDOW_BYTES).await.map_err(|error| {
            let error = name_jump_host_keys(error);
            // Without `host_key`, the console doesn't offer this key as the server's own.
            Error { message: format!("its `jumpHost` failed: {}", error.message), host_key: None, ..error }
        })?;
        let opening = ssh.handle.channel_open_direct_tcpip(bare(host), port.into(), "127.0.0.1", 0);
        let failure = |code: ErrorCode, what: &str| {
            code.because(format!("its `jumpHost` ({}:{}) {what}", source.host(), source.port()))
        };
        let hint = "Check that the jump host can reach the data source's `host` and `port`.";
        let channel = match tokio::time::timeout(source.timeout(), opening).await {
            Ok(Ok(channel)) => channel,
            Ok(Err(russh::Error::ChannelOpenFailure(ChannelOpenFailure::AdministrativelyProhibited))) => {
                let hint = "Ask the jump host's owner to allow this account TCP forwarding to the server.";
                return Err(failure(ErrorCode::Permission, "doesn't allow forwarding to it").with_hint(hint));
            }
            Ok(Err(_)) | Err(_) => return Err(failure(ErrorCode::Connection, "could not reach it").with_hint(hint)),
        };
        let (callers, ours) = socket_pair().await.map_err(|error| {
            ErrorCode::Internal.because(format!("no loopback connection can be made for its `jumpHost`: {error}"))
        })?;
        tokio::spawn(carry(ours, channel, ssh));
        Ok(callers)
    }
}

/// Makes an error about the jump host name its keys, in place of the source's own.
pub(super) fn name_jump_host_keys(error: Error) -> Error {
    let rename = |text: String| {
        KEYS.iter().fold(text, |text, key| text.replace(&format!("`{key}`"), &format!("`jumpHost.{key}`")))
    };
    Error { message: rename(error.message), hint: rename(error.hint), ..error }
}

async fn socket_pair() -> io::Result<(TcpStream, TcpStream)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let near = TcpStream::connect(listener.local_addr()?).await?;
    loop {
        let (far, from) = listener.accept().await?;
        // Any local process can reach the port.
        if from == near.local_addr()? {
            near.set_nodelay(true)?;
            far.set_nodelay(true)?;
            return Ok((near, far));
        }
    }
}

async fn carry(mut socket: TcpStream, channel: Channel<Msg>, _ssh: Ssh) {
    let (from_caller, mut to_caller) = socket.split();
    let (from_server, mut to_server) = tokio::io::split(channel.into_stream());
    let sending = async {
        copy_buf(&mut BufReader::with_capacity(BUFFER_BYTES, from_caller), &mut to_server).await.ok();
        to_server.shutdown().await.ok();
        tokio::time::sleep(LINGER).await;
    };
    let mut from_server = BufReader::with_capacity(BUFFER_BYTES, from_server);
    tokio::select! {
        () = sending => {}
        _ = copy_buf(&mut from_server, &mut to_caller) => {}
    }
}
