//! Reading one dirty record again, under the layout that its file had. Alone it would set its own width, and so land
//! with its values in the wrong columns.

use std::sync::Arc;

use longshore_model::FileLayout;
use longshore_records::{Block, BlockSize};

use crate::block::Packer;
use crate::format::{Heading, Rules};
use crate::layout::{Header, Layout, is_totals_row};
use crate::split::{Dialect, Flaw, Record, Splitter, Stop, Take};
use crate::{Format, LoneRecord};

pub(crate) fn layout_of<'a>(record: &LoneRecord<'a>) -> Result<&'a FileLayout, String> {
    let unknown =
        "the run has not kept its file's first line, which places the fields; correct the file and load it again";
    record.layout.ok_or_else(|| unknown.to_owned())
}

/// `first` is the record that the layout's `first_text` makes.
pub(crate) fn block_of(
    format: &mut Format,
    rules: &Arc<Rules>,
    file: &str,
    stored: &FileLayout,
    first: Record<'_>,
    mut record: Record<'_>,
) -> Result<Box<dyn Block>, String> {
    let header = stored.has_header.then(|| Header::new(rules.dialect.texts(first)));
    if let (Some(header), Some(columns)) = (&header, &format.columns)
        && rules.heading == Heading::Sought
        && !header.has_columns(columns)
    {
        return Err("its file's header lacks a column that the job now reads; make that column `optional`".to_owned());
    }
    let mut layout = Layout::new(format, rules, &file.into(), first, header.as_ref())?;
    layout.set_usual_width(stored.usual_width.unwrap_or_default());
    if let Some(line) = stored.decimal_comma_line {
        layout.note_decimal_comma(line);
    }
    if record.flaw == Some(Flaw::SpansLines) && !layout.is_joined_by_quotes(record) {
        record.flaw = None;
    }
    if rules.is_other_record(record) {
        record.flaw = Some(Flaw::OtherRecord);
    }
    if record.flaw.is_none() && rules.refuses_totals_row && is_totals_row(record, &rules.dialect) {
        record.flaw = Some(Flaw::TotalsRow);
    }
    let mut packer = Packer::new(BlockSize { bytes: record.text.len(), records: 1 });
    packer.push(record, &layout);
    Ok(packer.pop(&layout.into()).expect("a block of one record is full"))
}

pub(crate) struct OwnedRecord {
    text: String,
    starts: Vec<u32>,
    gap: u32,
    flaw: Option<Flaw>,
}

impl OwnedRecord {
    /// The one record in `text`, which is already decoded.
    pub fn split(dialect: &Dialect, text: &str) -> Result<Self, String> {
        let dialect = dialect.for_decoded_text();
        let mut splitter = Splitter::new(&dialect);
        Self::only(|take| {
            splitter.push(&dialect, &mut text.as_bytes(), take).and_then(|()| splitter.finish(&dialect, take))
        })
    }

    /// The one record that `split` finds.
    pub fn only(split: impl FnOnce(&mut OwnedRecords) -> Result<(), Stop>) -> Result<Self, String> {
        let mut found = OwnedRecords(Vec::new());
        if let Err(Stop::BadFile(why)) = split(&mut found) {
            return Err(why);
        }
        let OwnedRecords(mut records) = found;
        let count = records.len();
        records.pop().filter(|_| count == 1).ok_or_else(|| format!("the text makes {count} records, and must make one"))
    }

    pub fn at(&self, line: u64) -> Record<'_> {
        Record { text: &self.text, starts: &self.starts, gap: self.gap, line, flaw: self.flaw }
    }
}

pub(crate) struct OwnedRecords(Vec<OwnedRecord>);

impl Take for OwnedRecords {
    fn take(&mut self, Record { text, starts, gap, flaw, .. }: Record<'_>) -> Result<(), Stop> {
        self.0.push(OwnedRecord { text: text.to_owned(), starts: starts.to_vec(), gap, flaw });
        Ok(())
    }
}
