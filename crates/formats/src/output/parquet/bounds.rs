//! The least and greatest of a column's values, by which readers skip row groups.

use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::file::statistics::Statistics;

use super::types::Kind;

/// The footer holds two bounds for each column of each row group, so long ones are left out.
const MAX_TEXT_BYTES: usize = 256;

#[derive(Default)]
pub enum Bounds {
    /// There is no value yet.
    #[default]
    Empty,
    Numbers(i128, i128),
    Texts(Vec<u8>, Vec<u8>),
    Unknown,
}

impl Bounds {
    /// Of `values`, in the plain encoding.
    pub fn of(kind: Kind, mut values: &[u8]) -> Self {
        let numbers = match kind {
            Kind::Int32 | Kind::Date => extremes(values.as_chunks().0.iter().map(|it| i32::from_le_bytes(*it).into())),
            Kind::Int64 | Kind::Timestamp { .. } => {
                extremes(values.as_chunks().0.iter().map(|it| i64::from_le_bytes(*it)))
            }
            Kind::Decimal { bytes, .. } => {
                let number = |bytes: &[u8]| {
                    bytes[1..].iter().fold(i128::from(bytes[0] as i8), |sum, &byte| sum << 8 | i128::from(byte))
                };
                let found = extremes(values.chunks_exact(bytes).map(number));
                return found.map_or(Self::Empty, |(min, max)| Self::Numbers(min, max));
            }
            Kind::Text => {
                let texts = std::iter::from_fn(|| {
                    let (length, rest) = values.split_first_chunk()?;
                    values = rest;
                    let text = values.split_off(..u32::from_le_bytes(*length) as usize)?;
                    // The first eight bytes decide most comparisons, with no call.
                    let start = text.first_chunk().copied().map(u64::from_be_bytes);
                    let short = || text.iter().rev().fold(0, |word, &byte| word >> 8 | u64::from(byte) << 56);
                    Some((start.unwrap_or_else(short), text))
                });
                return match extremes(texts) {
                    None => Self::Empty,
                    Some(((_, min), (_, max))) if min.len().max(max.len()) > MAX_TEXT_BYTES => Self::Unknown,
                    Some(((_, min), (_, max))) => Self::Texts(min.to_vec(), max.to_vec()),
                };
            }
            // Readers disagree on where NaN and the zeros stand.
            Kind::Double | Kind::Boolean | Kind::Binary => return Self::Unknown,
        };
        numbers.map_or(Self::Empty, |(min, max): (i64, i64)| Self::Numbers(min.into(), max.into()))
    }

    pub fn widen(&mut self, other: Self) {
        *self = match (std::mem::take(self), other) {
            (Self::Empty, only) | (only, Self::Empty) => only,
            (Self::Numbers(min, max), Self::Numbers(low, high)) => Self::Numbers(min.min(low), max.max(high)),
            (Self::Texts(min, max), Self::Texts(low, high)) => Self::Texts(min.min(low), max.max(high)),
            _ => Self::Unknown,
        };
    }

    pub fn statistics(self, kind: Kind, nulls: u64) -> Statistics {
        let nulls = Some(nulls);
        let numbers = if let Self::Numbers(min, max) = self { [Some(min), Some(max)] } else { [None; 2] };
        match kind {
            Kind::Int32 | Kind::Date => {
                let [min, max] = numbers.map(|number| Some(number? as i32));
                Statistics::int32(min, max, None, nulls, false)
            }
            Kind::Int64 | Kind::Timestamp { .. } => {
                let [min, max] = numbers.map(|number| Some(number? as i64));
                Statistics::int64(min, max, None, nulls, false)
            }
            Kind::Decimal { bytes, .. } => {
                let fixed = |number: i128| FixedLenByteArray::from(number.to_be_bytes()[16 - bytes..].to_vec());
                let [min, max] = numbers.map(|number| number.map(fixed));
                Statistics::fixed_len_byte_array(min, max, None, nulls, false)
            }
            Kind::Text | Kind::Binary => {
                let texts = if let Self::Texts(min, max) = self { [Some(min), Some(max)] } else { [None, None] };
                let [min, max] = texts.map(|text| text.map(ByteArray::from));
                Statistics::byte_array(min, max, None, nulls, false)
            }
            Kind::Double => Statistics::double(None, None, None, nulls, false),
            Kind::Boolean => Statistics::boolean(None, None, None, nulls, false),
        }
    }
}

#[inline(always)]
fn extremes<T: Ord + Copy>(mut values: impl Iterator<Item = T>) -> Option<(T, T)> {
    let first = values.next()?;
    Some(values.fold((first, first), |(min, max), value| (min.min(value), max.max(value))))
}
