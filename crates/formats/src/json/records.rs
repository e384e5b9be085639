//! One file's JSON records, whichever way they were cut: their columns, and their way into blocks.

use std::collections::HashSet;
use std::sync::Arc;

use longshore_model::{ColumnType, FileLayout, Result, limits, record_text};
use longshore_records::{Block, BlockSize, Field, Schema, Total, quote};

use super::object::{Objects, own_keys};
use super::{is_too_deep, too_deep};
use crate::format::{Columns, Source};
use crate::input::bad_file;
use crate::layout::{Header, MAX_FIRST_TEXT_BYTES};
use crate::rows::{Cell, RowLayout, RowPacker};
use crate::{Format, LoneRecord};

/// With no `column`, so many broken records may come before the one that gives the columns.
const MAX_EARLY_RECORDS: usize = 1000;

pub(super) struct Records {
    pub format: Format,
    pub file: Arc<str>,
    size: BlockSize,
    /// None until the first record, or with no `column` the first sound one.
    packer: Option<RowPacker<Objects>>,
    /// The broken records before that, each with its line and whether it has invalid bytes.
    early: Vec<(String, u64, bool)>,
    /// The columns that must be in some record and have been in none so far: each one's cell and name.
    unseen: Vec<(usize, String)>,
    /// The keys of the first sound record, once there is one.
    first_keys: Option<Vec<String>>,
    no_totals: Vec<Total>,
    /// With no `column`: an object with the columns' keys, from which a dirty record can be given them again.
    pub layout: Option<FileLayout>,
    /// Whether the records are a typed source's dirty rows, in which an object may stand for binary data.
    has_binary: bool,
}

/// The block of one record, whichever columns it lacks.
pub(crate) fn reread(format: &mut Format, record: &LoneRecord<'_>) -> Result<Box<dyn Block>, String> {
    let mut records = Records::new(format, record.file, BlockSize { bytes: record.text.len(), records: 1 });
    records.has_binary = record.layout.is_some_and(|layout| layout.rows_of.is_some());
    let first = record.layout.map(|layout| &*layout.first_text).filter(|text| own_keys(text).is_some());
    records.begin(first.unwrap_or(record.text), false)?;
    if is_too_deep(record.text) {
        return Err(too_deep(record.line));
    }
    let packer = records.packer.as_mut().ok_or("the record is not a JSON object")?;
    packer.push(record.text, record.line, false);
    *format = records.format;
    Ok(packer.pop().expect("a block of one record is full"))
}

/// For records that have these keys.
pub(crate) fn layout_with<'a>(keys: impl Iterator<Item = &'a String>) -> Option<FileLayout> {
    let object: serde_json::Map<_, _> = keys.map(|key| (key.clone(), serde_json::Value::Null)).collect();
    let text = serde_json::Value::from(object).to_string();
    (text.len() <= MAX_FIRST_TEXT_BYTES).then(|| FileLayout { first_text: text.into(), ..FileLayout::default() })
}

impl Records {
    pub fn new(format: &Format, file: &str, size: BlockSize) -> Self {
        Self {
            format: format.clone(),
            file: file.into(),
            size,
            packer: None,
            early: Vec::new(),
            unseen: Vec::new(),
            first_keys: None,
            no_totals: vec![Total::default(); format.rules.total_columns.len()],
            layout: None,
            has_binary: false,
        }
    }

    #[inline]
    pub fn push(&mut self, record: &str, line: u64, has_invalid_bytes: bool) -> Result<()> {
        self.check_length(record, line)?;
        if is_too_deep(record) {
            return Err(bad_file(&self.file, too_deep(line)));
        }
        if self.packer.is_none() {
            self.begin(record, has_invalid_bytes).map_err(|why| bad_file(&self.file, why))?;
        }
        let Some(packer) = &mut self.packer else {
            self.early.push((record.to_owned(), line, has_invalid_bytes));
            let is_hopeless = self.early.len() >= MAX_EARLY_RECORDS || self.held_bytes() > limits::DROPPED_TEXT_BYTES;
            return if is_hopeless { self.finish() } else { Ok(()) };
        };
        if !self.unseen.is_empty()
            && let Some(row) = packer.read(record)
        {
            self.unseen.retain(|(cell, _)| row.cells[*cell] == Cell::Missing);
            self.first_keys = self.first_keys.take().or_else(|| own_keys(record));
        }
        packer.push(record, line, has_invalid_bytes);
        Ok(())
    }

