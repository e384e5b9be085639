//! A reader, compiled once for all the files of a run.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::Utc;
use longshore_model::{Column, ColumnSource, ColumnType, ErrorCode, Meta, Reader, ReaderFormat, Result, paths};
use longshore_records::{Field, Notation, Schema, TableColumns, Total, Value, header_key};
use regex::Regex;

use crate::InstructionSet;
use crate::cleanup::Cleanup;
use crate::column::ColumnReader;
use crate::layout::HeaderCache;
use crate::split::{Dialect, Widths};

/// How files become rows. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Format {
    pub(crate) rules: Arc<Rules>,
    /// None until a reader with no `column` has met its first file.
    pub(crate) columns: Option<Arc<Columns>>,
    pub(crate) table: Option<Arc<TableColumns>>,
    /// For `index` columns under a header: the first file's names, once it has been met.
    pub(crate) first_header: Option<Arc<[String]>>,
    pub(crate) header_cache: HeaderCache,
    /// Whether the next file, if it has types of its own, gives them to the columns that name none.
    pub(crate) awaits_types: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub dialect: Dialect,
    pub heading: Heading,
    pub footer_records: usize,
    pub footer_pattern: Option<Regex>,
    pub record_filter: Option<Regex>,
    pub ignores_other_records: bool,
    pub refuses_totals_row: bool,
    /// The column of each of `reconcile.totals`.
    pub total_columns: Vec<String>,
    pub field_count: Option<usize>,
    pub allows_extra_fields: bool,
    pub allows_missing_fields: bool,
    /// The `pattern` of each column that takes a part of the file's name.
    pub name_patterns: Vec<Regex>,
    /// For a fixed-width reader.
    pub widths: Option<Widths>,
    /// The JSON pointer of an array of records.
    pub records_at: String,
    /// The strings that are null in a format that has a null of its own: none, unless the job says so.
    pub text_nulls: Vec<String>,
    /// The reader's own separators.
    pub notation: Notation,
}

/// How a file's header is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Heading {
    Absent,
    FirstRecord,
    /// It is the first record that has the columns' names.
    Sought,
}

#[derive(Debug)]
pub(crate) struct Columns {
    pub schema: Arc<Schema>,
    /// One for each field of the schema.
    pub sources: Vec<Source>,
    pub cleanups: Vec<Option<Cleanup>>,
    /// Whether they are the first file's fields, and not a `column` list.
    pub are_inferred: bool,
    /// The most columns that take one and the same field.
    pub repeats: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Index(usize),
    /// `key` is the name as [`header_key`] gives it.
    Header {
        key: String,
        spelling: String,
        optional: bool,
    },
    Pointer {
        pointer: String,
        optional: bool,
    },
    Constant(Arc<str>),
    File,
    /// What the name pattern at this position finds.
    NamePart(usize),
    Line,
}

impl Format {
    /// Compiles a valid reader whose dates are filled in. A constant that is not of its column's type is refused.
    pub fn new(reader: &Reader, run_id: &str) -> Result<Self> {
        let notation = Notation {
            decimal_separator: reader.decimal_separator.clone(),
            group_separator: reader.group_separator.clone(),
            format: None,
            data_date: Some(reader.data_date.unwrap_or_else(|| Utc::now().date_naive())),
        };
        let widths = (reader.format() == ReaderFormat::Fixed).then(|| Widths::new(reader));
        let mut name_patterns = Vec::new();
        let mut fields = Vec::new();
        let mut sources = Vec::new();
        for (position, column) in reader.column.iter().enumerate() {
            let source = match column.source() {
                ColumnSource::Index(index) => Source::Index(index),
                ColumnSource::Width => Source::Index(widths.as_ref().map_or(0, |widths| widths.field_of(position))),
                ColumnSource::Header(name) => Source::named(name, column.optional),
                ColumnSource::Pointer(pointer) => {
                    Source::Pointer { pointer: pointer.into(), optional: column.optional }
                }
                ColumnSource::Constant(text) => Source::Constant(text.into()),
                ColumnSource::Meta(Meta::RunId) => Source::Constant(run_id.into()),
                ColumnSource::Meta(Meta::Line) => Source::Line,
                ColumnSource::Meta(Meta::File) => match compile_pattern(&column.pattern)? {
                    Some(pattern) => {
                        name_patterns.push(pattern);
                        Source::NamePart(name_patterns.len() - 1)
                    }
                    None => Source::File,
                },
            };
            fields.push(compile_field(position, column, &source, &notation)?);
            sources.push(source);
        }
        let heading = match sources.iter().any(|source| matches!(source, Source::Header { .. })) {
            true => Heading::Sought,
            false if reader.skip_header => Heading::FirstRecord,
            false => Heading::Absent,
        };
        // A name for a constant alone says nothing about where the file's fields belong.
        let is_field = |column: &&Column| column.takes_field();
        let has_name = |column: &Column| column.name.is_some() || column.header.is_some();
        let named = reader.column.iter().filter(is_field).any(has_name) || reader.column.iter().all(has_name);
        let cleanups = reader.column.iter().map(|column| Cleanup::of(column, reader)).collect();
        let columns = (!fields.is_empty()).then(|| Columns::new(Schema { fields, named }, sources, cleanups, false));
        let totals = reader.reconcile.iter().flat_map(|reconcile| &reconcile.totals);
        let rules = Rules {
            dialect: if widths.is_some() { Dialect::new(reader).for_fixed_width() } else { Dialect::new(reader) },
            heading,
            footer_records: reader.skip_footer as usize,
            footer_pattern: compile_pattern(&reader.footer_pattern)?,
            record_filter: compile_pattern(&reader.record_filter)?,
            ignores_other_records: reader.ignore_other_records,
            refuses_totals_row: !reader.allow_totals_row && reader.skip_footer == 0 && reader.footer_pattern.is_none(),
            total_columns: totals.map(|total| total.column.clone()).collect(),
            field_count: widths.as_ref().map(Widths::fields).or(reader.field_count),
            allows_extra_fields: reader.allow_extra_fields,
            allows_missing_fields: reader.allow_missing_fields,
            name_patterns,
            widths,
            records_at: reader.records_at.clone().unwrap_or_default(),
            text_nulls: match reader.null_format == Reader::default().null_format {
                true => Vec::new(),
                false => reader.null_format.to_vec(),
            },
            notation,
        };
        Ok(Self {
            rules: Arc::new(rules),
            columns,
            table: None,
            first_header: None,
            header_cache: HeaderCache::default(),
            awaits_types: false,
        })
    }

