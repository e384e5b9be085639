//! What the library would misread in an `.xls` or an `.xlsb`. It shows neither their formats nor their records, so it is
//! given a mended copy, in memory, of a workbook that needs one. No record changes its length, so offsets stay right.

use std::io::{self, BufReader, Cursor, Read, Seek, Write};
use std::ops::Range;

use cfb::CompoundFile;
use encoding_rs::{BIG5, EUC_KR, Encoding, GBK, SHIFT_JIS, UTF_16LE, WINDOWS_1252};
use longshore_model::limits;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::package::SharedFile;
use super::workbook::locked;
use super::xlsx::is_number_with_letters;
use crate::seeking::refusal;

// The records of an `.xls`.
const FORMULA: u16 = 0x0006;
const END: u16 = 0x000a;
const FILE_PASSWORD: u16 = 0x002f;
const CODE_PAGE: u16 = 0x0042;
const USER_NAME: u16 = 0x005c;
const FORMAT: u16 = 0x041e;
const BEGINNING: u16 = 0x0809;

const XLSB_FORMAT: usize = 0x2c;

/// Where a formula's record has its result.
const RESULT: Range<usize> = 6..14;
const EMPTY_STRING: [u8; 8] = [3, 0, 0, 0, 0, 0, 0xff, 0xff];
/// The error `#GETTING_DATA`, which is Excel's own for a result that has yet to come.
const PENDING: [u8; 8] = [2, 0, 0x2b, 0, 0, 0, 0xff, 0xff];

pub(super) trait Bytes: Read + Seek + Send {}

impl<T: Read + Seek + Send> Bytes for T {}

pub(super) fn mended_xls(file: SharedFile, name: &str) -> io::Result<Box<dyn Bytes>> {
    let original = Box::new(BufReader::new(file.clone()));
    // The library fails in the same way, and says why.
    let Ok(mut stream) = workbook_stream(file) else { return Ok(original) };
    let has_mended_formats = mend_xls_formats(&mut stream, name)?;
    let has_marked_formulas = mark_uncalculated(&mut stream);
    if !has_mended_formats && !has_marked_formulas {
        return Ok(original);
    }
    let mut copy = CompoundFile::create(Cursor::new(Vec::new()))?;
    {
        let mut entry = copy.create_stream("Workbook")?;
        entry.write_all(&stream)?;
        entry.flush()?;
    }
    copy.flush()?;
    let mut bytes = copy.into_inner();
    bytes.rewind()?;
    Ok(Box::new(bytes))
}

fn workbook_stream(file: SharedFile) -> io::Result<Vec<u8>> {
    let mut compound = CompoundFile::open(BufReader::new(file))?;
    let mut entry = compound.open_stream("Workbook").or_else(|_| compound.open_stream("Book"))?;
    let mut stream = Vec::new();
    entry.read_to_end(&mut stream)?;
    Ok(stream)
}

/// Each record's type and body.
fn xls_records(mut rest: &mut [u8]) -> impl Iterator<Item = (u16, &mut [u8])> {
    std::iter::from_fn(move || {
        let (&mut [a, b, c, d], after) = std::mem::take(&mut rest).split_first_chunk_mut::<4>()?;
        let (body, after) = after.split_at_mut_checked(usize::from(u16::from_le_bytes([c, d])))?;
        rest = after;
        Some((u16::from_le_bytes([a, b]), body))
    })
}

/// Whether the stream is of Excel 95 or earlier, whose strings are in a code page.
fn is_before_unicode(stream: &[u8]) -> bool {
    match *stream {
        [a, b, _, _, _, 1..=5, ..] => u16::from_le_bytes([a, b]) == BEGINNING,
        _ => false,
    }
}

fn mend_xls_formats(stream: &mut [u8], name: &str) -> io::Result<bool> {
    let is_old = is_before_unicode(stream);
    let mut code_page = WINDOWS_1252;
    let mut has_mended = false;
    for record in xls_records(stream) {
        match record {
            (END, _) => break,
            (FILE_PASSWORD, _) => return Err(locked(name)),
            (CODE_PAGE, &mut [low, high]) => {
                code_page = match u16::from_le_bytes([low, high]) {
                    932 => SHIFT_JIS,
                    936 => GBK,
                    949 => EUC_KR,
                    950 => BIG5,
                    _ => WINDOWS_1252,
                }
            }
            (FORMAT, [_, _, _, text @ ..]) if is_old => has_mended |= mend_format(text, code_page),
            (FORMAT, [_, _, _, _, flags, text @ ..]) => {
                has_mended |= mend_format(text, if *flags & 1 == 1 { UTF_16LE } else { WINDOWS_1252 });
            }
            _ => {}
        }
    }
    Ok(has_mended)
}

