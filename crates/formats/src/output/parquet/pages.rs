//! A block's rows to one compressed page for each column.
//!
//! The library's column writer takes a reference-counted buffer for each string and keeps one dictionary for a whole
//! row group, so it could neither run on every core nor do without allocating. Pages in the plain encoding need nothing
//! of each other. Their headers are written here too, since the library's have no checksum.

use std::io::{self, Write};
use std::sync::Arc;

use chrono_tz::Tz;
use flate2::write::GzEncoder;
use longshore_model::Compression;
use longshore_records::{BlockSize, Encoder, Gathered, Refusal, Value};

use super::bounds::Bounds;
use super::types::Kind;
use super::values;
use crate::output::OutputColumn;

pub struct Layout {
    pub columns: Vec<(OutputColumn, Kind)>,
    pub zone: Tz,
    /// `Auto` is Snappy.
    pub compression: Compression,
}

/// One or more of a column's pages, each with its header.
#[derive(Default)]
pub struct Pages {
    pub bytes: Vec<Vec<u8>>,
    pub stored_bytes: usize,
    pub plain_bytes: usize,
    pub nulls: u64,
    pub bounds: Bounds,
}

impl Pages {
    pub fn append(&mut self, more: Self) {
        self.bytes.extend(more.bytes);
        self.stored_bytes += more.stored_bytes;
        self.plain_bytes += more.plain_bytes;
        self.nulls += more.nulls;
        self.bounds.widen(more.bounds);
    }
}

/// What a [`PageEncoder`] gathers: a page for each column.
pub type BlockPages = io::Result<Vec<Pages>>;

pub struct PageEncoder {
    layout: Arc<Layout>,
    buffers: Vec<Buffer>,
    rows: usize,
    scratch: String,
}

struct Buffer {
    values: Vec<u8>,
    /// Where `values` ended before the last row.
    mark: usize,
    null_rows: Vec<usize>,
}

impl PageEncoder {
    pub fn new(layout: Arc<Layout>) -> Self {
        let capacity = BlockSize::default().bytes / layout.columns.len().max(1);
        let buffer = |_| Buffer { values: Vec::with_capacity(capacity), mark: 0, null_rows: Vec::new() };
        Self { buffers: layout.columns.iter().map(buffer).collect(), layout, rows: 0, scratch: String::new() }
    }

    #[cold]
    fn take_back(&mut self, columns: usize) {
        for buffer in &mut self.buffers[..columns] {
            buffer.values.truncate(buffer.mark);
            buffer.null_rows.pop_if(|row| *row == self.rows);
        }
    }

    fn pages(&mut self) -> BlockPages {
        let rows = std::mem::take(&mut self.rows);
        let mut snappy = snap::raw::Encoder::new();
        let mut plain = Vec::new();
        let mut packed = Vec::new();
        let mut pages = Vec::with_capacity(self.buffers.len());
        for (buffer, (_, kind)) in self.buffers.iter_mut().zip(&self.layout.columns) {
            plain.clear();
            write_levels(rows, &buffer.null_rows, &mut plain);
            match kind {
                Kind::Boolean => plain.extend(buffer.values.chunks(8).map(packed_bits)),
                _ => plain.extend_from_slice(&buffer.values),
            }
            let stored = match self.layout.compression {
                Compression::None => &plain[..],
                Compression::Gzip => {
                    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::default());
                    gzip.write_all(&plain)?;
                    packed = gzip.finish()?;
                    &packed[..]
                }
                Compression::Zstd => {
                    packed = zstd::bulk::compress(&plain, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                    &packed[..]
                }
                _ => {
                    packed.resize(packed.len().max(snap::raw::max_compress_len(plain.len())), 0);
                    let length = snappy.compress(&plain, &mut packed)?;
                    &packed[..length]
                }
            };
            let page = with_header(rows, plain.len(), stored)?;
            pages.push(Pages {
                stored_bytes: page.len(),
                plain_bytes: page.len() - stored.len() + plain.len(),
                bytes: vec![page],
                nulls: buffer.null_rows.len() as u64,
                bounds: Bounds::of(*kind, &buffer.values),
            });
            buffer.values.clear();
            buffer.null_rows.clear();
        }
        Ok(pages)
    }
}

