//! The fast path of conversion: a few dozen records at a time, read column by column.
//!
//! Going down a column, the type and the place of the field stay the same, so the loop is short and predictable. It
//! reads only the usual spellings. Whatever else it meets it leaves null, for the general rules to read.

use longshore_model::ColumnType;
use longshore_records::{Fill, Usual, Value, Window};

use super::{Entry, Records};
use crate::layout::{Layout, Place};
use crate::split::{Dialect, Spaces, Style, unpadded};

pub(super) struct Grid<'a> {
    layout: &'a Layout,
    records: &'a Records,
    /// Row after row.
    values: Vec<Value<'a>>,
    /// False where the file's name, say, is not of its column's type.
    constants_are_read: bool,
    /// Those of the rows at hand, in fixed width.
    spaces: Spaces,
}

impl<'a> Grid<'a> {
    /// Few enough to stay in the first-level cache.
    const VALUES: usize = 480;
    /// A row is a bit in a word.
    const MAX_ROWS: usize = 64;

    /// Constants are read here, once. `scratches` has one for each column.
    pub fn new(layout: &'a Layout, records: &'a Records, scratches: &'a mut [String]) -> Self {
        let height = Self::VALUES.div_ceil(layout.places.len()).min(Self::MAX_ROWS).min(records.entries.len());
        let columns = layout.places.iter().zip(&layout.columns.schema.fields).zip(scratches);
        let mut are_read = true;
        let constants = columns.map(|((place, field), scratch)| match place {
            Place::Constant(text) => {
                field.notation.read(text, field.kind, scratch).inspect_err(|_| are_read = false).unwrap_or(Value::Null)
            }
            _ => Value::Null,
        });
        let values = constants.collect::<Vec<_>>().repeat(height);
        Self { layout, records, values, constants_are_read: are_read, spaces: Spaces::default() }
    }

    /// Reads the first few of `entries`, as long as they have one width, and says how many those are. Then come the
    /// values of each so far, and whether those are all.
    pub fn read(&mut self, entries: &[Entry]) -> (usize, impl Iterator<Item = (&[Value<'a>], bool)>) {
        let (layout, width, fields) = (self.layout, self.layout.places.len(), usize::from(entries[0].width));
        let alike = entries.iter().take(self.values.len() / width).take_while(|entry| entry.width == entries[0].width);
        let rows = alike.count();
        let starts = &self.records.starts[entries[0].first as usize..][..rows * (fields + 1)];
        let (dialect, text) = (&layout.rules.dialect, self.records.text.as_str());
        if dialect.style == Style::FixedWidth {
            self.spaces.find(dialect.instructions, text, starts[0] as usize..starts[starts.len() - 1] as usize);
        }
        let spaces = &self.spaces;
        let (values, mut incomplete) =
            (&mut self.values[..rows * width], if self.constants_are_read { 0 } else { u64::MAX });
        for (column, (place, field)) in layout.places.iter().zip(&layout.columns.schema.fields).enumerate() {
            let slots = Slots { values, width, column };
            match *place {
                Place::Field(index) if index < fields && layout.reads_plainly(column) => {
                    let source = Source { dialect, text, starts, stride: fields + 1, index };
                    let is_typed = field.kind != ColumnType::String;
                    field.notation.read_usual(
                        field.kind,
                        Stretch { source, spaces, slots, is_typed, incomplete: &mut incomplete },
                    );
                }
                Place::Line if field.kind == ColumnType::Long => {
                    slots.each().zip(entries).for_each(|(slot, entry)| *slot = Value::Long(entry.line as i64));
                }
                Place::Field(_) | Place::Line => {
                    slots.each().for_each(|slot| *slot = Value::Null);
                    incomplete = u64::MAX;
                }
                Place::Constant(_) | Place::Absent => {}
            }
        }
        (rows, values.chunks_exact(width).enumerate().map(move |(row, values)| (values, incomplete >> row & 1 == 0)))
    }
}

/// The field at `index` of some records that have one width.
#[derive(Clone, Copy)]
struct Source<'a> {
    dialect: &'a Dialect,
    text: &'a str,
    starts: &'a [u32],
    stride: usize,
    index: usize,
}

/// One column of the grid.
struct Slots<'a, 'grid> {
    values: &'grid mut [Value<'a>],
    width: usize,
    column: usize,
}

