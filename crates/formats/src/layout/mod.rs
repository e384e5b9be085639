//! Where one file keeps each column, and how wide its records must be.

mod decimal_comma;
mod first_line;
mod header;
mod hints;
mod known_header;
mod likeness;
mod lookout;
mod names;

use std::sync::Arc;

use longshore_model::ColumnType;
use longshore_records::{Total, Value};

pub(crate) use self::decimal_comma::SEARCHED_RECORDS;
use self::first_line::{check_first_line, check_header, check_headerless};
pub(crate) use self::header::{Header, Search, hints};
pub(crate) use self::hints::{footer_word, is_totals_row};
pub(crate) use self::known_header::HeaderCache;
pub(crate) use self::lookout::{Lookout, Repeat};
use crate::cleanup::TextScratch;
use crate::column::{ColumnReader, Scratch};
use crate::format::{Columns, Heading, Rules, Source};
use crate::split::{Record, Style};
use crate::{Format, cells};

pub(crate) const MAX_FIRST_TEXT_BYTES: usize = 256 << 10;

/// All that converting a block needs to know of its file.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub rules: Arc<Rules>,
    pub columns: Arc<Columns>,
    pub file: Arc<str>,
    /// One for each column.
    pub places: Vec<Place>,
    /// The positions of the columns that take a field and have a type, from the job or else from the table.
    pub(crate) typed_columns: Vec<(usize, ColumnType)>,
    /// The line of the header, or else of the first record.
    pub(crate) first_line: u64,
    /// Its text, unless that is too long to keep.
    pub(crate) first_text: Option<Arc<str>>,
    pub(crate) has_header: bool,
    pub(crate) width: usize,
    /// The fields of the first sound record: the width, and any empty ones after it.
    pub(crate) usual_width: Option<usize>,
    /// The fields of a record that needs no closer look, or 0 if every record does.
    pub(crate) unchecked_width: usize,
    /// Whether the width counts an empty last field of the first record, which no column takes.
    may_end_in_delimiter: bool,
    /// Where a number first showed that the file has decimal commas, of which the job says nothing.
    pub(crate) decimal_comma_line: Option<u64>,
    /// What set the width, for messages.
    width_from: &'static str,
    /// The width, or more if a column's `index` lies beyond it.
    pub(crate) fewest_fields: usize,
    constant_bytes: usize,
    /// The position of the column of each of `reconcile.totals`.
    total_columns: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Place {
    Field(usize),
    Constant(Arc<str>),
    Line,
    /// An optional column that this file lacks.
    Absent,
}

impl Place {
    /// The place of a column that takes no field.
    pub fn beside_fields(source: &Source, rules: &Rules, file: &Arc<str>) -> Result<Self, String> {
        Ok(match source {
            Source::Constant(text) => Self::Constant(text.clone()),
            Source::File => Self::Constant(file.clone()),
            Source::NamePart(position) => Self::Constant(rules.name_part(*position, file)?),
            Source::Line => Self::Line,
            Source::Index(_) | Source::Header { .. } | Source::Pointer { .. } => Self::Absent,
        })
    }

    /// The value of such a column, in a record that starts on `line`.
    #[inline]
    pub fn value<'a>(
        &'a self,
        column: ColumnReader<'_>,
        line: u64,
        scratch: &'a mut Scratch,
    ) -> Result<Value<'a>, String> {
        match self {
            Self::Constant(text) => column.text(text, &mut scratch.number),
            Self::Line => {
                itoa::Buffer::new().format(line).clone_into(&mut scratch.text.unescaped);
                column.text(&scratch.text.unescaped, &mut scratch.number)
            }
            Self::Field(_) | Self::Absent => Ok(Value::Null),
        }
    }

    pub fn constant_bytes(&self) -> usize {
        if let Self::Constant(text) = self { text.len() } else { 0 }
    }
}

