//! Dates in text: `{TX_DATE}` and `{RUN_TIME}`, each with an optional offset and pattern.

use std::sync::LazyLock;

use chrono::{DateTime, Days, Months, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeDelta, TimeZone, Utc};
use chrono_tz::Tz;
use regex::{Captures, Regex};

use crate::{DatePattern, Job, Reader, Writer};

/// The two moments that a run's text can name. They are fixed when the run is created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunDates {
    pub data_date: NaiveDate,
    pub scheduled_at: DateTime<Utc>,
}

/// Anything in braces that is, or was probably meant to be, one of the two names.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\{(\s*(?:tx[_ -]?date|run[_ -]?time)(?:[\s:+-][^{}]*)?)\}").expect("a valid pattern")
});

static WELL_FORMED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(TX_DATE|RUN_TIME)((?:[+-][0-9]{1,4}[yMdhm]){0,5})(?::(.+))?$").expect("a valid pattern")
});

impl RunDates {
    /// For when only the shape of a text matters. No date is spelled shorter.
    pub(crate) const ANY: Self =
        Self { data_date: DateTime::UNIX_EPOCH.naive_utc().date(), scheduled_at: DateTime::UNIX_EPOCH };

    /// `text` with its dates filled in, or what is wrong with one of them.
    pub fn fill(&self, text: &str, zone: Tz) -> Result<String, String> {
        if !text.contains('{') {
            return Ok(text.to_owned());
        }
        let mut problem = None;
        let filled = PLACEHOLDER.replace_all(text, |found: &Captures| {
            self.expand(&found[1], zone).unwrap_or_else(|why| {
                problem.get_or_insert(format!("`{}`: {why}", &found[0]));
                String::new()
            })
        });
        problem.map_or(Ok(filled.into_owned()), Err)
    }

    fn expand(&self, placeholder: &str, zone: Tz) -> Result<String, String> {
        let usage =
            "write `{TX_DATE}` or `{RUN_TIME}` in capitals, as in `{TX_DATE-1d:yyyyMMdd}`; offsets are y M d h m";
        let parts = WELL_FORMED.captures(placeholder).ok_or(usage)?;
        let is_data_date = &parts[1] == "TX_DATE";
        let default_pattern = if is_data_date { "yyyy-MM-dd" } else { "yyyyMMddHHmmss" };
        let pattern: DatePattern = parts.get(3).map_or(default_pattern, |given| given.as_str()).parse()?;
        if is_data_date && pattern.has_time() {
            return Err("a data date has no time of day: the month is `MM`, and `{RUN_TIME}` has the time".to_owned());
        }
        let mut time = match is_data_date {
            true => Utc.from_utc_datetime(&self.data_date.and_time(NaiveTime::MIN)).with_timezone(&Tz::UTC),
            false => self.scheduled_at.with_timezone(&zone),
        };
        for offset in parts[2].split_inclusive(char::is_alphabetic) {
            let (amount, unit) = offset.split_at(offset.len() - 1);
            time = shifted(time, amount.parse().map_err(|_| usage)?, unit).ok_or("the offset is too large")?;
        }
        let mut text = String::new();
        pattern.write(time.naive_local(), time.offset().fix(), &mut text).map_err(|error| error.to_string())?;
        Ok(text)
    }
}

/// Years, months and days move on the calendar; hours and minutes are elapsed time.
fn shifted(time: DateTime<Tz>, amount: i32, unit: &str) -> Option<DateTime<Tz>> {
    let (wall, size) = (time.naive_local(), amount.unsigned_abs());
    let months = Months::new(if unit == "y" { size * 12 } else { size });
    let moved = match (unit, amount < 0) {
        ("h", _) => return time.checked_add_signed(TimeDelta::hours(amount.into())),
        ("m", _) => return time.checked_add_signed(TimeDelta::minutes(amount.into())),
        ("d", true) => wall.checked_sub_days(Days::new(size.into())),
        ("d", false) => wall.checked_add_days(Days::new(size.into())),
        (_, true) => wall.checked_sub_months(months),
        (_, false) => wall.checked_add_months(months),
    };
    Some(instant_of(moved?, time.timezone()).with_timezone(&time.timezone()))
}

/// When the clocks of `zone` show `wall`: the first time if they show it twice, and the gap's end if they skip it.
pub fn instant_of(wall: NaiveDateTime, zone: Tz) -> DateTime<Utc> {
    let shown = zone.from_local_datetime(&wall).earliest();
    let instant = shown.or_else(|| chrono_tz::GapInfo::new(&wall, &zone)?.end);
    instant.map_or_else(|| wall.and_utc(), |instant| instant.to_utc())
}

/// Whether `text` names a date.
pub fn has_dates(text: &str) -> bool {
    text.contains('{') && PLACEHOLDER.is_match(text)
}

/// A regular expression for what `text` becomes on any date.
pub fn on_any_date(text: &str) -> String {
    static NUMBERS_AND_NAMES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[0-9]+|[A-Za-z]+").expect("a valid pattern"));
    let (mut expression, mut done) = (String::new(), 0);
    for found in PLACEHOLDER.find_iter(text) {
        let sample = regex::escape(&RunDates::ANY.fill(found.as_str(), Tz::UTC).unwrap_or_default());
        expression += &regex::escape(&text[done..found.start()]);
        expression += &NUMBERS_AND_NAMES.replace_all(&sample, |run: &Captures| match &run[0] {
            name if name.starts_with(char::is_alphabetic) => "[A-Za-z]+".to_owned(),
            digit if digit.len() == 1 => "[0-9]{1,2}".to_owned(),
            // The century keeps other numbers of the same length from being taken for dates.
            digits if digits.starts_with("19") => format!("(?:19|20)[0-9]{{{}}}", digits.len() - 2),
            digits => format!("[0-9]{{{}}}", digits.len()),
        });
        done = found.end();
    }
    expression + &regex::escape(&text[done..])
}

