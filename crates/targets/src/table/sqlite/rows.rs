//! Rows on their way to SQLite: typed values behind a tag, ready to bind to one prepared statement.

use longshore_db::sqlite::fault;
use longshore_db::{Column, Fault, FaultKind, Kind};
use longshore_model::ErrorCode;
use longshore_records::{Batch, Decimal};
use rusqlite::Connection;
use rusqlite::types::{ToSqlOutput, ValueRef};

use crate::table::encoder::Wire;
use crate::table::plan::Plan;
use crate::typing::{Cell, Misfit};

const NULL: u8 = 0;
const INTEGER: u8 = 1;
const REAL: u8 = 2;
const TEXT: u8 = 3;
const BLOB: u8 = 4;

/// Each value is a tag and eight bytes: the number, or the length of the text that follows.
pub struct Tagged;

impl Wire for Tagged {
    const BOOLEANS_ARE_DIGITS: bool = true;

    #[inline(always)]
    fn cell(&self, _: usize, column: &Column, cell: Cell<'_>, out: &mut Vec<u8>) -> Result<(), Misfit> {
        let (tag, word, rest): (u8, u64, &[u8]) = match cell {
            Cell::Null => (NULL, 0, &[]),
            Cell::Integer(number) => (INTEGER, number as u64, &[]),
            Cell::Boolean(flag) => (INTEGER, flag.into(), &[]),
            Cell::Float(number) if number.is_nan() => return Err(Misfit::Is("would become null in")),
            Cell::Float(number) => (REAL, number.to_bits(), &[]),
            Cell::Text(text) if would_change(column, text) => return Err(Misfit::Is("would become a number in")),
            Cell::Text(text) => (TEXT, text.len() as u64, text),
            Cell::Bytes(bytes) => (BLOB, bytes.len() as u64, bytes),
            Cell::Decimal(_) | Cell::Date(_) | Cell::Timestamp(_) | Cell::Instant(_) => {
                unreachable!("no SQLite column is of a kind that gives {cell:?}")
            }
        };
        out.push(tag);
        out.extend_from_slice(&word.to_le_bytes());
        out.extend_from_slice(rest);
        Ok(())
    }
}

/// A column of a type that SQLite doesn't know, such as `STRING`, turns `007` into 7.
#[inline]
fn would_change(column: &Column, text: &[u8]) -> bool {
    let changes = |text: &str| {
        let is_plain_integer = || text.parse().is_ok_and(|number: i64| itoa::Buffer::new().format(number) == text);
        Decimal::parse(text.trim()).is_some() && !is_plain_integer()
    };
    matches!(column.kind, Kind::Other) && str::from_utf8(text).is_ok_and(changes)
}

fn values(mut row: &[u8]) -> impl Iterator<Item = ValueRef<'_>> {
    std::iter::from_fn(move || {
        let tag = *row.split_off_first()?;
        let word = u64::from_le_bytes(row.split_off(..8)?.try_into().ok()?);
        Some(match tag {
            INTEGER => ValueRef::Integer(word as i64),
            REAL => ValueRef::Real(f64::from_bits(word)),
            TEXT => ValueRef::Text(row.split_off(..word as usize)?),
            BLOB => ValueRef::Blob(row.split_off(..word as usize)?),
            _ => ValueRef::Null,
        })
    })
}

pub struct Inserter {
    statement: String,
    has_triggers: bool,
    /// Whether a row that changed nothing has met a key that is taken.
    counts_changes: bool,
}

impl Inserter {
    pub fn new(plan: &Plan) -> Self {
        let parameter = |slot: usize| format!("?{}", slot + 1);
        let kept = plan.kept_values(parameter).into_iter().map(|query| format!("({query})"));
        let values: Vec<String> = (0..plan.slots.len()).map(parameter).chain(kept).collect();
        // A table may say ON CONFLICT IGNORE or REPLACE, which would lose rows unaccounted. But what is said here
        // would also overrule the statements of its triggers.
        let has_triggers = plan.table.has_triggers;
        let verb = if has_triggers { "INSERT" } else { "INSERT OR ABORT" };
        let counts_changes = has_triggers && plan.table.resolves_conflicts;
        let on_conflict = if counts_changes { overruling_clause(plan) } else { plan.on_conflict() };
        let statement = format!("{verb} INTO {} VALUES ({}) {on_conflict}", plan.insert_target(), values.join(", "));
        Self { statement, has_triggers, counts_changes }
    }

    /// Returns the rows that were refused.
    pub fn insert(&self, connection: &Connection, batch: &Batch) -> Result<Vec<(usize, Fault)>, Fault> {
        let mut statement = connection.prepare_cached(&self.statement).map_err(fault)?;
        // A trigger's RAISE(FAIL) keeps what the statement has done so far.
        let guard = |sql| if self.has_triggers { connection.execute_batch(sql).map_err(fault) } else { Ok(()) };
        let mut refused = Vec::new();
        for row in 0..batch.len() {
            for (index, value) in values(batch.row(row)).enumerate() {
                statement.raw_bind_parameter(index + 1, ToSqlOutput::Borrowed(value)).map_err(fault)?;
            }
            guard("SAVEPOINT longshore_row")?;
            match statement.raw_execute().map_err(fault) {
                Ok(0) if self.counts_changes => {
                    guard("ROLLBACK TO longshore_row")?;
                    refused.push((row, Fault::new(FaultKind::Duplicate, "a key is taken, or a trigger skipped it")));
                }
                Ok(_) => {}
                Err(fault) if !fault.blames_rows() => return Err(fault),
                Err(fault) if connection.is_autocommit() => {
                    let line = batch.line(row);
                    let file = &batch.file;
                    let message = format!("line {line} of {file} rolled the transaction back: {}", fault.message);
                    return Err(Fault::new(ErrorCode::Target, message));
                }
                Err(fault) => {
                    guard("ROLLBACK TO longshore_row")?;
                    refused.push((row, fault));
                }
            }
            guard("RELEASE longshore_row")?;
        }
        Ok(refused)
    }
}

/// Takes the place of the table's own `ON CONFLICT` in its unique indexes, and leaves its triggers' statements alone.
/// A row that an upsert accepts always counts as a change.
fn overruling_clause(plan: &Plan) -> String {
    let upsert = match plan.keys.first().map(|&slot| plan.quoted_column(slot)) {
        Some(key) if plan.updated_columns().next().is_none() => {
            format!("ON CONFLICT ({}) DO UPDATE SET {key} = {key}", plan.quoted_keys())
        }
        _ => plan.on_conflict(),
    };
    format!("{upsert} ON CONFLICT DO NOTHING")
}
