//! Rows from a source that knows its columns' types, such as a Parquet file or a query.
//!
//! They come as the text of PostgreSQL's `COPY`: a line for each row, tabs between fields, `\N` for null, backslash
//! escapes, `t` and `f`, and `\\x` before the hexadecimal digits of binary data.

use std::borrow::Cow;
use std::sync::Arc;

use longshore_model::{ColumnType, Error, FileLayout, ReaderFormat, Result, record_text};
use longshore_records::{Advice, Block, BlockSize, Field, Schema, quote};

use crate::format::{Columns, Source};
use crate::input::bad_file;
use crate::json::{BINARY_KEY, layout_with, reread};
use crate::layout::Header;
use crate::rows::{Cell, Row, RowLayout, RowPacker, Span, Syntax};
use crate::split::Decoded;
use crate::{Cutter, Format, InputFormat, LoneRecord, Summary};

#[derive(Clone, Debug)]
pub struct TypedRows {
    /// No two have one name.
    fields: Arc<[Field]>,
    /// Their names in the source, which may differ by letter case alone.
    spellings: Arc<[String]>,
    is_query: bool,
}

impl TypedRows {
    /// A name that an earlier field has gains `_2`.
    pub fn new(mut fields: Vec<Field>) -> Self {
        let name = |(index, field): (usize, &Field)| match field.name.trim().is_empty() {
            true => format!("c{index}"),
            false => field.name.clone(),
        };
        let spellings = fields.iter().map(|field| field.name.clone()).collect();
        let names = Header::new(fields.iter().enumerate().map(name).collect()).names;
        fields.iter_mut().zip(names).for_each(|(field, name)| field.name = name);
        Self { fields: fields.into(), spellings, is_query: false }
    }

    pub fn of_query(fields: Vec<Field>) -> Self {
        Self { is_query: true, ..Self::new(fields) }
    }

    /// The format with the columns that it has for these rows, or why the reader does not fit them. A format that is
    /// [`Format::awaiting_types`] gives each `string` column the type of the field that it takes.
    pub fn format_for(&self, format: &Format) -> Result<Format, String> {
        let mut format = format.clone();
        let is_open = format.awaits_types || format.columns.is_none();
        let names: Vec<_> = self.fields.iter().map(|field| field.name.clone()).collect();
        let columns = format.columns_or_infer(names.len(), Some(&names));
        let cells = self.cells_of(&columns, &format)?;
        if is_open {
            format.columns = Some(self.retyped(&columns, &cells));
        }
        Ok(format.awaiting_types(false))
    }

    /// For each column, the field that it takes.
    fn cells_of(&self, columns: &Columns, format: &Format) -> Result<Vec<Option<usize>>, String> {
        let header = Header::new(self.fields.iter().map(|field| field.name.clone()).collect());
        let names = || record_text(header.names.iter().take(50).map(|name| quote(name)).collect::<Vec<_>>().join(", "));
        let exact = |spelling: &String| match columns.are_inferred {
            true => None,
            false => self.spellings.iter().position(|own| own == spelling),
        };
        let cell = |source: &Source| match source {
            Source::Index(index) if *index < self.fields.len() => Ok(Some(*index)),
            Source::Index(index) => Err(format!("it has no column at the `index` {index}, only {}", names())),
            Source::Header { key, spelling, optional } => match exact(spelling).or_else(|| header.place(key)) {
                None if !optional => Err(format!(
                    "it has no column {}; correct `name` or `header` in `column`, or make it `optional`. It has {}",
                    quote(spelling),
                    names()
                )),
                found => Ok(found),
            },
            _ => Ok(None),
        };
        let cells = columns.sources.iter().map(cell).collect::<Result<Vec<_>, _>>()?;
        if columns.are_inferred {
            let as_spelled = Header::new(self.spellings.to_vec());
            columns.sources.iter().try_for_each(|source| as_spelled.check_case_order(source))?;
        }
        let mut is_taken = vec![!columns.are_inferred || format.rules.allows_extra_fields; self.fields.len()];
        cells.iter().flatten().for_each(|&cell| is_taken[cell] = true);
        match is_taken.iter().position(|is_taken| !is_taken) {
            Some(extra) => Err(format!(
                "unlike the first file, it has the column {}; list the columns to take in `column`, as `optional` \
                 where a file may lack one",
                record_text(quote(&self.fields[extra].name))
            )),
            None => Ok(cells),
        }
    }

