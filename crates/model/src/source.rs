//! Data sources: the servers, folders and databases that jobs name.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Encoding, Secret, Span, Strings};

/// A server, folder or database that jobs read from or write to. A key that its `type` doesn't use is refused.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DataSource {
    /// 1 to 100 Chinese or Latin letters, digits or `_`.
    pub name: String,
    /// Up to 200 characters.
    pub description: Option<String>,
    /// The protocol or database.
    #[serde(rename = "type")]
    pub kind: SourceType,
    /// The server's name or address.
    pub host: Option<String>,
    /// By default 21 (990 with implicit TLS), 22, 5432 or 3306.
    pub port: Option<u16>,
    /// The account to log in as. FTP logs in as `anonymous` without one.
    pub username: Option<String>,
    /// The account's password.
    pub password: Option<Secret>,
    /// File sources: the folder that job paths start from and can't leave. By default `/`.
    pub root_path: Option<String>,
    /// FTP and FTPS: who opens the data connection. By default `passive`.
    pub mode: Option<FtpMode>,
    /// FTPS: when TLS begins. By default `explicit`.
    pub tls: Option<FtpsTls>,
    /// FTPS and databases: certificates (PEM) to trust for this server.
    pub ca_certificate: Option<String>,
    /// SFTP: the private key's text.
    pub private_key: Option<Secret>,
    /// SFTP: the private key's passphrase.
    pub passphrase: Option<Secret>,
    /// SFTP: the server's accepted fingerprints (`SHA256:…`). With none, the key seen first is remembered.
    pub host_key: Option<Strings>,
    /// SFTP: also offer old algorithms (SHA-1, CBC), for servers that have no others.
    pub legacy_algorithms: Option<bool>,
    /// FTP, FTPS and SFTP: how the server spells file names. By default `utf-8`.
    pub file_name_encoding: Option<Encoding>,
    /// How long a file server may make no progress, or a database take to answer a login. By default `60s`.
    pub timeout: Option<Span>,
    /// FTP, FTPS and SFTP: the most connections that one process opens, over all its runs.
    pub max_connections: Option<u32>,
    /// PostgreSQL and MySQL: the database's name.
    pub database: Option<String>,
    /// PostgreSQL and MySQL: whether to use TLS, and what to verify. By default `prefer`.
    pub ssl_mode: Option<SslMode>,
    /// SQLite: the database file, which is created if it is missing.
    pub path: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum SourceType {
    Ftp,
    Ftps,
    Sftp,
    Local,
    Postgres,
    Mysql,
    Sqlite,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FtpMode {
    #[default]
    Passive,
    Active,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FtpsTls {
    #[default]
    Explicit,
    Implicit,
}

/// The values of libpq's `sslmode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SslMode {
    Disable,
    Allow,
    #[default]
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl fmt::Display for SourceType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl DataSource {
    pub fn host(&self) -> &str {
        self.host.as_deref().unwrap_or_default()
    }

    pub fn port(&self) -> u16 {
        let implicit_tls_port = (self.tls == Some(FtpsTls::Implicit)).then_some(990);
        self.port.or(implicit_tls_port).or(self.kind.info().default_port).unwrap_or_default()
    }

    pub fn username(&self) -> &str {
        self.username.as_deref().unwrap_or("anonymous")
    }

    pub fn root_path(&self) -> &str {
        self.root_path.as_deref().unwrap_or("/")
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_secs(60), |span| span.0)
    }
}
