//! A block's records to typed rows, and through the target's encoder to a batch.

use longshore_records::{Advice, Batch, Encoder, Origin, Refusal, Value};

use super::grid::Grid;
use super::{Records, recycle};
use crate::column::Scratch;
use crate::format::Rules;
use crate::layout::{Layout, Place};
use crate::split::Record;

/// What `safetySwitch` allows a record.
const SAFE_RECORD_BYTES: usize = 100_000;

pub(super) fn convert(layout: &Layout, records: Records, encoder: &mut dyn Encoder) -> Batch {
    let bytes = records.text.len() + 5 * records.entries.len() * (layout.places.len() + 1);
    let mut batch = Batch::new(layout.file.clone(), records.entries.len(), bytes).advised_by(layout.rules.clone());
    let mut scratches = vec![Scratch::default(); layout.places.len()];
    let mut constants = vec![String::new(); layout.places.len()];
    let mut grid = Grid::new(layout, &records, &mut constants);
    let mut spare = Vec::new();
    let mut entries = records.entries.as_slice();
    while !entries.is_empty() {
        let (count, rows) = grid.read(entries);
        for (entry, (usual, is_complete)) in entries.split_off(..count).unwrap_or_default().iter().zip(rows) {
            let record = records.record(entry, layout.rules.dialect.gap());
            let outcome = if is_complete && is_sound(layout, record) {
                encoder.encode(usual, &mut batch.bytes)
            } else {
                let mut values = recycle(spare);
                values.extend_from_slice(usual);
                let completed = complete(layout, record, &mut scratches, &mut values);
                let outcome = completed.and_then(|()| encoder.encode(&values, &mut batch.bytes));
                spare = recycle(values);
                outcome
            };
            let raw = record.starts[0]..record.starts[0] + record.text.len() as u32;
            let origin = Origin { line: record.line, raw, wants_advice: record.width() == 1 };
            match outcome {
                Ok(()) => batch.add_row(origin),
                Err(mut refusal) => {
                    if record.flaw.is_none() {
                        refusal.reason.push_str(layout.hint_for(record));
                    }
                    batch.add_dirty(&origin, &records.text, refusal);
                }
            }
        }
    }
    batch.with_text(records.text)
}

impl Advice for Rules {
    fn on(&self, record: &str) -> String {
        self.dialect.one_field_hint(record)
    }
}

#[inline(always)]
fn is_sound(layout: &Layout, record: Record<'_>) -> bool {
    record.flaw.is_none() && layout.fits(record) && record.text.len() <= SAFE_RECORD_BYTES
}

/// Checks a record, and reads the values that the grid left null.
fn complete<'a>(
    layout: &'a Layout,
    record: Record<'a>,
    scratches: &'a mut [Scratch],
    values: &mut [Value<'a>],
) -> Result<(), Refusal> {
    let lacking = match is_sound(layout, record) {
        true => None,
        false => check_unusual(layout, record).map_err(|reason| Refusal { column: None, reason })?,
    };
    for (position, (scratch, slot)) in scratches.iter_mut().zip(values).enumerate() {
        if matches!(slot, Value::Null) {
            *slot = read_value(layout, &record, position, lacking, scratch)?;
        }
    }
    Ok(())
}

/// Any value at all. `lacking` is the text of a field that the record lacks.
fn read_value<'a>(
    layout: &'a Layout,
    record: &Record<'a>,
    position: usize,
    lacking: Option<&'a str>,
    scratch: &'a mut Scratch,
) -> Result<Value<'a>, Refusal> {
    let field = &layout.columns.schema.fields[position];
    let value = match &layout.places[position] {
        Place::Field(index) => match (record.field(*index), lacking) {
            (Some(text), _) => layout.value(position, field.kind, text, scratch),
            (None, Some(text)) => layout.columns.reader(position).text(text, &mut scratch.number),
            (None, None) => Ok(Value::Null),
        },
        place => place.value(layout.columns.reader(position), record.line, scratch),
    };
    value.map_err(|reason| Refusal::new(&field.name, reason))
}

/// Why the record is dirty, or else the text of the fields that it lacks: none, unless it is an empty line.
fn check_unusual(layout: &Layout, record: Record<'_>) -> Result<Option<&'static str>, String> {
    let dialect = &layout.rules.dialect;
    if let Some(flaw) = record.flaw {
        Err(format!("the record {}", dialect.explain(flaw)))
    } else if dialect.safety_switch && record.text.len() > SAFE_RECORD_BYTES {
        Err(format!("the record is longer than {SAFE_RECORD_BYTES} bytes; to allow that, set `safetySwitch` to false"))
    } else if record.width() == 1 && record.is_blank() {
        Ok(Some(""))
    } else {
        layout.check_width(record).and_then(|()| layout.check_points(record)).map(|()| None)
    }
}
