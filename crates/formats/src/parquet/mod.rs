//! Reads Parquet, a few hundred rows at a time, as the text that [`TypedRows`] takes. A page of each column is all that
//! is held.

mod footer;
mod leaf;
mod nested;
mod scalar;

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use longshore_model::{ColumnType, Reader, ReaderFormat, limits};
use longshore_records::Field;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};

use self::leaf::Leaf;
use self::nested::{Node, Shape};
use self::scalar::{Meaning, write_escaped};
use crate::seeking::{TEXT_BYTES, USUAL_STACK_BYTES, refusal};
use crate::{SeekingFormat, Tables, TypedRows};

const BATCH_ROWS: usize = 256;
/// A leaf may have a few groups to itself.
const MAX_SCHEMA_ELEMENTS: u64 = 4 * limits::COLUMNS as u64;
const STACK_BYTES_A_LEVEL: usize = 8 << 10;

pub(crate) struct Parquet;

impl SeekingFormat for Parquet {
    fn key(&self) -> ReaderFormat {
        ReaderFormat::Parquet
    }

    fn description(&self) -> &'static str {
        "a Parquet file"
    }

    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(b"PAR1\x15") || is_encrypted(head)
    }

    /// The library reads the schema by recursion, with no limit on its depth.
    fn stack_bytes(&self, file: &File) -> usize {
        let levels = footer::schema_elements(file).unwrap_or(0).min(MAX_SCHEMA_ELEMENTS);
        USUAL_STACK_BYTES + STACK_BYTES_A_LEVEL * levels as usize
    }

    fn read(&self, file: File, name: &str, _: &Reader, tables: &mut dyn Tables) -> io::Result<()> {
        let mut head = [0; 8];
        if file.read_exact_at(&mut head, 0).is_ok() && is_encrypted(&head) {
            return Err(refusal(
                name,
                "is an encrypted Parquet file; ask for it without Parquet's own encryption, in PGP if need be",
            ));
        }
        if footer::schema_elements(&file)? > MAX_SCHEMA_ELEMENTS {
            return Err(refusal(name, format!("is past the limit of {} columns", limits::COLUMNS)));
        }
        let bytes = file.try_clone()?;
        let file = SerializedFileReader::new(file).map_err(damage)?;
        if footer::has_joint(&bytes, end_of_pages(&file))? {
            return Err(refusal(
                name,
                "is several Parquet files joined end to end; ask for them one by one, or in a zip",
            ));
        }
        let schema = file.metadata().file_metadata().schema_descr();
        if !(1..=limits::COLUMNS).contains(&schema.num_columns()) {
            return Err(refusal(name, format!("has no columns, or is past the limit of {}", limits::COLUMNS)));
        }
        let meanings: Vec<_> = schema.columns().iter().map(|column| Meaning::of(column)).collect();
        let columns = Node::columns_of(schema.root_schema()).map_err(|why| refusal(name, why))?;
        check_sizes(&file, name, tables)?;
        let field = |(name, node): &(String, Node)| match node.shape {
            Shape::Leaf => meanings[node.leaves.start].field(name),
            _ => Field::new(name, ColumnType::String),
        };
        tables.begin(None, Arc::new(TypedRows::new(columns.iter().map(field).collect())))?;

        let all_rows: f64 = file.metadata().row_groups().iter().map(|group| group.num_rows() as f64).sum();
        let mut text = RowText { columns: &columns, tables, text: Vec::new(), json: Vec::new(), rows: 0, all_rows };
        for index in 0..file.num_row_groups() {
            text.add_group(&*file.get_row_group(index).map_err(damage)?, &meanings)?;
        }
        text.send()
    }
}

/// `PARE` says that the footer is encrypted. An encrypted page starts with a length, and a plain one with 0x15.
fn is_encrypted(head: &[u8]) -> bool {
    matches!(
        head.split_at_checked(4),
        Some((b"PARE", [0x15, ..] | [_, _, 0, 0, ..]) | (b"PAR1", [0x20..=0xff, _, 0, 0, ..]))
    )
}

fn damage(error: ParquetError) -> io::Error {
    io::Error::other(error.to_string())
}

/// Where the pages end, as the footer has it.
fn end_of_pages(file: &SerializedFileReader<File>) -> u64 {
    let columns = file.metadata().row_groups().iter().flat_map(|group| group.columns());
    let ends = columns.map(|column| {
        let start = column.dictionary_page_offset().unwrap_or(column.data_page_offset());
        start.saturating_add(column.compressed_size()).unsigned_abs()
    });
    ends.max().unwrap_or(0)
}

fn check_sizes(file: &SerializedFileReader<File>, name: &str, tables: &dyn Tables) -> io::Result<()> {
    let mut all = 0u64;
    for group in file.metadata().row_groups() {
        let sizes = group.columns().iter().map(|column| column.uncompressed_size().unsigned_abs());
        let size = sizes.fold(0, u64::saturating_add);
        if size > limits::ROW_GROUP_BYTES {
            let limit = limits::ROW_GROUP_BYTES >> 30;
            return Err(refusal(name, format!("has a row group past the limit of {limit} GiB; ask for smaller ones")));
        }
        all = all.saturating_add(size);
    }
    tables.check_expansion(all)
}

struct RowText<'a> {
    columns: &'a [(String, Node)],
    tables: &'a mut dyn Tables,
    text: Vec<u8>,
    json: Vec<u8>,
    rows: u64,
    all_rows: f64,
}

impl RowText<'_> {
    fn add_group(&mut self, group: &dyn RowGroupReader, meanings: &[Meaning]) -> io::Result<()> {
        let mut left = usize::try_from(group.metadata().num_rows()).map_err(io::Error::other)?;
        if left == 0 {
            return Ok(());
        }
        let leaf = |(index, meaning): (usize, &Meaning)| Ok(Leaf::new(group.get_column_reader(index)?, *meaning));
        let mut leaves = meanings.iter().enumerate().map(leaf).collect::<Result<Vec<_>, _>>().map_err(damage)?;
        loop {
            // The last round asks for a row, to see that there is none.
            let rows = left.min(BATCH_ROWS);
            for leaf in &mut leaves {
                if leaf.load(rows.max(1)).map_err(damage)? != rows {
                    return Err(io::Error::other("a column does not have the rows that its row group states"));
                }
            }
            if rows == 0 {
                return Ok(());
            }
            (0..rows).try_for_each(|_| self.add_row(&mut leaves))?;
            left -= rows;
        }
    }

    fn add_row(&mut self, leaves: &mut [Leaf]) -> io::Result<()> {
        for (_, node) in self.columns {
            if node.take_null(leaves) {
                self.text.extend_from_slice(br"\N");
            } else if matches!(node.shape, Shape::Leaf) {
                leaves[node.leaves.start].write_field(&mut self.text)?;
            } else {
                self.json.clear();
                node.write_json(leaves, &mut self.json)?;
                write_escaped(&self.json, &mut self.text);
            }
            self.text.push(b'\t');
        }
        self.text.pop();
        self.text.push(b'\n');
        self.rows += 1;
        if self.text.len() >= TEXT_BYTES { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> io::Result<()> {
        let text = std::mem::replace(&mut self.text, Vec::with_capacity(TEXT_BYTES + TEXT_BYTES / 8));
        self.tables.push(text, self.rows as f64 / self.all_rows.max(1.0))
    }
}
