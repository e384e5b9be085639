//! Reads an `.ods`. The library would take an error for 0, drop text that has no stated type, and not tell a formula
//! whose result is empty from one with no result.
//!
//! A few bytes can repeat one cell a hundred million times, so repeats are kept as ranges, and counted for the limits.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use calamine::{CellErrorType, DataRef, Sheet, SheetType, SheetVisible};
use longshore_model::limits;
use quick_xml::XmlVersion;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::package::no_workbook;
use super::workbook::{Source, damage, locked, too_many_cells};

pub(super) struct Ods {
    pub sheets: Vec<Sheet>,
    /// Those of each sheet that have cells.
    rows: Vec<Vec<Rows>>,
}

struct Rows {
    rows: Range<u32>,
    cells: Vec<Cells>,
}

struct Cells {
    columns: Range<u32>,
    value: DataRef<'static>,
    lacks_result: bool,
}

impl Ods {
    pub fn open(source: Source, name: &str) -> io::Result<Self> {
        let mut archive = ZipArchive::new(source)?;
        let mut manifest = Vec::new();
        if let Ok(mut part) = archive.by_name("META-INF/manifest.xml") {
            part.read_to_end(&mut manifest)?;
        }
        if memchr::memmem::find(&manifest, b":encryption-data").is_some() {
            return Err(locked(name));
        }
        let content = archive.by_name("content.xml").map_err(|_| no_workbook(name))?;
        let mut xml = quick_xml::Reader::from_reader(BufReader::new(content));
        xml.config_mut().expand_empty_elements = true;
        Parser { xml, buffer: Vec::new(), name, cells: 0, text_bytes: 0 }.workbook()
    }

