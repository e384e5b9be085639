//! The four kinds of workbook behind one way to visit a sheet's cells.

use std::error::Error;
use std::io::{self, BufReader};

use calamine::{CellErrorType, Data, DataRef, Range, Reader, Sheet, Xls, XlsError, XlsOptions, Xlsb, XlsxError};
use longshore_model::limits;

use super::binary::{Bytes, mended_xls, mended_xlsb};
use super::ods::Ods;
use super::package::{Kind, SharedFile};
use super::xlsx::Xlsx;
use crate::seeking::refusal;

pub(super) type Source = BufReader<SharedFile>;

pub(super) enum Workbook {
    Xlsx(Xlsx),
    Xlsb(Xlsb<Box<dyn Bytes>>),
    Xls(Xls<Box<dyn Bytes>>),
    Ods(Ods),
}

/// A cell that is not empty. None is a formula with no stored result.
pub(super) type Cell<'a> = Option<&'a DataRef<'a>>;

pub(super) fn damage(error: impl Error) -> io::Error {
    io::Error::other(error.to_string())
}

pub(super) fn locked(name: &str) -> io::Error {
    refusal(name, "is a workbook that is protected by a password; ask for it without one, in PGP or a zip if need be")
}

pub(super) fn too_many_cells(name: &str) -> io::Error {
    refusal(
        name,
        format!(
            "is past the limit of {} cells or {} MiB for an .xls or .ods workbook; ask for it as .xlsx or CSV",
            limits::WHOLE_WORKBOOK_CELLS,
            limits::WHOLE_WORKBOOK_BYTES >> 20
        ),
    )
}

impl Workbook {
    pub fn open(kind: Kind, file: SharedFile, name: &str) -> io::Result<Self> {
        let source = BufReader::with_capacity(32 << 10, file.clone());
        match kind {
            Kind::Xlsx => Xlsx::open(source, file).map(Self::Xlsx),
            Kind::Xlsb => Xlsb::new(mended_xlsb(file, name)?).map(Self::Xlsb).map_err(damage),
            Kind::Ods => Ods::open(source, name).map(Self::Ods),
        }
    }

    pub fn open_xls(file: SharedFile, name: &str) -> io::Result<Self> {
        if matches!(calamine::Xlsx::new(BufReader::new(file.clone())), Err(XlsxError::Password)) {
            return Err(locked(name));
        }
        if file.length() > limits::WHOLE_WORKBOOK_BYTES {
            return Err(too_many_cells(name));
        }
        let mut options = XlsOptions::default();
        options.max_cells = limits::WHOLE_WORKBOOK_CELLS;
        Xls::new_with_options(mended_xls(file, name)?, options).map(Self::Xls).map_err(|error| match error {
            XlsError::Password => locked(name),
            XlsError::CellLimitExceeded { .. } => too_many_cells(name),
            other => refusal(name, format!("is a damaged Excel workbook, or another kind of Office file: {other}")),
        })
    }

    pub fn sheets(&self) -> Vec<Sheet> {
        match self {
            Self::Xlsx(xlsx) => xlsx.book.sheets_metadata().to_vec(),
            Self::Xlsb(book) => book.sheets_metadata().to_vec(),
            Self::Xls(book) => book.sheets_metadata().to_vec(),
            Self::Ods(book) => book.sheets.clone(),
        }
    }

    pub fn counts_from_1904(&self) -> bool {
        match self {
            Self::Xlsx(xlsx) => xlsx.book.has_1904_epoch(),
            Self::Xlsb(book) => book.has_1904_epoch(),
            Self::Xls(book) => book.has_1904_epoch(),
            Self::Ods(_) => false,
        }
    }

    pub fn has_cells(&mut self, sheet: &str) -> io::Result<bool> {
        let mut has_cells = false;
        self.visit(sheet, |_, _| {
            has_cells = true;
            Ok(false)
        })?;
        Ok(has_cells)
    }

    /// Gives `take` each cell that is not empty, with its row and column from 0, for as long as it returns true.
    pub fn visit(
        &mut self,
        sheet: &str,
        mut take: impl FnMut((u32, u32), Cell<'_>) -> io::Result<bool>,
    ) -> io::Result<()> {
        let mut take = |position: (u32, u32), value: &DataRef<'_>, has_formula: bool| match value {
            DataRef::Empty if has_formula => take(position, None),
            DataRef::Empty | DataRef::SharedString("") => Ok(true),
            DataRef::String(text) if text.is_empty() => Ok(true),
            value => take(position, Some(value)),
        };
        match self {
            Self::Xlsx(book) => book.visit(sheet, take)?,
            Self::Xlsb(book) => {
                let mut cells = book.worksheet_cells_reader(sheet).map_err(damage)?;
                while let Some(cell) = cells.next_cell().map_err(damage)?
                    && take(cell.get_position(), cell.get_value(), false)?
                {}
            }
            Self::Xls(book) => visit_range(&book.worksheet_range(sheet).map_err(damage)?, take)?,
            Self::Ods(book) => book.visit(sheet, take)?,
        }
        Ok(())
    }
}

fn visit_range(
    values: &Range<Data>,
    mut take: impl FnMut((u32, u32), &DataRef<'_>, bool) -> io::Result<bool>,
) -> io::Result<()> {
    let Some(((top, left), (bottom, right))) = values.start().zip(values.end()) else { return Ok(()) };
    for position in (top..=bottom).flat_map(|row| (left..=right).map(move |column| (row, column))) {
        let value = match values.get_value(position) {
            None | Some(Data::Empty | Data::Error(CellErrorType::GettingData)) => DataRef::Empty,
            Some(Data::Int(number)) => DataRef::Int(*number),
            Some(Data::Float(number)) => DataRef::Float(*number),
            Some(Data::String(text)) => DataRef::SharedString(text),
            Some(Data::Bool(flag)) => DataRef::Bool(*flag),
            Some(Data::DateTime(date)) => DataRef::DateTime(*date),
            Some(Data::DateTimeIso(text)) => DataRef::DateTimeIso(text.clone()),
            Some(Data::DurationIso(text)) => DataRef::DurationIso(text.clone()),
            Some(Data::Error(error)) => DataRef::Error(error.clone()),
        };
        let is_pending = matches!(values.get_value(position), Some(Data::Error(CellErrorType::GettingData)));
        if !take(position, &value, is_pending)? {
            break;
        }
    }
    Ok(())
}
