//! Bytes to records and their fields, with no knowledge of headers or columns.

mod decode;
mod dialect;
mod field;
mod fixed;
mod marks;
mod padding;
mod regular;
mod tokenizer;

pub(crate) use decode::Decoded;
pub(crate) use dialect::{Dialect, Style};
pub(crate) use field::unpadded;
pub(crate) use fixed::{FixedSplitter, Widths};
pub use marks::InstructionSet;
pub(crate) use padding::Spaces;

use tokenizer::Tokenizer;

/// What DOS ends a file with.
pub(crate) const CTRL_Z: char = '\x1a';

/// One record, without its line end.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub text: &'a str,
    /// Where each field starts, the first at the start of `text`, whatever its number. An empty line has one field.
    pub starts: &'a [u32],
    /// The bytes between two fields.
    pub gap: u32,
    /// Where it starts, from 1.
    pub line: u64,
    pub flaw: Option<Flaw>,
}

/// What makes a record dirty, whatever its columns are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    InvalidBytes,
    TextAfterQuote,
    /// With `multiline: false`, the line ended inside quotes.
    OpenQuote,
    /// A quoted field holds line breaks. The cutter clears this unless the lines each look like data.
    SpansLines,
    /// It stands where a title, the header or the footer should, but looks like data.
    NotATitle,
    NotAHeader,
    NotAFooter,
    TotalsRow,
    /// `recordFilter` leaves it out.
    OtherRecord,
    /// A fixed-width field starts or ends inside a character.
    CutCharacter,
    /// A fixed-width line stops in a number or a date, which may have lost digits.
    CutValue,
    PastLastColumn,
    /// The file ends before `recordLength`.
    ShortRecord,
}

impl<'a> Record<'a> {
    /// The number of fields.
    #[inline]
    pub fn width(&self) -> usize {
        self.starts.len()
    }

    /// A field as it stands in the file, with any quotes and spaces.
    #[inline]
    pub fn field(&self, index: usize) -> Option<&'a str> {
        let (start, origin) = (self.starts.get(index)?, self.starts[0]);
        let end = self.starts.get(index + 1).map_or(self.text.len(), |next| (next - origin - self.gap) as usize);
        Some(&self.text[(start - origin) as usize..end])
    }

    pub fn fields(self) -> impl Iterator<Item = &'a str> {
        (0..).map_while(move |index| self.field(index))
    }

    /// What is wrong with its text, if anything is known to be.
    pub fn damage(&self) -> Option<Flaw> {
        self.flaw.filter(|&flaw| flaw != Flaw::SpansLines)
    }

    /// Whether every field is unquoted and blank.
    #[inline(always)]
    pub fn is_blank(&self) -> bool {
        let first_is_filled = self.text.as_bytes().first().is_some_and(|&byte| byte > b' ')
            && self.starts.get(1).is_none_or(|second| second - self.starts[0] > self.gap);
        !first_is_filled && self.fields().all(|field| field.bytes().all(is_blank))
    }
}

#[inline]
fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Why splitting stops.
#[derive(Debug)]
pub(crate) enum Stop {
    /// Why the file is bad, without its name.
    BadFile(String),
    /// The record just offered shows that the file has this delimiter. Go on with [`Splitter::resume`].
    Delimiter(char),
}

impl From<String> for Stop {
    fn from(why: String) -> Self {
        Self::BadFile(why)
    }
}

/// Splits one file.
pub(crate) struct Splitter {
    decoded: Decoded,
    tokenizer: Tokenizer,
}

impl Splitter {
    /// Input is taken this much at a time, so that the text is still in the cache when it is split.
    const SLICE_BYTES: usize = 16 << 10;

    pub fn new(dialect: &Dialect) -> Self {
        Self { decoded: Decoded::new(dialect.encoding), tokenizer: Tokenizer::new(dialect) }
    }

    /// Gives `sink` each record that these bytes complete. After a stop, `bytes` are those not yet taken in.
    pub fn push(&mut self, dialect: &Dialect, bytes: &mut &[u8], sink: &mut impl Take) -> Result<(), Stop> {
        while let Some(slice) = bytes.split_off(..bytes.len().min(Self::SLICE_BYTES)).filter(|slice| !slice.is_empty())
        {
            self.decoded.push(slice, false);
            self.tokenizer.scan(dialect, &mut self.decoded, false, sink)?;
        }
        Ok(())
    }

    /// Splits again from the start of the record at which `sink` stopped.
    pub fn resume(&mut self, dialect: &Dialect, sink: &mut impl Take) -> Result<(), Stop> {
        self.tokenizer.rewind();
        self.tokenizer.scan(dialect, &mut self.decoded, false, sink)
    }

    pub fn finish(&mut self, dialect: &Dialect, sink: &mut impl Take) -> Result<(), Stop> {
        self.decoded.finish();
        self.tokenizer.scan(dialect, &mut self.decoded, true, sink)?;
        self.tokenizer.finish(dialect, &mut self.decoded, sink)
    }

    /// The texts of the first record's fields. `text` is already decoded.
    pub fn first_record(dialect: &Dialect, text: &str) -> Vec<String> {
        let dialect = dialect.for_decoded_text();
        let mut splitter = Self::new(&dialect);
        let mut first = None;
        let mut take = |record: Record<'_>| {
            first.get_or_insert_with(|| dialect.texts(record));
        };
        // Text that can't be split this way has no fields.
        let _ = splitter
            .push(&dialect, &mut text.as_bytes(), &mut take)
            .and_then(|()| splitter.finish(&dialect, &mut take));
        first.unwrap_or_default()
    }

    pub fn held_bytes(&self) -> usize {
        self.decoded.text.capacity()
    }
}

/// What receives records.
pub(crate) trait Take {
    fn take(&mut self, record: Record<'_>) -> Result<(), Stop>;

    /// The next piece of the `skipLines`, with their line ends.
    fn take_skipped(&mut self, _text: &str) {}

    /// Whether all further lines are dropped, so that a quote in them opens nothing.
    fn is_in_footer(&self) -> bool {
        false
    }
}

impl<F: FnMut(Record<'_>)> Take for F {
    fn take(&mut self, record: Record<'_>) -> Result<(), Stop> {
        self(record);
        Ok(())
    }
}
