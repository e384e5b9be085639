//! Binary columns in a format that holds only text. They are spelled as PostgreSQL spells them: `\x00ff`.

use std::io;
use std::sync::Arc;

use longshore_records::{Detail, Encoder, Gathered, Refusal, Value};

use super::{OutputColumn, OutputFormat, Parts, Sink};

/// `format` itself, if none of the columns is binary.
pub fn with_hex(format: Box<dyn OutputFormat>, columns: &[OutputColumn]) -> Box<dyn OutputFormat> {
    let binary = columns.iter().filter(|column| column.field.detail == Detail::Binary);
    let positions: Arc<[usize]> = binary.map(|column| column.position).collect();
    if positions.is_empty() { format } else { Box::new(Hex { inner: format, positions }) }
}

struct Hex<T> {
    inner: T,
    positions: Arc<[usize]>,
}

impl OutputFormat for Hex<Box<dyn OutputFormat>> {
    fn encoder(&self) -> Box<dyn Encoder> {
        Box::new(Hex { inner: self.inner.encoder(), positions: self.positions.clone() })
    }

    fn held_bytes(&self) -> usize {
        self.inner.held_bytes()
    }

    fn is_streamed(&self) -> bool {
        self.inner.is_streamed()
    }

    fn write(&self, parts: Parts<'_>, out: &mut dyn Sink) -> io::Result<()> {
        self.inner.write(parts, out)
    }
}

impl Encoder for Hex<Box<dyn Encoder>> {
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
        let spell = |&at: &usize| match row[at] {
            Value::Bytes(bytes) => Some((at, format!("\\x{}", hex::encode(bytes)))),
            _ => None,
        };
        let texts: Vec<_> = self.positions.iter().filter_map(spell).collect();
        let mut row = row.to_vec();
        for (at, text) in &texts {
            row[*at] = Value::Text(text);
        }
        self.inner.encode(&row, out)
    }

    fn finish(&mut self) -> Option<Gathered> {
        self.inner.finish()
    }
}
