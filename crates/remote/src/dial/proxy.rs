//! A connection through a SOCKS5 or HTTP proxy. The server's name goes to the proxy, which resolves it.

use std::fmt::Display;
use std::io;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use longshore_model::{Error, ErrorCode, Proxy, ProxyType, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_socks::tcp::Socks5Stream;

use super::{Dialer, Direct, bare};

const MAX_HEAD_BYTES: usize = 16 << 10;

pub(crate) struct ThroughProxy {
    pub proxy: Proxy,
    pub direct: Direct,
}

#[async_trait]
impl Dialer for ThroughProxy {
    async fn dial(&self, host: &str, port: u16) -> Result<TcpStream> {
        let socket = self.direct.dial(&self.proxy.host, self.proxy.port()).await;
        let socket = socket.map_err(|error| self.failure(format_args!("can't be reached: {}", error.message)))?;
        let handshake = async {
            match self.proxy.kind {
                ProxyType::Socks5 => self.socks5(socket, bare(host), port).await,
                ProxyType::Http => self.http_connect(socket, bare(host), port).await,
            }
        };
        let outcome = tokio::time::timeout(self.direct.timeout, handshake).await;
        outcome.unwrap_or_else(|_| Err(self.failure("gave no answer within `timeout`; check `proxy.type`")))
    }
}

impl ThroughProxy {
    fn credentials(&self) -> Option<(&str, &str)> {
        let password = self.proxy.password.as_ref().map_or("", |secret| secret.expose());
        Some((self.proxy.username.as_deref()?, password))
    }

    async fn socks5(&self, socket: TcpStream, host: &str, port: u16) -> Result<TcpStream> {
        use tokio_socks::Error::*;
        let connected = match self.credentials() {
            Some((username, password)) => {
                Socks5Stream::connect_with_password_and_socket(socket, (host, port), username, password).await
            }
            None => Socks5Stream::connect_with_socket(socket, (host, port)).await,
        };
        connected.map(Socks5Stream::into_inner).map_err(|error| match error {
            NoAcceptableAuthMethods | AuthorizationRequired | PasswordAuthFailure(_) | InvalidAuthValues(_) => {
                self.refused_login()
            }
            Io(_) | InvalidResponseVersion => self.wrong_protocol(error),
            other => self.could_not_reach(other),
        })
    }

    async fn http_connect(&self, mut socket: TcpStream, host: &str, port: u16) -> Result<TcpStream> {
        let target = if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        let mut request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n");
        if let Some((username, password)) = self.credentials() {
            let token = BASE64_STANDARD.encode(format!("{username}:{password}"));
            request += &format!("Proxy-Authorization: Basic {token}\r\n");
        }
        let status_line =
            exchange(&mut socket, &(request + "\r\n")).await.map_err(|error| self.wrong_protocol(error))?;
        match status_line.strip_prefix("HTTP/").and_then(|rest| rest.split(' ').nth(1)?.parse().ok()) {
            Some(200..=299) => Ok(socket),
            Some(401 | 407) => Err(self.refused_login()),
            Some(_) => Err(self.could_not_reach(format_args!("it answered \"{status_line}\""))),
            None => Err(self.wrong_protocol("its answer is not HTTP")),
        }
    }

    fn failure(&self, what: impl Display) -> Error {
        ErrorCode::Connection
            .because(format!("its `proxy` ({}:{}) {what}", self.proxy.host, self.proxy.port()))
            .with_hint("Check the data source's `proxy`, and that the proxy may connect to the server's port.")
    }

    fn could_not_reach(&self, cause: impl Display) -> Error {
        self.failure(format_args!("could not reach it: {cause}"))
    }

    fn wrong_protocol(&self, cause: impl Display) -> Error {
        self.failure(format_args!("broke off: {cause}; check `proxy.type` and `proxy.port`"))
    }

    fn refused_login(&self) -> Error {
        let hint = "Correct the data source's `proxy.username` and `proxy.password`, then test it.";
        Error { code: ErrorCode::Authentication, ..self.failure("refused the login") }.with_hint(hint)
    }
}

/// Returns the answer's first line. It reads byte by byte, since an FTP or SSH greeting may follow the head at once.
async fn exchange(socket: &mut TcpStream, request: &str) -> io::Result<String> {
    socket.write_all(request.as_bytes()).await?;
    let mut head = Vec::new();
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if head.len() == MAX_HEAD_BYTES {
            return Err(io::Error::other("its answer has no end"));
        }
        head.push(socket.read_u8().await?);
    }
    Ok(String::from_utf8_lossy(&head).lines().next().unwrap_or_default().to_owned())
}
