//! The format of a plain copy, whose batches hold a file's own bytes.

use std::io;

use longshore_records::{Encoder, Refusal, Value};

use super::{OutputFormat, Parts, Sink};

pub struct Verbatim;

impl OutputFormat for Verbatim {
    fn encoder(&self) -> Box<dyn Encoder> {
        Box::new(Self)
    }

    fn write(&self, parts: Parts<'_>, out: &mut dyn Sink) -> io::Result<()> {
        for part in parts {
            out.send(part?.bytes)?;
        }
        Ok(())
    }
}

impl Encoder for Verbatim {
    fn encode(&mut self, _row: &[Value<'_>], _out: &mut Vec<u8>) -> Result<(), Refusal> {
        Err(Refusal { column: None, reason: "a plain copy takes no records".to_owned() })
    }
}
