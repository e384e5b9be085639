//! Turns UTF-8 into the writer's `encoding`, refusing whatever would not read back the same.

use encoding_rs::{DecoderResult, EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

#[derive(Clone)]
pub struct Charset {
    encoding: &'static Encoding,
    read_back: Vec<u8>,
}

impl Charset {
    pub fn new(encoding: &'static Encoding) -> Self {
        Self { encoding, read_back: Vec::new() }
    }

    pub fn name(&self) -> &'static str {
        self.encoding.name()
    }

    pub fn is_utf8(&self) -> bool {
        self.encoding == UTF_8
    }

    /// What a file starts with. Spreadsheets know UTF-16 only by its byte order mark.
    pub fn mark(&self) -> &'static [u8] {
        match self.encoding {
            encoding if encoding == UTF_16LE => b"\xff\xfe",
            encoding if encoding == UTF_16BE => b"\xfe\xff",
            _ => b"",
        }
    }

    /// Appends `text`, and says whether all of it survived.
    pub fn write(&mut self, text: &str, out: &mut Vec<u8>) -> bool {
        // encoding_rs has no UTF-16 encoder: it would write UTF-8.
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let bytes = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            out.extend(text.encode_utf16().flat_map(bytes));
            return true;
        }
        if text.is_ascii() && self.encoding.is_ascii_compatible() {
            out.extend_from_slice(text.as_bytes());
            return true;
        }
        let (mut encoder, start) = (self.encoding.new_encoder(), out.len());
        let Some(room) = encoder.max_buffer_length_from_utf8_without_replacement(text.len()) else { return false };
        out.resize(start + room, 0);
        let (outcome, _, written) = encoder.encode_from_utf8_without_replacement(text, &mut out[start..], true);
        out.truncate(start + written);
        outcome == EncoderResult::InputEmpty && self.reads_back(&out[start..], text)
    }

    /// Some encoders put a look-alike in a character's place, as Shift_JIS does `\` for `¥`.
    fn reads_back(&mut self, bytes: &[u8], text: &str) -> bool {
        self.read_back.resize(self.read_back.len().max(text.len() + 8), 0);
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let (outcome, _, written) = decoder.decode_to_utf8_without_replacement(bytes, &mut self.read_back, true);
        outcome == DecoderResult::InputEmpty && self.read_back[..written] == *text.as_bytes()
    }

    /// The first character of `text` that does not survive.
    pub fn first_lost(&mut self, text: &str) -> Option<char> {
        let mut out = Vec::new();
        text.chars().find(|character| !self.write(character.encode_utf8(&mut [0; 4]), &mut out))
    }
}
