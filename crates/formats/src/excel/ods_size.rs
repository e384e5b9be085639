//! How much memory an `.ods` will take. A few bytes of it can repeat one cell a hundred million times.

use std::io::BufRead;

use longshore_model::limits;
use quick_xml::events::{BytesStart, Event};

/// What is known of the sheet so far, and of its current row.
#[derive(Default)]
struct Extent {
    rows: u64,
    row_repeats: u64,
    columns: u64,
    cell_repeats: u64,
    filled_rows: u64,
    filled_columns: u64,
}

/// Content that is no XML fits, and is left for the reader to refuse.
pub(super) fn fits_in_memory(content: impl BufRead) -> bool {
    let mut xml = quick_xml::Reader::from_reader(content);
    xml.config_mut().check_end_names = false;
    let mut buffer = Vec::new();
    let mut sheet = Extent::default();
    let mut earlier_cells = 0u64;
    let mut text_bytes = 0u64;
    loop {
        buffer.clear();
        let bytes = match xml.read_event_into(&mut buffer) {
            Ok(Event::Start(tag) | Event::Empty(tag)) => match tag.name().as_ref() {
                "table:table" => {
                    earlier_cells += std::mem::take(&mut sheet).cells();
                    0
                }
                "table:table-row" => sheet.add_rows(count(&tag, "table:number-rows-repeated")),
                "table:table-cell" | "table:covered-table-cell" => sheet.add_cells(&tag),
                "text:s" => count(&tag, "text:c"),
                _ => 0,
            },
            Ok(Event::Text(text)) => text.len() as u64,
            Ok(Event::Eof) | Err(_) => return true,
            Ok(_) => 0,
        };
        text_bytes = text_bytes.saturating_add(bytes.saturating_mul(sheet.row_repeats * sheet.cell_repeats));
        if earlier_cells.saturating_add(sheet.cells()) > limits::WHOLE_WORKBOOK_CELLS as u64
            || text_bytes > limits::WHOLE_WORKBOOK_BYTES
        {
            return false;
        }
    }
}

impl Extent {
    fn cells(&self) -> u64 {
        self.filled_rows.saturating_mul(self.filled_columns)
    }

    /// Like [`Self::add_cells`], it returns the bytes of text that the tag holds.
    fn add_rows(&mut self, repeats: u64) -> u64 {
        *self = Self { rows: self.rows + repeats, row_repeats: repeats, columns: 0, cell_repeats: 0, ..*self };
        0
    }

    fn add_cells(&mut self, tag: &BytesStart<'_>) -> u64 {
        let repeats = count(tag, "table:number-columns-repeated");
        self.columns += repeats;
        let holds_value = |key: &str| key == "table:formula" || key.starts_with("office:") && key.contains("value");
        let values = tag.attributes().flatten().filter(|attribute| holds_value(attribute.key.as_ref()));
        let bytes = values.map(|attribute| attribute.value.len() as u64).reduce(u64::saturating_add);
        self.cell_repeats = if bytes.is_some() { repeats } else { 0 };
        if bytes.is_some() {
            self.filled_rows = self.rows;
            self.filled_columns = self.filled_columns.max(self.columns);
        }
        bytes.unwrap_or(0)
    }
}

/// An attribute's number, which is 1 by default.
fn count(tag: &BytesStart<'_>, key: &str) -> u64 {
    let attribute = tag.attributes().flatten().find(|attribute| attribute.key.as_ref() == key);
    attribute.and_then(|attribute| attribute.value.parse::<u64>().ok()).unwrap_or(1).min(1 << 30)
}
