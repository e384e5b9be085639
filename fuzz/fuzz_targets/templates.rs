//! What a job's text may hold: dates, date patterns, escapes in delimiters, and `..` in paths.
#![no_main]

use chrono::{DateTime, FixedOffset};
use chrono_tz::America::New_York;
use libfuzzer_sys::fuzz_target;
use longshore_model::{ColumnType, DateFormat, DatePattern, DateSpelling, Delimiter, RunDates, on_any_date, paths};
use longshore_records::Notation;

fuzz_target!(|text: &str| {
    // Every number of this moment has two digits, so a pattern's widths can't make its text ambiguous.
    let moment: DateTime<_> = "2026-11-23T22:34:56Z".parse().unwrap();
    let _ = RunDates { data_date: moment.date_naive(), scheduled_at: moment }.fill(text, New_York);
    on_any_date(text);
    assert!(Delimiter::from(text).text().len() <= text.len());
    if let Some(path) = paths::normalize(text) {
        assert!(path.starts_with('/') && path.split('/').all(|segment| segment != ".."));
    }
    // Whatever is a pattern is a column's `format` too, with its brackets as optional parts or else as text.
    let format = text.parse::<DateFormat>();
    assert!(format.is_ok() || text.parse::<DatePattern>().is_err());
    if let Ok(format) = format
        && let Some(DateSpelling::Pattern(pattern)) = format.spellings().first()
    {
        let mut written = String::new();
        pattern.write(moment.naive_utc(), FixedOffset::east_opt(0).unwrap(), &mut written).unwrap();
        let is_whole = ["yyyy", "M", "d"].iter().all(|letters| text.contains(letters));
        let could_run_together = text.contains(|mark: char| mark == '\'' || mark.is_ascii_digit());
        if is_whole && !could_run_together && written.trim() == written {
            let notation = Notation { format: Some(format), data_date: Some(moment.date_naive()), ..Notation::default() };
            notation.read(&written, ColumnType::Date, &mut String::new()).unwrap();
        }
    }
});
