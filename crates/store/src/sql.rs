//! Statements and rows, alike on both databases.
//!
//! Every value passes through [`Param`] and [`Cell`]. PostgreSQL's text can't hold NUL, and a file's name or a request
//! can, so text is escaped here, once, rather than wherever it might come from.

use std::borrow::Cow;

use aws_lc_rs::digest::{SHA256, digest};
use chrono::{DateTime, NaiveDate, Utc};
use futures_util::TryStreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::any::AnyRow;
use sqlx::{Any, AnyConnection, AssertSqlSafe, Row as _};

use crate::Result;

pub(crate) type Db = AnyConnection;
pub(crate) type Transaction = sqlx::Transaction<'static, Any>;

/// Parameters in one SQLite statement of many rows. It finds each by a linear search, so more would be slower.
const BATCH_PARAMS: usize = 300;
const POSTGRES_BATCH_ROWS: usize = 500;
/// Bytes of a path that stand in a key as they are. PostgreSQL refuses index entries past about 2,700.
const PATH_KEY_BYTES: usize = 1024;
const ESCAPE: char = '\u{1}';

#[derive(Clone)]
pub(crate) enum Value {
    Number(Option<i64>),
    Text(Option<String>),
}

pub(crate) trait Param {
    const NULL: Value;
    fn value(&self) -> Value;
}

macro_rules! params {
    ($($type:ty: $kind:ident |$it:ident| $value:expr;)*) => {$(
        impl Param for $type {
            const NULL: Value = Value::$kind(None);
            fn value(&self) -> Value {
                let $it = self;
                Value::$kind(Some($value))
            }
        }
    )*};
}

params! {
    i64: Number |number| *number;
    u32: Number |number| i64::from(*number);
    u64: Number |number| i64::try_from(*number).unwrap_or(i64::MAX);
    bool: Number |flag| i64::from(*flag);
    DateTime<Utc>: Number |time| time.timestamp_millis();
    NaiveDate: Text |date| date.to_string();
    str: Text |text| escape(text);
    String: Text |text| escape(text);
}

impl<T: Param + ?Sized> Param for &T {
    const NULL: Value = T::NULL;
    fn value(&self) -> Value {
        (**self).value()
    }
}

impl<T: Param> Param for Option<T> {
    const NULL: Value = T::NULL;
    fn value(&self) -> Value {
        self.as_ref().map_or(T::NULL, T::value)
    }
}

/// The values of one row of a [`Sql::in_batches`] statement.
macro_rules! values {
    ($($value:expr),* $(,)?) => { vec![$($crate::sql::Param::value(&$value)),*] };
}
pub(crate) use values;

fn escape(text: &str) -> String {
    match text.bytes().any(|byte| byte <= 1) {
        true => text.replace(ESCAPE, "\u{1}1").replace('\0', "\u{1}0"),
        false => text.to_owned(),
    }
}

fn unescape(text: String) -> String {
    if text.contains(ESCAPE) { text.replace("\u{1}0", "\0").replace("\u{1}1", "\u{1}") } else { text }
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the model's types have string keys")
}

/// The word by which JSON names a unit variant.
pub(crate) fn word(variant: &impl Serialize) -> String {
    json(variant).replace('"', "")
}

/// A short, stable stand-in for a text of any length.
pub fn digest_of(text: &str) -> String {
    hex::encode(&digest(&SHA256, text.as_bytes()).as_ref()[..16])
}

/// A key of bounded length that sorts as `path` does.
pub(crate) fn path_key(path: &str) -> String {
    match path.len() <= PATH_KEY_BYTES {
        true => path.to_owned(),
        false => format!("{}{}", &path[..path.floor_char_boundary(PATH_KEY_BYTES)], digest_of(path)),
    }
}

pub(crate) fn is_postgres(db: &Db) -> bool {
    db.backend_name() == "PostgreSQL"
}

pub(crate) struct Sql {
    text: Cow<'static, str>,
    values: Vec<Value>,
    /// What PostgreSQL gets at the end.
    lock: &'static str,
    is_cached: bool,
}

/// A statement. Its text comes from this crate alone; all else is bound to `$1`, `$2` and so on.
pub(crate) fn sql(text: impl Into<Cow<'static, str>>) -> Sql {
    Sql { text: text.into(), values: Vec::new(), lock: "", is_cached: true }
}

impl Sql {
    pub(crate) fn bind(mut self, param: impl Param) -> Self {
        self.values.push(param.value());
        self
    }

    /// Appends `clause` and a parameter, if there is one.
    pub(crate) fn append(mut self, clause: &str, param: Option<impl Param>) -> Self {
        let Some(param) = param else { return self };
        self.text = format!("{} {clause} ${}", self.text, self.values.len() + 1).into();
        self.bind(param)
    }

    /// Holds the selected rows until the transaction ends. SQLite's one writer holds them all anyway.
    pub(crate) fn locking(self) -> Self {
        Self { lock: " FOR UPDATE", ..self }
    }

    /// For work that comes again: it passes over rows that others hold, and so can't deadlock with them.
    pub(crate) fn locking_free_rows(self) -> Self {
        Self { lock: " FOR UPDATE SKIP LOCKED", ..self }
    }

    pub(crate) async fn execute(self, db: &mut Db) -> Result<u64> {
        Ok(self.query(db).execute(db).await?.rows_affected())
    }

    pub(crate) async fn all(self, db: &mut Db) -> Result<Vec<Row>> {
        Ok(self.query(db).fetch_all(db).await?.into_iter().map(Row).collect())
    }

    /// As [`Self::all`], but each row is taken as it comes, while the database works on the next.
    pub(crate) async fn each(self, db: &mut Db, mut take: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let mut rows = self.query(db).fetch(db);
        while let Some(row) = rows.try_next().await? {
            take(Row(row))?;
        }
        Ok(())
    }

