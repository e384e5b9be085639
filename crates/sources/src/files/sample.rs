//! The bytes that a guess goes by: the head of a file or of its first entry, once unpacked, and its end.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use longshore_formats::{End, InputFormat};
use longshore_model::{ReaderFormat, Result, SourceFile, member_path};
use longshore_remote::{CHUNK_BYTES, Download, Remote};

use super::unpack::{Piece, UNMATCHED, UnpackOptions, is_plain, unpack};

const HEAD_BYTES: usize = 1 << 20;
const TAIL_BYTES: usize = 64 << 10;
/// A packed file must be read through to reach its end. The guess does without an end that takes longer than this.
const MAX_TIME_TO_END: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Sample {
    /// The file, or `archive!entry`.
    pub name: String,
    pub head: Vec<u8>,
    /// Empty where the head is the whole file, and None where the end could not be read.
    tail: Option<Vec<u8>>,
    /// Where an archive gave no bytes: the first entry that another `entryFilter` would match.
    pub only_unmatched: Option<String>,
    /// Where the bytes are a sheet's or a Parquet file's rows: the file's format, and what reads them.
    pub table: Option<(ReaderFormat, Arc<dyn InputFormat>)>,
    /// A workbook's visible sheets with cells.
    pub sheets: Vec<String>,
}

impl Sample {
    pub async fn of(options: UnpackOptions, remote: &Remote, file: &SourceFile) -> Result<Self> {
        let download = || remote.download(file).limit_buffer(CHUNK_BYTES);
        let has_sheet = options.reader.sheet.is_some();
        let is_large = file.size > 4 * HEAD_BYTES as u64;
        let may_seek = is_large && download().next().await?.is_some_and(|start| is_plain(&start, &file.path));
        let next = async |mut download: Download| Ok(download.next().await?.map(|chunk| (chunk, download)));
        let mut pieces = unpack(Arc::new(options), &file.path, stream::try_unfold(download(), next).fuse().boxed());
        let mut sample = Self { name: file.path.clone(), ..Self::default() };
        let is_whole = match sample.read_head(&mut pieces, &file.path).await {
            // With no `sheet`, the sheets to choose from are all that there is to learn.
            Err(_) if sample.table.is_none() && sample.sheets.len() > 1 && !has_sheet => true,
            outcome => outcome?,
        };
        // Parquet has no footer of rows.
        if is_whole || matches!(sample.table, Some((ReaderFormat::Parquet, _))) {
            sample.tail = Some(Vec::new());
            return Ok(sample);
        }
        let reading = async {
            if !may_seek {
                return sample.read_through(pieces).await;
            }
            drop(pieces);
            let mut last = download().starting_at((file.size - TAIL_BYTES as u64) & !1);
            let mut tail = Vec::new();
            while let Some(chunk) = last.next().await? {
                tail.extend_from_slice(&chunk);
            }
            Ok(tail)
        };
        sample.tail = tokio::time::timeout(MAX_TIME_TO_END, reading).await.ok().and_then(Result::ok);
        Ok(sample)
    }

    pub fn end(&self) -> End<'_> {
        match self.tail.as_deref() {
            Some([]) => End::InHead,
            Some(tail) => End::Tail(tail),
            None => End::Unseen,
        }
    }

    /// Tells whether the head is all there is.
    async fn read_head(&mut self, pieces: &mut BoxStream<'static, Result<Piece>>, path: &str) -> Result<bool> {
        while self.head.len() < HEAD_BYTES {
            match pieces.try_next().await? {
                Some(Piece::Bytes(bytes)) => {
                    self.head.extend_from_slice(&bytes);
                    self.only_unmatched = None;
                }
                None => return Ok(true),
                Some(Piece::Entry { .. } | Piece::Table { .. } | Piece::Skipped { .. }) if !self.head.is_empty() => {
                    return Ok(true);
                }
                Some(Piece::Entry { name }) => {
                    self.name = member_path(path, name.as_deref());
                    self.table = None;
                }
                Some(Piece::Table { name, key, format }) => {
                    self.name = member_path(path, name.as_deref());
                    self.table = Some((key, format));
                }
                Some(Piece::Sheets(_)) if !self.head.is_empty() => return Ok(true),
                Some(Piece::Sheets(sheets)) => self.sheets = sheets,
                Some(Piece::Skipped { name, why: UNMATCHED }) => drop(self.only_unmatched.get_or_insert(name)),
                Some(_) => {}
            }
        }
        Ok(false)
    }

    /// Returns the tail. If little follows the head, that joins the head instead.
    async fn read_through(&mut self, mut pieces: BoxStream<'static, Result<Piece>>) -> Result<Vec<u8>> {
        let mut rest = Vec::new();
        let mut offset = self.head.len();
        while let Some(piece) = pieces.try_next().await? {
            if let Piece::Bytes(bytes) = piece {
                rest.extend_from_slice(&bytes);
                let surplus = rest.len().saturating_sub(TAIL_BYTES);
                rest.drain(..surplus);
                offset += surplus;
            } else if !matches!(piece, Piece::Position(_)) {
                break;
            }
        }
        if offset == self.head.len() {
            self.head.append(&mut rest);
        }
        // UTF-16 can be decoded only from an even offset.
        Ok(rest.split_off(rest.len().min(offset % 2)))
    }
}
