//! Finds the lines among a file's records that are no data: repeated headers, comments and a row of totals.
//!
//! Every record passes through here in order, so nearly all are cleared by the first and last byte of one field.

use std::collections::HashSet;

use longshore_records::header_key;

use super::hints::TOTAL_WORDS;
use super::names::NamedFields;
use crate::split::{CTRL_Z, Dialect, Record, Style};

/// Set for a first byte that tells nothing. The other bits stand for words.
const UNCLEAR: u32 = 1 << 31;

pub(crate) struct Lookout {
    /// The ways in which a header of this file may read.
    headers: Vec<NamedFields>,
    /// Every name in them.
    names: HashSet<String>,
    /// A field to look at besides the first, where no header names that one.
    other_field: Option<usize>,
    quote: Option<u8>,
    is_padded: bool,
    /// For each byte, the words that may start with it, and that may end with it.
    first_bytes: Box<[u32; 256]>,
    last_bytes: Box<[u32; 256]>,
}

pub(crate) enum Repeat {
    Header,
    /// A header with this name, which belongs in the field at this index, somewhere else.
    Reordered(String, usize),
}

impl Lookout {
    pub fn new(mut headers: Vec<NamedFields>, dialect: &Dialect) -> Self {
        headers.retain(|header| header.len() >= 2);
        let names: HashSet<String> = headers.iter().flatten().map(|(_, name)| name.clone()).collect();
        let mut first_bytes = Box::new([0; 256]);
        let mut last_bytes = Box::new([UNCLEAR; 256]);
        let mut words: Vec<&str> = names.iter().map(String::as_str).chain(TOTAL_WORDS).collect();
        words.sort_unstable();
        for (position, word) in words.iter().enumerate() {
            for spelling in [word.to_string(), word.to_uppercase()] {
                if let (Some(first), Some(last)) = (spelling.bytes().next(), spelling.bytes().last()) {
                    first_bytes[usize::from(first)] |= 1 << (position % 31);
                    last_bytes[usize::from(last)] |= 1 << (position % 31);
                }
            }
        }
        // Padding, and the colon after a label, hide the end of a word.
        for byte in (0..=b' ').chain([b':', "：".as_bytes()[2]]) {
            last_bytes[usize::from(byte)] = u32::MAX;
        }
        let prefixes = ["\u{feff}", dialect.delimiter(), dialect.comment_prefix.as_deref().unwrap_or_default()];
        let unclear = prefixes.iter().filter_map(|prefix| prefix.bytes().next()).chain(dialect.quote_bytes());
        for byte in unclear.chain([b' ', b'\t', CTRL_Z as u8]) {
            first_bytes[usize::from(byte)] |= UNCLEAR;
        }
        let first_named = headers.iter().filter_map(|header| header.iter().map(|(index, _)| *index).min()).min();
        let other_field = first_named.filter(|&index| index > 0);
        let is_padded = dialect.style == Style::FixedWidth;
        Self { headers, names, other_field, quote: dialect.plain_quote, is_padded, first_bytes, last_bytes }
    }

    /// False only for a record that is not blank, and is none of the lines that are looked for.
    #[inline(always)]
    pub fn suspects(&self, record: Record<'_>) -> bool {
        let Some(&first) = record.text.as_bytes().first() else { return true };
        self.first_bytes[usize::from(first)] != 0 && self.suspects_field(record, 0)
            || self.other_field.is_some_and(|index| self.suspects_field(record, index))
    }

    #[inline(always)]
    fn suspects_field(&self, record: Record<'_>, index: usize) -> bool {
        let field = record.field(index).unwrap_or_default();
        let (first, last) = match *if self.is_padded { field.trim_ascii() } else { field }.as_bytes() {
            [opening, first, .., last, closing] if Some(opening) == self.quote && closing == opening => (first, last),
            [opening, only, closing] if Some(opening) == self.quote && closing == opening => (only, only),
            [first, .., last] => (first, last),
            [only] => (only, only),
            [] => return true,
        };
        self.first_bytes[usize::from(first)] & self.last_bytes[usize::from(last)] != 0
    }

    /// Whether the record has a header's names.
    pub fn repeat(&self, record: Record<'_>, dialect: &Dialect) -> Option<Repeat> {
        let mut scratch = String::new();
        let mut key = |index: usize| record.field(index).map(|field| header_key(dialect.text(field, &mut scratch)));
        // A field that is empty in every record must not cost each of them a list of its texts.
        let mut first_named = self.headers.iter().flat_map(|header| &header[..2]).map(|(index, _)| *index);
        let is_name =
            |index| self.suspects_field(record, index) && key(index).is_some_and(|it| self.names.contains(&it));
        if !first_named.any(is_name) {
            return None;
        }
        let keys: Vec<String> = (0..).map_while(key).collect();
        let misplaced =
            |header: &NamedFields| header.iter().find(|(index, name)| keys.get(*index) != Some(name)).cloned();
        if self.headers.iter().any(|header| misplaced(header).is_none()) {
            return Some(Repeat::Header);
        }
        let reordered = self.headers.iter().find(|header| header.iter().all(|(_, name)| keys.contains(name)))?;
        misplaced(reordered).map(|(index, name)| Repeat::Reordered(name, index))
    }
}
