//! Logs mysql_async in through a relay, which can use a jump host and leaves the certificate to [`tls::secure`].
//!
//! The relay listens on a Unix socket in a private folder, because only there does the driver send a password as the
//! server expects it over TLS. The request for TLS is one packet that the driver knows nothing of, so the numbers of
//! the login's later packets differ by one between the two sides.

use std::io;
use std::net::Ipv4Addr;

use longshore_model::DataSource;
use longshore_remote::Dialer;
use mysql_async::{Conn, DriverError, Error, OptsBuilder};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, UnixListener};
use tokio_util::task::AbortOnDropHandle;

use crate::tls;

/// In the second byte of the client's capabilities.
const WANTS_TLS: u8 = 0x08;
/// A request for TLS is this much of the client's first packet.
const REQUEST_BYTES: usize = 32;
const OK: u8 = 0x00;
const ERROR: u8 = 0xff;

struct Packet {
    number: u8,
    payload: Vec<u8>,
}

pub async fn connect(source: &DataSource, dialer: &dyn Dialer, options: OptsBuilder) -> Result<Conn, Error> {
    let no_folder = |error| io::Error::other(format!("no temporary folder can be made: {error}; check `TMPDIR`"));
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder = tempfile::Builder::new().permissions(private).tempdir().map_err(no_folder)?;
    let path = folder.path().join("s");
    let listener = UnixListener::bind(&path)?;
    let relay = relay(source, dialer, &listener);
    Ok(tokio::try_join!(Conn::new(options.socket(Some(path.to_string_lossy()))), relay)?.0)
}

/// Over loopback, where the driver protects the password as it does on any link without TLS.
pub async fn connect_in_plain_text(
    source: &DataSource,
    dialer: &dyn Dialer,
    options: OptsBuilder,
) -> Result<Conn, Error> {
    let server = tls::dial(source, dialer).await?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let options = options.ip_or_hostname("127.0.0.1").tcp_port(listener.local_addr()?.port());
    // If another local process connects first, the driver's login fails, and that ends the relay.
    let relay = async move {
        let (driver, _) = listener.accept().await?;
        driver.set_nodelay(true)?;
        Ok(AbortOnDropHandle::new(tls::pipe(driver, server)))
    };
    let (connection, relay) = tokio::try_join!(Conn::new(options), relay)?;
    relay.detach();
    Ok(connection)
}

/// The capabilities follow the server's version, the connection's id and the first bytes of the challenge.
fn lacks_tls(greeting: &[u8]) -> bool {
    let second_byte = memchr::memchr(0, greeting).and_then(|version_end| greeting.get(version_end + 15));
    greeting.first() != Some(&ERROR) && second_byte.is_some_and(|byte| byte & WANTS_TLS == 0)
}

async fn relay(source: &DataSource, dialer: &dyn Dialer, listener: &UnixListener) -> Result<(), Error> {
    let mut socket = tls::dial(source, dialer).await?;
    let (mut driver, _) = listener.accept().await?;
    let greeting = read(&mut socket).await?;
    if lacks_tls(&greeting.payload) {
        return Err(DriverError::NoClientSslFlagFromServer.into());
    }
    write(&mut driver, greeting.number, &greeting.payload).await?;

    let mut answer = read(&mut driver).await?;
    let request = answer.payload.get_mut(..REQUEST_BYTES).ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))?;
    request[1] |= WANTS_TLS;
    write(&mut socket, answer.number, request).await?;
    let mut server = tls::secure(source, socket).await?;
    write(&mut server, answer.number + 1, &answer.payload).await?;

    let verdict = {
        let (from_driver, to_driver) = driver.split();
        let (from_server, to_server) = tokio::io::split(&mut server);
        tokio::select! {
            verdict = renumber(from_server, to_driver, -1, &[OK, ERROR]) => verdict?,
            ended = renumber(from_driver, to_server, 1, &[]) => ended?,
        }
    };
    write(&mut driver, verdict.number, &verdict.payload).await?;
    tls::pipe(driver, server);
    Ok(())
}

/// Passes packets on until one begins with a byte of `last`, and returns that one unsent.
async fn renumber(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    shift: i8,
    last: &[u8],
) -> io::Result<Packet> {
    loop {
        let mut packet = read(&mut from).await?;
        packet.number = packet.number.wrapping_add_signed(shift);
        if packet.payload.first().is_some_and(|first| last.contains(first)) {
            return Ok(packet);
        }
        write(&mut to, packet.number, &packet.payload).await?;
    }
}

async fn read(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Packet> {
    let header = from.read_u32_le().await?;
    let mut payload = vec![0; header as usize & 0xff_ffff];
    from.read_exact(&mut payload).await?;
    Ok(Packet { number: (header >> 24) as u8, payload })
}

async fn write(to: &mut (impl AsyncWrite + Unpin), number: u8, payload: &[u8]) -> io::Result<()> {
    let header = u32::from(number) << 24 | payload.len() as u32;
    to.write_all(&[&header.to_le_bytes(), payload].concat()).await?;
    to.flush().await
}