    /// Lets the next file give its own types to the columns that name none, or ends that. All of a run's records must
    /// have one schema, so this is for its first file.
    pub fn awaiting_types(self, awaits_types: bool) -> Self {
        Self { awaits_types, ..self }
    }

    /// The same format, knowing the table that its records go to.
    pub fn into_table(self, table: Option<TableColumns>) -> Self {
        Self { table: table.map(Arc::new), ..self }
    }

    /// Whether the run's first file has yet to show its columns, or their types.
    pub fn awaits_columns(&self) -> bool {
        self.columns.is_none() || self.awaits_types
    }

    /// Whether later files' headers must be in the order of the first file's, which has not been met.
    pub fn awaits_first_header(&self) -> bool {
        self.compares_headers() && self.first_header.is_none()
    }

    /// That header, for another process to compare its files with.
    pub fn first_header(&self) -> Option<&[String]> {
        self.first_header.as_deref()
    }

    /// Takes the names in the header of the run's first file, or none if it lacked its header.
    pub fn remember_header(&mut self, keys: &[String]) {
        if self.compares_headers() && self.first_header.as_ref().is_none_or(|first| first.is_empty()) {
            self.first_header = Some(keys.into());
        }
    }

    fn compares_headers(&self) -> bool {
        let has_indexes = |columns: &Arc<Columns>| !columns.are_inferred && columns.last_index().is_some();
        self.rules.heading != Heading::Absent && self.columns.as_ref().is_some_and(has_indexes)
    }

    /// The type that the column at `position` has in the job, or else in the table, unless any text is of it.
    pub(crate) fn type_at(&self, position: usize) -> Option<ColumnType> {
        let schema = self.schema()?;
        let in_table = self.table.as_ref().and_then(|table| table.column_for(schema, position));
        let kinds = [Some(&schema.fields[position]), in_table].into_iter().flatten().map(|field| field.kind);
        kinds.into_iter().find(|kind| !matches!(kind, ColumnType::String | ColumnType::Bytes))
    }

    /// A total as the sender states it, spelled like the values of `column`.
    pub fn read_total(&self, column: &str, text: &str, implied_decimals: u8) -> Option<Total> {
        let mut fields = self.schema().into_iter().flat_map(|schema| &schema.fields);
        let field = fields.find(|field| header_key(&field.name) == header_key(column));
        let notation = field.map_or(&self.rules.notation, |field| &field.notation);
        let mut scratch = String::new();
        notation.to_decimal(Value::Text(text), &mut scratch).ok().map(|number| Total::of(number, implied_decimals))
    }

    /// The same format on other instructions than the fastest, for comparing the two.
    pub fn on(mut self, instructions: InstructionSet) -> Self {
        Arc::make_mut(&mut self.rules).dialect.instructions = instructions;
        self
    }

    /// The columns. A reader with no `column` has them only in the format that [`crate::Cutter::format`] gives.
    pub fn schema(&self) -> Option<&Arc<Schema>> {
        self.columns.as_ref().map(|columns| &columns.schema)
    }

    /// For a reader with no `column`: takes the names of a [`Schema`] that another process learnt from the first file.
    pub fn or_columns(mut self, names: &[String], are_named: bool) -> Self {
        self.columns_or_infer(names.len(), are_named.then_some(names));
        self
    }