/// A text that may hold dates, with its JSON pointer.
pub(crate) type DatedText<'a> = (String, &'a mut String);

fn listed<'a>(pointer: &str, texts: &'a mut [String]) -> Vec<DatedText<'a>> {
    let is_single = texts.len() == 1 && !pointer.ends_with("Sql");
    let pointer_of = |index: usize| if is_single { pointer.to_owned() } else { format!("{pointer}/{index}") };
    texts.iter_mut().enumerate().map(|(index, text)| (pointer_of(index), text)).collect()
}

impl Reader {
    pub(crate) fn dated_texts(&mut self) -> Vec<DatedText<'_>> {
        let mut texts = listed("/path", &mut self.path.0);
        texts.extend(listed("/entryFilter", &mut self.entry_filter.0));
        texts.extend(self.include.iter_mut().flat_map(|patterns| listed("/include", &mut patterns.0)));
        texts.extend(self.exclude.iter_mut().flat_map(|patterns| listed("/exclude", &mut patterns.0)));
        if let Some(crate::Sheet::Name(name)) = &mut self.sheet {
            texts.push(("/sheet".to_owned(), name));
        }
        if let Some(marker) = &mut self.success_marker {
            texts.push(("/successMarker/path".to_owned(), &mut marker.path));
            texts.extend(marker.per_file.as_mut().map(|name| ("/successMarker/perFile".to_owned(), name)));
        }
        for (pointer, action) in [("/afterLoad/to", &mut self.after_load), ("/onBadFile/to", &mut self.on_bad_file)] {
            texts.extend(action.as_mut().and_then(|action| action.to.as_mut()).map(|to| (pointer.to_owned(), to)));
        }
        for (pointer, sql) in
            [("/query", &mut self.query), ("/table", &mut self.table), ("/where", &mut self.condition)]
        {
            texts.extend(sql.as_mut().map(|sql| (pointer.to_owned(), sql)));
        }
        texts.extend(self.wait_for.as_mut().map(|wait_for| ("/waitFor/query".to_owned(), &mut wait_for.query)));
        for (index, column) in self.column.iter_mut().enumerate() {
            texts.extend(column.value.as_mut().map(|value| (format!("/column/{index}/value"), value)));
        }
        texts
    }

    /// The reader as a run of these dates sees it.
    pub fn with_dates(&self, dates: RunDates, zone: Tz) -> Self {
        let mut reader = Self { data_date: Some(dates.data_date), ..self.clone() };
        fill_all(reader.dated_texts(), dates, zone);
        reader
    }

    /// Whether runs of different dates read different files, or different rows.
    pub fn paths_have_dates(&self) -> bool {
        self.choosing_texts().any(|text| has_dates(text))
    }

    /// Whether runs of one data date can.
    pub fn paths_have_times(&self) -> bool {
        self.choosing_texts().any(|text| text.contains("{RUN_TIME"))
    }

    fn choosing_texts(&self) -> impl Iterator<Item = &String> {
        self.path.iter().chain(self.include.iter().flat_map(|patterns| patterns.iter())).chain(self.query_texts())
    }
}

impl Writer {
    pub(crate) fn dated_texts(&mut self) -> Vec<DatedText<'_>> {
        match self {
            Self::Table(writer) => {
                let mut texts = vec![("/table".to_owned(), &mut writer.table)];
                texts.extend(listed("/setupSql", &mut writer.setup_sql));
                texts.extend(listed("/preSql", &mut writer.pre_sql));
                texts.extend(listed("/postSql", &mut writer.post_sql));
                texts
            }
            Self::File(writer) => {
                let mut texts = vec![("/path".to_owned(), &mut writer.path)];
                texts.extend(writer.name_prefix.as_mut().map(|prefix| ("/namePrefix".to_owned(), prefix)));
                texts.extend(writer.entry_name.as_mut().map(|name| ("/entryName".to_owned(), name)));
                texts.extend(writer.header_line.as_mut().map(|line| ("/headerLine".to_owned(), line)));
                texts.extend(writer.footer_line.as_mut().map(|line| ("/footerLine".to_owned(), line)));
                texts.extend(writer.sheet.as_mut().map(|name| ("/sheet".to_owned(), name)));
                let marker = writer.success_marker.as_mut();
                texts.extend(marker.map(|marker| ("/successMarker/path".to_owned(), &mut marker.path)));
                texts
            }
        }
    }
}

impl Job {
    /// The job as a run of these dates sees it.
    pub fn with_dates(&self, dates: RunDates) -> Self {
        let (mut job, zone) = (self.clone(), self.zone());
        job.reader = self.reader.with_dates(dates, zone);
        fill_all(job.writer.dated_texts(), dates, zone);
        job
    }
}

/// Validation has refused any text that can't be filled.
fn fill_all(texts: Vec<DatedText<'_>>, dates: RunDates, zone: Tz) {
    for (_, text) in texts {
        if let Ok(filled) = dates.fill(text, zone) {
            *text = filled;
        }
    }
}
