//! The columns that a reader gives to a target.

use longshore_model::{ColumnType, DateFormat};

use crate::Notation;

/// The columns of every row of a run, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    pub fields: Vec<Field>,
    /// Whether the names come from the job or a header, and are not just `c0`, `c1`, ….
    pub named: bool,
}

/// One column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    pub name: String,
    pub kind: ColumnType,
    /// The type that the job asks `createTable` to use.
    pub sql_type: Option<String>,
    /// How its text spells numbers and dates. This also holds for a string that goes to a typed table column.
    pub notation: Notation,
    pub detail: Detail,
}

/// What a source with types of its own knows of a column, besides its [`ColumnType`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    None,
    /// A `decimal` of so many digits, of which `scale` are decimals.
    Digits { precision: u32, scale: u32 },
    /// A `date` with no time of day.
    Day,
    /// A `date` with a time and no zone.
    WallClock,
    /// A `date` with a time and an offset.
    Instant,
    /// `bytes` that need not be text.
    Binary,
}

impl Field {
    pub fn new(name: impl Into<String>, kind: ColumnType) -> Self {
        Self { name: name.into(), kind, ..Self::default() }
    }

    /// Whether a date in this column may have a time of day.
    pub fn has_time(&self) -> bool {
        self.detail != Detail::Day && self.notation.format.as_ref().is_none_or(DateFormat::has_time)
    }
}

/// A column's name without its letter case and outer spaces, as names are compared.
pub fn header_key(name: &str) -> String {
    name.trim().to_lowercase()
}
