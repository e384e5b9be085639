//! Many rows for one of Longshore's own tables, as SQL or as the text of PostgreSQL's `COPY`.

use longshore_db::{Dialect, Driver, Fault, Session};

use super::postgres;

/// Under the smallest `max_allowed_packet` that MySQL has had as its default.
const STATEMENT_BYTES: usize = 512 << 10;

/// The values of a table's columns, whose integers come before its texts.
pub struct OwnRow {
    pub integers: Vec<Option<i64>>,
    pub texts: Vec<Option<String>>,
}

/// `table` is quoted.
pub async fn insert(
    session: &mut dyn Session,
    dialect: &Dialect,
    table: &str,
    rows: impl Iterator<Item = OwnRow>,
) -> Result<(), Fault> {
    if let Driver::Postgres(session) = session.driver() {
        return postgres::copy_own_rows(session, table, rows).await;
    }
    for statement in insertions(dialect, table, rows) {
        session.execute(&statement).await?;
    }
    Ok(())
}

fn insertions(dialect: &Dialect, table: &str, rows: impl Iterator<Item = OwnRow>) -> Vec<String> {
    let mut statements: Vec<String> = Vec::new();
    for row in rows {
        let integers = row.integers.iter().map(|value| value.map(|value| value.to_string()));
        let values = integers.chain(row.texts.iter().map(|text| text.as_deref().map(dialect.literal)));
        let values = values.map(|value| value.unwrap_or_else(|| "NULL".to_owned())).collect::<Vec<_>>().join(",");
        match statements.last_mut().filter(|statement| statement.len() < STATEMENT_BYTES) {
            Some(statement) => statement.extend([",(", &values, ")"]),
            None => statements.push(format!("INSERT INTO {table} VALUES ({values})")),
        }
    }
    statements
}

pub fn copy_text(rows: impl Iterator<Item = OwnRow>) -> Vec<u8> {
    const NULL: &str = r"\N";
    let mut out = String::new();
    let mut digits = itoa::Buffer::new();
    for row in rows {
        for value in &row.integers {
            out.push_str(value.map_or(NULL, |value| digits.format(value)));
            out.push('\t');
        }
        for text in &row.texts {
            match text {
                None => out.push_str(NULL),
                Some(text) if !text.bytes().fold(false, |found, byte| found | (byte == b'\\') | (byte < b' ')) => {
                    out.push_str(text);
                }
                Some(text) => {
                    out.push_str(
                        &text.replace('\\', r"\\").replace('\t', r"\t").replace('\n', r"\n").replace('\r', r"\r"),
                    );
                }
            }
            out.push('\t');
        }
        out.pop();
        out.push('\n');
    }
    out.into_bytes()
}
