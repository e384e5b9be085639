use std::io;

use super::{Codec, Decoder, Input, Layer, Profile, refusal};

pub struct Pgp;

impl Codec for Pgp {
    fn profile(&self) -> Profile {
        Profile {
            description: "a PGP message",
            compression: None,
            magic: b"-----BEGIN PGP",
            suffixes: &[".pgp", ".gpg", ".asc"],
            // A chunk of OCB, and bzip2 inside it.
            working_set: 8 << 20,
        }
    }

    fn recognises(&self, head: &[u8]) -> bool {
        longshore_pgp::is_pgp(head)
    }

    fn decode<'a>(&self, input: Input<'a>, layer: &Layer<'_>) -> io::Result<Decoder<'a>> {
        let name = layer.name;
        match layer.decryptor {
            Some(decryptor) => Ok(Box::new(decryptor.open(name, input)?)),
            None => Err(refusal(format!(
                "{name} is a PGP message; give its keys in `reader.pgp`, which opens a file's outermost layer only"
            ))),
        }
    }
}
