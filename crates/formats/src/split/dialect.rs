//! The options of both parsers in one form. To the tokenizer, the text reader is the CSV reader with no quotes.

use encoding_rs::Encoding;
use longshore_model::{Parser, Reader};

use super::regular::LONGEST_DELIMITER;
use super::tokenizer::line_break;
use super::{Flaw, InstructionSet, Record, is_blank};

const USUAL_DELIMITERS: [&str; 4] = [";", "|", "\t", ","];

/// A string to look for. An empty one is never found.
#[derive(Clone, Debug)]
pub(super) struct Token {
    pub text: String,
    pub first: Option<u8>,
}

impl Token {
    fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { first: text.bytes().next(), text }
    }

    /// Its length, if `rest` starts with it.
    #[inline]
    pub fn starts(&self, rest: &[u8]) -> Option<usize> {
        let token = self.text.as_bytes();
        let found = self.first == Some(*rest.first()?) && (token.len() == 1 || rest.starts_with(token));
        found.then_some(token.len())
    }
}

/// What a record's fields are like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Delimited,
    /// They touch, and are padded.
    FixedWidth,
    /// They are a sheet's cells, spelled so that each shows its type. See [`crate::cells`].
    Cells,
}

#[derive(Clone, Debug)]
pub(crate) struct Dialect {
    pub style: Style,
    pub encoding: &'static Encoding,
    pub instructions: InstructionSet,
    pub skips_empty: bool,
    pub safety_switch: bool,
    /// Whether the job leaves `fieldDelimiter` for the file to show.
    pub is_delimiter_open: bool,
    pub comment_prefix: Option<String>,
    pub(super) multiline: Option<bool>,
    pub(super) skip_lines: u64,
    pub max_record_bytes: usize,
    pub(super) delimiter: Token,
    /// None: LF, CRLF or CR.
    pub(super) record_delimiter: Option<Token>,
    /// The CSV reader's qualifier, in both letter cases where those are alike.
    pub(super) qualifiers: [Token; 2],
    /// The quote, if it is one byte that only doubling can escape.
    pub plain_quote: Option<u8>,
    pub(super) uses_quotes: bool,
    pub(super) uses_backslash: bool,
    pub(super) trims: bool,
    /// The text reader's qualifier, and whether its letter case matters.
    pub(super) wrapper: Option<(String, bool)>,
    pub nulls: Vec<String>,
    pub(super) is_empty_null: bool,
    pub(super) quoted_null: bool,
    /// The first bytes of all that the tokenizer must stop at.
    pub(super) needles: Vec<u8>,
    /// The longest delimiter or qualifier, with a backslash before it.
    lookahead: usize,
    /// The first bytes of the fields that may not stand for their own text.
    pub(super) notable: [bool; 256],
}

impl Dialect {
    pub fn new(reader: &Reader) -> Self {
        let mut dialect = Self {
            style: Style::Delimited,
            encoding: reader.encoding.0,
            instructions: InstructionSet::fastest(),
            skips_empty: true,
            safety_switch: false,
            is_delimiter_open: reader.field_delimiter.is_none(),
            comment_prefix: reader.comment_prefix.clone(),
            multiline: None,
            skip_lines: reader.skip_lines,
            max_record_bytes: reader.max_record_bytes,
            delimiter: Token::new(reader.delimiter()),
            record_delimiter: None,
            qualifiers: [Token::new(""), Token::new("")],
            plain_quote: None,
            uses_quotes: false,
            uses_backslash: false,
            trims: false,
            wrapper: None,
            nulls: reader.null_format.to_vec(),
            is_empty_null: reader.null_format.iter().any(String::is_empty),
            quoted_null: reader.quoted_null,
            needles: Vec::new(),
            lookahead: 0,
            notable: [false; 256],
        };
        match reader.parser() {
            Parser::Csv(csv) => {
                dialect.skips_empty = csv.skip_empty_records;
                dialect.trims = csv.trim_whitespace && !dialect.delimiter.text.is_empty();
                dialect.multiline = csv.multiline;
                dialect.safety_switch = csv.safety_switch;
                dialect.record_delimiter = csv.record_delimiter.map(|delimiter| Token::new(delimiter.text()));
                dialect.qualifiers = both_cases(&csv.text_qualifier.text(), csv.case_sensitive);
                dialect.uses_quotes = csv.use_text_qualifier && !dialect.delimiter.text.is_empty();
                dialect.uses_backslash = csv.escape_mode == 2 && (dialect.uses_quotes || !csv.use_text_qualifier);
            }
            Parser::Text(text) => {
                (dialect.skips_empty, dialect.trims) = (text.skip_empty_records, text.trim_whitespace);
                let qualifier = text.text_qualifier.text().into_owned();
                dialect.wrapper = text.use_text_qualifier.then_some((qualifier, text.case_sensitive));
            }
        }
        dialect.with_lookups()
    }

