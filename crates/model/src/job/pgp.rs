//! `pgp`: decrypting what a reader reads, and encrypting what a writer writes.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Secret, Strings};

/// Decrypts each file and checks its signature. Keys are armoured text, as in `${file:ours.asc}`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct ReaderPgp {
    /// Our private key, or a list of them while one replaces another.
    pub private_key: Option<SecretList>,
    /// What unlocks `privateKey`, or a list for a list. Alone, the passphrase that the files are encrypted to.
    pub passphrase: Option<SecretList>,
    /// The sender's public key, or a list. Every file must then be signed by one of them.
    pub signed_by: Option<Strings>,
}

impl ReaderPgp {
    pub fn private_keys(&self) -> &[Secret] {
        self.private_key.as_ref().map_or(&[], SecretList::as_slice)
    }

    pub fn passphrases(&self) -> &[Secret] {
        self.passphrase.as_ref().map_or(&[], SecretList::as_slice)
    }
}

/// Encrypts the file, and perhaps signs it. Keys are armoured text, as in `${file:bank.asc}`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct WriterPgp {
    /// The public keys of those who may read the file.
    pub recipients: Option<Strings>,
    /// Our private key, to sign with.
    pub private_key: Option<Secret>,
    /// What unlocks `privateKey`. Without one, a passphrase that the file is encrypted to.
    pub passphrase: Option<Secret>,
    /// Write text, not binary. By default only if the name ends in `.asc`.
    pub armor: Option<bool>,
}

/// One secret, or a list of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a string or a list of them; put each in quotes")]
pub enum SecretList {
    One(Secret),
    Many(Vec<Secret>),
}

impl SecretList {
    fn as_slice(&self) -> &[Secret] {
        match self {
            Self::One(secret) => std::slice::from_ref(secret),
            Self::Many(secrets) => secrets,
        }
    }
}
