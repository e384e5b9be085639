//! Finding many duplicate keys at once.
//!
//! An `INSERT` stops at its first duplicate and does not say which row it was. So the table is asked which of the rows'
//! keys it has. A key that it spells in another way, as a collation allows, is missed here and refused by the `INSERT`.

use std::collections::HashSet;

use longshore_db::mysql::MysqlSession;
use longshore_db::{Fault, Kind, Row, Session};

use super::wire::{fields, write_literal};
use crate::table::bulk::Verdict;
use crate::table::plan::Plan;

/// With longer lists the servers stop using the index.
pub const KEYS_PER_QUERY: usize = 500;

pub async fn check(session: &mut MysqlSession, plan: &Plan, rows: &[&[u8]]) -> Result<Vec<Verdict>, Fault> {
    let mut verdicts = vec![Verdict::Unknown; rows.len()];
    // Only these come back spelled as they were sent.
    let is_plain = |&slot: &usize| {
        matches!(
            plan.slots[slot].column.kind,
            Kind::Integer { .. } | Kind::Text(_) | Kind::Date | Kind::Timestamp { .. }
        )
    };
    let indexes: Vec<Vec<usize>> = plan.checkable_keys().filter(|slots| slots.iter().all(is_plain)).collect();
    for slots in indexes {
        let keys: Vec<Vec<&[u8]>> =
            rows.iter().map(|row| slots.iter().filter_map(|&slot| fields(row).nth(slot)).collect()).collect();
        let found = look_up(session, plan, &slots, &keys).await?;
        let present: HashSet<Vec<&[u8]>> =
            found.iter().map(|row| (0..slots.len()).map(|at| row.text(at).as_bytes()).collect()).collect();
        let refusal = Verdict::duplicate(plan, &slots);
        let mut seen = HashSet::with_capacity(rows.len());
        for (key, verdict) in keys.iter().zip(&mut verdicts) {
            if !can_look_up(key) {
                continue;
            } else if present.contains(key) {
                *verdict = refusal.clone();
            } else if !seen.insert(key) && matches!(verdict, Verdict::Unknown) {
                *verdict = Verdict::Repeat;
            }
        }
    }
    Ok(verdicts)
}

/// A null collides with nothing, and a field with an escape is not spelled as its value is.
fn can_look_up(key: &[&[u8]]) -> bool {
    key.iter().all(|field| !field.contains(&b'\\'))
}

async fn look_up(
    session: &mut MysqlSession,
    plan: &Plan,
    slots: &[usize],
    keys: &[Vec<&[u8]>],
) -> Result<Vec<Row>, Fault> {
    let columns = plan.quoted_slots(slots);
    let mut found = Vec::new();
    for keys in keys.chunks(KEYS_PER_QUERY) {
        let sql = select_by_keys(plan, &columns, slots, keys);
        if sql.len() >= session.max_bytes {
            continue;
        }
        match session.query(&sql).await {
            Ok(rows) => found.extend(rows),
            Err(fault) if fault.is_unanswered() => return Err(fault),
            // Such as an account that may not read, or a key that the column's character set lacks. The query locks
            // nothing, so no failure of it ends the transaction.
            Err(_) => break,
        }
    }
    Ok(found)
}

/// A query for the rows that have one of these keys in these slots.
pub fn select_by_keys(plan: &Plan, columns: &str, slots: &[usize], keys: &[Vec<&[u8]>]) -> String {
    let head = format!("SELECT {columns} FROM {} WHERE ({}) IN (", plan.quoted_table(), plan.quoted_slots(slots));
    let mut sql = head.into_bytes();
    for key in keys {
        sql.push(b'(');
        for (&slot, field) in slots.iter().zip(key) {
            write_literal(&plan.slots[slot].column, field, &mut sql);
            sql.push(b',');
        }
        sql.pop();
        sql.extend_from_slice(b"),");
    }
    sql.pop();
    sql.push(b')');
    String::from_utf8_lossy(&sql).into_owned()
}
