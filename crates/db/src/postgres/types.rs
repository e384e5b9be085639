//! Which values each of PostgreSQL's types holds unchanged.

use crate::Unit;
use crate::shape::{Clock, Currency, Elements, Kind, Length, type_arguments};

/// The most digits that `numeric` holds before and after the point.
const NUMERIC_WHOLE: i32 = 131_072;
pub const NUMERIC_DECIMALS: i32 = 16_383;

/// A column's type, or the one under its domain.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    /// Such as `varchar`. An array's is its element's, after an underscore.
    pub base_type: &'a str,
    /// Such as `character varying(9)[]`.
    pub spelled: &'a str,
    pub is_text: bool,
    /// How the server prints an amount of 1.
    pub money: &'a str,
}

pub fn kind(Declared { base_type, spelled, is_text, money }: Declared<'_>) -> Kind {
    let arguments = type_arguments(spelled);
    let decimals = arguments.first().copied().unwrap_or(6);
    match (base_type, &arguments[..]) {
        ("int2", _) => Kind::signed(16),
        ("int4", _) => Kind::signed(32),
        ("int8", _) => Kind::signed(64),
        ("oid" | "xid" | "cid", _) => Kind::Integer { min: 0, max: u32::MAX.into() },
        ("xid8", _) => Kind::Integer { min: 0, max: i64::MAX },
        ("float4" | "float8", _) => Kind::Float { single: base_type == "float4", decimals: None },
        ("numeric", &[digits, decimals]) => Kind::Decimal { whole: digits - decimals, decimals },
        ("numeric", _) => Kind::Decimal { whole: NUMERIC_WHOLE, decimals: NUMERIC_DECIMALS },
        ("money", _) => Kind::Money(currency(money)),
        ("bool", _) => Kind::Boolean,
        ("date", _) => Kind::Date,
        ("timestamp" | "timestamptz", _) => Kind::Timestamp { decimals, zoned: base_type != "timestamp" },
        ("time", _) => Kind::Time { decimals, clock: Clock::Day },
        ("timetz", _) => Kind::Time { decimals, clock: Clock::ZonedDay },
        ("interval", _) => {
            let last_word = spelled.split(['(', '[']).next().and_then(|words| words.rsplit(' ').next());
            Kind::Interval { last_field: last_word.and_then(Unit::named).unwrap_or(Unit::SECOND), decimals }
        }
        ("varchar" | "bpchar", &[max]) => Kind::Text(Length::Characters(max as usize)),
        ("name", _) => Kind::Text(Length::Bytes(63)),
        ("char", _) => Kind::Text(Length::Bytes(1)),
        ("bytea", _) => Kind::Bytes(Length::Unlimited),
        ("jsonb", _) => Kind::Json { has_doubles: false },
        _ if is_text => Kind::Text(Length::Unlimited),
        _ => Kind::Other,
    }
}

/// None for a type with no elements, or whose elements the server takes unchanged or not at all.
pub fn elements(declared: Declared<'_>) -> Option<Elements> {
    let base_type = match declared.base_type {
        "daterange" | "datemultirange" => "date",
        "tsrange" | "tsmultirange" => "timestamp",
        "tstzrange" | "tstzmultirange" => "timestamptz",
        "point" | "line" | "lseg" | "box" | "path" | "polygon" | "circle" => "float8",
        other => other.strip_prefix('_')?,
    };
    match kind(Declared { base_type, ..declared }) {
        Kind::Integer { min: ..0, .. } | Kind::Boolean | Kind::Bytes(_) | Kind::Other => None,
        Kind::Decimal { whole: NUMERIC_WHOLE, .. } | Kind::Text(Length::Unlimited) => None,
        kind => Some(Elements { kind, is_array: declared.base_type.starts_with('_') }),
    }
}

/// From an amount such as `$1.00`, `1,00 €` or `￥1`.
fn currency(one: &str) -> Currency {
    let (before, after) = one.split_once('1').unwrap_or_default();
    let decimals = after.bytes().skip(1).take_while(|&byte| byte == b'0').count();
    let after_digits = if decimals == 0 { after } else { &after[1 + decimals..] };
    let symbol = format!("{before}{after_digits}").trim().parse().ok();
    Currency { decimals: decimals as i32, decimal_mark: after.bytes().next().unwrap_or(b'.'), symbol }
}
