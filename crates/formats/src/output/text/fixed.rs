//! Rows as fixed-width lines. Text is padded with spaces on the right and numbers with zeros on the left. A value that
//! doesn't fit makes its record dirty.

use std::sync::Arc;

use chrono_tz::Tz;
use longshore_model::{DatePattern, Result, WidthUnit};
use longshore_records::{Decimal, Encoder, Refusal, Value, quote};

use super::charset::Charset;
use super::digits::write_digits;
use super::{encoded, format_date};
use crate::output::{OutputColumn, OutputPlan};

#[derive(Clone)]
pub struct FixedEncoder {
    layout: Arc<Layout>,
    charset: Charset,
    spelled: Vec<u8>,
    formatted: String,
}

struct Layout {
    /// Each with its width.
    columns: Vec<(OutputColumn, usize)>,
    counts_characters: bool,
    implied_scale: Option<u8>,
    line_delimiter: String,
    line_end: Vec<u8>,
    zone: Tz,
    date_format: Option<DatePattern>,
}

impl FixedEncoder {
    pub fn new(plan: &OutputPlan<'_>) -> Result<Self> {
        let writer = plan.writer;
        let widths = writer.widths.clone().unwrap_or_default();
        if !plan.columns.is_empty() && widths.len() != plan.columns.len() {
            return Err(plan.invalid(format!(
                "`writer.widths` has {} widths for {} columns; give one for each, or choose the columns in `mapping`",
                widths.len(),
                plan.columns.len()
            )));
        }
        let line_delimiter = writer.line_delimiter.text().into_owned();
        let layout = Layout {
            columns: plan.columns.iter().cloned().zip(widths).collect(),
            counts_characters: writer.width_unit == Some(WidthUnit::Characters),
            implied_scale: writer.implied_scale,
            line_end: encoded(plan, "lineDelimiter", &line_delimiter)?,
            line_delimiter,
            zone: plan.zone,
            date_format: writer.date_format.clone(),
        };
        let charset = Charset::new(writer.encoding.0);
        Ok(Self { layout: Arc::new(layout), charset, spelled: Vec::new(), formatted: String::new() })
    }

    /// The line of names, or nothing without `header`.
    pub fn header(&self, plan: &OutputPlan<'_>) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        let Some(names) = plan.header().filter(|names| !names.is_empty()) else { return Ok(line) };
        let widths = plan.writer.widths.as_deref().unwrap_or_default();
        if names.len() != widths.len() {
            return Err(plan.invalid("`writer.headerNames` must have one name for each of `writer.widths`"));
        }
        let mut charset = self.charset.clone();
        for (name, &width) in names.iter().zip(widths) {
            let written = self.layout.write_text(name, width, &mut charset, &mut line);
            written.map_err(|reason| plan.invalid(format!("in its header, {reason}, or set `writer.headerNames`")))?;
        }
        line.extend_from_slice(&self.layout.line_end);
        Ok(line)
    }
}

impl Encoder for FixedEncoder {
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
        let Self { layout, charset, spelled, formatted } = self;
        for (column, width) in &layout.columns {
            let width = *width;
            let written = match row[column.position] {
                Value::Null => layout.write_text("", width, charset, out),
                Value::Text(text) => layout.write_text(text, width, charset, out),
                Value::Long(number) => write_number(itoa::Buffer::new().format(number), None, width, out),
                Value::Decimal(number) => write_number(number.text(), layout.implied_scale, width, out),
                Value::Double(text) => write_number(text, layout.implied_scale, width, out),
                Value::Date(date) if let Some(pattern) = &layout.date_format => {
                    format_date(date, pattern, layout.zone, formatted);
                    layout.write_text(formatted, width, charset, out)
                }
                other => {
                    spelled.clear();
                    other.write_text(layout.zone, spelled);
                    layout.write_text(column.as_text(spelled)?, width, charset, out)
                }
            };
            written.map_err(|reason| column.refusal(reason))?;
        }
        out.extend_from_slice(&layout.line_end);
        Ok(())
    }
}

fn write_number(text: &str, implied_scale: Option<u8>, width: usize, out: &mut Vec<u8>) -> Result<(), String> {
    let number =
        Decimal::parse(text).ok_or_else(|| format!("{} has no digits to write in a fixed width", quote(text)))?;
    write_digits(number, implied_scale, Some(width), out)
}

impl Layout {
    fn write_text(&self, text: &str, width: usize, charset: &mut Charset, out: &mut Vec<u8>) -> Result<(), String> {
        let delimiter = self.line_delimiter.as_str();
        let has_own_end = !delimiter.is_empty() && !delimiter.starts_with(['\r', '\n']);
        if memchr::memchr2(b'\r', b'\n', text.as_bytes()).is_some() || (has_own_end && text.contains(delimiter)) {
            return Err(format!("{} holds a line break, which a fixed-width file can't; remove it", quote(text)));
        }
        let start = out.len();
        if charset.is_utf8() {
            out.extend_from_slice(text.as_bytes());
        } else if !charset.write(text, out) {
            let lost = charset.first_lost(text).unwrap_or_default();
            let name = charset.name();
            return Err(format!(
                "{} holds {lost:?}, which {name} lacks; set `writer.encoding` to `utf-8`",
                quote(text)
            ));
        }
        let length = if self.counts_characters { text.chars().count() } else { out.len() - start };
        let Some(padding) = width.checked_sub(length) else {
            let text = quote(text);
            return Err(format!("{text} takes {length} places, and its width is {width}; widen it in `writer.widths`"));
        };
        out.resize(out.len() + padding, b' ');
        Ok(())
    }
}
