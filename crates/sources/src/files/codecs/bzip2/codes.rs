//! One of a block's Huffman codes.

use std::io;

use super::bits::Bits;
use super::damage;

pub const LONGEST_CODE: usize = 20;
const QUICK_BITS: usize = 10;

pub struct Code {
    /// By a code's first bits: its symbol times 32, plus its length. 0 where it is longer.
    quick: [u16; 1 << QUICK_BITS],
    /// For each length, where its codes end, as numbers of the longest length.
    ends: [u32; LONGEST_CODE + 1],
    /// The symbols by the length of their codes, and where each length starts among them.
    symbols: Vec<u16>,
    firsts: [usize; LONGEST_CODE + 1],
}

impl Code {
    /// Each length is given by its steps from the one before.
    pub fn read(bits: &mut Bits<'_>, symbols: usize) -> io::Result<Self> {
        let mut length = bits.take(5)? as usize;
        let mut lengths = Vec::with_capacity(symbols);
        while lengths.len() < symbols {
            if !(1..=LONGEST_CODE).contains(&length) {
                return Err(damage("a code has an impossible length"));
            }
            match bits.take(1)? {
                0 => lengths.push(length),
                _ if bits.take(1)? == 0 => length += 1,
                _ => length -= 1,
            }
        }
        Ok(Self::of(&lengths))
    }

    /// A code with too many or too few symbols may stand in a block that never uses it, so it is not refused here.
    fn of(lengths: &[usize]) -> Self {
        let mut code = Self { quick: [0; _], ends: [0; _], symbols: Vec::with_capacity(lengths.len()), firsts: [0; _] };
        let mut next = 0u32;
        for length in 1..=LONGEST_CODE {
            code.firsts[length] = code.symbols.len();
            for symbol in (0..lengths.len()).filter(|&symbol| lengths[symbol] == length) {
                let end = next + (1 << (LONGEST_CODE - length));
                let [from, to] = [next, end].map(|edge| edge as usize >> (LONGEST_CODE - QUICK_BITS));
                if let Some(entries) = code.quick.get_mut(from..to).filter(|_| length <= QUICK_BITS) {
                    entries.fill((symbol << 5 | length) as u16);
                }
                code.symbols.push(symbol as u16);
                next = end;
            }
            code.ends[length] = next;
        }
        code
    }

    /// The symbol that the top bits of `word` stand for, and how many those are.
    #[inline(always)]
    pub fn decode(&self, word: u64) -> Option<(usize, usize)> {
        match usize::from(self.quick[(word >> (64 - QUICK_BITS)) as usize]) {
            0 => self.decode_long((word >> (64 - LONGEST_CODE)) as u32),
            entry => Some((entry >> 5, entry & 31)),
        }
    }

    #[cold]
    fn decode_long(&self, bits: u32) -> Option<(usize, usize)> {
        let length = (QUICK_BITS + 1..=LONGEST_CODE).find(|&length| bits < self.ends[length])?;
        let rank = bits.checked_sub(self.ends[length - 1])? >> (LONGEST_CODE - length);
        Some((usize::from(*self.symbols.get(self.firsts[length] + rank as usize)?), length))
    }
}
