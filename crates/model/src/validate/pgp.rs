use super::Findings;
use crate::{Job, ReaderPgp, Secret, Strings, Violation, Writer, WriterPgp};

const NO_RECIPIENTS: &str = "is required, or else a `passphrase` alone";

impl Job {
    /// The secrets that the job can't do without. An exported job has none, so this is asked only once the stored
    /// ones have been added.
    pub fn secret_violations(&self) -> Vec<Violation> {
        let mut found = Findings::default();
        let has_no_key = self.reader.pgp.as_ref().is_some_and(|pgp| *pgp == ReaderPgp::default());
        found.refuse_if(has_no_key, "/reader/pgp", "needs a `privateKey`, a `passphrase` or `signedBy`");
        if let Writer::File(writer) = &self.writer
            && let Some(WriterPgp { recipients: None, private_key: None, passphrase: None, .. }) = writer.pgp
        {
            found.refuse("/writer/pgp/recipients", NO_RECIPIENTS);
        }
        found.0
    }
}

impl ReaderPgp {
    pub(super) fn violations(&self) -> Vec<Violation> {
        let mut found = Findings::default();
        let has_key = !self.private_keys().is_empty();
        found.refuse_if(self.private_key.is_some() && !has_key, "/privateKey", "can't be an empty list");
        self.private_keys().iter().for_each(|key| check_private_key(key, &mut found));
        let is_idle = self.passphrases().len() > 1 && !has_key;
        found.refuse_if(is_idle, "/passphrase", "can be a list only with `privateKey`");
        check_public_keys("/signedBy", self.signed_by.as_ref(), &mut found);
        found.0
    }
}

impl WriterPgp {
    pub(super) fn violations(&self) -> Vec<Violation> {
        let mut found = Findings::default();
        let is_to_passphrase = self.passphrase.is_some() && self.private_key.is_none();
        match self.recipients {
            None => found.refuse_if(self.private_key.is_some(), "/recipients", NO_RECIPIENTS),
            Some(_) => found.refuse_if(is_to_passphrase, "/passphrase", "unlocks `privateKey`, which is not set"),
        }
        let is_blank = self.passphrase.as_ref().is_some_and(|passphrase| passphrase.expose().is_empty());
        found.refuse_if(is_to_passphrase && is_blank, "/passphrase", "can't be empty");
        self.private_key.iter().for_each(|key| check_private_key(key, &mut found));
        check_public_keys("/recipients", self.recipients.as_ref(), &mut found);
        found.0
    }
}

const PRIVATE_KEY: &str = "-----BEGIN PGP PRIVATE KEY BLOCK-----";
const PUBLIC_KEY: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";

fn check_private_key(key: &Secret, found: &mut Findings) {
    let detail = "must be a private key's own text, as `gpg --armor --export-secret-keys` prints it";
    found.refuse_if(!key.expose().contains(PRIVATE_KEY), "/privateKey", detail);
}

/// Public keys are stored and shown in the clear, so a private one must not get in by mistake.
fn check_public_keys(pointer: &str, keys: Option<&Strings>, found: &mut Findings) {
    let Some(keys) = keys else { return };
    found.refuse_if(keys.is_empty(), pointer, "can't be an empty list");
    if keys.iter().any(|key| key.contains(PRIVATE_KEY)) {
        found.refuse(pointer, "holds a private key; give it what `gpg --armor --export` prints");
    } else if !keys.iter().all(|key| key.contains(PUBLIC_KEY)) {
        found.refuse(pointer, "must be a public key's own text, as `gpg --armor --export` prints it");
    }
}
