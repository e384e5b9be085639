//! Logs sqlx in through a relay on loopback, for what it can't do: use a jump host, leave the certificate to
//! [`tls::secure`], and keep the server's own time zone, which it always replaces with UTC.

use std::io;
use std::net::Ipv4Addr;

use longshore_model::DataSource;
use longshore_remote::Dialer;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions, Error, PgConnection};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::tls::{self, Stream};

const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];
const TIME_ZONE: &[u8] = b"TimeZone\0UTC\0";
const MAX_STARTUP_BYTES: u32 = 10_000;

pub async fn connect(
    source: &DataSource,
    dialer: &dyn Dialer,
    options: PgConnectOptions,
) -> Result<PgConnection, Error> {
    let mut server = open(source, dialer, options.get_ssl_mode()).await?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let options = options.host("127.0.0.1").port(listener.local_addr()?.port()).ssl_mode(PgSslMode::Disable);
    let session_name = options.get_application_name().unwrap_or_default();
    let relay = async {
        let (mut driver, _) = listener.accept().await?;
        driver.set_nodelay(true)?;
        let mut startup = vec![0; driver.read_u32().await?.clamp(4, MAX_STARTUP_BYTES) as usize - 4];
        driver.read_exact(&mut startup).await?;
        // Any local process can reach the port, but only the driver knows the session's name.
        if memchr::memmem::find(&startup, session_name.as_bytes()).is_none() {
            return Err(io::Error::other("another process connected to the local relay").into());
        }
        if let Some(at) = memchr::memmem::find(&startup, TIME_ZONE) {
            startup.drain(at..at + TIME_ZONE.len());
        }
        server.write_all(&[&(startup.len() as u32 + 4).to_be_bytes()[..], &startup].concat()).await?;
        server.flush().await?;
        tls::pipe(driver, server);
        Ok(())
    };
    Ok(tokio::try_join!(options.connect(), relay)?.0)
}

async fn open(source: &DataSource, dialer: &dyn Dialer, mode: PgSslMode) -> Result<Box<dyn Stream>, Error> {
    let mut socket = tls::dial(source, dialer).await?;
    if matches!(mode, PgSslMode::Disable | PgSslMode::Allow) {
        return Ok(Box::new(socket));
    }
    socket.write_all(&SSL_REQUEST).await?;
    match (socket.read_u8().await?, mode) {
        (b'S', _) => Ok(Box::new(tls::secure(source, socket).await?)),
        (b'N', PgSslMode::Prefer) => Ok(Box::new(socket)),
        (b'N', _) => Err(Error::Tls("server does not support TLS".into())),
        _ => Err(Error::Protocol("the server gave no answer to the request for TLS".to_owned())),
    }
}
