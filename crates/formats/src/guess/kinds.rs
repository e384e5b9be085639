//! Which type a column's values have. A type is given only if every value reads as it, in one way alone.

use std::sync::LazyLock;

use longshore_model::{Column, ColumnType};
use longshore_records::{Decimal, Notation, Value, quote};

use super::guards::bare;

/// Spellings of null besides `\N` that a typed column may hold.
pub(super) const NULL_WORDS: [&str; 5] = ["NULL", "null", "N/A", "n/a", "#N/A"];

/// Decimal and group separators, the plainest first.
static SEPARATORS: LazyLock<Vec<Notation>> = LazyLock::new(|| {
    let pairs = [("", ""), ("", ","), (",", ""), (",", "."), ("", " "), (",", " "), ("", "'")];
    let given = |mark: &str| (!mark.is_empty()).then(|| mark.to_owned());
    pairs
        .map(|(decimal, group)| Notation {
            decimal_separator: given(decimal),
            group_separator: given(group),
            ..Notation::default()
        })
        .into()
});

/// For dates that are read with no `format`, one still says that the column has no time of day.
const DAYS_WITH_NO_FORMAT: [&str; 8] = [
    "yyyy-MM-dd",
    "yyyy/MM/dd",
    "yyyy.MM.dd",
    "yyyyMMdd",
    "yyyy年MM月dd日",
    "dd-MMM-yyyy",
    "dd MMM yyyy",
    "MMM dd, yyyy",
];

static OTHER_DATES: LazyLock<Vec<Notation>> = LazyLock::new(|| {
    let days = [
        "dd/MM/yyyy",
        "MM/dd/yyyy",
        "dd-MM-yyyy",
        "MM-dd-yyyy",
        "dd.MM.yyyy",
        "MM.dd.yyyy",
        "yyyy-MM-dd",
        "yyyy/MM/dd",
        "yyyy年MM月dd日",
    ];
    let times =
        ["", " HH:mm", " HH:mm:ss", " HH:mm:ss.SSS", " hh:mm a", " hh:mm:ss a", " HH时mm分ss秒", "HH时mm分ss秒"];
    days.iter().flat_map(|day| times.map(|time| dated(&format!("{day}{time}")))).collect()
});

fn dated(pattern: &str) -> Notation {
    Notation { format: Some(pattern.parse().expect("a valid pattern")), ..Notation::default() }
}

fn reads(values: &[&str], kind: ColumnType, notation: &Notation) -> bool {
    let mut scratch = String::new();
    values.iter().all(|value| notation.read(value, kind, &mut scratch).is_ok())
}

/// Whether the values are numbers with just these separators. A run would also take others that leave no doubt, but
/// the next file's `1.234` must be read like this one's `1.234,50`.
fn are_numbers(values: &[&str], notation: &Notation) -> bool {
    let mut scratch = String::new();
    let is_not_finite =
        |value: &str| !value.contains(char::is_numeric) && reads(&[value], ColumnType::Double, notation);
    values.iter().all(|value| notation.has_own_separators(value, &mut scratch) || is_not_finite(value))
}

pub(super) fn is_number(text: &str) -> bool {
    text.contains(char::is_numeric) && SEPARATORS.iter().any(|notation| are_numbers(&[text], notation))
}

/// Whether one field looks like data of some type, and so not like a name.
pub(super) fn is_typed(field: &str) -> bool {
    let field = bare(field);
    let plain = Notation::default();
    let is_date = || OTHER_DATES.iter().chain([&plain]).any(|notation| reads(&[field], ColumnType::Date, notation));
    let has_digit = field.contains(|character: char| character.is_ascii_digit());
    is_number(field) || has_digit && is_date() || ["true", "false"].iter().any(|word| field.eq_ignore_ascii_case(word))
}

