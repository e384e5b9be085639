//! Formats whose values have types of their own, and whose files have no titles or footers to tell from records.
//!
//! A cutter finds only where each record ends. Its fields are found by the thread that converts the block.

mod packer;
mod row;

use std::ops::Range;
use std::sync::Arc;

use longshore_model::ColumnType;
use longshore_records::{Advice, Batch, Block, Encoder, Origin, Refusal, Total, Value};

pub(crate) use self::packer::RowPacker;
pub(crate) use self::row::{Cell, Row, Span};
use crate::Format;
use crate::block::recycle;
use crate::column::{ColumnReader, Scratch};
use crate::format::{Columns, Rules, Source};
use crate::layout::Place;
use crate::split::Flaw;

/// How one format's records hold their fields.
pub(crate) trait Syntax: Advice + 'static {
    /// What it keeps from one record to the next.
    type State: Default + Send;

    /// The number of cells in a row.
    fn width(&self) -> usize;

    /// Fills `row`, all of whose cells are missing.
    fn read(&self, record: &str, row: &mut Row, state: &mut Self::State) -> Result<(), String>;

    /// Whether the cell's column has the type that the source gives it. A value that the source allows and we have no
    /// such type for, as the date `infinity`, then goes on as text.
    fn has_type(&self, _cell: usize, _kind: ColumnType) -> bool {
        false
    }

    /// Why a record with invalid bytes is dirty, where the reader's `encoding` has no say.
    fn invalid_bytes_reason(&self) -> Option<&'static str> {
        None
    }
}

/// All that converting a block needs to know of its file.
#[derive(Debug)]
pub(crate) struct RowLayout<S> {
    pub syntax: Arc<S>,
    rules: Arc<Rules>,
    columns: Arc<Columns>,
    file: Arc<str>,
    /// One for each column.
    places: Vec<Place>,
    total_columns: Vec<usize>,
}

impl<S: Syntax> RowLayout<S> {
    /// `cells` has, for each column, the cell that it takes.
    pub fn new(
        syntax: S,
        format: &Format,
        columns: Arc<Columns>,
        file: &Arc<str>,
        cells: &[Option<usize>],
    ) -> Result<Self, String> {
        let rules = format.rules.clone();
        let place = |(source, cell): (&Source, &Option<usize>)| match cell {
            Some(cell) => Ok(Place::Field(*cell)),
            None => Place::beside_fields(source, &rules, file),
        };
        Ok(Self {
            places: columns.sources.iter().zip(cells).map(place).collect::<Result<_, _>>()?,
            total_columns: rules.total_positions(&columns.schema)?,
            syntax: Arc::new(syntax),
            rules,
            columns,
            file: file.clone(),
        })
    }

    #[inline(always)]
    pub fn read(&self, record: &str, row: &mut Row, state: &mut S::State) -> Result<(), String> {
        row.reset(self.syntax.width());
        self.syntax.read(record, row, state)
    }

    #[cold]
    fn invalid_bytes_reason(&self) -> String {
        match self.syntax.invalid_bytes_reason() {
            Some(reason) => reason.to_owned(),
            None => format!("the record {}", self.rules.dialect.explain(Flaw::InvalidBytes)),
        }
    }

    /// Adds a row's values to the sums, as far as they can be read.
    fn add_to_totals(&self, record: &str, row: &Row, totals: &mut [Total], scratch: &mut Scratch) {
        for (&position, total) in self.total_columns.iter().zip(totals) {
            let Place::Field(cell) = self.places[position] else { continue };
            let column = ColumnReader { kind: ColumnType::Decimal, ..self.columns.reader(position) };
            if let Ok(Value::Decimal(number)) = self.value(column, record, row, cell, scratch) {
                total.add(Total::of(number, 0));
            }
        }
    }

