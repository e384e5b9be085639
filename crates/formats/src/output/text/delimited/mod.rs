//! Rows as lines of csv or text. A line is built in UTF-8 and only then encoded, since a GBK character can end in the
//! byte of a delimiter.

mod dialect;

use std::mem;
use std::sync::Arc;

use chrono_tz::Tz;
use longshore_model::{DatePattern, ErrorCode, FileWriter, Result};
use longshore_records::{Encoder, Refusal, Value};

use self::dialect::{Dialect, Position};
use super::charset::Charset;
use super::format_date;
use crate::output::OutputPlan;

#[derive(Clone)]
pub struct LineEncoder {
    layout: Arc<Layout>,
    buffers: Buffers,
}

#[derive(Clone)]
struct Buffers {
    charset: Charset,
    /// The line in UTF-8, on its way to another encoding.
    line: Vec<u8>,
    /// One value that is not text of its own.
    spelled: Vec<u8>,
    formatted: String,
}

struct Layout {
    dialect: Dialect,
    columns: Vec<Column>,
    zone: Tz,
    date_format: Option<DatePattern>,
}

struct Column {
    /// Where a row has its value.
    field: usize,
    /// As the reader calls it.
    source_name: String,
    position: Position,
}

impl Layout {
    /// `headerNames` are written as they are given, however many columns the records have.
    fn of_header(writer: &FileWriter, names: &[String]) -> Result<Self> {
        let columns = names.iter().enumerate().map(|(at, name)| Column {
            field: at,
            source_name: name.clone(),
            position: Position { is_first: at == 0, is_last: at + 1 == names.len() },
        });
        let dialect = Dialect::new(writer, names.len())?;
        Ok(Self { dialect, columns: columns.collect(), zone: Tz::UTC, date_format: None })
    }
}

impl LineEncoder {
    pub fn new(plan: &OutputPlan<'_>) -> Result<Self> {
        let writer = plan.writer;
        let count = plan.columns.len();
        let columns = plan.columns.iter().enumerate().map(|(at, column)| Column {
            field: column.position,
            source_name: column.field.name.clone(),
            position: Position { is_first: at == 0, is_last: at + 1 == count },
        });
        let mut charset = Charset::new(writer.encoding.0);
        let marks = [writer.field_delimiter.text(), writer.line_delimiter.text(), writer.null_format.as_str().into()];
        if let Some(lost) = charset.first_lost(&marks.concat()) {
            return Err(ErrorCode::InvalidConfig.because(format!(
                "can't write {}: its delimiters or `nullFormat` hold {lost:?}, which `writer.encoding` lacks",
                writer.path
            )));
        }
        let (dialect, date_format) = (Dialect::new(writer, count)?, writer.date_format.clone());
        let layout = Arc::new(Layout { dialect, columns: columns.collect(), zone: plan.zone, date_format });
        Ok(Self {
            layout,
            buffers: Buffers { charset, line: Vec::new(), spelled: Vec::new(), formatted: String::new() },
        })
    }

    /// The line of names, or nothing without `header`.
    pub fn header(&self, plan: &OutputPlan<'_>) -> Result<Vec<u8>> {
        let writer = plan.writer;
        let mut bytes = Vec::new();
        if let Some(names) = plan.header() {
            let layout = Layout::of_header(writer, &names)?;
            let names: Vec<_> = names.iter().map(|name| Value::Text(name)).collect();
            let name = |at: usize, _: &Column| &names[at];
            self.buffers.clone().write_line(&layout, name, &mut bytes).map_err(|Refusal { column, reason }| {
                ErrorCode::InvalidConfig.because(format!(
                    "can't write the header of {}, as the name `{}` {reason}, or rename the column in `mapping`",
                    writer.path,
                    column.unwrap_or_default()
                ))
            })?;
        }
        Ok(bytes)
    }
}

impl Encoder for LineEncoder {
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
        let Self { layout, buffers } = self;
        buffers.write_line(layout, |_, column| &row[column.field], out)
    }
}

