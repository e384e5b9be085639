//! `reconcile.checksum`: a file's MD5 or SHA-256, held against the one that its sender puts beside it.

use aws_lc_rs::digest;
use longshore_model::{Checksum, ErrorCode, Result};
use longshore_remote::Remote;
use md5::{Digest, Md5};

use super::reconcile::SMALL_FILE_BYTES;

/// A file's checksum as it is read, beside what its sender declares.
pub(super) struct Verifier {
    hasher: Hasher,
    declared: Vec<String>,
    checksum_path: String,
}

enum Hasher {
    Md5(Md5),
    Sha256(Box<digest::Context>),
}

impl Verifier {
    pub async fn open(remote: &Remote, path: &str, checksum: Checksum) -> Result<Self> {
        let checksum_path = format!("{path}{}", checksum.suffix());
        let refusal =
            |problem| ErrorCode::Reconcile.because(format!("{checksum_path} {problem} (`reconcile.checksum`)"));
        let bytes = remote.read_small(&checksum_path, SMALL_FILE_BYTES).await?.ok_or_else(|| refusal("is missing"))?;
        let (hasher, digits) = match checksum {
            Checksum::Md5 => (Hasher::Md5(Md5::new()), 32),
            Checksum::Sha256 => (Hasher::Sha256(Box::new(digest::Context::new(&digest::SHA256))), 64),
        };
        // Tools put the sum before the name, after it or on a line of its own.
        let text = encoding_rs::UTF_8.decode(&bytes).0.to_lowercase();
        let words = text.split(|character: char| !character.is_ascii_hexdigit());
        let declared: Vec<String> = words.filter(|word| word.len() == digits).map(str::to_owned).collect();
        if declared.is_empty() {
            return Err(refusal("holds no checksum of the right length"));
        }
        Ok(Self { hasher, declared, checksum_path })
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.hasher {
            Hasher::Md5(hasher) => hasher.update(bytes),
            Hasher::Sha256(hasher) => hasher.update(bytes),
        }
    }

    pub fn check(self, path: &str) -> Result<()> {
        let actual = match self.hasher {
            Hasher::Md5(hasher) => hex::encode(hasher.finalize()),
            Hasher::Sha256(hasher) => hex::encode(hasher.finish()),
        };
        if self.declared.contains(&actual) {
            return Ok(());
        }
        let (declared, place) = (&self.declared[0], self.checksum_path);
        Err(ErrorCode::Reconcile
            .because(format!("{path} has the checksum {actual}, but {place} says {declared} (`reconcile.checksum`)")))
    }
}
