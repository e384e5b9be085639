//! Decides which values would not read back the same if they stood bare between the writer's delimiters.

use longshore_model::{ErrorCode, FileWriter, Result, WriterFormat};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Every byte of a number, a boolean or a date in its usual text.
const TYPED_BYTES: &[u8] = b"0123456789+-.: eENaInfitytruefalse";

/// What may follow a value.
#[derive(Clone, Copy)]
pub struct Position {
    pub is_first: bool,
    pub is_last: bool,
}

pub struct Dialect {
    pub field_delimiter: Vec<u8>,
    pub line_delimiter: Vec<u8>,
    pub null: Vec<u8>,
    /// False for `text`, and where the whole line is one field.
    pub quotes: bool,
    /// Whether no number, boolean or date needs a look.
    pub typed_are_plain: bool,
    /// The bytes at which a value needs a closer look.
    suspects: [bool; 256],
    /// The field delimiter's first byte, where every other suspect is a quote or a control character.
    only_printable_suspect: Option<u8>,
}

impl Dialect {
    pub fn new(writer: &FileWriter, columns: usize) -> Result<Self> {
        let (field, line, null) = (writer.field_delimiter.text(), writer.line_delimiter.text(), &writer.null_format);
        let quotes = writer.file_format != WriterFormat::Text && !field.is_empty();
        let fault = if field.is_empty() && columns > 1 {
            Some(format!("an empty `writer.fieldDelimiter` would run its {columns} columns together"))
        } else if quotes && [&*field, &*line, null].iter().any(|text| text.contains('"')) {
            Some("in csv, `writer.fieldDelimiter`, `lineDelimiter` and `nullFormat` can't hold a `\"`".to_owned())
        } else {
            None
        };
        if let Some(fault) = fault {
            return Err(ErrorCode::InvalidConfig.because(format!("can't write {}: {fault}", writer.path)));
        }
        let mut suspects = [false; 256];
        let first_bytes = [&field, &line].into_iter().filter_map(|delimiter| delimiter.bytes().next());
        for byte in first_bytes.chain(*b"\r\n").chain(quotes.then_some(b'"')) {
            suspects[usize::from(byte)] = true;
        }
        let null_looks_typed = !null.is_empty() && null.bytes().all(|byte| TYPED_BYTES.contains(&byte));
        let line_may_start_early = !field.is_empty() && line.starts_with(&*field);
        let typed_are_plain =
            !null_looks_typed && !line_may_start_early && !TYPED_BYTES.iter().any(|&byte| suspects[usize::from(byte)]);
        let ends_lines_plainly = line.starts_with(|first: char| first < ' ') && !line_may_start_early;
        let only_printable_suspect = field.bytes().next().filter(|first| first.is_ascii() && ends_lines_plainly);
        let [field_delimiter, line_delimiter, null] = [&*field, &*line, null].map(|text| text.as_bytes().to_vec());
        Ok(Self { field_delimiter, line_delimiter, null, quotes, typed_are_plain, suspects, only_printable_suspect })
    }

    #[inline]
    pub fn delimiter_after(&self, position: Position) -> &[u8] {
        if position.is_last { &self.line_delimiter } else { &self.field_delimiter }
    }

    /// Whether a glance, eight bytes at a time, shows that the value can stand bare. If not, it may still.
    #[inline(always)]
    pub fn is_plain(&self, value: &[u8], position: Position) -> bool {
        const EACH: u64 = 0x0101_0101_0101_0101;
        let Some(delimiter) = self.only_printable_suspect else { return false };
        let (delimiters, quotes) = (EACH * u64::from(delimiter), EACH * u64::from(b'"'));
        // A subtraction sets the top bit of an ASCII byte only if that byte, or one before it, is too small.
        let suspects_in = |word: &[u8; 8]| {
            let word = u64::from_le_bytes(*word);
            let controls = word.wrapping_sub(EACH * u64::from(b' '));
            (controls | (word ^ delimiters).wrapping_sub(EACH) | (word ^ quotes).wrapping_sub(EACH)) & !word
        };
        let has_suspect = match value.last_chunk() {
            Some(last) => {
                let words = value.as_chunks().0.iter();
                words.fold(suspects_in(last), |found, word| found | suspects_in(word)) & (EACH << 7) != 0
            }
            None => self.has_suspect(value),
        };
        !has_suspect && !self.would_change(value, position)
    }

    #[inline(always)]
    fn has_suspect(&self, value: &[u8]) -> bool {
        value.iter().fold(false, |found, &byte| found | self.suspects[usize::from(byte)])
    }

    /// Whether a reader would trim the value, or take it for a null or a byte order mark.
    #[inline(always)]
    pub fn would_change(&self, value: &[u8], position: Position) -> bool {
        matches!(value, [b' ' | b'\t', ..] | [.., b' ' | b'\t'])
            || value == self.null
            || (position.is_first && value.starts_with(BYTE_ORDER_MARK))
    }

    /// Whether a reader would find a quote, a line break or a delimiter in the value, or in it and its neighbours:
    /// `a|` before `||` ends one byte early.
    #[inline]
    pub fn would_split(&self, value: &[u8], position: Position) -> bool {
        let continues_with = |from: usize, delimiter: &[u8]| {
            let rest = value[from..].iter().chain(self.delimiter_after(position));
            !delimiter.is_empty() && rest.take(delimiter.len()).eq(delimiter)
        };
        let splits_at = |at: usize| {
            matches!(value[at], b'\r' | b'\n')
                || (self.quotes && value[at] == b'"')
                || continues_with(at, &self.field_delimiter)
                || continues_with(at, &self.line_delimiter)
        };
        let completes_a_line_end = || {
            let rest = self.line_delimiter.strip_prefix(self.field_delimiter.as_slice());
            !position.is_first && rest.is_some_and(|rest| continues_with(0, rest))
        };
        (self.has_suspect(value) && (0..value.len()).any(|at| self.suspects[usize::from(value[at])] && splits_at(at)))
            || (self.line_delimiter.len() > self.field_delimiter.len() && completes_a_line_end())
    }
}