    pub(crate) async fn optional(self, db: &mut Db) -> Result<Option<Row>> {
        Ok(self.all(db).await?.pop())
    }

    /// The column `value` of the one row.
    pub(crate) async fn value<T: Cell>(self, db: &mut Db) -> Result<T> {
        self.optional(db).await?.ok_or(sqlx::Error::RowNotFound)?.get("value")
    }

    /// Runs the statement as often as `rows` need, with `VALUES ..` standing for some of them each time.
    pub(crate) async fn in_batches(self, rows: Vec<Vec<Value>>, db: &mut Db) -> Result<Vec<Row>> {
        let Some(width) = rows.first().map(Vec::len) else { return Ok(Vec::new()) };
        let full = if is_postgres(db) { POSTGRES_BATCH_ROWS } else { BATCH_PARAMS / width };
        let mut rows = rows.into_iter();
        let mut found = Vec::new();
        while rows.len() > 0 {
            let batch: Vec<_> = rows.by_ref().take(full).collect();
            let statement = match is_postgres(db) {
                true => self.with_arrays(&batch),
                false => Self { is_cached: batch.len() == 1 || batch.len() == full, ..self.with_tuples(batch) },
            };
            found.extend(statement.all(db).await?);
        }
        Ok(found)
    }

    fn with_tuples(&self, rows: Vec<Vec<Value>>) -> Self {
        let mut values = self.values.clone();
        let mut tuples = Vec::new();
        for row in rows {
            let names: Vec<_> = (1..=row.len()).map(|column| format!("${}", values.len() + column)).collect();
            tuples.push(format!("({})", names.join(",")));
            values.extend(row);
        }
        Self { text: self.text.replace("VALUES ..", &format!("VALUES {}", tuples.join(","))).into(), values, ..*self }
    }

    /// One array for each column, so that the text, and with it the plan, is the same for any number of rows.
    fn with_arrays(&self, rows: &[Vec<Value>]) -> Self {
        let mut values = self.values.clone();
        let mut arrays = Vec::new();
        let mut names = Vec::new();
        for (column, first) in rows[0].iter().enumerate() {
            values.push(Value::Text(Some(array_literal(rows.iter().map(|row| &row[column])))));
            let kind = if matches!(first, Value::Number(_)) { "bigint" } else { "text" };
            arrays.push(format!("${}::{kind}[]", values.len()));
            names.push(format!("column{}", column + 1));
        }
        let arrays = arrays.join(",");
        let table = format!("SELECT * FROM unnest({arrays}) AS batch ({})", names.join(","));
        let text = self.text.replace("IN (VALUES ..)", &format!("= ANY({arrays})")).replace("VALUES ..", &table);
        Self { text: text.into(), values, ..*self }
    }

    fn query(self, db: &Db) -> sqlx::query::Query<'static, Any, sqlx::any::AnyArguments> {
        let lock = if is_postgres(db) { self.lock } else { "" };
        let query = sqlx::query(AssertSqlSafe(self.text.into_owned() + lock)).persistent(self.is_cached);
        self.values.into_iter().fold(query, |query, value| match value {
            Value::Number(number) => query.bind(number),
            Value::Text(text) => query.bind(text),
        })
    }
}

/// The `Any` driver binds no arrays, so they go as text.
fn array_literal<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    let element = |value: &Value| match value {
        Value::Number(None) | Value::Text(None) => "NULL".to_owned(),
        Value::Number(Some(number)) => number.to_string(),
        Value::Text(Some(text)) => format!("\"{}\"", text.replace('\\', r"\\").replace('"', r#"\""#)),
    };
    format!("{{{}}}", values.map(element).collect::<Vec<_>>().join(","))
}

pub(crate) struct Row(AnyRow);

impl Row {
    pub(crate) fn get<T: Cell>(&self, column: &str) -> Result<T> {
        Ok(T::read(&self.0, column)?.ok_or_else(|| sqlx::Error::Decode(format!("`{column}` is null").into()))?)
    }

    /// A null column reads as JSON's `null`.
    pub(crate) fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        Ok(serde_json::from_str(self.get::<Option<String>>(column)?.as_deref().unwrap_or("null"))?)
    }

    /// The unit variant that the column names.
    pub(crate) fn word<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        Ok(serde_json::from_value(self.get::<String>(column)?.into())?)
    }
}

pub(crate) trait Cell: Sized {
    fn read(row: &AnyRow, column: &str) -> sqlx::Result<Option<Self>>;
}

macro_rules! cells {
    ($($type:ty: |$it:ident: $stored:ty| $value:expr;)*) => {$(
        impl Cell for $type {
            fn read(row: &AnyRow, column: &str) -> sqlx::Result<Option<Self>> {
                Ok(row.try_get::<Option<$stored>, _>(column)?.and_then(|$it| $value))
            }
        }
    )*};
}

cells! {
    i64: |number: i64| Some(number);
    u32: |number: i64| number.try_into().ok();
    u64: |number: i64| number.try_into().ok();
    bool: |number: i64| Some(number != 0);
    DateTime<Utc>: |number: i64| DateTime::from_timestamp_millis(number);
    NaiveDate: |text: String| text.parse().ok();
    String: |text: String| Some(unescape(text));
}

impl<T: Cell> Cell for Option<T> {
    fn read(row: &AnyRow, column: &str) -> sqlx::Result<Option<Self>> {
        T::read(row, column).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_text_reads_back() {
        for text in ["", "a\0b", "\u{1}0", "\u{1}1\0", "\u{1}\u{1}00", "\u{1}10"] {
            assert!(!escape(text).contains('\0'));
            assert_eq!(unescape(escape(text)), text);
        }
    }
}
