//! A session with the mail server, over a link of our own making.
//!
//! lettre's transport refuses a self-signed certificate that claims to be an authority, and any reply that isn't UTF-8.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{fmt, io};

use anyhow::Context as _;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection, AsyncTokioStream};
use lettre::transport::smtp::commands::Starttls;
use lettre::transport::smtp::extension::ClientId;
use lettre::transport::smtp::{SMTP_PORT, SUBMISSION_PORT, SUBMISSIONS_PORT};
use longshore_remote::tls::{NameCheck, Trust, Verifier, certificates_in, client_config, system_roots};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};
use tokio_util::io::StreamReader;

use super::Undelivered;
use crate::config::{SmtpConfig, SmtpTls};

const MAX_LINE_BYTES: usize = 8 << 10;
/// lettre expects a greeting, and the server gives no second one after `STARTTLS`.
const GREETING: &str = "220 ready\r\n";

pub struct SmtpServer {
    host: String,
    port: u16,
    tls: SmtpTls,
    connector: TlsConnector,
    credentials: Option<Credentials>,
}

impl SmtpServer {
    pub fn new(config: &SmtpConfig) -> anyhow::Result<Self> {
        let usual_port = match config.tls {
            SmtpTls::Starttls => SUBMISSION_PORT,
            SmtpTls::Implicit => SUBMISSIONS_PORT,
            SmtpTls::None => SMTP_PORT,
        };
        let login = config.username.as_ref().zip(config.password.as_ref());
        Ok(Self {
            host: config.host.clone(),
            port: config.port.unwrap_or(usual_port),
            tls: config.tls,
            connector: Arc::new(client_config(Verifier::new(trust(config)?))).into(),
            credentials: login.map(|(username, password)| (username, password.expose()).into()),
        })
    }

    pub async fn send(&self, letter: &lettre::Message) -> Result<(), Undelivered> {
        let mut session = self.connect().await.map_err(|error| Undelivered::unavailable(format!("{error:#}")))?;
        if let Some(credentials) = &self.credentials {
            session.auth(DEFAULT_MECHANISMS, credentials).await.map_err(|error| match error.is_permanent() {
                true => Undelivered::LoginRefused(error.to_string()),
                false => Undelivered::unavailable(error.to_string()),
            })?;
        }
        session.send(letter.envelope(), &letter.formatted()).await.map_err(|error| {
            // Replies in the 45x and 55x ranges are about one mailbox or message; the rest are about the session.
            match error.status().map(u16::from) {
                Some(450..=453 | 550..=555) => Undelivered::Refused(error.to_string()),
                _ if error.is_client() => Undelivered::Refused(error.to_string()),
                _ => Undelivered::unavailable(error.to_string()),
            }
        })?;
        // The mail has been taken, so a slow goodbye must not make it count as unsent.
        tokio::spawn(tokio::time::timeout(std::time::Duration::from_secs(5), async move { session.abort().await }));
        Ok(())
    }

    async fn connect(&self) -> anyhow::Result<AsyncSmtpConnection> {
        let mut socket = TcpStream::connect((self.host.as_str(), self.port)).await?;
        let mut greeting = "";
        match self.tls {
            SmtpTls::None => return Link::over(socket, "").introduce().await,
            SmtpTls::Implicit => {}
            SmtpTls::Starttls => {
                let shared = socket.into_std()?;
                let mut plain = Link::over(TcpStream::from_std(shared.try_clone()?)?, "").introduce().await?;
                anyhow::ensure!(plain.can_starttls(), "the server doesn't offer STARTTLS");
                plain.command(Starttls).await?;
                socket = TcpStream::from_std(shared)?;
                greeting = GREETING;
            }
        }
        let secured = self.connector.connect(self.host.clone().try_into()?, socket).await;
        Link::over(secured.context("TLS failed; see `smtp.ca_certificate`")?, greeting).introduce().await
    }
}

fn trust(config: &SmtpConfig) -> anyhow::Result<Trust> {
    let Some(given) = &config.ca_certificate else { return Ok(Trust::Issuers(system_roots(), NameCheck::Always)) };
    let pem = match given.contains("-----BEGIN") {
        true => given.clone(),
        false => {
            std::fs::read_to_string(given).with_context(|| format!("`smtp.ca_certificate`: can't read {given}"))?
        }
    };
    let certificates = certificates_in(&pem);
    anyhow::ensure!(!certificates.is_empty(), "`smtp.ca_certificate` holds no PEM certificate");
    Ok(Trust::Issuers([certificates, system_roots()].concat(), NameCheck::UnlessListed))
}

/// A connection whose replies are turned into UTF-8.
struct Link {
    replies: Pin<Box<dyn AsyncRead + Send + Sync>>,
    commands: Pin<Box<dyn AsyncWrite + Send + Sync>>,
}

impl Link {
    /// `start` is read before the server's own replies.
    fn over(connection: impl AsyncRead + AsyncWrite + Send + Sync + 'static, start: &'static str) -> Self {
        let (reader, writer) = tokio::io::split(connection);
        let lines =
            FramedRead::new(reader, AnyDelimiterCodec::new_with_max_length(vec![b'\n'], vec![], MAX_LINE_BYTES));
        let lines = lines.map(|line| line.map(|line| in_utf8(&line)).map_err(io::Error::other));
        let replies = StreamReader::new(stream::iter([Ok(Bytes::from(start))]).chain(lines));
        Self { replies: Box::pin(replies), commands: Box::pin(writer) }
    }

    async fn introduce(self) -> anyhow::Result<AsyncSmtpConnection> {
        Ok(AsyncSmtpConnection::connect_with_transport(Box::new(self), &ClientId::default()).await?)
    }
}

/// Only the code matters, so a line in some third encoding does no harm.
fn in_utf8(line: &[u8]) -> Bytes {
    let text = str::from_utf8(line).map_or_else(|_| encoding_rs::GBK.decode(line).0, Into::into);
    format!("{}\r\n", text.trim_end_matches('\r')).into()
}

impl fmt::Debug for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Link")
    }
}

impl AsyncTokioStream for Link {
    fn peer_addr(&self) -> io::Result<std::net::SocketAddr> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl AsyncRead for Link {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.replies.as_mut().poll_read(context, buffer)
    }
}

impl AsyncWrite for Link {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.commands.as_mut().poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.commands.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.commands.as_mut().poll_shutdown(context)
    }
}
