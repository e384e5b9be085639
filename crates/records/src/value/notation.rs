//! The rules by which text, or a value of one type, becomes a value of another.
//!
//! No usual spelling allocates: what must be rewritten goes into a `scratch` string that the caller keeps.
//! An error is the reason for a dirty record. Callers of `to_*` deal with nulls first ([`Value::is_blank`]).

use chrono::NaiveDate;
use longshore_model::{ColumnType, DateFormat};

use super::date::Spelled;
use super::decimal::short_integer;
use super::number::{narrowed, readings, with_sign_first};
use super::{DateValue, Decimal, Value, boolean, quote, trim};

/// How one column's text spells numbers and dates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notation {
    pub decimal_separator: Option<String>,
    pub group_separator: Option<String>,
    pub format: Option<DateFormat>,
    /// What gives a two-digit year its century. By default today.
    pub data_date: Option<NaiveDate>,
}

static PLAIN: Notation = Notation { decimal_separator: None, group_separator: None, format: None, data_date: None };

impl Notation {
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        self.decimal_separator.is_none() && self.group_separator.is_none()
    }

    pub fn is_time_of_day(&self) -> bool {
        self.format.as_ref().is_some_and(DateFormat::is_time_of_day)
    }

    /// Reads a field's text as a value of type `kind`. A time with no date becomes text such as `08:30:00`.
    pub fn read<'a>(&self, text: &'a str, kind: ColumnType, scratch: &'a mut String) -> Result<Value<'a>, String> {
        if kind == ColumnType::String {
            return Ok(Value::Text(text));
        }
        let text = trim(text);
        Ok(match kind {
            _ if text.is_empty() => Value::Null,
            ColumnType::Int => Value::Long(self.read_int(text, scratch)?),
            ColumnType::Long => Value::Long(self.read_long(text, scratch)?),
            ColumnType::Double => Value::Double(self.read_double(text, scratch)?),
            ColumnType::Decimal => Value::Decimal(self.read_decimal(text, scratch)?),
            ColumnType::Boolean => Value::Boolean(read_boolean(text)?),
            ColumnType::Date if self.is_time_of_day() => Value::Text(self.read_time_of_day(text, scratch)?),
            ColumnType::Date => Value::Date(self.read_date(text)?),
            ColumnType::String | ColumnType::Bytes => Value::Bytes(text.as_bytes()),
        })
    }

    /// A whole number of 64 bits. A boolean is 0 or 1.
    #[inline]
    pub fn to_long(&self, value: Value<'_>, scratch: &mut String) -> Result<i64, String> {
        match value {
            Value::Long(number) => Ok(number),
            Value::Text(text) => self.read_long(trim(text), scratch),
            other => whole(self.to_decimal(other, scratch)?),
        }
    }

    /// The exact digits of a number. `NaN` and `Infinity` have none.
    #[inline]
    pub fn to_decimal<'a>(&self, value: Value<'a>, scratch: &'a mut String) -> Result<Decimal<'a>, String> {
        match value {
            Value::Decimal(number) => Ok(number),
            Value::Text(text) => self.read_decimal(trim(text), scratch),
            other => {
                let text = spell(other, "a number", scratch)?;
                Decimal::parse(text).ok_or_else(|| PLAIN.not_a_number(text))
            }
        }
    }

    /// The nearest double. A number that would become infinite or zero is refused.
    #[inline]
    pub fn to_double(&self, value: Value<'_>, scratch: &mut String) -> Result<f64, String> {
        let text = match value {
            Value::Text(text) => self.read_double(trim(text), scratch)?,
            other => spell(other, "a number", scratch)?,
        };
        let number: f64 = fast_float2::parse(text).map_err(|_| PLAIN.not_a_number(text))?;
        if (number == 0.0 || number.is_infinite()) && Decimal::parse(text).and_then(|exact| exact.powers()).is_some() {
            return Err(format!("{} is out of range for a double; use the `type` `decimal`", quote(text)));
        }
        Ok(number)
    }

    #[inline]
    pub fn to_boolean(&self, value: Value<'_>, scratch: &mut String) -> Result<bool, String> {
        match value {
            Value::Boolean(flag) => Ok(flag),
            other => read_boolean(spell(other, "a boolean", scratch)?),
        }
    }

    /// A date. A number such as 20260102 is read as its digits would be.
    #[inline]
    pub fn to_date(&self, value: Value<'_>, scratch: &mut String) -> Result<DateValue, String> {
        match value {
            Value::Date(date) => Ok(date),
            _ if self.is_time_of_day() => Err("a time of day has no date; check the column's `format`".to_owned()),
            other => self.read_date(spell(other, "a date", scratch)?),
        }
    }

    #[inline]
    fn read_int(&self, text: &str, scratch: &mut String) -> Result<i64, String> {
        let number = self.read_long(text, scratch)?;
        let too_large = |_| format!("{} is out of range for an `int`; use the `type` `long`", quote(text));
        i32::try_from(number).map(i64::from).map_err(too_large)
    }

    #[inline]
    fn read_long(&self, text: &str, scratch: &mut String) -> Result<i64, String> {
        short_integer(text).map_or_else(|| whole(self.read_decimal(text, scratch)?), Ok)
    }

    #[inline]
    fn read_double<'a>(&self, text: &'a str, scratch: &'a mut String) -> Result<&'a str, String> {
        let number = self.decimal(text, scratch).map(|number| number.text());
        number.or_else(|| not_finite(text)).ok_or_else(|| self.not_a_number(text))
    }

    #[inline]
    fn read_decimal<'a>(&self, text: &'a str, scratch: &'a mut String) -> Result<Decimal<'a>, String> {
        self.decimal(text, scratch).ok_or_else(|| self.not_a_number(text))
    }

    #[inline]
    fn decimal<'a>(&self, text: &'a str, scratch: &'a mut String) -> Option<Decimal<'a>> {
        if self.is_plain()
            && let Some(number) = Decimal::parse(text)
        {
            return Some(number);
        }
        self.rewrite_number(text, scratch)?;
        Decimal::parse(scratch)
    }

    #[cold]
    fn not_a_number(&self, text: &str) -> String {
        let keys = |((decimal, group), _)| match group {
            None => format!("`decimalSeparator` \"{decimal}\""),
            Some(group) => format!("`groupSeparator` \"{group}\" and `decimalSeparator` \"{decimal}\""),
        };
        match readings(&with_sign_first(text)).into_iter().take(2).map(keys).collect::<Vec<_>>() {
            ways if ways.is_empty() && text.contains(char::is_numeric) => format!(
                "{} is not a number; if it has a currency sign or a unit, list that in the column's `strip`, or else \
                 check its `type`",
                quote(text)
            ),
            ways if ways.is_empty() => {
                format!("{} is not a number; check the column's `type` and `nullFormat`", quote(text))
            }
            ways => format!("{} is a number only with {}", quote(text), ways.join(", or with ")),
        }
    }

    #[inline]
    pub(super) fn spelled_date(&self, text: &str) -> Option<Spelled> {
        let Some(format) = &self.format else {
            return Spelled::fixed(text).or_else(|| Spelled::year_first(text)).or_else(|| Spelled::month_named(text));
        };
        let mut fitting = format.spellings().iter().filter_map(|way| Spelled::by_format(text, way, self.data_date));
        let first = fitting.next()?;
        // In a list, `dd/MM/yyyy` must leave 12/25/2026 to a pattern after it.
        let is_real = |date: &Spelled| date.checked().is_some();
        if format.spellings().len() == 1 || is_real(&first) {
            Some(first)
        } else {
            fitting.find(is_real).or(Some(first))
        }
    }

    #[inline]
    fn read_date(&self, text: &str) -> Result<DateValue, String> {
        let spelled = self.spelled_date(text).or_else(|| self.spelled_date(&narrowed(text)));
        spelled.and_then(Spelled::checked).ok_or_else(|| self.not_a_date(text, spelled.is_some()))
    }

    fn read_time_of_day<'a>(&self, text: &str, scratch: &'a mut String) -> Result<&'a str, String> {
        let mut written = Vec::new();
        self.read_date(text)?.write_text(chrono_tz::UTC, &mut written);
        String::from_utf8_lossy(&written["1970-01-01 ".len()..]).as_ref().clone_into(scratch);
        Ok(scratch)
    }

    #[cold]
    fn not_a_date(&self, text: &str, well_formed: bool) -> String {
        let is_day_number = Decimal::parse(text).is_some_and(|number| number.integer().len() == 5);
        let epoch_format = match Decimal::parse(text).map(|number| number.integer().len()) {
            Some(9 | 10) => Some("epochSeconds"),
            Some(12) if !well_formed => Some("epochMillis"),
            Some(13) => Some("epochMillis"),
            _ => None,
        };
        let text = quote(text);
        if let (None, Some(format)) = (&self.format, epoch_format) {
            return format!("{text} may be a time counted from 1970; if so, give the column the `format` `{format}`");
        }
        match &self.format {
            _ if is_day_number && !well_formed => format!(
                "{text} may be a spreadsheet's day number, which no `format` reads; ask for the cells to be saved as dates"
            ),
            _ if well_formed => format!("{text} is not in the calendar; check the column's `format` and `nullFormat`"),
            Some(pattern) => format!("{text} does not fit the column's `format`, `{pattern}`"),
            None => format!(
                "{text} neither starts with the year nor names the month; give the column a `format` such as `dd/MM/yyyy`"
            ),
        }
    }
}

