//! The lines of MLSD, Unix and DOS listings.
//!
//! Unix lines vary in the columns before the size and may have anything in the name, so the date is found first and
//! the rest is read outwards from it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use chrono::{DateTime, Datelike, Days, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use longshore_model::{Modified, Precision};

use crate::{Kind, Stat};

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// Mode, links, owner and group, with room for spaces in the last two, then the size and the date.
const MAX_COLUMNS: usize = 12;

/// A line that names no file.
pub(super) fn is_summary(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let is_total = |word| ["total", "Total", "总用量", "总计"].contains(&word);
    words.next().is_none_or(is_total) && words.count() <= 1
}

/// A line of MLSD or MLST. The folder itself and its parent get the name `.`.
pub(super) fn parse_facts(line: &str) -> Option<(&str, Stat)> {
    let (facts, mut name) = line.split_once("; ").or_else(|| line.split_once(' '))?;
    let fact = |wanted: &str| {
        let mut pairs = facts.split(';').filter_map(|fact| fact.split_once('='));
        pairs.find(|(key, _)| key.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
    };
    let size = fact("size").and_then(|size| size.parse().ok());
    let kind = match fact("type")?.to_ascii_lowercase().as_str() {
        "file" if size.is_some() => Kind::File,
        "dir" => Kind::Folder,
        "cdir" | "pdir" => {
            name = ".";
            Kind::Folder
        }
        // A file with no size needs a `stat`, as a link does.
        other if other == "file" || other.contains("link") => Kind::Link,
        _ => Kind::Special,
    };
    let identity = fact("unique").map(|unique| BuildHasherDefault::<DefaultHasher>::new().hash_one(unique));
    Some((name, Stat { kind, size: size.unwrap_or(0), modified: fact("modify").and_then(parse_timestamp), identity }))
}

/// `20260102030405`, perhaps with a fraction, as MDTM and MLSD give it.
pub(super) fn parse_timestamp(text: &str) -> Option<Modified> {
    let at = NaiveDateTime::parse_from_str(text.get(..14)?, "%Y%m%d%H%M%S").ok()?;
    Some(Modified { at: at.and_utc(), precision: Precision::Exact })
}

/// A line of LIST.
pub(super) fn parse_line(line: &str, now: DateTime<Utc>) -> Option<(&str, Stat)> {
    let mut words = Vec::with_capacity(MAX_COLUMNS);
    let mut rest = line;
    while let Some((word, after)) = rest.trim_start_matches(' ').split_once(' ').filter(|_| words.len() < MAX_COLUMNS) {
        words.push(Word { text: word, padded: rest.starts_with(' '), after });
        rest = after;
    }
    if line.starts_with(|first: char| first.is_ascii_digit()) { parse_dos(&words) } else { parse_unix(&words, now) }
}

struct Word<'a> {
    text: &'a str,
    /// More than one space came before it.
    padded: bool,
    /// The rest of the line, after one space.
    after: &'a str,
}

fn parse_dos<'a>(words: &[Word<'a>]) -> Option<(&'a str, Stat)> {
    let [date, time, rest @ ..] = words else { return None };
    let formats = ["%m-%d-%y", "%m-%d-%Y", "%Y-%m-%d", "%d-%m-%y", "%d-%m-%Y"];
    let date =
        formats.iter().find_map(|format| NaiveDate::parse_from_str(&date.text.replace('/', "-"), format).ok())?;
    let (time, size) = match rest {
        [half, size, ..] if matches!(half.text, "AM" | "PM") => (format!("{}{}", time.text, half.text), size),
        _ => (time.text.to_owned(), rest.first()?),
    };
    let time = ["%I:%M%p", "%H:%M"].iter().find_map(|format| NaiveTime::parse_from_str(&time, format).ok())?;
    let modified = Some(Modified { at: date.and_time(time).and_utc(), precision: Precision::Minute });
    Some(match size.text {
        "<DIR>" => (size.after.trim_start_matches(' '), Stat::new(Kind::Folder, 0, modified)),
        digits => (size.after, Stat::new(Kind::File, digits.replace(',', "").parse().ok()?, modified)),
    })
}

fn parse_unix<'a>(words: &[Word<'a>], now: DateTime<Utc>) -> Option<(&'a str, Stat)> {
    let kind = match words.first().filter(|mode| mode.text.len() >= 10)?.text.as_bytes()[0] {
        b'-' => Kind::File,
        b'd' => Kind::Folder,
        b'l' => Kind::Link,
        b'b' | b'c' | b'p' | b's' => Kind::Special,
        _ => return None,
    };
    (1..words.len()).find_map(|at| {
        let size = words[at].text.parse().ok()?;
        let (modified, name) = unix_date(&words[at + 1..], now)?;
        let name = name.split_once(" -> ").filter(|_| kind == Kind::Link).map_or(name, |(link, _)| link);
        Some((name, Stat::new(kind, size, Some(modified))))
    })
}

