//! What a run says about a file besides its counts: the lines and entries that were left out, and a file all dirty.

use longshore_model::limits::DROPPED_TEXT_SHOWN_BYTES;
use longshore_model::{Reader, RunFile, paths, record_text};
use longshore_records::Cutter;

use crate::unpack::UNMATCHED;

/// So many records, all dirty, mean that the reader does not fit the file.
const MIN_ALL_DIRTY_RECORDS: u64 = 10;
const MAX_NAMED_ENTRIES: usize = 10;

/// Whether it is one of the files that Windows and Office leave in folders.
pub(crate) fn is_system_file(path: &str) -> bool {
    let name = paths::file_name(path);
    name.starts_with("~$") || ["Thumbs.db", "desktop.ini"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// Keeps the start of what the cutter dropped from each end of the file.
pub(crate) fn keep_dropped_text(file: &mut RunFile, cutter: &Cutter) {
    let shown = |text: &str| {
        // PostgreSQL stores no NUL.
        let start = text[..text.floor_char_boundary(DROPPED_TEXT_SHOWN_BYTES)].replace('\0', " ");
        (!start.is_empty()).then(|| record_text(start))
    };
    file.header_text = shown(cutter.header());
    file.footer_text = shown(cutter.footer());
}

/// Why a unit with these files fails whatever its limits, if it does.
pub(crate) fn all_dirty<'a>(mut files: impl Iterator<Item = &'a RunFile>) -> Option<String> {
    let file =
        files.find(|file| file.records_read >= MIN_ALL_DIRTY_RECORDS && file.records_dirty == file.records_read)?;
    Some(format!("all {} records of {} are dirty, which no `limits` allow", file.records_read, file.path))
}

/// A warning for the entries that the default `entryFilter` left out. Nobody has chosen to do without them.
pub(crate) fn unchosen_entries<'a>(reader: &Reader, files: impl Iterator<Item = &'a RunFile>) -> Option<String> {
    let mut left_out = files.filter(|file| file.note.as_deref() == Some(UNMATCHED)).map(|file| file.path.as_str());
    let named: Vec<_> = left_out.by_ref().take(MAX_NAMED_ENTRIES).collect();
    if named.is_empty() || reader.entry_filter != Reader::default().entry_filter {
        return None;
    }
    let others = match left_out.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    Some(format!("left out {}{others}; set `reader.entryFilter` to the entries to read", named.join(", ")))
}
