//! Each type's usual spellings, which need no trimming and no rewriting. Any other is left to [`Notation::read`].

use longshore_model::ColumnType;

use super::date::Spelled;
use super::decimal::short_integer;
use super::{Decimal, Notation, Value, Words, boolean, trim};

/// One type's reader. Each is a type of its own, so that it is compiled into a tight loop of its own.
pub trait Usual: Copy {
    /// Whether its text may hold anything, quotes and escapes included.
    const IS_FREE: bool = false;

    fn read<'a>(self, text: impl Words<'a>) -> Option<Value<'a>>;
}

/// A stretch of one column, whose texts are to become values.
pub trait Fill {
    fn fill<U: Usual>(self, usual: U);
}

impl Notation {
    pub fn read_usual(&self, kind: ColumnType, column: impl Fill) {
        match kind {
            ColumnType::String => column.fill(Texts),
            ColumnType::Int => column.fill(Integers::<32>),
            ColumnType::Long => column.fill(Integers::<64>),
            ColumnType::Double if self.is_plain() => column.fill(Doubles),
            ColumnType::Decimal if self.is_plain() => column.fill(Decimals),
            ColumnType::Boolean => column.fill(Booleans),
            ColumnType::Date if self.format.is_none() => column.fill(Dates),
            ColumnType::Date if self.is_time_of_day() => column.fill(Nothing),
            ColumnType::Date => column.fill(FormattedDates(self)),
            ColumnType::Double | ColumnType::Decimal | ColumnType::Bytes => column.fill(Nothing),
        }
    }
}

#[derive(Clone, Copy)]
struct Texts;

impl Usual for Texts {
    const IS_FREE: bool = true;

    #[inline(always)]
    fn read<'a>(self, text: impl Words<'a>) -> Option<Value<'a>> {
        Some(Value::Text(text.text()))
    }
}

#[derive(Clone, Copy)]
struct Integers<const BITS: u32>;

impl<const BITS: u32> Usual for Integers<BITS> {
    #[inline(always)]
    fn read<'a>(self, text: impl Words<'a>) -> Option<Value<'a>> {
        let number = short_integer(text)?;
        (BITS == 64 || i32::try_from(number).is_ok()).then_some(Value::Long(number))
    }
}

#[derive(Clone, Copy)]
struct Doubles;

impl Usual for Doubles {
    #[inline(always)]
    fn read<'a>(self, text: impl Words<'a>) -> Option<Value<'a>> {
        Some(Value::Double(Decimal::read(text)?.text()))
    }
}

#[derive(Clone, Copy)]
struct Decimals;

impl Usual for Decimals {
    #[inline(always)]
    fn read<'a>(self, text: impl Words<'a>) -> Option<Value<'a>> {
        Some(Value::Decimal(Decimal::read(text)?))
    }
}

#[derive(Clone, Copy)]
struct Booleans;

impl Usual for Booleans {
    #[inline(always)]
    fn read<'a>(self, text: impl Words<'a>) -> Option<Value<'a>> {
        Some(Value::Boolean(boolean::read(text)?))
    }
}

#[derive(Clone, Copy)]
struct Dates;

impl Usual for Dates {
    #[inline(always)]
    fn read<'a>(self, text: impl Words<'a>) -> Option<Value<'a>> {
        Some(Value::Date(match Spelled::fixed(text) {
            Some(date) => date.checked()?,
            None => Spelled::year_first(text.text())?.checked()?,
        }))
    }
}

#[derive(Clone, Copy)]
struct FormattedDates<'a>(&'a Notation);

impl Usual for FormattedDates<'_> {
    const IS_FREE: bool = true;

    fn read<'a>(self, text: impl Words<'a>) -> Option<Value<'a>> {
        Some(Value::Date(self.0.spelled_date(trim(text.text()))?.checked()?))
    }
}

#[derive(Clone, Copy)]
struct Nothing;

impl Usual for Nothing {
    fn read<'a>(self, _: impl Words<'a>) -> Option<Value<'a>> {
        None
    }
}