    /// `record` may be unfinished.
    #[inline]
    pub fn check_length(&self, record: &str, line: u64) -> Result<()> {
        let longest = self.format.rules.dialect.max_record_bytes;
        match record.len() > longest {
            true => Err(bad_file(
                &self.file,
                format!(
                    "the record on line {line} is longer than `maxRecordBytes`, {longest}; check `fileFormat` and `recordsAt`"
                ),
            )),
            false => Ok(()),
        }
    }

    #[cold]
    fn begin(&mut self, record: &str, has_invalid_bytes: bool) -> Result<(), String> {
        if self.format.columns.is_none()
            && let Some(keys) = own_keys(record).filter(|keys| !keys.is_empty() && !has_invalid_bytes)
        {
            self.format.columns = Some(self.columns_of(keys)?);
        }
        let Some(columns) = self.format.columns.clone() else { return Ok(()) };
        if columns.last_index().is_some() {
            return Err("it is JSON, whose values have keys and no `index`; take the columns by `name`".to_owned());
        }
        let (mut objects, cells) = Objects::new(&columns, self.format.rules.allows_extra_fields);
        objects.has_binary = self.has_binary;
        if columns.are_inferred {
            let keys = columns.sources.iter().filter_map(|source| match source {
                Source::Header { spelling, .. } => Some(spelling),
                _ => None,
            });
            self.layout = layout_with(keys);
        }
        let required = |(source, cell): (&Source, &Option<usize>)| match source {
            Source::Header { spelling: name, optional: false, .. }
            | Source::Pointer { pointer: name, optional: false } => Some(((*cell)?, name.clone())),
            _ => None,
        };
        self.unseen = columns.sources.iter().zip(&cells).filter_map(required).collect();
        let mut packer = RowPacker::new(RowLayout::new(objects, &self.format, columns, &self.file, &cells)?, self.size);
        self.early.drain(..).for_each(|(record, line, is_invalid)| packer.push(&record, line, is_invalid));
        self.packer = Some(packer);
        Ok(())
    }

    fn columns_of(&self, mut keys: Vec<String>) -> Result<Arc<Columns>, String> {
        let mut seen = HashSet::new();
        keys.retain(|key| seen.insert(key.clone()));
        if keys.len() > limits::COLUMNS {
            return Err(format!("its first record is past the limit of {} columns", limits::COLUMNS));
        }
        let name =
            |(index, key): (usize, &String)| if key.trim().is_empty() { format!("c{index}") } else { key.clone() };
        let names = Header::new(keys.iter().enumerate().map(name).collect()).names;
        let field =
            |name| Field { notation: self.format.rules.notation.clone(), ..Field::new(name, ColumnType::String) };
        let schema = Schema { fields: names.into_iter().map(field).collect(), named: true };
        let sources = keys.iter().map(|key| Source::named(key, false)).collect();
        Ok(Columns::new(schema, sources, vec![None; keys.len()], true))
    }

    pub fn finish(&mut self) -> Result<()> {
        if let Some((record, line, _)) = self.early.first() {
            let why = format!(
                "no record is a JSON object with keys; check `fileFormat`, which is `jsonl` for an object on each line \
                 and `json` for an array. Line {line} is {}",
                record_text(quote(record))
            );
            return Err(bad_file(&self.file, why));
        }
        if let Some(((_, name), keys)) = self.unseen.first().zip(self.first_keys.as_ref()) {
            let keys: Vec<_> = keys.iter().take(50).map(|key| quote(key)).collect();
            let why = format!(
                "no record has {}; correct that in `column`, or make the column `optional`. The first has {}",
                quote(name),
                record_text(keys.join(", "))
            );
            return Err(bad_file(&self.file, why));
        }
        self.seal();
        Ok(())
    }

    pub fn seal(&mut self) {
        self.packer.iter_mut().for_each(RowPacker::seal);
    }

    pub fn pop(&mut self) -> Option<Box<dyn Block>> {
        self.packer.as_mut()?.pop()
    }

    pub fn totals(&self) -> &[Total] {
        self.packer.as_ref().map_or(&self.no_totals, |packer| &packer.totals)
    }

    pub fn held_records(&self) -> usize {
        self.packer.as_ref().map_or(self.early.len(), RowPacker::held_records)
    }

    pub fn held_bytes(&self) -> usize {
        let early = || self.early.iter().map(|(record, ..)| record.len()).sum();
        self.packer.as_ref().map_or_else(early, RowPacker::held_bytes)
    }
}
