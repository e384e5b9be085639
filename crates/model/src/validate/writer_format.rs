//! Whether a file writer's name, format and keys agree.

use chrono_tz::Tz;

use super::Findings;
use crate::WriterFormat::{Csv, Excel, Fixed, Json, Jsonl, Parquet, Text};
use crate::{Compression, Extensions, FileWriter, FooterPart, RunDates, Violation, WriterFormat, limits};

const MAX_WIDTH: usize = 1 << 20;
const MAX_IMPLIED_SCALE: u8 = 18;

impl FileWriter {
    /// What the file's name promises and the writer would not keep.
    pub fn name_violations(&self) -> Vec<Violation> {
        let mut found = Findings::default();
        let format = self.format();
        let names = [("/path", Some(&self.path)), ("/entryName", self.entry_name.as_ref())];
        for (pointer, name) in names {
            let Some(name) = name.map(|name| Extensions::of(name)) else { continue };
            let extension = &name.content;
            if name.is_unwritten() {
                let detail = format!(
                    "`.{extension}` promises a format that Longshore can't write; use `.csv`, `.txt`, `.jsonl`, \
                     `.json`, `.xlsx` or `.parquet`"
                );
                found.refuse(pointer, detail);
            } else if let Some(promised @ (Excel | Parquet)) = name.format().filter(|&promised| promised != format) {
                let detail = format!("`.{extension}` promises `{promised}`, but `fileFormat` is `{format}`");
                found.refuse(pointer, detail);
            }
        }
        let is_unkept = Extensions::of(&self.path).promises_pgp() && self.pgp.is_none();
        found.refuse_if(is_unkept, "/path", "promises an encrypted file; set `pgp`, or choose another name");
        found.0
    }

    pub(super) fn check_format(&self, found: &mut Findings) {
        found.include("", self.name_violations());
        let format = self.format();
        for (key, is_set, formats) in self.format_keys() {
            if is_set && !formats.contains(&format) {
                found.refuse(&format!("/{key}"), format!("has no use with `fileFormat: {format}`"));
            }
        }
        match format {
            Csv | Text => self.check_delimiters(found),
            Fixed => self.check_widths(found),
            Jsonl | Json => {
                let ends_lines = matches!(&*self.line_delimiter.text(), "\n" | "\r\n");
                found.refuse_if(!ends_lines, "/lineDelimiter", "must be `\\n` or `\\r\\n` in JSON");
            }
            Excel => self.check_workbook(found),
            Parquet => {
                let is_unknown = matches!(self.compress, Compression::Bzip2 | Compression::Zip);
                let detail = "packs a Parquet file's pages, and must be `auto` (Snappy), `none`, `gzip` or `zstd`";
                found.refuse_if(is_unknown, "/compress", detail);
            }
            WriterFormat::Auto | WriterFormat::Zip => {}
        }
        if let Some(Err(problem)) = self.footer_line.as_deref().map(FooterPart::parse) {
            found.refuse("/footerLine", problem);
        }
        let has_figures = |line: &str| !FooterPart::parse(line).is_ok_and(|parts| parts.len() == 1);
        let detail = "is written before any record, so `{count}` and `{sum:…}` are only for `footerLine`";
        found.refuse_if(self.header_line.as_deref().is_some_and(has_figures), "/headerLine", detail);
    }

    /// Each key that only some formats have, whether it is set, and those formats.
    fn format_keys(&self) -> [(&'static str, bool, &'static [WriterFormat]); 12] {
        const TEXT_FORMATS: &[WriterFormat] = &[Csv, Text, Fixed, Jsonl, Json];
        let default = Self::default();
        [
            ("fieldDelimiter", self.field_delimiter != default.field_delimiter, &[Csv, Text]),
            ("nullFormat", self.null_format != default.null_format, &[Csv, Text]),
            ("encoding", self.encoding != default.encoding, &[Csv, Text, Fixed]),
            ("header", self.header, &[Csv, Text, Fixed, Excel]),
            ("lineDelimiter", self.line_delimiter.text() != default.line_delimiter.text(), TEXT_FORMATS),
            ("dateFormat", self.date_format.is_some(), TEXT_FORMATS),
            ("headerLine", self.header_line.is_some(), TEXT_FORMATS),
            ("footerLine", self.footer_line.is_some(), TEXT_FORMATS),
            ("widths", self.widths.is_some(), &[Fixed]),
            ("widthUnit", self.width_unit.is_some(), &[Fixed]),
            ("impliedScale", self.implied_scale.is_some(), &[Fixed]),
            ("sheet", self.sheet.is_some(), &[Excel]),
        ]
    }

    fn check_delimiters(&self, found: &mut Findings) {
        let field = self.field_delimiter.text();
        let line = self.line_delimiter.text();
        found.refuse_if(line.is_empty(), "/lineDelimiter", "can't be empty");
        let holds_line = !line.is_empty() && field.contains(line.as_ref());
        found.refuse_if(holds_line, "/fieldDelimiter", "can't hold `lineDelimiter`");
        let splits = |delimiter: &str| !delimiter.is_empty() && self.null_format.contains(delimiter);
        found.refuse_if(splits(&field) || splits(&line), "/nullFormat", "can't hold a delimiter");
    }

    fn check_widths(&self, found: &mut Findings) {
        let widths = self.widths.as_deref().unwrap_or_default();
        found.refuse_if(widths.is_empty(), "/widths", "is required with `fileFormat: fixed`: one for each column");
        for (position, &width) in widths.iter().enumerate() {
            found.within(&format!("/widths/{position}"), width, 1..=MAX_WIDTH);
        }
        if widths.iter().fold(0, |sum: usize, &width| sum.saturating_add(width)) > limits::RECORD_BYTES {
            found.refuse("/widths", format!("add up to more than the limit of {} bytes", limits::RECORD_BYTES));
        }
        found.within("/impliedScale", self.implied_scale, 0..=MAX_IMPLIED_SCALE);
        let detail = "must have one byte for a space in a fixed-width file, as `utf-8` and `gbk` do";
        found.refuse_if(!self.encoding.0.is_ascii_compatible(), "/encoding", detail);
    }

    fn check_workbook(&self, found: &mut Findings) {
        let is_packed = !matches!(self.compress, Compression::Auto | Compression::None);
        let is_unnamed = is_packed && self.compress != Extensions::of(&self.path).compression;
        found.refuse_if(is_unnamed, "/compress", "must show in a workbook's name, as in `book.xlsx.zip`");
        let Some(Ok(name)) = self.sheet.as_ref().map(|name| RunDates::ANY.fill(name, Tz::UTC)) else { return };
        let is_allowed = (1..=31).contains(&name.encode_utf16().count())
            && !name.contains(|character: char| character.is_control() || "*?:[]\\/".contains(character))
            && name.trim_matches('\'') == name;
        let detail = "must be 1 to 31 characters, with none of `* ? : [ ] \\ /` and no `'` at either end";
        found.refuse_if(!is_allowed, "/sheet", detail);
    }
}
