//! Walks one JSON document as it arrives, to the array of records and past it.
//!
//! The parser can't stop in the middle of a value. So arrays and objects are entered here, and it is given only keys,
//! scalars and single records, each once all of it has come.

use jiter::{JiterError, JiterErrorType, JsonErrorType};
use longshore_model::{limits, record_text};
use longshore_records::quote;

use super::object::parser;
use super::{keys_of, pointer_to, too_deep};

/// An error this near the end of the text so far may be no more than that end.
const LONGEST_TOKEN: usize = 16;
const MAX_NAMED_ARRAYS: usize = 10;

pub(crate) struct Walk {
    pointer: String,
    keys: Vec<String>,
    /// The arrays and objects that are open.
    frames: Vec<Frame>,
    expected: Expected,
    pub has_found_records: bool,
    /// Whether a null stands where the records should.
    has_found_null: bool,
    /// The pointers of the first other arrays that are in none, for a user who has named the wrong one.
    pub other_arrays: Vec<String>,
}

struct Frame {
    is_object: bool,
    holds_records: bool,
    /// The key, or the index, of its current member.
    key: String,
    members: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    Value,
    ValueOrEnd,
    Key,
    KeyOrEnd,
    Colon,
    CommaOrEnd,
    Nothing,
}

/// What some text starts with, and its length.
pub(crate) enum Step {
    Record(usize),
    BetweenRecords(usize),
    Outside(usize),
    Unfinished,
}

impl Walk {
    pub fn new(pointer: &str) -> Self {
        Self {
            pointer: pointer.to_owned(),
            keys: keys_of(pointer).collect(),
            frames: Vec::new(),
            expected: Expected::Value,
            has_found_records: false,
            has_found_null: false,
            other_arrays: Vec::new(),
        }
    }

    /// `text` is not empty, and starts on `line`.
    pub fn step(&mut self, text: &str, line: u64, is_last: bool) -> Result<Step, String> {
        let is_among_records = self.frames.last().is_some_and(|frame| frame.holds_records);
        let passed = |length| if is_among_records { Step::BetweenRecords(length) } else { Step::Outside(length) };
        let blanks = text.len() - text.trim_ascii_start().len();
        if blanks > 0 {
            return Ok(passed(blanks));
        }
        let is_object = self.frames.last().is_some_and(|frame| frame.is_object);
        let first = text.as_bytes()[0];
        let may_end = matches!(self.expected, Expected::ValueOrEnd | Expected::KeyOrEnd | Expected::CommaOrEnd);
        match (self.expected, first) {
            (_, b']' | b'}') if may_end && is_object == (first == b'}') => {
                self.frames.pop();
                self.end_value();
            }
            (Expected::CommaOrEnd, b',') => self.expected = if is_object { Expected::Key } else { Expected::Value },
            (Expected::Colon, b':') => self.expected = Expected::Value,
            (Expected::Value | Expected::ValueOrEnd, b'[' | b'{') if !is_among_records => self.enter(first, line)?,
            (Expected::Value | Expected::ValueOrEnd, _) => {
                let Some(length) = value_length(text, line, is_last)? else { return Ok(Step::Unfinished) };
                self.has_found_null |= first == b'n' && self.is_at_pointer();
                self.end_value();
                return Ok(if is_among_records { Step::Record(length) } else { passed(length) });
            }
            (Expected::Key | Expected::KeyOrEnd, b'"') => {
                let Some(length) = value_length(text, line, is_last)? else { return Ok(Step::Unfinished) };
                if let Some((frame, key)) = self.frames.last_mut().zip(parser(text).next_str().ok()) {
                    key.clone_into(&mut frame.key);
                }
                self.expected = Expected::Colon;
                return Ok(passed(length));
            }
            (Expected::Nothing, _) => {
                return Err(format!(
                    "more text follows the document's end, on line {line}; if each line is a record, set `fileFormat` \
                     to `jsonl`"
                ));
            }
            _ => {
                let found = record_text(quote(&text[..text.ceil_char_boundary(1)]));
                return Err(format!("it is not valid JSON on line {line}: {found} is out of place"));
            }
        }
        Ok(passed(1))
    }

    fn enter(&mut self, bracket: u8, line: u64) -> Result<(), String> {
        if self.frames.len() >= limits::NESTING {
            return Err(too_deep(line));
        }
        let is_object = bracket == b'{';
        let holds_records = !is_object && self.is_at_pointer();
        self.has_found_records |= holds_records;
        let is_outermost = !is_object && self.frames.iter().all(|frame| frame.is_object);
        if is_outermost && !holds_records && self.other_arrays.len() < MAX_NAMED_ARRAYS {
            self.other_arrays.push(self.frames.iter().map(|frame| pointer_to(&frame.key)).collect());
        }
        self.frames.push(Frame { is_object, holds_records, key: "0".to_owned(), members: 0 });
        self.expected = if is_object { Expected::KeyOrEnd } else { Expected::ValueOrEnd };
        Ok(())
    }

    fn is_at_pointer(&self) -> bool {
        self.frames.iter().map(|frame| &frame.key).eq(&self.keys)
    }

    fn end_value(&mut self) {
        self.expected = if self.frames.is_empty() { Expected::Nothing } else { Expected::CommaOrEnd };
        if let Some(frame) = self.frames.last_mut().filter(|frame| !frame.is_object && !frame.holds_records) {
            frame.members += 1;
            itoa::Buffer::new().format(frame.members).clone_into(&mut frame.key);
        }
    }

    /// An empty file has no records.
    pub fn finish(&self) -> Result<(), String> {
        if !self.frames.is_empty() {
            return Err(cut_short());
        }
        if self.has_found_records || self.expected == Expected::Value {
            return Ok(());
        }
        let place = if self.pointer.is_empty() { "the top".to_owned() } else { format!("`{}`", self.pointer) };
        Err(match &self.other_arrays[..] {
            _ if self.has_found_null => {
                format!("it has null at {place}, not an array; if that means no records, ask the sender for `[]`")
            }
            [] => format!("it has no array at {place}; if each line is a record, set `fileFormat` to `jsonl`"),
            [only] if only.is_empty() => format!("it has no array at {place}, but is one itself; remove `recordsAt`"),
            others => {
                let others = record_text(others.iter().map(|pointer| quote(pointer)).collect::<Vec<_>>().join(", "));
                format!("it has no array at {place}; set `recordsAt` to the one that holds the records: {others}")
            }
        })
    }
}

fn cut_short() -> String {
    "it ends before its JSON does, so it may be cut short".to_owned()
}

/// The length of the value that `text` starts with. None if more of it may follow.
fn value_length(text: &str, line: u64, is_last: bool) -> Result<Option<usize>, String> {
    let mut json = parser(text);
    match json.next_skip() {
        Ok(()) => Ok(Some(json.current_index()).filter(|&length| is_last || length < text.len())),
        Err(JiterError { error_type: JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded), .. }) => {
            Err(too_deep(line))
        }
        Err(error) if !is_last && error.index + LONGEST_TOKEN >= text.len() => Ok(None),
        Err(error) if error.index >= text.len() => Err(cut_short()),
        Err(JiterError { error_type, index }) => {
            let line = line + memchr::memchr_iter(b'\n', &text.as_bytes()[..index]).count() as u64;
            Err(format!("it is not valid JSON on line {line}: {error_type}"))
        }
    }
}
