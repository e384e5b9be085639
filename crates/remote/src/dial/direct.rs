//! A TCP connection from this machine.

use std::io;
use std::time::Duration;

use async_trait::async_trait;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::TcpStream;

use super::Dialer;

/// Firewalls forget a link that is quiet for a few minutes, as FTP's control link is during a long transfer.
const KEEPALIVE: Duration = Duration::from_secs(30);

pub(super) struct Direct;

#[async_trait]
impl Dialer for Direct {
    async fn dial(&self, host: &str, port: u16) -> io::Result<TcpStream> {
        let socket = TcpStream::connect((host, port)).await?;
        socket.set_nodelay(true)?;
        SockRef::from(&socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE))?;
        Ok(socket)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn quiet_links_are_kept_alive() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let socket = Direct.dial("127.0.0.1", listener.local_addr().unwrap().port()).await.unwrap();
        assert!(SockRef::from(&socket).keepalive().unwrap());
        assert_eq!(SockRef::from(&socket).tcp_keepalive_time().unwrap(), KEEPALIVE);
    }
}
