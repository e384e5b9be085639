//! TLS for one FTP session.
//!
//! Servers demand that each data connection resumes its own control connection's TLS session, so every session has its
//! own configuration, and with it its own resumption cache.

use std::io;
use std::sync::Arc;

use longshore_model::{DataSource, Result};
use rustls::client::Resumption;
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::tickets::Tickets;
use crate::acknowledging::Acknowledging;
use crate::dial::bare;
use crate::tls::{SourceTls, unusable};

pub(super) struct Tls {
    pub connector: TlsConnector,
    pub name: ServerName<'static>,
    pub tickets: Arc<Tickets>,
}

impl Tls {
    pub fn new(source: &DataSource, settings: &SourceTls) -> Result<Self> {
        let name = ServerName::try_from(bare(source.host()).to_owned());
        let name = name.map_err(|error| unusable(source, "host", error))?;
        let tickets = Arc::<Tickets>::default();
        let mut config = settings.config();
        config.resumption = Resumption::store(tickets.clone());
        Ok(Self { connector: Arc::new(config).into(), name, tickets })
    }

    pub async fn secure(&self, socket: TcpStream) -> io::Result<TlsStream<Acknowledging>> {
        self.connector.connect(self.name.clone(), Acknowledging(socket)).await
    }
}
