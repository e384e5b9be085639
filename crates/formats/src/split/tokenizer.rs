//! Finds the fields and records in text: a state machine that visits only the marked bytes.
//!
//! It must go in order, because counting quotes can't tell a quoted field from `5" pipe`. It stops wherever the text
//! runs out and goes on from there, so a long record is never scanned twice and where the input was cut can't change
//! the result. Every option lives in `step`; runs of records that need none of them are left to [`Regular`].

use longshore_model::limits;

use super::decode::Decoded;
use super::marks::WORD_BYTES;
use super::regular::Regular;
use super::{CTRL_Z, Dialect, Flaw, Record, Stop, Take};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// In one of the `skipLines`.
    Skipping,
    Unquoted,
    Quoted,
    /// Past a closing quote.
    Closed,
}

/// Positions are offsets into the decoded text.
pub(super) struct Tokenizer {
    state: State,
    /// The first byte not yet looked at.
    next: usize,
    record_start: usize,
    field_start: usize,
    /// Where the field's closing quote ends, and where each field starts, from the start of the record.
    closed_at: u32,
    starts: Vec<u32>,
    regular: Regular,
    flaw: Option<Flaw>,
    line: u64,
    record_line: u64,
    quote_line: u64,
    lines_to_skip: u64,
    has_ended_a_record: bool,
}

impl Tokenizer {
    const STRETCH_WORDS: usize = 32;
    /// After a record that is not regular, this much text is not even tried, as more such records are likely.
    const DETOUR_BYTES: usize = 1024;

    pub fn new(dialect: &Dialect) -> Self {
        Self {
            state: if dialect.skip_lines > 0 { State::Skipping } else { State::Unquoted },
            next: 0,
            record_start: 0,
            field_start: 0,
            closed_at: 0,
            starts: vec![0],
            regular: Regular::default(),
            flaw: None,
            line: 1,
            record_line: 1,
            quote_line: 1,
            lines_to_skip: dialect.skip_lines,
            has_ended_a_record: false,
        }
    }

    /// Gives `sink` the whole records in `decoded`, and leaves only the unfinished one there.
    pub fn scan(
        &mut self,
        dialect: &Dialect,
        decoded: &mut Decoded,
        is_last: bool,
        sink: &mut impl Take,
    ) -> Result<(), Stop> {
        let (may_be_regular, mut has_more) = (dialect.has_regular_records(), true);
        while has_more {
            let is_between_records = self.state == State::Unquoted && self.next == self.record_start;
            let until = match (may_be_regular, is_between_records) {
                (true, true) if self.take_regular(dialect, decoded, sink)? => continue,
                (true, true) => self.next + Self::DETOUR_BYTES,
                (true, false) => self.next,
                (false, _) => usize::MAX,
            };
            has_more = self.visit_marks(dialect, decoded, until, is_last, sink)?;
        }
        if self.state == State::Skipping {
            decoded.take_invalid(self.next);
            sink.take_skipped(&decoded.text[self.record_start..self.next]);
            (self.record_start, self.field_start) = (self.next, self.next);
        }
        self.check_limits(dialect, self.next)?;
        if decoded.take_invalid(self.next) {
            self.flaw = Some(Flaw::InvalidBytes);
        }
        let done = std::mem::take(&mut self.record_start);
        decoded.discard(done);
        (self.next, self.field_start) = (self.next - done, self.field_start - done);
        Ok(())
    }

    /// Goes back to the start of the record that the sink did not take.
    pub fn rewind(&mut self) {
        self.state = State::Unquoted;
        (self.next, self.line) = (self.record_start, self.record_line);
        self.starts.truncate(1);
        self.flaw = None;
        self.start_record();
    }

    /// Gives `sink` the regular records that come next, and tells whether there were any.
    fn take_regular(&mut self, dialect: &Dialect, decoded: &Decoded, sink: &mut impl Take) -> Result<bool, Stop> {
        let (text, first_line) = (decoded.valid_from(self.next), self.line);
        dialect.instructions.run(
            #[inline(always)]
            || self.regular.find(dialect, text),
        );
        let mut stopped = Ok(());
        for (record, end) in self.regular.records(text, dialect.gap(), first_line) {
            if record.text.len() > dialect.max_record_bytes {
                break;
            }
            if let Err(stop) = sink.take(record) {
                stopped = Err(stop);
                break;
            }
            (self.next, self.line) = (self.record_start + end, record.line + 1);
        }
        self.start_record();
        stopped.map(|()| self.line > first_line)
    }

