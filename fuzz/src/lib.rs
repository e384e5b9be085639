//! What the fuzz targets share.

use chrono_tz::Tz;
use longshore_formats::{Format, InputFormat};
use longshore_model::DirtyRecord;
use longshore_records::{BlockSize, Encoder, Refusal, Value};

/// The rows, the dirty records, and the text of the header, the footer and the totals.
pub type Outcome = Result<(Vec<(u64, Vec<u8>)>, Vec<DirtyRecord>, Vec<String>), String>;

pub fn read(input: &dyn InputFormat, format: &Format, file: &[u8], step: usize) -> Outcome {
    let mut cutter = input.cutter(format, "in.csv", BlockSize { bytes: 8 * step, ..BlockSize::default() });
    file.chunks(step).try_for_each(|chunk| cutter.push(chunk)).map_err(|error| error.message)?;
    cutter.finish().map_err(|error| error.message)?;
    let (mut rows, mut dirty) = (Vec::new(), Vec::new());
    while let Some(block) = cutter.pop() {
        let batch = block.convert(&mut AsText);
        assert_eq!(batch.records_read as usize, batch.len() + batch.dirty.len());
        rows.extend((0..batch.len()).map(|row| (batch.line(row), batch.row(row).to_vec())));
        dirty.extend(batch.dirty);
    }
    let dropped = [cutter.summary().header, cutter.summary().footer].map(str::to_owned);
    Ok((rows, dirty, dropped.into_iter().chain(cutter.summary().totals.iter().map(ToString::to_string)).collect()))
}

struct AsText;

impl Encoder for AsText {
    fn encode(&mut self, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<(), Refusal> {
        for value in row {
            value.write_text(Tz::UTC, out);
            out.push(if *value == Value::Null { 0xfe } else { 0xff });
        }
        Ok(())
    }
}