    pub fn for_fixed_width(self) -> Self {
        let style = Style::FixedWidth;
        Self { style, delimiter: Token::new(""), is_delimiter_open: false, uses_quotes: false, ..self }.with_lookups()
    }

    /// A reader of workbooks has no keys for splitting, so this changes the CSV reader's defaults.
    pub fn for_cells(&self) -> Self {
        let cells = Self {
            style: Style::Cells,
            encoding: encoding_rs::UTF_8,
            is_delimiter_open: false,
            uses_backslash: true,
            trims: false,
            nulls: self.nulls.iter().cloned().chain([String::new()]).collect(),
            is_empty_null: true,
            quoted_null: true,
            ..self.clone()
        };
        cells.with_lookups()
    }

    fn with_lookups(mut self) -> Self {
        self.needles = self.first_bytes();
        self.lookahead =
            1 + self.delimiters().chain(&self.qualifiers).map(|token| token.text.len()).fold(0, usize::max);
        self.plain_quote = self.find_plain_quote();
        self.notable = self.notable_bytes();
        self
    }

    /// The same with the delimiter that a file has shown. None if that character already means something else.
    pub fn with_delimiter(&self, delimiter: char) -> Option<Self> {
        let mut others = self.qualifiers.iter().chain(&self.record_delimiter);
        let is_taken = others.any(|token| token.text.starts_with(delimiter)) || matches!(delimiter, '\r' | '\n' | '\\');
        let dialect = || Self { delimiter: Token::new(delimiter), is_delimiter_open: false, ..self.clone() };
        (!is_taken).then(|| dialect().with_lookups())
    }

    pub fn for_decoded_text(&self) -> Self {
        Self { encoding: encoding_rs::UTF_8, skip_lines: 0, ..self.clone() }
    }

    pub fn delimiter(&self) -> &str {
        &self.delimiter.text
    }

    /// The first bytes of the quotes that a field may start with.
    pub fn quote_bytes(&self) -> impl Iterator<Item = u8> {
        let quotes = self.qualifiers.iter().filter(|_| self.uses_quotes).filter_map(|quote| quote.first);
        let wrapper = self.wrapper.iter().filter_map(|(wrapper, _)| wrapper.bytes().next());
        quotes.chain(wrapper.flat_map(|byte| [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()]))
    }

    #[inline]
    pub fn is_comment(&self, line: &[u8]) -> bool {
        self.comment_prefix.as_ref().is_some_and(|prefix| line.starts_with(prefix.as_bytes()))
    }

    fn find_plain_quote(&self) -> Option<u8> {
        let [quote, other_case] = &self.qualifiers;
        let is_plain = self.uses_quotes && !self.uses_backslash && quote.text.len() == 1 && other_case.text.is_empty();
        quote.first.filter(|&byte| is_plain && !is_blank(byte))
    }

    fn notable_bytes(&self) -> [bool; 256] {
        let mut notable = [self.wrapper.is_some() || self.uses_backslash && !self.uses_quotes; 256];
        let quotes = self.qualifiers.iter().filter(|_| self.uses_quotes).filter_map(|quote| quote.first);
        let nulls = self.nulls.iter().filter_map(|null| null.bytes().next());
        let unusual_cell = (self.style == Style::Cells).then_some(crate::cells::UNUSUAL);
        for byte in quotes.chain(nulls).chain(*b" \t").chain(unusual_cell) {
            notable[usize::from(byte)] = true;
        }
        notable
    }