/// `Mar 9 19:05`, `9 Mar 2024`, `3月 9 19:05` or `2024-03-09 19:05`, and the name after it.
fn unix_date<'a>(words: &[Word<'a>], now: DateTime<Utc>) -> Option<(Modified, &'a str)> {
    let [first, second, rest @ ..] = words else { return None };
    let minute = |text| NaiveTime::parse_from_str(text, "%H:%M").ok();
    let modified = |date: NaiveDate, time, precision| Modified { at: date.and_time(time).and_utc(), precision };
    if let Ok(date) = NaiveDate::parse_from_str(first.text, "%Y-%m-%d") {
        return Some((modified(date, minute(second.text)?, Precision::Minute), second.after));
    }
    let month_and_day = |name: &str, day: &str| Some((month(name)?, day.trim_end_matches('日').parse().ok()?));
    let (month, day) = month_and_day(first.text, second.text).or_else(|| month_and_day(second.text, first.text))?;
    let last = rest.first()?;
    if let Some(time) = minute(last.text) {
        // With no year, the date is in the past months, or a little ahead because of the server's zone.
        let latest = now.date_naive() + Days::new(2);
        let mut dates = (0..=4).filter_map(|back| NaiveDate::from_ymd_opt(latest.year() - back, month, day));
        return Some((modified(dates.find(|date| *date <= latest)?, time, Precision::Minute), last.after));
    }
    let year = last.text.parse().ok().filter(|_| last.text.len() == 4)?;
    // The year is a column narrower than a time, and servers pad it on either side.
    let name = last.after.strip_prefix(' ').filter(|_| !last.padded).unwrap_or(last.after);
    Some((modified(NaiveDate::from_ymd_opt(year, month, day)?, NaiveTime::MIN, Precision::Day), name))
}

fn month(name: &str) -> Option<u32> {
    match name.strip_suffix('月') {
        Some(number) => number.parse().ok(),
        None => (1..).zip(MONTHS).find(|(_, month)| name.eq_ignore_ascii_case(month)).map(|(number, _)| number),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(parsed: Option<(&str, Stat)>) -> String {
        let (name, Stat { kind, size, modified, .. }) = parsed.unwrap();
        let Modified { at, precision } = modified.unwrap();
        format!("{kind:?} {size} {} {precision:?} [{name}]", at.format("%F %R"))
    }

    #[test]
    fn list_lines_of_every_style() {
        let now = "2026-01-01T10:00:00Z".parse().unwrap();
        for (line, expected) in [
            ("-rw-r--r--    1 0        0    12 Dec 31 19:05 a b.csv", "File 12 2025-12-31 19:05 Minute [a b.csv]"),
            ("-rw-r--r--+ 1 ftp 12 Jan  2 01:00  lead", "File 12 2026-01-02 01:00 Minute [ lead]"),
            (
                "-rw-r--r-- 1 a Domain Users 7 Mar 09  2024 5 May 1 2020 x",
                "File 7 2024-03-09 00:00 Day [5 May 1 2020 x]",
            ),
            ("-rw-r--r-- 1 1000 may 7 Mar 09 2024  a -> b", "File 7 2024-03-09 00:00 Day [a -> b]"),
            ("-rw-r--r-- 1 1000 may 7 Mar 09 10:00 a", "File 7 2025-03-09 10:00 Minute [a]"),
            ("drwxr-xr-x 2 u g 4096  9 Mar  2024 d", "Folder 4096 2024-03-09 00:00 Day [d]"),
            ("-rw-r--r-- 1 u g 5000000000 3月 9 19:05 订单", "File 5000000000 2025-03-09 19:05 Minute [订单]"),
            ("lrwxrwxrwx 1 u g 2 2024-03-09 19:05 up -> ..", "Link 2 2024-03-09 19:05 Minute [up]"),
            ("crw-rw-rw- 1 u g 1, 3 Feb 29 19:05 null", "Special 3 2024-02-29 19:05 Minute [null]"),
            ("03-09-24  07:05PM       <DIR>          my files", "Folder 0 2024-03-09 19:05 Minute [my files]"),
            ("03-09-2024  12:05AM            1,234 1 a.csv", "File 1234 2024-03-09 00:05 Minute [1 a.csv]"),
            ("2024/03/09  19:05   7 a", "File 7 2024-03-09 19:05 Minute [a]"),
            ("03/09/2024  07:05 PM   7 a", "File 7 2024-03-09 19:05 Minute [a]"),
        ] {
            assert_eq!(shown(parse_line(line, now)), expected, "{line}");
        }
    }

    #[test]
    fn other_lines_are_not_guessed_at() {
        for line in
            ["a.csv", "total a b.csv", "-rw-r--r-- 1 u g 1.5K Mar 9 19:05 a", "A.CSV;1  2/4  9-MAR-2024 19:05 [X]"]
        {
            assert!(parse_line(line, Utc::now()).is_none() && !is_summary(line), "{line}");
        }
        assert!(is_summary("total 48") && is_summary(""));
    }

    #[test]
    fn facts_in_any_case_and_order() {
        let line = "Modify=20240309190501.25;Size=7;Type=File; a; b.csv";
        assert_eq!(shown(parse_facts(line)), "File 7 2024-03-09 19:05 Exact [a; b.csv]");
        let line = "type=OS.unix=slink:/my files;modify=20240309190501; up";
        assert_eq!(shown(parse_facts(line)), "Link 0 2024-03-09 19:05 Exact [up]");
        assert_eq!(parse_facts("type=cdir; /in").unwrap().0, ".");
    }
}
