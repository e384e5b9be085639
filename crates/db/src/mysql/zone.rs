//! The time zone of the user's SQL.
//!
//! Few servers know zones by name, and then a session has only one offset. It gets the one that the job's zone had on
//! the days that a statement speaks of. If those days have two, a statement that depends on it is refused.

use std::collections::HashSet;

use chrono::{Datelike, Days, FixedOffset, Months, NaiveDate, NaiveTime, Offset, TimeZone, Utc};
use chrono_tz::Tz;
use longshore_model::ErrorCode;

use super::literal;
use crate::database::Session;
use crate::fault::Fault;

const YEAR: u64 = 366;

#[derive(Clone, Copy)]
pub struct JobZone {
    pub zone: Tz,
    /// Stands in for the days of a statement that names none.
    pub data_date: NaiveDate,
}

/// The zone in which a session gives its `TIMESTAMP`s.
#[derive(Clone, Copy)]
pub enum SessionZone {
    Named(Tz),
    Fixed(FixedOffset),
}

impl JobZone {
    /// Sets the session's zone for this statement.
    pub async fn enter(self, session: &mut dyn Session, statement: &str) -> Result<(), Fault> {
        if try_zone(session, self.zone.name()).await? {
            return Ok(());
        }
        let statement = statement.to_lowercase();
        let offsets = self.offsets(&statement);
        let is_set = match offsets.iter().flatten().next() {
            Some(offset) => try_zone(session, &offset.to_string()).await?,
            None => false,
        };
        let is_fitting = is_set && offsets.iter().all(|offset| *offset == offsets[0]);
        let present = Utc::now().with_timezone(&self.zone).offset().fix();
        if is_fitting && (offsets[0] == Some(present) || !reads_clock(&statement)) {
            return Ok(());
        }
        if !uses_zone(session, &statement).await? {
            // Only the clock can depend on the zone then.
            return try_zone(session, &present.to_string()).await.map(drop);
        }
        if is_fitting {
            return Ok(());
        }
        let message = format!(
            "it depends on the time zone, the server does not know `{}` by name, and no one offset fits the days in \
             question; load the server's zone tables with `mysql_tzinfo_to_sql`, or begin with `SET time_zone`",
            self.zone.name()
        );
        Err(Fault::new(ErrorCode::InvalidConfig, message))
    }

    /// The offset at each midnight that the statement may reach, and none for a midnight that clocks skipped.
    fn offsets(self, statement: &str) -> Vec<Option<FixedOffset>> {
        let mut periods = periods(statement);
        if periods.is_empty() {
            let length = if cuts_long_periods(statement) { YEAR } else { 1 };
            periods.push((self.data_date, self.data_date + Days::new(length)));
        }
        let reach = Days::new(interval_days(statement));
        let midnights = periods.into_iter().flat_map(|(start, end)| {
            let last = end.max(start + reach);
            std::iter::once(start).chain((start - reach).iter_days().take_while(move |day| *day <= last))
        });
        let offset = |day: NaiveDate| self.zone.offset_from_local_datetime(&day.and_time(NaiveTime::MIN)).single();
        midnights.map(|day| offset(day).map(|offset| offset.fix())).collect()
    }
}

/// Whether the user's statement chooses a zone itself.
pub fn is_set_by(statement: &str) -> bool {
    let statement = statement.to_lowercase();
    words(&statement).any(|word| word == "set")
        && statement.split("time_zone").skip(1).any(|after| after.trim_start().starts_with(['=', ':']))
}

fn reads_clock(statement: &str) -> bool {
    let starts = ["current_", "curdate", "curtime", "localtime", "sysdate"];
    words(statement).any(|word| word == "now" || starts.iter().any(|start| word.starts_with(start)))
}

