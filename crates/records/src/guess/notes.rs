//! What a guess doubts.

use longshore_model::{GuessNote, Reader, RecordText};

use super::kinds::is_typed;
use super::splitting::Row;
use super::table::Table;
use crate::value::quote;
use crate::{BlockSize, Cutter, Encoder, Format, Refusal, Value};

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

    pub fn into_list(self) -> Vec<GuessNote> {
        self.0
    }

    /// Notes the rows at the table's edges that nothing shows to be what they were taken for.
    pub fn doubt_table(&mut self, table: &Table<'_>, width: usize) {
        let has_typed = |row: &Row| row.filled().any(is_typed);
        let is_all_text = !table.data.iter().take(200).any(|row| has_typed(row));
        match (table.header, table.data.first()) {
            (Some(header), _) if is_all_text => {
                self.add("skipHeader", format!("{} is taken for a header, but may be a record", quote(&header.text)));
            }
            (None, Some(first)) if is_all_text || !has_typed(first) => {
                self.add("skipHeader", format!("{} is taken for a record, but may be a header", quote(&first.text)));
            }
            _ => {}
        }
        let may_be_record = |row: &&Row| row.fields.len() == width && row.filled().count() > 1 && has_typed(row);
        if let Some(title) = table.titles.iter().find(may_be_record) {
            self.add("skipLines", format!("{} is dropped as a title, but may be a record", quote(&title.text)));
        }
        if let [others @ .., last] = &table.data[..]
            && others.len() >= 2
            && last.fields.len() == width
            && stands_out(last, others)
        {
            let message = format!("the last record, {}, is unlike the others, and may be a footer", quote(&last.text));
            self.add("skipFooter", message);
        }
    }

    /// Reads the sample as a run would, and notes the first thing that goes wrong.
    pub fn try_out(&mut self, reader: &Reader, text: &str) {
        let Ok(format) = Format::new(reader, "guess") else { return };
        let mut cutter = Cutter::new(&format, "the sample", 0, BlockSize::default());
        if let Err(error) = cutter.push(text.as_bytes()).and_then(|()| cutter.finish()) {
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

/// Whether the last row starts with a label where the others have a number, or with nothing where they have something.
fn stands_out(last: &Row, others: &[&Row]) -> bool {
    let mut fields = others.iter().rev().take(200).map(|row| row.fields[0].trim());
    match last.fields[0].trim() {
        "" => fields.all(|field| !field.is_empty()),
        own => !is_typed(own) && fields.all(is_typed),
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
