//! The encoder of every table: values are fitted to their columns, then spelled as the database takes them.

use std::io::Write;
use std::sync::Arc;

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use chrono_tz::Tz;
use longshore_records::{DateValue, Decimal, Encoder, Refusal, Value};

use super::cell::{Cell, Misfit, Scratch, fit, fit_usual};
use super::elements;
use super::plan::{Plan, Slot};
use super::shape::Column;

/// How one database's bulk path spells rows.
pub trait Wire: Send + 'static {
    /// Whether a boolean that goes to a text column is `1` or `0`.
    const BOOLEANS_ARE_DIGITS: bool = false;

    fn open_row(&self, _out: &mut Vec<u8>) {}

    fn cell(&self, slot: usize, column: &Column, cell: Cell<'_>, out: &mut Vec<u8>) -> Result<(), Misfit>;

    fn close_row(&self, _out: &mut Vec<u8>) {}
}

pub fn encoder(plan: Arc<Plan>, wire: impl Wire) -> Box<dyn Encoder> {
    Box::new(RowEncoder { plan, wire, scratch: Scratch::default() })
}

struct RowEncoder<W> {
    plan: Arc<Plan>,
    wire: W,
    scratch: Scratch,
}

impl<W: Wire> Encoder for RowEncoder<W> {
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
        let Self { plan, wire, scratch } = self;
        wire.open_row(out);
        for (index, slot) in plan.slots.iter().enumerate() {
            let value = &row[slot.position];
            let written = match fit_usual(value, &slot.column.kind) {
                Some(cell) => wire.cell(index, &slot.column, cell, out),
                None => write_converted(wire, plan, index, *value, scratch, out),
            };
            written.map_err(|misfit| refusal(misfit, *value, slot, plan))?;
        }
        wire.close_row(out);
        Ok(())
    }
}

/// Kept out of line, so that the loop over a row's usual values stays small.
#[inline(never)]
fn write_converted<W: Wire>(
    wire: &W,
    plan: &Plan,
    index: usize,
    value: Value<'_>,
    scratch: &mut Scratch,
    out: &mut Vec<u8>,
) -> Result<(), Misfit> {
    let Slot { column, field, .. } = &plan.slots[index];
    let value = match value {
        Value::Boolean(flag) if W::BOOLEANS_ARE_DIGITS => Value::Long(flag.into()),
        value => value,
    };
    if let Some(elements) = column.elements
        && let Value::Text(text) = value
        && !value.is_blank()
    {
        return wire.cell(index, column, Cell::Text(&elements::rewrite(text.trim(), elements, plan, scratch)?), out);
    }
    match fit(value, column.kind, &field.notation, plan, scratch)? {
        Cell::Null if !column.takes_null && !column.may_be_filled => Err(Misfit::Is("is not allowed in")),
        cell => wire.cell(index, column, cell, out),
    }
}

#[cold]
fn refusal(misfit: Misfit, value: Value<'_>, slot: &Slot, plan: &Plan) -> Refusal {
    const SHOWN: usize = 40;
    let mut text = Vec::new();
    value.write_text(plan.zone, &mut text);
    let text = String::from_utf8_lossy(&text);
    let shown: String = text.chars().take(SHOWN).map(|letter| if letter.is_control() { '�' } else { letter }).collect();
    let value = match value {
        Value::Null => "null".to_owned(),
        _ if text.is_empty() => "an empty field, which is null,".to_owned(),
        _ => format!("`{shown}{}`", if text.chars().nth(SHOWN).is_some() { "…" } else { "" }),
    };
    let column = format!("the column `{}` ({}) of the table {}", slot.column.name, slot.column.sql_type, plan.name);
    let reason = match misfit {
        Misfit::Unreadable(reason) => format!("for {column}, {reason}"),
        Misfit::OutOfRange => format!("{value} is out of range for {column}"),
        Misfit::WouldLose(part) => format!("{value} would lose {part} in {column}; `writer.allowRounding` allows that"),
        Misfit::Is(fault) => format!("{value} {fault} {column}"),
    };
    Refusal::new(&slot.field.name, reason)
}

/// Appends one field of the tab-separated text that PostgreSQL's `COPY` and MySQL's `LOAD DATA` both read. An instant
/// is written with no offset.
#[inline]
pub fn write_tabbed(cell: Cell<'_>, out: &mut Vec<u8>) {
    match cell {
        Cell::Null => out.extend_from_slice(b"\\N"),
        Cell::Integer(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        Cell::Float(number) => drop(write!(out, "{number:e}")),
        Cell::Decimal(number) => write_decimal(number, out),
        Cell::Boolean(flag) => out.push(b'0' + u8::from(flag)),
        Cell::Date(date) => write_date(date, None, out),
        Cell::Timestamp(time) | Cell::Instant(time) => write_timestamp(time, out),
        Cell::Text(text) | Cell::Bytes(text) => write_escaped(text, out),
    }
    out.push(b'\t');
}

/// Turns the tab after a row's last field into its line end.
#[inline]
pub fn close_tabbed_row(out: &mut Vec<u8>) {
    out.pop();
    out.push(b'\n');
}

fn write_decimal(number: Decimal<'_>, out: &mut Vec<u8>) {
    // Zero may come with any exponent at all, and servers refuse large ones.
    let is_odd_zero = number.exponent() != 0 && number.powers().is_none();
    out.extend_from_slice(if is_odd_zero { b"0" } else { number.text().as_bytes() });
}

fn write_timestamp(time: NaiveDateTime, out: &mut Vec<u8>) {
    write_date(time.date(), Some(time.time()), out);
}

fn write_date(date: NaiveDate, time: Option<NaiveTime>, out: &mut Vec<u8>) {
    let fraction_digits = if time.is_some_and(|time| time.nanosecond() != 0) { 6 } else { 0 };
    DateValue { date, time, fraction_digits, offset: None }.write_text(Tz::UTC, out);
}

#[inline]
fn write_escaped(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = text.iter().position(|byte| matches!(byte, b'\\' | b'\t' | b'\n' | b'\r' | 0)) {
        let letter = match text[at] {
            b'\t' => b't',
            b'\n' => b'n',
            b'\r' => b'r',
            0 => b'0',
            backslash => backslash,
        };
        out.extend_from_slice(&text[..at]);
        out.extend_from_slice(&[b'\\', letter]);
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
}
