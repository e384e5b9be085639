//! Where the spaces of some fixed-width records are. Padding differs from line to line, so a loop over it would
//! mispredict at each field.

use std::ops::Range;

use super::marks::{InstructionSet, WORD_BYTES};

#[derive(Default)]
pub(crate) struct Spaces {
    start: usize,
    /// A bit for each byte from `start`, and spare words after them.
    marks: Vec<u64>,
}

impl Spaces {
    pub fn find(&mut self, instructions: InstructionSet, text: &str, range: Range<usize>) {
        self.start = range.start;
        self.marks.resize(range.len() / WORD_BYTES + 2, 0);
        instructions.mark(&text.as_bytes()[range], b" ", &mut self.marks);
    }

    /// The start and length of a field in that range without the spaces around it. A long field keeps them.
    #[inline(always)]
    pub fn trim(&self, start: usize, length: usize) -> (usize, usize) {
        let at = start - self.start;
        let words = self.marks.get(at / WORD_BYTES..).and_then(<[u64]>::first_chunk).filter(|_| length < WORD_BYTES);
        let Some(&[low, high]) = words else { return (start, length) };
        let spaces = ((u128::from(high) << 64 | u128::from(low)) >> (at % WORD_BYTES)) as u64;
        let filled = !spaces & ((1 << length) - 1);
        if filled == 0 {
            return (start, 0);
        }
        let first = filled.trailing_zeros() as usize;
        (start + first, filled.ilog2() as usize + 1 - first)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::{InstructionSet, Spaces};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn only_the_spaces_around_a_field_go(
            before in "[ x]{1,130}",
            field in " {0,9}[ !a\t\0\u{a0}中]{0,12} {0,9}",
            after in "[ x]{0,3}",
        ) {
            let text = format!("{before}{field}{after}");
            let mut spaces = Spaces::default();
            spaces.find(InstructionSet::fastest(), &text, 1..text.len());
            let (start, length) = spaces.trim(before.len(), field.len());
            prop_assert_eq!(&text[start..start + length], field.trim_matches(' '));
        }
    }
}