    /// Steps through the text. It returns true if it stopped before the end, at a record that starts past `until`.
    fn visit_marks(
        &mut self,
        dialect: &Dialect,
        decoded: &mut Decoded,
        until: usize,
        is_last: bool,
        sink: &mut impl Take,
    ) -> Result<bool, Stop> {
        let mut marks = [0; Self::STRETCH_WORDS];
        while self.next < decoded.text.len() {
            let stretch = self.next..decoded.text.len().min(self.next + Self::STRETCH_WORDS * WORD_BYTES);
            let marks =
                dialect.instructions.mark(&decoded.text.as_bytes()[stretch.clone()], &dialect.needles, &mut marks);
            for (word_start, mut word) in (stretch.start..).step_by(WORD_BYTES).zip(marks.iter().copied()) {
                while word != 0 {
                    let at = word_start + word.trailing_zeros() as usize;
                    word &= word - 1;
                    if at < self.next {
                        continue;
                    }
                    if !is_last && dialect.is_undecided(&decoded.text.as_bytes()[at..]) {
                        self.next = at;
                        return Ok(false);
                    }
                    self.step(dialect, decoded, at, sink)?;
                    if self.record_start > until {
                        return Ok(true);
                    }
                }
            }
            self.next = self.next.max(stretch.end);
        }
        Ok(false)
    }

    /// Deals with the marked byte at `at`, which may turn out to be data.
    #[inline(always)]
    fn step(&mut self, dialect: &Dialect, decoded: &mut Decoded, at: usize, sink: &mut impl Take) -> Result<(), Stop> {
        let bytes = decoded.text.as_bytes();
        let rest = &bytes[at..];
        if self.state == State::Quoted && dialect.multiline != Some(false) {
            self.step_in_quotes(dialect, &decoded.text, at);
            return Ok(());
        }
        let record_end = match &dialect.record_delimiter {
            None => line_break(rest),
            Some(delimiter) => {
                let comment_end = || line_break(rest).filter(|_| dialect.is_comment(&bytes[self.record_start..at]));
                delimiter.starts(rest).or_else(comment_end)
            }
        };
        if self.state == State::Quoted {
            let Some(length) = record_end else {
                self.step_in_quotes(dialect, &decoded.text, at);
                return Ok(());
            };
            self.pass(bytes, at, length);
            return self.end_record(dialect, decoded, at, sink);
        }
        if self.state == State::Skipping {
            if let Some(length) = record_end.or_else(|| line_break(rest)) {
                self.pass(bytes, at, length);
                sink.take_skipped(&decoded.text[self.record_start..self.next]);
                self.skip_line(decoded);
            }
            return Ok(());
        }
        // Where one delimiter starts with the other, the longer is meant.
        if let Some(length) = dialect.delimiter.starts(rest).filter(|&length| Some(length) > record_end) {
            self.end_field(dialect, bytes, at);
            self.pass(bytes, at, length);
            self.field_start = self.next;
            self.starts.push(self.in_record(self.next));
        } else if let Some(length) = record_end {
            self.pass(bytes, at, length);
            self.end_record(dialect, decoded, at, sink)?;
        } else if sink.is_in_footer() || dialect.is_comment(&bytes[self.record_start..at]) {
            self.pass(bytes, at, 1);
        } else if dialect.uses_quotes {
            match dialect.qualifier(rest) {
                Some(length) if self.state == State::Unquoted && dialect.is_padding(&bytes[self.field_start..at]) => {
                    (self.state, self.quote_line, self.next) = (State::Quoted, self.line, at + length);
                }
                _ => self.pass(bytes, at, 1),
            }
        } else {
            self.pass_escape_or_byte(dialect, &decoded.text, at);
        }
        Ok(())
    }

    #[inline(always)]
    fn step_in_quotes(&mut self, dialect: &Dialect, text: &str, at: usize) {
        let rest = &text.as_bytes()[at..];
        match dialect.qualifier(rest) {
            Some(length) if dialect.qualifier(&rest[length..]).is_none() => {
                (self.state, self.next) = (State::Closed, at + length);
                self.closed_at = self.in_record(self.next);
                if self.line > self.quote_line && dialect.multiline.is_none() && dialect.record_delimiter.is_none() {
                    self.flaw.get_or_insert(Flaw::SpansLines);
                }
            }
            _ => self.pass_escape_or_byte(dialect, text, at),
        }
    }

    fn pass_escape_or_byte(&mut self, dialect: &Dialect, text: &str, at: usize) {
        let length = dialect.escape(&text[at..]).map_or(1, |(_, length)| length);
        self.pass(text.as_bytes(), at, length);
    }

    /// Moves past some bytes, counting lines as an editor does.
    #[inline(always)]
    fn pass(&mut self, bytes: &[u8], at: usize, length: usize) {
        self.next = at + length;
        let ends_line = |at: usize| bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        self.line +=
            if length == 1 { ends_line(at).into() } else { (at..self.next).filter(|&at| ends_line(at)).count() as u64 };
    }

