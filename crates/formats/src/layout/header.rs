//! Finding a file's header, and the names that it gives.

use std::collections::{HashMap, HashSet};

use longshore_model::{limits, record_text};
use longshore_records::{header_key, quote};

use crate::format::{Columns, Source};
use crate::split::{Dialect, Record};

/// The names of a header's fields, none empty and no two alike.
pub(crate) struct Header {
    pub names: Vec<String>,
    /// The fields as [`header_key`] gives them, which may be empty or alike.
    pub keys: Vec<String>,
    /// The fields as they are spelled, without their outer spaces.
    spellings: Vec<String>,
    places: HashMap<String, usize>,
}

impl Header {
    pub fn new(mut names: Vec<String>) -> Self {
        while names.pop_if(|name| name.trim().is_empty()).is_some() {}
        let keys: Vec<String> = names.iter().map(|name| header_key(name)).collect();
        let spellings = names.iter().map(|name| name.trim().to_owned()).collect();
        let given: HashSet<&String> = keys.iter().collect();
        let (mut places, mut repeats) = (HashMap::with_capacity(names.len()), HashMap::new());
        for (index, name) in names.iter_mut().enumerate() {
            let base = if name.trim().is_empty() { format!("c{index}") } else { name.trim().to_owned() };
            name.clone_from(&base);
            let mut key = header_key(name);
            // A name that is made up must not be another field's own.
            while places.contains_key(&key) || key != keys[index] && given.contains(&key) {
                let repeat = repeats.entry(header_key(&base)).and_modify(|repeat| *repeat += 1).or_insert(2);
                *name = format!("{base}_{repeat}");
                key = header_key(name);
            }
            places.insert(key, index);
        }
        Self { names, keys, spellings, places }
    }

    pub fn place(&self, key: &str) -> Option<usize> {
        self.places.get(key).copied()
    }

    /// The field that is spelled just so, or else the first in any letter case.
    pub fn place_as_spelled(&self, key: &str, spelling: &str) -> Option<usize> {
        let first = self.place(key)?;
        if self.keys[first] != key {
            return Some(first);
        }
        Some(self.spellings[first..].iter().position(|own| own == spelling.trim()).map_or(first, |later| first + later))
    }

    /// Whether it has every column that it must, and at least one.
    pub(crate) fn has_columns(&self, columns: &Columns) -> bool {
        self.missing(columns).is_empty() && self.has_a_column(columns)
    }

    fn has_a_column(&self, columns: &Columns) -> bool {
        columns.sources.iter().any(|source| matches!(source, Source::Header { key, .. } if self.place(key).is_some()))
    }

    /// The columns that must be in the header and are not, as the header should spell them. They can't all be absent.
    fn missing<'a>(&self, columns: &'a Columns) -> Vec<&'a str> {
        let may_lack_optional = self.has_a_column(columns);
        let missing = columns.sources.iter().zip(&columns.schema.fields).filter_map(|(source, field)| match source {
            Source::Header { key, optional, .. } if !(*optional && may_lack_optional) && self.place(key).is_none() => {
                Some(if header_key(&field.name) == *key { field.name.as_str() } else { key })
            }
            _ => None,
        });
        missing.collect()
    }

    /// Columns that were inferred from `A,a` are `A` and `a_2`, which would both take the `A` of a later `a,A`.
    pub fn check_case_order(&self, inferred: &Source) -> Result<(), String> {
        let Source::Header { key, spelling, .. } = inferred else { return Ok(()) };
        match self.place(key) {
            Some(place) if self.place_as_spelled(key, spelling) != Some(place) => Err(format!(
                "unlike the first file, it has {} before {}, which differ only in letter case; list the columns to \
                 take in `column`",
                record_text(quote(&self.spellings[place])),
                record_text(quote(spelling)),
            )),
            _ => Ok(()),
        }
    }

    /// Refuses the header of a later file unless it has the names of the first file's.
    pub fn check_against_first(&self, columns: &Columns, width: usize) -> Result<(), String> {
        let mut is_new = vec![true; self.names.len()];
        for source in &columns.sources {
            self.check_case_order(source)?;
            if let Source::Header { key, .. } = source
                && let Some(place) = self.place(key)
            {
                is_new[place] = false;
            }
        }
        let new =
            self.names.iter().zip(is_new).take(width).filter_map(|(name, is_new)| is_new.then_some(name.as_str()));
        let listed = |names: Vec<&str>| (!names.is_empty()).then(|| record_text(list(&names)));
        let difference = match (listed(new.collect()), listed(self.missing(columns))) {
            (None, None) => return Ok(()),
            (Some(new), None) => format!("unlike the first file's, the header has {new}"),
            (None, Some(missing)) => format!("unlike the first file's, the header lacks {missing}"),
            (Some(new), Some(missing)) => format!("unlike the first file's, the header has {new} and lacks {missing}"),
        };
        Err(format!(
            "{difference}; list the columns to take in `column`, as `optional` where a file may lack one. If this file \
             has no header, `skipHeader` does not fit it"
        ))
    }
}

/// The search for the first record that has the names of all the columns.
#[derive(Default)]
pub(crate) struct Search {
    records: usize,
    /// The record most like a header so far: its rank (lower is closer), and the failure that it would explain.
    closest: Option<((usize, bool), String)>,
}

impl Search {
    /// Passes a record whose fields, `header`, are not those names.
    pub fn pass(
        &mut self,
        record: Record<'_>,
        header: &Header,
        dialect: &Dialect,
        columns: &Columns,
    ) -> Result<(), String> {
        let missing = header.missing(columns);
        let first_missing = missing.first().copied().unwrap_or_default();
        // A header that was split in the wrong way still holds the names, which a title seldom does.
        let rank = (missing.len(), !record.text.to_lowercase().contains(&header_key(first_missing)));
        if self.closest.as_ref().is_none_or(|(closest, _)| rank < *closest) {
            let failure = format!(
                "no header has {}; correct `name` or `header` in `column`, or make it `optional`. The closest, on line {}, has {}{}",
                list(&missing),
                record.line,
                record_text(list(&header.names)),
                hints(record, dialect),
            );
            self.closest = Some((rank, failure));
        }
        self.records += 1;
        if self.records == limits::HEADER_SEARCH_RECORDS {
            self.give_up().map_err(|failure| format!("among the first {} records, {failure}", self.records))?;
        }
        Ok(())
    }

    /// Fails unless the file had no record at all.
    pub fn give_up(&mut self) -> Result<(), String> {
        self.closest.take().map_or(Ok(()), |(_, failure)| Err(failure))
    }
}

/// Whether a file's first line is what a server sends in place of the file.
pub(crate) fn is_error_page(line: &str) -> bool {
    let start = line.trim_start().chars().take(12).collect::<String>().to_lowercase();
    let is_element = start.starts_with('<') && line.contains("</");
    is_element || ["<!doctype", "<html>", "<html ", "<?xml", "{\""].iter().any(|opening| start.starts_with(opening))
}

/// Other reasons why a header may not read as it should.
pub(crate) fn hints(record: Record<'_>, dialect: &Dialect) -> String {
    match record.damage() {
        Some(flaw) => format!(". That line {}", dialect.explain(flaw)),
        None if record.text.contains('\0') => {
            ". That line holds NULs: check `encoding`, which may be `utf-16le`".to_owned()
        }
        None if record.width() == 1 => dialect.one_field_hint(record.text),
        None => String::new(),
    }
}

fn list(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 50;
    let shown = names.iter().take(SHOWN).map(|name| quote(name.as_ref())).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
