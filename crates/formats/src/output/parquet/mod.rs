//! Parquet. Encoders make the pages; here they are gathered into row groups, and the footer is written.

mod bounds;
mod pages;
mod types;
mod values;

use std::io;
use std::sync::Arc;

use longshore_model::{Compression, ErrorCode, Result};
use longshore_records::Encoder;
use parquet::basic::{self, Encoding};
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::schema::types::{SchemaDescriptor, Type};

use self::pages::{BlockPages, Layout, PageEncoder, Pages};
use self::types::Kind;
use super::{OutputFormat, OutputPlan, Parts, Sink};

const MAGIC: &[u8] = b"PAR1";
/// A row group ends with the block that takes it past one of these. The first bounds our memory, and the others a
/// reader's.
const MAX_GROUP_STORED_BYTES: usize = 12 << 20;
const MAX_GROUP_PLAIN_BYTES: usize = 32 << 20;
const MAX_GROUP_ROWS: usize = 1 << 20;
/// What a page costs in memory besides its bytes, which matters when they are few.
const PAGE_OVERHEAD_BYTES: usize = 96;

pub struct Parquet {
    path: String,
    layout: Arc<Layout>,
    schema: Arc<SchemaDescriptor>,
}

impl Parquet {
    pub fn new(plan: &OutputPlan<'_>) -> Result<Self> {
        plan.check_names_differ()?;
        let mut columns = Vec::new();
        let mut fields = Vec::new();
        for column in &plan.columns {
            let unfit = |problem: String| plan.invalid(format!("the column `{}` {problem}", column.field.name));
            let kind = Kind::of(&column.field).map_err(unfit)?;
            fields.push(Arc::new(kind.schema(&column.name).map_err(|error| plan.invalid(error))?));
            columns.push((column.clone(), kind));
        }
        let root =
            Type::group_type_builder("schema").with_fields(fields).build().map_err(|error| plan.invalid(error))?;
        Ok(Self {
            path: plan.writer.path.clone(),
            layout: Arc::new(Layout { columns, zone: plan.zone, compression: plan.writer.compress }),
            schema: Arc::new(SchemaDescriptor::new(Arc::new(root))),
        })
    }

    fn codec(&self) -> basic::Compression {
        match self.layout.compression {
            Compression::None => basic::Compression::UNCOMPRESSED,
            Compression::Gzip => basic::Compression::GZIP(Default::default()),
            Compression::Zstd => basic::Compression::ZSTD(Default::default()),
            _ => basic::Compression::SNAPPY,
        }
    }

    fn failure(&self, error: impl std::fmt::Display) -> io::Error {
        io::Error::other(ErrorCode::Internal.because(format!("can't build {}: {error}", self.path)))
    }

    /// Writes the group after those that are `written`, and adds it to them.
    fn write_group(&self, group: RowGroup, written: &mut Vec<RowGroupMetaData>, out: &mut dyn Sink) -> io::Result<()> {
        let end_of = |last: &RowGroupMetaData| last.file_offset().unwrap_or(0) + last.compressed_size();
        let start = written.last().map_or(MAGIC.len() as i64, end_of);
        let mut offset = start;
        let mut chunks = Vec::new();
        for ((pages, descriptor), (_, kind)) in
            group.columns.into_iter().zip(self.schema.columns()).zip(&self.layout.columns)
        {
            pages.bytes.iter().try_for_each(|page| out.write_all(page))?;
            let chunk = ColumnChunkMetaData::builder(descriptor.clone())
                .set_compression(self.codec())
                .set_encodings(vec![Encoding::PLAIN, Encoding::RLE])
                .set_num_values(group.rows as i64)
                .set_total_compressed_size(pages.stored_bytes as i64)
                .set_total_uncompressed_size(pages.plain_bytes as i64)
                .set_data_page_offset(offset)
                .set_statistics(pages.bounds.statistics(*kind, pages.nulls));
            chunks.push(chunk.build().map_err(|error| self.failure(error))?);
            offset += pages.stored_bytes as i64;
        }
        let metadata = RowGroupMetaData::builder(self.schema.clone())
            .set_column_metadata(chunks)
            .set_num_rows(group.rows as i64)
            .set_total_byte_size(group.plain_bytes as i64)
            .set_file_offset(start);
        written.push(metadata.build().map_err(|error| self.failure(error))?);
        Ok(())
    }

    fn write_footer(&self, groups: Vec<RowGroupMetaData>, out: &mut dyn Sink) -> io::Result<()> {
        let rows = groups.iter().map(RowGroupMetaData::num_rows).sum();
        let created_by = format!("longshore version {}", env!("CARGO_PKG_VERSION"));
        let file = FileMetaData::new(1, rows, Some(created_by), None, self.schema.clone(), None);
        let mut footer = Vec::new();
        let metadata = ParquetMetaData::new(file, groups);
        ParquetMetaDataWriter::new(&mut footer, &metadata).finish().map_err(|error| self.failure(error))?;
        out.send(footer)
    }
}

#[derive(Default)]
struct RowGroup {
    columns: Vec<Pages>,
    rows: usize,
    held_bytes: usize,
    plain_bytes: usize,
}

impl RowGroup {
    fn add(&mut self, rows: usize, block: Vec<Pages>) {
        self.rows += rows;
        self.columns.resize_with(block.len(), Pages::default);
        for (column, page) in self.columns.iter_mut().zip(block) {
            self.held_bytes += page.stored_bytes + PAGE_OVERHEAD_BYTES;
            self.plain_bytes += page.plain_bytes;
            column.append(page);
        }
    }

    fn is_full(&self) -> bool {
        self.held_bytes >= MAX_GROUP_STORED_BYTES
            || self.plain_bytes >= MAX_GROUP_PLAIN_BYTES
            || self.rows >= MAX_GROUP_ROWS
    }
}

impl OutputFormat for Parquet {
    fn encoder(&self) -> Box<dyn Encoder> {
        Box::new(PageEncoder::new(self.layout.clone()))
    }

    fn held_bytes(&self) -> usize {
        MAX_GROUP_STORED_BYTES
    }

    fn write(&self, parts: Parts<'_>, out: &mut dyn Sink) -> io::Result<()> {
        out.write_all(MAGIC)?;
        let mut written = Vec::new();
        let mut group = RowGroup::default();
        for part in parts {
            let mut part = part?;
            if part.rows > 0 {
                let block = part.take_gathered::<BlockPages>()?;
                group.add(part.rows, block.map_err(|error| self.failure(error))?);
            }
            if group.is_full() {
                self.write_group(std::mem::take(&mut group), &mut written, out)?;
            }
        }
        if group.rows > 0 {
            self.write_group(group, &mut written, out)?;
        }
        self.write_footer(written, out)
    }
}
