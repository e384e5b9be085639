//! A table, as its database describes it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Row, Unit};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableName {
    pub schema: Option<String>,
    pub name: String,
}

impl TableName {
    pub fn parse(text: &str) -> Self {
        match text.split_once('.') {
            Some((schema, name)) => Self { schema: Some(schema.to_owned()), name: name.to_owned() },
            None => Self { schema: None, name: text.to_owned() },
        }
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.schema {
            Some(schema) => write!(formatter, "`{schema}.{}`", self.name),
            None => write!(formatter, "`{}`", self.name),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// Those that can be written, the invisible ones last.
    pub columns: Vec<Column>,
    /// The names of those that the database computes.
    pub generated: Vec<String>,
    /// The columns of each unique index that covers whole values of all rows and is checked at once.
    pub unique_keys: Vec<Vec<String>>,
    /// Whether some other index or constraint can also make two rows conflict.
    pub has_other_keys: bool,
    /// Whether triggers may change a row, so that only the database can judge it.
    pub has_triggers: bool,
    /// Whether the bulk path would be refused, or would pass by rules that `INSERT` obeys.
    pub needs_insert: bool,
    /// Whether a query finds exactly the rows with which a new one would collide.
    pub is_searchable: bool,
    /// Whether a default, a trigger or a rule may depend on the session's time zone.
    pub uses_zone: bool,
    /// Whether a `DELETE` may pass over rows without an error.
    pub may_keep_rows: bool,
    /// Whether row security lets the account write rows that it can't delete.
    pub has_protected_rows: bool,
    /// Whether the table's own definition has it skip or replace rows that break a constraint.
    pub resolves_conflicts: bool,
}

/// Groups rows of an index's name and one of its columns.
pub fn unique_keys(rows: &[Row]) -> Vec<Vec<String>> {
    let columns = |rows: &[Row]| rows.iter().map(|row| row.get(1).map(str::to_owned)).collect();
    rows.chunk_by(|a, b| a.text(0) == b.text(0)).filter_map(columns).collect()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    /// As declared, such as `character varying(9)`.
    pub sql_type: String,
    /// The database's own short name of the type underneath, such as `varchar`.
    pub base_type: String,
    pub kind: Kind,
    pub takes_null: bool,
    /// Whether a new row can't leave it out.
    pub is_required: bool,
    /// Whether a trigger may give it a value before a null is refused.
    pub may_be_filled: bool,
    /// Whether it is mapped only by name, never by position.
    pub is_invisible: bool,
    /// Whether it takes a value in a new row, but no update.
    pub is_fixed: bool,
    pub elements: Option<Elements>,
}

impl Column {
    /// One that takes null, and has nothing special about it.
    pub fn new(name: &str, sql_type: &str, base_type: String, kind: Kind) -> Self {
        Self {
            name: name.to_owned(),
            sql_type: sql_type.to_owned(),
            base_type,
            kind,
            takes_null: true,
            is_required: false,
            may_be_filled: false,
            is_invisible: false,
            is_fixed: false,
            elements: None,
        }
    }
}

/// The values inside an array, a range or a shape, where the database would change some of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Elements {
    pub kind: Kind,
    pub is_array: bool,
}

/// Which values a column holds unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer {
        min: i64,
        max: i64,
    },
    /// An integer that often stands for a boolean, and so takes `true` as well.
    Flag {
        min: i64,
        max: i64,
    },
    Float {
        single: bool,
        decimals: Option<i32>,
    },
    /// The most digits before and after the point.
    Decimal {
        whole: i32,
        decimals: i32,
    },
    /// A 64-bit integer or else a double.
    Number,
    Boolean,
    Date,
    /// `decimals` of a second.
    Timestamp {
        decimals: i32,
        zoned: bool,
    },
    Time {
        decimals: i32,
        clock: Clock,
    },
    /// It keeps nothing finer than its last field, or than `decimals` of a second.
    Interval {
        last_field: Unit,
        decimals: i32,
    },
    Money(Currency),
    /// JSON that is taken apart to be stored. With `has_doubles`, a number that is no 64-bit integer becomes one.
    Json {
        has_doubles: bool,
    },
    /// A date or timestamp kept as text, as precise as it was read.
    DateText,
    Text(Length),
    Bytes(Length),
    /// Whatever type the value has.
    Any,
    /// Given to the database as text.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    Day,
    /// A time of day with an offset.
    ZonedDay,
    /// Any number of hours, with a sign.
    Span,
}

/// How the server's locale spells money.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Currency {
    pub decimals: i32,
    pub decimal_mark: u8,
    pub symbol: Option<char>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Unlimited,
    Characters(usize),
    Bytes(usize),
    /// A shorter value would be filled up with zeros.
    Exactly(usize),
}

impl Kind {
    pub fn signed(bits: u32) -> Self {
        Self::Integer { min: i64::MIN >> (64 - bits), max: i64::MAX >> (64 - bits) }
    }
}

/// The numbers in a type's parentheses: 12 and 2 for `numeric(12,2)[]`.
pub fn type_arguments(sql_type: &str) -> Vec<i32> {
    let inside = sql_type.split(['(', ')']).nth(1).unwrap_or_default();
    inside.split(',').map_while(|number| number.trim().parse().ok()).collect()
}