    fn retyped(&self, columns: &Columns, cells: &[Option<usize>]) -> Arc<Columns> {
        let retype = |(field, cell): (&Field, &Option<usize>)| {
            let Some(own) = cell.map(|cell| &self.fields[cell]) else { return field.clone() };
            let sql_type = field.sql_type.clone().or_else(|| own.sql_type.clone());
            match field.kind {
                ColumnType::String if own.kind == ColumnType::String => Field { sql_type, ..field.clone() },
                ColumnType::String => Field { name: field.name.clone(), sql_type, ..own.clone() },
                kind if kind == own.kind => Field { sql_type, detail: own.detail, ..field.clone() },
                _ => field.clone(),
            }
        };
        let fields = columns.schema.fields.iter().zip(cells).map(retype).collect();
        let schema = Schema { fields, named: columns.schema.named };
        Columns::new(schema, columns.sources.clone(), columns.cleanups.clone(), columns.are_inferred)
    }

    fn packer(&self, format: &mut Format, file: &Arc<str>, size: BlockSize) -> Result<RowPacker<Self>, String> {
        *format = self.format_for(format)?;
        let columns = format.columns_or_infer(self.fields.len(), None);
        let cells = self.cells_of(&columns, format)?;
        Ok(RowPacker::new(RowLayout::new(self.clone(), format, columns, file, &cells)?, size))
    }
}

impl InputFormat for TypedRows {
    fn cutter(&self, format: &Format, file: &str, size: BlockSize) -> Box<dyn Cutter> {
        let mut format = format.clone();
        let packer = self.packer(&mut format, &file.into(), size).map_err(|why| bad_file(file, why));
        let decoded = Decoded::without_bom_handling(encoding_rs::UTF_8);
        Box::new(TypedCutter { format, file: file.to_owned(), packer, decoded, rows: 0 })
    }

    fn reread(&self, format: &mut Format, record: &LoneRecord<'_>) -> Result<Box<dyn Block>, String> {
        reread(format, record)
    }
}

impl Syntax for TypedRows {
    type State = ();

    fn width(&self) -> usize {
        self.fields.len()
    }

    #[inline]
    fn read(&self, record: &str, row: &mut Row, (): &mut ()) -> Result<(), String> {
        let mut start = 0;
        let mut index = 0;
        let mut has_escape = false;
        for at in memchr::memchr2_iter(b'\t', b'\\', record.as_bytes()).chain([record.len()]) {
            if record.as_bytes().get(at) == Some(&b'\\') {
                has_escape = true;
                continue;
            }
            let Some(field) = self.fields.get(index) else { return Err(self.wrong_width()) };
            let text = &record[start..at];
            let mut span = || match has_escape {
                true => row.keep_text(|out| unescape(text, out)),
                false => Span::in_record(start..at),
            };
            let cell = match (field.kind, text) {
                (_, r"\N") => Cell::Null,
                (ColumnType::Boolean, "t" | "f") => Cell::Boolean(text == "t"),
                (ColumnType::Date, _) => Cell::Date(span()),
                (ColumnType::String, _) => Cell::Text(span()),
                (ColumnType::Bytes, _) if text.starts_with(r"\\x") => {
                    Cell::Bytes(row.keep_hex(&text[3..]).ok_or("binary data is not in hexadecimal")?)
                }
                (ColumnType::Bytes, _) => Cell::Text(span()),
                _ => Cell::Number(span()),
            };
            row.cells[index] = cell;
            index += 1;
            start = at + 1;
            has_escape = false;
        }
        if index == self.fields.len() { Ok(()) } else { Err(self.wrong_width()) }
    }

    fn has_type(&self, cell: usize, kind: ColumnType) -> bool {
        self.fields[cell].kind == kind
    }

    fn invalid_bytes_reason(&self) -> Option<&'static str> {
        Some(match self.is_query {
            true => {
                "the row holds text that is not valid UTF-8; correct it in the database, or have `reader.query` select \
                 that column as binary data, as `cast(… as blob)` does in SQLite"
            }
            false => "the row holds text that is not valid UTF-8, which Parquet requires; ask the sender to correct it",
        })
    }
}

