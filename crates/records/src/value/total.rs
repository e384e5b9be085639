//! Exact sums, to compare with a sender's control totals.

use std::fmt;

use super::Decimal;

/// A sum of up to 38 digits: `units` divided by ten to the power of `scale`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Total {
    units: i128,
    scale: u32,
    has_overflowed: bool,
}

impl Total {
    const MAX_DIGITS: i32 = 38;
    const OVERFLOWED: Self = Self { units: 0, scale: 0, has_overflowed: true };

    /// `number`, with its point moved `implied_decimals` places to the left.
    pub fn of(number: Decimal<'_>, implied_decimals: u8) -> Self {
        let Some((first, last)) = number.powers() else { return Self::default() };
        // Zeros at the end count, so that 2.50 and 1.50 show as 4.00.
        let last = last.min(-(number.fraction().len().min(2) as i32)).min(0);
        if first.max(0) - last >= Self::MAX_DIGITS {
            return Self::OVERFLOWED;
        }
        let size = (last..=first).rev().fold(0, |sum, power| sum * 10 + i128::from(number.digit(power)));
        let units = if number.is_negative() { -size } else { size };
        Self { units, scale: last.unsigned_abs() + u32::from(implied_decimals), has_overflowed: false }
    }

    pub fn add(&mut self, other: Self) {
        let scale = self.scale.max(other.scale);
        let units = self.units_at(scale).zip(other.units_at(scale)).and_then(|(own, more)| own.checked_add(more));
        *self = units.map_or(Self::OVERFLOWED, |units| Self { units, scale, has_overflowed: false });
    }

    /// Whether both are known, and the same number.
    pub fn equals(&self, other: &Self) -> bool {
        let scale = self.scale.max(other.scale);
        self.units_at(scale).is_some_and(|units| Some(units) == other.units_at(scale))
    }

    fn units_at(&self, scale: u32) -> Option<i128> {
        self.units.checked_mul(10i128.checked_pow(scale - self.scale)?).filter(|_| !self.has_overflowed)
    }
}

impl fmt::Display for Total {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has_overflowed {
            return write!(formatter, "a number past the limit of {} digits", Self::MAX_DIGITS);
        }
        let scale = self.scale as usize;
        let digits = format!("{:01$}", self.units.unsigned_abs(), scale + 1);
        let (whole, fraction) = digits.split_at(digits.len() - scale);
        let sign = if self.units < 0 { "-" } else { "" };
        let point = if scale > 0 { "." } else { "" };
        write!(formatter, "{sign}{whole}{point}{fraction}")
    }
}
