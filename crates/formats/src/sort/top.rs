//! The top of a file: its titles, its header, and the delimiter that they may show.

use std::sync::Arc;

use longshore_model::limits;

use super::Sorter;
use super::backlog::Backlog;
use crate::Format;
use crate::format::Heading;
use crate::layout::{Header, Layout};
use crate::split::{Flaw, Record, Splitter, Stop};

/// What a header is split at, if the job gives no `fieldDelimiter` and a comma does not give the columns' names.
const OTHER_DELIMITERS: [char; 3] = [';', '\t', '|'];

impl Sorter {
    /// Takes a record while the header may still come.
    #[cold]
    pub(super) fn take_at_top(&mut self, record: Record<'_>, is_blank: bool) -> Result<(), Stop> {
        let heading = self.rules.heading;
        if is_blank {
            return if heading == Heading::Absent { Ok(self.titles.push(record, true)?) } else { Ok(()) };
        }
        let is_first = self.titles.is_empty() && record.flaw.is_none() && Arc::ptr_eq(&self.rules, &self.format.rules);
        let has_room = self.titles.bytes() + record.text.len() <= limits::DROPPED_TEXT_BYTES;
        if heading == Heading::Absent && !has_room {
            return self.end_search().and_then(|()| self.take_below_top(record, false));
        }
        let first_line = if record.line == 1 { Some(record.text) } else { self.header.text().lines().next() };
        if let Some(delimiter) = first_line.and_then(declared_delimiter) {
            let dialect = &self.rules.dialect;
            if dialect.is_delimiter_open && dialect.with_delimiter(delimiter).is_some() {
                return Err(Stop::Delimiter(delimiter));
            } else if record.line == 1 && dialect.delimiter().chars().eq([delimiter]) {
                self.header.push_line(record.text);
                return Ok(());
            }
        }
        if let Some(known) = self.format.known_header(record.text).filter(|_| is_first) {
            self.begin_body(known.layout.for_file(&self.file, record.line)?, known.lookout.clone());
            self.header.push_line(record.text);
            return Ok(());
        }
        let header = Header::new(self.rules.dialect.texts(record));
        // With no header promised, a full line above the names may be a record, and they a header in mid-file.
        let is_title = |title: Record<'_>| filled_fields(title) < header.keys.len() || self.is_no_record(title);
        if self.format.wants(&header) && (heading != Heading::Absent || self.titles.filled_records().all(is_title)) {
            let before = self.format.clone();
            self.take_header(record, header)?;
            // A header that has taught the format something must teach its clones too.
            if let Some(body) = self.body.as_ref().filter(|_| is_first && before.is_same(&self.format)) {
                self.format.cache_header(record.text, Layout::clone(&body.layout), body.lookout.clone());
            }
            return Ok(());
        }
        if let Some(delimiter) = self.delimiter_of_header(record) {
            return Err(Stop::Delimiter(delimiter));
        }
        if let (Heading::Sought, Some(columns)) = (heading, &self.format.columns) {
            self.search.pass(record, &header, &self.rules.dialect, columns)?;
            if !has_room {
                self.header.push_line(record.text);
                return Ok(());
            }
            return Ok(self.titles.push(record, false)?);
        }
        let may_be_title = has_room && self.may_be_title(record);
        self.titles.push(record, false)?;
        if may_be_title { Ok(()) } else { self.end_search() }
    }

    fn delimiter_of_header(&self, record: Record<'_>) -> Option<char> {
        let dialect = &self.rules.dialect;
        let gives_names = |&delimiter: &char| {
            let other = dialect.with_delimiter(delimiter).filter(|_| record.text.contains(delimiter));
            other.is_some_and(|other| self.format.wants(&Header::new(Splitter::first_record(&other, record.text))))
        };
        OTHER_DELIMITERS.into_iter().filter(|_| dialect.is_delimiter_open).find(gives_names)
    }

    /// Whether a header with the table's names may follow this record, for a reader with no `column`.
    fn may_be_title(&self, record: Record<'_>) -> bool {
        let lists_columns = self.format.columns.as_ref().is_some_and(|columns| !columns.are_inferred);
        let Some(table) = self.format.table.as_ref().filter(|_| !lists_columns) else { return false };
        self.titles.filled() + 1 < limits::HEADER_SEARCH_RECORDS
            && (self.rules.heading == Heading::FirstRecord
                || filled_fields(record) < table.width()
                || self.is_no_record(record))
            && self.layout_if_data(record).is_none()
    }

    /// Whether the line could never load as a record.
    fn is_no_record(&self, record: Record<'_>) -> bool {
        let layout = Layout::new(&mut self.format.clone(), &self.rules, &self.file, record, None);
        layout.is_ok_and(|layout| layout.refuses_a_value(record))
    }

    /// The layout of a file that has no header and starts with this record, if the record then looks like data.
    pub(super) fn layout_if_data(&self, record: Record<'_>) -> Option<(Format, Layout)> {
        let mut format = self.format.clone();
        let layout = Layout::new(&mut format, &self.rules, &self.file, record, None).ok()?;
        layout.looks_like_data(record).then_some((format, layout))
    }

    fn take_header(&mut self, record: Record<'_>, header: Header) -> Result<(), Stop> {
        let layout = Layout::new(&mut self.format, &self.rules, &self.file, record, Some(&header))?;
        let titles = std::mem::take(&mut self.titles);
        let (data, titles): (Vec<_>, Vec<_>) =
            titles.filled_records().partition(|title| layout.looks_like_data(*title));
        self.begin_records(layout, Some(&header));
        titles.iter().chain([&record]).for_each(|dropped| self.header.push_line(dropped.text));
        data.into_iter().try_for_each(|record| self.pack(Record { flaw: Some(Flaw::NotATitle), ..record }))
    }

    /// No record has had the columns' names. Those that were held are the header, if one is promised, and data.
    pub(super) fn end_search(&mut self) -> Result<(), Stop> {
        self.is_past_top = true;
        self.search.give_up()?;
        let mut held: Backlog = std::mem::take(&mut self.titles);
        if self.rules.heading == Heading::FirstRecord
            && let Some(first) = held.pop()
        {
            match self.layout_if_data(first) {
                Some((format, layout)) => {
                    self.format = format;
                    self.begin_records(layout, None);
                    self.pack(Record { flaw: Some(Flaw::NotAHeader), ..first })?;
                }
                None => self.take_header(first, Header::new(self.rules.dialect.texts(first)))?,
            }
        }
        while let Some(record) = held.pop() {
            self.take_below_top(record, record.is_blank())?;
        }
        Ok(())
    }
}

fn filled_fields(record: Record<'_>) -> usize {
    record.fields().filter(|field| !matches!(field.trim(), "" | "\"\"")).count()
}

/// The delimiter that Excel's first line names: `sep=;`, perhaps in quotes or padded to the table's width.
pub(crate) fn declared_delimiter(line: &str) -> Option<char> {
    let (key, rest) = line.trim_matches('"').split_at_checked("sep=".len())?;
    let delimiter = rest.chars().next().filter(|mark| key.eq_ignore_ascii_case("sep=") && !mark.is_alphanumeric())?;
    rest.chars().all(|mark| mark == delimiter).then_some(delimiter)
}
