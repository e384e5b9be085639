//! Up to eight bytes of text handled as one machine word.
//!
//! Values differ in length from row to row, so a loop over their bytes would often mispredict its end.

const ZEROS: u64 = 0x3030_3030_3030_3030;
/// Where `03:04:05` has its marks.
const MARKS: u64 = 0x0000_0100_0001_0000;
pub(super) const EIGHT_PLACES: u64 = 100_000_000;

/// A value's text, to be read a word at a time.
#[expect(clippy::len_without_is_empty, reason = "no reader asks")]
pub trait Words<'a>: Copy {
    fn text(self) -> &'a str;

    fn len(self) -> usize;

    /// Eight bytes from `at` on, of which those past the value's end are anything.
    fn word(self, at: usize) -> u64;

    /// Where the ASCII digits that start at `at` end.
    #[inline(always)]
    fn end_of_digits(self, mut at: usize) -> usize {
        loop {
            let others = over_nine(self.word(at) ^ ZEROS);
            at += others.trailing_zeros() as usize / 8;
            if others != 0 || at >= self.len() {
                return at.min(self.len());
            }
        }
    }
}

impl<'a> Words<'a> for &'a str {
    #[inline(always)]
    fn text(self) -> &'a str {
        self
    }

    #[inline(always)]
    fn len(self) -> usize {
        str::len(self)
    }

    #[inline(always)]
    fn word(self, at: usize) -> u64 {
        load(&self.as_bytes()[at..])
    }
}

/// A short value with the bytes that follow it in its block, so that each word is one load, whatever its length.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    bytes: &'a [u8; Window::LONGEST + 9],
    block: &'a str,
    start: usize,
    length: usize,
}

impl<'a> Window<'a> {
    /// Also a mask, which shows the compiler that a word is within bounds.
    const LONGEST: usize = 31;

    /// None for a long value, and near the end of the block.
    #[inline(always)]
    pub fn of(block: &'a str, start: usize, length: usize) -> Option<Self> {
        let bytes = block.as_bytes().get(start..start + Self::LONGEST + 9)?.try_into().ok()?;
        (length <= Self::LONGEST).then_some(Self { bytes, block, start, length })
    }
}

impl<'a> Words<'a> for Window<'a> {
    #[inline(always)]
    fn text(self) -> &'a str {
        &self.block[self.start..self.start + self.length]
    }

    #[inline(always)]
    fn len(self) -> usize {
        self.length
    }

    #[inline(always)]
    fn word(self, at: usize) -> u64 {
        load(&self.bytes[at & Self::LONGEST..])
    }
}

/// The first eight bytes, the first of them lowest, padded with zero bytes.
#[inline(always)]
pub(super) const fn load(bytes: &[u8]) -> u64 {
    let length = bytes.len();
    if let Some(eight) = bytes.first_chunk() {
        u64::from_le_bytes(*eight)
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u32::from_le_bytes(*first) as u64 | (u32::from_le_bytes(*last) as u64) << (8 * (length - 4))
    } else if length > 0 {
        let (middle, last) = (length / 2, length - 1);
        bytes[0] as u64 | (bytes[middle] as u64) << (8 * middle) | (bytes[last] as u64) << (8 * last)
    } else {
        0
    }
}

/// Has bits set in the first byte of `digits` that is over 9, and none in the bytes before it.
#[inline(always)]
fn over_nine(digits: u64) -> u64 {
    (digits | digits.wrapping_add(0x0606_0606_0606_0606)) & 0xf0f0_f0f0_f0f0_f0f0
}

/// The value of the first `count` (1 to 8) ASCII digits, which are joined into pairs, fours and then one number.
#[inline(always)]
pub(super) fn number(word: u64, count: usize) -> Option<i64> {
    let digits = (word ^ ZEROS) << (64 - 8 * count);
    if over_nine(digits) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours & 0xffff) * 10_000 + (fours >> 32)) as i64)
}

/// The three numbers in `26-01-02` or `03:04:05`, with `mark` between them.
#[inline(always)]
pub(super) fn three_pairs(word: u64, mark: u8) -> Option<[u32; 3]> {
    let digits = word ^ ZEROS ^ (MARKS * u64::from(mark ^ b'0'));
    if over_nine(digits) | digits & (MARKS * 0xff) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)).to_le_bytes();
    Some([pairs[0].into(), pairs[3].into(), pairs[6].into()])
}

/// The reverse of [`three_pairs`], for numbers below 100.
#[inline(always)]
pub(super) fn spell_three_pairs([first, second, third]: [u32; 3], mark: u8) -> u64 {
    let pairs = u64::from(first) | u64::from(second) << 24 | u64::from(third) << 48;
    let tens = ((pairs * 103) >> 10) & 0x000f_0000_0f00_000f;
    (tens | (pairs - tens * 10) << 8) ^ ZEROS ^ (MARKS * u64::from(mark ^ b'0'))
}

/// The eight digits of a number below 100,000,000, a byte each. It is halved into fours, pairs and single digits.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let pairs = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (pairs - tens * 10) << 8
}

/// Appends the first `length` bytes of a word.
#[inline(always)]
pub(super) fn push(word: u64, length: usize, out: &mut Vec<u8>) {
    let end = out.len() + length;
    out.extend_from_slice(&word.to_le_bytes());
    out.truncate(end);
}

/// Appends bytes, a few of them without the cost of a call.
#[inline(always)]
pub(super) fn append(bytes: &[u8], out: &mut Vec<u8>) {
    if bytes.len() <= 8 { push(load(bytes), bytes.len(), out) } else { out.extend_from_slice(bytes) }
}

#[inline(always)]
pub(super) fn write_number(number: i64, out: &mut Vec<u8>) {
    let mut write_leading = |number: u64| {
        let digits = eight_digits(number);
        let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
        push((digits | ZEROS) >> (8 * zeros), 8 - zeros, out);
    };
    let size = number as u64;
    if size < EIGHT_PLACES {
        write_leading(size);
    } else if size < EIGHT_PLACES * EIGHT_PLACES {
        write_leading(size / EIGHT_PLACES);
        push(eight_digits(size % EIGHT_PLACES) | ZEROS, 8, out);
    } else {
        out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
}

/// Turns the ASCII capitals into small letters.
#[inline(always)]
pub(super) const fn lowercase(word: u64) -> u64 {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let ascii = word & (0x7f * EACH);
    let (from_a, past_z) = (ascii + (0x80 - b'A' as u64) * EACH, ascii + (0x7f - b'Z' as u64) * EACH);
    word | (from_a & !past_z & !word & (0x80 * EACH)) >> 2
}
