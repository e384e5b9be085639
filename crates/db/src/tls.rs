//! TLS to a database, for the certificates that the drivers refuse and the databases' own clients accept: version 1,
//! self-signed, or with no name but the common one.
//!
//! Neither driver takes a verifier or a stream from outside. So the driver talks plain text to a relay in this
//! process, and the relay holds the encrypted link. Each database has its own few steps before [`pipe`] takes over.
//! A link through a jump host takes the same way.

use std::fmt::Display;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use longshore_model::{DataSource, SslMode};
use longshore_remote::Dialer;
use longshore_remote::tls::{NameCheck, Trust, Verifier, certificates_in, client_config, system_roots};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinHandle;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

pub const KEEPALIVE: Duration = Duration::from_secs(30);
const BUFFER_BYTES: usize = 64 << 10;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

/// Whether a driver's error, or one of [`secure`], is about the server's certificate.
pub fn is_certificate_refusal(error: &impl ToString) -> bool {
    error.to_string().contains("invalid peer certificate")
}

/// For when `prefer` falls back although the server offered TLS.
pub fn warn_of_plain_text(source: &DataSource, cause: &impl Display) {
    tracing::warn!(
        "the link to `{}` is not encrypted, because TLS failed: {cause}; `sslMode: require` forbids that",
        source.name
    );
}

/// The drivers carry only an `io::Error`, so [`dial_fault`] takes the dialer's own out of it again.
pub async fn dial(source: &DataSource, dialer: &dyn Dialer) -> io::Result<TcpStream> {
    dialer.dial(source.host(), source.port()).await.map_err(io::Error::other)
}

pub fn dial_fault(error: &io::Error) -> Option<&longshore_model::Error> {
    error.get_ref()?.downcast_ref()
}

/// Checks as much of the certificate as `sslMode` and `caCertificate` ask for, as libpq does.
pub async fn secure(source: &DataSource, socket: TcpStream) -> io::Result<TlsStream<TcpStream>> {
    let mode = source.ssl_mode.unwrap_or_default();
    let name_check = if mode == SslMode::VerifyFull { NameCheck::Always } else { NameCheck::Never };
    let trust = match (&source.ca_certificate, mode) {
        (Some(pem), _) => Trust::Issuers(certificates_in(pem), name_check),
        (None, SslMode::VerifyCa | SslMode::VerifyFull) => Trust::Issuers(system_roots(), name_check),
        (None, _) => Trust::Anyone,
    };
    let name = ServerName::try_from(source.host().trim_matches(['[', ']']).to_owned()).map_err(io::Error::other)?;
    TlsConnector::from(Arc::new(client_config(Verifier::new(trust)))).connect(name, socket).await
}

/// Passes bytes both ways in the background, until either side closes.
pub fn pipe(driver: impl Stream, server: impl Stream) -> JoinHandle<()> {
    tokio::spawn(async move {
        let (from_driver, to_driver) = tokio::io::split(driver);
        let (from_server, to_server) = tokio::io::split(server);
        tokio::select! {
            _ = forward(from_driver, to_server) => {}
            _ = forward(from_server, to_driver) => {}
        }
    })
}

async fn forward(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) -> io::Result<()> {
    let mut buffer = vec![0; BUFFER_BYTES];
    while let length @ 1.. = from.read(&mut buffer).await? {
        to.write_all(&buffer[..length]).await?;
        to.flush().await?;
    }
    Ok(())
}
