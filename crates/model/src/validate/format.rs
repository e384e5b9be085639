//! Which keys go with which format.

use super::Findings;
use crate::ReaderFormat::{self, Auto, Csv, Excel, Fixed, Json, Jsonl, Parquet};
use crate::{ColumnSource, Encoding, Reader, Sheet, WidthUnit, limits};

/// The formats that have lines above and below their records.
const LINED: &[ReaderFormat] = &[Csv, Fixed, Excel];

impl Reader {
    /// The keys that are set and that only some formats use, each with those formats.
    fn format_keys(&self) -> Vec<(String, &'static [ReaderFormat])> {
        let own: [(&str, bool, &'static [ReaderFormat]); 18] = [
            ("/encoding", self.encoding != Encoding::default(), &[Csv, Fixed, Json, Jsonl]),
            ("/fieldDelimiter", self.field_delimiter.is_some(), &[Csv]),
            ("/csvReaderConfig", self.csv_reader_config.is_some(), &[Csv]),
            ("/textReaderConfig", self.text_reader_config.is_some(), &[Csv]),
            ("/quotedNull", self.quoted_null, &[Csv]),
            ("/sheet", self.sheet.is_some(), &[Excel]),
            ("/widthUnit", self.width_unit.is_some(), &[Fixed]),
            ("/recordLength", self.record_length.is_some(), &[Fixed]),
            ("/recordsAt", self.records_at.is_some(), &[Json]),
            ("/skipLines", self.skip_lines > 0, LINED),
            ("/skipHeader", self.skip_header, LINED),
            ("/skipFooter", self.skip_footer > 0, LINED),
            ("/footerPattern", self.footer_pattern.is_some(), LINED),
            ("/recordFilter", self.record_filter.is_some(), LINED),
            ("/allowTotalsRow", self.allow_totals_row, LINED),
            ("/commentPrefix", self.comment_prefix.is_some(), LINED),
            ("/fieldCount", self.field_count.is_some(), &[Csv, Excel]),
            ("/allowMissingFields", self.allow_missing_fields, &[Csv, Excel, Parquet]),
        ];
        let of_columns = self.column.iter().enumerate().flat_map(|(position, column)| {
            let keys: [(&str, bool, &'static [ReaderFormat]); 4] = [
                ("index", column.index.is_some(), &[Csv, Excel, Parquet]),
                ("start", column.start.is_some(), &[Fixed]),
                ("width", column.width.is_some(), &[Fixed]),
                ("pointer", column.pointer.is_some(), &[Json, Jsonl]),
            ];
            keys.into_iter().filter(|key| key.1).map(move |key| (format!("/column/{position}/{}", key.0), key.2))
        });
        own.into_iter().filter(|key| key.1).map(|key| (key.0.to_owned(), key.2)).chain(of_columns).collect()
    }

    /// The first key that would be ignored for a file that has shown itself to be of `format`. `encoding` and
    /// `skipHeader` don't count: they may be meant for the run's other files, and nothing is lost without them.
    pub fn key_unused_by(&self, format: ReaderFormat) -> Option<String> {
        let mut keys = self.format_keys().into_iter().filter(|(_, formats)| !formats.contains(&format));
        let (pointer, _) = keys.find(|(pointer, _)| !matches!(pointer.as_str(), "/encoding" | "/skipHeader"))?;
        Some(pointer[1..].replace('/', "."))
    }

    pub(super) fn check_format(&self, found: &mut Findings) {
        if self.is_copy() {
            return self.check_copied(found);
        }
        let format = self.format();
        for (pointer, formats) in self.format_keys() {
            if format == Auto && formats == [Fixed] {
                found.refuse(&pointer, "needs `fileFormat: fixed`");
            } else if format != Auto && !formats.contains(&format) {
                let names: Vec<_> = formats.iter().map(|format| format!("`{format}`")).collect();
                found.refuse(&pointer, format!("is of no use to the format `{format}`, only to {}", names.join(", ")));
            }
        }
        found.refuse_if(self.sheet == Some(Sheet::Name(String::new())), "/sheet", "can't be empty");
        if let Some(pointer) = self.records_at.as_deref().filter(|pointer| !pointer.is_empty()) {
            found.json_pointer("/recordsAt", pointer);
        }
        if format == Fixed {
            self.check_widths(found);
        }
    }

    fn check_widths(&self, found: &mut Findings) {
        let longest = self.max_record_bytes.min(limits::RECORD_BYTES);
        found.within("/recordLength", self.record_length, 1..=longest);
        let counts_bytes = self.width_unit.unwrap_or_default() == WidthUnit::Bytes;
        let is_uncountable = counts_bytes && !self.encoding.0.is_ascii_compatible();
        found.refuse_if(is_uncountable, "/widthUnit", "must be `characters` for this `encoding`");
        for (position, column) in self.column.iter().enumerate() {
            let pointer = format!("/column/{position}");
            found.within(&format!("{pointer}/start"), column.start, 1..=longest);
            found.within(&format!("{pointer}/width"), column.width, 1..=longest);
            let lacks_width = matches!(column.source(), ColumnSource::Header(_)) || column.start.is_some();
            found.refuse_if(lacks_width && column.width.is_none(), &format!("{pointer}/width"), "is required");
        }
        let mut fields = self.fixed_fields();
        found.refuse_if(fields.is_empty(), "/column", "must list the fields, each with its `width`");
        found.refuse_if(fields.len() * 2 >= limits::COLUMNS, "/column", "has too many fields for a fixed-width file");
        fields.sort_by_key(|(_, place)| (place.start, place.end));
        for pair in fields.windows(2) {
            let [(before, earlier), (position, place)] = pair else { continue };
            if place.start < earlier.end && place != earlier {
                let name = self.column[*before].name_at(*before);
                let detail =
                    format!("overlaps the column `{name}`, which ends at {}; `start` counts from 1", earlier.end);
                found.refuse(&format!("/column/{position}/start"), detail);
            }
        }
        if let Some(((position, place), length)) = fields.last().zip(self.record_length) {
            found.refuse_if(place.end > length, &format!("/column/{position}/width"), "reaches past `recordLength`");
        }
    }
}
