//! A sheet's cells as text, which is how a workbook's rows reach the rules that CSV has for headers and footers.
//!
//! Each row is one line, so that lines count as the spreadsheet's rows do. A cell's spelling shows its type:
//!
//! | Cell | Spelled |
//! |---|---|
//! | Empty | Nothing |
//! | Number, date or time | `-1.5`, `2026-01-02 03:04:05`, `08:30:00` |
//! | Text | As it is; or in quotes, with backslash escapes, where it could be taken for anything else |
//! | Error; formula with no result; number of over 15 digits | `=#N/A`; `=?`; `=1.10101199003071E+17` |
//!
//! The ledger knows a sheet by the digest of this text, so a change to it makes loaded sheets look revised.

use longshore_model::ColumnType;
use longshore_records::{Decimal, Value, quote};

use crate::column::{ColumnReader, NumberScratch};
use crate::split::CTRL_Z;

/// What starts a cell that needs a closer look.
pub(crate) const UNUSUAL: u8 = b'=';
pub(crate) const NO_RESULT: &str = "?";

/// Whether a field is a number, a date or a time.
#[inline]
fn is_typed(field: &str) -> bool {
    let starts_so = field.starts_with(|first: char| first.is_ascii_digit() || first == '-');
    starts_so && field.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'.' | b':' | b' ' | b'E'))
}

#[inline]
pub(crate) fn is_text(field: &str) -> bool {
    !(field.is_empty() || field.starts_with(UNUSUAL as char) || is_typed(field))
}

/// Appends a cell that holds `text`.
#[inline]
pub(crate) fn write_text(text: &str, out: &mut Vec<u8>) {
    let is_special = |byte: u8| matches!(byte, b',' | b'"' | b'\\' | b'\r' | b'\n');
    if text.is_empty() || is_text(text) && !text.starts_with(['\u{feff}', CTRL_Z]) && !text.bytes().any(is_special) {
        return out.extend_from_slice(text.as_bytes());
    }
    out.push(b'"');
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b'\r' => out.extend(br"\r"),
            b'\n' => out.extend(br"\n"),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}

/// The value of a cell that is not text.
pub(crate) fn read_typed<'a>(
    column: ColumnReader<'_>,
    nulls: &[String],
    field: &'a str,
    scratch: &'a mut NumberScratch,
) -> Result<Value<'a>, String> {
    let unusual = field.strip_prefix(UNUSUAL as char);
    let text = unusual.unwrap_or(field);
    let is_number = Decimal::parse(text).is_some();
    match unusual {
        _ if text.is_empty() || nulls.iter().any(|null| null == text) => Ok(Value::Null),
        None if is_number => column.number(text, scratch),
        None => column.date(text, scratch),
        Some(_) if is_number && matches!(column.kind, ColumnType::Double | ColumnType::Decimal) => {
            column.number(text, scratch)
        }
        Some(_) if is_number => Err(format!(
            "{} has more than the 15 digits that a spreadsheet keeps, so its end is lost; ask for the column to be \
             saved as text, or use the `type` `double` if it is a measure",
            quote(text)
        )),
        Some(NO_RESULT) => Err("the cell has a formula with no stored result; ask for the workbook to be opened and \
                                saved in a spreadsheet program"
            .to_owned()),
        Some(_) => {
            Err(format!("the cell shows the error {}; to load it as null, list it in `nullFormat`", quote(text)))
        }
    }
}
