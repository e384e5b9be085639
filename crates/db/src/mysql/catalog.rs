//! What MySQL's catalog says of a table.

use longshore_model::ErrorCode;

use super::{DIALECT, literal};
use crate::database::{Row, Session};
use crate::fault::{Fault, FaultKind};
use crate::shape::{Clock, Column, Kind, Length, Table, TableName, type_arguments, unique_keys};

pub const ALL_COLUMNS: &str = "
    SELECT table_name, column_name, column_type, is_nullable FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name NOT IN ('longshore_receipts', 'longshore_files')
      AND extra NOT LIKE '%INVISIBLE%'
    ORDER BY CAST(table_name AS BINARY), ordinal_position";

/// Appended to the base type of a column whose character set ends at U+FFFF.
pub const THREE_BYTE: &str = " utf8mb3";

pub async fn describe(session: &mut dyn Session, name: &TableName) -> Result<Option<Table>, Fault> {
    let table = DIALECT.table(name);
    let rows = match session.query(&format!("SHOW FULL COLUMNS FROM {table}")).await {
        Err(fault) if fault.kind == FaultKind::Missing => return Ok(None),
        rows => rows?,
    };
    let schema = schema_of(name);
    let own = literal(&name.name);
    let triggers = format!(
        "SELECT 1 FROM information_schema.triggers WHERE event_object_schema = {schema} AND event_object_table = {own}"
    );
    let facts = format!(
        "SELECT COALESCE(t.engine, 'a view'), e.transactions, EXISTS ({triggers}),
                EXISTS ({triggers} AND action_timing = 'BEFORE' AND event_manipulation = 'INSERT'), table_schema
         FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine
         WHERE table_schema = {schema} AND table_name = {own}"
    );
    let facts = session.query(&facts).await?;
    let Some(facts) = facts.first() else { return Ok(None) };
    if !facts.flag(1) {
        let message =
            format!("it is {}, and `writer.table` needs an engine that can roll back, such as InnoDB", facts.text(0));
        return Err(Fault::new(ErrorCode::InvalidConfig, message));
    }
    let indexes = session.query(&format!("SHOW INDEX FROM {table} WHERE Non_unique = 0")).await?;
    let whole_column = |row: &Row| row.get(4).filter(|_| row.get(7).is_none()).map(str::to_owned);
    let indexes: Vec<Row> =
        indexes.iter().map(|row| Row(vec![Some(row.text(2).to_owned()), whole_column(row)])).collect();
    let is_generated = |row: &&Row| ["VIRTUAL", "STORED", "PERSISTENT"].iter().any(|word| row.text(6).contains(word));
    let (generated, columns): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(is_generated);
    let json_checks = json_checks(session, &table, &columns).await?;
    let mut columns: Vec<Column> = columns.into_iter().map(|row| column(row, &json_checks)).collect();
    // So that a position means the same to the reader, which checks headers and footers against these columns.
    columns.sort_by_key(|column| column.is_invisible);
    let refuses_null = columns.iter().any(|column| !column.takes_null);
    let has_unseen_triggers =
        refuses_null && !facts.flag(2) && !sees_triggers(session, facts.text(4), &name.name).await?;
    for column in &mut columns {
        // These get a value from the server itself if no trigger gives one, so a trigger must be seen.
        let is_invented = column.base_type.starts_with("enum") || column.base_type == "timestamp";
        column.may_be_filled = facts.flag(3) || has_unseen_triggers && !is_invented;
    }
    let unique_keys = unique_keys(&indexes);
    Ok(Some(Table {
        // LOAD DATA LOCAL would make a trigger's statements ignore their errors, and takes digits for a BIT's bytes.
        needs_insert: facts.flag(2) || columns.iter().any(|column| column.base_type == "bit"),
        columns,
        has_other_keys: indexes.iter().any(|row| row.get(1).is_none()),
        unique_keys,
        has_triggers: facts.flag(2),
        generated: generated.iter().map(|row| row.text(0).to_owned()).collect(),
        is_searchable: true,
        ..Table::default()
    }))
}

fn schema_of(name: &TableName) -> String {
    name.schema.as_deref().map_or("DATABASE()".to_owned(), literal)
}

pub fn cascading_children(name: &TableName) -> String {
    let schema = schema_of(name);
    let own = literal(&name.name);
    format!(
        "SELECT DISTINCT table_name FROM information_schema.referential_constraints
         WHERE unique_constraint_schema = {schema} AND referenced_table_name = {own}
           AND delete_rule IN ('CASCADE', 'SET NULL') AND NOT (constraint_schema = {schema} AND table_name = {own})
         ORDER BY 1"
    )
}

