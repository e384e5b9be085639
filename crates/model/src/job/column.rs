//! Columns: where each value comes from, its type, and its place in the target.

use std::fmt;

use serde::de::{self, Deserializer, IntoDeserializer};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;
use utoipa::openapi::schema::{Array, ArrayBuilder, OneOfBuilder};
use utoipa::openapi::{ObjectBuilder, Ref, Type};

use crate::{DateFormat, Strings};

/// One column. Its value comes from `index`, `width`, `pointer`, `value`, `meta`, or else the field of its name.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Column {
    /// By default `c` and the column's position in the list.
    pub name: Option<String>,
    /// The values' type, in any letter case.
    #[serde(rename = "type", deserialize_with = "any_case")]
    pub kind: ColumnType,
    /// The field's position in the record, from 0.
    pub index: Option<usize>,
    /// For `fixed`: where the field starts, from 1. By default where the one before it ends.
    pub start: Option<usize>,
    /// For `fixed`: the field's length.
    pub width: Option<usize>,
    /// For JSON: the value's JSON pointer in the record, such as `/payer/id`.
    pub pointer: Option<String>,
    /// A constant, which may hold dates.
    #[serde(deserialize_with = "scalar_text")]
    pub value: Option<String>,
    /// A fact about the record.
    pub meta: Option<Meta>,
    /// With `meta: file`: a regular expression whose first group, in the file's name or else its path, is the value.
    pub pattern: Option<String>,
    /// The field's name in the header, where it differs from `name`.
    pub header: Option<String>,
    /// Whether the header may lack this column, which is then null.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    /// For a `date`: its Java-style pattern, such as `dd/MM/yyyy[ HH:mm]`, `epochSeconds` or `epochMillis`; or a list
    /// of them, tried in order. By default any spelling that starts with the year or names the month.
    pub format: Option<DateFormat>,
    /// Overrides the reader's `nullFormat`.
    pub null_format: Option<Strings>,
    /// Texts to remove from either end of the field before anything else, such as `¥`.
    pub strip: Option<Strings>,
    /// For a number: overrides the reader's `decimalSeparator`.
    pub decimal_separator: Option<String>,
    /// For a number: overrides the reader's `groupSeparator`.
    pub group_separator: Option<String>,
    /// For a `decimal` or `double`: how many of its last digits are decimals. With 2, `12345` is 123.45.
    pub implied_scale: Option<u8>,
    /// The column's type in a table that `createTable` makes, or in a Parquet file, such as `decimal(12,2)`.
    pub sql_type: Option<String>,
}

/// Where a column's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnSource<'a> {
    Index(usize),
    Constant(&'a str),
    Meta(Meta),
    Header(&'a str),
    /// A place in a fixed-width line.
    Width,
    Pointer(&'a str),
}

impl Column {
    /// The name of the column that stands at `position` in its list.
    pub fn name_at(&self, position: usize) -> String {
        self.name.clone().or_else(|| self.header.clone()).unwrap_or_else(|| format!("c{position}"))
    }

    pub fn source(&self) -> ColumnSource<'_> {
        match (self.index, &self.value, self.meta) {
            (Some(index), ..) => ColumnSource::Index(index),
            (_, Some(value), _) => ColumnSource::Constant(value),
            (.., Some(meta)) => ColumnSource::Meta(meta),
            _ if self.width.is_some() => ColumnSource::Width,
            _ => match &self.pointer {
                Some(pointer) => ColumnSource::Pointer(pointer),
                None => ColumnSource::Header(self.header.as_deref().or(self.name.as_deref()).unwrap_or_default()),
            },
        }
    }

    /// Whether its value is in the record, and is no constant or fact about it.
    pub fn takes_field(&self) -> bool {
        !matches!(self.source(), ColumnSource::Constant(_) | ColumnSource::Meta(_))
    }

    /// Whether it holds the whole path of each record's file.
    pub fn names_file(&self) -> bool {
        self.meta == Some(Meta::File) && self.pattern.is_none()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ColumnType {
    #[default]
    String,
    Int,
    Long,
    Double,
    Decimal,
    Boolean,
    Date,
    Bytes,
}

impl ColumnType {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Long | Self::Double | Self::Decimal)
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum Meta {
    File,
    Line,
    RunId,
}

/// How columns find their place in the target. A list drops the columns that it leaves out.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(untagged)]
pub enum Mapping {
    Rule(MappingRule),
    Pairs(Vec<MappingPair>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum MappingRule {
    ByName,
    ByPosition,
}

/// One column, and its name in the target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MappingPair {
    /// The reader's column.
    pub from: String,
    /// The target's column.
    pub to: String,
}

impl<'de> Deserialize<'de> for Mapping {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            list @ Value::Array(_) => Vec::deserialize(list).map(Self::Pairs),
            rule => MappingRule::deserialize(rule).map(Self::Rule),
        }
        .map_err(de::Error::custom)
    }
}

fn any_case<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ColumnType, D::Error> {
    ColumnType::deserialize(String::deserialize(deserializer)?.to_lowercase().into_deserializer())
}

/// A constant may be typed without quotes, unless it is a fraction: `1.50` would lose its digits on the way here.
fn scalar_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text)),
        Value::Bool(flag) => Ok(Some(flag.to_string())),
        Value::Number(number) if !number.is_f64() => Ok(Some(number.to_string())),
        _ => Err(de::Error::custom("expected a string; put the value in quotes")),
    }
}

pub(super) fn column_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Column>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(Vec::new()),
        Value::Array(list) if list == ["*"] => Ok(Vec::new()),
        mut list => {
            for name in list.as_array_mut().into_iter().flatten().filter(|item| item.is_string() && **item != "*") {
                *name = serde_json::json!({"name": name});
            }
            Vec::deserialize(list).map_err(de::Error::custom)
        }
    }
}

pub(super) fn column_list_schema() -> Array {
    let name = ObjectBuilder::new().schema_type(Type::String);
    ArrayBuilder::new()
        .items(OneOfBuilder::new().item(Ref::from_schema_name("Column")).item(name))
        .description(Some(
            "The columns to take, each an object or only a name. With none, or `[\"*\"]`, all are taken.",
        ))
        .build()
}
