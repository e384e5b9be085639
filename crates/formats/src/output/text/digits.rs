//! Numbers as a bank's files have them: no exponent, zeros on the left, and perhaps no point.

use longshore_records::{Decimal, quote};

/// Appends `number`, in exactly `width` bytes if there is one. With an `implied_scale` it has so many decimals and no
/// point. Nothing is ever rounded or cut.
pub fn write_digits(
    number: Decimal<'_>,
    implied_scale: Option<u8>,
    width: Option<usize>,
    out: &mut Vec<u8>,
) -> Result<(), String> {
    let powers = number.powers();
    let (first, last) = powers.unwrap_or((i32::MIN, 0));
    let lowest = match implied_scale {
        Some(scale) if last < -i32::from(scale) => {
            let number = quote(number.text());
            return Err(format!("{number} has more than the {scale} decimals of `writer.impliedScale`"));
        }
        Some(scale) => -i32::from(scale),
        None => (number.exponent() - number.fraction().len() as i32).min(0),
    };
    let has_point = implied_scale.is_none() && lowest < 0;
    let highest = first.max(if has_point { 0 } else { lowest });
    let has_sign = number.is_negative() && powers.is_some();
    let length = (highest - lowest + 1) as usize + usize::from(has_point) + usize::from(has_sign);
    let width = width.unwrap_or(length);
    if length > width {
        let number = quote(number.text());
        return Err(format!("{number} takes {length} places, and its width is {width}"));
    }
    if has_sign {
        out.push(b'-');
    }
    out.resize(out.len() + width - length, b'0');
    for power in (lowest..=highest).rev() {
        if has_point && power == -1 {
            out.push(b'.');
        }
        out.push(b'0' + number.digit(power));
    }
    Ok(())
}