impl Layout {
    /// Lays a file out by `first`, which is its header if there is one. A `format` with no columns takes them from it.
    pub(crate) fn new(
        format: &mut Format,
        rules: &Arc<Rules>,
        file: &Arc<str>,
        first: Record<'_>,
        header: Option<&Header>,
    ) -> Result<Self, String> {
        let inferred = format.columns.as_ref().filter(|columns| columns.are_inferred);
        let indexed_fields =
            format.columns.as_ref().and_then(|columns| columns.last_index()).map_or(0, |last| last + 1);
        let (width, width_from) = match (rules.field_count, header, inferred) {
            (Some(count), ..) => (count, "`fieldCount` is"),
            // Fields that the first file lacked would have no column, and be lost without a word.
            (_, _, Some(columns)) if header.is_none() || !columns.schema.named => {
                (columns.sources.len(), "the first file has")
            }
            (_, Some(header), _) => (header.names.len().max(1), "the header has"),
            // A first record that is cut short must not make the whole ones dirty.
            _ if indexed_fields > first.width() => (indexed_fields, "a column's `index` needs"),
            _ => (first.width(), "the first record has"),
        };
        check_first_line(format, rules, first, header)?;
        let may_end_in_delimiter = header.is_none()
            && rules.field_count.is_none()
            && inferred.is_none()
            && (1..width).contains(&indexed_fields)
            && first.field(width - 1) == Some("");
        // A header that nobody mentioned must not stand in for a `byPosition`, whose order it may contradict.
        let is_by_position =
            rules.heading == Heading::Absent && format.table.as_ref().is_some_and(|it| it.ignores_names());
        let columns =
            format.columns_or_infer(width, header.filter(|_| !is_by_position).map(|header| header.names.as_slice()));
        match header {
            Some(header) => check_header(format, &columns, rules, first, header, width)?,
            None => check_headerless(format, &columns)?,
        }
        format.remember_header(header.map_or(&[], |header| &header.keys));
        let place = |(position, source): (usize, &Source)| match (source, header) {
            (Source::Index(index), _) => Ok(Place::Field(*index)),
            (Source::Header { key, spelling, .. }, Some(header)) => {
                Ok(header.place_as_spelled(key, spelling).map_or(Place::Absent, Place::Field))
            }
            (Source::Header { .. }, None) => Ok(Place::Field(position)),
            _ => Place::beside_fields(source, rules, file),
        };
        let places = columns.sources.iter().enumerate().map(place).collect::<Result<Vec<_>, _>>()?;
        let mut fewest_fields = width;
        let mut constant_bytes = 0;
        let mut typed_columns = Vec::new();
        for (position, place) in places.iter().enumerate() {
            match place {
                Place::Field(index) => {
                    fewest_fields = fewest_fields.max(index + 1);
                    typed_columns.extend(format.type_at(position).map(|kind| (position, kind)));
                }
                Place::Constant(text) => constant_bytes += text.len(),
                Place::Line | Place::Absent => {}
            }
        }
        Ok(Self {
            total_columns: rules.total_positions(&columns.schema)?,
            rules: rules.clone(),
            columns,
            file: file.clone(),
            places,
            typed_columns,
            first_line: first.line,
            first_text: (first.text.len() <= MAX_FIRST_TEXT_BYTES).then(|| first.text.into()),
            has_header: header.is_some(),
            width,
            usual_width: None,
            unchecked_width: 0,
            may_end_in_delimiter,
            decimal_comma_line: None,
            width_from,
            fewest_fields,
            constant_bytes,
        })
    }

    /// For another file with the same header.
    pub(crate) fn for_file(&self, file: &Arc<str>, header_line: u64) -> Result<Self, String> {
        let mut layout = Self { file: file.clone(), first_line: header_line, ..self.clone() };
        for (place, source) in layout.places.iter_mut().zip(&self.columns.sources).filter(|(_, it)| !it.is_field()) {
            *place = Place::beside_fields(source, &self.rules, file)?;
        }
        layout.constant_bytes = layout.places.iter().map(Place::constant_bytes).sum();
        Ok(layout)
    }

    /// The text of the field that the column at `position` takes, or None for a null.
    #[inline]
    pub fn text<'a>(&self, position: usize, field: &'a str, scratch: &'a mut TextScratch) -> Option<&'a str> {
        let dialect = &self.rules.dialect;
        let kind = self.columns.schema.fields[position].kind;
        match &self.columns.cleanups[position] {
            Some(cleanup) => cleanup.text(dialect, field, kind, scratch),
            None if dialect.is_null(field, kind != ColumnType::String) => None,
            None => Some(dialect.text(field, &mut scratch.unescaped)),
        }
    }

