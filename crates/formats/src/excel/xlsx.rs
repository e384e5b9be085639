//! An `.xlsx`, and two things that the library would misread in it. Each takes further passes over a sheet, but only
//! in a workbook that may have it.

use std::collections::HashMap;
use std::io::{self, Read};
use std::ops::Range;

use calamine::{DataRef, Reader, Style};
use zip::ZipArchive;

use super::package::SharedFile;
use super::workbook::{Source, damage};

/// How XlsxWriter and its ports ask for the formulas to be calculated. Until then, each has the result 0.
const UNCALCULATED: &[u8] = br#"<calcPr calcId="124519" fullCalcOnLoad="1""#;

pub(super) struct Xlsx {
    pub book: calamine::Xlsx<Source>,
    may_be_uncalculated: bool,
}

impl Xlsx {
    pub fn open(source: Source, file: SharedFile) -> io::Result<Self> {
        let book = calamine::Xlsx::new(source).map_err(damage)?;
        let mut settings = Vec::new();
        if let Ok(mut part) = ZipArchive::new(Source::new(file))?.by_name("xl/workbook.xml") {
            part.read_to_end(&mut settings)?;
        }
        Ok(Self { book, may_be_uncalculated: memchr::memmem::find(&settings, UNCALCULATED).is_some() })
    }

    /// `take` is also told whether the cell has a formula.
    pub fn visit(
        &mut self,
        sheet: &str,
        mut take: impl FnMut((u32, u32), &DataRef<'_>, bool) -> io::Result<bool>,
    ) -> io::Result<()> {
        let false_dates = self.false_dates(sheet)?;
        let mut take = |position: (u32, u32), value: &DataRef<'_>, has_formula: bool| match value {
            DataRef::DateTime(date) if false_dates.contains(position) => {
                take(position, &DataRef::Float(date.as_f64()), has_formula)
            }
            _ => take(position, value, has_formula),
        };
        let may_be_uncalculated = self.may_be_uncalculated;
        let mut first_zero = None;
        self.scan(sheet, |position, value, has_formula| {
            first_zero = (may_be_uncalculated && has_formula && is_zero(value)).then_some(position);
            Ok(first_zero.is_none() && take(position, value, has_formula)?)
        })?;
        let Some(first_zero) = first_zero else { return Ok(()) };

        // A writer may be given the results, and then a 0 is one of them.
        let mut has_results = false;
        self.scan(sheet, |_, value, has_formula| {
            has_results = has_formula && !is_zero(value) && *value != DataRef::Empty;
            Ok(!has_results)
        })?;
        let mut has_resumed = false;
        self.scan(sheet, |position, value, has_formula| {
            has_resumed |= position == first_zero;
            let value = if has_formula && !has_results { &DataRef::Empty } else { value };
            Ok(!has_resumed || take(position, value, has_formula)?)
        })
    }

    fn scan(
        &mut self,
        sheet: &str,
        mut take: impl FnMut((u32, u32), &DataRef<'_>, bool) -> io::Result<bool>,
    ) -> io::Result<()> {
        let mut cells = self.book.worksheet_cells_reader(sheet).map_err(damage)?;
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damage)?
            && take(cell.pos, &cell.value, cell.formula.is_some())?
        {}
        Ok(())
    }

    /// The numbers that the library takes for dates. It can't give a cell's style and its formula in one pass.
    fn false_dates(&mut self, sheet: &str) -> io::Result<Positions> {
        let mut cells = self.book.worksheet_cells_reader(sheet).map_err(damage)?;
        let misleads =
            |style: &Style| style.number_format.as_ref().is_some_and(|it| is_number_with_letters(&it.format_code));
        let styles: Vec<bool> = cells.styles().iter().map(misleads).collect();
        let mut positions = Positions::default();
        if !styles.contains(&true) {
            return Ok(positions);
        }
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damage)? {
            if matches!(cell.get_value(), DataRef::DateTime(_)) && styles.get(style) == Some(&true) {
                positions.add(cell.get_position());
            }
        }
        Ok(positions)
    }
}

fn is_zero(value: &DataRef<'_>) -> bool {
    match value {
        DataRef::Float(number) => *number == 0.0,
        DataRef::DateTime(date) => date.as_f64() == 0.0,
        _ => false,
    }
}

/// Whether a format is for numbers, though it has letters outside quotes: `0.00 EUR`, or General in another language.
pub(super) fn is_number_with_letters(format: &str) -> bool {
    let mut bare = String::new();
    let mut characters = format.chars();
    while let Some(character) = characters.next() {
        match character {
            ';' => break,
            '"' => _ = characters.find(|it| *it == '"'),
            '[' => _ = characters.find(|it| *it == ']'),
            '\\' | '_' | '*' => _ = characters.next(),
            _ => bare.push(character.to_ascii_lowercase()),
        }
    }
    let bare = bare.replace("general", "").replace("e+", "").replace("e-", "");
    let mut words = bare.split(|it: char| !it.is_ascii_alphabetic()).filter(|word| !word.is_empty()).peekable();
    if words.peek().is_none() {
        return false;
    }
    let has_date_part = words.any(|word| word.chars().all(|letter| "ymdhs".contains(letter)));
    let is_general = ["g/通用格式", "g/標準", "g/표준", "standard"].iter().any(|name| bare.contains(name));
    let has_digits = bare.contains('0') && !bare.contains(':') && (bare.starts_with('0') || !has_date_part);
    is_general || has_digits || bare.contains('#')
}

/// For each column, its rows in order.
#[derive(Default)]
struct Positions(HashMap<u32, Vec<Range<u32>>>);

impl Positions {
    fn add(&mut self, (row, column): (u32, u32)) {
        let runs = self.0.entry(column).or_default();
        match runs.last_mut().filter(|run| run.end == row) {
            Some(run) => run.end = row.saturating_add(1),
            None => runs.push(row..row.saturating_add(1)),
        }
    }

    fn contains(&self, (row, column): (u32, u32)) -> bool {
        let runs = self.0.get(&column).map_or(&[][..], Vec::as_slice);
        runs.get(runs.partition_point(|run| run.end <= row)).is_some_and(|run| run.contains(&row))
    }
}
