//! Serving HTTPS. The two files are looked at for each new connection, so a renewed certificate needs no restart.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, ensure};
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::config::TlsConfig;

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

    pub async fn accept(self: Arc<Self>, socket: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        tokio::task::spawn_blocking(move || self.acceptor()).await?.accept(socket).await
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
