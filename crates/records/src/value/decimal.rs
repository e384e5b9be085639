//! Numbers as exact digits.

use super::quote;
use super::word::{self, EIGHT_PLACES, Words};

/// A number in decimal or exponent notation, as read: `integer.fraction` times ten to the `exponent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal<'a> {
    text: &'a str,
    integer_end: u32,
    fraction_end: u32,
    exponent: i32,
    signed: bool,
}

impl<'a> Decimal<'a> {
    /// Exponents are held to this size, far past what any column takes, so that sums with them can't overflow.
    const LARGEST_EXPONENT: i32 = 100_000_000;

    /// Reads `7`, `-7.50`, `.5`, `7.` or `7.5e-3`.
    #[inline(always)]
    pub fn parse(text: &'a str) -> Option<Self> {
        Self::read(text)
    }

    #[inline(always)]
    pub(super) fn read(words: impl Words<'a>) -> Option<Self> {
        let signed = matches!(words.word(0) as u8, b'+' | b'-') & (words.len() > 0);
        let integer_end = words.end_of_digits(signed.into());
        let has_point = integer_end < words.len() && words.word(integer_end) as u8 == b'.';
        let fraction_end = if has_point { words.end_of_digits(integer_end + 1) } else { integer_end };
        if fraction_end == usize::from(signed) + usize::from(has_point) {
            return None;
        }
        let text = words.text();
        let exponent = if fraction_end == text.len() { 0 } else { Self::parse_exponent(&text[fraction_end..])? };
        let fraction_end = u32::try_from(fraction_end).ok()?;
        Some(Self { text, integer_end: integer_end as u32, fraction_end, exponent, signed })
    }

    #[cold]
    fn parse_exponent(text: &str) -> Option<i32> {
        let (negative, digits) = split_sign(text.strip_prefix(['e', 'E'])?.as_bytes());
        let grow = |size: i32, digit: &u8| {
            digit.is_ascii_digit().then(|| (size * 10 + i32::from(digit - b'0')).min(Self::LARGEST_EXPONENT))
        };
        let size = digits.iter().try_fold(0, grow).filter(|_| !digits.is_empty())?;
        Some(if negative { -size } else { size })
    }

    /// The whole number as read, with its sign and exponent.
    #[inline]
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Whether it has a minus sign, as `-0` has.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.text.starts_with('-')
    }

    /// The ASCII digits before the point, with any leading zeros. `.5` has none.
    #[inline]
    pub fn integer(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.signed.into()..self.integer_end as usize]
    }

    /// The ASCII digits after the point, with any trailing zeros.
    #[inline]
    pub fn fraction(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.integer_end as usize + 1..self.fraction_end as usize).unwrap_or_default()
    }

    #[inline]
    pub fn exponent(&self) -> i32 {
        self.exponent
    }

    /// The powers of ten of the first and last digits that are not zero: `(2, -1)` for `0120.50`. Zero has none.
    #[inline]
    pub fn powers(&self) -> Option<(i32, i32)> {
        let (integer, fraction, counts) = (self.integer(), self.fraction(), |digit: &u8| *digit != b'0');
        let in_fraction = |place: Option<usize>| Some(integer.len() + place?);
        let first = integer.iter().position(counts).or_else(|| in_fraction(fraction.iter().position(counts)))?;
        let last = in_fraction(fraction.iter().rposition(counts)).or_else(|| integer.iter().rposition(counts))?;
        let power = |place: usize| integer.len() as i32 - 1 - place as i32 + self.exponent;
        Some((power(first), power(last)))
    }

    /// The digit, 0 to 9, that stands for ten to this power.
    #[inline]
    pub fn digit(&self, power: i32) -> u8 {
        let digit = match power - self.exponent {
            place @ 0.. => self.integer().iter().nth_back(place as usize),
            place => self.fraction().get((-1 - place) as usize),
        };
        digit.map_or(0, |digit| digit - b'0')
    }

    pub fn is_whole(&self) -> bool {
        self.powers().is_none_or(|(_, last)| last >= 0)
    }

    /// For a number that must be whole. Spreadsheets show one of twelve digits or more as `1.10101E+17`, and save it so.
    #[inline]
    pub fn check_all_digits_given(&self) -> Result<(), String> {
        const SHORTENED_FROM_POWER: i32 = 11;
        let lacks_digits = self.exponent > 0 && self.exponent as usize > self.fraction().len();
        if lacks_digits && self.powers().is_some_and(|(first, _)| first >= SHORTENED_FROM_POWER) {
            return Err(format!(
                "{} has lost its last digits, as when a spreadsheet saves a long id; ask for the column to be saved \
                 as text, or use the `type` `double` if it is a measure",
                quote(self.text)
            ));
        }
        Ok(())
    }

    /// The number without its decimals, if that fits in 64 bits.
    pub fn truncated(&self) -> Option<i64> {
        let first = self.powers().map_or(0, |(first, _)| first);
        let sign = if self.is_negative() { -1 } else { 1 };
        let grow = |sum: i64, power| sum.checked_mul(10)?.checked_add(sign * i64::from(self.digit(power)));
        (0..=first).rev().try_fold(0, grow)
    }
}

#[inline]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), digits @ ..] => (*sign == b'-', digits),
        digits => (false, digits),
    }
}

/// Reads a sign and up to 19 digits, if they fit. Any other spelling is left to [`Decimal`].
#[inline(always)]
pub(super) fn short_integer<'a>(text: impl Words<'a>) -> Option<i64> {
    let first = text.word(0) as u8;
    let (negative, from, end) = (first == b'-', usize::from(matches!(first, b'+' | b'-')), text.len());
    let size = match end.wrapping_sub(from) {
        1..=8 => part(text, from, end)?,
        9..=16 => part(text, from, end - 8)? * EIGHT_PLACES as i64 + part(text, end - 8, end)?,
        17..=19 => {
            let high = part(text, from, end - 16)? * EIGHT_PLACES as i64 + part(text, end - 16, end - 8)?;
            high.checked_mul(EIGHT_PLACES as i64)?.checked_add(part(text, end - 8, end)?)?
        }
        _ => return None,
    };
    Some(if negative { -size } else { size })
}

#[inline(always)]
fn part<'a>(text: impl Words<'a>, from: usize, to: usize) -> Option<i64> {
    word::number(text.word(from), to - from)
}
