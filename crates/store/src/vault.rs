//! Secrets at rest: AES-256-GCM under a key that is kept outside the database.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use longshore_model::Secrets;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sql::{Row, json};
use crate::{Error, Result};

const MIN_KEY_BYTES: usize = 32;

pub(crate) struct Vault {
    cipher: RandomizedNonceKey,
    digest_key: hmac::Key,
}

impl Vault {
    pub(crate) fn load(key_file: &Path) -> Result<Self> {
        let unusable = |why: String| Error::Unusable(format!("`secret_key_file` {}: {why}", key_file.display()));
        let content = std::fs::read(key_file).map_err(|error| unusable(error.to_string()))?;
        if content.len() < MIN_KEY_BYTES {
            return Err(unusable(format!("a key is at least {MIN_KEY_BYTES} random bytes or characters")));
        }
        let key = RandomizedNonceKey::new(&AES_256_GCM, digest(&SHA256, content.trim_ascii()).as_ref());
        let digest_key = hmac::Key::new(hmac::HMAC_SHA256, &[b"digests:", content.trim_ascii()].concat());
        Ok(Self { cipher: key.map_err(|error| unusable(error.to_string()))?, digest_key })
    }

    /// Makes the key file, owner-only, unless it exists. It appears whole, so racing processes agree on one key.
    pub(crate) fn create_key(key_file: &Path) -> io::Result<()> {
        if key_file.exists() {
            return Ok(());
        }
        let key_file = std::path::absolute(key_file)?;
        let folder = key_file.parent().unwrap_or(&key_file);
        std::fs::create_dir_all(folder)?;
        let mut key = [0; MIN_KEY_BYTES];
        aws_lc_rs::rand::fill(&mut key).map_err(io::Error::other)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", hex::encode(key))?;
        draft.as_file().sync_all()?;
        match draft.persist_noclobber(&key_file) {
            Err(refusal) if refusal.error.kind() != ErrorKind::AlreadyExists => Err(refusal.error),
            _ => std::fs::File::open(folder)?.sync_all(),
        }
    }

    /// A digest that may be shown or stored even if `value` holds secrets: without the key, no guess can be tested.
    pub(crate) fn digest(&self, value: &impl Serialize) -> String {
        hex::encode(&hmac::sign(&self.digest_key, json(value).as_bytes()).as_ref()[..16])
    }

    /// The sealed text opens only for the same `owner`, so it can't be moved to another row.
    pub(crate) fn seal(&self, owner: &str, secrets: &impl Serialize) -> Result<String> {
        let mut bytes = json(secrets).into_bytes();
        let nonce = self.cipher.seal_in_place_append_tag(Aad::from(owner), &mut bytes);
        let nonce = nonce.map_err(|_| Error::Unusable(format!("the secrets of `{owner}` could not be encrypted")))?;
        Ok(STANDARD.encode([nonce.as_ref().as_slice(), &bytes].concat()))
    }

    /// The data source or job in a row's `spec`, with the row's `secrets` put back.
    pub(crate) fn open_definition<T: DeserializeOwned>(&self, row: &Row) -> Result<T> {
        let Some(sealed) = row.get::<Option<String>>("secrets")? else { return row.json("spec") };
        let mut spec: serde_json::Value = row.json("spec")?;
        let secrets: Secrets = self.open(spec["name"].as_str().unwrap_or_default(), &sealed)?;
        secrets.restore(&mut spec);
        Ok(serde_json::from_value(spec)?)
    }

    pub(crate) fn open<T: DeserializeOwned>(&self, owner: &str, sealed: &str) -> Result<T> {
        let opened = || {
            let mut bytes = STANDARD.decode(sealed).ok()?;
            let (nonce, text) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
            serde_json::from_slice(self.cipher.open_in_place(Nonce::from(&*nonce), Aad::from(owner), text).ok()?).ok()
        };
        opened().ok_or_else(|| Error::Unusable(format!("the secrets of `{owner}` don't open with `secret_key_file`")))
    }
}
