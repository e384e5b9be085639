//! An FTP control connection: logging in, and one reply for each command.
//!
//! Replies are judged by their class, never by the exact code that one server happens to send. Everything beyond
//! RFC 959 is a probe that may be refused.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::{fmt, io};

use futures_util::FutureExt;
use longshore_model::{DataSource, Error, ErrorCode, FtpsTls, Result, SourceType};
use suppaftp::tokio::{AsyncRustlsConnector, AsyncRustlsFtpStream};
use suppaftp::types::Response;
use suppaftp::{FtpError, FtpResult};

use super::tls::Tls;
use crate::dial::{Dialer, dial_source};
use crate::link::{greeted, in_time, lost, server};
use crate::names::Spelling;
use crate::tls::SourceTls;

pub(super) struct Control {
    pub stream: AsyncRustlsFtpStream,
    pub source: Arc<DataSource>,
    pub dialer: Arc<dyn Dialer>,
    pub spelling: Spelling,
    pub tls: Option<Tls>,
    /// False while a reply is outstanding. If the caller goes away meanwhile, the connection can't be used again.
    pub in_sync: bool,
    pub listing: Listing,
    pub has_mdtm: bool,
    pub has_epsv: bool,
    pub our_address: IpAddr,
    pub server_address: IpAddr,
}

/// The command that lists a folder. Each is the fallback for the one before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    Mlsd,
    List,
    Nlst,
}

#[derive(Debug)]
pub(super) struct Reply {
    pub code: u16,
    /// Every line, codes included.
    pub text: String,
}

impl Control {
    pub async fn log_in(source: &Arc<DataSource>, dialer: Arc<dyn Dialer>) -> Result<Self> {
        if source.kind != SourceType::Ftps {
            return Self::open(source, dialer, None).await;
        }
        let settings = SourceTls::new(source)?;
        let opened = Self::open(source, dialer, Some(Tls::new(source, &settings)?)).await;
        opened.map_err(|error| settings.explain(source, &error.message).unwrap_or(error))
    }

    async fn open(source: &Arc<DataSource>, dialer: Arc<dyn Dialer>, tls: Option<Tls>) -> Result<Self> {
        let socket = dial_source(&*dialer, source).await?;
        let ip = |address: io::Result<SocketAddr>| match address {
            Ok(address) => Ok(address.ip().to_canonical()),
            Err(error) => Err(lost(source, "log in", error)),
        };
        let (our_address, server_address) = (ip(socket.local_addr())?, ip(socket.peer_addr())?);
        let stream = greeted(source, greet(source, socket, tls.as_ref())).await??;
        let mut control = Self {
            stream,
            source: source.clone(),
            dialer,
            spelling: Spelling::of(source),
            tls,
            in_sync: true,
            listing: Listing::List,
            has_mdtm: true,
            has_epsv: true,
            our_address,
            server_address,
        };
        control.authenticate().await?;
        control.negotiate().await?;
        Ok(control)
    }

    /// Says goodbye, since some servers hold it against an account if it doesn't. This never waits, so it works in a
    /// `drop` just before the process ends.
    pub fn quit(&mut self) {
        if std::mem::take(&mut self.in_sync) {
            tokio::task::unconstrained(self.stream.quit()).now_or_never();
        }
    }

    /// `action` says what the command is for, in errors.
    pub async fn send(&mut self, command: &str, action: &str) -> Result<Reply> {
        self.in_sync = false;
        let response = in_time(&self.source, action, self.stream.custom_command(command, &[])).await?;
        self.accept_reply(response, action)
    }

    pub async fn send_path(&mut self, verb: &str, path: &str, action: &str) -> Result<Reply> {
        let command = self.command_on(verb, path)?;
        self.send(&command, action).await
    }

    /// The reply that ends a transfer.
    pub async fn receive(&mut self, action: &str) -> Result<Reply> {
        let response = in_time(&self.source, action, self.stream.read_response_in(&[])).await?;
        self.accept_reply(response, action)
    }

    pub fn command_on(&self, verb: &str, path: &str) -> Result<String> {
        if self.spelling.encode(path)?.iter().any(|byte| b"\r\n".contains(byte)) {
            return Err(ErrorCode::InvalidConfig.because(format!("FTP can't name {path:?}, which holds a line break")));
        }
        Ok(format!("{verb} {}", self.spelling.on_server(path)))
    }

    fn accept_reply(&mut self, response: FtpResult<Response>, action: &str) -> Result<Reply> {
        let reply = match response {
            Ok(response) | Err(FtpError::UnexpectedResponse(response)) => Reply::new(&response, &self.spelling),
            Err(error) => return Err(lost(&self.source, action, error)),
        };
        if reply.code == 421 {
            return Err(lost(&self.source, action, reply));
        }
        self.in_sync = !reply.is_preliminary();
        Ok(reply)
    }

