//! One block of bzip2, past its checksum. The decoder is private, so its files are compiled in here.
#![no_main]
#![allow(dead_code)]

#[path = "../../crates/sources/src/files/codecs/bzip2/bits.rs"]
mod bits;
#[path = "../../crates/sources/src/files/codecs/bzip2/block.rs"]
mod block;
#[path = "../../crates/sources/src/files/codecs/bzip2/codes.rs"]
mod codes;
#[path = "../../crates/sources/src/files/codecs/bzip2/runs.rs"]
mod runs;
#[path = "../../crates/sources/src/files/codecs/bzip2/unsort.rs"]
mod unsort;

use std::io::{self, BufRead};

use libfuzzer_sys::fuzz_target;

type Input<'a> = Box<dyn BufRead + Send + 'a>;

fn damage(why: &str) -> io::Error {
    io::Error::other(why.to_owned())
}

fuzz_target!(|data: &[u8]| {
    let mut sorted = block::SortedBlock::default();
    if sorted.read(&mut bits::Bits::new(Box::new(data)), 100_000).is_err() {
        return;
    }
    let mut unsorter = unsort::Unsorter::default();
    unsorter.unsort(&sorted);
    assert!(unsorter.bytes() == plainly_unsorted(sorted.bytes(), sorted.origin));
    let mut runs = runs::Runs::default();
    let mut buffer = [0; 4099];
    while runs.expand(unsorter.bytes(), &mut buffer) > 0 {}
});

fn plainly_unsorted(sorted: &[u8], origin: usize) -> Vec<u8> {
    let mut next: Vec<usize> = (0..sorted.len()).collect();
    next.sort_by_key(|&row| sorted[row]);
    let rows = std::iter::successors(Some(next[origin]), |&row| Some(next[row]));
    rows.take(sorted.len()).map(|row| sorted[row]).collect()
}
