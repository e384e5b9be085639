use std::io::{BufReader, ErrorKind};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn packed(bytes: &[u8], level: u32) -> Vec<u8> {
    let mut packed = Vec::new();
    bzip2::read::BzEncoder::new(bytes, bzip2::Compression::new(level)).read_to_end(&mut packed).unwrap();
    packed
}

/// Takes the input and gives the output `step` bytes at a time.
fn unpacked(packed: &[u8], step: usize) -> io::Result<Vec<u8>> {
    let layer = Layer { name: "a", head: &[], decryptor: None };
    let mut decoder = Bzip2.decode(Box::new(BufReader::with_capacity(step, packed)), &layer)?;
    let mut buffer = vec![0; step];
    let mut bytes = Vec::new();
    loop {
        match decoder.read(&mut buffer)? {
            0 => return Ok(bytes),
            count => bytes.extend_from_slice(&buffer[..count]),
        }
    }
}

fn numbers(count: u64) -> Vec<u8> {
    (0..count).flat_map(|n| format!("{},{n}\n", n * n % 9973).into_bytes()).collect()
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_the_library_packs_comes_back(
        runs in vec((any::<u8>(), prop_oneof![8 => 1..6usize, 1 => 250..600usize]), 0..3000),
        alphabet in prop_oneof![Just(1u8), Just(3), Just(255)],
        step in prop_oneof![1..9usize, Just(70_000)],
    ) {
        let bytes: Vec<u8> = runs.iter().flat_map(|&(byte, times)| std::iter::repeat_n(byte & alphabet, times)).collect();
        prop_assert!(unpacked(&packed(&bytes, 1), step).unwrap() == bytes);
    }
}

#[test]
fn blocks_of_every_size_and_texts_that_repeat_come_back() {
    for (bytes, level) in [(numbers(30_000), 1), (numbers(100_000), 9), (b"abc".repeat(9000), 1), (vec![0; 6 << 20], 1)]
    {
        assert!(unpacked(&packed(&bytes, level), 50_000).unwrap() == bytes);
    }
}

#[test]
fn a_cut_is_a_cut_and_no_changed_bit_gives_other_bytes() {
    let bytes = numbers(60);
    let whole = packed(&bytes, 1);
    for length in 0..whole.len() {
        assert_eq!(unpacked(&whole[..length], 99).unwrap_err().kind(), ErrorKind::UnexpectedEof, "{length} bytes");
    }
    for bit in 0..8 * whole.len() {
        let mut changed = whole.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        assert!(unpacked(&changed, 4096).ok().is_none_or(|read| read == bytes), "bit {bit}");
    }
}

#[test]
fn a_randomised_block_is_read() {
    // Randomising leaves a block's first 600 bytes as they are.
    let mut first = packed(b"1,a\n", 9);
    first[14] |= 0x80;
    assert_eq!(unpacked(&[first, packed(b"2,b\n", 9)].concat(), 3).unwrap(), b"1,a\n2,b\n");
}