    /// `take` is also told whether the cell has a formula with no result.
    pub fn visit(
        &self,
        sheet: &str,
        mut take: impl FnMut((u32, u32), &DataRef<'_>, bool) -> io::Result<bool>,
    ) -> io::Result<()> {
        let position = self.sheets.iter().position(|it| it.name == sheet);
        for Rows { rows, cells } in position.iter().flat_map(|&position| &self.rows[position]) {
            for (row, cell) in rows.clone().flat_map(|row| cells.iter().map(move |cell| (row, cell))) {
                for column in cell.columns.clone() {
                    if !take((row, column), &cell.value, cell.lacks_result)? {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }
}

struct Parser<'a, R> {
    xml: quick_xml::Reader<R>,
    buffer: Vec<u8>,
    name: &'a str,
    /// Between the corners of the sheets that have ended.
    cells: u64,
    text_bytes: u64,
}

impl<R: BufRead> Parser<'_, R> {
    fn workbook(mut self) -> io::Result<Ods> {
        let mut book = Ods { sheets: Vec::new(), rows: Vec::new() };
        let mut style = None;
        let mut hidden_styles = HashSet::new();
        let mut is_spreadsheet = false;
        loop {
            match self.next()? {
                Event::Start(tag) => match tag.name().as_ref() {
                    "office:spreadsheet" => is_spreadsheet = true,
                    "style:style" => style = attribute(&tag, "style:name")?,
                    "style:table-properties" if attribute(&tag, "table:display")?.as_deref() == Some("false") => {
                        hidden_styles.extend(style.take());
                    }
                    "table:dde-links" => self.skip(&tag)?,
                    "table:table" if is_spreadsheet => {
                        let is_hidden =
                            attribute(&tag, "table:style-name")?.is_some_and(|style| hidden_styles.contains(&style));
                        let visible = if is_hidden { SheetVisible::Hidden } else { SheetVisible::Visible };
                        let name = attribute(&tag, "table:name")?;
                        let name = name.unwrap_or_else(|| format!("Sheet{}", book.sheets.len() + 1));
                        book.sheets.push(Sheet { name, typ: SheetType::WorkSheet, visible });
                        book.rows.push(self.sheet()?);
                    }
                    _ => {}
                },
                Event::End(tag) if tag.name().as_ref() == "office:body" => {
                    return if is_spreadsheet { Ok(book) } else { Err(no_workbook(self.name)) };
                }
                _ => {}
            }
        }
    }

    fn sheet(&mut self) -> io::Result<Vec<Rows>> {
        let mut filled = Vec::new();
        let mut rows = 0..0u32;
        let mut width = 0;
        let mut area = 0;
        loop {
            match self.next()? {
                Event::Start(tag) if tag.name().as_ref() == "table:table-row" => {
                    rows = rows.end..rows.end.saturating_add(count(&tag, "table:number-rows-repeated")?);
                    let cells = self.row(rows.len() as u64)?;
                    let Some(last) = cells.last() else { continue };
                    width = last.columns.end.max(width);
                    area = u64::from(rows.end) * u64::from(width);
                    if self.cells + area > limits::WHOLE_WORKBOOK_CELLS as u64 {
                        return Err(too_many_cells(self.name));
                    }
                    filled.push(Rows { rows: rows.clone(), cells });
                }
                Event::Start(tag) if tag.name().as_ref() == "table:shapes" => self.skip(&tag)?,
                Event::End(tag) if tag.name().as_ref() == "table:table" => break,
                _ => {}
            }
        }
        self.cells += area;
        Ok(filled)
    }

    fn row(&mut self, repeats: u64) -> io::Result<Vec<Cells>> {
        let mut filled = Vec::new();
        let mut columns = 0..0u32;
        while let Some(tag) = self.child()? {
            if !matches!(tag.name().as_ref(), "table:table-cell" | "table:covered-table-cell") {
                self.skip(&tag)?;
                continue;
            }
            columns = columns.end..columns.end.saturating_add(count(&tag, "table:number-columns-repeated")?);
            let copies = repeats * columns.len() as u64;
            let shown = self.paragraphs(copies)?;
            let (value, lacks_result) = value_of(&tag, shown)?;
            if value != DataRef::Empty || lacks_result {
                self.count_text(attribute(&tag, "office:string-value")?.map_or(0, |text| text.len()), copies)?;
                filled.push(Cells { columns: columns.clone(), value, lacks_result });
            }
        }
        filled.shrink_to_fit();
        Ok(filled)
    }

    /// The text that a cell shows, without its comments and drawings. None if it has no paragraph.
    fn paragraphs(&mut self, copies: u64) -> io::Result<Option<String>> {
        let mut shown: Option<String> = None;
        while let Some(tag) = self.child()? {
            if matches!(tag.name().as_ref(), "text:p" | "text:h") {
                let text = self.paragraph(copies)?;
                match &mut shown {
                    Some(earlier) => earlier.extend(["\n", &text]),
                    None => shown = Some(text),
                }
            } else {
                self.skip(&tag)?;
            }
        }
        Ok(shown)
    }

    fn paragraph(&mut self, copies: u64) -> io::Result<String> {
        let mut text = String::new();
        let mut depth = 1usize;
        while depth > 0 {
            let mut times = 1;
            let piece = match self.next()? {
                Event::Text(piece) => piece.xml10_content(),
                Event::CData(piece) => piece.xml10_content(),
                Event::GeneralRef(name) => {
                    unescape(&format!("&{};", name.xml10_content())).map_err(damage)?.into_owned().into()
                }
                Event::Start(tag) if !tag.name().as_ref().starts_with("text:") => {
                    self.skip(&tag)?;
                    continue;
                }
                Event::Start(tag) => {
                    depth += 1;
                    times = count(&tag, "text:c")? as usize;
                    match tag.name().as_ref() {
                        "text:s" => " ".into(),
                        "text:tab" => "\t".into(),
                        "text:line-break" => "\n".into(),
                        _ => continue,
                    }
                }
                Event::End(_) => {
                    depth -= 1;
                    continue;
                }
                _ => continue,
            };
            self.count_text(piece.len() * times, copies)?;
            text.extend(std::iter::repeat_n(&*piece, times));
        }
        Ok(text)
    }

    fn count_text(&mut self, bytes: usize, copies: u64) -> io::Result<()> {
        self.text_bytes = self.text_bytes.saturating_add((bytes as u64).saturating_mul(copies.max(1)));
        if self.text_bytes > limits::WHOLE_WORKBOOK_BYTES { Err(too_many_cells(self.name)) } else { Ok(()) }
    }

    /// The start of the current element's next child, or None at its end.
    fn child(&mut self) -> io::Result<Option<BytesStart<'static>>> {
        loop {
            match self.next()? {
                Event::Start(tag) => return Ok(Some(tag)),
                Event::End(_) => return Ok(None),
                _ => {}
            }
        }
    }

    fn skip(&mut self, tag: &BytesStart<'_>) -> io::Result<()> {
        self.xml.read_to_end_into(tag.name(), &mut self.buffer).map(drop).map_err(damage)
    }

    fn next(&mut self) -> io::Result<Event<'static>> {
        self.buffer.clear();
        match self.xml.read_event_into(&mut self.buffer).map_err(damage)? {
            Event::Eof => Err(io::ErrorKind::UnexpectedEof.into()),
            event => Ok(event.into_owned()),
        }
    }
}

/// A cell's value, and whether it has a formula with no result.
fn value_of(cell: &BytesStart<'_>, shown: Option<String>) -> io::Result<(DataRef<'static>, bool)> {
    let get = |key| attribute(cell, key).map(|value| value.filter(|value| !value.is_empty()));
    let kind = get("office:value-type")?;
    let kind = kind.as_deref();
    let has_formula = get("table:formula")?.is_some();
    let plain = get("office:value")?;
    // OpenOffice stores an error as 0, and only shows it.
    let shows_error = |text: &String| text.starts_with("Err:") || text.starts_with('#') && !text.starts_with("##");
    let hides_error = has_formula && plain.as_deref() == Some("0") && shown.as_ref().is_some_and(shows_error);
    if hides_error || kind == Some("error") || get("calcext:value-type")?.as_deref() == Some("error") {
        let text = shown.filter(|text| !text.is_empty()).or(get("office:string-value")?);
        return Ok((DataRef::Error(text.map_or(CellErrorType::Unknown, CellErrorType::Other)), false));
    }
    let typed = match kind {
        Some("string") => None,
        Some("date") => get("office:date-value")?.map(DataRef::DateTimeIso),
        Some("time") => get("office:time-value")?.map(DataRef::DurationIso),
        Some("boolean") => {
            get("office:boolean-value")?.map(|flag| DataRef::Bool(flag == "1" || flag.eq_ignore_ascii_case("true")))
        }
        _ => plain.as_ref().and_then(|number| number.trim().parse().ok()).map(DataRef::Float),
    };
    if let Some(value) = typed {
        return Ok((value, false));
    }
    Ok(match get("office:string-value")?.or(shown).or(plain) {
        None => (DataRef::Empty, has_formula && kind != Some("string")),
        Some(text) if text.is_empty() => (DataRef::Empty, false),
        Some(text) => (DataRef::String(text), false),
    })
}

fn attribute(tag: &BytesStart<'_>, key: &str) -> io::Result<Option<String>> {
    let Some(found) = tag.try_get_attribute(key).map_err(damage)? else { return Ok(None) };
    Ok(Some(found.normalized_value(XmlVersion::Implicit1_0).map_err(damage)?.into_owned()))
}

/// An attribute's number, which is 1 by default.
fn count(tag: &BytesStart<'_>, key: &str) -> io::Result<u32> {
    attribute(tag, key)?.map_or(Ok(1), |number| number.trim().parse().map_err(damage))
}
