//! Which encoding a file's head is in.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{BIG5, Encoding, GBK, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1250, WINDOWS_1252};
use longshore_records::quote;

use super::End;
use super::notes::Notes;

/// Fewer bytes outside ASCII than this, counting each word once, are too few for statistics.
const FEW_BYTES: usize = 100;

/// The encoding, or why the bytes are not text.
pub(super) fn detect(head: &[u8], end: End<'_>, notes: &mut Notes) -> Result<&'static Encoding, String> {
    let not_text = |what| format!("this is {what}, which is not read; ask the sender for CSV");
    if head.starts_with(b"%PDF-") {
        return Err(not_text("a PDF"));
    }
    let marked = Encoding::for_bom(head).map(|(encoding, _)| encoding);
    let encoding = marked.or_else(|| utf16(head)).unwrap_or_else(|| {
        let (sample, is_whole) = match end {
            End::Tail(tail) => (whole_lines(head, tail), true),
            End::InHead => (head.to_vec(), true),
            End::Unseen => (head.to_vec(), false),
        };
        let encoding = by_statistics(&sample, is_whole);
        note_if_doubtful(encoding, &sample, notes);
        encoding
    });
    // One or two control characters may be delimiters. Binary data has them all.
    let (text, ..) = encoding.decode(head);
    let controls = text.bytes().filter(|byte| *byte < b' ').fold(0u32, |seen, byte| seen | 1 << byte);
    if controls.count_ones() > 12 { Err(not_text("binary data")) } else { Ok(encoding) }
}

/// Delimiters, digits and line breaks each put a zero byte on the same side in UTF-16.
fn utf16(head: &[u8]) -> Option<&'static Encoding> {
    let units = head.as_chunks::<2>().0;
    let zeros = |side: usize| units.iter().filter(|unit| unit[side] == 0).count();
    let is_high_byte = |side: usize| zeros(side) * 10 > units.len() && zeros(side) > 2 + 4 * zeros(1 - side);
    let has_line_break =
        |side: usize| units.iter().any(|unit| unit[side] == 0 && matches!(unit[1 - side], b'\n' | b'\r'));
    [(1, UTF_16LE), (0, UTF_16BE)]
        .into_iter()
        .find(|(side, _)| is_high_byte(*side) && has_line_break(*side))
        .map(|(_, found)| found)
}

fn by_statistics(head: &[u8], is_whole_file: bool) -> &'static Encoding {
    let (mut valid, mut invalid) = (0, 0);
    let mut chunks = head.utf8_chunks().peekable();
    while let Some(chunk) = chunks.next() {
        valid += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        let is_cut_short = !is_whole_file && chunks.peek().is_none();
        invalid += usize::from(!chunk.invalid().is_empty() && !is_cut_short);
    }
    // A few damaged characters make dirty records; they don't make a file another encoding.
    if invalid * 10 <= valid {
        return UTF_8;
    }
    // Statistics take a lone `£` for Polish `Ł`, which no number follows.
    let mut signs = head.iter().enumerate().filter(|(_, byte)| !byte.is_ascii());
    if signs.all(|(at, byte)| *byte == 0xa3 && head.get(at + 1).is_some_and(u8::is_ascii_digit)) {
        return WINDOWS_1252;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(head, is_whole_file);
    detector.guess(could_be_a_few_hanzi(head).then_some(b"cn"), Utf8Detection::Deny)
}

/// Both ends of a file, without the characters that cutting it may have broken.
fn whole_lines(head: &[u8], tail: &[u8]) -> Vec<u8> {
    let is_break = |byte: &u8| *byte < b' ';
    let head_end = head.iter().rposition(is_break).unwrap_or(head.len());
    [&head[..head_end], &tail[tail.iter().position(is_break).unwrap_or(tail.len())..]].concat()
}

/// The runs of bytes outside ASCII, each once, if they are too few to go by.
fn few_words(sample: &[u8]) -> Option<Vec<&[u8]>> {
    let mut words: Vec<_> = sample.split(u8::is_ascii).filter(|word| !word.is_empty()).collect();
    words.sort_unstable();
    words.dedup();
    (words.iter().map(|word| word.len()).sum::<usize>() < FEW_BYTES).then_some(words)
}

/// A few words are too little for statistics, and Chinese is then the likeliest reading.
fn could_be_a_few_hanzi(sample: &[u8]) -> bool {
    let is_common_hanzi = |word: &&[u8]| {
        word.len().is_multiple_of(2) && word.chunks(2).all(|pair| matches!(pair, [0xa1..=0xd7, 0xa1..=0xfe]))
    };
    few_words(sample).is_some_and(|words| words.iter().all(is_common_hanzi))
}

fn note_if_doubtful(encoding: &'static Encoding, sample: &[u8], notes: &mut Notes) {
    let Some(first) = sample.iter().position(|byte| !byte.is_ascii()) else { return };
    let is_in_a_latin_word = |pair: &[u8]| pair[0].is_ascii_alphabetic() && !pair[1].is_ascii();
    // Some Chinese words in GBK are valid UTF-8 as well, but accents seldom stand alone.
    let is_doubtful = match encoding == UTF_8 {
        true => could_be_a_few_hanzi(sample) && !sample.windows(2).any(is_in_a_latin_word),
        false => few_words(sample).is_some(),
    };
    if is_doubtful {
        let is_separator = |byte: &u8| *byte < b' ' || b",;\"".contains(byte);
        let start = sample[..first].iter().rposition(is_separator).map_or(0, |before| before + 1);
        let word = sample[start..].split(is_separator).next().unwrap_or_default();
        let read = |encoding: &'static Encoding| quote(&encoding.decode_without_bom_handling(word).0);
        let others = if encoding.is_single_byte() { [WINDOWS_1252, WINDOWS_1250] } else { [GBK, BIG5] };
        let other = others[usize::from(others[0] == encoding)];
        let name = |encoding: &'static Encoding| encoding.name().to_lowercase();
        let message = format!(
            "too few characters are outside ASCII to be sure of {}; check that {} is right, which {} reads as {}",
            name(encoding),
            read(encoding),
            name(other),
            read(other)
        );
        notes.add("encoding", message);
    }
}
