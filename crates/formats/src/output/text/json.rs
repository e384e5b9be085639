//! Rows as JSON objects. Numbers keep their digits.

use std::sync::Arc;

use chrono_tz::Tz;
use longshore_model::{DatePattern, Result};
use longshore_records::{Decimal, Encoder, Refusal, Value};

use super::format_date;
use crate::output::{OutputColumn, OutputPlan};

#[derive(Clone)]
pub struct JsonEncoder {
    layout: Arc<Layout>,
    formatted: String,
}

struct Layout {
    opening: Vec<u8>,
    /// Each with what stands before its value, such as `,"id":`.
    columns: Vec<(OutputColumn, Vec<u8>)>,
    closing: Vec<u8>,
    zone: Tz,
    date_format: Option<DatePattern>,
}

impl JsonEncoder {
    /// Each object stands between `before` and `after`.
    pub fn new(plan: &OutputPlan<'_>, before: &str, after: &str) -> Result<Self> {
        plan.check_names_differ()?;
        let columns = plan.columns.iter().enumerate().map(|(at, column)| {
            let mut key = if at == 0 { Vec::new() } else { vec![b','] };
            write_string(&column.name, &mut key);
            key.push(b':');
            (column.clone(), key)
        });
        let layout = Layout {
            opening: format!("{before}{{").into(),
            columns: columns.collect(),
            closing: format!("}}{after}").into(),
            zone: plan.zone,
            date_format: plan.writer.date_format.clone(),
        };
        Ok(Self { layout: Arc::new(layout), formatted: String::new() })
    }
}

impl Encoder for JsonEncoder {
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
        let layout = &*self.layout;
        out.extend_from_slice(&layout.opening);
        for (column, key) in &layout.columns {
            out.extend_from_slice(key);
            match row[column.position] {
                Value::Null => out.extend_from_slice(b"null"),
                Value::Text(text) => write_string(text, out),
                Value::Bytes(bytes) => write_string(column.as_text(bytes)?, out),
                Value::Decimal(number) => write_number(number, out),
                Value::Double(text) => match Decimal::parse(text) {
                    Some(number) => write_number(number, out),
                    // JSON has no number for NaN and the infinities.
                    None => write_string(text, out),
                },
                Value::Date(date) if let Some(pattern) = &layout.date_format => {
                    format_date(date, pattern, layout.zone, &mut self.formatted);
                    write_string(&self.formatted, out);
                }
                Value::Date(date) => {
                    out.push(b'"');
                    date.write_text(layout.zone, out);
                    out.push(b'"');
                }
                bare @ (Value::Long(_) | Value::Boolean(_)) => bare.write_text(layout.zone, out),
            }
        }
        out.extend_from_slice(&layout.closing);
        Ok(())
    }
}

/// JSON has no `+7`, `007`, `.5` or `7.`.
fn write_number(number: Decimal<'_>, out: &mut Vec<u8>) {
    if number.is_negative() {
        out.push(b'-');
    }
    let integer = number.integer();
    out.extend_from_slice(integer.iter().position(|&digit| digit != b'0').map_or(b"0", |first| &integer[first..]));
    if !number.fraction().is_empty() {
        out.push(b'.');
        out.extend_from_slice(number.fraction());
    }
    if number.exponent() != 0 {
        let text = number.text();
        out.extend_from_slice(&text.as_bytes()[text.find(['e', 'E']).unwrap_or(text.len())..]);
    }
}

fn write_string(text: &str, out: &mut Vec<u8>) {
    const HEX: &[u8; 16] = b"0123456789abcdef";
    out.push(b'"');
    let mut rest = text.as_bytes();
    while let Some(at) = rest.iter().position(|&byte| matches!(byte, b'"' | b'\\' | ..0x20)) {
        out.extend_from_slice(&rest[..at]);
        match rest[at] {
            byte @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', byte]),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            byte => out.extend_from_slice(&[b'\\', b'u', b'0', b'0', b'0' + byte / 16, HEX[usize::from(byte % 16)]]),
        }
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
    out.push(b'"');
}