impl Buffers {
    /// `value` gives the value of each output column, and is told its place.
    #[inline]
    fn write_line<'a>(
        &mut self,
        layout: &Layout,
        value: impl Fn(usize, &Column) -> &'a Value<'a>,
        out: &mut Vec<u8>,
    ) -> Result<(), Refusal> {
        if self.charset.is_utf8() {
            return self.write_utf8(layout, &value, out);
        }
        let mut line = mem::take(&mut self.line);
        line.clear();
        self.write_utf8(layout, &value, &mut line)?;
        let survives = simdutf8::basic::from_utf8(&line).is_ok_and(|line| self.charset.write(line, out));
        self.line = line;
        if survives { Ok(()) } else { Err(self.lost_character(layout, value)) }
    }

    #[inline]
    fn write_utf8<'a>(
        &mut self,
        layout: &Layout,
        value: impl Fn(usize, &Column) -> &'a Value<'a>,
        out: &mut Vec<u8>,
    ) -> Result<(), Refusal> {
        let Self { spelled, formatted, .. } = self;
        let dialect = &layout.dialect;
        for (at, column) in layout.columns.iter().enumerate() {
            match value(at, column) {
                Value::Text(text) if !text.is_empty() && dialect.is_plain(text.as_bytes(), column.position) => {
                    out.extend_from_slice(text.as_bytes());
                }
                Value::Null => out.extend_from_slice(&dialect.null),
                Value::Text("") | Value::Bytes([]) if layout.keeps_line_alive(at, &value) => quote(b"", out),
                Value::Text(text) => column.write(text.as_bytes(), dialect, out)?,
                Value::Bytes(bytes) => column.write(bytes, dialect, out)?,
                Value::Date(date) if let Some(pattern) = &layout.date_format => {
                    format_date(*date, pattern, layout.zone, formatted);
                    column.write(formatted.as_bytes(), dialect, out)?;
                }
                typed if dialect.typed_are_plain => typed.write_text(layout.zone, out),
                typed => column.write(spell(typed, layout.zone, spelled), dialect, out)?,
            }
            match dialect.delimiter_after(column.position) {
                &[byte] => out.push(byte),
                longer => out.extend_from_slice(longer),
            }
        }
        Ok(())
    }

    #[cold]
    fn lost_character<'a>(&mut self, layout: &Layout, value: impl Fn(usize, &Column) -> &'a Value<'a>) -> Refusal {
        let remedy = "set `writer.encoding` to `utf-8`";
        let name = self.charset.name();
        for (at, column) in layout.columns.iter().enumerate() {
            let text = spell(value(at, column), layout.zone, &mut self.spelled);
            if let Some(lost) = self.charset.first_lost(&String::from_utf8_lossy(text)) {
                let reason = format!("holds {lost:?} (U+{:04X}), which {name} lacks; {remedy}", u32::from(lost));
                return Refusal::new(&column.source_name, reason);
            }
        }
        Refusal { column: None, reason: format!("`writer.dateFormat` gives text that {name} lacks; {remedy}") }
    }
}

impl Layout {
    /// Readers skip a line whose fields are all bare and blank, so its first empty string is quoted.
    fn keeps_line_alive<'a>(&self, at: usize, value: impl Fn(usize, &Column) -> &'a Value<'a>) -> bool {
        let value = |at: usize| *value(at, &self.columns[at]);
        let is_blank_null = |value: Value<'_>| matches!(value, Value::Null) && self.dialect.null.is_empty();
        let is_blank = |value: Value<'_>| is_blank_null(value) || matches!(value, Value::Text("") | Value::Bytes([]));
        self.dialect.quotes
            && (0..at).map(value).all(is_blank_null)
            && (at..self.columns.len()).map(value).all(is_blank)
    }
}

impl Column {
    #[inline(never)]
    fn write(&self, value: &[u8], dialect: &Dialect, out: &mut Vec<u8>) -> Result<(), Refusal> {
        let splits = dialect.would_split(value, self.position);
        if dialect.quotes && (splits || dialect.would_change(value, self.position)) {
            quote(value, out);
        } else if splits {
            let reason = "holds a delimiter or a line break, which can't stand unquoted; set `writer.fileFormat` to \
                          `csv`, with a `fieldDelimiter`";
            return Err(Refusal::new(&self.source_name, reason));
        } else {
            out.extend_from_slice(value);
        }
        Ok(())
    }
}

fn spell<'a>(value: &Value<'_>, zone: Tz, buffer: &'a mut Vec<u8>) -> &'a [u8] {
    buffer.clear();
    value.write_text(zone, buffer);
    buffer
}

fn quote(mut value: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    while let Some(at) = memchr::memchr(b'"', value) {
        out.extend_from_slice(&value[..=at]);
        out.push(b'"');
        value = &value[at + 1..];
    }
    out.extend_from_slice(value);
    out.push(b'"');
}
