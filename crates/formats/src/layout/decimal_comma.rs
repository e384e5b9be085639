//! A file with decimal commas, under a job that gives no separators.
//!
//! `1.234,50` has only one reading, so it loads. But `1.234` in the same file is then hardly a little over one.

use longshore_model::ColumnType;
use longshore_records::{Notation, quote};

use super::{Layout, Place};
use crate::cleanup::TextScratch;
use crate::split::Record;

/// So many first records are searched for a decimal comma. Searching them all would slow every file.
pub(crate) const SEARCHED_RECORDS: u64 = 20;

impl Layout {
    pub(crate) fn shows_decimal_comma(&self, record: Record<'_>) -> bool {
        let has_comma = |&(position, kind): &(usize, ColumnType)| match self.places[position] {
            Place::Field(index) if kind.is_number() => {
                record.field(index).is_some_and(|it| it.as_bytes().contains(&b','))
            }
            _ => false,
        };
        self.decimal_comma_line.is_none()
            && self.typed_columns.iter().any(has_comma)
            && self.find_number(record, Notation::shows_decimal_comma).is_some()
    }

    pub(crate) fn note_decimal_comma(&mut self, line: u64) {
        self.decimal_comma_line = Some(line);
        self.unchecked_width = 0;
    }

    /// Refuses a number whose point may stand between thousands.
    pub fn check_points(&self, record: Record<'_>) -> Result<(), String> {
        let Some(line) = self.decimal_comma_line.filter(|&line| line <= record.line) else { return Ok(()) };
        self.find_number(record, Notation::may_have_group_point).map_or(Ok(()), |number| {
            Err(format!(
                "the point in {number} may mark thousands or decimals, since line {line} has a decimal comma; set \
                 `decimalSeparator` and `groupSeparator`"
            ))
        })
    }

    /// The first value of a numeric column that passes `test`, fit to quote.
    fn find_number(&self, record: Record<'_>, test: fn(&Notation, &str) -> bool) -> Option<String> {
        let mut scratch = TextScratch::default();
        self.typed_columns.iter().filter(|(_, kind)| kind.is_number()).find_map(|&(position, _)| {
            let Place::Field(index) = self.places[position] else { return None };
            let text = self.text(position, record.field(index)?, &mut scratch)?.trim();
            test(&self.columns.schema.fields[position].notation, text).then(|| quote(text))
        })
    }
}