    #[inline(always)]
    fn value<'a>(
        &self,
        column: ColumnReader<'_>,
        record: &'a str,
        row: &'a Row,
        cell: usize,
        scratch: &'a mut Scratch,
    ) -> Result<Value<'a>, String> {
        let nulls = column.cleanup.map_or(&self.rules.text_nulls, |cleanup| &cleanup.nulls);
        let (span, found) = match row.cells[cell] {
            Cell::Missing | Cell::Null => return Ok(Value::Null),
            Cell::Boolean(flag) => return column.boolean(flag, &mut scratch.number),
            Cell::Bytes(span) => match (row.bytes(span), column.kind) {
                (bytes, ColumnType::Bytes | ColumnType::String) => return Ok(Value::Bytes(bytes)),
                (bytes, _) => return column.text(as_text(bytes)?, &mut scratch.number),
            },
            found @ (Cell::Text(span) | Cell::Number(span) | Cell::Date(span)) => (span, found),
        };
        let text = row.text(span, record);
        if nulls.iter().any(|null| null == text) {
            return Ok(Value::Null);
        }
        let value = match (found, column.cleanup) {
            (Cell::Number(_), _) => column.number(text, &mut scratch.number),
            (Cell::Date(_), _) => column.date(text, &mut scratch.number),
            (_, None) => return column.text(text, &mut scratch.number),
            (_, Some(cleanup)) => {
                let clean = cleanup.clean(text, column.kind, || true, &mut scratch.text.signed);
                return clean.map_or(Ok(Value::Null), |text| column.text(text, &mut scratch.number));
            }
        };
        match value {
            Err(_) | Ok(Value::Null) if column.cleanup.is_none() && self.syntax.has_type(cell, column.kind) => {
                Ok(Value::Text(text))
            }
            value => value,
        }
    }

    #[inline(always)]
    fn values<'a>(
        &'a self,
        (record, line): (&'a str, u64),
        row: &'a Row,
        scratches: &'a mut [Scratch],
        values: &mut Vec<Value<'a>>,
    ) -> Result<(), Refusal> {
        for (position, (place, scratch)) in self.places.iter().zip(scratches).enumerate() {
            let column = self.columns.reader(position);
            let value = match *place {
                Place::Field(cell) => self.value(column, record, row, cell, scratch),
                _ => place.value(column, line, scratch),
            };
            values.push(value.map_err(|reason| Refusal::new(&self.columns.schema.fields[position].name, reason))?);
        }
        Ok(())
    }
}

fn as_text(bytes: &[u8]) -> Result<&str, String> {
    std::str::from_utf8(bytes).map_err(|_| "the value is binary data; use the `type` `bytes`".to_owned())
}

/// Records laid end to end.
#[derive(Debug, Default)]
struct Rows {
    text: String,
    entries: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    raw: Range<u32>,
    line: u64,
    has_invalid_bytes: bool,
}

struct RowBlock<S> {
    layout: Arc<RowLayout<S>>,
    rows: Rows,
}

impl<S: Syntax> Block for RowBlock<S> {
    fn records(&self) -> usize {
        self.rows.entries.len()
    }

    fn bytes(&self) -> usize {
        self.rows.text.len()
    }

    fn drop_first(&mut self, records: usize) {
        self.rows.entries.drain(..records);
    }

    fn convert(self: Box<Self>, encoder: &mut dyn Encoder) -> Batch {
        let Self { layout, rows: Rows { text, entries } } = *self;
        let bytes = text.len() + 5 * entries.len() * (layout.places.len() + 1);
        let mut batch = Batch::new(layout.file.clone(), entries.len(), bytes).advised_by(layout.syntax.clone());
        let mut scratches = vec![Scratch::default(); layout.places.len()];
        let mut row = Row::default();
        let mut state = S::State::default();
        let mut spare = Vec::new();
        for Entry { raw, line, has_invalid_bytes } in entries {
            let record = &text[raw.start as usize..raw.end as usize];
            let read = match has_invalid_bytes {
                true => Err(layout.invalid_bytes_reason()),
                false => layout.read(record, &mut row, &mut state),
            };
            let mut values = recycle(spare);
            let mut outcome = read.map_err(|reason| Refusal { column: None, reason });
            if outcome.is_ok() {
                outcome = layout.values((record, line), &row, &mut scratches, &mut values);
            }
            let origin = Origin { line, raw, wants_advice: false };
            match outcome.and_then(|()| encoder.encode(&values, &mut batch.bytes)) {
                Ok(()) => batch.add_row(origin),
                Err(refusal) => batch.add_dirty(&origin, &text, refusal),
            }
            spare = recycle(values);
        }
        batch.with_text(text)
    }
}
