//! Workbooks: `.xlsx`, `.xlsb`, `.xls` and `.ods`. Each sheet that is read becomes the text that `cells` describes.

mod binary;
mod choice;
mod ods;
mod package;
mod sheet_text;
mod spelling;
mod workbook;
mod xlsx;

use std::fs::File;
use std::io;
use std::sync::Arc;

use longshore_model::{Reader, ReaderFormat};

use self::package::{Package, SharedFile};
use self::sheet_text::SheetText;
use self::workbook::Workbook;
use crate::{SeekingFormat, SheetRows, Tables};

/// What an `.xls` starts with, and so does a newer workbook that has a password.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

pub(crate) struct Excel;

impl SeekingFormat for Excel {
    fn key(&self) -> ReaderFormat {
        ReaderFormat::Excel
    }

    fn description(&self) -> &'static str {
        "an Excel workbook"
    }

    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(COMPOUND_FILE)
    }

    fn owns_entry(&self, name: &str) -> bool {
        package::Kind::of_entry(name).is_some()
    }

    fn read(&self, file: File, name: &str, reader: &Reader, tables: &mut dyn Tables) -> io::Result<()> {
        let file = SharedFile::new(file)?;
        if file.starts_with(COMPOUND_FILE)? {
            return read_sheets(Workbook::open_xls(file.clone(), name)?, &file, name, reader, tables);
        }
        let package = Package::open(file.clone(), name, tables)?;
        let kind = package.kind;
        package.check_during(|| read_sheets(Workbook::open(kind, file.clone(), name)?, &file, name, reader, tables))
    }
}

fn read_sheets(
    mut workbook: Workbook,
    file: &SharedFile,
    name: &str,
    reader: &Reader,
    tables: &mut dyn Tables,
) -> io::Result<()> {
    for sheet in choice::choose(&mut workbook, reader.sheet.as_ref(), name, tables)? {
        // PostgreSQL stores no NUL.
        tables.begin(Some(&sheet.replace('\0', "\u{fffd}")), Arc::new(SheetRows))?;
        let mut text = SheetText::new(workbook.counts_from_1904(), |text| tables.push(text, file.share_read()));
        workbook.visit(&sheet, |position, cell| text.add(position, cell).map(|()| true))?;
        text.finish()?;
    }
    Ok(())
}
