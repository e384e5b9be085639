//! Exact arithmetic on decimal digits. Nothing here allocates once its scratch string has grown.

use std::fmt::Write;

use longshore_records::Decimal;

/// Rounds half away from zero, to `decimals` places. The number has a non-zero digit beyond them, so the result is no
/// longer than the number's own text.
pub fn rounded<'a>(number: Decimal<'a>, decimals: i32, scratch: &'a mut String) -> Decimal<'a> {
    let last = -decimals;
    let first = number.powers().map_or(0, |(first, _)| first);
    // The digit that grows by one is the lowest that is not a 9. Those below it become zeros.
    let grown = (number.digit(last - 1) >= 5).then(|| (last..).find(|&power| number.digit(power) < 9)).flatten();
    let last = grown.unwrap_or(last);
    scratch.clear();
    scratch.push_str(if number.is_negative() { "-0" } else { "0" });
    for power in (last..=first.max(last)).rev() {
        scratch.push(char::from(b'0' + number.digit(power) + u8::from(grown == Some(power))));
    }
    scratch.push('e');
    scratch.push_str(itoa::Buffer::new().format(last));
    Decimal::parse(scratch).unwrap_or(number)
}

/// Whether `float`, printed in its shortest way or to as many digits as `number` has, is that number again.
pub fn reads_back(number: Decimal<'_>, float: f64, single: bool, scratch: &mut String) -> bool {
    const MAX_DIGITS: i32 = 60;
    let Some((first, last)) = number.powers() else { return true };
    let (always_kept, smallest_power) =
        if single { (f32::DIGITS, f32::MIN_10_EXP) } else { (f64::DIGITS, f64::MIN_10_EXP) };
    let digits = first - last + 1;
    if digits <= always_kept as i32 && first >= smallest_power || is_within_half_a_digit(number, first, last, float) {
        return true;
    }
    let is_printed_by = |format: std::fmt::Arguments<'_>, scratch: &mut String| {
        scratch.clear();
        scratch.write_fmt(format).is_ok()
            && Decimal::parse(scratch).is_some_and(|printed| {
                printed.powers() == Some((first, last))
                    && (last..=first).all(|at| printed.digit(at) == number.digit(at))
            })
    };
    let is_shortest = match single {
        true => is_printed_by(format_args!("{:e}", float as f32), scratch),
        false => is_printed_by(format_args!("{float:e}"), scratch),
    };
    is_shortest || digits <= MAX_DIGITS && is_printed_by(format_args!("{float:.*e}", digits as usize - 1), scratch)
}

/// Spares the printing for most floats that a program has written out. False also where 128 bits can't tell.
fn is_within_half_a_digit(number: Decimal<'_>, first: i32, last: i32, float: f64) -> bool {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const EXPONENT_BIAS: i32 = 1075;
    let bits = float.abs().to_bits();
    // The float is `mantissa * 2^exponent`, so in units of the last digit it is `mantissa * 5^-last >> shift`.
    let shift = EXPONENT_BIAS - (bits >> FRACTION_BITS) as i32 + last;
    if first - last >= 19 || !(-27..=0).contains(&last) || !(1..64).contains(&shift) {
        return false;
    }
    let mantissa = bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
    let stored = u128::from(mantissa) * u128::from(5_u64.pow(last.unsigned_abs()));
    let written = (last..=first).rev().fold(0, |sum, power| sum * 10 + u64::from(number.digit(power)));
    stored.abs_diff(u128::from(written) << shift) < 1 << (shift - 1)
}

/// Whether any number in `text` has a non-zero digit beyond that many decimals.
pub fn has_decimals_beyond(text: &[u8], decimals: i32) -> bool {
    text.split(|&byte| byte == b'.').skip(1).any(|after| {
        let digits = after.iter().take_while(|byte| byte.is_ascii_digit());
        digits.skip(decimals.max(0) as usize).any(|&digit| digit != b'0')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_half_away_from_zero() {
        let cases = [
            ("1.005", 2, 1.01),
            ("-1.004", 2, -1.0),
            ("99.995", 2, 100.0),
            ("-0.5", 0, -1.0),
            ("0.0049", 2, 0.0),
            ("1e-900", 2, 0.0),
            ("12.5e-1", 1, 1.3),
            ("1951", -2, 2000.0),
        ];
        for (text, decimals, expected) in cases {
            let mut scratch = String::new();
            let result = rounded(Decimal::parse(text).unwrap(), decimals, &mut scratch);
            assert_eq!(result.text().parse::<f64>().unwrap(), expected, "{text}");
        }
    }

    proptest::proptest! {
        #[test]
        fn integers_and_printing_agree_on_the_digits_of_a_float(digits in "[1-9]\\.[0-9]{14,17}[1-9]", power in -3..14) {
            let text = format!("{digits}e{power}");
            let float: f64 = text.parse().unwrap();
            let printed = format!("{float:.*e}", digits.len() - 2);
            let number = Decimal::parse(&text).unwrap();
            let (first, last) = number.powers().unwrap();
            assert!(!is_within_half_a_digit(number, first, last, float) || text == printed, "{text} is {printed}");
        }
    }

    #[test]
    fn a_usual_double_needs_no_printing() {
        assert!(is_within_half_a_digit(Decimal::parse("0.30000000000000004").unwrap(), -1, -17, 0.1 + 0.2));
        assert!(!is_within_half_a_digit(Decimal::parse("0.30000000000000005").unwrap(), -1, -17, 0.1 + 0.2));
    }

    #[test]
    fn tells_which_numbers_a_float_keeps() {
        let kept = |text: &str, single| {
            let float = if single { text.parse::<f32>().unwrap().into() } else { text.parse().unwrap() };
            reads_back(Decimal::parse(text).unwrap(), float, single, &mut String::new())
        };
        assert!(kept("0.1", true) && kept("16777216", true) && kept("9007199254740992", false));
        assert!(!kept("16777217", true) && !kept("1234567.89", true) && !kept("9007199254740993", false));
        assert!(!kept("1.23456e-43", true));
    }
}
