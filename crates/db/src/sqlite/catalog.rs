//! What SQLite's schema says of a table.

use super::literal;
use crate::database::{Row, Session};
use crate::fault::Fault;
use crate::shape::{Column, Kind, Length, Table, TableName, unique_keys};
use crate::statements::{Syntax, statements};

pub const ALL_COLUMNS: &str = r#"
    SELECT t.name, c.name, c.type, NOT c."notnull" FROM sqlite_schema t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND t.name NOT IN ('longshore_receipts', 'longshore_files')
    ORDER BY t.name, c.cid"#;

pub async fn describe(session: &mut dyn Session, name: &TableName) -> Result<Option<Table>, Fault> {
    if name.schema.as_ref().is_some_and(|schema| !schema.eq_ignore_ascii_case("main")) {
        return Ok(None);
    }
    let table = literal(&name.name);
    let columns = format!(
        r#"SELECT name, type, "notnull", dflt_value, pk, hidden > 1 FROM pragma_table_xinfo({table}) WHERE hidden <> 1"#
    );
    let (generated, columns): (Vec<Row>, Vec<Row>) =
        session.query(&columns).await?.into_iter().partition(|row| row.flag(5));
    if columns.is_empty() {
        return Ok(None);
    }
    // A primary key that is the row id has no index to list.
    let keys = format!(
        r#"SELECT '', name FROM pragma_table_info({table}) WHERE pk > 0 UNION ALL
           SELECT i.name, c.name FROM pragma_index_list({table}) i, pragma_index_info(i.name) c
           WHERE i."unique" AND NOT i.partial AND i.origin <> 'pk' ORDER BY 1"#
    );
    let definitions = format!("SELECT type, sql FROM sqlite_schema WHERE tbl_name = {table} COLLATE NOCASE");
    let definitions = session.query(&definitions).await?;
    let has_triggers = definitions.iter().any(|row| row.text(0) == "trigger");
    let resolves_conflicts = definitions.iter().any(|row| row.text(0) == "table" && resolves_conflicts(row.text(1)));
    Ok(Some(Table {
        columns: columns.iter().map(|row| column(row, has_triggers && !resolves_conflicts)).collect(),
        generated: generated.iter().map(|row| row.text(0).to_owned()).collect(),
        unique_keys: unique_keys(&session.query(&keys).await?),
        has_triggers,
        may_keep_rows: has_triggers,
        resolves_conflicts,
        ..Table::default()
    }))
}

pub fn cascading_children(name: &TableName) -> String {
    let table = literal(&name.name);
    format!(
        r#"SELECT DISTINCT t.name FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
           WHERE t.type = 'table' AND k."table" = {table} COLLATE NOCASE AND t.name <> {table} COLLATE NOCASE
             AND k.on_delete NOT IN ('NO ACTION', 'RESTRICT') ORDER BY 1"#
    )
}

fn resolves_conflicts(definition: &str) -> bool {
    let is_lenient = |words: &[String]| words[0] == "CONFLICT" && ["IGNORE", "REPLACE"].contains(&words[1].as_str());
    statements(definition, Syntax::Sqlite).concat().windows(2).any(is_lenient)
}

fn column(row: &Row, may_be_filled: bool) -> Column {
    let base_type = row.text(1).to_ascii_uppercase();
    let is_row_id = base_type == "INTEGER" && row.flag(4);
    let kind = kind(&base_type);
    Column {
        takes_null: !row.flag(2),
        is_required: row.flag(2) && row.get(3).is_none() && !is_row_id,
        may_be_filled,
        ..Column::new(row.text(0), row.text(1), base_type, kind)
    }
}

/// Follows SQLite's rules of affinity, in their order. It enforces no declared length or scale.
fn kind(declared: &str) -> Kind {
    let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
    match declared {
        "" | "ANY" => Kind::Any,
        _ if has(&["INT"]) => Kind::signed(64),
        _ if has(&["CHAR", "CLOB", "TEXT"]) => Kind::Text(Length::Unlimited),
        _ if has(&["BLOB"]) => Kind::Bytes(Length::Unlimited),
        _ if has(&["REAL", "FLOA", "DOUB"]) => Kind::Float { single: false, decimals: None },
        _ if has(&["BOOL"]) => Kind::Boolean,
        _ if has(&["DATE", "TIMESTAMP"]) => Kind::DateText,
        _ if has(&["NUM", "DEC", "MONEY"]) => Kind::Number,
        _ => Kind::Other,
    }
}
