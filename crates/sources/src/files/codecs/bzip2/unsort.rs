//! Undoes the Burrows-Wheeler transform.
//!
//! Each row of the sorted rotations links to the next, and the text is the bytes along that chain. The chain is cut at
//! rows that are chosen beforehand, the stretches are followed side by side, and then they are put in order.

use std::ops::Range;

use super::block::SortedBlock;

/// As many loads as a core keeps in flight.
const LANES: usize = 12;
/// A stretch starts at every row that is a multiple of this, and at the origin.
const STRIDE: usize = 1 << 11;
/// A power of two above the rows of the largest block, so that a masked row needs no check.
const ROWS: usize = 1 << 20;

#[derive(Default)]
pub struct Unsorter {
    /// For each row: the next row times 256, plus the byte.
    links: Vec<u32>,
    /// Each lane's bytes in a part of its own, and then those of the stretches that were finished alone.
    scattered: Vec<u8>,
    stretches: Vec<Stretch>,
    text: Vec<u8>,
}

#[derive(Clone, Default)]
struct Stretch {
    /// In the scattered bytes.
    parts: [Range<usize>; 2],
    /// The row that it leads to.
    end: usize,
}

impl Unsorter {
    pub fn bytes(&self) -> &[u8] {
        &self.text
    }

    pub fn unsort(&mut self, block: &SortedBlock) {
        let rows = block.bytes().len();
        self.link(block.bytes());
        let starts = (0..rows).step_by(STRIDE).chain((!block.origin.is_multiple_of(STRIDE)).then_some(block.origin));
        let starts: Vec<usize> = starts.collect();
        self.follow(&starts, block.origin, rows);

        self.text.clear();
        let mut row = block.origin;
        // A text that repeats itself has a shorter chain, which is then gone round again.
        while self.text.len() < rows {
            let stretch = &self.stretches[if row.is_multiple_of(STRIDE) { row / STRIDE } else { starts.len() - 1 }];
            stretch.parts.iter().for_each(|part| self.text.extend_from_slice(&self.scattered[part.clone()]));
            row = stretch.end;
        }
        self.text.truncate(rows);
    }

    fn link(&mut self, bytes: &[u8]) {
        // Sorted bytes come in runs. With one counter for each, every step would wait for the one before.
        const PARTS: usize = 4;
        if self.links.is_empty() {
            self.links = vec![0; ROWS];
        }
        let links: &mut [u32; ROWS] = self.links.as_mut_slice().try_into().expect("it has that length");
        let length = bytes.len() / PARTS;
        let parts: [&[u8]; PARTS] = std::array::from_fn(|part| &bytes[part * length..][..length]);
        let rest = PARTS * length..bytes.len();
        let mut next = [[0u32; 256]; PARTS];
        for at in 0..length {
            parts.iter().zip(&mut next).for_each(|(part, counts)| counts[usize::from(part[at])] += 1);
        }
        bytes[rest.clone()].iter().for_each(|&byte| next[PARTS - 1][usize::from(byte)] += 1);
        let mut sum = 0;
        for byte in 0..256 {
            next.iter_mut().for_each(|counts| sum += std::mem::replace(&mut counts[byte], sum));
        }
        let mut place = |part: usize, row: usize, byte: u8| {
            let slot = &mut next[part][usize::from(byte)];
            links[*slot as usize % ROWS] = (row as u32) << 8 | u32::from(byte);
            *slot += 1;
        };
        for at in 0..length {
            parts.iter().enumerate().for_each(|(part, bytes)| place(part, part * length + at, bytes[at]));
        }
        rest.for_each(|row| place(PARTS - 1, row, bytes[row]));
    }

    fn follow(&mut self, starts: &[usize], origin: usize, rows: usize) {
        let links: &[u32; ROWS] = self.links.as_slice().try_into().expect("it has that length");
        let is_start = |row: usize| row.is_multiple_of(STRIDE) | (row == origin);
        let lane_bytes = rows / LANES + 1;
        self.scattered.resize(LANES * lane_bytes, 0);
        self.stretches.clear();
        self.stretches.resize(starts.len(), Stretch::default());

        // The stretches that have been begun and not ended, each with its next row.
        let mut open = Vec::new();
        let mut begun = 0;
        if let Some(&first) = starts.first_chunk::<LANES>() {
            let mut at = first;
            let mut stretch_of: [usize; LANES] = std::array::from_fn(|lane| lane);
            (0..LANES).for_each(|lane| self.stretches[lane].parts[0].start = lane * lane_bytes);
            begun = LANES;
            let mut step = 0;
            let mut is_lane_idle = false;
            while !is_lane_idle {
                for lane in 0..LANES {
                    let link = links[at[lane] % ROWS];
                    let place = lane * lane_bytes + step;
                    self.scattered[place] = link as u8;
                    at[lane] = link as usize >> 8;
                    if is_start(at[lane]) {
                        let ended = &mut self.stretches[stretch_of[lane]];
                        ended.parts[0].end = place + 1;
                        ended.end = at[lane];
                        stretch_of[lane] = begun;
                        is_lane_idle |= begun == starts.len();
                        if let Some(&start) = starts.get(begun) {
                            self.stretches[begun].parts[0].start = place + 1;
                            at[lane] = start;
                            begun += 1;
                        }
                    }
                }
                step += 1;
            }
            for lane in (0..LANES).filter(|&lane| stretch_of[lane] < starts.len()) {
                self.stretches[stretch_of[lane]].parts[0].end = lane * lane_bytes + step;
                open.push((stretch_of[lane], at[lane]));
            }
        }
        for (stretch, mut row) in open.into_iter().chain(starts.iter().copied().enumerate().skip(begun)) {
            let from = self.scattered.len();
            while self.scattered.len() == from || !is_start(row) {
                self.scattered.push(links[row % ROWS] as u8);
                row = links[row % ROWS] as usize >> 8;
            }
            self.stretches[stretch].parts[1] = from..self.scattered.len();
            self.stretches[stretch].end = row;
        }
    }
}
