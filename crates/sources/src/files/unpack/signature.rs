//! Tells how a file is packed from its first bytes. Each signature is long enough that no text starts with it.

use std::fmt;

use longshore_formats::{SEEKING_FORMATS, SeekingFormat};

use crate::files::codecs::{CODECS, Codec, Profile};

/// A tar's header, the longest thing looked at.
pub const HEAD_BYTES: usize = super::tar::BLOCK;

/// Every codec's signature is complete within so many bytes.
const SIGNATURE_BYTES: usize = 10;

#[derive(Clone, Copy)]
pub enum Packing {
    Plain,
    Encoded(&'static dyn Codec),
    Zip,
    Tar,
    Seeking(&'static dyn SeekingFormat),
    /// A format that is not read, and would turn into nonsense as text.
    Foreign(&'static str),
}

const FOREIGN: &[(&[u8], &str)] = &[
    (b"Rar!\x1a\x07", "a RAR archive"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive"),
    (b"\x1f\x9d\x90", "a Unix compress (.Z) file"),
    (b"\x04\x22\x4d\x18", "an LZ4 file"),
    (b"%PDF-1.", "a PDF document"),
];

impl Packing {
    /// `head` is the first [`HEAD_BYTES`] of the file, or all of it.
    pub fn of(head: &[u8], name: &str) -> Self {
        if head.is_empty() {
            Self::Plain
        } else if super::tar::is_header(head) {
            Self::Tar
        } else if let Some(codec) = CODECS.iter().find(|codec| codec.recognises(head)) {
            Self::Encoded(*codec)
        } else if let [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..] = head {
            Self::Zip
        } else if let Some(format) = SEEKING_FORMATS.iter().find(|format| format.recognises(head)) {
            Self::Seeking(*format)
        } else if let Some((_, what)) = FOREIGN.iter().find(|(signature, _)| head.starts_with(signature)) {
            Self::Foreign(what)
        } else {
            Self::of_stump(head, name)
        }
    }

    /// A file that ends inside its signature is known by its name, so that it fails as cut and is not read as text.
    fn of_stump(head: &[u8], name: &str) -> Self {
        if head.len() == HEAD_BYTES && head.iter().any(|&byte| byte != 0) {
            return Self::Plain;
        }
        let name = name.to_lowercase();
        let is_named = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let is_stump_of = |codec: &&&dyn Codec| {
            let Profile { magic, suffixes, .. } = codec.profile();
            is_named(suffixes) && head.len() < SIGNATURE_BYTES && head.iter().zip(magic).all(|(a, b)| a == b)
        };
        let is_named_tar = is_named(&[".tar", ".tgz", ".tbz2"])
            || name.rsplit_once('.').is_some_and(|(stem, _)| stem.ends_with(".tar"));
        if let Some(codec) = CODECS.iter().find(is_stump_of) {
            Self::Encoded(*codec)
        } else if is_named(&[".zip"]) && b"PK\x03".starts_with(head) {
            Self::Zip
        } else if is_named_tar && !head.contains(&b'\n') {
            Self::Tar
        } else {
            Self::Plain
        }
    }
}

impl fmt::Display for Packing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Plain => "not compressed",
            Self::Encoded(codec) => codec.profile().description,
            Self::Zip => "a zip archive",
            Self::Tar => "a tar archive",
            Self::Seeking(format) => format.description(),
            Self::Foreign(what) => what,
        })
    }
}
