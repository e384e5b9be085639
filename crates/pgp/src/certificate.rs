//! A public key with its subkeys, and what each may be used for at present.

use std::fmt::{self, Display};

use chrono::{DateTime, Utc};
use longshore_model::{Error, ErrorCode, Result};
use pgp::composed::{PublicOrSecret, SignedPublicKey, SignedPublicSubKey};
use pgp::crypto::public_key::PublicKeyAlgorithm;
use pgp::packet::{KeyFlags, PublicKey, PublicSubkey, Signature, SignatureType};
use pgp::types::{KeyDetails, KeyId, Tag, VerifyingKey};

/// A primary key or a subkey.
pub struct Key {
    pub packet: KeyPacket,
    flags: KeyFlags,
    pub problem: Option<Problem>,
}

pub enum KeyPacket {
    Primary(PublicKey),
    Sub(PublicSubkey),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Problem {
    Revoked,
    Expired(DateTime<Utc>),
    /// No signature of the primary key vouches for it.
    Unbound,
}

impl Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Revoked => formatter.write_str("has been revoked"),
            Self::Expired(time) => write!(formatter, "expired on {}", time.date_naive()),
            Self::Unbound => formatter.write_str("has no self-signature that Longshore can verify"),
        }
    }
}

impl Key {
    pub fn details(&self) -> &dyn VerifyingKey {
        match &self.packet {
            KeyPacket::Primary(key) => key,
            KeyPacket::Sub(key) => key,
        }
    }

    pub fn id(&self) -> String {
        spell_id(&self.details().legacy_key_id())
    }

    /// Old keys have no flags, and may do whatever their algorithm can.
    pub fn can_sign(&self) -> bool {
        self.flags.sign() || self.flags == KeyFlags::default() && self.details().algorithm().can_sign()
    }

    pub fn can_encrypt(&self) -> bool {
        let is_flagged = self.flags.encrypt_comms() || self.flags.encrypt_storage();
        is_flagged || self.flags == KeyFlags::default() && self.details().algorithm().can_encrypt()
    }
}

/// As GnuPG shows it.
pub fn spell_id(id: &KeyId) -> String {
    id.to_string().to_uppercase()
}

/// The name of an algorithm that we can't encrypt or decrypt with.
pub fn unsupported(algorithm: PublicKeyAlgorithm) -> Option<String> {
    use PublicKeyAlgorithm::{ECDH, Elgamal, ElgamalEncrypt, RSA, RSAEncrypt, X448, X25519};
    match algorithm {
        RSA | RSAEncrypt | ECDH | X25519 | X448 => None,
        Elgamal | ElgamalEncrypt => Some("ElGamal".to_owned()),
        other => Some(format!("public-key algorithm {}", u8::from(other))),
    }
}

/// All the keys in a text of one or more armoured blocks. `job_key` is where the job has it.
pub fn parse(text: &str, job_key: &str) -> Result<Vec<PublicOrSecret>> {
    const BEGIN: &str = "-----BEGIN PGP ";
    // The library's own error is left out, since it may quote a private key.
    let damaged = |_| invalid(job_key, "is damaged, or is no PGP key; export it again with `gpg --armor`");
    let mut keys = Vec::new();
    for block in text.split(BEGIN).skip(1) {
        let block = format!("{BEGIN}{block}\n");
        let (found, _) = PublicOrSecret::from_armor_many(block.as_bytes()).map_err(damaged)?;
        keys.extend(found.collect::<Result<Vec<_>, _>>().map_err(damaged)?);
    }
    if keys.is_empty() {
        return Err(invalid(job_key, "holds no PGP key that Longshore can read; export it with `gpg --armor`"));
    }
    Ok(keys)
}

/// For each certificate in the text, its primary key and then its subkeys.
pub fn parse_public(text: &str, job_key: &str) -> Result<Vec<Vec<Key>>> {
    let public = |key: PublicOrSecret| match key {
        PublicOrSecret::Public(key) => Ok(keys_of(&key)),
        PublicOrSecret::Secret(_) => Err(invalid(job_key, "holds a private key; give it the public one")),
    };
    parse(text, job_key)?.into_iter().map(public).collect()
}

pub fn invalid(job_key: &str, problem: impl Display) -> Error {
    ErrorCode::InvalidConfig.because(format!("`{job_key}` {problem}"))
}

/// The primary key, and then its subkeys, which share any problem of its.
pub fn keys_of(certificate: &SignedPublicKey) -> Vec<Key> {
    let SignedPublicKey { primary_key: primary, details, public_subkeys } = certificate;
    let certifications = details.users.iter().flat_map(|user| {
        user.signatures.iter().filter(|signature| {
            signature.typ() != Some(SignatureType::CertRevocation)
                && signature.verify_certification(primary, Tag::UserId, &user.id).is_ok()
        })
    });
    let certification = newest(certifications);
    let direct = newest(details.direct_signatures.iter().filter(|signature| signature.verify_key(primary).is_ok()));
    let binding = certification.or(direct);
    let problem = match binding {
        _ if details.revocation_signatures.iter().any(|it| it.verify_key(primary).is_ok()) => Some(Problem::Revoked),
        None => Some(Problem::Unbound),
        Some(_) => certification.into_iter().chain(direct).find_map(|binding| expiry(primary, binding)),
    };
    let flags = binding.map(Signature::key_flags).unwrap_or_default();
    let subkeys = public_subkeys.iter().map(|subkey| subkey_of(primary, subkey, problem));
    [Key { packet: KeyPacket::Primary(primary.clone()), flags, problem }].into_iter().chain(subkeys).collect()
}

fn subkey_of(primary: &PublicKey, subkey: &SignedPublicSubKey, inherited: Option<Problem>) -> Key {
    let SignedPublicSubKey { key, signatures } = subkey;
    let verified = |kind: SignatureType| {
        signatures.iter().filter(move |it| it.typ() == Some(kind) && it.verify_subkey_binding(primary, key).is_ok())
    };
    // A signing subkey signs its primary key in turn, or anyone could attach it to theirs.
    let is_mutual = |binding: &&Signature| {
        !binding.key_flags().sign()
            || binding.embedded_signature().is_some_and(|back| back.verify_primary_key_binding(key, primary).is_ok())
    };
    let binding = newest(verified(SignatureType::SubkeyBinding).filter(is_mutual));
    let problem = match binding {
        _ if verified(SignatureType::SubkeyRevocation).next().is_some() => Some(Problem::Revoked),
        None => Some(Problem::Unbound),
        Some(binding) => expiry(key, binding),
    };
    let flags = binding.map(Signature::key_flags).unwrap_or_default();
    Key { packet: KeyPacket::Sub(key.clone()), flags, problem: inherited.or(problem) }
}

fn newest<'a>(signatures: impl Iterator<Item = &'a Signature>) -> Option<&'a Signature> {
    signatures.max_by_key(|signature| signature.created().map(|time| time.as_secs()))
}

fn expiry(key: &impl KeyDetails, binding: &Signature) -> Option<Problem> {
    ended(key.created_at().as_secs(), binding.key_expiration_time()?.as_secs()?).map(Problem::Expired)
}

/// When a lifetime ended, if it has. Both numbers are seconds.
pub fn ended(start: u32, lifetime: u32) -> Option<DateTime<Utc>> {
    DateTime::from_timestamp(i64::from(start) + i64::from(lifetime), 0).filter(|end| *end <= Utc::now())
}