impl Encoder for PageEncoder {
    fn encode(&mut self, row: &[Value<'_>], _: &mut Vec<u8>) -> Result<(), Refusal> {
        let layout = &*self.layout;
        for (at, (buffer, (column, kind))) in self.buffers.iter_mut().zip(&layout.columns).enumerate() {
            buffer.mark = buffer.values.len();
            let value = row[column.position];
            let is_null = match kind {
                Kind::Text | Kind::Binary => matches!(value, Value::Null),
                _ => value.is_blank(),
            };
            if is_null {
                buffer.null_rows.push(self.rows);
                continue;
            }
            let notation = &column.field.notation;
            if let Err(reason) =
                values::write(*kind, value, notation, layout.zone, &mut self.scratch, &mut buffer.values)
            {
                let refusal = column.refusal(reason);
                self.take_back(at + 1);
                return Err(refusal);
            }
        }
        self.rows += 1;
        Ok(())
    }

    fn finish(&mut self) -> Option<Gathered> {
        Some(Box::new(self.pages()))
    }
}

fn packed_bits(flags: &[u8]) -> u8 {
    flags.iter().rev().fold(0, |bits, flag| bits << 1 | flag)
}

/// The definition levels, which say which rows have a value: their length, and then one run or one bitmap.
fn write_levels(rows: usize, null_rows: &[usize], out: &mut Vec<u8>) {
    out.extend_from_slice(&[0; 4]);
    if null_rows.is_empty() || null_rows.len() == rows {
        write_varint((rows as u64) << 1, out);
        out.push(null_rows.is_empty().into());
    } else {
        let groups = rows.div_ceil(8);
        write_varint((groups as u64) << 1 | 1, out);
        let start = out.len();
        out.resize(start + groups, u8::MAX);
        for row in null_rows.iter().copied().chain(rows..groups * 8) {
            out[start + row / 8] &= !(1 << (row % 8));
        }
    }
    let length = (out.len() - 4) as u32;
    out[..4].copy_from_slice(&length.to_le_bytes());
}

/// A `PageHeader` in Thrift's compact protocol, and then the page.
fn with_header(rows: usize, plain_bytes: usize, stored: &[u8]) -> io::Result<Vec<u8>> {
    const NEXT_FIELD_IS_I32: u8 = 0x15;
    const NEXT_FIELD_IS_STRUCT: u8 = 0x1c;
    const END_OF_STRUCT: u8 = 0;
    const DATA_PAGE: i32 = 0;
    const PLAIN: i32 = 0;
    const RLE: i32 = 3;
    let write_fields = |fields: [i32; 4], page: &mut Vec<u8>| {
        for field in fields {
            page.push(NEXT_FIELD_IS_I32);
            write_varint(((field << 1) ^ (field >> 31)).cast_unsigned().into(), page);
        }
    };
    let size = |count: usize| i32::try_from(count).map_err(|_| io::Error::other("a page is larger than 2 GiB"));
    let mut checksum = flate2::Crc::new();
    checksum.update(stored);
    let mut page = Vec::with_capacity(40 + stored.len());
    write_fields([DATA_PAGE, size(plain_bytes)?, size(stored.len())?, checksum.sum().cast_signed()], &mut page);
    page.push(NEXT_FIELD_IS_STRUCT);
    write_fields([size(rows)?, PLAIN, RLE, RLE], &mut page);
    page.extend_from_slice(&[END_OF_STRUCT; 2]);
    page.extend_from_slice(stored);
    Ok(page)
}

fn write_varint(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}
