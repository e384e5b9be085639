//! Our own keys. Each is unlocked when it is first needed and then kept, because unlocking is slow by design.

use std::sync::OnceLock;

use longshore_model::{Result, Secret};
use pgp::composed::PublicOrSecret;
use pgp::packet::{SecretKey, SecretSubkey};
use pgp::types::{DecryptionKey, KeyDetails, Password, SigningKey};

use crate::certificate::{self, Key, invalid};

/// A primary key or a subkey.
pub struct PrivateKey {
    pub public: Key,
    locked: SecretPacket,
    unlocked: OnceLock<Option<SecretPacket>>,
}

#[derive(Clone)]
pub enum SecretPacket {
    Primary(SecretKey),
    Sub(SecretSubkey),
}

impl SecretPacket {
    pub fn for_signing(&self) -> &dyn SigningKey {
        match self {
            Self::Primary(key) => key,
            Self::Sub(key) => key,
        }
    }

    pub fn for_decrypting(&self) -> &dyn DecryptionKey {
        match self {
            Self::Primary(key) => key,
            Self::Sub(key) => key,
        }
    }

    fn unlocked_by(&self, passphrase: &str) -> Option<Self> {
        let password = Password::from(passphrase);
        let mut copy = self.clone();
        let outcome = match &mut copy {
            Self::Primary(key) => key.remove_password(&password),
            Self::Sub(key) => key.remove_password(&password),
        };
        outcome.ok().map(|()| copy)
    }
}

impl PrivateKey {
    /// `end` is `reader` or `writer`.
    pub fn parse(text: &Secret, end: &str) -> Result<Vec<Self>> {
        let job_key = format!("{end}.pgp.privateKey");
        let mut keys = Vec::new();
        for found in certificate::parse(text.expose(), &job_key)? {
            let PublicOrSecret::Secret(secret) = found else {
                return Err(invalid(&job_key, "holds a public key; export ours with `gpg --export-secret-keys`"));
            };
            for public in certificate::keys_of(&secret.to_public_key()) {
                let fingerprint = public.details().fingerprint();
                let locked = match secret.secret_subkeys.iter().find(|it| it.key.fingerprint() == fingerprint) {
                    Some(subkey) => SecretPacket::Sub(subkey.key.clone()),
                    None if secret.primary_key.fingerprint() == fingerprint => {
                        SecretPacket::Primary(secret.primary_key.clone())
                    }
                    None => continue,
                };
                keys.push(Self { public, locked, unlocked: OnceLock::new() });
            }
        }
        Ok(keys)
    }

    pub fn unlock(&self, passphrases: &[Secret], end: &str) -> Result<&SecretPacket> {
        let unlock = || passphrases.iter().map(Secret::expose).chain([""]).find_map(|it| self.locked.unlocked_by(it));
        self.unlocked.get_or_init(unlock).as_ref().ok_or_else(|| {
            let problem = if passphrases.is_empty() { "is needed to unlock" } else { "does not unlock" };
            invalid(&format!("{end}.pgp.passphrase"), format_args!("{problem} the key {}", self.public.id()))
        })
    }
}
