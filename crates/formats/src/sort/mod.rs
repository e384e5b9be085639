//! Tells a file's records from its titles, header, comments, empty lines and footer.
//!
//! Once the first records have fixed the layout, an ordinary one goes straight to the packer. All the checks are on
//! the other path.

mod backlog;
mod dropped;
mod filter;
mod top;

use std::sync::Arc;

use longshore_model::{FileLayout, ReaderFormat, record_text};
use longshore_records::{Block, BlockSize, Total, quote};

use self::backlog::Backlog;
pub(crate) use self::dropped::DroppedText;
use self::dropped::LastComments;
use self::filter::OtherRecords;
pub(crate) use self::top::declared_delimiter;
use crate::block::Packer;
use crate::column::Scratch;
use crate::format::{Heading, Rules};
use crate::layout::{Header, Layout, Lookout, Place, Repeat, SEARCHED_RECORDS, Search, hints, is_totals_row};
use crate::split::{CTRL_Z, Flaw, Record, Stop, Style, Take};
use crate::{Format, Summary};

/// After so many records of one field, all dirty, the rest of the file is not waited for.
const MAX_LONE_RECORDS: u64 = 1000;

pub(crate) struct Sorter {
    /// For the run's later files.
    pub format: Format,
    /// The format's, but with this file's delimiter.
    pub rules: Arc<Rules>,
    pub file: Arc<str>,
    /// None until the header, or else the first data record, is known.
    body: Option<Body>,
    pub packer: Packer,
    search: Search,
    /// The records above the header, or at the top of a file that may turn out to have none.
    titles: Backlog,
    is_past_top: bool,
    header: DroppedText,
    footer: DroppedText,
    /// One for each of `reconcile.totals`.
    totals: Vec<Total>,
    backlog: Backlog,
    /// A record that is dirty if it is the last.
    totals_row: Backlog,
    last_comments: LastComments,
    is_in_footer: bool,
    others: OtherRecords,
    scratch: Scratch,
}

/// What is known once a file's records begin.
struct Body {
    pub layout: Arc<Layout>,
    pub lookout: Arc<Lookout>,
    /// Whether a record that the lookout clears, and that is no footer, needs nothing but packing.
    is_steady: bool,
    /// The same, where no record can be a footer.
    is_direct: bool,
    /// The records so far, counted up to [`SEARCHED_RECORDS`].
    first_records: u64,
    /// Kept until some record has a second field, if the job reads one.
    lone_records: Option<LoneRecords>,
}

impl Body {
    #[inline(always)]
    fn clears(&self, record: Record<'_>) -> bool {
        record.flaw.is_none() && !self.lookout.suspects(record)
    }
}

#[derive(Default)]
struct LoneRecords {
    count: u64,
    /// Why the file is bad if no other kind of record comes.
    failure: Option<String>,
}

impl Take for Sorter {
    #[inline(always)]
    fn take(&mut self, record: Record<'_>) -> Result<(), Stop> {
        match &self.body {
            Some(body) if body.is_direct && body.clears(record) => {
                self.packer.push(record, &body.layout);
                Ok(())
            }
            _ => self.sort(record),
        }
    }

    fn take_skipped(&mut self, text: &str) {
        self.header.push(text);
    }

    #[inline(always)]
    fn is_in_footer(&self) -> bool {
        self.is_in_footer
    }
}

impl Sorter {
    pub fn new(format: &Format, file: Arc<str>, size: BlockSize) -> Self {
        Self {
            format: format.clone(),
            rules: format.rules.clone(),
            file,
            body: None,
            packer: Packer::new(size),
            search: Search::default(),
            titles: Backlog::default(),
            is_past_top: false,
            header: DroppedText::default(),
            footer: DroppedText::default(),
            totals: vec![Total::default(); format.rules.total_columns.len()],
            backlog: Backlog::default(),
            totals_row: Backlog::default(),
            last_comments: LastComments::default(),
            is_in_footer: false,
            others: OtherRecords::default(),
            scratch: Scratch::default(),
        }
    }

