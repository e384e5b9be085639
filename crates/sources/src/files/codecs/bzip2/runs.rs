//! The last step: after four equal bytes, the next says how many more there are. The checksum is of what that gives.

#[derive(Default)]
pub struct Runs {
    /// In the block's bytes: what is next, and where the bytes that stand for themselves end.
    next: usize,
    literal_end: Option<usize>,
    /// What is left of a run.
    repeats: usize,
    checksum: crc32fast::Hasher,
}

impl Runs {
    /// Returns how much of `out` it has filled, which is none only at the block's end.
    pub fn expand(&mut self, block: &[u8], out: &mut [u8]) -> usize {
        let mut filled = 0;
        while filled < out.len() && (self.repeats > 0 || self.next < block.len()) {
            let room = &mut out[filled..];
            if self.repeats > 0 {
                let count = self.repeats.min(room.len());
                room[..count].fill(block[self.next - 2]);
                self.repeats -= count;
                filled += count;
                continue;
            }
            let end = *self.literal_end.get_or_insert_with(|| self.next + literal_length(&block[self.next..]));
            let count = (end - self.next).min(room.len());
            room[..count].copy_from_slice(&block[self.next..][..count]);
            self.next += count;
            filled += count;
            if let Some(&repeats) = block.get(end).filter(|_| self.next == end) {
                self.repeats = repeats.into();
                self.next += 1;
                self.literal_end = None;
            }
        }
        self.add_to_checksum(&out[..filled]);
        filled
    }

    /// bzip2's checksum is zip's with every byte's bits the other way round, and processors have instructions for that.
    fn add_to_checksum(&mut self, bytes: &[u8]) {
        let mut mirrored = [0; 4096];
        for piece in bytes.chunks(mirrored.len()) {
            mirrored.iter_mut().zip(piece).for_each(|(mirrored, byte)| *mirrored = byte.reverse_bits());
            self.checksum.update(&mirrored[..piece.len()]);
        }
    }

    pub fn checksum(&self) -> u32 {
        self.checksum.clone().finalize().reverse_bits()
    }
}

/// Up to and including the first four equal bytes, or all.
fn literal_length(bytes: &[u8]) -> usize {
    const STEP: usize = 32;
    let mut start = 0;
    // No branch inside a step, so that it is compiled to vector instructions.
    while let Some(window) = bytes[start..].first_chunk::<{ STEP + 3 }>() {
        let is_run = |at: usize| {
            (window[at] == window[at + 1]) & (window[at] == window[at + 2]) & (window[at] == window[at + 3])
        };
        if (0..STEP).fold(false, |found, at| found | is_run(at)) {
            break;
        }
        start += STEP;
    }
    let found =
        bytes[start..].windows(4).position(|four| four[0] == four[1] && four[0] == four[2] && four[0] == four[3]);
    found.map_or(bytes.len(), |at| start + at + 4)
}
