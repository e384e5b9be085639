//! Numbers, booleans and dates. Further lines are the column's `format`.
#![no_main]

use chrono_tz::America::New_York;
use libfuzzer_sys::fuzz_target;
use longshore_model::ColumnType::{Boolean, Date, Decimal, Double, Int, Long};
use longshore_model::{DateFormat, Strings};
use longshore_records::{Notation, Total, Value};

fuzz_target!(|input: &str| {
    let (text, pattern) = input.split_once('\n').unwrap_or((input, ""));
    let (plain, mut scratch) = (Notation::default(), String::new());
    let european = Notation {
        decimal_separator: Some(",".to_owned()),
        group_separator: Some(".".to_owned()),
        format: DateFormat::try_from(Strings(pattern.lines().map(str::to_owned).collect())).ok(),
        data_date: "2026-03-01".parse().ok(),
    };
    for notation in [&plain, &european] {
        for kind in [Int, Long, Double, Decimal, Boolean, Date] {
            let Ok(value) = notation.read(text, kind, &mut scratch) else { continue };
            if let Value::Date(date) = value {
                date.instant(New_York);
            }
            if let Value::Decimal(number) = value {
                let total = Total::of(number, 0);
                let shown = total.to_string();
                let again = longshore_records::Decimal::parse(&shown).map(|number| Total::of(number, 0));
                assert!(again.is_none_or(|again| again.equals(&total)));
            }
            let is_time_of_day = matches!(value, Value::Text(_));
            let written = spelled(value);
            // An offset can carry the first and last days of the calendar into years that no column takes.
            let is_off_the_calendar = kind == Date && (written.starts_with("0000") || written.starts_with("10000"));
            if !is_off_the_calendar && !is_time_of_day {
                assert_eq!(spelled(plain.read(&written, kind, &mut String::new()).unwrap()), written);
            }
        }
    }
    let long = plain.to_long(Value::Text(text), &mut scratch);
    let double = plain.to_double(Value::Text(text), &mut scratch).ok().filter(|number| number.is_finite());
    if let Ok(expected) = text.parse::<i64>() {
        assert_eq!(long, Ok(expected));
    }
    if let Ok(long) = long {
        assert_eq!(double, Some(long as f64));
    }
    if let (Some(double), Ok(expected)) = (double, text.trim().parse::<f64>()) {
        assert_eq!(double, expected);
    }
});

fn spelled(value: Value<'_>) -> String {
    let mut text = Vec::new();
    value.write_text(New_York, &mut text);
    String::from_utf8(text).unwrap()
}
