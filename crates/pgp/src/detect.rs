//! Telling a PGP message by its first bytes.
//!
//! A binary message has no magic number, and its first byte can also start a Chinese character. So the first packet's
//! version and algorithm must be right too. They are control characters, which text doesn't have there.

const ARMOR: &[u8] = b"-----BEGIN PGP MESSAGE";
const CLEAR_SIGNED: &[u8] = b"-----BEGIN PGP SIGNED MESSAGE";

const PUBLIC_KEY_SESSION_KEY: u8 = 1;
const SIGNATURE: u8 = 2;
const PASSPHRASE_SESSION_KEY: u8 = 3;
const ONE_PASS_SIGNATURE: u8 = 4;
const COMPRESSED: u8 = 8;
const MARKER: u8 = 10;

/// Whether a file that starts with `head` is a PGP message. 64 bytes are enough.
pub fn is_pgp(head: &[u8]) -> bool {
    // Raw deflate has no signature, so it counts only under GnuPG's one-byte header. Otherwise a Chinese character
    // and the delimiter `\x01` could pass for it.
    let is_deflated = head.starts_with(&[0xa3, 1]);
    is_armored(head) || is_clear_signed(head) || is_deflated || first_packet(head).is_some_and(starts_message)
}

pub(crate) fn is_armored(head: &[u8]) -> bool {
    without_blanks(head).starts_with(ARMOR)
}

pub(crate) fn is_clear_signed(head: &[u8]) -> bool {
    without_blanks(head).starts_with(CLEAR_SIGNED)
}

/// Skips a byte order mark and empty lines.
pub(crate) fn without_blanks(head: &[u8]) -> &[u8] {
    head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start()
}

/// Its tag, and the start of its body.
fn first_packet(head: &[u8]) -> Option<(u8, &[u8])> {
    let (tag, length_bytes) = match *head {
        [first @ 0x80..0xc0, ..] => (first >> 2 & 0x0f, [1, 2, 4, 0][usize::from(first & 3)]),
        [first @ 0xc0..=0xff, 192..224, ..] => (first & 0x3f, 2),
        [first @ 0xc0..=0xff, 255, ..] => (first & 0x3f, 5),
        [first @ 0xc0..=0xff, ..] => (first & 0x3f, 1),
        _ => return None,
    };
    Some((tag, head.get(1 + length_bytes..)?))
}

fn starts_message(packet: (u8, &[u8])) -> bool {
    matches!(
        packet,
        (PUBLIC_KEY_SESSION_KEY, [3, _, _, _, _, _, _, _, _, 1 | 2 | 8 | 16 | 18 | 20 | 25 | 26, ..])
            | (PUBLIC_KEY_SESSION_KEY, [6, 0, ..] | [6, 21, 4, ..] | [6, 33, 6, ..])
            | (PASSPHRASE_SESSION_KEY, [4, 1..=13, 0..=4, ..] | [5, 7..=13, 1..=3, ..] | [6, _, 7..=13, 1..=3, ..])
            | (ONE_PASS_SIGNATURE, [3 | 6, 0 | 1, 1..=14, ..])
            | (SIGNATURE, [4 | 6, 0 | 1, 1..=28, 1..=14, ..] | [3, 5, 0 | 1, ..])
            | (COMPRESSED, [2, 0x78 | 0x68 | 0x58, ..] | [3, b'B', b'Z', ..])
            | (MARKER, [b'P', b'G', b'P', ..])
    )
}
