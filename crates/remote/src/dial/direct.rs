//! A TCP connection from this machine.

use std::io;
use std::time::Duration;

use async_trait::async_trait;
use longshore_model::{ErrorCode, Result};
use socket2::{SockRef, TcpKeepalive};
use tokio::net::TcpStream;

use super::{Dialer, bare};

/// Firewalls forget a link that is quiet for a few minutes, as FTP's control link is during a long transfer.
const KEEPALIVE: Duration = Duration::from_secs(30);

pub(crate) struct Direct {
    pub timeout: Duration,
}

#[async_trait]
impl Dialer for Direct {
    async fn dial(&self, host: &str, port: u16) -> Result<TcpStream> {
        let dialled = tokio::time::timeout(self.timeout, connect(bare(host), port)).await;
        dialled
            .unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
            .map_err(|error| ErrorCode::Connection.because(error.to_string()))
    }
}

async fn connect(host: &str, port: u16) -> io::Result<TcpStream> {
    let socket = TcpStream::connect((host, port)).await?;
    socket.set_nodelay(true)?;
    SockRef::from(&socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE))?;
    Ok(socket)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn quiet_links_are_kept_alive() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let socket = connect("127.0.0.1", listener.local_addr().unwrap().port()).await.unwrap();
        assert!(SockRef::from(&socket).keepalive().unwrap());
        assert_eq!(SockRef::from(&socket).tcp_keepalive_time().unwrap(), KEEPALIVE);
    }
}
