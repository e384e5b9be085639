//! Which of a workbook's sheets a reader takes.

use std::io;

use calamine::{SheetType, SheetVisible};
use longshore_model::Sheet;
use longshore_records::{header_key, quote};

use super::workbook::Workbook;
use crate::Tables;
use crate::seeking::refusal;

const MAX_NAMED_SHEETS: usize = 30;

/// A hidden sheet is read only where `choice` is its name or its position.
pub(super) fn choose(
    workbook: &mut Workbook,
    choice: Option<&Sheet>,
    name: &str,
    tables: &mut dyn Tables,
) -> io::Result<Vec<String>> {
    let sheets = workbook.sheets();
    let lacks = |what: String| {
        let names = list(sheets.iter().map(|sheet| &sheet.name));
        refusal(name, format!("has no sheet {what}; set `sheet` to one of {names}"))
    };
    let is_shown =
        |sheet: &&calamine::Sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet;
    let shown: Vec<String> = sheets.iter().filter(is_shown).map(|sheet| sheet.name.clone()).collect();
    let mut filled = Vec::new();
    for sheet in &shown {
        if workbook.has_cells(sheet)? {
            filled.push(sheet.clone());
        }
    }
    tables.offer(filled.clone())?;
    let only = |sheet: &calamine::Sheet| match sheet.typ {
        SheetType::WorkSheet => Ok(vec![sheet.name.clone()]),
        _ => Err(refusal(
            name,
            format!("has no cells in {}, which is a chart or a macro; correct `sheet`", quote(&sheet.name)),
        )),
    };
    match choice {
        Some(Sheet::Position(position)) => {
            only(sheets.get(*position).ok_or_else(|| lacks(format!("at position {position}, counting from 0")))?)
        }
        // No sheet's name may hold either.
        Some(Sheet::Name(pattern)) if pattern.contains(['*', '?']) => {
            let expression = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
            let expression = regex::Regex::new(&format!("(?is)^{expression}$")).map_err(io::Error::other)?;
            let first = shown.into_iter().find(|sheet| expression.is_match(sheet));
            let first = first.ok_or_else(|| lacks(format!("that is visible and matches {}", quote(pattern))))?;
            filled.retain(|sheet| expression.is_match(sheet));
            Ok(if filled.is_empty() { vec![first] } else { filled })
        }
        Some(Sheet::Name(wanted)) => {
            let exact = sheets.iter().find(|sheet| sheet.name == *wanted);
            let alike = || sheets.iter().find(|sheet| header_key(&sheet.name) == header_key(wanted));
            only(exact.or_else(alike).ok_or_else(|| lacks(quote(wanted)))?)
        }
        None if filled.len() == 1 => Ok(filled),
        None if filled.is_empty() => {
            for sheet in sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
                if workbook.has_cells(&sheet.name)? {
                    return Err(lacks("that is visible and has cells".to_owned()));
                }
            }
            Ok(vec![shown.into_iter().next().ok_or_else(|| refusal(name, "has no sheet with cells"))?])
        }
        None => Err(refusal(
            name,
            format!(
                "has several sheets with cells: {}; set `sheet` to one of them, or to `*` for all",
                list(filled.iter())
            ),
        )),
    }
}

fn list<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let more = if names.len() > MAX_NAMED_SHEETS { ", …" } else { "" };
    names.take(MAX_NAMED_SHEETS).map(|name| quote(name)).collect::<Vec<_>>().join(", ") + more
}
