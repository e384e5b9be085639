//! What a run says about a file besides its counts: the lines and entries that were left out.

use longshore_formats::Summary;
use longshore_model::limits::DROPPED_TEXT_SHOWN_BYTES;
use longshore_model::{Reader, RunFile, paths, record_text};

use super::unpack::UNMATCHED;

const MAX_NAMED_ENTRIES: usize = 10;

/// Whether it is one of the files that Windows and Office leave in folders.
pub(super) fn is_system_file(path: &str) -> bool {
    let name = paths::file_name(path);
    name.starts_with("~$") || ["Thumbs.db", "desktop.ini"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// Keeps the start of what the cutter dropped from each end of the file.
pub(super) fn keep_dropped_text(file: &mut RunFile, summary: Summary<'_>) {
    let shown = |text: &str| {
        // PostgreSQL stores no NUL.
        let start = text[..text.floor_char_boundary(DROPPED_TEXT_SHOWN_BYTES)].replace('\0', " ");
        (!start.is_empty()).then(|| record_text(start))
    };
    file.header_text = shown(summary.header);
    file.footer_text = shown(summary.footer);
    if let count @ 1.. = summary.ignored_lines {
        file.note = Some(format!("lines that `recordFilter` left out: {count}"));
    }
}

/// A warning for the entries that the default `entryFilter` left out. Nobody has chosen to do without them.
pub(super) fn unchosen_entries(reader: &Reader, files: &[RunFile]) -> Option<String> {
    let mut left_out =
        files.iter().filter(|file| file.note.as_deref() == Some(UNMATCHED)).map(|file| file.path.as_str());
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
