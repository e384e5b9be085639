//! The encoder of every table: values are fitted to their columns, then spelled as the database takes them.

use std::sync::Arc;

use longshore_db::Column;
use longshore_records::{Encoder, Refusal, Value};

use super::plan::{Plan, Slot};
use crate::typing::{Cell, Misfit, Scratch, fit, fit_usual, rewrite_elements};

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
        return wire.cell(
            index,
            column,
            Cell::Text(&rewrite_elements(text.trim(), elements, &plan.rules, scratch)?),
            out,
        );
    }
    match fit(value, column.kind, &field.notation, &plan.rules, scratch)? {
        Cell::Null if !column.takes_null && !column.may_be_filled => Err(Misfit::Is("is not allowed in")),
        cell => wire.cell(index, column, cell, out),
    }
}

#[cold]
fn refusal(misfit: Misfit, value: Value<'_>, slot: &Slot, plan: &Plan) -> Refusal {
    const SHOWN: usize = 40;
    let mut text = Vec::new();
    value.write_text(plan.rules.zone, &mut text);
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