    fn first_bytes(&self) -> Vec<u8> {
        let quotes = self.qualifiers.iter().filter(|_| self.uses_quotes);
        let tokens = self.delimiters().chain(quotes).filter_map(|token| token.first);
        let mut bytes: Vec<u8> = tokens.chain(*b"\r\n").chain(self.uses_backslash.then_some(b'\\')).collect();
        bytes.sort_unstable();
        bytes.dedup();
        bytes
    }

    fn delimiters(&self) -> impl Iterator<Item = &Token> {
        std::iter::once(&self.delimiter).chain(&self.record_delimiter)
    }

    /// Whether records can be regular, and so be found without the state machine.
    pub(super) fn has_regular_records(&self) -> bool {
        let delimiter = self.delimiter.text.as_bytes();
        let is_special = |&byte: &u8| matches!(byte, b'\r' | b'\n') || Some(byte) == self.plain_quote;
        (1..=LONGEST_DELIMITER).contains(&delimiter.len())
            && !delimiter.iter().any(is_special)
            && self.record_delimiter.is_none()
            && !self.uses_backslash
            && self.uses_quotes == self.plain_quote.is_some()
    }

    /// The bytes between two fields.
    #[inline]
    pub fn gap(&self) -> u32 {
        self.delimiter.text.len() as u32
    }

    /// Whether `rest`, the last of the text so far, could mean something else once more has come.
    #[inline]
    pub(super) fn is_undecided(&self, rest: &[u8]) -> bool {
        rest.len() <= self.lookahead && self.could_grow(rest)
    }

    #[cold]
    fn could_grow(&self, rest: &[u8]) -> bool {
        let begins =
            |token: &Token, text: &[u8]| token.text.len() > text.len() && token.text.as_bytes().starts_with(text);
        let escaped = rest.strip_prefix(b"\\").filter(|_| self.uses_backslash);
        rest.ends_with(b"\r")
            || self.qualifier(rest) == Some(rest.len())
            || self.delimiters().any(|delimiter| begins(delimiter, rest))
            || escaped.is_some_and(|escaped| escaped.is_empty() || self.delimiters().any(|it| begins(it, escaped)))
    }

    /// The length of the qualifier that `rest` starts with.
    #[inline]
    pub(super) fn qualifier(&self, rest: &[u8]) -> Option<usize> {
        self.qualifiers[0].starts(rest).or_else(|| self.qualifiers[1].starts(rest))
    }

