//! Data sources: the servers, folders and databases that jobs name.

use std::fmt;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Encoding, JumpHost, Proxy, Secret, Span, Strings};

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
    /// FTPS, S3 and databases: certificates (PEM) to trust for this server.
    pub ca_certificate: Option<String>,
    /// FTPS: trust exactly the certificate with this fingerprint (`SHA256:…`), even an expired or old-style one.
    pub certificate_fingerprint: Option<String>,
    /// FTPS: the certificate (PEM) to show to a server that asks for one.
    pub client_certificate: Option<String>,
    /// FTPS: the private key (PEM) of `clientCertificate`.
    pub client_key: Option<Secret>,
    /// SFTP: the private key's text.
    pub private_key: Option<Secret>,
    /// SFTP: the private key's passphrase.
    pub passphrase: Option<Secret>,
    /// SFTP: the server's accepted fingerprints (`SHA256:…`). With none, the key seen first is remembered.
    pub host_key: Option<Strings>,
    /// SFTP: also offer old algorithms (SHA-1, CBC), for servers that have no others.
    pub legacy_algorithms: Option<bool>,
    /// FTP, FTPS and SFTP: how the server spells file names and, on FTP, the login. By default `utf-8`.
    pub file_name_encoding: Option<Encoding>,
    /// How long a file server may make no progress, or a database take to answer a login. By default `60s`.
    pub timeout: Option<Span>,
    /// FTP, FTPS and SFTP: the most connections that one process opens, over all its runs.
    pub max_connections: Option<u32>,
    /// FTP, FTPS and SFTP: the server removes a file once it is downloaded, so a copy is kept until it has landed.
    pub read_once: Option<bool>,
    /// FTP, FTPS, SFTP and S3: the proxy that every connection goes through.
    pub proxy: Option<Proxy>,
    /// SFTP, PostgreSQL and MySQL: the SSH server through which this one is reached.
    pub jump_host: Option<JumpHost>,
    /// S3: the bucket's name.
    pub bucket: Option<String>,
    /// S3: the store's address, such as `https://oss-cn-hangzhou.aliyuncs.com`. By default Amazon's for `region`.
    pub endpoint: Option<String>,
    /// S3: the bucket's region. By default `us-east-1`.
    pub region: Option<String>,
    /// S3: the access key's id. Without one, requests are anonymous.
    pub access_key_id: Option<String>,
    /// S3: the access key's secret.
    pub secret_access_key: Option<Secret>,
    /// S3: the token that goes with temporary keys.
    pub session_token: Option<Secret>,
    /// S3: put the bucket in the host name, as OSS and COS need. By default only without an `endpoint`.
    pub virtual_hosted: Option<bool>,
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
    S3,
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

    /// Tells servers apart, whatever the account and the port. The ledger stores it, so it must stay as it is.
    pub fn server_name(&self) -> String {
        if let Some(bucket) = &self.bucket {
            let endpoint = self.endpoint().to_lowercase();
            let authority = endpoint.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            return format!("{authority}/{bucket}");
        }
        let host = self.host().to_lowercase();
        let is_loopback = ["localhost", "::1", "[::1]"].contains(&host.as_str()) || host.starts_with("127.");
        match self.jump_host.as_ref().filter(|_| is_loopback) {
            Some(jump_host) => jump_host.host.to_lowercase(),
            None => host,
        }
    }

    pub fn endpoint(&self) -> String {
        let region = self.region();
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        self.endpoint.clone().unwrap_or_else(|| format!("https://s3.{region}.{domain}"))
    }

    pub fn region(&self) -> &str {
        self.region.as_deref().unwrap_or("us-east-1")
    }

    /// The bytes of `certificateFingerprint`, which is in base64 or, with or without colons, in hex.
    pub fn certificate_digest(&self) -> Option<[u8; 32]> {
        let text = self.certificate_fingerprint.as_deref()?.strip_prefix("SHA256:")?;
        let in_base64 = || BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('=')).ok();
        hex::decode(text.replace(':', "")).ok().or_else(in_base64)?.try_into().ok()
    }

    /// The jump host as an SSH server of its own. It has this source's name, under which its host key is remembered.
    pub fn jump_host_source(&self) -> Option<Self> {
        let JumpHost { host, port, username, password, private_key, passphrase, host_key } = self.jump_host.clone()?;
        Some(Self {
            kind: SourceType::Sftp,
            host: Some(host),
            port,
            username: Some(username),
            password,
            private_key,
            passphrase,
            host_key,
            jump_host: None,
            ..self.clone()
        })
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
