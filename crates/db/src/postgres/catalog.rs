//! What PostgreSQL's catalog says of a table.

use super::types::{self, Declared};
use super::{DIALECT, literal};
use crate::database::{Row, Session};
use crate::fault::Fault;
use crate::shape::{Column, Table, TableName, unique_keys};

pub const ALL_COLUMNS: &str = "
    SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE nspname || '.' END || relname,
           attname, format_type(atttypid, atttypmod), NOT attnotnull
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid
    WHERE relkind IN ('r', 'p', 'f') AND NOT relispartition AND nspname !~ '^pg_|^information_schema$'
      AND relname NOT IN ('longshore_receipts', 'longshore_files') AND attnum > 0 AND NOT attisdropped
      AND has_any_column_privilege(c.oid, 'INSERT')
    ORDER BY 1, attnum";

/// The base type of a composite type, a user's range, or an array of those or of ranges. The server reads what is
/// inside by itself.
pub const NESTED: &str = "nested";

/// The table `c`, and its partitions and children at any depth.
const FAMILY: &str = "WITH RECURSIVE family (member) AS (
    SELECT c.oid UNION SELECT inhrelid FROM pg_inherits, family WHERE inhparent = member) SELECT member FROM family";

pub async fn describe(session: &mut dyn Session, name: &TableName, version: u32) -> Result<Option<Table>, Fault> {
    let table = object_id(name);
    let facts = session.query(&facts_query(&table)).await?;
    let Some(facts) = facts.first() else { return Ok(None) };
    let has_triggers = facts.flag(0);
    let has_rules = facts.flag(1);
    let has_policies = facts.flag(2);
    let can_select = facts.flag(3);
    let columns = session.query(&columns_query(&table, version)).await?;
    let (generated, columns): (Vec<Row>, Vec<Row>) = columns.into_iter().partition(|row| row.flag(7));
    let keys = if facts.flag(5) { session.query(&keys_query(&table, version)).await? } else { Vec::new() };
    let unique_keys = unique_keys(&keys);
    let has_protected_rows = has_policies && !session.query(&protected_rows_query(&table)).await?.is_empty();
    let money = facts.text(6);
    Ok(Some(Table {
        columns: columns.iter().map(|row| column(row, money, has_triggers || has_rules)).collect(),
        generated: generated.iter().map(|row| row.text(0).to_owned()).collect(),
        has_other_keys: facts.number::<usize>(7).is_some_and(|count| count > unique_keys.len()) || has_rules,
        unique_keys,
        has_triggers,
        needs_insert: has_rules || has_policies,
        is_searchable: facts.flag(4) && can_select,
        uses_zone: facts.flag(8) || has_rules || has_policies || columns.iter().any(default_uses_zone),
        may_keep_rows: (facts.flag(9) || has_rules || has_policies) && can_select,
        has_protected_rows,
        resolves_conflicts: false,
    }))
}

fn object_id(name: &TableName) -> String {
    format!("to_regclass({})", literal(&DIALECT.table(name)))
}

/// Bits 2 and 64 of `tgtype` mark BEFORE and INSTEAD OF triggers, and bit 8 those of `DELETE`.
fn facts_query(table: &str) -> String {
    format!(
        "SELECT EXISTS (SELECT FROM pg_trigger WHERE tgtype & 66 <> 0 AND tgrelid = ANY (members)),
                relhasrules, row_security_active(c.oid), has_table_privilege(c.oid, 'SELECT'),
                relkind = 'p' OR NOT relhassubclass, relhasindex, 1::money::text,
                (SELECT count(*) FROM pg_index WHERE indrelid = ANY (members) AND (indisunique OR indisexclusion)
                 AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid AND indrelid <> c.oid)),
                EXISTS (SELECT FROM pg_trigger WHERE NOT tgisinternal AND tgrelid = ANY (members))
                OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c'
                           AND pg_get_constraintdef(oid) ~ 'now\\(|CURRENT_|LOCALTIME|with time zone'),
                EXISTS (SELECT FROM pg_trigger WHERE tgtype & 66 <> 0 AND tgtype & 8 <> 0 AND tgrelid = ANY (members))
         FROM pg_class c, LATERAL (SELECT ARRAY({FAMILY}) AS members) related
         WHERE c.oid = {table} AND relkind IN ('r', 'p', 'f', 'v')"
    )
}

/// Gives a row unless the account's policies plainly let it delete whatever they let it insert.
fn protected_rows_query(table: &str) -> String {
    format!(
        "WITH p AS (
           SELECT polpermissive AS permits, polcmd IN ('*', 'd') AS deletes, polcmd IN ('*', 'a') AS inserts,
                  pg_get_expr(polqual, polrelid) AS old_rows,
                  pg_get_expr(COALESCE(polwithcheck, polqual), polrelid) AS new_rows
           FROM pg_policy WHERE polrelid = {table}
             AND EXISTS (SELECT FROM unnest(polroles) r WHERE CASE WHEN r = 0 THEN true ELSE pg_has_role(r, 'USAGE') END))
         SELECT 1 WHERE NOT EXISTS (SELECT FROM p WHERE permits AND deletes AND old_rows IS NOT NULL)
           OR EXISTS (SELECT FROM p i WHERE permits AND inserts AND NOT EXISTS (
                        SELECT FROM p d WHERE d.permits AND d.deletes AND d.old_rows IN ('true', i.new_rows)))
           OR EXISTS (SELECT FROM p WHERE NOT permits AND deletes AND NOT (inserts AND old_rows = new_rows))"
    )
}

