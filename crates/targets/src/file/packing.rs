//! The layers of one output, from the inside: its format, its compression and its encryption. All of this blocks.

use std::io::{self, BufReader};
use std::path::PathBuf;
use std::sync::Arc;

use bzip2::write::BzEncoder;
use chrono::{Datelike, NaiveDateTime, Timelike};
use flate2::write::GzEncoder;
use longshore_formats::{OutputFormat, Parts, Sink};
use longshore_model::Compression;
use longshore_pgp::Encryptor;
use zip::ZipWriter;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;

use super::outlet::{Outlet, Written};
use super::sink::{Blocking, Layered, OutletSink, Spool};

/// bzip2 needs the most.
const COMPRESSOR_BYTES: usize = 6 << 20;
const ENCRYPTOR_BYTES: usize = 3 << 20;

#[derive(Clone)]
pub struct Packing {
    pub format: Arc<dyn OutputFormat>,
    pub compression: Compression,
    pub encryptor: Option<Arc<Encryptor>>,
    pub entry_name: String,
    pub entry_time: NaiveDateTime,
    pub spool_dir: PathBuf,
}

impl Packing {
    pub fn held_bytes(&self) -> usize {
        let compressor = if self.compression == Compression::None { 0 } else { COMPRESSOR_BYTES };
        let encryptor = if self.encryptor.is_some() { ENCRYPTOR_BYTES } else { 0 };
        self.format.held_bytes() + compressor + encryptor
    }

    pub fn write(&self, parts: Parts<'_>, outlet: Option<Outlet>, blocking: &Blocking) -> io::Result<Written> {
        let outlet = outlet.filter(|_| self.format.is_streamed() && self.compression != Compression::Zip);
        if self.compression == Compression::Zip && self.encryptor.is_none() {
            return self.zip(parts, blocking)?.rewound().map(Written::Spooled);
        }
        let mut sink = OutletSink::open(outlet, &self.spool_dir, blocking)?;
        match &self.encryptor {
            Some(encryptor) => encryptor.encrypt(&mut sink, |plain| self.pack(parts, &mut Layered(plain), blocking))?,
            None => self.pack(parts, &mut sink, blocking)?,
        }
        sink.finish()
    }

    fn pack(&self, parts: Parts<'_>, out: &mut dyn Sink, blocking: &Blocking) -> io::Result<()> {
        match self.compression {
            Compression::Gzip => self.through(GzEncoder::new(out, Default::default()), parts)?.finish().map(drop),
            Compression::Bzip2 => self.through(BzEncoder::new(out, Default::default()), parts)?.finish().map(drop),
            Compression::Zstd => {
                let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                self.through(encoder, parts)?.finish().map(drop)
            }
            Compression::Zip => io::copy(&mut BufReader::new(self.zip(parts, blocking)?.rewound()?), out).map(drop),
            Compression::Auto | Compression::None => self.format.write(parts, out),
        }
    }

    fn through<W: io::Write + Send>(&self, compressor: W, parts: Parts<'_>) -> io::Result<W> {
        let mut sink = Layered(compressor);
        self.format.write(parts, &mut sink)?;
        Ok(sink.0)
    }

    fn zip(&self, parts: Parts<'_>, blocking: &Blocking) -> io::Result<Spool> {
        let unwrapped = |error| if let ZipError::Io(error) = error { error } else { error.into() };
        let at = self.entry_time;
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(|part| part as u8);
        let time = zip::DateTime::from_date_and_time(at.year() as u16, month, day, hour, minute, second);
        // The size isn't known yet, and may pass 4 GiB.
        let options = SimpleFileOptions::default().large_file(true).last_modified_time(time.unwrap_or_default());
        let mut archive = ZipWriter::new(Spool::new(&self.spool_dir, blocking)?);
        archive.start_file(&self.entry_name, options).map_err(unwrapped)?;
        self.through(archive, parts)?.finish().map_err(unwrapped)
    }
}