/// The library judges a format by its first section alone, so an empty one makes it a number's.
fn mend_format(text: &mut [u8], encoding: &'static Encoding) -> bool {
    let misleads = is_number_with_letters(&encoding.decode_without_bom_handling(text).0);
    if misleads {
        let semicolon: &[u8] = if encoding == UTF_16LE { b";\0" } else { b";" };
        text[..semicolon.len()].copy_from_slice(semicolon);
    }
    misleads
}

/// xlwt calculates nothing, and stores an empty string as every result. It is known by its user name, which lacks the
/// two bytes of length that a spreadsheet puts first. The second of those is always 0.
fn mark_uncalculated(stream: &mut [u8]) -> bool {
    let is_by_xlwt = !is_before_unicode(stream)
        && xls_records(stream)
            .take_while(|(kind, _)| *kind != END)
            .any(|record| matches!(record, (USER_NAME, [_, 1..=255, ..])));
    if !is_by_xlwt || results(stream).any(|result| *result != EMPTY_STRING) {
        return false;
    }
    let mut has_marked = false;
    for result in results(stream) {
        result.copy_from_slice(&PENDING);
        has_marked = true;
    }
    has_marked
}

fn results(stream: &mut [u8]) -> impl Iterator<Item = &mut [u8]> {
    xls_records(stream).filter(|(kind, _)| *kind == FORMULA).filter_map(|(_, body)| body.get_mut(RESULT))
}

pub(super) fn mended_xlsb(file: SharedFile, name: &str) -> io::Result<Box<dyn Bytes>> {
    let original = || BufReader::with_capacity(32 << 10, file.clone());
    let mut archive = ZipArchive::new(original())?;
    let mut mended = None;
    for index in 0..archive.len() {
        let part = String::from_utf8_lossy(archive.by_index_raw(index)?.name_raw()).to_lowercase().replace('\\', "/");
        if part.trim_start_matches('/') == "xl/styles.bin" {
            let mut styles = Vec::new();
            archive.by_index(index)?.read_to_end(&mut styles)?;
            mended = mend_xlsb_formats(&mut styles).then_some((index, styles));
        }
    }
    let Some((styles_index, styles)) = mended else { return Ok(Box::new(original())) };
    if file.length() > limits::WHOLE_WORKBOOK_BYTES {
        let limit = limits::WHOLE_WORKBOOK_BYTES >> 20;
        return Err(refusal(
            name,
            format!(
                "is past the limit of {limit} MiB for an .xlsb workbook with a number format such as `0.00 EUR`; ask \
                 for it as .xlsx or CSV"
            ),
        ));
    }
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    for index in (0..archive.len()).filter(|index| *index != styles_index) {
        copy.raw_copy_file(archive.by_index_raw(index)?)?;
    }
    copy.start_file("xl/styles.bin", SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
    copy.write_all(&styles)?;
    let mut bytes = copy.finish()?;
    bytes.rewind()?;
    Ok(Box::new(bytes))
}

fn mend_xlsb_formats(mut rest: &mut [u8]) -> bool {
    let mut has_mended = false;
    while let Some((kind, after)) = split_number(rest)
        && let Some((length, after)) = split_number(after)
        && let Some((body, after)) = after.split_at_mut_checked(length)
    {
        // The text follows the format's number and its own length.
        if let (XLSB_FORMAT, Some(text)) = (kind, body.get_mut(6..)) {
            has_mended |= mend_format(text, UTF_16LE);
        }
        rest = after;
    }
    has_mended
}

/// A number in seven bits a byte, and what follows it.
fn split_number(bytes: &mut [u8]) -> Option<(usize, &mut [u8])> {
    let last = bytes.iter().take(4).position(|byte| byte & 0x80 == 0)?;
    let (digits, rest) = bytes.split_at_mut(last + 1);
    Some((digits.iter().rev().fold(0, |number, digit| number << 7 | usize::from(digit & 0x7f)), rest))
}
