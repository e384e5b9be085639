//! Codecs: the layers around a file's bytes, each known by its signature.
//!
//! A decoder reads its input to the end, so that nothing after its first member is lost. It runs on the file's own
//! thread, and may block. An error that wraps a [`longshore_model::Error`] is reported as it is, and any other as damage.

mod bzip2;
mod gzip;
mod pgp;
pub mod xz;
mod zstd;

use std::io::{self, BufRead, Read};

use longshore_model::{Compression, ErrorCode};
use longshore_pgp::Decryptor;

pub use self::pgp::Pgp;

pub static CODECS: &[&dyn Codec] = &[&gzip::Gzip, &bzip2::Bzip2, &zstd::Zstd, &xz::Xz, &Pgp];

pub type Input<'a> = Box<dyn BufRead + Send + 'a>;
pub type Decoder<'a> = Box<dyn Read + Send + 'a>;

pub trait Codec: Sync {
    fn profile(&self) -> Profile;

    /// Whether a file that starts with these bytes has this layer. No text may be taken for one.
    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(self.profile().magic)
    }

    fn decode<'a>(&self, input: Input<'a>, layer: &Layer<'_>) -> io::Result<Decoder<'a>>;
}

pub struct Profile {
    /// Ends a sentence such as "the file is …".
    pub description: &'static str,
    /// The value of `compress` that expects it, if it has one.
    pub compression: Option<Compression>,
    pub magic: &'static [u8],
    pub suffixes: &'static [&'static str],
    /// The memory that a decoder usually holds, if that is megabytes.
    pub working_set: usize,
}

/// The file or entry that is being decoded.
pub struct Layer<'a> {
    pub name: &'a str,
    /// The input's first bytes.
    pub head: &'a [u8],
    /// The reader's `pgp`, for the layer that it is to open.
    pub decryptor: Option<&'a Decryptor>,
}

/// Says why a file is bad, in a form that passes through decoders.
pub fn refusal(message: String) -> io::Error {
    io::Error::other(ErrorCode::BadFile.because(message))
}