impl<'a, 'grid> Slots<'a, 'grid> {
    #[inline(always)]
    fn each(self) -> impl Iterator<Item = &'grid mut Value<'a>> {
        self.values.chunks_exact_mut(self.width).map(move |row| &mut row[self.column])
    }
}

struct Stretch<'a, 'grid> {
    source: Source<'a>,
    spaces: &'grid Spaces,
    slots: Slots<'a, 'grid>,
    is_typed: bool,
    /// The rows in which some value is still to be read.
    incomplete: &'grid mut u64,
}

impl Fill for Stretch<'_, '_> {
    fn fill<U: Usual>(mut self, usual: U) {
        let Source { dialect, text, .. } = self.source;
        let spaces = self.spaces;
        let is_plainly_typed = !U::IS_FREE && dialect.hides_no_typed_value(|null| usual.read(null).is_some());
        let missed = if dialect.style == Style::FixedWidth && is_plainly_typed {
            self.read_bare(
                #[inline(always)]
                |start, length| {
                    let (start, length) = spaces.trim(start, length);
                    usual.read(Window::of(text, start, length)?)
                },
            )
        } else if dialect.style == Style::FixedWidth {
            self.read_bare(
                #[inline(always)]
                |start, length| {
                    let (start, length) = spaces.trim(start, length);
                    usual.read(text.get(start..start + length).map(unpadded).filter(|field| dialect.is_bare(field))?)
                },
            )
        } else if is_plainly_typed {
            self.read_bare(
                #[inline(always)]
                |start, length| usual.read(Window::of(text, start, length)?),
            )
        } else {
            self.read_bare(
                #[inline(always)]
                |start, length| usual.read(text.get(start..start + length).filter(|field| dialect.is_bare(field))?),
            )
        };
        self.read_missed(missed, usual);
    }
}

impl<'a> Stretch<'a, '_> {
    /// The tight loop. It returns the rows that it could not read.
    #[inline(never)]
    fn read_bare(&mut self, read: impl Fn(usize, usize) -> Option<Value<'a>>) -> u64 {
        let (Source { dialect, starts, stride, index, .. }, Slots { values, width, column }) =
            (self.source, &mut self.slots);
        let (gap, column, mut missed) = (dialect.gap(), *column, 0);
        assert!(index < stride && index + 1 < stride && column < *width, "checked here, and not for each row");
        for (row, (starts, values)) in starts.chunks_exact(stride).zip(values.chunks_exact_mut(*width)).enumerate() {
            match read(starts[index] as usize, (starts[index + 1] - gap - starts[index]) as usize) {
                Some(value) => values[column] = value,
                None => missed |= 1 << row,
            }
        }
        missed
    }

    /// Reads the quoted values and the nulls among these rows.
    fn read_missed<U: Usual>(self, mut rows: u64, usual: U) {
        let (Source { dialect, text, starts, stride, index }, Slots { values, width, column }) =
            (self.source, self.slots);
        while rows != 0 {
            let row = rows.trailing_zeros() as usize;
            rows &= rows - 1;
            let at = row * stride + index;
            let field = dialect.without_padding(&text[starts[at] as usize..(starts[at + 1] - dialect.gap()) as usize]);
            let inside = dialect.plainly_quoted(field, U::IS_FREE).or(dialect.is_bare(field).then_some(field));
            let value = inside.and_then(|inside| usual.read(inside));
            let is_null = || self.is_typed && inside == Some("") || dialect.is_null(field, self.is_typed);
            *self.incomplete |= u64::from(value.is_none() && !is_null()) << row;
            values[row * width + column] = value.unwrap_or(Value::Null);
        }
    }
}
