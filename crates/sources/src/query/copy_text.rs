//! Values as PostgreSQL's `COPY` would spell them, for the databases that have no such path.

use std::fmt::{Display, LowerExp};
use std::io::Write;

pub(super) const NULL: &[u8] = b"\\N";

/// Each value is followed by a tab. This turns a row's last one into its line end.
pub(super) fn end_row(out: &mut Vec<u8>) {
    out.pop();
    out.push(b'\n');
}

pub(super) fn write_text(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = text.iter().position(|byte| matches!(byte, b'\\' | b'\t' | b'\n' | b'\r')) {
        let letter = match text[at] {
            b'\t' => b't',
            b'\n' => b'n',
            b'\r' => b'r',
            backslash => backslash,
        };
        out.extend_from_slice(&text[..at]);
        out.extend_from_slice(&[b'\\', letter]);
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
}

pub(super) fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    out.extend_from_slice(b"\\\\x");
    out.extend(bytes.iter().flat_map(|byte| [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]]));
}

pub(super) fn write_integer(number: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// The fewest digits that read back as the same number.
pub(super) fn write_float(number: impl Into<f64> + Display + LowerExp + Copy, out: &mut Vec<u8>) {
    let value: f64 = number.into();
    let written = match value.abs() {
        f64::INFINITY => write!(out, "{}Infinity", if value < 0.0 { "-" } else { "" }),
        0.0 | 1e-4..1e15 => write!(out, "{number}"),
        _ => write!(out, "{number:e}"),
    };
    written.expect("a vector takes any bytes");
}

/// The last `width` digits.
pub(super) fn write_digits(number: impl Into<u32>, width: u32, out: &mut Vec<u8>) {
    let number: u32 = number.into();
    out.extend((0..width).rev().map(|power| b'0' + (number / 10_u32.pow(power) % 10) as u8));
}
