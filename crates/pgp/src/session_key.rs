//! Finding the key that a file's data is encrypted with, in the packets at its start.

use aws_lc_rs::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA512};
use longshore_model::{Error, ErrorCode, Result, Secret};
use pgp::composed::{Esk, PlainSessionKey};
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{PublicKeyEncryptedSessionKey, SymKeyEncryptedSessionKey};
use pgp::types::{EskType, Password, PkeskVersion, StringToKey};

use crate::certificate::{spell_id, unsupported};
use crate::private_key::PrivateKey;

/// Argon2's memory, as a power of two in KiB, that a file may ask for: 64 MiB.
const MAX_ARGON2_MEMORY: u8 = 16;

/// Also says whether it came from the passphrase alone, in which case it may be wrong.
pub fn find(packets: &[Esk], keys: &[PrivateKey], passphrases: &[Secret]) -> Result<(PlainSessionKey, bool)> {
    let mut to_keys = Vec::new();
    let mut to_passphrases = Vec::new();
    for packet in packets {
        match packet {
            Esk::PublicKeyEncryptedSessionKey(packet) => to_keys.push(packet),
            Esk::SymKeyEncryptedSessionKey(packet) => to_passphrases.push(packet),
        }
    }
    let mut failure = None;
    for packet in &to_keys {
        for key in keys.iter().filter(|key| is_for(packet, key)) {
            match with_key(packet, key, passphrases) {
                Ok(session_key) => return Ok((session_key, false)),
                Err(error) => failure = Some(error),
            }
        }
    }
    // Each try is slow by design, so a file can't ask for many.
    for packet in to_passphrases.iter().take(4) {
        let [passphrase] = passphrases else { break };
        match with_passphrase(packet, passphrase.expose().as_bytes()) {
            Ok(session_key) => return Ok((session_key, true)),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    Err(failure.unwrap_or_else(|| no_key(&to_keys, keys)))
}

/// A hidden recipient matches every key.
fn is_for(packet: &PublicKeyEncryptedSessionKey, key: &PrivateKey) -> bool {
    let key = key.public.details();
    let is_named = match packet.id() {
        Ok(id) => id.is_wildcard() || *id == key.legacy_key_id(),
        Err(_) => packet.fingerprint().is_ok_and(|named| named.is_none_or(|named| *named == key.fingerprint())),
    };
    is_named && packet.algorithm().is_ok_and(|algorithm| algorithm == key.algorithm())
}

fn with_key(
    packet: &PublicKeyEncryptedSessionKey,
    key: &PrivateKey,
    passphrases: &[Secret],
) -> Result<PlainSessionKey> {
    let id = key.public.id();
    if let Some(algorithm) = unsupported(key.public.details().algorithm()) {
        return Err(bad_file(format!(
            "is encrypted to the key {id} with {algorithm}, which Longshore lacks; give the sender an RSA or \
             Curve25519 key"
        )));
    }
    let secret = key.unlock(passphrases, "reader")?.for_decrypting();
    let kind = if packet.version() == PkeskVersion::V6 { EskType::V6 } else { EskType::V3_4 };
    let decrypted = packet.values().and_then(|values| secret.decrypt(&Password::empty(), values, kind)?);
    decrypted.map_err(|error| bad_file(format!("can't be decrypted with the key {id}: {error}")))
}

fn with_passphrase(packet: &SymKeyEncryptedSessionKey, passphrase: &[u8]) -> Result<PlainSessionKey> {
    let (Some(derivation), Some(cipher)) = (packet.s2k(), packet.sym_algorithm()) else {
        return Err(bad_file(format!("has a passphrase packet of {:?}, which Longshore lacks", packet.version())));
    };
    if cipher.key_size() == 0 {
        return Err(bad_file(format!("is encrypted with cipher {}, which Longshore lacks", u8::from(cipher))));
    }
    let key = derive_key(derivation, passphrase, cipher.key_size())?;
    if packet.encrypted_key().is_none_or(|encrypted| encrypted.is_empty()) {
        return Ok(PlainSessionKey::V3_4 { sym_alg: cipher, key: key.into() });
    }
    packet.decrypt(key).map_err(|_| wrong_passphrase())
}

/// GnuPG hashes the passphrase over and over, for 65 MB. The library feeds those a few bytes at a time, which takes
/// longer than decrypting most files, so the usual hashes are fed here in large pieces.
fn derive_key(derivation: &StringToKey, passphrase: &[u8], key_bytes: usize) -> Result<Vec<u8>> {
    let (digest, salt, count) = match *derivation {
        StringToKey::IteratedAndSalted { hash_alg: HashAlgorithm::Sha1, salt, count } => {
            (&SHA1_FOR_LEGACY_USE_ONLY, salt, count)
        }
        StringToKey::IteratedAndSalted { hash_alg: HashAlgorithm::Sha256, salt, count } => (&SHA256, salt, count),
        StringToKey::IteratedAndSalted { hash_alg: HashAlgorithm::Sha512, salt, count } => (&SHA512, salt, count),
        StringToKey::Argon2 { m_enc, .. } if m_enc > MAX_ARGON2_MEMORY => {
            return Err(bad_file(
                "asks for more than the limit of 64 MiB to hash its passphrase with Argon2".to_owned(),
            ));
        }
        _ => {
            let key = derivation.derive_key(passphrase, key_bytes);
            let key = key.map_err(|error| bad_file(format!("hashes its passphrase in a way that we lack: {error}")))?;
            return Ok(key.as_ref().to_vec());
        }
    };
    let salted = [&salt[..], passphrase].concat();
    let total = ((16 + usize::from(count & 15)) << ((count >> 4) + 6)).max(salted.len());
    let piece = salted.repeat(1024);
    let mut key = Vec::new();
    for round in 0..key_bytes.div_ceil(digest.output_len()) {
        let mut context = Context::new(digest);
        context.update(&vec![0; round]);
        (0..total / piece.len()).for_each(|_| context.update(&piece));
        context.update(&piece[..total % piece.len()]);
        key.extend_from_slice(context.finish().as_ref());
    }
    key.truncate(key_bytes);
    Ok(key)
}

fn no_key(packets: &[&PublicKeyEncryptedSessionKey], keys: &[PrivateKey]) -> Error {
    if packets.is_empty() {
        return bad_file("is encrypted to a passphrase; set `reader.pgp.passphrase` to that one alone".to_owned());
    }
    let recipient = |packet: &&PublicKeyEncryptedSessionKey| match (packet.id(), packet.fingerprint()) {
        (Ok(id), _) if !id.is_wildcard() => spell_id(id),
        (_, Ok(Some(fingerprint))) => format!("{fingerprint:X}"),
        _ => "a hidden key".to_owned(),
    };
    let wanted: Vec<String> = packets.iter().take(20).map(recipient).collect();
    let ours: Vec<String> = keys.iter().filter(|key| key.public.can_encrypt()).map(|key| key.public.id()).collect();
    let ours = if ours.is_empty() { "no key that decrypts".to_owned() } else { ours.join(", ") };
    bad_file(format!("is encrypted to {}, but `reader.pgp.privateKey` has {ours}", wanted.join(", ")))
}

pub fn wrong_passphrase() -> Error {
    bad_file("can't be decrypted: `reader.pgp.passphrase` is wrong, or the file is damaged".to_owned())
}

/// `problem` follows the file's name.
pub fn bad_file(problem: String) -> Error {
    ErrorCode::BadFile.because(problem)
}