/// The key of a column to check, and why, where its values may be more than the guess made of them.
pub(super) fn doubt(
    name: &str,
    values: &[&str],
    column: &Column,
    decimal_comma: Option<bool>,
) -> Option<(&'static str, String)> {
    if let Some(id) = values.iter().find(|value| is_cut_id(value)) {
        return Some(("type", format!("{} may be an id whose last digits a spreadsheet has cut", quote(id))));
    }
    let first = quote(values.first()?);
    if column.kind.is_number() && are_day_numbers(name, values) {
        return Some((
            "type",
            format!("{first} may be a spreadsheet's day number; ask for the cells to be saved as dates"),
        ));
    }
    let mut pointed = values.iter().filter(|value| value.contains('.'));
    if let Some(number) = pointed.clone().next().filter(|_| column.kind.is_number() && decimal_comma.is_none())
        && pointed.all(|value| Notation::default().may_have_group_point(value))
    {
        return Some((
            "groupSeparator",
            format!("the point in {} is read as a decimal one, but may mark thousands", quote(number)),
        ));
    }
    if column.kind != ColumnType::String {
        return None;
    }
    if OTHER_DATES.iter().filter(|notation| reads(values, ColumnType::Date, notation)).count() > 1 {
        return Some(("format", format!("{first} may have its day or its month first, so it stays a string")));
    }
    let ways = || SEPARATORS.iter().filter(|notation| are_numbers(values, notation));
    let has_two_readings =
        [true, false].iter().all(|&is_comma| ways().any(|way| way.decimal_separator.is_some() == is_comma));
    if let Some(number) = values.iter().find(|value| value.contains(',')).filter(|_| has_two_readings) {
        let doubt = format!("the comma in {} may mark thousands or decimals, so it stays a string", quote(number));
        return Some(("groupSeparator", doubt));
    }
    let sample = &values[..values.len().min(200)];
    let mut untyped = sample.iter().filter(|value| !is_typed(value));
    let odd = untyped.next().filter(|_| untyped.count() * 10 < sample.len() && sample.len() >= 4)?;
    Some(("type", format!("{} is no number or date like most values, so they all stay strings", quote(odd))))
}

/// Whether a column that is named like a date holds the days since 1900 of some years around now.
fn are_day_numbers(name: &str, values: &[&str]) -> bool {
    let name = name.to_lowercase();
    let is_date_name =
        ["date", "time", "day", "_at", "_on", "日期", "时间"].iter().any(|ending| name.ends_with(ending));
    is_date_name && values.iter().all(|value| value.parse().is_ok_and(|days: f64| (20_000.0..70_000.0).contains(&days)))
}

/// `1.10101E+17`, as spreadsheets write it.
fn is_cut_id(value: &str) -> bool {
    value.contains("E+") && Decimal::parse(value).is_some_and(|number| number.check_all_digits_given().is_err())
}

/// Whether numbers have a decimal comma: `None` unless some column settles it and none disagrees.
pub(super) fn has_decimal_comma(columns: &[Vec<&str>]) -> Option<bool> {
    let mut verdicts = columns.iter().filter_map(|values| {
        let mut ways = SEPARATORS.iter().filter(|notation| are_numbers(values, notation));
        let is_comma = ways.next()?.decimal_separator.is_some();
        ways.all(|way| way.decimal_separator.is_some() == is_comma).then_some(is_comma)
    });
    let first = verdicts.next()?;
    verdicts.all(|verdict| verdict == first).then_some(first)
}

/// A column with the type and spelling of `values`, which are trimmed and not null.
pub(super) fn column_of(values: &[&str], decimal_comma: Option<bool>) -> Column {
    let typed = || boolean(values).or_else(|| date(values)).or_else(|| number(values, decimal_comma));
    let (kind, notation) = (!values.is_empty()).then(typed).flatten().unwrap_or_default();
    let Notation { decimal_separator, group_separator, format, .. } = notation;
    Column { kind, decimal_separator, group_separator, format, ..Column::default() }
}

