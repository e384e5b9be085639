//! The text of the lines that are no records, kept to be shown and to be searched for counts and totals.

use std::collections::VecDeque;

use longshore_model::limits::DROPPED_TEXT_BYTES;

/// Lines, up to a limit.
#[derive(Default)]
pub(crate) struct DroppedText {
    text: String,
    is_full: bool,
}

impl DroppedText {
    pub fn push(&mut self, text: &str) {
        if !self.is_full {
            let length = text.floor_char_boundary(DROPPED_TEXT_BYTES - self.text.len());
            self.text.push_str(&text[..length]);
            self.is_full = length < text.len();
        }
    }

    pub fn push_line(&mut self, line: &str) {
        self.push(line);
        self.push("\n");
    }

    pub fn text(&self) -> &str {
        self.text.trim_end_matches(['\r', '\n'])
    }
}

/// The comments that no record follows so far. At the end of the file they are part of its footer.
#[derive(Default)]
pub(super) struct LastComments {
    lines: VecDeque<(u64, String)>,
    bytes: usize,
}

impl LastComments {
    pub fn push(&mut self, line: u64, text: &str, last_record_line: u64) {
        while let Some((_, earlier)) = self.lines.pop_front_if(|(line, _)| *line < last_record_line) {
            self.bytes -= earlier.len();
        }
        if self.bytes + text.len() <= DROPPED_TEXT_BYTES {
            self.bytes += text.len();
            self.lines.push_back((line, text.to_owned()));
        }
    }

    pub fn after(&self, last_record_line: u64) -> impl Iterator<Item = &str> {
        self.lines.iter().filter(move |(line, _)| *line > last_record_line).map(|(_, text)| text.as_str())
    }
}
