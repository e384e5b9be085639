//! What a guess doubts.

use longshore_model::{GuessNote, Reader, RecordText};
use longshore_records::{BlockSize, Encoder, Refusal, Value, quote};

use crate::{Format, InputFormat};

/// The keys that a dirty record's reason may name, each with its place in a reader.
const KEYS_IN_REASONS: [&str; 10] = [
    "encoding",
    "fieldDelimiter",
    "skipHeader",
    "skipLines",
    "skipFooter",
    "footerPattern",
    "allowExtraFields",
    "allowMissingFields",
    "csvReaderConfig.useTextQualifier",
    "csvReaderConfig.recordDelimiter",
];

#[derive(Default)]
pub(super) struct Notes(Vec<GuessNote>);

impl Notes {
    pub fn add(&mut self, key: &str, message: impl Into<String>) {
        self.0.push(GuessNote { key: key.to_owned(), message: message.into() });
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|note| note.key == key)
    }

    /// Takes back the notes on keys that end so.
    pub fn withdraw(&mut self, ending: &str) {
        self.0.retain(|note| !note.key.ends_with(ending));
    }

    pub fn into_list(self) -> Vec<GuessNote> {
        self.0
    }

    /// Reads the sample as a run would, and notes the first thing that goes wrong.
    pub fn try_out(&mut self, input: &dyn InputFormat, reader: &Reader, sample: &[u8]) {
        let Ok(format) = Format::new(reader, "guess") else { return };
        let mut cutter = input.cutter(&format, "the sample", BlockSize::default());
        if let Err(error) = cutter.push(sample).and_then(|()| cutter.finish()) {
            return self.add(key_in(&error.message), RecordText::Shown.apply(&error.message));
        }
        let mut dirty = std::iter::from_fn(|| cutter.pop()).flat_map(|block| block.convert(&mut Discard).dirty);
        let Some(first) = dirty.next() else { return };
        let reason = first.reason.strip_prefix("the sample: ").unwrap_or(&first.reason);
        let mut names = reader.column.iter().enumerate().map(|(position, column)| Some(column.name_at(position)));
        let key = match names.position(|name| name == first.column) {
            Some(position) => format!("column.{position}.type"),
            None => key_in(reason).to_owned(),
        };
        let others = match dirty.count() {
            0 => String::new(),
            count => format!(", like {count} more in the sample"),
        };
        self.add(&key, format!("{} would be dirty{others}: {reason}", quote(&first.raw)));
    }
}

/// The first key that a message names.
fn key_in(message: &str) -> &'static str {
    let place = |key: &str| message.find(&format!("`{}`", key.rsplit('.').next().unwrap_or(key)));
    let named = KEYS_IN_REASONS.into_iter().filter_map(|key| Some((place(key)?, key)));
    named.min().map_or("column", |(_, key)| key)
}

struct Discard;

impl Encoder for Discard {
    fn encode(&mut self, _row: &[Value<'_>], _out: &mut Vec<u8>) -> Result<(), Refusal> {
        Ok(())
    }
}
