//! The lines of MLSD, Unix and DOS listings.
//!
//! Unix lines vary in the columns before the size and may have anything in the name, so the date is found first and
//! the rest is read outwards from it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use chrono::{DateTime, Datelike, Days, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use longshore_model::{Modified, Precision};

use super::locale::{day, is_total, month, month_and_day};
use crate::{Kind, Stat};

/// Mode, links, owner and group, with room for spaces in the last two, then the size and the date.
const MAX_COLUMNS: usize = 12;
/// Mode, links and owner.
const MIN_COLUMNS_BEFORE_SIZE: usize = 3;

/// A line that names no file.
pub(super) fn is_summary(line: &str) -> bool {
    let mut words = line.split_whitespace();
    words.next().is_none_or(is_total) && words.count() <= 1
}

/// A line of MLSD or MLST. The folder itself and its parent get the name `.`.
pub(super) fn parse_facts(line: &str) -> Option<(&str, Stat)> {
    let line = line.trim_start();
    let (facts, mut name) = line.split_once("; ").or_else(|| line.split_once(' '))?;
    if !facts.contains('=') {
        return None;
    }
    let fact = |wanted: &str| {
        let mut pairs = facts.split(';').filter_map(|fact| fact.split_once('='));
        pairs.find(|(key, _)| key.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
    };
    let size = fact("size").and_then(|size| size.parse().ok());
    let kind = match fact("type").unwrap_or_default().to_ascii_lowercase().as_str() {
        "file" if size.is_some() => Kind::File,
        "dir" => Kind::Folder,
        "cdir" | "pdir" => {
            name = ".";
            Kind::Folder
        }
        "file" | "" => Kind::Unknown,
        other if other.contains("link") => Kind::Link,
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
    let with_date_after = |at: usize, months: Months| {
        let (modified, name) = unix_date(&words[at + 1..], months, now)?;
        let name = name.split_once(" -> ").filter(|_| kind == Kind::Link).map_or(name, |(link, _)| link);
        Some(match words[at].text.parse() {
            Ok(size) => (name, Stat::new(kind, size, modified)),
            Err(_) => (name, Stat::new(if kind == Kind::File { Kind::Unknown } else { kind }, 0, modified)),
        })
    };
    // From the surest reading to the least sure. An owner named `may` must not pass for a month.
    let sizes = (1..words.len()).filter(|&at| words[at].text.parse::<u64>().is_ok());
    (sizes.clone().find_map(|at| with_date_after(at, Months::Known)))
        .or_else(|| (1..words.len()).find_map(|at| with_date_after(at, Months::Known)))
        .or_else(|| sizes.filter(|&at| at >= MIN_COLUMNS_BEFORE_SIZE).find_map(|at| with_date_after(at, Months::Any)))
}

#[derive(Clone, Copy)]
enum Months {
    Known,
    /// Any word. The line then gives no time, and the server is asked for one when it is needed.
    Any,
}

/// `Mar 9 19:05`, `9 Mar 2024`, `3月09日 19:05` or `2024-03-09 19:05`, and the name after it.
fn unix_date<'a>(words: &[Word<'a>], months: Months, now: DateTime<Utc>) -> Option<(Option<Modified>, &'a str)> {
    let [first, second, rest @ ..] = words else { return None };
    let minute = |text| NaiveTime::parse_from_str(text, "%H:%M").ok();
    let modified = |date: NaiveDate, time, precision| Modified { at: date.and_time(time).and_utc(), precision };
    if let Ok(date) = NaiveDate::parse_from_str(first.text, "%Y-%m-%d") {
        return Some((Some(modified(date, minute(second.text)?, Precision::Minute)), second.after));
    }
    let in_two_words = |name: &str, number: &str| match months {
        Months::Known => Some((Some(month(name)?), day(number)?)),
        Months::Any if name.contains(|character: char| character.is_ascii_digit()) => None,
        Months::Any => Some((None, day(number)?)),
    };
    let ((month, day), last) = match month_and_day(first.text) {
        Some((month, day)) => ((Some(month), day), second),
        None => {
            (in_two_words(first.text, second.text).or_else(|| in_two_words(second.text, first.text))?, rest.first()?)
        }
    };
    let date_in = |year| NaiveDate::from_ymd_opt(year, month?, day);
    if let Some(time) = minute(last.text) {
        // With no year, the date is in the past months, or a little ahead because of the server's zone.
        let latest = now.date_naive() + Days::new(2);
        let date = (0..=4).filter_map(|back| date_in(latest.year() - back)).find(|date| *date <= latest);
        return Some((date.map(|date| modified(date, time, Precision::Minute)), last.after));
    }
    let digits = last.text.trim_end_matches(|character: char| !character.is_ascii());
    let year = digits.parse().ok().filter(|_| digits.len() == 4)?;
    // The year is a column narrower than a time, and servers pad it on either side.
    let name = last.after.strip_prefix(' ').filter(|_| !last.padded).unwrap_or(last.after);
    Some((date_in(year).map(|date| modified(date, NaiveTime::MIN, Precision::Day)), name))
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
            ("-rw-r--r-- 1 u g 7 Mär  9 19:05 a", "File 7 2025-03-09 19:05 Minute [a]"),
            ("-rw-r--r-- 1 u g 7  9. Okt 2024  a", "File 7 2024-10-09 00:00 Day [a]"),
            ("-rw-r--r-- 1 u g 7  9 févr. 19:05 a", "File 7 2025-02-09 19:05 Minute [a]"),
            ("-rw-r--r-- 1 u g 7  3月09日 19:05 a b", "File 7 2025-03-09 19:05 Minute [a b]"),
            ("-rw-r--r-- 1 u g 7  3月 9日 2024年 a", "File 7 2024-03-09 00:00 Day [a]"),
            ("-rw-r--r-- 1 u g 1.5K Mar 9 19:05 a", "Unknown 0 2025-03-09 19:05 Minute [a]"),
            ("-rw-r--r-- 1 u g Mar 9 19:05 a", "Unknown 0 2025-03-09 19:05 Minute [a]"),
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
    fn a_month_in_an_unknown_language_gives_no_time() {
        let parsed = parse_line("-rw-r--r-- 1 u 20 2024 marras 9 19:05 a b", Utc::now());
        assert_eq!(parsed, Some(("a b", Stat::new(Kind::File, 2024, None))));
    }

    #[test]
    fn other_lines_are_not_guessed_at() {
        for line in ["a.csv", "total a b.csv", "A.CSV;1  2/4  9-MAR-2024 19:05 [X]"] {
            assert!(parse_line(line, Utc::now()).is_none() && !is_summary(line), "{line}");
        }
        assert!(is_summary("total 48") && is_summary("insgesamt 4") && is_summary(""));
    }

    #[test]
    fn facts_in_any_case_and_order() {
        let line = "Modify=20240309190501.25;Size=7;Type=File; a; b.csv";
        assert_eq!(shown(parse_facts(line)), "File 7 2024-03-09 19:05 Exact [a; b.csv]");
        let line = "type=OS.unix=slink:/my files;modify=20240309190501; up";
        assert_eq!(shown(parse_facts(line)), "Link 0 2024-03-09 19:05 Exact [up]");
        assert_eq!(shown(parse_facts(" size=7;modify=20240309190501; a")), "Unknown 7 2024-03-09 19:05 Exact [a]");
        assert_eq!(parse_facts("type=cdir; /in").unwrap().0, ".");
    }
}
