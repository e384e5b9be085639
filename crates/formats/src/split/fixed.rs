//! Splits fixed-width records.
//!
//! Widths may count bytes of the file's encoding, so fields are found first and decoded after. A line is cut at every
//! column's start and end. So the text between columns is a field too, and so is whatever follows the last.

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use longshore_model::{ColumnType, Reader, WidthUnit};

use super::{CTRL_Z, Dialect, Flaw, Record, Stop, Take, unpadded};

/// Stands for invalid bytes in transcoded text. No UTF-8 holds it.
const INVALID: u8 = 0xff;
const LONGEST_BOM: usize = 3;

/// Where a reader cuts its lines.
#[derive(Clone, Debug)]
pub(crate) struct Widths {
    /// Where each field starts, from 0.
    starts: Vec<usize>,
    /// The position of each column that takes a field, and that field.
    columns: Vec<(usize, usize)>,
    unit: WidthUnit,
    record_length: Option<usize>,
    allows_more: bool,
}

impl Widths {
    pub fn new(reader: &Reader) -> Self {
        let places = reader.fixed_fields();
        let mut starts: Vec<usize> = places.iter().flat_map(|(_, place)| [place.start, place.end]).chain([0]).collect();
        starts.sort_unstable();
        starts.dedup();
        let field_at = |start: usize| starts.partition_point(|&earlier| earlier < start);
        Self {
            columns: places.iter().map(|(position, place)| (*position, field_at(place.start))).collect(),
            starts,
            unit: reader.width_unit.unwrap_or_default(),
            record_length: reader.record_length,
            allows_more: reader.allow_extra_fields,
        }
    }

    pub fn fields(&self) -> usize {
        self.starts.len()
    }

    pub fn field_of(&self, position: usize) -> usize {
        self.columns.iter().find(|column| column.0 == position).map_or(0, |column| column.1)
    }
}

/// Splits one file.
pub(crate) struct FixedSplitter {
    widths: Widths,
    /// The type of each field, where some column gives it one.
    kinds: Vec<Option<ColumnType>>,
    /// That of the lines that are cut.
    encoding: &'static Encoding,
    /// Where widths count characters, the file is first made UTF-8.
    transcoder: Option<Decoder>,
    /// The file's first bytes, until they show whether it has a byte order mark.
    head: Option<Vec<u8>>,
    /// The unfinished record, and how many units it has.
    pending: Vec<u8>,
    pending_units: usize,
    follows_return: bool,
    line: u64,
    starts: Vec<u32>,
    /// Those of a line that fills the columns exactly.
    regular_starts: Vec<u32>,
    text: String,
}

impl FixedSplitter {
    /// `type_at` gives the type of the column at a position.
    pub fn new(widths: &Widths, dialect: &Dialect, type_at: impl Fn(usize) -> Option<ColumnType>) -> Self {
        let mut kinds = vec![None; widths.fields()];
        for &(position, field) in &widths.columns {
            kinds[field] = kinds[field].or(type_at(position));
        }
        let transcoder = (widths.unit == WidthUnit::Characters).then(|| dialect.encoding.new_decoder());
        Self {
            widths: widths.clone(),
            kinds,
            encoding: if transcoder.is_some() { UTF_8 } else { dialect.encoding },
            head: transcoder.is_none().then(Vec::new),
            transcoder,
            pending: Vec::new(),
            pending_units: 0,
            follows_return: false,
            line: 0,
            starts: Vec::new(),
            regular_starts: widths.starts.iter().map(|&start| start as u32).collect(),
            text: String::new(),
        }
    }

    pub fn push(&mut self, dialect: &Dialect, bytes: &[u8], sink: &mut impl Take) -> Result<(), Stop> {
        self.take_in(dialect, bytes, false, sink)
    }

    pub fn finish(&mut self, dialect: &Dialect, sink: &mut impl Take) -> Result<(), Stop> {
        self.take_in(dialect, &[], true, sink)?;
        let mut last = std::mem::take(&mut self.pending);
        let is_whole = self.widths.record_length.is_none_or(|length| self.pending_units == length);
        while last.pop_if(|byte| matches!(*byte as char, CTRL_Z | '\r' | '\n')).is_some() {}
        if last.is_empty() {
            return Ok(());
        }
        self.emit(dialect, &last, (!is_whole).then_some(Flaw::ShortRecord), sink)
    }

    pub fn counts_other_bytes(&self, dialect: &Dialect) -> bool {
        self.transcoder.is_none() && self.encoding != dialect.encoding
    }

    pub fn held_bytes(&self) -> usize {
        self.pending.capacity() + self.text.capacity()
    }