    #[cold]
    fn skip_line(&mut self, decoded: &mut Decoded) {
        decoded.take_invalid(self.next);
        self.lines_to_skip -= 1;
        if self.lines_to_skip == 0 {
            self.state = State::Unquoted;
        }
        self.start_record();
    }

    #[inline(always)]
    fn start_record(&mut self) {
        (self.record_start, self.field_start, self.record_line) = (self.next, self.next, self.line);
    }

    #[inline(always)]
    fn in_record(&self, at: usize) -> u32 {
        (at - self.record_start) as u32
    }

    #[inline(always)]
    fn end_field(&mut self, dialect: &Dialect, bytes: &[u8], end: usize) {
        if self.state == State::Closed && !dialect.is_padding(&bytes[self.record_start + self.closed_at as usize..end])
        {
            self.note_damage(Flaw::TextAfterQuote);
        } else if self.state == State::Quoted {
            self.note_damage(Flaw::OpenQuote);
        }
        self.state = State::Unquoted;
    }

    #[cold]
    fn note_damage(&mut self, flaw: Flaw) {
        if matches!(self.flaw, None | Some(Flaw::SpansLines)) {
            self.flaw = Some(flaw);
        }
    }

    #[inline(always)]
    fn end_record(
        &mut self,
        dialect: &Dialect,
        decoded: &mut Decoded,
        end: usize,
        sink: &mut impl Take,
    ) -> Result<(), Stop> {
        self.end_field(dialect, decoded.text.as_bytes(), end);
        self.check_limits(dialect, end)?;
        let flaw = decoded.take_invalid(self.next).then_some(Flaw::InvalidBytes).or(self.flaw);
        let text = &decoded.text[self.record_start..end];
        sink.take(Record { text, starts: &self.starts, gap: dialect.gap(), line: self.record_line, flaw })?;
        self.starts.truncate(1);
        self.flaw = None;
        self.has_ended_a_record |= !dialect.is_comment(text.as_bytes());
        self.start_record();
        Ok(())
    }

    /// Deals with what follows the last record delimiter.
    pub fn finish(&mut self, dialect: &Dialect, decoded: &mut Decoded, sink: &mut impl Take) -> Result<(), Stop> {
        let rest = decoded.text.trim_end_matches(['\r', '\n', CTRL_Z]);
        if dialect.record_delimiter.is_some() && !self.has_ended_a_record && rest.contains(['\r', '\n']) {
            let why = "the file has line breaks but never the `recordDelimiter`; correct that key or remove it";
            return Err(why.to_owned().into());
        }
        if self.state == State::Quoted && dialect.multiline != Some(false) {
            return Err(format!("the file ends too soon{}", self.suspect(dialect)).into());
        }
        if rest.is_empty() {
            return Ok(());
        }
        let last_quote_end = if self.state == State::Closed { self.closed_at as usize } else { 0 };
        let end = decoded.text.trim_end_matches(CTRL_Z).len().max(self.field_start).max(last_quote_end);
        self.end_record(dialect, decoded, end, sink)
    }

    #[inline(always)]
    fn check_limits(&self, dialect: &Dialect, end: usize) -> Result<(), Stop> {
        let is_too_long = end - self.record_start > dialect.max_record_bytes;
        if is_too_long || self.starts.len() > limits::COLUMNS {
            Err(self.past_limit(dialect, is_too_long).into())
        } else {
            Ok(())
        }
    }

    #[cold]
    fn past_limit(&self, dialect: &Dialect, is_too_long: bool) -> String {
        let excess = match is_too_long {
            true => format!("is longer than `maxRecordBytes`, {}", dialect.max_record_bytes),
            false => format!("is past the limit of {} columns; check `fieldDelimiter`", limits::COLUMNS),
        };
        format!("the record on line {} {excess}{}", self.record_line, self.suspect(dialect))
    }

    /// Why a record may have run on.
    fn suspect(&self, dialect: &Dialect) -> String {
        if self.state == State::Quoted {
            let line = self.quote_line;
            format!(
                ": the quote that opens on line {line} is not closed. If quotes are plain data, set `useTextQualifier` to false"
            )
        } else if dialect.record_delimiter.is_some() && self.line > self.record_line {
            ". It holds line breaks: check `recordDelimiter`".to_owned()
        } else {
            String::new()
        }
    }
}

#[inline(always)]
pub(super) fn line_break(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'\r', b'\n', ..] => Some(2),
        [b'\r' | b'\n', ..] => Some(1),
        _ => None,
    }
}
