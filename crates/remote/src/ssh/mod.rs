//! An SSH connection that has checked the host key and logged in. SFTP and jump hosts run over one.

mod algorithms;
mod jump_host;
mod login;
mod yielding;

use std::net::Shutdown;
use std::sync::Arc;

use longshore_model::{DataSource, Error, ErrorCode, Result};
use russh::client::{Handle, Handler, Msg};
use russh::keys::{Algorithm, HashAlg, PrivateKey, PublicKeyOrCertificate};
use russh::{Channel, ChannelMsg};
use socket2::{SockRef, Socket};

use self::algorithms::{config, no_common};
pub(crate) use self::jump_host::ThroughJumpHost;
pub use self::login::check_private_key;
use self::login::{decode_key, log_in};
use self::yielding::Yielding;
use crate::HostKeys;
use crate::acknowledging::Acknowledging;
use crate::dial::{Dialer, dial_source};
use crate::link::{greeted, lost, server};

const SOCKET_BUFFER_BYTES: usize = 128 << 10;

/// What it takes to connect to one SSH server.
pub(crate) struct SshServer {
    pub source: Arc<DataSource>,
    pub dialer: Arc<dyn Dialer>,
    pub host_keys: Arc<dyn HostKeys>,
}

/// Closes the connection when dropped.
pub(crate) struct Ssh {
    handle: Handle<HostCheck>,
    _socket: Closer,
}

/// Shuts the socket down when dropped. The library's own task would keep it open until the server answered.
struct Closer(Socket);

struct HostCheck {
    source: Arc<DataSource>,
    host_keys: Arc<dyn HostKeys>,
}

#[derive(Debug)]
enum Failure {
    Ssh(russh::Error),
    UnknownKey(Algorithm, Error),
    Other(Error),
}

impl SshServer {
    /// A server shows only one of its host keys, and the trusted one may be of another kind. So after an unknown key
    /// this connects again without that key's algorithm, until there are no more.
    pub async fn connect(&self, window_bytes: u32) -> Result<Ssh> {
        let source = &self.source;
        let key = decode_key(source).await?;
        let mut refused_keys = Vec::new();
        let mut first_refusal = None;
        loop {
            return match self.try_connect(key.clone(), window_bytes, &refused_keys).await {
                Ok(ssh) => Ok(ssh),
                Err(Failure::UnknownKey(algorithm, error)) if !refused_keys.contains(&algorithm) => {
                    refused_keys.push(algorithm);
                    first_refusal.get_or_insert(error);
                    continue;
                }
                Err(Failure::Other(error)) if error.code == ErrorCode::Authentication => Err(error),
                Err(failure) => Err(first_refusal.unwrap_or_else(|| failure.into_error(source))),
            };
        }
    }

    async fn try_connect(
        &self,
        key: Option<Arc<PrivateKey>>,
        window_bytes: u32,
        refused_keys: &[Algorithm],
    ) -> Result<Ssh, Failure> {
        let source = &self.source;
        let socket = dial_source(&*self.dialer, source).await?;
        let closer = Closer(SockRef::from(&socket).try_clone().map_err(|error| lost(source, "log in", error))?);
        let logging_in = async {
            let socket = tokio::io::BufReader::with_capacity(SOCKET_BUFFER_BYTES, Yielding::new(Acknowledging(socket)));
            let check = HostCheck { source: source.clone(), host_keys: self.host_keys.clone() };
            let config = config(source, window_bytes, refused_keys)?;
            let mut handle = russh::client::connect_stream(config.into(), socket, check).await?;
            log_in(&mut handle, source, key).await?;
            Ok(Ssh { handle, _socket: closer })
        };
        greeted(source, logging_in).await?
    }
}

impl Ssh {
    pub async fn start_sftp(&self, source: &DataSource) -> Result<Channel<Msg>> {
        let starting = async {
            let mut channel = self.handle.channel_open_session().await?;
            channel.request_subsystem(true, "sftp").await?;
            loop {
                match channel.wait().await.ok_or(russh::Error::Disconnect)? {
                    ChannelMsg::Success => return Ok(channel),
                    ChannelMsg::Failure => {
                        let message = format!("{} accepted the login but doesn't offer SFTP to it", server(source));
                        return Err(Failure::Other(ErrorCode::Permission.because(message)));
                    }
                    _ => {}
                }
            }
        };
        greeted(source, starting).await?.map_err(|failure| failure.into_error(source))
    }
}

impl Failure {
    fn into_error(self, source: &DataSource) -> Error {
        match self {
            Self::Other(error) | Self::UnknownKey(_, error) => error,
            Self::Ssh(russh::Error::NoCommonAlgo { kind, ours, theirs }) => no_common(source, kind, &ours, &theirs),
            Self::Ssh(error) => lost(source, "log in", error),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Handler for HostCheck {
    type Error = Failure;

    async fn check_server_key(&mut self, presented: &PublicKeyOrCertificate) -> Result<bool, Failure> {
        let source = &self.source;
        let fingerprint = presented.public_key().fingerprint(HashAlg::Sha256).to_string();
        let accepted = match source.host_key.as_deref() {
            Some(given) if !given.is_empty() => given.to_vec(),
            _ => vec![self.host_keys.first_seen(source, &fingerprint).await?],
        };
        if accepted.iter().any(|key| key.trim_end_matches('=') == fingerprint) {
            return Ok(true);
        }
        let refusal = ErrorCode::HostKey.because(format!(
            "{} has the host key {fingerprint}, not {}; if its owner confirms that key, set `hostKey` to it",
            server(source),
            accepted.join(" or ")
        ));
        Err(Failure::UnknownKey(
            presented.public_key().algorithm(),
            Error { host_key: Some(fingerprint.into()), ..refusal },
        ))
    }
}

impl From<russh::Error> for Failure {
    fn from(error: russh::Error) -> Self {
        Self::Ssh(error)
    }
}

impl Drop for Closer {
    fn drop(&mut self) {
        self.0.shutdown(Shutdown::Both).ok();
    }
}