/// False if the server has no such zone.
async fn try_zone(session: &mut dyn Session, zone: &str) -> Result<bool, Fault> {
    match session.execute(&format!("SET time_zone = '{zone}'")).await {
        Err(fault) if fault.is_unanswered() => Err(fault),
        outcome => Ok(outcome.is_ok()),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The start and end of each day or month in the text, within the years of a `TIMESTAMP`.
fn periods(text: &str) -> Vec<(NaiveDate, NaiveDate)> {
    let period = |token: &str| {
        let parts: Vec<&str> = match token.split(['-', '/', '.']).collect::<Vec<_>>()[..] {
            [compact] if [8, 10, 12, 14].contains(&compact.len()) => vec![&token[..4], &token[4..6], &token[6..8]],
            [month] if month.len() == 6 && text.contains(&format!("'{month}'")) => vec![&token[..4], &token[4..]],
            [_, _] if token.contains('.') => return None,
            ref parts => parts.to_vec(),
        };
        let day = parts.get(2).map_or(Some(1), |day| day.parse().ok())?;
        let start = NaiveDate::from_ymd_opt(parts[0].parse().ok()?, parts.get(1)?.parse().ok()?, day)?;
        let start = Some(start).filter(|start| (1971..2038).contains(&start.year()))?;
        Some((start, if parts.len() == 2 { start + Months::new(1) } else { start + Days::new(1) }))
    };
    text.split(|letter: char| !letter.is_ascii_digit() && !"-/.".contains(letter)).filter_map(period).collect()
}

/// Whether the statement picks weeks, months or years, as `month(at) = 3` does. They may begin under any offset.
fn cuts_long_periods(statement: &str) -> bool {
    let packed: String = statement.split_whitespace().collect();
    let cuts_by = |unit: &&str| packed.contains(&format!("{unit}(")) || packed.contains(&format!("extract({unit}"));
    let is_year = |text: &str| text.trim_end_matches('%').parse().is_ok_and(|year: u32| (1971..2038).contains(&year));
    let is_long = ["year", "quarter", "month", "week"].iter().any(cuts_by) || packed.split('\'').any(is_year);
    is_long && !["day", "dayofmonth"].iter().any(cuts_by)
}

/// How many days the statement's `INTERVAL`s add up to, or a year if that is less.
fn interval_days(statement: &str) -> u64 {
    let words: Vec<&str> = words(statement).collect();
    let days = |window: &[&str]| {
        let Ok(count) = window[1].parse::<u32>().map(u64::from) else { return YEAR };
        match window[2] {
            "microsecond" | "second" | "minute" | "hour" if count < 24 => 0,
            "microsecond" | "second" | "minute" | "hour" => count.div_ceil(24),
            "day" => count,
            "week" => 7 * count,
            "month" => 31 * count,
            _ => YEAR,
        }
    };
    words.windows(3).filter(|window| window[0] == "interval").map(days).sum::<u64>().min(YEAR)
}

/// Whether the statement converts between instants and wall-clock times, or may do so out of sight.
async fn uses_zone(session: &mut dyn Session, statement: &str) -> Result<bool, Fault> {
    let named: HashSet<&str> = words(statement).collect();
    if named.contains("unix_timestamp") || named.contains("from_unixtime") {
        return Ok(true);
    }
    let query = format!(
        "SELECT table_name, column_name FROM information_schema.columns WHERE data_type = 'timestamp' AND \
         (table_schema = DATABASE() OR LOCATE(CAST(LOWER(table_schema) AS BINARY), CAST({} AS BINARY)) > 0)",
        literal(statement)
    );
    let is_named = |name: &str| words(&name.to_lowercase()).all(|word| named.contains(word));
    let columns = session.query(&query).await?;
    Ok(columns.iter().any(|row| named.contains("call") || is_named(row.text(0)) && is_named(row.text(1))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_offsets_of_the_days_that_a_statement_names() {
        let job = JobZone { zone: chrono_tz::Europe::Berlin, data_date: NaiveDate::from_ymd_opt(2026, 7, 1).unwrap() };
        let cases: [(&str, &[i32]); 14] = [
            ("year(at) = 2026", &[1, 2]),
            ("extract(month from at) = 3", &[1, 2]),
            ("at like '2026%'", &[1, 2]),
            ("month(at) = 7 and day(at) = 1", &[2]),
            ("call reload(@day, 198801, 2026.03)", &[2]),
            ("at >= '2026-01-05 10:00' and at < '9999-12-31'", &[1]),
            ("date(at) = 20260105", &[1]),
            ("date(at) = '2026/3/28'", &[1]),
            ("date(at) = '2026-03-29'", &[1, 2]),
            ("month = '2026-10'", &[1, 2]),
            ("month = '202611'", &[1]),
            ("at < '2026-03-28' + interval 1 day", &[1]),
            ("at < '2026-03-01' + interval 1 month", &[1, 2]),
            ("at between '2026-01-01' and '2026-08-01'", &[1, 2]),
        ];
        for (statement, expected) in cases {
            let offsets = job.offsets(statement).into_iter().flatten();
            let hours: HashSet<i32> = offsets.map(|offset| offset.local_minus_utc() / 3600).collect();
            assert_eq!(hours, expected.iter().copied().collect(), "{statement}");
        }
    }
}