impl TypedRows {
    #[cold]
    fn wrong_width(&self) -> String {
        format!("the row does not have the source's {} columns", self.fields.len())
    }
}

/// A dirty row is shown as a JSON object, which names its values and can be mended and read again.
impl Advice for TypedRows {
    fn shown<'a>(&self, record: &'a str) -> Cow<'a, str> {
        let mut row = Row::default();
        row.reset(self.width());
        if self.read(record, &mut row, &mut ()).is_err() {
            return record.into();
        }
        let string = |text: &str| serde_json::Value::from(text).to_string();
        let member = |(field, cell): (&Field, &Cell)| {
            let value = match *cell {
                Cell::Missing | Cell::Null => "null".to_owned(),
                Cell::Boolean(flag) => flag.to_string(),
                Cell::Number(span) if serde_json::from_str::<f64>(row.text(span, record)).is_ok() => {
                    row.text(span, record).to_owned()
                }
                Cell::Text(span) | Cell::Number(span) | Cell::Date(span) => string(row.text(span, record)),
                Cell::Bytes(span) => format!(r#"{{"{BINARY_KEY}":"{}"}}"#, hex::encode(row.bytes(span))),
            };
            format!("{}:{value}", string(&field.name))
        };
        format!("{{{}}}", self.fields.iter().zip(&row.cells).map(member).collect::<Vec<_>>().join(",")).into()
    }
}

fn unescape(text: &str, out: &mut String) {
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        let mut characters = after.chars();
        out.push(match characters.next().unwrap_or('\\') {
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            '0' => '\0',
            other => other,
        });
        rest = characters.as_str();
    }
    out.push_str(rest);
}

struct TypedCutter {
    format: Format,
    file: String,
    /// Or why the reader does not fit the rows.
    packer: Result<RowPacker<TypedRows>>,
    decoded: Decoded,
    rows: u64,
}

impl Cutter for TypedCutter {
    fn push(&mut self, bytes: &[u8]) -> Result<()> {
        let packer = self.packer.as_mut().map_err(|error| Error::clone(error))?;
        let longest = self.format.rules.dialect.max_record_bytes;
        let too_long = |row: u64| bad_file(&self.file, format!("row {row} is longer than `maxRecordBytes`, {longest}"));
        self.decoded.push_lines(bytes, |line, has_invalid_bytes| {
            self.rows += 1;
            if line.len() > longest {
                return Err(too_long(self.rows));
            }
            packer.push(line, self.rows, has_invalid_bytes);
            Ok(())
        })?;
        if self.decoded.text.len() > longest { Err(too_long(self.rows + 1)) } else { Ok(()) }
    }

    fn flush(&mut self) {
        self.packer.iter_mut().for_each(RowPacker::seal);
    }

    fn finish(&mut self) -> Result<()> {
        self.packer.as_mut().map_err(|error| Error::clone(error))?.seal();
        match self.decoded.text.is_empty() {
            true => Ok(()),
            false => Err(bad_file(&self.file, format!("it ends inside row {}", self.rows + 1))),
        }
    }

    fn pop(&mut self) -> Option<Box<dyn Block>> {
        self.packer.as_mut().ok()?.pop()
    }

    fn format(&self) -> &Format {
        &self.format
    }

    fn summary(&self) -> Summary<'_> {
        Summary { totals: self.packer.as_ref().map_or(&[], |packer| &packer.totals), ..Summary::default() }
    }

    fn layout(&self) -> Option<FileLayout> {
        let names = self.packer.as_ref().ok()?.layout.syntax.fields.iter().map(|field| &field.name);
        Some(FileLayout { rows_of: Some(ReaderFormat::Parquet), ..layout_with(names).unwrap_or_default() })
    }

    fn held_records(&self) -> usize {
        self.packer.as_ref().map_or(0, RowPacker::held_records)
    }

    fn held_bytes(&self) -> usize {
        self.decoded.text.capacity() + self.packer.as_ref().map_or(0, RowPacker::held_bytes)
    }
}
