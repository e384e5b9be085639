//! Small values with a spelling of their own in job files.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::time::Duration;

use chrono::{NaiveTime, Timelike};
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use utoipa::openapi::schema::{ArrayBuilder, OneOfBuilder};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

/// Reads and writes a type as a string, through its `FromStr` and `Display`.
macro_rules! spelled_as_text {
    ($type:ty, $example:literal) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                match serde_json::Value::deserialize(deserializer)? {
                    serde_json::Value::String(text) => text.parse().map_err(serde::de::Error::custom),
                    _ => Err(serde::de::Error::custom(concat!("expected a string such as \"", $example, "\""))),
                }
            }
        }
    };
}
pub(crate) use spelled_as_text;

/// A duration, such as `500ms`, `30s`, `5m` or `2h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ToSchema)]
#[schema(value_type = String, examples("30s"))]
pub struct Span(pub Duration);
spelled_as_text!(Span, "30s");

impl Span {
    /// A hundred years: adding a span to a time of ours can't overflow.
    const MAX: Duration = Duration::from_secs(100 * 366 * 86_400);

    pub const fn from_secs(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // humantime reads a capital M as a month, which nobody means here.
        match humantime::parse_duration(&text.to_lowercase()) {
            Ok(duration) if duration <= Self::MAX => Ok(Self(Duration::from_millis(duration.as_millis() as u64))),
            _ => Err(format!("`{text}` is not a duration such as `500ms`, `30s`, `5m` or `2h`")),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let millis = self.0.as_millis();
        let units = [(3_600_000, "h"), (60_000, "m"), (1000, "s")];
        let (size, unit) = units.into_iter().find(|(size, _)| millis.is_multiple_of(*size)).unwrap_or((1, "ms"));
        write!(formatter, "{}{unit}", millis / size)
    }
}

/// A time of day, `HH:mm` or `HH:mm:ss`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ToSchema)]
#[schema(value_type = String, examples("02:30"))]
pub struct TimeOfDay(pub NaiveTime);
spelled_as_text!(TimeOfDay, "02:30");

impl FromStr for TimeOfDay {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let time = ["%H:%M", "%H:%M:%S"].iter().find_map(|format| NaiveTime::parse_from_str(text, format).ok());
        let is_no_leap_second = |time: &NaiveTime| time.nanosecond() == 0;
        time.filter(is_no_leap_second).map(Self).ok_or_else(|| format!("`{text}` is not a time of day such as `02:30`"))
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.format(if self.0.second() == 0 { "%H:%M" } else { "%H:%M:%S" }).fmt(formatter)
    }
}

/// A password or key. It is never returned, logged or exported.
#[derive(Clone, PartialEq, Eq, Serialize, ToSchema)]
#[schema(value_type = String, format = Password)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(…)")
    }
}

impl<'de> Deserialize<'de> for Secret {
    /// Serde's own error would quote the value, as when YAML reads a password as a number.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            _ => Err(de::Error::custom("expected a string; put the value in quotes")),
        }
    }
}

/// One string, or a list of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Strings(pub Vec<String>);

impl Strings {
    pub fn of(items: &[&str]) -> Self {
        Self(items.iter().map(|&item| item.to_owned()).collect())
    }
}

impl Deref for Strings {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl Serialize for Strings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.as_slice() {
            [only] => only.serialize(serializer),
            list => list.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Strings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(only) => Ok(Self(vec![only])),
            list => {
                Vec::deserialize(list).map(Self).map_err(|_| de::Error::custom("expected a string or a list of them"))
            }
        }
    }
}

impl PartialSchema for Strings {
    fn schema() -> RefOr<Schema> {
        let list = ArrayBuilder::new().items(String::schema());
        OneOfBuilder::new().item(String::schema()).item(list).description(Some("One string, or a list.")).into()
    }
}

impl ToSchema for Strings {}

/// The name of a text encoding, such as `utf-8`, `gbk` or `gb18030`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ToSchema)]
#[schema(value_type = String, examples("gbk"))]
pub struct Encoding(pub &'static encoding_rs::Encoding);
spelled_as_text!(Encoding, "gbk");

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        let known = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        known.map(Self).ok_or_else(|| format!("`{label}` is not an encoding such as `utf-8`, `gbk` or `gb18030`"))
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.name().to_lowercase())
    }
}

/// Any string. `\t`, `\n`, `\r`, `\x1e`, `\u001e` and `\001`, typed with a backslash, name characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Delimiter(pub String);

impl Delimiter {
    /// The characters that stand in the file.
    pub fn text(&self) -> Cow<'_, str> {
        if !self.0.contains('\\') {
            return Cow::Borrowed(&self.0);
        }
        let (mut text, mut rest) = (String::new(), self.0.as_str());
        while let Some((before, after)) = rest.split_once('\\') {
            let (character, length) = escaped(after).unwrap_or(('\\', 0));
            text.push_str(before);
            text.push(character);
            rest = &after[length..];
        }
        Cow::Owned(text + rest)
    }
}

/// The character that `text`, which follows a backslash, names, and the bytes that name it.
fn escaped(text: &str) -> Option<(char, usize)> {
    let numbered = |from: usize, to: usize, radix: u32| {
        let digits = text.get(from..to).filter(|digits| digits.chars().all(|digit| digit.is_digit(radix)))?;
        Some((char::from_u32(u32::from_str_radix(digits, radix).ok()?)?, to))
    };
    match text.bytes().next()? {
        b't' => Some(('\t', 1)),
        b'n' => Some(('\n', 1)),
        b'r' => Some(('\r', 1)),
        b'x' => numbered(1, 3, 16),
        b'u' => numbered(1, 5, 16),
        _ => (1..=3).rev().find_map(|length| numbered(0, length, 8)),
    }
}

impl From<&str> for Delimiter {
    fn from(spelling: &str) -> Self {
        Self(spelling.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delimiters_name_characters() {
        let cases = [
            ("\\t", "\t"),
            ("\\x1e", "\x1e"),
            ("\\u001e|", "\x1e|"),
            ("\\001", "\x01"),
            ("\\0", "\0"),
            ("\\r\\n", "\r\n"),
            ("\\", "\\"),
            ("\\|", "\\|"),
            ("\\x甲", "\\x甲"),
        ];
        for (typed, meant) in cases {
            assert_eq!(Delimiter::from(typed).text(), meant);
        }
    }

    #[test]
    fn spans_keep_their_spelling() {
        for text in ["500ms", "30s", "5m", "2160h"] {
            assert_eq!(text.parse::<Span>().unwrap().to_string(), text);
        }
        assert_eq!("5M".parse(), Ok(Span::from_secs(300)));
        assert!("30".parse::<Span>().is_err());
    }
}
