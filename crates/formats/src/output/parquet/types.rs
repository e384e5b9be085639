//! Which Parquet type a column gets.

use std::sync::LazyLock;

use longshore_model::ColumnType;
use longshore_records::{Detail, Field};
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::schema::types::Type;
use regex::Regex;

const MAX_PRECISION: i64 = 38;

static SQL_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([a-z ]+?) *(?:\( *([0-9]{1,9}) *(?:, *([0-9]{1,9}) *)?\))?$").expect("a valid pattern")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Int32,
    Int64,
    Double,
    /// In `bytes` bytes, the only form that Hive reads.
    Decimal {
        precision: u8,
        scale: u8,
        bytes: usize,
    },
    Date,
    /// `digits` are the decimals of a second: 3, 6 or 9. An instant counts from UTC, and any other is a wall-clock time.
    Timestamp {
        digits: u8,
        is_instant: bool,
    },
    Text,
    Binary,
}

impl Kind {
    /// An error follows the column's name.
    pub fn of(field: &Field) -> Result<Self, String> {
        if field.notation.is_time_of_day() {
            return Ok(Self::Text);
        }
        if let Some(sql_type) = &field.sql_type {
            return Self::named(sql_type);
        }
        Ok(match (field.kind, field.detail) {
            (_, Detail::Binary) | (ColumnType::Bytes, _) => Self::Binary,
            (ColumnType::String, _) => Self::Text,
            (ColumnType::Int, _) => Self::Int32,
            (ColumnType::Long, _) => Self::Int64,
            (ColumnType::Double, _) => Self::Double,
            (ColumnType::Boolean, _) => Self::Boolean,
            (ColumnType::Decimal, Detail::Digits { precision, scale }) => {
                Self::decimal(precision.into(), scale.into())?
            }
            (ColumnType::Decimal, _) => {
                let problem = "is a `decimal` with no scale; give it an `sqlType` such as `decimal(18,2)` in \
                               `reader.column`";
                return Err(problem.to_owned());
            }
            (ColumnType::Date, detail) if detail == Detail::Day || !field.has_time() => Self::Date,
            (ColumnType::Date, detail) => Self::Timestamp { digits: 6, is_instant: detail == Detail::Instant },
        })
    }

    fn named(sql_type: &str) -> Result<Self, String> {
        let unknown = || {
            format!(
                "has the `sqlType` `{sql_type}`; Parquet takes `decimal(p,s)`, `date`, `timestamp(n)`, \
                 `timestamptz(n)`, `int`, `bigint`, `double`, `boolean`, `text` and `binary`"
            )
        };
        let spelling = sql_type.trim().to_lowercase();
        let parts = SQL_TYPE.captures(&spelling).ok_or_else(unknown)?;
        let number = |at: usize| parts.get(at).and_then(|digits| digits.as_str().parse::<i64>().ok());
        Ok(match (&parts[1], number(2)) {
            ("decimal" | "numeric", Some(precision)) => Self::decimal(precision, number(3).unwrap_or(0))?,
            (name @ ("timestamp" | "datetime" | "timestamptz"), digits @ (None | Some(..=9))) => {
                let digits = (digits.unwrap_or(6).max(1) as u8).next_multiple_of(3);
                Self::Timestamp { digits, is_instant: name == "timestamptz" }
            }
            ("date", None) => Self::Date,
            ("int" | "integer", None) => Self::Int32,
            ("bigint", None) => Self::Int64,
            ("double" | "double precision", None) => Self::Double,
            ("boolean", None) => Self::Boolean,
            ("text" | "string" | "varchar", _) => Self::Text,
            ("binary" | "blob" | "bytea", None) => Self::Binary,
            _ => return Err(unknown()),
        })
    }

    fn decimal(precision: i64, scale: i64) -> Result<Self, String> {
        if !(1..=MAX_PRECISION).contains(&precision) || !(0..=precision).contains(&scale) {
            return Err(format!(
                "is a decimal({precision},{scale}), but Parquet's readers take 1 to {MAX_PRECISION} digits and no \
                 larger scale; give it an `sqlType` such as `decimal(38,10)` or `text` in `reader.column`"
            ));
        }
        let bits_with_sign = 10u128.pow(precision as u32).ilog2() + 2;
        Ok(Self::Decimal { precision: precision as u8, scale: scale as u8, bytes: bits_with_sign.div_ceil(8) as usize })
    }

    /// Every column may hold nulls.
    pub fn schema(self, name: &str) -> parquet::errors::Result<Type> {
        let column = |physical: Physical, logical: Option<LogicalType>| {
            Type::primitive_type_builder(name, physical)
                .with_repetition(Repetition::OPTIONAL)
                .with_logical_type(logical)
        };
        let builder = match self {
            Self::Boolean => column(Physical::BOOLEAN, None),
            Self::Int32 => column(Physical::INT32, None),
            Self::Int64 => column(Physical::INT64, None),
            Self::Double => column(Physical::DOUBLE, None),
            Self::Decimal { precision, scale, bytes } => {
                column(Physical::FIXED_LEN_BYTE_ARRAY, Some(LogicalType::decimal(scale.into(), precision.into())))
                    .with_length(bytes as i32)
                    .with_precision(precision.into())
                    .with_scale(scale.into())
            }
            Self::Date => column(Physical::INT32, Some(LogicalType::Date)),
            Self::Timestamp { digits, is_instant } => {
                let unit = match digits {
                    3 => TimeUnit::MILLIS,
                    6 => TimeUnit::MICROS,
                    _ => TimeUnit::NANOS,
                };
                column(Physical::INT64, Some(LogicalType::timestamp(is_instant, unit)))
            }
            Self::Text => column(Physical::BYTE_ARRAY, Some(LogicalType::String)),
            Self::Binary => column(Physical::BYTE_ARRAY, None),
        };
        builder.build()
    }
}