/// A value's text, to be read again as the type that is `wanted`.
#[inline]
fn spell<'a>(value: Value<'a>, wanted: &str, scratch: &'a mut String) -> Result<&'a str, String> {
    let mismatch = |found| format!("{found} is not {wanted}; check the column's `type` and the job's `mapping`");
    match value {
        Value::Double(text) => Ok(text),
        Value::Decimal(number) => Ok(number.text()),
        Value::Text(text) => Ok(trim(text)),
        Value::Boolean(flag) => Ok(if flag { "1" } else { "0" }),
        Value::Long(number) => {
            scratch.clear();
            scratch.push_str(itoa::Buffer::new().format(number));
            Ok(scratch)
        }
        Value::Bytes(bytes) => std::str::from_utf8(bytes).map_err(|_| mismatch("binary data")),
        Value::Date(_) => Err(mismatch("a date")),
        Value::Null => Err(mismatch("null")),
    }
}

fn whole(number: Decimal<'_>) -> Result<i64, String> {
    let refusal = |fault| format!("{} is {fault}; use the `type` `decimal`", quote(number.text()));
    if !number.is_whole() {
        return Err(refusal("not a whole number"));
    }
    let whole = number.truncated().ok_or_else(|| refusal("out of range for a `long`"))?;
    number.check_all_digits_given().map(|()| whole)
}

fn not_finite(text: &str) -> Option<&'static str> {
    let is = |spellings: &[&str]| spellings.iter().any(|spelling| text.eq_ignore_ascii_case(spelling));
    let kinds: [&[&str]; 3] = [&["NaN"], &["Infinity", "+Infinity", "inf", "+inf"], &["-Infinity", "-inf"]];
    kinds.into_iter().find(|spellings| is(spellings)).map(|spellings| spellings[0])
}

#[inline]
fn read_boolean(text: &str) -> Result<bool, String> {
    boolean::read(text).ok_or_else(|| {
        format!("{} is not a boolean such as `true`, `no`, `1` or `否`; check the column's `type`", quote(text))
    })
}
