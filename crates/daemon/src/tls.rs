//! Serving HTTPS. The two files are looked at for each new connection, so a renewed certificate needs no restart.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, ensure};
use axum::serve::Listener;
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::config::TlsConfig;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// The certificate and the key, as their files last had them.
pub struct Identity {
    files: TlsConfig,
    current: Mutex<Loaded>,
}

struct Loaded {
    /// What was last read, usable or not, so that each change is logged once.
    contents: [Vec<u8>; 2],
    acceptor: TlsAcceptor,
}

impl Identity {
    pub fn load(files: &TlsConfig) -> anyhow::Result<Self> {
        let contents = read(files)?;
        let acceptor = acceptor_of(&contents)?;
        Ok(Self { files: files.clone(), current: Mutex::new(Loaded { contents, acceptor }) })
    }

    /// While the files are missing, or only one of them has been replaced, the last good pair serves.
    fn acceptor(&self) -> TlsAcceptor {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(contents) = read(&self.files).ok().filter(|contents| *contents != current.contents) {
            match acceptor_of(&contents) {
                Ok(acceptor) => {
                    tracing::info!("serving a new certificate");
                    current.acceptor = acceptor;
                }
                Err(error) => tracing::warn!("keeping the certificate in use: {error:#}"),
            }
            current.contents = contents;
        }
        current.acceptor.clone()
    }
}

fn read(TlsConfig { certificate, key }: &TlsConfig) -> anyhow::Result<[Vec<u8>; 2]> {
    let read = |name: &str, path: &std::path::Path| {
        std::fs::read(path).with_context(|| format!("`tls.{name}`: can't read {}", path.display()))
    };
    Ok([read("certificate", certificate)?, read("key", key)?])
}

fn acceptor_of([certificate, key]: &[Vec<u8>; 2]) -> anyhow::Result<TlsAcceptor> {
    let chain: Vec<_> = CertificateDer::pem_slice_iter(certificate).collect::<Result<_, _>>().unwrap_or_default();
    ensure!(!chain.is_empty(), "`tls.certificate` must be a PEM file with the certificate and then its issuers");
    let key = PrivateKeyDer::from_pem_slice(key)
        .ok()
        .context("`tls.key` must be a PEM file with a key that has no passphrase")?;
    let config =
        ServerConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions()?;
    let config = config.with_no_client_auth().with_single_cert(chain, key);
    Ok(Arc::new(config.context("`tls.certificate` and `tls.key` can't be used together")?).into())
}

/// Handshakes go on side by side, so a client that stalls in one holds up no other.
pub struct TlsListener {
    listener: TcpListener,
    identity: Arc<Identity>,
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl TlsListener {
    pub fn new(listener: TcpListener, identity: Arc<Identity>) -> Self {
        Self { listener, identity, handshakes: JoinSet::new() }
    }
}

async fn shake_hands(identity: Arc<Identity>, stream: TcpStream) -> Option<TlsStream<TcpStream>> {
    let acceptor = tokio::task::spawn_blocking(move || identity.acceptor()).await.ok()?;
    tokio::time::timeout(HANDSHAKE_TIMEOUT, acceptor.accept(stream)).await.ok()?.ok()
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            tokio::select! {
                (stream, peer) = Listener::accept(&mut self.listener) => {
                    let identity = self.identity.clone();
                    self.handshakes.spawn(async move { Some((shake_hands(identity, stream).await?, peer)) });
                }
                Some(ended) = self.handshakes.join_next() => {
                    if let Ok(Some(connection)) = ended {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<Self::Addr> {
        self.listener.local_addr()
    }
}
