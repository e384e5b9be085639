//! TLS to a database, for the certificates that the drivers refuse and the databases' own clients accept: version 1,
//! self-signed, or with no name but the common one.
//!
//! Neither driver takes a verifier or a stream from outside. So the driver talks plain text to a relay in this
//! process, and the relay holds the encrypted link. Each database has its own few steps before [`pipe`] takes over.

mod certificate;
mod verifier;

use std::fmt::Display;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use longshore_model::DataSource;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use self::verifier::Verifier;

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

fn bare_host(source: &DataSource) -> &str {
    source.host().trim_matches(['[', ']'])
}

pub async fn dial(source: &DataSource) -> io::Result<TcpStream> {
    let socket = TcpStream::connect((bare_host(source), source.port())).await?;
    socket.set_nodelay(true)?;
    SockRef::from(&socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
    Ok(socket)
}

/// Checks as much of the certificate as `sslMode` and `caCertificate` ask for.
pub async fn secure(source: &DataSource, socket: TcpStream) -> io::Result<TlsStream<TcpStream>> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let verifier = Verifier::new(source, provider.signature_verification_algorithms);
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    let name = ServerName::try_from(bare_host(source).to_owned()).map_err(io::Error::other)?;
    TlsConnector::from(Arc::new(config)).connect(name, socket).await
}

/// Passes bytes both ways in the background, until either side closes.
pub fn pipe(driver: impl Stream, server: impl Stream) {
    tokio::spawn(async move {
        let (from_driver, to_driver) = tokio::io::split(driver);
        let (from_server, to_server) = tokio::io::split(server);
        tokio::select! {
            _ = forward(from_driver, to_server) => {}
            _ = forward(from_server, to_driver) => {}
        }
    });
}

async fn forward(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) -> io::Result<()> {
    let mut buffer = vec![0; BUFFER_BYTES];
    while let length @ 1.. = from.read(&mut buffer).await? {
        to.write_all(&buffer[..length]).await?;
        to.flush().await?;
    }
    Ok(())
}