    pub fn pop(&mut self) -> Option<Box<dyn Block>> {
        self.packer.pop(&self.body.as_ref()?.layout)
    }

    pub fn summary(&self) -> Summary<'_> {
        Summary {
            header: self.header.text(),
            footer: self.footer.text(),
            totals: &self.totals,
            other_records: self.others.dirty,
            ignored_lines: self.others.ignored,
        }
    }

    pub fn file_layout(&self) -> Option<FileLayout> {
        let layout = &self.body.as_ref()?.layout;
        Some(FileLayout {
            rows_of: (self.rules.dialect.style == Style::Cells).then_some(ReaderFormat::Excel),
            first_text: layout.first_text.clone()?,
            first_line: layout.first_line,
            has_header: layout.has_header,
            delimiter: self.rules.dialect.delimiter().to_owned(),
            usual_width: layout.usual_width,
            decimal_comma_line: layout.decimal_comma_line,
        })
    }

    pub fn held_bytes(&self) -> usize {
        self.titles.bytes() + self.backlog.bytes() + self.totals_row.bytes() + self.packer.held_bytes()
    }

    #[inline(never)]
    fn sort(&mut self, record: Record<'_>) -> Result<(), Stop> {
        if record.text.starts_with('\u{feff}') || record.text.starts_with(CTRL_Z) {
            return self.sort_after_seam(record);
        }
        self.sort_line(record)
    }

    /// Where files were joined, one's Ctrl-Z and the next one's byte order mark stand before a record.
    #[cold]
    fn sort_after_seam(&mut self, record: Record<'_>) -> Result<(), Stop> {
        let first = record.field(0).unwrap_or_default();
        let seam = first.len() - first.trim_start_matches(['\u{feff}', CTRL_Z]).len();
        if seam == record.text.len() {
            return Ok(());
        }
        let mut starts = record.starts.to_vec();
        starts[0] += seam as u32;
        self.sort_line(Record { text: &record.text[seam..], starts: &starts, ..record })
    }

    #[inline]
    fn sort_line(&mut self, record: Record<'_>) -> Result<(), Stop> {
        let is_comment = self.rules.dialect.is_comment(record.text.as_bytes());
        if self.is_in_footer || self.starts_footer(record, is_comment) {
            self.take_footer_line(record);
            return Ok(());
        }
        if is_comment {
            match self.is_past_top {
                true => self.last_comments.push(record.line, record.text, self.packer.last_line()),
                false => self.header.push_line(record.text),
            }
            return Ok(());
        }
        match record.is_blank() {
            true if self.rules.dialect.skips_empty => Ok(()),
            is_blank if self.is_past_top => self.take_below_top(record, is_blank),
            is_blank => self.take_at_top(record, is_blank),
        }
    }

    /// A title may look like the footer's first line, so above a header none is taken for it.
    #[inline]
    fn starts_footer(&self, record: Record<'_>, is_comment: bool) -> bool {
        let may_be_title = || match self.rules.heading {
            Heading::Absent => false,
            Heading::FirstRecord => is_comment,
            Heading::Sought => true,
        };
        let matches = self.rules.footer_pattern.as_ref().is_some_and(|pattern| pattern.is_match(record.text));
        matches && (self.is_past_top || !may_be_title())
    }

    fn take_footer_line(&mut self, record: Record<'_>) {
        self.is_in_footer = true;
        if !record.text.trim().is_empty() {
            self.footer.push_line(record.text);
        }
    }

    #[inline]
    pub fn take_below_top(&mut self, record: Record<'_>, is_blank: bool) -> Result<(), Stop> {
        if self.body.is_some() && (self.rules.footer_records == 0 || is_blank && self.backlog.is_empty()) {
            return self.take_record(record);
        }
        self.backlog.push(record, is_blank)?;
        while self.backlog.filled() > self.rules.footer_records {
            self.release()?;
        }
        Ok(())
    }

    /// Passes on the oldest record of the backlog. With no header, the first data record that is not blank lays the
    /// file out, or else a blank one.
    #[inline]
    fn release(&mut self) -> Result<(), Stop> {
        if let (Some(body), Some(record)) = (&self.body, self.backlog.first())
            && body.is_steady
            && body.clears(record)
        {
            self.packer.push(record, &body.layout);
            self.backlog.pop();
            return Ok(());
        }
        if self.body.is_none() && self.set_aside_other_record()? {
            return Ok(());
        }
        if self.body.is_none()
            && let Some(first) = self.backlog.first_filled().or_else(|| self.backlog.first())
        {
            let layout = Layout::new(&mut self.format, &self.rules, &self.file, first, None)?;
            self.begin_records(layout, None);
        }
        let mut backlog = std::mem::take(&mut self.backlog);
        let taken = backlog.pop().map_or(Ok(()), |record| self.take_record(record));
        self.backlog = backlog;
        taken
    }

    pub fn begin_records(&mut self, layout: Layout, header: Option<&Header>) {
        let index_of = |position: usize| match layout.places[position] {
            Place::Field(index) => Some(index),
            _ => None,
        };
        let mut headers = Vec::from(self.format.named_fields(index_of));
        let own_names = header.iter().flat_map(|header| header.keys.iter().cloned().enumerate());
        headers.push(own_names.filter(|(_, name)| !name.is_empty()).collect());
        let lookout = Lookout::new(headers, &self.rules.dialect);
        self.begin_body(layout, lookout.into());
    }

    pub fn begin_body(&mut self, layout: Layout, lookout: Arc<Lookout>) {
        let reads_second_field = layout.places.iter().any(|place| matches!(place, Place::Field(1..)));
        self.is_past_top = true;
        self.body = Some(Body {
            lookout,
            is_steady: false,
            is_direct: false,
            first_records: 0,
            lone_records: reads_second_field.then(LoneRecords::default),
            layout: layout.into(),
        });
    }

    /// Takes what is in a data record's place.
    #[inline]
    fn take_record(&mut self, mut record: Record<'_>) -> Result<(), Stop> {
        if !self.totals_row.is_empty() {
            self.release_totals_row(None)?;
        }
        self.release_other_records();
        let is_other = self.rules.is_other_record(record);
        let Some(body) = &mut self.body else { return Ok(()) };
        if record.flaw == Some(Flaw::SpansLines) && !body.layout.is_joined_by_quotes(record) {
            record.flaw = None;
        }
        if record.flaw.is_none() && body.lookout.suspects(record) {
            match body.lookout.repeat(record, &self.rules.dialect) {
                Some(Repeat::Header) => {
                    self.header.push_line(record.text);
                    return Ok(());
                }
                Some(Repeat::Reordered(name, index)) => {
                    return Err(Stop::BadFile(format!(
                        "line {} is another header, on which the column {} is no longer at index {index}; deliver its \
                         records as a file of their own",
                        record.line,
                        record_text(quote(&name))
                    )));
                }
                None => {}
            }
            let follows_records = body.layout.usual_width.is_some();
            if self.rules.refuses_totals_row
                && !is_other
                && follows_records
                && is_totals_row(record, &self.rules.dialect)
            {
                body.is_steady = false;
                body.is_direct = false;
                return Ok(self.totals_row.push(record, false)?);
            }
        }
        if is_other {
            self.take_other_record(record);
            return Ok(());
        }
        self.pack(record)
    }

    #[cold]
    fn release_totals_row(&mut self, flaw: Option<Flaw>) -> Result<(), Stop> {
        std::mem::take(&mut self.totals_row).pop().map_or(Ok(()), |record| self.pack(Record { flaw, ..record }))
    }

    /// Counts a record as read, dirty or not.
    #[inline]
    pub fn pack(&mut self, record: Record<'_>) -> Result<(), Stop> {
        let Some(body) = &mut self.body else { return Ok(()) };
        if body.layout.usual_width.is_none() && body.layout.may_set_usual_width(record) {
            Arc::make_mut(&mut body.layout).set_usual_width(record.width());
        }
        if body.first_records < SEARCHED_RECORDS {
            body.first_records += 1;
            if body.layout.shows_decimal_comma(record) {
                Arc::make_mut(&mut body.layout).note_decimal_comma(record.line);
            }
        }
        if record.width() > 1 && !record.is_blank() {
            body.lone_records = None;
        } else if let Some(lone) = body.lone_records.as_mut().filter(|_| !record.is_blank()) {
            lone.add(record, &body.layout)?;
        }
        body.layout.add_to_totals(record, &mut self.totals, &mut self.scratch);
        self.packer.push(record, &body.layout);
        body.is_steady = body.layout.usual_width.is_some()
            && body.first_records == SEARCHED_RECORDS
            && body.lone_records.is_none()
            && self.rules.record_filter.is_none()
            && self.totals.is_empty();
        body.is_direct = body.is_steady && self.rules.footer_records == 0 && self.rules.footer_pattern.is_none();
        Ok(())
    }

    pub fn finish(&mut self) -> Result<(), Stop> {
        if !self.is_past_top {
            self.end_search()?;
        }
        while self.backlog.starts_blank() {
            self.release()?;
        }
        self.release_totals_row(Some(Flaw::TotalsRow))?;
        self.finish_other_records()?;
        if let Some(failure) = self.body.as_mut().and_then(|body| body.lone_records.take()?.failure) {
            return Err(failure.into());
        }
        if self.rules.footer_pattern.is_some() && !self.is_in_footer {
            let why = "no line matches `footerPattern`, so the file may be cut short; if it is whole, correct that key";
            return Err(why.to_owned().into());
        }
        self.gather_footer()?;
        self.packer.seal();
        Ok(())
    }

    /// Joins the last comments, and what `skipFooter` or `footerPattern` drops. What looks like data is dirty instead.
    fn gather_footer(&mut self) -> Result<(), Stop> {
        let mut footer = DroppedText::default();
        self.last_comments.after(self.packer.last_line()).for_each(|comment| footer.push_line(comment));
        for record in std::mem::take(&mut self.backlog).filled_records() {
            if self.body.is_none()
                && let Some((format, layout)) = self.layout_if_data(record)
            {
                self.format = format;
                self.begin_records(layout, None);
            }
            let is_data = |body: &Body| body.layout.looks_like_data(record) || body.layout.is_joined_by_quotes(record);
            match self.body.as_ref().is_some_and(is_data) {
                true => self.pack(Record { flaw: Some(Flaw::NotAFooter), ..record })?,
                false => footer.push_line(record.text),
            }
        }
        footer.push(self.footer.text());
        self.footer = footer;
        Ok(())
    }
}

impl LoneRecords {
    #[cold]
    fn add(&mut self, record: Record<'_>, layout: &Layout) -> Result<(), String> {
        let dialect = &layout.rules.dialect;
        // A header of several fields vouches for the delimiter, unless the records hold another.
        let is_vouched_for = layout.has_header && dialect.other_delimiter(record.text).is_none();
        if self.failure.is_none() && !is_vouched_for {
            self.failure = Some(format!(
                "no record has a second field, though the job reads one; check `fieldDelimiter`. Line {} is {}{}",
                record.line,
                record_text(quote(record.text)),
                hints(record, dialect)
            ));
        }
        self.count += 1;
        let gives_up = self.count >= MAX_LONE_RECORDS && !layout.rules.allows_missing_fields;
        self.failure.take_if(|_| gives_up).map_or(Ok(()), Err)
    }
}
