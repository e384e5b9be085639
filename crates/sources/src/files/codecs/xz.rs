use std::io;

use lzma_rust2::XzReader;

use super::{Codec, Decoder, Input, Layer, Profile};

/// Enough for the dictionary of `xz -9`.
const MAX_MEMORY_KIB: u32 = 65 << 10;

pub struct Xz;

impl Codec for Xz {
    fn profile(&self) -> Profile {
        Profile {
            description: "an xz file",
            compression: None,
            magic: b"\xfd7zXZ\0",
            suffixes: &[".xz", ".txz"],
            working_set: 8 << 20,
        }
    }

    fn decode<'a>(&self, input: Input<'a>, _: &Layer<'_>) -> io::Result<Decoder<'a>> {
        Ok(Box::new(XzReader::new_mem_limit(input, true, MAX_MEMORY_KIB)))
    }
}

#[cfg(test)]
pub fn pack(bytes: &[u8]) -> Vec<u8> {
    let mut writer = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    io::Write::write_all(&mut writer, bytes).unwrap();
    writer.finish().unwrap()
}
