//! FTP data connections.
//!
//! They are opened here and not by the library, which hides the text of a transfer's final reply. Whatever address a
//! server gives, data only ever goes to or comes from the host of the control connection.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures_util::FutureExt;
use longshore_model::{ErrorCode, FtpMode, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::client::TlsStream;
use tokio_util::either::Either;

use super::control::{Control, Reply};
use crate::acknowledging::{Acknowledging, acknowledge};
use crate::link::{in_time, lost};

const TLS_CLOSING_TIME: Duration = Duration::from_secs(2);

pub(super) struct Data {
    socket: Either<TcpStream, Box<TlsStream<Acknowledging>>>,
    buffer: BytesMut,
}

pub(super) enum Opening {
    Connected(TcpStream),
    Listening(TcpListener),
}

impl Control {
    pub async fn open_data(&mut self, action: &str) -> Result<Opening> {
        let (ours, theirs) = (self.our_address, self.server_address);
        if self.source.mode == Some(FtpMode::Active) {
            return self.listen(ours, action).await.map(Opening::Listening);
        }
        if self.has_epsv {
            match self.connect_to_offer("EPSV", theirs, action).await {
                // Some firewalls only open the port for a PASV that they have seen.
                Err(_) if self.in_sync && (theirs.is_ipv4() || self.source.proxy.is_some()) => self.has_epsv = false,
                opened => return opened,
            }
        }
        self.connect_to_offer("PASV", theirs, action).await
    }

    /// Sends the command that uses the connection. The inner error is the reply if no transfer starts.
    pub async fn start(&mut self, opening: Opening, command: &str, action: &str) -> Result<Result<Data, Reply>> {
        let reply = self.send(command, action).await?;
        if !reply.is_preliminary() {
            return Ok(Err(reply));
        }
        acknowledge(&*self.stream.get_ref().await);
        let connecting = async {
            let socket = match opening {
                Opening::Connected(socket) => socket,
                Opening::Listening(listener) => accept_from(&listener, self.server_address).await?,
            };
            io::Result::Ok(match &self.tls {
                Some(tls) => Either::Right(Box::new(tls.secure(socket).await?)),
                None => Either::Left(socket),
            })
        };
        let socket = in_time(&self.source, action, connecting).await?;
        Ok(Ok(Data { socket: socket.map_err(|error| lost(&self.source, action, error))?, buffer: BytesMut::new() }))
    }

    /// What has arrived, up to `size` bytes. `None` at the end.
    pub async fn read_data(&self, data: &mut Data, size: usize, action: &str) -> Result<Option<Bytes>> {
        if data.buffer.capacity() <= size / 4 {
            data.buffer = BytesMut::with_capacity(size);
        }
        match in_time(&self.source, action, data.socket.read_buf(&mut data.buffer)).await? {
            Ok(0) => return Ok(None),
            // Many servers skip TLS's own close. The final reply tells whether that was the end.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
            read => read.map_err(|error| lost(&self.source, action, error))?,
        };
        // TLS gives one record at a time.
        while data.buffer.len() < data.buffer.capacity() {
            match data.socket.read_buf(&mut data.buffer).now_or_never() {
                Some(Ok(1..)) => {}
                Some(Err(error)) if error.kind() != io::ErrorKind::UnexpectedEof => {
                    return Err(lost(&self.source, action, error));
                }
                _ => break,
            }
        }
        Ok(Some(data.buffer.split().freeze()))
    }

    pub async fn write_data(&self, data: &mut Data, mut bytes: Bytes, action: &str) -> Result<()> {
        while !bytes.is_empty() {
            let written = in_time(&self.source, action, data.socket.write_buf(&mut bytes)).await?;
            written.map_err(|error| lost(&self.source, action, error))?;
        }
        Ok(())
    }

    /// As [`Self::end`], for a connection that the server has closed. Without TLS there is nothing more to say on it.
    pub async fn end_download(&mut self, data: Data, action: &str) -> Result<Reply> {
        if self.tls.is_some() {
            return self.end(data, action).await;
        }
        drop(data);
        self.receive(action).await
    }

    /// Closes a connection in good order and returns the final reply, which alone says whether the transfer worked.
    pub async fn end(&mut self, mut data: Data, action: &str) -> Result<Reply> {
        // Many proxies drop both sides once ours ends, and with the server's TLS tickets unread that resets its side.
        // So TLS is closed first, and the server gets a moment to answer.
        if let Either::Right(tls) = &mut data.socket
            && self.source.proxy.is_some()
        {
            tls.get_mut().1.send_close_notify();
            in_time(&self.source, action, tls.flush()).await?.ok();
            tokio::time::timeout(TLS_CLOSING_TIME, tokio::io::copy(tls, &mut tokio::io::sink())).await.ok();
        }
        in_time(&self.source, action, data.socket.shutdown()).await?.ok();
        // Closing with TLS session tickets unread would reset the connection, and could lose an upload's last bytes.
        let drained = async move {
            tokio::io::copy(&mut data.socket, &mut tokio::io::sink()).await.ok();
            drop(data);
            std::future::pending().await
        };
        tokio::select! {
            biased;
            never = drained => never,
            reply = self.receive(action) => reply,
        }
    }

    async fn connect_to_offer(&mut self, command: &str, peer: IpAddr, action: &str) -> Result<Opening> {
        let reply = self.send(command, action).await?;
        // Behind a proxy, the peer is the proxy.
        let (host, hint) = match self.source.proxy {
            Some(_) => (self.source.host().to_owned(), "Have the `proxy` allow the server's passive ports."),
            None => {
                (peer.to_string(), "Have the server's passive ports opened in the firewall, or set `mode` to `active`.")
            }
        };
        let blocked = |cause: &dyn std::fmt::Display| {
            ErrorCode::Connection
                .because(format!("can't {action}: no passive data connection: {cause}"))
                .with_hint(hint)
        };
        let port = offered_port(reply.value()).filter(|_| reply.is_done()).ok_or_else(|| blocked(&reply))?;
        self.dialer.dial(&host, port).await.map(Opening::Connected).map_err(|error| blocked(&error.message))
    }

    async fn listen(&mut self, ours: IpAddr, action: &str) -> Result<TcpListener> {
        let listener = TcpListener::bind((ours, 0)).await.and_then(|bound| Ok((bound.local_addr()?.port(), bound)));
        let (port, listener) = listener.map_err(|error| lost(&self.source, action, error))?;
        let command = match ours {
            IpAddr::V4(_) => format!("PORT {},{},{}", ours.to_string().replace('.', ","), port >> 8, port & 0xff),
            IpAddr::V6(_) => format!("EPRT |2|{ours}|{port}|"),
        };
        match self.send(&command, action).await? {
            reply if reply.is_done() => Ok(listener),
            reply => Err(reply.refusal(ErrorCode::Connection, action).with_hint("Set `mode` to `passive`.")),
        }
    }
}

async fn accept_from(listener: &TcpListener, peer: IpAddr) -> io::Result<TcpStream> {
    loop {
        let (socket, from) = listener.accept().await?;
        if from.ip().to_canonical() == peer {
            socket.set_nodelay(true)?;
            return Ok(socket);
        }
    }
}

/// The port in `(|||50000|)` or in `10,0,0,1,195,80`.
fn offered_port(offer: &str) -> Option<u16> {
    if let Some(port) = offer.split('|').nth(3) {
        return port.parse().ok();
    }
    let mut numbers = offer.split(',').skip(4).map(str::trim_start);
    let high: u8 = numbers.next()?.trim_end().parse().ok()?;
    let low: u8 = numbers.next()?.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()?;
    Some(u16::from_be_bytes([high, low]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ports_are_read_from_either_kind_of_offer() {
        assert_eq!(offered_port("Entering Extended Passive Mode (|||50000|)"), Some(50000));
        assert_eq!(offered_port("Entering Passive Mode (10,0,0,1,195,80)."), Some(50000));
        assert_eq!(offered_port("=10, 0, 0, 1, 195, 80"), Some(50000));
        assert_eq!(offered_port("Entering Passive Mode (10,0,0,1,300,80)"), None);
    }
}
