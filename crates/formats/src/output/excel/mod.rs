//! `.xlsx`. Each sheet grows in a nameless file of the spool folder, and the workbook is zipped from those at the end.

mod cells;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use chrono_tz::Tz;
use longshore_model::{ColumnType, ErrorCode, Result};
use longshore_records::Encoder;
use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};

use self::cells::{Cell, CellEncoder};
use super::{OutputColumn, OutputFormat, OutputPlan, Parts, Sink};

const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: usize = 1 << 14;
const MAX_NAME_UNITS: usize = 31;

pub struct Excel {
    path: String,
    columns: Arc<[OutputColumn]>,
    header: Option<Vec<String>>,
    sheet_name: Option<String>,
    zone: Tz,
    spool_dir: PathBuf,
}

impl Excel {
    pub fn new(plan: &OutputPlan<'_>) -> Result<Self> {
        let header = plan.header();
        if plan.columns.len().max(header.as_ref().map_or(0, Vec::len)) > MAX_COLUMNS {
            return Err(plan.invalid("a sheet has at most 16,384 columns; choose some in `mapping`"));
        }
        if header.iter().flatten().any(|name| cells::is_too_long(name)) {
            return Err(plan.invalid("a name in its header is longer than the 32,767 characters of a cell"));
        }
        Ok(Self {
            path: plan.writer.path.clone(),
            columns: plan.columns.as_slice().into(),
            header,
            sheet_name: plan.writer.sheet.clone(),
            zone: plan.zone,
            spool_dir: plan.spool_dir.to_owned(),
        })
    }

    /// `number` counts from 1. Gives the first row that is free.
    fn new_sheet(&self, book: &mut Workbook, number: usize) -> Result<(Worksheet, u32), XlsxError> {
        let mut sheet = book.new_worksheet_with_constant_memory()?;
        sheet.set_name(self.sheet_name(number))?;
        // Excel shows `####` for a date or a number that is wider than its column.
        for (at, column) in (0..).zip(self.columns.iter()) {
            sheet.set_column_width(at, if column.field.kind == ColumnType::Date { 24 } else { 18 })?;
        }
        let Some(names) = &self.header else { return Ok((sheet, 0)) };
        let bold = Format::new().set_bold();
        for (at, name) in (0..).zip(names) {
            sheet.write_string_with_format(0, at, name, &bold)?;
        }
        sheet.set_freeze_panes(1, 0)?;
        Ok((sheet, 1))
    }

    fn sheet_name(&self, number: usize) -> String {
        let Some(mut name) = self.sheet_name.clone() else { return format!("Sheet{number}") };
        let ending = if number == 1 { String::new() } else { format!(" ({number})") };
        while name.encode_utf16().count() + ending.len() > MAX_NAME_UNITS {
            name.pop();
        }
        name + &ending
    }

    fn failure(&self, error: impl std::fmt::Display) -> io::Error {
        let folder = self.spool_dir.display();
        io::Error::other(ErrorCode::Internal.because(format!("can't build {} in {folder}: {error}", self.path)))
    }
}

/// By the numbers that cells call their styles.
fn number_formats() -> Vec<Format> {
    let decimals = (0..=usize::from(cells::MAX_DIGITS)).map(|decimals| format!("{:.decimals$}", 0.0));
    let others = ["General", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "yyyy-mm-dd hh:mm:ss.000"].map(str::to_owned);
    decimals.chain(others).map(|pattern| Format::new().set_num_format(pattern)).collect()
}

impl OutputFormat for Excel {
    fn encoder(&self) -> Box<dyn Encoder> {
        Box::new(CellEncoder { columns: self.columns.clone(), zone: self.zone, spelled: Vec::new() })
    }

    fn is_streamed(&self) -> bool {
        false
    }

    fn write(&self, parts: Parts<'_>, out: &mut dyn Sink) -> io::Result<()> {
        let failure = |error: XlsxError| self.failure(error);
        let formats = number_formats();
        let mut book = Workbook::new();
        std::fs::create_dir_all(&self.spool_dir).map_err(|error| self.failure(error))?;
        book.set_tempdir(&self.spool_dir).map_err(failure)?;
        let mut sheets = 1;
        let (mut sheet, mut row) = self.new_sheet(&mut book, sheets).map_err(failure)?;
        for part in parts {
            let part = part?;
            let mut bytes = part.bytes.as_slice();
            for _ in 0..part.rows {
                if row == MAX_ROWS {
                    book.push_worksheet(sheet);
                    sheets += 1;
                    (sheet, row) = self.new_sheet(&mut book, sheets).map_err(failure)?;
                }
                for at in 0..self.columns.len() as u16 {
                    let written = match Cell::read(&mut bytes).ok_or_else(|| self.failure("a row is cut short"))? {
                        Cell::Empty => continue,
                        Cell::Boolean(flag) => sheet.write_boolean(row, at, flag),
                        Cell::Text(text) => sheet.write_string(row, at, text),
                        Cell::Number { value, style } => {
                            sheet.write_number_with_format(row, at, value, &formats[usize::from(style)])
                        }
                    };
                    written.map_err(failure)?;
                }
                row += 1;
            }
        }
        book.push_worksheet(sheet);
        let mut watched = Watched { out, error: None };
        let saved = book.save_to_writer(&mut watched);
        watched.error.map_or_else(|| saved.map_err(failure), Err)
    }
}

/// Keeps the sink's own error, which the library would wrap or drop.
struct Watched<'a> {
    out: &'a mut dyn Sink,
    error: Option<io::Error>,
}

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // The zip writer tries to end its file when it is dropped, and prints to stderr if that fails.
        if self.error.is_some() {
            return Ok(bytes.len());
        }
        self.out.write(bytes).map_err(|error| self.error.insert(error).kind().into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
