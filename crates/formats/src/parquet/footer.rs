//! The little that must be known of a footer before the library is given it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// The footer's length, and the closing signature.
const TAIL_BYTES: u64 = 8;

/// The most fields and groups that the schema can have.
pub(super) fn schema_elements(file: &File) -> io::Result<u64> {
    let cut_short = || io::Error::new(io::ErrorKind::UnexpectedEof, "it does not end as a Parquet file does");
    let tail_start = file.metadata()?.len().checked_sub(TAIL_BYTES).ok_or_else(cut_short)?;
    let mut tail = [0; TAIL_BYTES as usize];
    file.read_exact_at(&mut tail, tail_start)?;
    let [a, b, c, d, b'P', b'A', b'R', b'1'] = tail else { return Err(cut_short()) };
    let length = u64::from(u32::from_le_bytes([a, b, c, d]));
    let mut head = [0; 9];
    file.read_exact_at(&mut head, tail_start.checked_sub(length).ok_or_else(cut_short)?)?;
    // In Thrift's compact form: field 1, the version; then field 2, a list that starts with its size.
    Ok(match head {
        [0x15, 0..0x80, 0x19, 0xf0..=0xff, size @ ..] => {
            let digits = size.iter().position(|digit| digit & 0x80 == 0).map_or(size.len(), |last| last + 1);
            size[..digits].iter().rev().fold(0, |size, digit| size << 7 | u64::from(digit & 0x7f))
        }
        [0x15, 0..0x80, 0x19, short, ..] => u64::from(short >> 4),
        _ => length,
    })
}

/// Whether one file ends and another begins past `position`. The last one's footer would then point into the first,
/// whose rows alone would be read. In a sound file, only indexes and the footer are there.
pub(super) fn has_joint(file: &File, mut position: u64) -> io::Result<bool> {
    // The high byte of a footer's length, and two signatures.
    const JOINT: &[u8] = b"\0PAR1PAR1\x15";
    let length = file.metadata()?.len();
    let mut buffer = vec![0; 64 << 10];
    while position.saturating_add(JOINT.len() as u64) <= length {
        let count = (length - position).min(buffer.len() as u64) as usize;
        file.read_exact_at(&mut buffer[..count], position)?;
        if memchr::memmem::find(&buffer[..count], JOINT).is_some() {
            return Ok(true);
        }
        position += (count + 1 - JOINT.len()) as u64;
    }
    Ok(false)
}