/// `0` and `1` are numbers, and a column of nothing but `F` or `N` is likelier a code.
fn boolean(values: &[&str]) -> Option<(ColumnType, Notation)> {
    let plain = Notation::default();
    let mut flags = Vec::new();
    for value in values {
        flags.push(
            plain.to_boolean(Value::Text(value), &mut String::new()).ok().filter(|_| !matches!(*value, "0" | "1"))?,
        );
    }
    let is_clear = values.iter().any(|value| value.len() > 2) || flags.contains(&true) && flags.contains(&false);
    is_clear.then_some((ColumnType::Boolean, plain))
}

pub(super) fn date(values: &[&str]) -> Option<(ColumnType, Notation)> {
    let fits = |notation: &Notation| reads(values, ColumnType::Date, notation);
    if fits(&Notation::default()) {
        // Any eight digits could be a date, but a number such as 10010101 hardly is.
        let is_recent = |value: &&str| value.starts_with("19") || value.starts_with("20");
        let is_spelled_out = |value: &&str| Decimal::parse(value).is_none();
        let is_believable = values.iter().any(|value| is_recent(value) || value.contains(char::is_alphabetic))
            && values.iter().all(|value| is_recent(value) || value.starts_with("9999") || is_spelled_out(value));
        let mut days = DAYS_WITH_NO_FORMAT.into_iter().map(dated);
        return is_believable.then(|| (ColumnType::Date, days.find(fits).unwrap_or_default()));
    }
    // Where both `dd/MM` and `MM/dd` fit, only the user knows.
    let mut ways = OTHER_DATES.iter().filter(|notation| fits(notation));
    ways.next().filter(|_| ways.next().is_none()).map(|only| (ColumnType::Date, only.clone()))
}

pub(super) fn number(values: &[&str], decimal_comma: Option<bool>) -> Option<(ColumnType, Notation)> {
    let ways: Vec<_> = SEPARATORS.iter().filter(|notation| are_numbers(values, notation)).collect();
    let has_mark = |mark| values.iter().any(|value| value.contains(mark));
    let with_comma = |is_comma: bool| ways.iter().find(|way| way.decimal_separator.is_some() == is_comma);
    // Only the file's other numbers can tell whether `1,234` is a little over one or over a thousand.
    let notation = *match (with_comma(false), with_comma(true)) {
        (Some(point), Some(comma)) if has_mark(',') => {
            if decimal_comma? {
                comma
            } else {
                point
            }
        }
        (Some(_), Some(comma)) if has_mark('.') && decimal_comma == Some(true) => comma,
        (point, comma) => point.or(comma)?,
    };
    let (mut has_fraction, mut has_exponent, mut has_digits, mut scratch) = (false, false, false, String::new());
    for value in values {
        let Ok(number) = notation.to_decimal(Value::Text(value), &mut scratch) else {
            has_exponent = true;
            continue;
        };
        let is_code = matches!(number.integer(), [b'0', _, ..])
            || value.contains(['e', 'E']) && !value.contains(['.', ',', '-', '+'])
            || is_cut_id(value);
        if is_code {
            return None;
        }
        has_digits = true;
        has_fraction |= number.text().contains('.');
        has_exponent |= number.text().contains(['e', 'E']);
    }
    let is_telephone = |value: &&str| value.len() > 8 && value.starts_with('+');
    // A column of nothing but `(1)` or `18+` holds labels.
    if values.iter().all(|value| value.ends_with([')', '+', '-'])) && !has_fraction {
        return None;
    }
    let kind = if has_exponent {
        has_digits.then_some(ColumnType::Double)
    } else if has_fraction {
        Some(ColumnType::Decimal)
    } else {
        (reads(values, ColumnType::Long, notation) && !values.iter().any(is_telephone)).then_some(ColumnType::Long)
    };
    Some((kind?, notation.clone()))
}