    /// That field's value, as a `kind`.
    #[inline]
    pub fn value<'a>(
        &self,
        position: usize,
        kind: ColumnType,
        field: &'a str,
        scratch: &'a mut Scratch,
    ) -> Result<Value<'a>, String> {
        let column = ColumnReader { kind, ..self.columns.reader(position) };
        let dialect = &self.rules.dialect;
        if dialect.style == Style::Cells && !cells::is_text(field) {
            let nulls = column.cleanup.map_or(&dialect.nulls, |cleanup| &cleanup.nulls);
            return cells::read_typed(column, nulls, field, &mut scratch.number);
        }
        match self.text(position, field, &mut scratch.text) {
            Some(text) => column.text(text, &mut scratch.number),
            None => Ok(Value::Null),
        }
    }

    /// Whether the usual spelling of its type is all that the column at `position` needs.
    #[inline]
    pub fn reads_plainly(&self, position: usize) -> bool {
        let ColumnReader { notation, cleanup, .. } = self.columns.reader(position);
        let has_own_spelling = notation.decimal_separator.is_some() || notation.format.is_some();
        cleanup.is_none() && !(self.rules.dialect.style == Style::Cells && has_own_spelling)
    }

    /// Adds the record's values to the sums, as far as they can be read.
    #[inline]
    pub(crate) fn add_to_totals(&self, record: Record<'_>, totals: &mut [Total], scratch: &mut Scratch) {
        for (&position, total) in self.total_columns.iter().zip(totals) {
            let Place::Field(index) = self.places[position] else { continue };
            let value = record.field(index).map(|field| self.value(position, ColumnType::Decimal, field, scratch));
            if let Some(Ok(Value::Decimal(number))) = value {
                total.add(Total::of(number, 0));
            }
        }
    }

    /// What a record counts for in a block: its text or, where that is more, roughly its size once encoded.
    #[inline(always)]
    pub fn weight(&self, record: Record<'_>) -> usize {
        const FIELD_BYTES: usize = 8;
        const RECORD_BYTES: usize = 32;
        let text = record.text.len() * self.columns.repeats + self.constant_bytes;
        text.max(RECORD_BYTES + FIELD_BYTES * self.places.len().max(record.width()))
    }

    /// Whether a record has just the fields that the file's records should have, and needs no closer look.
    #[inline]
    pub fn fits(&self, record: Record<'_>) -> bool {
        record.width() == self.unchecked_width && (record.width() == self.width || record.field(self.width) == Some(""))
    }

    pub(crate) fn set_usual_width(&mut self, width: usize) {
        let usual = width.max(self.width);
        self.usual_width = Some(usual);
        if self.width == self.fewest_fields && usual <= self.width + 1 && self.decimal_comma_line.is_none() {
            self.unchecked_width = usual;
        }
    }

    /// Whether the record shows how this file's lines end: with a delimiter after the last field, or with none.
    pub(crate) fn may_set_usual_width(&self, record: Record<'_>) -> bool {
        let is_sound = record.flaw.is_none() && !record.is_blank() && record.width() >= self.width;
        is_sound && (self.rules.allows_extra_fields || !self.is_filled_beyond_width(record))
    }

    fn is_filled_beyond_width(&self, record: Record<'_>) -> bool {
        record.fields().skip(self.width).any(|field| self.is_filled(field))
    }

    fn is_filled(&self, field: &str) -> bool {
        !self.rules.dialect.text(field, &mut String::new()).trim().is_empty()
    }

    /// Why a record that doesn't fit is dirty, if it is.
    pub fn check_width(&self, record: Record<'_>) -> Result<(), String> {
        let rules = &self.rules;
        let count = record.width();
        let usual = self.usual_width.unwrap_or(count.max(self.width));
        let has = || format!("the record has {count} field{}", if count == 1 { "" } else { "s" });
        let against_width = |advice| format!("{}, but {} {}; {advice}", has(), self.width_from, self.width);
        let lacks_only_a_delimiter = self.may_end_in_delimiter && count + 1 == self.width;
        if rules.dialect.style == Style::Cells {
            // A row has no end of its own, so only a header or the job can make one too wide.
            let has_width = self.has_header || rules.field_count.is_some() || self.columns.are_inferred;
            match has_width && !rules.allows_extra_fields && self.is_filled_beyond_width(record) {
                true => Err(format!(
                    "the row has a cell to the right of the table's {} columns; set `allowExtraFields` to leave it out",
                    self.width
                )),
                false => Ok(()),
            }
        } else if count < self.fewest_fields && !rules.allows_missing_fields && !lacks_only_a_delimiter {
            Err(match count < self.width {
                true => against_width("set `allowMissingFields`, or `skipFooter` if it is a footer"),
                false => format!(
                    "{}, but a column's `index` is {}; correct it, or set `allowMissingFields`",
                    has(),
                    self.fewest_fields - 1
                ),
            })
        } else if rules.allows_extra_fields || record.is_blank() {
            Ok(())
        } else if self.is_filled_beyond_width(record) {
            Err(against_width("set `allowExtraFields` or `fieldCount`, or `skipLines` if the file starts with a title"))
        } else if count > usual && record.field(self.width - 1).is_some_and(|last| self.is_filled(last)) {
            Err(format!(
                "{} and the file's first has {usual}, so a delimiter in a value may have moved the later ones; if the \
                 empty field at its end is harmless, set `allowExtraFields`",
                has()
            ))
        } else if count < usual && !rules.allows_missing_fields {
            Err(format!(
                "{} and the file's first, which ends in a delimiter, has {usual}, so one of them may have its values \
                 in the wrong fields; if that delimiter is optional, set `allowExtraFields`",
                has()
            ))
        } else {
            Ok(())
        }
    }
}