    /// What the escape at the start of `rest` stands for, and its length.
    #[inline]
    pub(super) fn escape<'a>(&self, rest: &'a str) -> Option<(&'a str, usize)> {
        if self.uses_quotes
            && let Some(first) = self.qualifier(rest.as_bytes())
        {
            return self.qualifier(&rest.as_bytes()[first..]).map(|second| (&rest[..first], first + second));
        }
        let after = rest.strip_prefix('\\').filter(|_| self.uses_backslash)?;
        if let Some(length) = self.qualifier(after.as_bytes()).or_else(|| self.delimiter.starts(after.as_bytes())) {
            return Some((&after[..length], 1 + length));
        }
        let meaning = match after.bytes().next()? {
            b'\\' => "\\",
            b'n' => "\n",
            b'r' => "\r",
            b't' => "\t",
            _ if self.uses_quotes => return None,
            // The rest are those of MySQL's `INTO OUTFILE` and PostgreSQL's `COPY`.
            b'0' => "\0",
            b'b' => "\x08",
            b'f' => "\x0c",
            b'v' => "\x0b",
            b'Z' => "\x1a",
            _ => {
                let record_end =
                    self.record_delimiter.as_ref().and_then(|delimiter| delimiter.starts(after.as_bytes()));
                let length = record_end.or_else(|| line_break(after.as_bytes()))?;
                return Some((&after[..length], 1 + length));
            }
        };
        Some((meaning, 2))
    }

    /// Whether text between a quote and a delimiter may be dropped.
    #[inline]
    pub(super) fn is_padding(&self, text: &[u8]) -> bool {
        // From the end, so that a field with many quotes in it is still looked at only once.
        text.is_empty() || self.trims && text.iter().rev().all(|&byte| is_blank(byte))
    }

    pub fn explain(&self, flaw: Flaw) -> String {
        let explanation = match flaw {
            Flaw::InvalidBytes => {
                let encoding = self.encoding.name().to_lowercase();
                return format!("holds bytes that are not valid {encoding}; set `encoding` to the file's own");
            }
            Flaw::TextAfterQuote => {
                "has text after a closing quote; if quotes are plain data set `useTextQualifier` to false, and if a \
                 backslash escapes them set `escapeMode` to 2"
            }
            Flaw::OpenQuote => {
                "ends inside quotes, and `csvReaderConfig.multiline` is false; if quotes are plain data set \
                 `useTextQualifier` to false"
            }
            Flaw::SpansLines => {
                "has a quoted field over several lines that each look like a record, as two stray quotes would make \
                 it; if quotes are plain data set `useTextQualifier` to false, and if this is one record set \
                 `csvReaderConfig.multiline` to true"
            }
            Flaw::NotATitle => "stands above the header, but looks like data; if it is a title, set `skipLines`",
            Flaw::NotAHeader => {
                "looks like data, so the file may lack the header that `skipHeader` expects; `skipLines` drops a \
                 line whatever it looks like"
            }
            Flaw::NotAFooter => {
                "looks like data, so the file may be cut short of the footer that `skipFooter` expects; \
                 `footerPattern` drops a line whatever it looks like"
            }
            Flaw::TotalsRow => {
                "is the last, and looks like a row of totals; drop it with `skipFooter` or `footerPattern`, or load \
                 it with `allowTotalsRow`"
            }
            Flaw::OtherRecord => {
                "does not match `recordFilter`; drop a header with `skipLines`, a trailer with `footerPattern`, and \
                 records of other types with `ignoreOtherRecords`"
            }
            Flaw::CutCharacter => {
                "has a field that starts or ends inside a character; check `encoding`, `widthUnit` and the widths"
            }
            Flaw::CutValue => "ends inside a number or a date, which may have lost digits; check the column's `width`",
            Flaw::PastLastColumn => {
                "has text past its last column; check `encoding`, `widthUnit` and the widths, or set \
                 `allowExtraFields`, or `recordLength` if the file has no line ends"
            }
            Flaw::ShortRecord => "is shorter than `recordLength`, so the file may be cut short",
        };
        explanation.to_owned()
    }

    /// What to add to a message about a record of one field, if it seems to have been split in the wrong way.
    pub fn one_field_hint(&self, record: &str) -> String {
        match self.other_delimiter(record) {
            Some(mark) => {
                format!(". The record is one field that holds `{}`: check `fieldDelimiter`", mark.escape_default())
            }
            None => String::new(),
        }
    }

    /// The delimiter that a record seems to have in place of the job's. An unusual one may have been chosen because it
    /// never occurs, so as to take lines whole.
    pub fn rival_delimiter(&self, record: Record<'_>) -> Option<&'static str> {
        let is_quoted = self.qualifiers.iter().any(|quote| quote.starts(record.text.trim().as_bytes()).is_some());
        let is_whole = record.width() == 1 && !(is_quoted && record.damage().is_none());
        self.other_delimiter(record.text).filter(|_| is_whole && USUAL_DELIMITERS.contains(&&*self.delimiter.text))
    }

    pub fn other_delimiter(&self, record: &str) -> Option<&'static str> {
        let mut marks = USUAL_DELIMITERS.into_iter().filter(|_| self.style == Style::Delimited);
        marks.find(|mark| self.delimiter.text != *mark && record.trim().contains(mark))
    }
}

fn both_cases(qualifier: &str, case_matters: bool) -> [Token; 2] {
    let cases = [qualifier.to_lowercase(), qualifier.to_uppercase()];
    let other = cases.into_iter().find(|case| !case_matters && case != qualifier && case.chars().count() == 1);
    [Token::new(qualifier), Token::new(other.unwrap_or_default())]
}
