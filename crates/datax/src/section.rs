//! Reads one object of a DataX file as leniently as DataX does, and warns of the keys that nothing asked for.

use std::cell::RefCell;
use std::fmt;

use longshore_model::Violation;
use serde_json::{Map, Value};

use crate::Result;

/// Something that differs from DataX.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The key in the DataX file.
    pub pointer: String,
    pub text: String,
    /// Whether it is worth saying at every run, and not only on import.
    pub is_warning: bool,
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.pointer, self.text)
    }
}

pub type Notes = RefCell<Vec<Note>>;

/// An object whose keys are removed as they are read. Those left when it is dropped are unknown.
pub struct Section<'a> {
    pointer: String,
    members: Map<String, Value>,
    notes: &'a Notes,
}

impl<'a> Section<'a> {
    pub fn root(value: Value, notes: &'a Notes) -> Result<Self> {
        Self::new(String::new(), value, notes)
    }

    fn new(pointer: String, value: Value, notes: &'a Notes) -> Result<Self> {
        match value {
            Value::Object(members) => Ok(Self { pointer, members, notes }),
            _ => Err(Violation::new(pointer, "must be an object")),
        }
    }

    fn pointer_of(&self, key: &str) -> String {
        format!("{}/{key}", self.pointer)
    }

    pub fn refuse(&self, key: &str, detail: impl Into<String>) -> Violation {
        Violation::new(self.pointer_of(key), detail)
    }

    pub fn note(&self, key: &str, text: impl Into<String>) {
        self.notes.borrow_mut().push(Note { pointer: self.pointer_of(key), text: text.into(), is_warning: false });
    }

    pub fn warn(&self, key: &str, text: impl Into<String>) {
        self.notes.borrow_mut().push(Note { pointer: self.pointer_of(key), text: text.into(), is_warning: true });
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.members.shift_remove(key).filter(|value| !value.is_null())
    }

    pub fn peek(&self, key: &str) -> Option<&Value> {
        self.members.get(key)
    }

    /// Drops what a text has from `mark` on.
    pub fn cut_at(&mut self, key: &str, mark: char) {
        if let Some(Value::String(text)) = self.members.get_mut(key) {
            text.truncate(text.find(mark).unwrap_or(text.len()));
        }
    }

    /// Drops keys that DataX knows and that have no counterpart.
    pub fn ignore(&mut self, keys: &[&str], why: &str) {
        for key in keys {
            if self.take(key).is_some_and(|value| value.as_object().is_none_or(|members| !members.is_empty())) {
                self.note(key, format!("is left out: it {why}"));
            }
        }
    }

    pub fn section(&mut self, key: &str) -> Result<Self> {
        let value = self.take(key).ok_or_else(|| self.refuse(key, "is required"))?;
        Self::new(self.pointer_of(key), value, self.notes)
    }

    /// An empty one, if the key is absent.
    pub fn optional_section(&mut self, key: &str) -> Result<Self> {
        let value = self.take(key).unwrap_or_else(|| Map::new().into());
        Self::new(self.pointer_of(key), value, self.notes)
    }

    /// A list's items; a lone value counts as a list of one.
    fn items(&mut self, key: &str) -> Vec<Value> {
        match self.take(key) {
            Some(Value::Array(items)) => items,
            lone => lone.into_iter().collect(),
        }
    }

    pub fn sections(&mut self, key: &str) -> Result<Vec<Self>> {
        let items = self.items(key).into_iter().enumerate();
        items.map(|(index, item)| Self::new(self.pointer_of(&format!("{key}/{index}")), item, self.notes)).collect()
    }

    pub fn only_section(&mut self, key: &str) -> Result<Self> {
        let [only] = self.sections(key)?.try_into().map_err(|_| self.refuse(key, "must hold exactly one entry"))?;
        Ok(only)
    }

    fn as_text(&self, key: &str, value: Value) -> Result<String> {
        match value {
            Value::String(text) => Ok(text),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(self.refuse(key, "must be a string")),
        }
    }

    pub fn text(&mut self, key: &str) -> Result<Option<String>> {
        self.take(key).map(|value| self.as_text(key, value)).transpose()
    }

    /// Text without its outer spaces. A blank one is absent, as in DataX's job templates.
    pub fn word(&mut self, key: &str) -> Result<Option<String>> {
        Ok(self.text(key)?.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
    }

    pub fn required_text(&mut self, key: &str) -> Result<String> {
        self.word(key)?.ok_or_else(|| self.refuse(key, "is required"))
    }

    pub fn texts(&mut self, key: &str) -> Result<Vec<String>> {
        self.items(key).into_iter().map(|item| self.as_text(key, item)).collect()
    }

    /// What one of the words stands for, in any letter case.
    pub fn choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(word) = self.word(key)? else { return Ok(None) };
        let spaced = word.split_whitespace().collect::<Vec<_>>().join(" ");
        let chosen = choices.iter().find(|(spelling, _)| spelling.eq_ignore_ascii_case(&spaced));
        chosen.map(|(_, meaning)| Some(*meaning)).ok_or_else(|| {
            let spellings: Vec<_> = choices.iter().map(|(spelling, _)| *spelling).collect();
            self.refuse(key, format!("`{word}` is not one of `{}`", spellings.join("`, `")))
        })
    }

    pub fn flag(&mut self, key: &str) -> Result<Option<bool>> {
        self.choice(key, &[("true", true), ("false", false)])
    }

    /// A number, or the `${NAME}` that will give one.
    pub fn number(&mut self, key: &str) -> Result<Option<Value>> {
        let Some(word) = self.word(key)? else { return Ok(None) };
        match (word.parse::<i64>(), word.parse::<f64>()) {
            (Ok(whole), _) => Ok(Some(whole.into())),
            (_, Ok(fraction)) if fraction.is_finite() => Ok(Some(fraction.into())),
            _ if word.contains("${") => Ok(Some(word.into())),
            _ => Err(self.refuse(key, format!("`{word}` is not a number"))),
        }
    }

    /// As [`Self::number`], where DataX takes 0 or less to mean none.
    pub fn positive_number(&mut self, key: &str) -> Result<Option<Value>> {
        Ok(self.number(key)?.filter(|number| number.as_f64().is_none_or(|number| number > 0.0)))
    }
}

impl Drop for Section<'_> {
    fn drop(&mut self) {
        self.members.keys().for_each(|key| self.warn(key, "is an unknown key, and is ignored"));
    }
}
