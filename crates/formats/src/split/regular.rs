//! The fast path of splitting: runs of regular records, found with bit arithmetic and no branch for each field.
//!
//! It supposes that every quote opens or closes a field, and then checks that it was right. At the first byte where
//! it was not (`5" pipe`, a space before a quote), and at a quoted line break or a lone CR, it stops, and leaves that
//! record to the state machine. So it gives no result that the state machine would not.

use longshore_model::limits;

use super::marks::WORD_BYTES;
use super::{Dialect, Record};

const STRETCH_WORDS: usize = 128;
const STRETCH_BYTES: usize = STRETCH_WORDS * WORD_BYTES;
const _: () = assert!(STRETCH_BYTES < limits::COLUMNS, "a regular record is never past the limit of columns");

/// A longer delimiter would take more passes than this path saves.
pub(super) const LONGEST_DELIMITER: usize = 8;

type Marks = [u64; STRETCH_WORDS];

/// The regular records at the start of some text.
#[derive(Default)]
pub(super) struct Regular {
    /// Where each field starts, then where the text after the last line feed does.
    starts: Vec<u32>,
    /// Where each line feed ends.
    line_ends: Vec<u32>,
}

impl Regular {
    /// `text` starts at the start of a record.
    #[inline(always)]
    pub fn find(&mut self, dialect: &Dialect, text: &str) {
        let bytes = &text.as_bytes()[..text.len().min(STRETCH_BYTES)];
        let (delimiter, words) = (dialect.delimiter.text.as_bytes(), bytes.len().div_ceil(WORD_BYTES));
        self.line_ends.clear();
        if bytes.is_empty() {
            return;
        }
        let mark = |from: usize, needles: &[u8], marks: &mut Marks| {
            dialect.instructions.mark(bytes.get(from..).unwrap_or_default(), needles, marks);
        };
        let [quotes, feeds, returns, delimiters] = &mut [[0; STRETCH_WORDS]; 4];
        mark(0, dialect.plain_quote.as_slice(), quotes);
        mark(0, b"\n", feeds);
        mark(0, b"\r", returns);
        mark(0, &delimiter[..1], delimiters);
        for (place, &byte) in delimiter.iter().enumerate().skip(1) {
            let next = &mut [0; STRETCH_WORDS];
            mark(place, &[byte], next);
            delimiters.iter_mut().zip(next).for_each(|(so_far, next)| *so_far &= *next);
        }

        self.starts.clear();
        // Room for the usual fields, which a small file would otherwise get in ten steps.
        self.starts.reserve(bytes.len() / 8);
        self.line_ends.reserve(words);
        self.starts.push(0);
        // The text is taken to follow a line feed.
        let (mut before, length) = (Word { separators: 1 << 63, ..Word::default() }, delimiter.len() as u32);
        for at in 0..words {
            let (word, faults) = before.next(quotes[at], delimiters[at], feeds[at], returns[at], length);
            let sound = faults.wrapping_sub(1) & !faults;
            let after_first_byte = (at * WORD_BYTES + 1) as u32;
            push_places::<10>(&mut self.starts, word.separators & sound, after_first_byte);
            push_places::<2>(&mut self.line_ends, feeds[at] & sound, after_first_byte);
            if faults != 0 {
                break;
            }
            before = word;
        }
    }

    /// The records that were found in `text`. The first is on `line`.
    pub fn records<'a>(&'a self, text: &'a str, gap: u32, line: u64) -> Records<'a> {
        Records { text, starts: &self.starts, line_ends: self.line_ends.iter(), width: 0, gap, line }
    }
}

pub(super) struct Records<'a> {
    text: &'a str,
    starts: &'a [u32],
    line_ends: std::slice::Iter<'a, u32>,
    /// That of the last record, and so most likely of the next.
    width: usize,
    gap: u32,
    line: u64,
}

impl<'a> Iterator for Records<'a> {
    /// A record, and where its line end ends.
    type Item = (Record<'a>, usize);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let end = *self.line_ends.next()?;
        if self.starts.get(self.width) != Some(&end) {
            self.width = self.starts.iter().take_while(|&&start| start < end).count();
        }
        let starts = self.starts.split_off(..self.width)?;
        let text = &self.text[starts[0] as usize..end as usize - 1];
        let text = text.strip_suffix('\r').unwrap_or(text);
        self.line += 1;
        Some((Record { text, starts, gap: self.gap, line: self.line - 1, flaw: None }, end as usize))
    }
}

/// What 64 bytes hold, a bit for each byte.
#[derive(Clone, Copy, Default)]
struct Word {
    /// From each opening quote to the byte before its closing one.
    quoted: u64,
    closing_quotes: u64,
    returns: u64,
    /// The first byte of each delimiter outside quotes.
    delimiters: u64,
    /// The last byte of each such delimiter, and line feeds.
    separators: u64,
}

impl Word {
    /// The word after this one, and its bytes that are not regular. `length` is the delimiter's.
    #[inline(always)]
    fn next(&self, quotes: u64, delimiters: u64, feeds: u64, returns: u64, length: u32) -> (Self, u64) {
        let quoted = running_parity(quotes) ^ (self.quoted >> 63).wrapping_neg();
        let (closing_quotes, delimiters) = (quotes & !quoted, delimiters & !quoted);
        let (mut delimiter_ends, mut overlaps) = (delimiters, 0);
        for distance in 1..length {
            delimiter_ends = later(delimiters, self.delimiters, distance);
            overlaps |= delimiter_ends & delimiters;
        }
        let separators = delimiter_ends | feeds;
        let after_closing = later(closing_quotes, self.closing_quotes, 1);
        let stray_quotes = quotes & quoted & !(later(separators, self.separators, 1) | after_closing);
        let text_after_quotes = after_closing & !(quotes | delimiters | feeds | returns);
        let odd_line_breaks = feeds & quoted | later(returns, self.returns, 1) & !feeds;
        let faults = overlaps | stray_quotes | text_after_quotes | odd_line_breaks;
        (Self { quoted, closing_quotes, returns, delimiters, separators }, faults)
    }
}

/// The bytes that come `distance` after those marked in `bits`, or in the word `before` it.
#[inline(always)]
fn later(bits: u64, before: u64, distance: u32) -> u64 {
    bits << distance | before >> (64 - distance)
}

/// Sets each bit where the bits up to and including it are odd in number.
#[inline(always)]
fn running_parity(mut bits: u64) -> u64 {
    for distance in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << distance;
    }
    bits
}

/// Appends `offset` plus the place of each set bit. Writing `N` at a time and dropping the excess costs less than
/// the mispredicted end of an exact loop.
#[inline(always)]
fn push_places<const N: usize>(places: &mut Vec<u32>, mut bits: u64, offset: u32) {
    let length = places.len() + bits.count_ones() as usize;
    loop {
        places.extend((0..N).map(|_| {
            let place = offset + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
            place
        }));
        if bits == 0 {
            return places.truncate(length);
        }
    }
}
