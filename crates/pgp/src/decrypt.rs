//! Opening a message: its armour, encryption and compression, down to the data.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use longshore_model::{Error, ReaderPgp, Result, Secret};
use pgp::composed::{DecryptionOptions, Edata, Message};
use pgp::packet::Decompressor;
use pgp::types::Seipdv1ReadMode;

use crate::certificate::{self, Key, invalid};
use crate::detect::{is_armored, is_clear_signed, is_pgp, without_blanks};
use crate::layer::{Inflated, Progress, Unarmored};
use crate::plaintext::{Plaintext, damaged};
use crate::private_key::PrivateKey;
use crate::session_key::{self, bad_file, wrong_passphrase};

const HEAD_BYTES: u64 = 512;
const MAX_COMPRESSION_LAYERS: usize = 3;
const NESTED: &str =
    "is encrypted twice, or has PGP messages nested too deep; ask the sender for one `gpg --sign --encrypt`";

/// A reader's `pgp`, with its keys parsed. One serves all the files of a run.
pub struct Decryptor {
    keys: Vec<PrivateKey>,
    passphrases: Vec<Secret>,
    signers: Arc<[Key]>,
    /// Whether it opens a message that was the data of another.
    is_inner: bool,
}

impl Decryptor {
    pub fn new(pgp: &ReaderPgp) -> Result<Self> {
        let mut keys = Vec::new();
        for text in pgp.private_keys() {
            keys.extend(PrivateKey::parse(text, "reader")?);
        }
        let mut signers = Vec::new();
        for text in pgp.signed_by.iter().flat_map(|texts| texts.iter()) {
            signers.extend(certificate::parse_public(text, "reader.pgp.signedBy")?.into_iter().flatten());
        }
        if keys.is_empty() && signers.is_empty() && pgp.passphrases().is_empty() {
            return Err(invalid("reader.pgp", "needs a `privateKey`, a `passphrase` or `signedBy`"));
        }
        Ok(Self { keys, passphrases: pgp.passphrases().to_vec(), signers: signers.into(), is_inner: false })
    }

    /// `file` is the name for messages. An error of `input` comes back as it is, and any other wraps an [`Error`].
    pub fn open<'a>(&self, file: &str, input: impl Read + Send + 'a) -> io::Result<Plaintext<'a>> {
        let refusal = |problem: &str| io::Error::other(bad_file(format!("{file} {problem}")));
        let mut plain = self.open_one(file, input)?;
        let mut is_signed = plain.is_signed();
        if is_pgp(plain.peek(HEAD_BYTES)?) {
            // `gpg --sign`, and then `gpg --encrypt` on its output. The inner message is whole only once the outer is.
            let signers = if is_signed { Arc::default() } else { self.signers.clone() };
            let inner = Self { keys: Vec::new(), passphrases: Vec::new(), signers, is_inner: true };
            plain = inner.open_one(file, plain)?;
            is_signed |= plain.is_signed();
            if is_pgp(plain.peek(HEAD_BYTES)?) {
                return Err(refusal(NESTED));
            }
        }
        if !self.signers.is_empty() && !is_signed {
            return Err(refusal("is not signed, which `reader.pgp.signedBy` demands"));
        }
        Ok(plain)
    }

    /// Its signature is checked only if it has one.
    fn open_one<'a>(&self, file: &str, mut input: impl Read + Send + 'a) -> io::Result<Plaintext<'a>> {
        let mut head = Vec::new();
        input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let progress = Progress::default();
        match self.open_message(head, input, &progress) {
            Ok((message, by_passphrase)) => {
                let signers = if message.is_signed() { self.signers.clone() } else { Arc::default() };
                Ok(Plaintext::new(file, message, by_passphrase, signers, progress))
            }
            Err(error) => Err(progress.explain(file, error)),
        }
    }

    /// Also says whether the passphrase alone opened it.
    fn open_message<'a>(
        &self,
        head: Vec<u8>,
        rest: impl Read + Send + 'a,
        progress: &Progress,
    ) -> Result<(Message<'a>, bool)> {
        let mut message = parse(head, rest, progress)?;
        let mut by_passphrase = false;
        if let Message::Encrypted { esk, edata, .. } = &mut message {
            if self.is_inner {
                return Err(bad_file(NESTED.to_owned()));
            }
            if matches!(edata, Edata::SymEncryptedData { .. }) {
                let problem = "is encrypted with no integrity check, so a change to it would go unseen; ask the \
                               sender to turn on modification detection (MDC)";
                return Err(bad_file(problem.to_owned()));
            }
            let (key, is_derived) = session_key::find(esk, &self.keys, &self.passphrases)?;
            by_passphrase = is_derived;
            // Streaming gives out data before it is authenticated. That is safe because nothing commits until the end.
            let options =
                DecryptionOptions::new().enable_gnupg_aead().set_seipdv1_read_mode(Seipdv1ReadMode::Streaming);
            edata.decrypt_with_options(&key, options).map_err(damaged)?;
            message = Message::from_bytes(progress.layer(message)).map_err(|error| unreadable(error, by_passphrase))?;
        } else if !self.keys.is_empty() || !self.passphrases.is_empty() {
            return Err(bad_file("is not encrypted, as `reader.pgp` says that it should be".to_owned()));
        }
        for _ in 0..MAX_COMPRESSION_LAYERS {
            message = decompress(message, progress).map_err(|error| unreadable(error, by_passphrase))?;
        }
        if !message.literal_data_header().is_ok_and(|header| header.is_some()) {
            return Err(unreadable("it has more layers than a PGP message should", by_passphrase));
        }
        Ok((message, by_passphrase))
    }
}

fn parse<'a>(head: Vec<u8>, rest: impl Read + Send + 'a, progress: &Progress) -> Result<Message<'a>> {
    if !is_pgp(&head) {
        return Err(bad_file("is not a PGP file, as `reader.pgp` says that it should be".to_owned()));
    }
    if is_clear_signed(&head) {
        let problem = "is clear-signed, which changes its lines; ask the sender for `gpg --sign`, not `--clearsign`";
        return Err(bad_file(problem.to_owned()));
    }
    let bytes = if is_armored(&head) {
        let text = progress.input(Cursor::new(without_blanks(&head).to_vec()).chain(rest));
        progress.layer(Unarmored::new(text))
    } else {
        progress.input(Cursor::new(head).chain(rest))
    };
    Message::from_bytes(bytes).map_err(damaged)
}

fn decompress<'a>(message: Message<'a>, progress: &Progress) -> pgp::errors::Result<Message<'a>> {
    if !message.is_compressed() {
        // A signature may stand outside the compression.
        return message.decompress();
    }
    let inflated = Inflated(Decompressor::from_reader(progress.layer(message))?);
    Message::from_bytes(progress.layer(inflated))
}

/// A wrong passphrase shows only as nonsense after decrypting.
pub(crate) fn unreadable(cause: impl std::fmt::Display, by_passphrase: bool) -> Error {
    if by_passphrase { wrong_passphrase() } else { damaged(cause) }
}
