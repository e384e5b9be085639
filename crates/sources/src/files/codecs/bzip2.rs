use std::io;

use bzip2::bufread::BzDecoder;
use longshore_model::Compression;

use super::members::Members;
use super::{Codec, Decoder, Input, Layer, Profile};

pub struct Bzip2;

impl Codec for Bzip2 {
    fn profile(&self) -> Profile {
        Profile {
            description: "a bzip2 file",
            compression: Some(Compression::Bzip2),
            magic: b"BZh",
            suffixes: &[".bz2", ".tbz2"],
            working_set: 8 << 20,
        }
    }

    fn recognises(&self, head: &[u8]) -> bool {
        let [b'B', b'Z', b'h', b'1'..=b'9', block @ ..] = head else { return false };
        block.starts_with(b"1AY&SY") || block.starts_with(b"\x17rE8P\x90")
    }

    fn decode<'a>(&self, input: Input<'a>, _: &Layer<'_>) -> io::Result<Decoder<'a>> {
        let member = Some(BzDecoder::new(input));
        Ok(Box::new(Members { member, first_byte: b'B', open: BzDecoder::new, close: BzDecoder::into_inner }))
    }
}
