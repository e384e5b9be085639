//! Finds the bytes that may matter to the tokenizer, 64 at a time, as the bits of a word.
//!
//! This is the crate's only unsafe code: unaligned loads from arrays of a known size, and calls to instructions that
//! the processor was found to have.
#![allow(unsafe_code)]

pub(super) const WORD_BYTES: usize = 64;

type Word = [u8; WORD_BYTES];

/// Instructions that this processor has. All give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstructionSet(Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Sse2,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

impl InstructionSet {
    /// From the scalar path, which is always there, to the fastest.
    pub fn available() -> impl Iterator<Item = Self> {
        let kinds = [
            (Kind::Scalar, true),
            #[cfg(target_arch = "x86_64")]
            (Kind::Sse2, true),
            #[cfg(target_arch = "x86_64")]
            (
                Kind::Avx2,
                is_x86_feature_detected!("avx2")
                    && is_x86_feature_detected!("bmi1")
                    && is_x86_feature_detected!("bmi2")
                    && is_x86_feature_detected!("popcnt"),
            ),
            #[cfg(target_arch = "aarch64")]
            (Kind::Neon, std::arch::is_aarch64_feature_detected!("neon")),
        ];
        kinds.into_iter().filter_map(|(kind, is_there)| is_there.then_some(Self(kind)))
    }

    pub(super) fn fastest() -> Self {
        Self::available().last().unwrap_or(Self(Kind::Scalar))
    }

    /// Runs `work`, which must be marked `#[inline(always)]` to be compiled for these instructions as well.
    #[inline(always)]
    pub(crate) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        match self.0 {
            // SAFETY: only `available` makes this kind, and only once it has detected all these features.
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => unsafe { with_avx2(work) },
            _ => work(),
        }
    }

    /// Sets bit `n % 64` of `marks[n / 64]` where `bytes[n]` is one of `needles`, and returns the words that it set.
    pub(super) fn mark<'a>(self, bytes: &[u8], needles: &[u8], marks: &'a mut [u64]) -> &'a [u64] {
        let (words, tail) = bytes.as_chunks::<WORD_BYTES>();
        self.mark_words(words, needles, marks);
        if !tail.is_empty() {
            let mut padded = [0; WORD_BYTES];
            padded[..tail.len()].copy_from_slice(tail);
            self.mark_words(&[padded], needles, &mut marks[words.len()..]);
            marks[words.len()] &= (1 << tail.len()) - 1;
        }
        &marks[..bytes.len().div_ceil(WORD_BYTES)]
    }

    fn mark_words(self, words: &[Word], needles: &[u8], marks: &mut [u64]) {
        match self.0 {
            Kind::Scalar => scalar(words, needles, marks),
            // SAFETY: every x86-64 processor has SSE2.
            #[cfg(target_arch = "x86_64")]
            Kind::Sse2 => unsafe { sse2(words, needles, marks) },
            // SAFETY: only `available` makes this kind, and only once it has detected AVX2.
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => unsafe {
                match *needles {
                    [only] => avx2(words, [only], marks),
                    _ => avx2(words, needles, marks),
                }
            },
            // SAFETY: only `available` makes this kind, and only once it has detected NEON.
            #[cfg(target_arch = "aarch64")]
            Kind::Neon => unsafe { neon(words, needles, marks) },
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

fn scalar(words: &[Word], needles: &[u8], marks: &mut [u64]) {
    let mut wanted = [false; 256];
    needles.iter().for_each(|&needle| wanted[usize::from(needle)] = true);
    for (word, mark) in words.iter().zip(marks) {
        *mark = word.iter().rev().fold(0, |bits, &byte| bits << 1 | u64::from(wanted[usize::from(byte)]));
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "sse2")]
fn sse2(words: &[Word], needles: &[u8], marks: &mut [u64]) {
    use std::arch::x86_64::*;
    for (word, mark) in words.iter().zip(marks) {
        *mark = 0;
        for (place, lane) in word.as_chunks::<16>().0.iter().enumerate() {
            // SAFETY: `lane` is 16 bytes, and this load needs no alignment.
            let lane = unsafe { _mm_loadu_si128(lane.as_ptr().cast()) };
            let mut found = _mm_setzero_si128();
            for &needle in needles {
                found = _mm_or_si128(found, _mm_cmpeq_epi8(lane, _mm_set1_epi8(needle as i8)));
            }
            *mark |= u64::from(_mm_movemask_epi8(found) as u16) << (16 * place);
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2(words: &[Word], needles: impl AsRef<[u8]>, marks: &mut [u64]) {
    use std::arch::x86_64::*;
    for (word, mark) in words.iter().zip(marks) {
        // SAFETY: `word` is two times 32 bytes, and this read needs no alignment.
        let [low, high] = unsafe { word.as_ptr().cast::<[__m256i; 2]>().read_unaligned() };
        let (mut in_low, mut in_high) = (_mm256_setzero_si256(), _mm256_setzero_si256());
        for &needle in needles.as_ref() {
            let needle = _mm256_set1_epi8(needle as i8);
            in_low = _mm256_or_si256(in_low, _mm256_cmpeq_epi8(low, needle));
            in_high = _mm256_or_si256(in_high, _mm256_cmpeq_epi8(high, needle));
        }
        *mark = u64::from(_mm256_movemask_epi8(in_low) as u32) | u64::from(_mm256_movemask_epi8(in_high) as u32) << 32;
    }
}

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon")]
fn neon(words: &[Word], needles: &[u8], marks: &mut [u64]) {
    use std::arch::aarch64::*;
    // NEON can't gather one bit from each byte, so each byte keeps its own bit and neighbours are added up.
    let own_bit = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
    for (word, mark) in words.iter().zip(marks) {
        let mut found = [vdupq_n_u8(0); 4];
        for (lane, found) in word.as_chunks::<16>().0.iter().zip(&mut found) {
            // SAFETY: `lane` is 16 bytes, and this load needs no alignment.
            let lane = unsafe { vld1q_u8(lane.as_ptr()) };
            for &needle in needles {
                *found = vorrq_u8(*found, vceqq_u8(lane, vdupq_n_u8(needle)));
            }
            *found = vandq_u8(*found, own_bit);
        }
        let fours = vpaddq_u8(vpaddq_u8(found[0], found[1]), vpaddq_u8(found[2], found[3]));
        *mark = vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)));
    }
}
