//! The fields of PostgreSQL's `interval`, by the names that it accepts.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Months(u32),
    Days(u32),
    Microseconds(u32),
}

impl Unit {
    pub const SECOND: Self = Self::Microseconds(1_000_000);
    pub const MINUTE: Self = Self::Microseconds(60_000_000);
    pub const HOUR: Self = Self::Microseconds(3_600_000_000);

    pub fn named(word: &str) -> Option<Self> {
        Some(match word {
            "millennium" | "millennia" | "mil" | "mils" => Self::Months(12_000),
            "century" | "centuries" | "c" | "cent" => Self::Months(1200),
            "decade" | "decades" | "dec" | "decs" => Self::Months(120),
            "year" | "years" | "y" | "yr" | "yrs" => Self::Months(12),
            "month" | "months" | "mon" | "mons" => Self::Months(1),
            "week" | "weeks" | "w" => Self::Days(7),
            "day" | "days" | "d" => Self::Days(1),
            "hour" | "hours" | "h" | "hr" | "hrs" => Self::HOUR,
            "minute" | "minutes" | "m" | "min" | "mins" => Self::MINUTE,
            "second" | "seconds" | "s" | "sec" | "secs" => Self::SECOND,
            "millisecond" | "milliseconds" | "ms" | "msec" | "msecs" => Self::Microseconds(1000),
            "microsecond" | "microseconds" | "us" | "usec" | "usecs" => Self::Microseconds(1),
            _ => return None,
        })
    }
}
