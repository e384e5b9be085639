//! The present values of the `NOT NULL` columns that an upsert does not load.
//!
//! The server checks a row before it looks for its key, so the `INSERT` must hand those values back. They are fetched
//! for many rows at once. A subquery for each row is slow, and thousands in one statement hang MySQL, so that is only
//! for the rows that the fetch did not find: new ones, and those whose key the table spells in another way.

use std::collections::HashMap;

use longshore_db::mysql::MysqlSession;
use longshore_db::{Column, Fault, Kind, Session};

use super::duplicates::select_by_keys;
use super::wire::{fields, write_literal};
use crate::table::plan::Plan;
use crate::typing::{Cell, write_tabbed};

/// A longer value stays on the server.
const MAX_FETCHED_BYTES: usize = 4096;

/// For each row that is found, its kept values as SQL, each followed by a comma.
pub async fn fetch(session: &mut MysqlSession, plan: &Plan, rows: &[&[u8]]) -> Result<Vec<Option<String>>, Fault> {
    let keys: Vec<Vec<&[u8]>> =
        rows.iter().map(|row| plan.keys.iter().filter_map(|&slot| fields(row).nth(slot)).collect()).collect();
    let name = |column: &Column| plan.dialect.identifier(&column.name);
    let literals: String = plan.kept().map(|column| as_literal(column, &name(column)) + ", ',', ").collect();
    let are_short: String =
        plan.kept().map(|column| format!(" AND LENGTH({}) <= {MAX_FETCHED_BYTES}", name(column))).collect();
    let columns = format!("{}, CONCAT({literals}'')", plan.quoted_keys());
    // The lock makes it read the rows as they are now, and keeps them so.
    let query = format!("{}{are_short} FOR UPDATE", select_by_keys(plan, &columns, &plan.keys, &keys));
    if query.len() >= session.max_bytes {
        return Ok(vec![None; rows.len()]);
    }
    let found = session.query(&query).await?;
    let present: HashMap<Vec<u8>, &str> = found
        .iter()
        .filter_map(|row| {
            let mut encoded = Vec::new();
            (0..plan.keys.len()).for_each(|at| write_tabbed(Cell::Text(row.text(at).as_bytes()), &mut encoded));
            Some((comparable(plan, fields(&encoded)), row.get(plan.keys.len())?))
        })
        .collect();
    Ok(keys.into_iter().map(|key| present.get(&comparable(plan, key)).map(|&values| values.to_owned())).collect())
}

/// Appends a query for each kept value of this row, each followed by a comma.
pub fn write_subqueries(plan: &Plan, row: &[u8], sql: &mut Vec<u8>) {
    let value = |slot: usize| {
        let mut value = Vec::new();
        write_literal(&plan.slots[slot].column, fields(row).nth(slot).unwrap_or_default(), &mut value);
        String::from_utf8_lossy(&value).into_owned()
    };
    // An INSERT may read its own table only through a derived one that can't be merged away.
    for query in plan.kept_values(value) {
        sql.extend_from_slice(format!("(SELECT * FROM ({query} LIMIT 1) kept),").as_bytes());
    }
}

/// An expression that gives the column's value as SQL.
fn as_literal(column: &Column, name: &str) -> String {
    let is_binary = matches!(column.kind, Kind::Bytes(_))
        || ["bit", "vector"].contains(&column.base_type.as_str())
        || ["geom", "point", "linestring", "polygon"].iter().any(|shape| column.base_type.contains(shape));
    if is_binary {
        format!("'X''', HEX(CAST({name} AS BINARY)), ''''")
    } else {
        format!("QUOTE(CONVERT({name} USING utf8mb4))")
    }
}

/// Joins a key's fields, without the zeros with which the server fills up decimals.
fn comparable<'a>(plan: &Plan, key: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut joined = Vec::new();
    for (&slot, field) in plan.keys.iter().zip(key) {
        joined.extend_from_slice(field);
        let kind = plan.slots[slot].column.kind;
        if matches!(kind, Kind::Decimal { .. } | Kind::Timestamp { .. } | Kind::Time { .. }) && field.contains(&b'.') {
            while joined.pop_if(|byte| *byte == b'0').is_some() {}
            joined.pop_if(|byte| *byte == b'.');
        }
        joined.push(b'\t');
    }
    joined
}
