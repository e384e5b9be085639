//! What zip and tar share: entries' names, and which entries are read.

use std::collections::HashMap;
use std::io;

use longshore_model::{Encoding, Reader, ReaderFormat, limits, paths};
use longshore_remote::Wildcard;

use super::worker::Worker;
use super::{Piece, UNMATCHED};
use crate::files::codecs::refusal;
use crate::files::notices::is_system_file;

/// The reader's `entryFilter`. A pattern with a `/` is held against an entry's whole path, and any other against its
/// file name.
pub struct EntryFilter {
    patterns: Vec<String>,
    wildcards: Vec<Wildcard>,
    /// Whether an archive with no match has its workbooks, JSON and Parquet files read instead.
    has_fallback: bool,
}

impl EntryFilter {
    /// Where the job leaves the filter as it is, a format with extensions of its own takes those.
    pub fn new(reader: &Reader) -> Self {
        let is_default = reader.entry_filter == Reader::default().entry_filter;
        let patterns = match reader.format().extensions() {
            extensions @ [_, ..] if is_default => extensions.iter().map(|extension| format!("*.{extension}")).collect(),
            _ => reader.entry_filter.to_vec(),
        };
        let wildcards = patterns.iter().map(|pattern| Wildcard::ignoring_case(pattern.trim_start_matches('/')));
        Self {
            wildcards: wildcards.collect(),
            patterns,
            has_fallback: is_default && reader.format() == ReaderFormat::Auto,
        }
    }

    /// Why the entry is not read, if it isn't.
    pub fn objection(&self, name: &str, falls_back: bool) -> Option<&'static str> {
        let is_hidden = |segment: &str| segment == "__MACOSX" || (segment.starts_with('.') && segment != "..");
        if name.split('/').any(is_hidden) {
            return Some("a hidden file");
        }
        if is_system_file(name) {
            return Some("a file of Windows or Office");
        }
        let matches = |(pattern, wildcard): (&String, &Wildcard)| {
            wildcard.matches(if pattern.contains('/') { name } else { paths::file_name(name) })
        };
        let is_taken = match falls_back {
            true => self.has_fallback && ReaderFormat::of_name(name).is_some(),
            false => self.patterns.iter().zip(&self.wildcards).any(matches),
        };
        (!is_taken).then_some(UNMATCHED)
    }
}

/// Archives rarely say how their names are spelled. Those not in UTF-8 are taken to be in the reader's encoding, or
/// else in GBK, as Windows writes them in China.
pub fn entry_name(raw: &[u8], encoding: Encoding) -> String {
    let spellings = [encoding_rs::UTF_8, encoding.0.output_encoding(), encoding_rs::GBK];
    let name = spellings.iter().find_map(|spelling| spelling.decode_without_bom_handling_and_without_replacement(raw));
    let name = name.unwrap_or_else(|| String::from_utf8_lossy(raw)).replace('\\', "/").replace('\0', "\u{fffd}");
    name.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect::<Vec<_>>().join("/")
}

pub fn check_entry_count(worker: &Worker, count: usize) -> io::Result<()> {
    if count <= limits::ARCHIVE_ENTRIES {
        return Ok(());
    }
    Err(refusal(format!("{} has more than {} entries, the limit for an archive", worker.path, limits::ARCHIVE_ENTRIES)))
}

/// Goes through one archive's files in order.
pub struct Selection<'a> {
    worker: &'a Worker,
    /// How often each name has come.
    seen: HashMap<String, u32>,
    first_skipped: Vec<String>,
    has_match: bool,
    falls_back: bool,
}

impl<'a> Selection<'a> {
    pub fn new(worker: &'a Worker, falls_back: bool) -> Self {
        Self { worker, seen: HashMap::new(), first_skipped: Vec::new(), has_match: false, falls_back }
    }

    /// Whether the entry is one to read if nothing after it matches, as nothing has so far.
    pub fn is_undecided(&self, name: &str) -> bool {
        let filter = &self.worker.options.filter;
        !self.has_match && filter.objection(name, false).is_some() && filter.objection(name, true).is_none()
    }

    /// For the entries that were undecided, once all the others have come.
    pub fn decide(&mut self) {
        self.falls_back = !self.has_match;
    }

    /// The name to read an entry under, or `None` once it is reported as skipped. A repeated name gains `#2`.
    pub fn admit(&mut self, name: String, is_regular: bool) -> io::Result<Option<String>> {
        let objection = self
            .worker
            .options
            .filter
            .objection(&name, self.falls_back)
            .or((!is_regular).then_some("a link or device"));
        let name = match self.seen.entry(name.clone()).and_modify(|times| *times += 1).or_insert(1) {
            1 => name,
            times => format!("{name}#{times}"),
        };
        let Some(why) = objection else {
            self.has_match = true;
            return Ok(Some(name));
        };
        if self.first_skipped.len() < 5 {
            self.first_skipped.push(name.clone());
        }
        self.worker.send(Piece::Skipped { name, why })?;
        Ok(None)
    }

    pub fn finish(self) -> io::Result<()> {
        if self.has_match || !self.worker.options.needs_a_match {
            return Ok(());
        }
        let holds = match self.first_skipped.as_slice() {
            [] => "no files".to_owned(),
            names if names.len() < self.seen.len() => format!("{} and others", names.join(", ")),
            names => names.join(", "),
        };
        let (path, patterns) = (&self.worker.path, self.worker.options.filter.patterns.join(", "));
        Err(refusal(format!("no entry of {path} matches `reader.entryFilter` ({patterns}); it holds {holds}")))
    }
}