/// A delete also reaches the table's partitions and children, and the tables under a view that has no triggers.
pub fn cascading_children(name: &TableName) -> String {
    format!(
        "WITH RECURSIVE links (above, below) AS (
           SELECT inhparent, inhrelid FROM pg_inherits UNION ALL
           SELECT ev_class, refobjid FROM pg_rewrite r JOIN pg_class v ON v.oid = ev_class
           JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid AND refclassid = 'pg_class'::regclass
           WHERE relkind = 'v' AND NOT relhastriggers AND ev_class >= 16384),
         emptied (member) AS (SELECT {}::oid UNION SELECT below FROM links, emptied WHERE above = member)
         SELECT DISTINCT conrelid::regclass::text FROM pg_constraint
         WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd') AND confrelid IN (SELECT member FROM emptied)
           AND conrelid NOT IN (SELECT member FROM emptied) ORDER BY 1",
        object_id(name)
    )
}

/// Follows each domain down to the type that it stands on, and an array of domains to an array of that type.
fn columns_query(table: &str, version: u32) -> String {
    let is_generated = if version >= 120_000 { "attgenerated <> ''" } else { "false" };
    format!(
        "WITH RECURSIVE c (place, name, declared, type, modifier, not_null, identity, computed, fallback) AS (
           SELECT attnum, attname, format_type(atttypid, atttypmod), atttypid, atttypmod, attnotnull,
                  attidentity, {is_generated},
                  (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum)
                  COLLATE \"default\"
           FROM pg_attribute WHERE attrelid = {table} AND attnum > 0 AND NOT attisdropped
           UNION ALL
           SELECT place, name, declared, COALESCE(b.typarray, t.typbasetype), COALESCE(e.typtypmod, t.typtypmod),
                  not_null OR t.typnotnull, identity, computed, COALESCE(fallback, t.typdefault COLLATE \"default\")
           FROM c JOIN pg_type t ON t.oid = type
             LEFT JOIN pg_type e ON e.oid = t.typelem AND t.typtype <> 'd'
             LEFT JOIN pg_type b ON b.oid = e.typbasetype
           WHERE t.typtype = 'd' OR b.typarray <> 0)
         SELECT name, declared,
                CASE WHEN typtype = 'e' THEN 'anyenum'
                     WHEN t.oid >= 16384 AND typtype IN ('c', 'r', 'm') OR typcategory = 'A' AND EXISTS (
                       SELECT FROM pg_type e WHERE e.oid = t.typelem AND e.typtype IN ('c', 'r', 'm', 'd'))
                       THEN '{NESTED}'
                     WHEN t.oid < 16384 THEN typname::text END,
                format_type(type, modifier), typcategory = 'S', not_null, identity, computed, fallback
         FROM c JOIN pg_type t ON t.oid = type
         WHERE typtype <> 'd' AND NOT EXISTS (
           SELECT FROM pg_type e JOIN pg_type b ON b.oid = e.typbasetype WHERE e.oid = t.typelem AND b.typarray <> 0)
         ORDER BY place"
    )
}

fn keys_query(table: &str, version: u32) -> String {
    let key_count = if version >= 110_000 { "indnkeyatts" } else { "indnatts" };
    format!(
        "SELECT indexrelid, attname FROM pg_index
         JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:{key_count} - 1])
         WHERE indrelid = {table} AND indisunique AND indimmediate AND indisvalid
           AND indpred IS NULL AND indexprs IS NULL
         ORDER BY indexrelid, attnum"
    )
}

/// `money` is how the server prints an amount of 1.
fn column(row: &Row, money: &str, may_be_filled: bool) -> Column {
    let declared = Declared { base_type: row.text(2), spelled: row.text(3), is_text: row.flag(4), money };
    let identity = row.text(6);
    Column {
        takes_null: !row.flag(5),
        is_required: row.flag(5) && identity.is_empty() && row.get(8).is_none(),
        may_be_filled,
        is_fixed: identity == "a",
        elements: types::elements(declared),
        ..Column::new(row.text(0), row.text(1), row.text(2).to_owned(), types::kind(declared))
    }
}

/// A false positive costs only one more login.
fn default_uses_zone(row: &Row) -> bool {
    let default = row.text(8);
    let is_instant = row.text(2) == "timestamptz" && ["now()", "CURRENT_TIMESTAMP"].contains(&default);
    let is_computed = ["(", "CURRENT_", "LOCALTIME"].iter().any(|sign| default.contains(sign));
    is_computed && !is_instant && !default.starts_with("nextval(") && row.text(2) != "uuid"
}
