//! Keeps the text of records apart from the messages that quote it, since not every reader may see records.
//!
//! A message is put together in many layers, and then becomes a run's error, reason, warning, file note, log line or
//! alert. So that the distinction survives all of that, record text is enclosed in two noncharacters, which Unicode
//! reserves for a program's own use. Messages are stored with these marks. Whatever gives one to a reader (the API, an
//! alert channel, the process's log, the terminal) passes it through a [`RecordText`], which removes them.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::Role;

// Stored data holds these two. With no `END`, the record text runs to the end of the message.
const START: char = '\u{FDD0}';
const END: char = '\u{FDD1}';
const PLACEHOLDER: &str = "[record text hidden]";

static MARKED: LazyLock<Regex> = LazyLock::new(|| marked(&format!("[^{END}]")));

/// Marks part of a message as taken from a file's content or a table's rows: a value, a line, or a database's message
/// that may quote one. Cut and escape the text first, since either could drop a mark.
pub fn record_text(text: impl Display) -> String {
    format!("{START}{}{END}", RecordText::Shown.apply(&text.to_string()))
}

/// Where a message has record text, with its marks.
pub fn record_text_spans(message: &str) -> impl Iterator<Item = Range<usize>> {
    MARKED.find_iter(message).map(|found| found.range())
}

/// What a reader gets of the record text in a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordText {
    Shown,
    Hidden,
}

impl RecordText {
    pub fn shown_if(is_allowed: bool) -> Self {
        if is_allowed { Self::Shown } else { Self::Hidden }
    }

    /// Shown to those who may see dirty records.
    pub fn for_role(role: Role) -> Self {
        Self::shown_if(role >= Role::Operator)
    }

    /// The message as this reader gets it.
    pub fn apply(self, message: &str) -> Cow<'_, str> {
        self.replace(&MARKED, message)
    }

    /// The same for every string in a JSON text.
    pub fn apply_to_json(self, json: &str) -> Cow<'_, str> {
        static MARKED_IN_JSON: LazyLock<Regex> = LazyLock::new(|| marked(&format!(r#"[^{END}"\\]|\\."#)));
        self.replace(&MARKED_IN_JSON, json)
    }

    fn replace<'a>(self, marked: &Regex, text: &'a str) -> Cow<'a, str> {
        match self {
            _ if !text.contains(START) && !text.contains(END) => text.into(),
            Self::Shown => text.replace([START, END], "").into(),
            Self::Hidden => marked.replace_all(text, PLACEHOLDER),
        }
    }
}

fn marked(character: &str) -> Regex {
    Regex::new(&format!("{START}(?:{character})*{END}?")).expect("a valid pattern")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RecordText::{Hidden, Shown};
    use super::*;

    #[test]
    fn only_the_marked_parts_are_hidden() {
        let message = format!("line 3: {} is not {}; check `type`", record_text("`张三`"), record_text("a\nb"));
        assert_eq!(Shown.apply(&message), "line 3: `张三` is not a\nb; check `type`");
        assert_eq!(Hidden.apply(&message), format!("line 3: {PLACEHOLDER} is not {PLACEHOLDER}; check `type`"));
    }

    #[test]
    fn neither_nesting_nor_a_record_with_marks_nor_a_cut_lets_text_out() {
        let nested = record_text(format!("one {} three", record_text("two")));
        let forged = record_text(format!("one{END} two"));
        for message in [&nested, &forged, &nested[..10]] {
            assert_eq!(Hidden.apply(message), PLACEHOLDER);
        }
    }

    #[test]
    fn json_keeps_its_shape() {
        let awkward = "a \"b\" \\";
        let reply =
            json!({"whole": format!("{}!", record_text(awkward)), "cut": format!("{START}{awkward}"), "n": "x"});
        let read = |reader: RecordText| reader.apply_to_json(&reply.to_string()).parse::<serde_json::Value>().unwrap();
        assert_eq!(read(Shown), json!({"whole": format!("{awkward}!"), "cut": awkward, "n": "x"}));
        assert_eq!(read(Hidden), json!({"whole": format!("{PLACEHOLDER}!"), "cut": PLACEHOLDER, "n": "x"}));
    }
}
