//! The first records of a source, as a run would read them.

use std::sync::Arc;

use chrono_tz::Tz;
use longshore_model::{Limits, Preview, PreviewColumn, Reader, Result};
use longshore_records::{Encoder, Refusal, Value};

use crate::channels::Channels;
use crate::{FeedRequest, LargeRecordRoom, Meters, Purpose, Source};

/// The records that a preview reads, and the files that it names.
const PREVIEW_RECORDS: usize = 100;
const PREVIEW_FILES: usize = 1000;
/// The text after which a preview stops short of that many records.
const PREVIEW_BYTES: usize = 4 << 20;

/// `reader` is the one that `source` was opened with. Zoned times are shown in `zone`.
pub async fn preview(source: &dyn Source, reader: &Reader, zone: Tz) -> Result<Preview> {
    let listing = source.list().await?;
    if listing.files.is_empty() {
        return Err(listing.lack(reader));
    }
    if reader.is_copy() {
        let files = listing.files.into_iter().take(PREVIEW_FILES).map(|file| file.path).collect();
        return Ok(Preview { files, ..Preview::default() });
    }
    let mut meters = Meters::new(&Limits::default(), Arc::default());
    meters.block_size.records = PREVIEW_RECORDS;
    let request = FeedRequest {
        purpose: Purpose::Preview,
        files: &listing.files[..listing.files.len().min(PREVIEW_RECORDS)],
        channels: 1,
        meters,
        fingerprints: Arc::default(),
        partitioning: None,
    };
    let mut channel = Channels::new(source, request).await?.open_first().await?;
    let columns = channel.learn_columns(None).await?;
    let room = LargeRecordRoom::default();
    let mut rows = Rows { zone, rows: Vec::new() };
    let mut dirty_records = Vec::new();
    let mut records = 0;
    let mut bytes = 0;
    while records == 0
        && let Some(mut file) = channel.next_file()
    {
        while records < PREVIEW_RECORDS
            && bytes < PREVIEW_BYTES
            && let Some(read) = file.next(&room).await?
        {
            records += read.block.records();
            bytes += read.block.bytes();
            dirty_records.extend(read.block.convert(&mut rows).dirty);
        }
    }
    rows.rows.truncate(PREVIEW_RECORDS);
    let fields = columns.iter().flat_map(|columns| &columns.schema.fields);
    Ok(Preview {
        files: listing.files.into_iter().take(PREVIEW_FILES).map(|file| file.path).collect(),
        columns: fields.map(|field| PreviewColumn { name: field.name.clone(), kind: field.kind }).collect(),
        rows: rows.rows,
        dirty_records,
    })
}

/// Keeps each row as text, where a target's encoder would make its bytes.
struct Rows {
    zone: Tz,
    rows: Vec<Vec<Option<String>>>,
}

impl Encoder for Rows {
    fn encode(&mut self, row: &[Value], _out: &mut Vec<u8>) -> Result<(), Refusal> {
        let text_of = |value: &Value| {
            let mut text = Vec::new();
            value.write_text(self.zone, &mut text);
            (!matches!(value, Value::Null)).then(|| String::from_utf8_lossy(&text).into_owned())
        };
        self.rows.push(row.iter().map(text_of).collect());
        Ok(())
    }
}
