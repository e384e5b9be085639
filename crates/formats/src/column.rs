//! One column's rules, by which a field becomes a value.
//!
//! Text is read as the job says that the sender spells it. A number or a date that the file itself has typed has only
//! one spelling, to which the job's separators and `format` must not be applied.

use longshore_model::ColumnType;
use longshore_records::{Decimal, Notation, Value, quote, trim};

use crate::cleanup::{Cleanup, TextScratch};

static PLAIN: Notation = Notation { decimal_separator: None, group_separator: None, format: None, data_date: None };

/// Where one column's values are rewritten when they can't borrow from the block.
#[derive(Clone, Default)]
pub(crate) struct Scratch {
    pub text: TextScratch,
    pub number: NumberScratch,
}

#[derive(Clone, Default)]
pub(crate) struct NumberScratch {
    digits: String,
    scaled: String,
}

#[derive(Clone, Copy)]
pub(crate) struct ColumnReader<'c> {
    pub kind: ColumnType,
    pub notation: &'c Notation,
    pub cleanup: Option<&'c Cleanup>,
}

impl ColumnReader<'_> {
    /// Text that is no null, and has lost its quotes and marks.
    #[inline(always)]
    pub fn text<'a>(self, text: &'a str, scratch: &'a mut NumberScratch) -> Result<Value<'a>, String> {
        match self.cleanup.and_then(|cleanup| cleanup.implied_scale) {
            Some(scale) => self.scaled(text, scale.into(), scratch),
            None => self.notation.read(text, self.kind, &mut scratch.digits),
        }
    }

    #[inline(always)]
    pub fn number<'a>(self, text: &'a str, scratch: &'a mut NumberScratch) -> Result<Value<'a>, String> {
        match (self.kind, &self.notation.decimal_separator) {
            // A table's column will read the string by the job's separators.
            (ColumnType::String, Some(separator)) => {
                scratch.digits = text.replace('.', separator);
                Ok(Value::Text(&scratch.digits))
            }
            (ColumnType::Date, _) => self.text(text, scratch),
            _ => Self { notation: &PLAIN, ..self }.text(text, scratch),
        }
    }

    /// A date that starts with its year, or a time of day.
    #[inline]
    pub fn date<'a>(self, text: &'a str, scratch: &'a mut NumberScratch) -> Result<Value<'a>, String> {
        let is_time = !text.contains('-');
        match self.kind {
            ColumnType::Date if is_time && self.notation.is_time_of_day() => Ok(Value::Text(text)),
            ColumnType::Date if is_time => {
                Err(format!("{} is a time with no date; give the column the `format` `HH:mm:ss`", quote(text)))
            }
            ColumnType::Date if self.notation.is_time_of_day() => {
                Err(format!("{} has a date, but the column's `format` is a time of day", quote(text)))
            }
            kind => PLAIN.read(text, kind, &mut scratch.digits),
        }
    }

    pub fn boolean<'a>(self, flag: bool, scratch: &'a mut NumberScratch) -> Result<Value<'a>, String> {
        let spellings = if self.kind.is_number() { ["0", "1"] } else { ["false", "true"] };
        PLAIN.read(spellings[usize::from(flag)], self.kind, &mut scratch.digits)
    }

    fn scaled<'a>(self, text: &'a str, scale: usize, scratch: &'a mut NumberScratch) -> Result<Value<'a>, String> {
        let text = trim(text);
        if text.is_empty() {
            return Ok(Value::Null);
        }
        let number = self.notation.to_decimal(Value::Text(text), &mut scratch.digits)?;
        let digits = number.text().trim_start_matches(['+', '-']);
        if digits.len() != number.integer().len() {
            return Err(format!("{} has decimals of its own, though the column has an `impliedScale`", quote(text)));
        }
        let digits = digits.trim_start_matches('0');
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
        let scaled = &mut scratch.scaled;
        scaled.clear();
        scaled.push_str(if number.is_negative() && !digits.is_empty() { "-" } else { "" });
        scaled.push_str(if whole.is_empty() { "0" } else { whole });
        scaled.push_str(if scale > 0 { "." } else { "" });
        scaled.extend(std::iter::repeat_n('0', scale - fraction.len()));
        scaled.push_str(fraction);
        match Decimal::parse(scaled) {
            Some(number) if self.kind != ColumnType::Double => Ok(Value::Decimal(number)),
            _ => Ok(Value::Double(scaled)),
        }
    }
}
