//! The SSH connection under SFTP: algorithms, the host key, and the subsystem's channel.

use std::net::Shutdown;
use std::sync::Arc;

use longshore_model::{DataSource, Error, ErrorCode, Result};
use russh::client::{Config, GexParams, Handle, Handler, Msg};
use russh::keys::{Algorithm, EcdsaCurve, HashAlg, PublicKeyOrCertificate};
use russh::{Channel, ChannelMsg, Preferred, cipher, kex, mac};
use socket2::{SockRef, Socket};

use super::login::{decode_key, log_in};
use crate::HostKeys;
use crate::acknowledging::Acknowledging;
use crate::dial::{Dialer, dial_source};
use crate::link::{greeted, lost, server};

/// Only what was asked for is ever sent, so a wide window costs no memory.
const WINDOW_BYTES: u32 = 64 << 20;
const SOCKET_BUFFER_BYTES: usize = 128 << 10;

/// Closes the connection when dropped.
pub(super) struct Ssh {
    _handle: Handle<HostCheck>,
    _socket: Closer,
}

/// Shuts the socket down when dropped. The library's own task would keep it open until the server answered.
struct Closer(Socket);

pub(super) struct HostCheck {
    source: Arc<DataSource>,
    host_keys: Arc<dyn HostKeys>,
}

#[derive(Debug)]
pub(super) enum Failure {
    Ssh(russh::Error),
    Refused(Error),
}

pub(super) async fn connect(
    source: &Arc<DataSource>,
    dialer: &dyn Dialer,
    host_keys: Arc<dyn HostKeys>,
) -> Result<(Ssh, Channel<Msg>)> {
    let key = decode_key(source).await?;
    let socket = dial_source(dialer, source).await?;
    let closer = Closer(SockRef::from(&socket).try_clone().map_err(|error| lost(source, "log in", error))?);
    let opened = greeted(source, async {
        let socket = tokio::io::BufReader::with_capacity(SOCKET_BUFFER_BYTES, Acknowledging(socket));
        let check = HostCheck { source: source.clone(), host_keys };
        let mut handle = russh::client::connect_stream(config(source)?.into(), socket, check).await?;
        log_in(&mut handle, source, key).await?;
        let channel = start_subsystem(&handle, source).await?;
        Ok((Ssh { _handle: handle, _socket: closer }, channel))
    });
    opened.await?.map_err(|failure| match failure {
        Failure::Refused(error) => error,
        Failure::Ssh(russh::Error::NoCommonAlgo { kind, ours, theirs }) => no_common(source, kind, &ours, &theirs),
        Failure::Ssh(error) => lost(source, "log in", error),
    })
}

async fn start_subsystem(handle: &Handle<HostCheck>, source: &DataSource) -> Result<Channel<Msg>, Failure> {
    let mut channel = handle.channel_open_session().await?;
    channel.request_subsystem(true, "sftp").await?;
    loop {
        match channel.wait().await.ok_or(russh::Error::Disconnect)? {
            ChannelMsg::Success => return Ok(channel),
            ChannelMsg::Failure => {
                let message = format!("{} accepted the login but doesn't offer SFTP to it", server(source));
                return Err(Failure::Refused(ErrorCode::Permission.because(message)));
            }
            _ => {}
        }
    }
}

/// The cheapest sound key exchange and the fastest cipher come first.
fn config(source: &DataSource) -> Result<Config, russh::Error> {
    let mut kex = vec![
        kex::CURVE25519,
        kex::CURVE25519_PRE_RFC_8731,
        kex::MLKEM768X25519_SHA256,
        kex::ECDH_SHA2_NISTP256,
        kex::ECDH_SHA2_NISTP384,
        kex::ECDH_SHA2_NISTP521,
        kex::DH_G14_SHA256,
        kex::DH_GEX_SHA256,
        kex::DH_G16_SHA512,
        kex::DH_G18_SHA512,
    ];
    let mut key = vec![Algorithm::Ed25519];
    key.extend(
        [EcdsaCurve::NistP256, EcdsaCurve::NistP384, EcdsaCurve::NistP521].map(|curve| Algorithm::Ecdsa { curve }),
    );
    key.extend([HashAlg::Sha512, HashAlg::Sha256].map(|hash| Algorithm::Rsa { hash: Some(hash) }));
    let mut cipher = vec![
        cipher::AES_128_GCM,
        cipher::AES_256_GCM,
        cipher::CHACHA20_POLY1305,
        cipher::AES_128_CTR,
        cipher::AES_192_CTR,
        cipher::AES_256_CTR,
    ];
    let mut mac = vec![mac::HMAC_SHA256_ETM, mac::HMAC_SHA512_ETM, mac::HMAC_SHA256, mac::HMAC_SHA512];
    if source.legacy_algorithms == Some(true) {
        kex.extend([kex::DH_G14_SHA1, kex::DH_GEX_SHA1, kex::DH_G1_SHA1]);
        key.extend([Algorithm::Rsa { hash: None }, Algorithm::Dsa]);
        cipher.extend([cipher::AES_128_CBC, cipher::AES_192_CBC, cipher::AES_256_CBC, cipher::TRIPLE_DES_CBC]);
        mac.extend([mac::HMAC_SHA1_ETM, mac::HMAC_SHA1]);
    }
    kex.extend([kex::EXTENSION_SUPPORT_AS_CLIENT, kex::EXTENSION_OPENSSH_STRICT_KEX_AS_CLIENT]);
    let mut config = Config::default();
    config.window_size = WINDOW_BYTES;
    config.maximum_packet_size = u16::MAX.into();
    config.gex = GexParams::new(2048, 3072, 8192)?;
    config.preferred =
        Preferred { kex: kex.into(), key: key.into(), cipher: cipher.into(), mac: mac.into(), ..Preferred::default() };
    Ok(config)
}

fn no_common(source: &DataSource, kind: russh::AlgorithmKind, ours: &[String], theirs: &[String]) -> Error {
    let advice = match source.legacy_algorithms {
        Some(true) => "`legacyAlgorithms` is already on, so the server has to offer a newer one",
        _ => "set `legacyAlgorithms` to true to offer old ones too",
    };
    ErrorCode::InvalidConfig.because(format!(
        "{} has no {kind:?} algorithm in common with Longshore; {advice}. It offers {}. Longshore offers {}",
        server(source),
        theirs.join(", "),
        ours.join(", ")
    ))
}

impl Handler for HostCheck {
    type Error = Failure;

    async fn check_server_key(&mut self, presented: &PublicKeyOrCertificate) -> Result<bool, Failure> {
        let source = &self.source;
        let fingerprint = presented.public_key().fingerprint(HashAlg::Sha256).to_string();
        let accepted = match source.host_key.as_deref() {
            Some(given) if !given.is_empty() => given.to_vec(),
            _ => vec![self.host_keys.first_seen(source, &fingerprint).await.map_err(Failure::Refused)?],
        };
        if accepted.iter().any(|key| key.trim_end_matches('=') == fingerprint) {
            return Ok(true);
        }
        let refusal = ErrorCode::HostKey.because(format!(
            "{} has the host key {fingerprint}, not {}; if its owner confirms that key, set `hostKey` to it",
            server(source),
            accepted.join(" or ")
        ));
        Err(Failure::Refused(Error { host_key: Some(fingerprint.into()), ..refusal }))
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
