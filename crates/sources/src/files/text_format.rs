//! The format of a file that is text, as far as its signature shows.

use longshore_formats::{InputFormat, SEEKING_FORMATS, text_format};
use longshore_model::{Error, ErrorCode, Reader, ReaderFormat, Result};

/// `start` is the file's first bytes, unpacked.
pub(super) fn choose(reader: &Reader, name: &str, start: &[u8]) -> Result<&'static dyn InputFormat> {
    let key = reader.format_of_text(name);
    let promised = if reader.format() == ReaderFormat::Auto { ReaderFormat::of_name(name) } else { Some(key) };
    if let Some(format) = SEEKING_FORMATS.iter().find(|format| Some(format.key()) == promised) {
        return Err(impostor(name, format.description(), start));
    }
    if let Some(unused) = reader.key_unused_by(key).filter(|_| reader.format() == ReaderFormat::Auto) {
        return Err(ErrorCode::BadFile.because(format!(
            "{name} is read as `{key}`, for which the reader's `{unused}` has no use; remove that key, or set `fileFormat`"
        )));
    }
    text_format(key).ok_or_else(|| ErrorCode::InvalidConfig.because(format!("`{key}` has no records to read")))
}

/// Many systems export a web page or plain text, and name it as a workbook.
pub(super) fn impostor(name: &str, promised: &str, start: &[u8]) -> Error {
    let text = encoding_rs::UTF_8.decode(&start[..start.len().min(4096)]).0.to_lowercase();
    let is_text = !text.contains(|character: char| character.is_control() && !character.is_whitespace());
    let is_markup = text.trim_start().starts_with('<') || text.starts_with("mime-version:");
    let ask = "ask the sender for the file again, or for CSV";
    let (found, advice) = match text.len() {
        0 => ("empty", ask),
        _ if is_markup && (!text.contains("<?xml") || text.contains("<html")) => ("an HTML page", ask),
        _ if is_markup => ("XML text", ask),
        _ if is_text && text.contains(['\n', '\r', ',', '\t']) => {
            ("text, such as CSV,", "to read it as that, set `fileFormat` to `csv`")
        }
        _ => ("damaged, or of some other format,", ask),
    };
    ErrorCode::BadFile.because(format!("{name} is {found} and not {promised}; {advice}"))
}