/// The catalog hides a table's triggers from an account that lacks the `TRIGGER` privilege on it.
async fn sees_triggers(session: &mut dyn Session, schema: &str, table: &str) -> Result<bool, Fault> {
    let scopes = ["*.*".to_owned(), format!("{schema}.*"), format!("{schema}.{table}")];
    let allows = |row: &Row| {
        let grant = row.text(0).replace(['`', '"', '\\'], "");
        let Some((rights, rest)) = grant.split_once(" ON ") else { return false };
        (rights.contains("TRIGGER") || rights.contains("ALL PRIVILEGES"))
            && scopes.iter().any(|scope| rest.starts_with(&format!("{scope} TO ")))
    };
    Ok(optional(session.query("SHOW GRANTS").await)?.iter().any(allows))
}

/// MariaDB's `json` is a `longtext` with a check, which only the table's definition shows. This gives that definition
/// without its quotes, if a column may be one.
async fn json_checks(session: &mut dyn Session, table: &str, columns: &[&Row]) -> Result<String, Fault> {
    if !columns.iter().any(|row| row.text(1) == "longtext" && row.text(2) == "utf8mb4_bin") {
        return Ok(String::new());
    }
    let rows = optional(session.query(&format!("SHOW CREATE TABLE {table}")).await)?;
    Ok(rows.first().map(|row| row.text(1).replace(['`', '"'], "")).unwrap_or_default())
}

/// No rows, if the account may not ask.
fn optional(outcome: Result<Vec<Row>, Fault>) -> Result<Vec<Row>, Fault> {
    outcome.or_else(|fault| if fault.is_unanswered() { Err(fault) } else { Ok(Vec::new()) })
}

/// From a row of field, type, collation, null, key, default and extra.
fn column(row: &Row, json_checks: &str) -> Column {
    let sql_type = row.text(1);
    let character_set = row.text(2).split('_').next().unwrap_or_default();
    let base_type = sql_type.split(['(', ' ']).next().unwrap_or_default();
    let is_numbered = row.text(6).contains("auto_increment");
    let is_json = sql_type == "longtext" && json_checks.contains(&format!("CHECK (json_valid({}))", row.text(0)));
    let kind = match is_json {
        true => Kind::Other,
        false => kind(base_type, &type_arguments(sql_type), sql_type.contains(" unsigned"), character_set),
    };
    let base_type = base_type.to_owned() + if matches!(character_set, "utf8" | "utf8mb3") { THREE_BYTE } else { "" };
    Column {
        takes_null: row.flag(3) || is_numbered,
        is_required: !row.flag(3) && row.get(5).is_none() && !is_numbered,
        is_invisible: row.text(6).contains("INVISIBLE"),
        ..Column::new(row.text(0), sql_type, base_type, kind)
    }
}

fn kind(base_type: &str, arguments: &[i32], is_unsigned: bool, character_set: &str) -> Kind {
    let integer = |bits: u32| match bits {
        _ if !is_unsigned => Kind::signed(bits),
        64 => Kind::Decimal { whole: 20, decimals: 0 },
        _ => Kind::Integer { min: 0, max: (1 << bits) - 1 },
    };
    let first = arguments.first().copied().unwrap_or(0);
    let bytes = match base_type {
        "tinytext" | "tinyblob" => Length::Bytes(0xff),
        "text" | "blob" => Length::Bytes(0xffff),
        "mediumtext" | "mediumblob" => Length::Bytes(0xff_ffff),
        "binary" => Length::Exactly(first as usize),
        "varbinary" => Length::Bytes(first as usize),
        _ => Length::Unlimited,
    };
    match base_type {
        "tinyint" if first == 1 => {
            Kind::Flag { min: if is_unsigned { 0 } else { -128 }, max: if is_unsigned { 255 } else { 127 } }
        }
        "bit" if first == 1 => Kind::Boolean,
        "bit" => Kind::Integer { min: 0, max: i64::MAX >> (63 - first.min(63)) },
        "tinyint" => integer(8),
        "smallint" => integer(16),
        "mediumint" => integer(24),
        "int" => integer(32),
        "bigint" => integer(64),
        "year" => Kind::Integer { min: 1901, max: 2155 },
        "float" | "double" => Kind::Float { single: base_type == "float", decimals: arguments.get(1).copied() },
        "decimal" => {
            let decimals = arguments.get(1).copied().unwrap_or(0);
            Kind::Decimal { whole: first - decimals, decimals }
        }
        "date" => Kind::Date,
        "datetime" | "timestamp" => Kind::Timestamp { decimals: first, zoned: base_type == "timestamp" },
        "time" => Kind::Time { decimals: first, clock: Clock::Span },
        "json" => Kind::Json { has_doubles: true },
        "char" | "varchar" => Kind::Text(Length::Characters(first as usize)),
        _ if base_type.ends_with("text") => Kind::Text(match bytes {
            // Only the server knows the length in another character set, but each character takes a byte at least.
            Length::Bytes(max) if !character_set.starts_with("utf8") => Length::Characters(max),
            _ => bytes,
        }),
        _ if base_type.ends_with("blob") || base_type.ends_with("binary") => Kind::Bytes(bytes),
        _ => Kind::Other,
    }
}
