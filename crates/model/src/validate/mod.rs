//! Whether an object's keys make sense, alone and together. A key that would have no effect is refused.

mod columns;
mod copy;
mod format;
mod job;
mod links;
mod pgp;
mod query;
mod reader;
mod reconcile;
mod schedule;
mod source;
mod writer;
mod writer_format;

use std::fmt::Display;
use std::ops::RangeInclusive;

use chrono_tz::Tz;
pub use links::find_cycle;
use regex::Regex;

use crate::template::DatedText;
use crate::{RunDates, Violation, limits, paths};

/// The violations found so far.
#[derive(Default)]
struct Findings(Vec<Violation>);

impl Findings {
    fn refuse(&mut self, pointer: &str, detail: impl Into<String>) {
        self.0.push(Violation::new(pointer, detail));
    }

    fn refuse_if(&mut self, is_wrong: bool, pointer: &str, detail: &str) {
        if is_wrong {
            self.refuse(pointer, detail);
        }
    }

    fn include(&mut self, prefix: &str, violations: Vec<Violation>) {
        self.0.extend(violations.into_iter().map(|violation| violation.under(prefix)));
    }

    fn within<T: PartialOrd + Display>(
        &mut self,
        pointer: &str,
        value: impl Into<Option<T>>,
        range: RangeInclusive<T>,
    ) {
        if value.into().is_some_and(|value| !range.contains(&value)) {
            self.refuse(pointer, format!("must be from {} to {}", range.start(), range.end()));
        }
    }

    fn longer_than_zero(&mut self, pointer: &str, span: impl Into<Option<crate::Span>>) {
        self.refuse_if(span.into().is_some_and(|span| span.0.is_zero()), pointer, "must be longer than 0");
    }

    fn name(&mut self, pointer: &str, name: &str, marks: &[char]) {
        let is_chinese = |character| matches!(character, '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{20000}'..='\u{323af}');
        let is_allowed =
            |character: char| character.is_ascii_alphanumeric() || is_chinese(character) || marks.contains(&character);
        if !(1..=100).contains(&name.chars().count()) || !name.chars().all(is_allowed) {
            let marks: Vec<String> = marks.iter().map(|mark| format!("`{mark}`")).collect();
            self.refuse(
                pointer,
                format!("must be 1 to 100 Chinese or Latin letters, digits or {}", marks.join(" or ")),
            );
        }
    }

    fn distinct_names(&mut self, pointer: &str, names: &[String], marks: &[char]) {
        if names.len() > limits::JOB_REFERENCES {
            return self.refuse(pointer, format!("can have at most {} names", limits::JOB_REFERENCES));
        }
        for (index, name) in names.iter().enumerate() {
            let pointer = format!("{pointer}/{index}");
            self.name(&pointer, name, marks);
            self.refuse_if(names[..index].contains(name), &pointer, "is given twice");
        }
    }

    fn description(&mut self, description: Option<&str>) {
        let is_long = description.is_some_and(|text| text.chars().count() > 200);
        self.refuse_if(is_long, "/description", "must be at most 200 characters");
    }

    fn path(&mut self, pointer: &str, path: &str) {
        if path.trim().is_empty() {
            self.refuse(pointer, "is required");
        } else if path.contains(['\0', '\r', '\n']) {
            self.refuse(pointer, "can't hold a line break or a NUL");
        } else if path.len() > 4096 {
            self.refuse(pointer, "must be at most 4,096 bytes");
        } else if paths::normalize(&RunDates::ANY.fill(path, Tz::UTC).unwrap_or_default()).is_none() {
            self.refuse(pointer, format!("`{path}` leaves the data source's `rootPath`"));
        }
    }

    fn regex(&mut self, pointer: &str, pattern: &str) -> Option<Regex> {
        self.refuse_if(pattern.is_empty(), pointer, "can't be empty");
        let compiled = Regex::new(pattern).map_err(|error| self.refuse(pointer, error.to_string()));
        compiled.ok().filter(|_| !pattern.is_empty())
    }

    fn json_pointer(&mut self, pointer: &str, text: &str) {
        let has_stray_tilde = text.split('~').skip(1).any(|after| !after.starts_with(['0', '1']));
        let is_pointer = text.starts_with('/') && !has_stray_tilde;
        self.refuse_if(!is_pointer, pointer, "must be a JSON pointer, with a `/` before each key, as in `/data/rows`");
        let is_deep = text.matches('/').count() > crate::limits::NESTING;
        self.refuse_if(is_deep, pointer, "is nested too deeply");
    }

    fn dates(&mut self, texts: Vec<DatedText<'_>>) {
        for (pointer, text) in texts {
            if let Err(problem) = RunDates::ANY.fill(text, Tz::UTC) {
                self.refuse(&pointer, problem);
            }
        }
    }
}
