//! Measures decoding, cutting and converting on one core, with no target.
//!
//! `cargo run --release -p longshore-formats --example throughput -- FILE 'READER'`, where `READER` is a job's
//! `reader` in JSON.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use longshore_formats::{Delimited, Format, InputFormat};
use longshore_model::Reader;
use longshore_records::{BlockSize, Encoder, Refusal, Value};

struct Discard;

impl Encoder for Discard {
    fn encode(&mut self, row: &[Value<'_>], _: &mut Vec<u8>) -> Result<(), Refusal> {
        black_box(row);
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, reader] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: throughput FILE READER".into());
    };
    let (bytes, reader) = (std::fs::read(file)?, serde_json::from_str::<Reader>(reader)?);
    let format = Format::new(&reader, "run")?;
    let (started, mut converting, mut rows, mut dirty) = (Instant::now(), Duration::ZERO, 0, 0);
    let mut cutter = Delimited.cutter(&format, file, BlockSize::default());
    for chunk in bytes.chunks(64 << 10).map(Some).chain([None]) {
        match chunk {
            Some(chunk) => cutter.push(chunk)?,
            None => cutter.finish()?,
        }
        while let Some(block) = cutter.pop() {
            let started = Instant::now();
            let batch = block.convert(&mut Discard);
            (rows, dirty, converting) = (rows + batch.len(), dirty + batch.dirty.len(), converting + started.elapsed());
        }
    }
    let (total, megabytes) = (started.elapsed(), bytes.len() as f64 / 1e6);
    println!("{rows} rows and {dirty} dirty records in {total:.1?}, {:.0} MB/s", megabytes / total.as_secs_f64());
    println!("decoding and cutting {:.1?}, converting {converting:.1?}", total - converting);
    Ok(())
}
