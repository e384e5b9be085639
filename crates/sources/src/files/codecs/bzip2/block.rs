//! A block's bits to its bytes, which are still in sorted order: Huffman codes, runs of zeros, and move-to-front.

use std::io;

use super::bits::{Bits, peek};
use super::codes::{Code, LONGEST_CODE};
use super::damage;

/// The symbols after which another code takes over.
const GROUP_SYMBOLS: usize = 50;
/// A short run is written as this many bytes, whatever its length.
const SHORT_RUN: usize = 16;

#[derive(Default)]
pub struct SortedBlock {
    /// With room after the first `length`.
    buffer: Vec<u8>,
    length: usize,
    /// The row of the sorted rotations that is the text itself.
    pub origin: usize,
}

/// The bytes that the block uses, the most recent first. The first sixteen are kept in a word.
struct Recent {
    front: u128,
    all: [u8; 256],
}

impl Recent {
    #[inline(always)]
    fn first(&self) -> u8 {
        self.front as u8
    }

    #[inline(always)]
    fn move_to_front(&mut self, rank: usize) {
        /// For each rank, the bytes up to and including it.
        static MOVED: [u128; 16] = {
            let mut masks = [0; 16];
            let mut rank = 0;
            while rank < 16 {
                masks[rank] = u128::MAX >> (120 - 8 * rank);
                rank += 1;
            }
            masks
        };
        if rank < 16 {
            let byte = self.front.to_le_bytes()[rank];
            self.front = self.front & !MOVED[rank] | self.front << 8 & MOVED[rank] | u128::from(byte);
        } else {
            let byte = self.all[rank];
            self.all.copy_within(16..rank, 17);
            self.all[16] = (self.front >> 120) as u8;
            self.front = self.front << 8 | u128::from(byte);
        }
    }
}

impl SortedBlock {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    /// Reads all of a block that follows its checksum and its flag.
    pub fn read(&mut self, bits: &mut Bits<'_>, most: usize) -> io::Result<()> {
        self.origin = bits.take(24)? as usize;
        let used = used_bytes(bits)?;
        let code_count = bits.take(3)? as usize;
        if used.is_empty() || !(2..=6).contains(&code_count) {
            return Err(damage("a block has no bytes or no codes"));
        }
        let selectors = selectors(bits, code_count)?;
        let codes = (0..code_count).map(|_| Code::read(bits, used.len() + 2)).collect::<io::Result<Vec<_>>>()?;
        if self.buffer.len() < most + SHORT_RUN {
            self.buffer = vec![0; most + SHORT_RUN];
        }
        let groups = selectors.iter().map(|&selector| &codes[usize::from(selector)]);
        let decoded = decode(bits, groups, &used, &mut self.buffer[..most + SHORT_RUN]);
        // The zeros after the input's end decode to anything.
        self.length = bits.check_end().and(decoded)?;
        if self.origin < self.length { Ok(()) } else { Err(damage("a block starts outside itself")) }
    }
}

fn used_bytes(bits: &mut Bits<'_>) -> io::Result<Vec<u8>> {
    let is_set = |word: u64, place: u8| word >> (15 - place) & 1 == 1;
    let sixteens = bits.take(16)?;
    let mut used = Vec::new();
    for high in (0..16).filter(|&high| is_set(sixteens, high)) {
        let ones = bits.take(16)?;
        used.extend((0..16).filter(|&low| is_set(ones, low)).map(|low| high * 16 + low));
    }
    Ok(used)
}

/// Which code each group of symbols is in.
fn selectors(bits: &mut Bits<'_>, code_count: usize) -> io::Result<Vec<u8>> {
    let mut recent = [0, 1, 2, 3, 4, 5];
    let mut selectors = vec![0; bits.take(15)? as usize];
    for selector in &mut selectors {
        bits.reserve(code_count)?;
        let rank = peek(&bits.bytes, bits.position).leading_ones() as usize;
        if rank >= code_count {
            return Err(damage("a block chooses a code that it lacks"));
        }
        bits.position += rank + 1;
        recent[..=rank].rotate_right(1);
        *selector = recent[0];
    }
    Ok(selectors)
}

/// Returns how many bytes there are. `out` has room for a short run past the most that there may be.
fn decode<'a>(
    bits: &mut Bits<'_>,
    groups: impl Iterator<Item = &'a Code>,
    used: &[u8],
    out: &mut [u8],
) -> io::Result<usize> {
    let too_long = || damage("a block is longer than its stream allows");
    let mut all = [0; 256];
    all[..used.len()].copy_from_slice(used);
    let mut recent = Recent { front: u128::from_le_bytes(all.as_chunks().0[0]), all };
    let end_symbol = used.len() + 1;
    let mut length = 0;
    // A run's length comes as binary digits of one and two, the lowest first. This is the place of the next.
    let mut run_place = 0;
    for code in groups {
        bits.reserve(GROUP_SYMBOLS * LONGEST_CODE)?;
        let mut position = bits.position;
        let bytes = bits.bytes.as_slice();
        for _ in 0..GROUP_SYMBOLS {
            let Some((symbol, code_bits)) = code.decode(peek(bytes, position)) else {
                bits.position = position + LONGEST_CODE;
                return Err(damage("a block has bits that are no code"));
            };
            position += code_bits;
            if symbol == end_symbol {
                bits.position = position;
                return if length + SHORT_RUN <= out.len() { Ok(length) } else { Err(too_long()) };
            }
            // A digit moves the first byte to the front, so that no branch needs to tell the two kinds apart.
            let is_digit = symbol < 2;
            recent.move_to_front(symbol.saturating_sub(1));
            let count = std::hint::select_unpredictable(is_digit, (symbol + 1) << run_place, 1);
            run_place = std::hint::select_unpredictable(is_digit, run_place + 1, 0);
            match count <= SHORT_RUN {
                true => out.get_mut(length..length + SHORT_RUN).ok_or_else(too_long)?.fill(recent.first()),
                false => out.get_mut(length..length + count).ok_or_else(too_long)?.fill(recent.first()),
            }
            length += count;
        }
        bits.position = position;
    }
    Err(damage("a block has no end"))
}
