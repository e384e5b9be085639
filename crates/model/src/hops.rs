//! What may stand between Longshore and a data source's server.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Secret, Strings};

/// A proxy that every connection goes through. It resolves the server's name.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Proxy {
    /// The proxy's protocol. An `http` one must allow `CONNECT` to the server's ports.
    #[serde(rename = "type")]
    pub kind: ProxyType,
    /// The proxy's name or address.
    pub host: String,
    /// By default 1080 for `socks5`, and 3128 for `http`.
    pub port: Option<u16>,
    /// The account at the proxy, if it wants one.
    pub username: Option<String>,
    /// That account's password.
    pub password: Option<Secret>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ProxyType {
    Socks5,
    Http,
}

impl Proxy {
    pub fn port(&self) -> u16 {
        self.port.unwrap_or(match self.kind {
            ProxyType::Socks5 => 1080,
            ProxyType::Http => 3128,
        })
    }
}

/// An SSH server that connects to the data source's server for us, as with `ssh -J`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct JumpHost {
    /// The jump host's name or address.
    pub host: String,
    /// By default 22.
    pub port: Option<u16>,
    /// The account to log in as.
    pub username: String,
    /// The account's password.
    pub password: Option<Secret>,
    /// The private key's text.
    pub private_key: Option<Secret>,
    /// The private key's passphrase.
    pub passphrase: Option<Secret>,
    /// The jump host's accepted fingerprints (`SHA256:…`). With none, the key seen first is remembered.
    pub host_key: Option<Strings>,
}
