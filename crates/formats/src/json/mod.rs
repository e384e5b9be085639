//! JSON: an object on each line, or an array of objects.

mod array;
mod lines;
mod object;
mod records;
mod walk;

use longshore_model::limits;
use longshore_records::{Block, BlockSize};

use self::array::ArrayCutter;
use self::lines::LinesCutter;
pub(crate) use self::object::{BINARY_KEY, own_keys, parser};
use self::records::Records;
pub(crate) use self::records::{layout_with, reread};
pub(crate) use self::walk::{Step, Walk};
use crate::{Cutter, Format, InputFormat, LoneRecord};

pub struct JsonLines;

impl InputFormat for JsonLines {
    fn cutter(&self, format: &Format, file: &str, size: BlockSize) -> Box<dyn Cutter> {
        Box::new(LinesCutter::new(Records::new(format, file, size)))
    }

    fn reread(&self, format: &mut Format, record: &LoneRecord<'_>) -> Result<Box<dyn Block>, String> {
        reread(format, record)
    }
}

pub struct JsonArray;

impl InputFormat for JsonArray {
    fn cutter(&self, format: &Format, file: &str, size: BlockSize) -> Box<dyn Cutter> {
        Box::new(ArrayCutter::new(Records::new(format, file, size)))
    }

    fn reread(&self, format: &mut Format, record: &LoneRecord<'_>) -> Result<Box<dyn Block>, String> {
        reread(format, record)
    }
}

/// The keys that a JSON pointer passes through.
fn keys_of(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"))
}

/// A key as it stands in a JSON pointer.
pub(crate) fn pointer_to(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// Whether the text, which need not be valid, has arrays and objects nested past the limit.
#[inline]
fn is_too_deep(text: &str) -> bool {
    let bytes = text.as_bytes();
    if bytes.len() <= limits::NESTING || memchr::memchr2_iter(b'[', b'{', bytes).nth(limits::NESTING).is_none() {
        return false;
    }
    let mut depth = 0usize;
    let mut is_in_string = false;
    let mut bytes = bytes.iter();
    while let Some(byte) = bytes.next().filter(|_| depth <= limits::NESTING) {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' if is_in_string => drop(bytes.next()),
            b'[' | b'{' if !is_in_string => depth += 1,
            b']' | b'}' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    depth > limits::NESTING
}

fn too_deep(line: u64) -> String {
    format!("on line {line}, arrays and objects are nested past the limit of {}", limits::NESTING)
}