    /// The columns. If the reader lists none, they come from a first file of this width and header.
    pub(crate) fn columns_or_infer(&mut self, width: usize, header: Option<&[String]>) -> Arc<Columns> {
        let rules = &self.rules;
        let column = |index: usize| {
            let (name, source) = match header.and_then(|names| names.get(index)) {
                Some(name) => (name.clone(), Source::named(name, rules.allows_missing_fields)),
                None => (format!("c{index}"), Source::Index(index)),
            };
            (Field { notation: rules.notation.clone(), ..Field::new(name, ColumnType::String) }, source)
        };
        let infer = || {
            let (fields, sources) = (0..width).map(column).unzip();
            let cleanups = (0..width).map(|_| None).collect();
            Columns::new(Schema { fields, named: header.is_some() }, sources, cleanups, true)
        };
        self.columns.get_or_insert_with(infer).clone()
    }
}

impl Rules {
    /// What the name pattern at `position` finds in the name of `file`, or of what holds it, or else in its path.
    pub fn name_part(&self, position: usize, file: &str) -> Result<Arc<str>, String> {
        let pattern = &self.name_patterns[position];
        let mut names = file.rsplit('!').map(paths::file_name).chain([file]);
        let found = names.find_map(|name| pattern.captures(name)?.get(1));
        found.map(|part| part.as_str().into()).ok_or_else(|| {
            format!("its name does not match a column's `pattern`, `{pattern}`; correct that, or leave the file out")
        })
    }

    /// The position of the column of each of `reconcile.totals`.
    pub fn total_positions(&self, schema: &Schema) -> Result<Vec<usize>, String> {
        let position_of = |name: &String| {
            let position = schema.fields.iter().position(|field| header_key(&field.name) == header_key(name));
            position.ok_or_else(|| format!("it has no column `{name}` to add up; correct `reconcile.totals`"))
        };
        self.total_columns.iter().map(position_of).collect()
    }
}

impl Source {
    pub fn named(name: &str, optional: bool) -> Self {
        Self::Header { key: header_key(name), spelling: name.to_owned(), optional }
    }

    pub fn is_field(&self) -> bool {
        matches!(self, Self::Index(_) | Self::Header { .. } | Self::Pointer { .. })
    }
}

impl Columns {
    pub fn new(schema: Schema, sources: Vec<Source>, cleanups: Vec<Option<Cleanup>>, are_inferred: bool) -> Arc<Self> {
        let mut takers = HashMap::new();
        for source in sources.iter().filter(|source| source.is_field()) {
            *takers.entry(source).or_insert(0) += 1;
        }
        let repeats = takers.into_values().max().unwrap_or(1);
        Arc::new(Self { schema: Arc::new(schema), sources, cleanups, are_inferred, repeats })
    }

    #[inline(always)]
    pub fn reader(&self, position: usize) -> ColumnReader<'_> {
        let Field { kind, notation, .. } = &self.schema.fields[position];
        ColumnReader { kind: *kind, notation, cleanup: self.cleanups[position].as_ref() }
    }

    /// The highest `index`.
    pub fn last_index(&self) -> Option<usize> {
        self.sources
            .iter()
            .filter_map(|source| if let Source::Index(index) = source { Some(*index) } else { None })
            .max()
    }
}

fn compile_pattern(pattern: &Option<String>) -> Result<Option<Regex>> {
    pattern.as_deref().map(Regex::new).transpose().map_err(|why| ErrorCode::InvalidConfig.because(why.to_string()))
}

fn compile_field(position: usize, column: &Column, source: &Source, of_reader: &Notation) -> Result<Field> {
    let own = Notation {
        decimal_separator: column.decimal_separator.clone(),
        group_separator: column.group_separator.clone(),
        format: column.format.clone(),
        data_date: of_reader.data_date,
    };
    let inherited = Notation {
        decimal_separator: own.decimal_separator.clone().or_else(|| of_reader.decimal_separator.clone()),
        group_separator: own.group_separator.clone().or_else(|| of_reader.group_separator.clone()),
        ..own.clone()
    };
    let name = column.name_at(position);
    let notation = match source {
        // The reader's separators describe the sender's files, so a constant may do without them.
        Source::Constant(text) if own.read(text, column.kind, &mut String::new()).is_ok() => own,
        Source::Constant(text) => {
            let refuse = |why| ErrorCode::InvalidConfig.because(format!("the `value` of the column `{name}`: {why}"));
            inherited.read(text, column.kind, &mut String::new()).map_err(refuse)?;
            inherited
        }
        _ => inherited,
    };
    let time_of_day = column.format.as_ref().filter(|format| format.is_time_of_day());
    let time_type = time_of_day.map(|format| if format.has_fraction() { "time(6)" } else { "time" }.to_owned());
    Ok(Field { sql_type: column.sql_type.clone().or(time_type), notation, ..Field::new(name, column.kind) })
}
