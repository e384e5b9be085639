use std::io;

use flate2::bufread::GzDecoder;
use longshore_model::Compression;

use super::members::Members;
use super::{Codec, Decoder, Input, Layer, Profile};

pub struct Gzip;

impl Codec for Gzip {
    fn profile(&self) -> Profile {
        Profile {
            description: "a gzip file",
            compression: Some(Compression::Gzip),
            magic: b"\x1f\x8b\x08",
            suffixes: &[".gz", ".tgz"],
            working_set: 0,
        }
    }

    fn decode<'a>(&self, input: Input<'a>, _: &Layer<'_>) -> io::Result<Decoder<'a>> {
        let member = Some(GzDecoder::new(input));
        Ok(Box::new(Members { member, first_byte: 0x1f, open: GzDecoder::new, close: GzDecoder::into_inner }))
    }
}
