//! The formats that are lines of text, and the lines that they have around their records.

mod charset;
mod delimited;
mod digits;
mod fixed;
mod footer;
mod json;

use std::io;

use chrono::{Offset, TimeZone};
use chrono_tz::Tz;
use longshore_model::{DatePattern, Result, WriterFormat};
use longshore_records::{DateValue, Encoder};

use self::charset::Charset;
use self::delimited::LineEncoder;
use self::fixed::FixedEncoder;
use self::footer::Footer;
use self::json::JsonEncoder;
use super::{OutputFormat, OutputPlan, Parts, Sink};

pub fn delimited(plan: &OutputPlan<'_>) -> Result<Box<dyn OutputFormat>> {
    let encoder = LineEncoder::new(plan)?;
    let opening = encoder.header(plan)?;
    Lines::boxed(plan, encoder, Frame { opening, ..Frame::default() })
}

pub fn fixed(plan: &OutputPlan<'_>) -> Result<Box<dyn OutputFormat>> {
    let encoder = FixedEncoder::new(plan)?;
    let opening = encoder.header(plan)?;
    Lines::boxed(plan, encoder, Frame { opening, ..Frame::default() })
}

pub fn json(plan: &OutputPlan<'_>) -> Result<Box<dyn OutputFormat>> {
    let line_end = plan.writer.line_delimiter.text();
    if plan.writer.format() == WriterFormat::Jsonl {
        return Lines::boxed(plan, JsonEncoder::new(plan, "", &line_end)?, Frame::default());
    }
    let frame = Frame { opening: "[".into(), separator_bytes: 1, closing: format!("{line_end}]{line_end}").into() };
    Lines::boxed(plan, JsonEncoder::new(plan, &format!(",{line_end}"), "")?, frame)
}

/// What a format itself has around its records.
#[derive(Default)]
struct Frame {
    opening: Vec<u8>,
    /// Each record starts with so many bytes that part it from the one before, and the first goes without them.
    separator_bytes: usize,
    closing: Vec<u8>,
}

struct Lines<E> {
    encoder: E,
    /// The byte order mark and `headerLine`.
    preamble: Vec<u8>,
    frame: Frame,
    footer: Option<Footer>,
}

impl<E: Encoder + Clone + Sync + 'static> Lines<E> {
    fn boxed(plan: &OutputPlan<'_>, encoder: E, frame: Frame) -> Result<Box<dyn OutputFormat>> {
        let writer = plan.writer;
        let mut preamble = Charset::new(writer.encoding.0).mark().to_vec();
        if let Some(line) = &writer.header_line {
            preamble.extend(encoded(plan, "headerLine", line)?);
            preamble.extend(encoded(plan, "lineDelimiter", &writer.line_delimiter.text())?);
        }
        let footer = writer.footer_line.as_ref().map(|line| Footer::new(plan, line)).transpose()?;
        Ok(Box::new(Self { encoder, preamble, frame, footer }))
    }
}

impl<E: Encoder + Clone + Sync + 'static> OutputFormat for Lines<E> {
    fn encoder(&self) -> Box<dyn Encoder> {
        match &self.footer {
            Some(footer) => footer.summing(self.encoder.clone()),
            None => Box::new(self.encoder.clone()),
        }
    }

    fn write(&self, parts: Parts<'_>, out: &mut dyn Sink) -> io::Result<()> {
        out.write_all(&self.preamble)?;
        out.write_all(&self.frame.opening)?;
        let mut figures = self.footer.as_ref().map(Footer::figures);
        let mut is_first = true;
        for part in parts {
            let mut part = part?;
            if let Some(figures) = &mut figures {
                figures.add(&mut part)?;
            }
            if part.rows > 0 && std::mem::take(&mut is_first) {
                part.bytes.drain(..self.frame.separator_bytes);
            }
            out.send(part.bytes)?;
        }
        out.write_all(&self.frame.closing)?;
        figures.map_or(Ok(()), |figures| out.write_all(&figures.line().map_err(io::Error::other)?))
    }
}

/// The text of one of the writer's keys, in the file's encoding.
fn encoded(plan: &OutputPlan<'_>, key: &str, text: &str) -> Result<Vec<u8>> {
    let mut charset = Charset::new(plan.writer.encoding.0);
    let mut bytes = Vec::new();
    if charset.write(text, &mut bytes) {
        return Ok(bytes);
    }
    let lost = charset.first_lost(text).unwrap_or_default();
    Err(plan.invalid(format!("`writer.{key}` holds {lost:?}, which `writer.encoding` lacks")))
}

fn format_date(date: DateValue, pattern: &DatePattern, zone: Tz, out: &mut String) {
    let offset = zone.offset_from_utc_datetime(&date.instant(zone).naive_utc()).fix();
    out.clear();
    // Writing to a string can't fail.
    let _ = pattern.write(date.wall_clock(zone), offset, out);
}