    fn take_in(&mut self, dialect: &Dialect, bytes: &[u8], is_last: bool, sink: &mut impl Take) -> Result<(), Stop> {
        if let Some(decoder) = &mut self.transcoder {
            let text = transcoded(decoder, bytes, is_last);
            return self.cut(dialect, &text, sink);
        }
        let Some(mut head) = self.head.take() else { return self.cut(dialect, bytes, sink) };
        head.extend_from_slice(bytes);
        if head.len() < LONGEST_BOM && !is_last {
            self.head = Some(head);
            return Ok(());
        }
        let (encoding, mark) = Encoding::for_bom(&head).unwrap_or((self.encoding, 0));
        if !encoding.is_ascii_compatible() {
            return Err("it is in UTF-16, whose widths are no bytes; set `widthUnit` to `characters`"
                .to_owned()
                .into());
        }
        self.encoding = encoding;
        self.cut(dialect, &head[mark..], sink)
    }

    fn cut(&mut self, dialect: &Dialect, bytes: &[u8], sink: &mut impl Take) -> Result<(), Stop> {
        match self.widths.record_length {
            Some(length) => self.cut_by_length(dialect, bytes, length, sink),
            None => self.cut_lines(dialect, bytes, sink),
        }
    }

    fn cut_lines(&mut self, dialect: &Dialect, bytes: &[u8], sink: &mut impl Take) -> Result<(), Stop> {
        let (first, valid) = self.valid_lines(bytes);
        let mut start: usize = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            let ends_pair = self.follows_return && end == start && bytes[end] == b'\n';
            self.follows_return = bytes[end] == b'\r';
            match start.checked_sub(first).and_then(|from| valid.get(from..end - first)) {
                _ if ends_pair => {}
                Some(text) if self.is_regular(dialect, text) => {
                    self.line += 1;
                    sink.take(Record { text, starts: &self.regular_starts, gap: 0, line: self.line, flaw: None })?;
                }
                _ => self.complete(dialect, &bytes[start..end], sink)?,
            }
            start = end + 1;
        }
        self.follows_return &= start == bytes.len();
        self.pending.extend_from_slice(&bytes[start..]);
        self.check_length(dialect, self.pending.len())
    }

    /// The whole lines of `bytes` after its first, and where they start, if their widths count the bytes of valid text.
    fn valid_lines<'a>(&self, bytes: &'a [u8]) -> (usize, &'a str) {
        let ends = memchr::memchr2(b'\n', b'\r', bytes).zip(memchr::memrchr2(b'\n', b'\r', bytes));
        let valid = ends.and_then(|(first, last)| {
            let lines = &bytes[first..last];
            let counts_bytes = self.encoding == UTF_8 && self.widths.unit == WidthUnit::Bytes || lines.is_ascii();
            Some((first, simdutf8::basic::from_utf8(lines).ok().filter(|_| counts_bytes)?))
        });
        valid.unwrap_or((bytes.len(), ""))
    }

    /// Whether a line fills the columns exactly, so that nothing about it needs a closer look.
    #[inline(always)]
    fn is_regular(&self, dialect: &Dialect, line: &str) -> bool {
        self.widths.starts.last() == Some(&line.len())
            && line.len() <= dialect.max_record_bytes
            && self.line >= dialect.skip_lines
            && self.pending.is_empty()
            && self.widths.starts.iter().all(|&start| line.is_char_boundary(start))
    }

    fn cut_by_length(
        &mut self,
        dialect: &Dialect,
        mut bytes: &[u8],
        length: usize,
        sink: &mut impl Take,
    ) -> Result<(), Stop> {
        while let [first, rest @ ..] = bytes {
            if self.pending.is_empty() && matches!(first, b'\r' | b'\n') {
                bytes = rest;
                continue;
            }
            let (end, units) = self.reach(bytes, length - self.pending_units);
            self.pending_units += units;
            if self.pending_units < length {
                self.pending.extend_from_slice(bytes);
                break;
            }
            self.pending_units = 0;
            self.complete(dialect, &bytes[..end], sink)?;
            bytes = &bytes[end..];
        }
        Ok(())
    }

    /// Where so many units of `bytes` end, and how many it has if they are fewer.
    fn reach(&self, bytes: &[u8], units: usize) -> (usize, usize) {
        if self.widths.unit == WidthUnit::Bytes {
            return (units.min(bytes.len()), units.min(bytes.len()));
        }
        let mut starts = bytes.iter().enumerate().filter(|(_, byte)| **byte & 0xc0 != 0x80).map(|(at, _)| at);
        let found = starts.by_ref().take(units).count();
        (starts.next().unwrap_or(bytes.len()), found)
    }

    /// Ends the unfinished record with these bytes.
    #[inline]
    fn complete(&mut self, dialect: &Dialect, end: &[u8], sink: &mut impl Take) -> Result<(), Stop> {
        if self.pending.is_empty() {
            return self.emit(dialect, end, None, sink);
        }
        let mut line = std::mem::take(&mut self.pending);
        line.extend_from_slice(end);
        self.emit(dialect, &line, None, sink)
    }

    fn emit(&mut self, dialect: &Dialect, line: &[u8], flaw: Option<Flaw>, sink: &mut impl Take) -> Result<(), Stop> {
        self.check_length(dialect, line.len())?;
        self.line += 1;
        let line = if self.widths.record_length.is_some() { self.without_line_end(line)? } else { line };
        if self.line <= dialect.skip_lines {
            sink.take_skipped(&self.encoding.decode_without_bom_handling(line).0);
            sink.take_skipped("\n");
            return Ok(());
        }
        let is_ascii = line.is_ascii();
        let units = self.find_starts(line, is_ascii);
        let borrowed = (is_ascii || self.encoding == UTF_8).then(|| simdutf8::basic::from_utf8(line).ok()).flatten();
        let is_cut_whole = |text: &&str| is_ascii || self.starts.iter().all(|&at| text.is_char_boundary(at as usize));
        let (text, damage) = match borrowed.filter(is_cut_whole) {
            Some(text) => (text, None),
            None => {
                let damage = self.decode(line);
                (self.text.as_str(), damage)
            }
        };
        let record = Record { text, starts: &self.starts, gap: 0, line: self.line, flaw: None };
        let flaw = flaw.filter(|_| !record.is_blank()).or(damage).or_else(|| self.misfit(record, units));
        sink.take(Record { flaw, ..record })
    }

    /// `recordLength` may count a line end, but one inside a record shows that the records have shifted.
    fn without_line_end<'a>(&self, mut record: &'a [u8]) -> Result<&'a [u8], Stop> {
        while let [rest @ .., b'\r' | b'\n'] = record {
            record = rest;
        }
        match memchr::memchr2(b'\r', b'\n', record) {
            Some(_) => {
                Err(format!("record {} holds a line break; correct `recordLength`, or remove it", self.line).into())
            }
            None => Ok(record),
        }
    }

    /// Finds each field's first byte, and returns the line's length in units, as far as the columns reach.
    #[inline]
    fn find_starts(&mut self, line: &[u8], is_ascii: bool) -> usize {
        self.starts.clear();
        if is_ascii || self.widths.unit == WidthUnit::Bytes {
            self.starts.extend(self.widths.starts.iter().map(|&start| start.min(line.len()) as u32));
            return line.len();
        }
        let mut offset = 0;
        let mut units = 0;
        for &start in &self.widths.starts {
            let (bytes, found) = self.reach(&line[offset..], start - units);
            offset += bytes;
            units += found;
            self.starts.push(offset as u32);
        }
        units
    }

    /// Decodes the line field by field. Where that fails, the line becomes one field, so that it can still be read.
    fn decode(&mut self, line: &[u8]) -> Option<Flaw> {
        self.text.clear();
        for index in 0..self.starts.len() {
            let end = self.starts.get(index + 1).map_or(line.len(), |&next| next as usize);
            let field = &line[self.starts[index] as usize..end];
            self.starts[index] = self.text.len() as u32;
            let Some(text) = self.encoding.decode_without_bom_handling_and_without_replacement(field) else {
                let (whole, is_invalid) = self.encoding.decode_without_bom_handling(line);
                self.text = whole.into_owned();
                self.starts[1..].fill(self.text.len() as u32);
                return Some(if is_invalid { Flaw::InvalidBytes } else { Flaw::CutCharacter });
            };
            self.text.push_str(&text);
        }
        None
    }

    /// What is wrong with how a line of so many `units` ends.
    #[inline]
    fn misfit(&self, record: Record<'_>, units: usize) -> Option<Flaw> {
        let starts = &self.widths.starts;
        if starts.last() == Some(&units) {
            return None;
        }
        let last = starts.partition_point(|&start| start <= units) - 1;
        let text = unpadded(record.field(last)?);
        if text.is_empty() {
            return None;
        }
        if last + 1 == starts.len() {
            return (!self.widths.allows_more).then_some(Flaw::PastLastColumn);
        }
        let is_cut = match self.kinds[last]? {
            // `2026-01-1` reads as a date too.
            ColumnType::Date => matches!(text.as_bytes(), [.., b'-' | b'/' | b'.' | b':', b'0'..=b'9']),
            kind => kind.is_number(),
        };
        is_cut.then_some(Flaw::CutValue)
    }

    #[inline]
    fn check_length(&self, dialect: &Dialect, length: usize) -> Result<(), Stop> {
        if length <= dialect.max_record_bytes {
            return Ok(());
        }
        Err(Stop::BadFile(format!(
            "line {} is longer than `maxRecordBytes`, {}; if the file has no line ends, set `recordLength`",
            self.line + 1,
            dialect.max_record_bytes
        )))
    }
}

fn transcoded(decoder: &mut Decoder, mut bytes: &[u8], is_last: bool) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    let mut piece = [0; 4096];
    loop {
        let (result, read, written) = decoder.decode_to_utf8_without_replacement(bytes, &mut piece, is_last);
        bytes = &bytes[read..];
        text.extend_from_slice(&piece[..written]);
        match result {
            DecoderResult::InputEmpty => return text,
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(..) => text.push(INVALID),
        }
    }
}
