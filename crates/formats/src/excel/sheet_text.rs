//! Lays a sheet's cells out as lines.

use std::io;

use super::spelling::write_cell;
use super::workbook::Cell;
use crate::seeking::TEXT_BYTES;

const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;
/// A row has no end of its own, so each is made as wide as the widest of so many first ones.
const MEASURED_ROWS: usize = 100;

pub(super) struct SheetText<F> {
    counts_from_1904: bool,
    send: F,
    text: Vec<u8>,
    /// The row and the column of the last cell.
    last: Option<(u32, u32)>,
    /// While the width is being measured: where each row ends in the text, and how many fields it has.
    first_rows: Option<Vec<(usize, u32)>>,
    width: u32,
}

impl<F: FnMut(Vec<u8>) -> io::Result<()>> SheetText<F> {
    pub fn new(counts_from_1904: bool, send: F) -> Self {
        Self { counts_from_1904, send, text: Vec::new(), last: None, first_rows: Some(Vec::new()), width: 0 }
    }

    #[inline]
    pub fn add(&mut self, (row, column): (u32, u32), cell: Cell<'_>) -> io::Result<()> {
        if row >= MAX_ROWS || column >= MAX_COLUMNS {
            return Err(io::Error::other(format!(
                "a cell lies past the {MAX_ROWS} rows and {MAX_COLUMNS} columns of a sheet"
            )));
        }
        if self.last.is_some_and(|last| last >= (row, column)) {
            return Err(io::Error::other(format!("the cells of row {} are out of order", row + 1)));
        }
        match self.last {
            Some((last_row, last_column)) if last_row == row => self.repeat(b',', column - last_column),
            last => {
                self.end_row()?;
                self.repeat(b'\n', last.map_or(row, |(last_row, _)| row - last_row - 1));
                self.repeat(b',', column);
            }
        }
        self.last = Some((row, column));
        write_cell(cell, self.counts_from_1904, &mut self.text);
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.end_row()?;
        self.pad_first_rows();
        (self.send)(self.text)
    }

    #[inline]
    fn repeat(&mut self, byte: u8, times: u32) {
        self.text.resize(self.text.len() + times as usize, byte);
    }

    fn end_row(&mut self) -> io::Result<()> {
        let Some((_, column)) = self.last else { return Ok(()) };
        match &mut self.first_rows {
            Some(rows) => rows.push((self.text.len(), column + 1)),
            None => self.repeat(b',', self.width.saturating_sub(column + 1)),
        }
        self.text.push(b'\n');
        if self.first_rows.as_ref().is_some_and(|rows| rows.len() == MEASURED_ROWS || self.text.len() > 8 * TEXT_BYTES)
        {
            self.pad_first_rows();
        }
        if self.first_rows.is_none() && self.text.len() >= TEXT_BYTES {
            (self.send)(std::mem::replace(&mut self.text, Vec::with_capacity(TEXT_BYTES + TEXT_BYTES / 8)))?;
        }
        Ok(())
    }

    fn pad_first_rows(&mut self) {
        let Some(rows) = self.first_rows.take() else { return };
        self.width = rows.iter().map(|&(_, width)| width).max().unwrap_or(0);
        let unpadded = std::mem::take(&mut self.text);
        let mut start = 0;
        for (end, width) in rows {
            self.text.extend_from_slice(&unpadded[start..end]);
            self.repeat(b',', self.width - width);
            start = end;
        }
        self.text.extend_from_slice(&unpadded[start..]);
    }
}
