use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;
use longshore_model::Compression;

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
        Ok(Box::new(Members { member: Some(GzDecoder::new(input)) }))
    }
}

/// Members one after another, with the zeros that tapes and block devices pad them with.
struct Members<'a> {
    member: Option<GzDecoder<Input<'a>>>,
}

impl Read for Members<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut member) = self.member.take() {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                self.member = Some(member);
                return Ok(count);
            }
            let mut input = member.into_inner();
            match skip_zeros(&mut input)? {
                Some(0x1f) => self.member = Some(GzDecoder::new(input)),
                Some(_) => return Err(io::Error::other("other bytes follow the compressed data")),
                None => {}
            }
        }
        Ok(0)
    }
}

/// Stops at the first other byte, and gives it.
fn skip_zeros(input: &mut Input<'_>) -> io::Result<Option<u8>> {
    loop {
        let bytes = input.fill_buf()?;
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        let next = bytes.get(zeros).copied();
        input.consume(zeros);
        if next.is_some() || zeros == 0 {
            return Ok(next);
        }
    }
}
