//! Encrypting, and perhaps signing, one output.
//!
//! It uses AES-256 with a modification detection code, which every PGP program of the last twenty years reads.

use std::io::{self, BufWriter, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use longshore_model::{ErrorCode, Result, Secret, WriterPgp};
use pgp::composed::{ArmorOptions, EncryptionSeipdV1, MessageBuilder};
use pgp::crypto::sym::SymmetricKeyAlgorithm;
use pgp::types::{Password, StringToKey};
use rand08::rngs::OsRng;

use crate::certificate::{self, Key, KeyPacket, invalid, unsupported};
use crate::private_key::{PrivateKey, SecretPacket};

const BUFFER_BYTES: usize = 256 << 10;
const RECIPIENTS: &str = "writer.pgp.recipients";

/// A writer's `pgp`, with its keys checked and unlocked.
pub struct Encryptor {
    recipients: Vec<Key>,
    /// With no recipients, the passphrase that the file is encrypted to.
    passphrase: Option<Secret>,
    signer: Option<SecretPacket>,
    is_armored: bool,
}

impl Encryptor {
    pub fn new(pgp: &WriterPgp, is_armored: bool) -> Result<Self> {
        let mut recipients = Vec::new();
        for text in pgp.recipients.iter().flat_map(|texts| texts.iter()) {
            for keys in certificate::parse_public(text, RECIPIENTS)? {
                recipients.push(encryption_key(keys)?);
            }
        }
        let passphrase = pgp.passphrase.clone().filter(|_| pgp.private_key.is_none());
        if recipients.is_empty() && passphrase.is_none() {
            return Err(invalid(RECIPIENTS, "is required, or else a `passphrase` alone"));
        }
        let signer = pgp.private_key.as_ref().map(|text| signing_key(text, pgp.passphrase.as_slice())).transpose()?;
        let encryptor = Self { recipients, passphrase, signer, is_armored };
        // A curve that the library lacks shows only when it is used.
        encryptor.builder(io::empty()).map_err(|error| invalid(RECIPIENTS, format_args!("can't be used: {error}")))?;
        Ok(encryptor)
    }

    /// Encrypts to `out` whatever `produce` writes. An error of either comes back as it is.
    ///
    /// The library pulls its input, so it runs on a second thread, behind a pipe.
    pub fn encrypt(
        &self,
        out: &mut (dyn Write + Send),
        produce: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> io::Result<()> {
        let (plain, pipe) = io::pipe()?;
        let is_whole = AtomicBool::new(false);
        let plain = plain.chain(End { is_whole: &is_whole });
        thread::scope(|scope| {
            // Owned by this closure, so that a panic in `produce` closes it and the scope can end.
            let mut pipe = pipe;
            let encrypting =
                thread::Builder::new().name("pgp".to_owned()).spawn_scoped(scope, || self.copy(plain, out))?;
            let produced = produce(&mut pipe);
            is_whole.store(produced.is_ok(), Ordering::Release);
            drop(pipe);
            let encrypted = encrypting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            match produced {
                // If encrypting failed, all that `produce` saw was a broken pipe.
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
                produced => encrypted.and(produced),
            }
        })
    }

    fn copy(&self, plain: impl Read, out: &mut (dyn Write + Send)) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        let outcome = self.builder(plain).and_then(|builder| match self.is_armored {
            true => builder.to_armored_writer(OsRng, ArmorOptions::default(), &mut out),
            false => builder.to_writer(OsRng, &mut out),
        });
        outcome.map_err(|error| match error {
            pgp::errors::Error::IO { source, .. } => source,
            other => io::Error::other(ErrorCode::InvalidConfig.because(format!("`writer.pgp` failed: {other}"))),
        })?;
        out.flush()
    }

    fn builder<R: Read>(&self, plain: R) -> pgp::errors::Result<MessageBuilder<'_, R, EncryptionSeipdV1>> {
        let mut builder = MessageBuilder::from_reader("", plain).seipd_v1(OsRng, SymmetricKeyAlgorithm::AES256);
        for recipient in &self.recipients {
            match &recipient.packet {
                KeyPacket::Primary(key) => builder.encrypt_to_key(OsRng, key)?,
                KeyPacket::Sub(key) => builder.encrypt_to_key(OsRng, key)?,
            };
        }
        if let Some(passphrase) = &self.passphrase {
            builder.encrypt_with_password(StringToKey::new_default(OsRng), &passphrase.expose().into())?;
        }
        if let Some(key) = self.signer.as_ref().map(SecretPacket::for_signing) {
            builder.sign(key, Password::empty(), key.hash_alg());
        }
        Ok(builder)
    }
}

/// Follows the plain bytes, so that a part of them is never sealed and signed as if it were the whole.
struct End<'a> {
    is_whole: &'a AtomicBool,
}

impl Read for End<'_> {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        if self.is_whole.load(Ordering::Acquire) { Ok(0) } else { Err(io::ErrorKind::BrokenPipe.into()) }
    }
}

/// The newest of one certificate's keys that can be encrypted to.
fn encryption_key(mut keys: Vec<Key>) -> Result<Key> {
    let id = keys[0].id();
    let primary_problem = keys[0].problem;
    keys.retain(Key::can_encrypt);
    let lacking = |key: &Key| unsupported(key.details().algorithm());
    let best = keys.into_iter().max_by_key(|key| (key.problem.is_none(), lacking(key).is_none(), created(key)));
    let problem = match (primary_problem, best) {
        (Some(problem), _) => problem.to_string(),
        (None, None) => "is only for signing".to_owned(),
        (None, Some(key)) => match (key.problem, lacking(&key)) {
            (None, None) => return Ok(key),
            (Some(problem), _) => format!("has an encryption subkey that {problem}"),
            (None, Some(algorithm)) => format!("encrypts with {algorithm}, an algorithm that Longshore lacks"),
        },
    };
    Err(invalid(RECIPIENTS, format_args!("has the key {id}, which {problem}; ask its owner for another")))
}

fn signing_key(text: &Secret, passphrases: &[Secret]) -> Result<SecretPacket> {
    const JOB_KEY: &str = "writer.pgp.privateKey";
    let keys = PrivateKey::parse(text, "writer")?;
    let signers = keys.iter().filter(|key| key.public.can_sign());
    let best = signers.max_by_key(|key| (key.public.problem.is_none(), created(&key.public)));
    let best = best.ok_or_else(|| invalid(JOB_KEY, "has no key that can sign"))?;
    if let Some(problem) = best.public.problem {
        return Err(invalid(JOB_KEY, format_args!("has the key {}, which {problem}", best.public.id())));
    }
    best.unlock(passphrases, "writer").cloned()
}

fn created(key: &Key) -> u32 {
    key.details().created_at().as_secs()
}