    async fn authenticate(&mut self) -> Result<()> {
        let source = self.source.clone();
        let username = source.username();
        let password = source.password.as_ref().map_or("", |secret| secret.expose());
        if [username, password].iter().any(|text| text.contains(['\r', '\n', '\0'])) {
            let message = format!("the `username` or `password` of `{}` holds a line break or a NUL", source.name);
            return Err(ErrorCode::InvalidConfig.because(message));
        }
        if [username, password].iter().all(|text| !self.spelling.encoding.encode(text).2) {
            self.stream.set_encoding(self.spelling.clone()).await;
        }
        let Err(error) = in_time(&source, "log in", self.stream.login(username, password)).await? else {
            return Ok(());
        };
        let reply = self.accept_reply(Err(error), "log in")?;
        let is_full = reply.mentions(&["maximum number of", "too many connections", "too many users"]);
        if reply.is_done() {
            Ok(())
        } else if is_full || (reply.is_transient() && reply.code != 430) {
            Err(lost(&source, "log in", reply))
        } else {
            let advice = if reply.mentions(&["encryption", "tls", "ssl"]) && self.tls.is_none() {
                "set `type` to `ftps`"
            } else {
                "check `username` and `password`"
            };
            Err(ErrorCode::Authentication.because(format!("{} refused {username}: {reply}; {advice}", server(&source))))
        }
    }

    async fn negotiate(&mut self) -> Result<()> {
        let action = "set up the session";
        let implicit = self.source.tls == Some(FtpsTls::Implicit);
        for command in ["PBSZ 0", "PROT P"].into_iter().filter(|_| implicit).chain(["TYPE I"]) {
            let reply = self.send(command, action).await?;
            if !reply.is_done() {
                return Err(lost(&self.source, action, format_args!("{command} was answered with {reply}")));
            }
        }
        let features = self.send("FEAT", action).await?;
        if features.mentions(&["mlst", "mlsd"]) && features.is_done() {
            self.listing = Listing::Mlsd;
        }
        if self.spelling.encoding == encoding_rs::UTF_8 {
            self.send("OPTS UTF8 ON", action).await?;
        } else if features.mentions(&["utf8"]) {
            self.send("OPTS UTF8 OFF", action).await?;
        }
        self.stream.set_encoding(self.spelling.clone()).await;
        if !self.spelling.root.starts_with('/') {
            let home = in_time(&self.source, action, self.stream.pwd()).await?;
            let home = home.map_err(|error| lost(&self.source, action, error))?;
            self.spelling.root = longshore_model::paths::join(&home, &self.spelling.root);
        }
        Ok(())
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        self.quit();
    }
}

async fn greet(source: &DataSource, socket: tokio::net::TcpStream, tls: Option<&Tls>) -> Result<AsyncRustlsFtpStream> {
    let failure = |error| match error {
        FtpError::SecureError(cause) => lost(source, "start TLS", format_args!("{cause}; check `tls` and `port`")),
        FtpError::BadResponse => lost(source, "log in", "its greeting is not FTP; check `type` and `port`"),
        other => lost(source, "log in", other),
    };
    let Some(tls) = tls else { return AsyncRustlsFtpStream::connect_with_stream(socket).await.map_err(failure) };
    let connector = AsyncRustlsConnector::from(tls.connector.clone());
    let name = tls.name.to_str();
    if source.tls == Some(FtpsTls::Implicit) {
        return AsyncRustlsFtpStream::connect_secure_implicit_with_stream(socket, connector, &name)
            .await
            .map_err(failure);
    }
    let plain = AsyncRustlsFtpStream::connect_with_stream(socket).await.map_err(failure)?;
    plain.into_secure(connector, &name).await.map_err(|error| match error {
        FtpError::UnexpectedResponse(reply) if reply.body.starts_with(b"5") => ErrorCode::InvalidConfig
            .because(format!("{} doesn't offer TLS, which the `type` ftps needs: {reply}", server(source))),
        other => failure(other),
    })
}

impl Reply {
    fn new(response: &Response, spelling: &Spelling) -> Self {
        let text = spelling.decode(&response.body).0.trim_end().to_owned();
        let code = text.lines().next_back().and_then(|last| last.get(..3)?.parse().ok()).unwrap_or_default();
        Self { code, text }
    }

    pub fn is_preliminary(&self) -> bool {
        self.code / 100 == 1
    }

    pub fn is_done(&self) -> bool {
        self.code / 100 == 2
    }

    pub fn wants_more(&self) -> bool {
        self.code / 100 == 3
    }

    pub fn is_transient(&self) -> bool {
        self.code / 100 == 4
    }

    pub fn is_unsupported(&self) -> bool {
        matches!(self.code, 500..=504)
    }

    /// What follows the code on the last line.
    pub fn value(&self) -> &str {
        self.text.lines().next_back().and_then(|last| last.get(4..)).unwrap_or_default().trim()
    }

    pub fn mentions(&self, lowercase_phrases: &[&str]) -> bool {
        let text = self.text.to_lowercase();
        lowercase_phrases.iter().any(|phrase| text.contains(phrase))
    }

    pub fn refusal(&self, code: ErrorCode, action: &str) -> Error {
        code.because(format!("can't {action}: the server said {self}"))
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\"{}\"", self.text.lines().map(str::trim).collect::<Vec<_>>().join(" "))
    }
}

impl suppaftp::Encoding for Spelling {
    fn decode(&self, bytes: &[u8]) -> String {
        Spelling::decode(self, bytes).0.into_owned()
    }

    fn encode(&self, command: &str) -> io::Result<Vec<u8>> {
        Ok(self.encoding.encode(command).0.into_owned())
    }
}
