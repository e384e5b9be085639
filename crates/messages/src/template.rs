//! An entry of a catalogue: an English `format!` template, and its translation.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

/// What stands at a placeholder. The translation says which, as in `{cause:msg}`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HoleKind {
    /// A name, a path, a number or a server's reply, which is copied as it is.
    Value,
    /// `:msg`: another message, which is translated in turn.
    Message,
    /// `:marked`: the same, though it is marked as record text, as a dirty record's reason is.
    MarkedMessage,
    /// `:plural`: the `s` of an English plural, which is left out.
    Plural,
}

pub struct Hole {
    pub kind: HoleKind,
    pub is_in_backticks: bool,
}

pub struct Template {
    /// The English before, between and after the holes.
    pub texts: Vec<String>,
    pub holes: Vec<Hole>,
    /// How many letters the texts have: the more, the less likely a match by chance.
    pub letters: usize,
    /// The translation's texts, each with the position in `holes` of what follows it.
    pub translation: Vec<(String, Option<usize>)>,
}

struct Placeholder<'a> {
    /// `{}` is named by its position, from 0.
    name: String,
    format: &'a str,
}

/// The names of a template's placeholders.
pub fn placeholders(template: &str) -> BTreeSet<String> {
    split(template).1.into_iter().map(|placeholder| placeholder.name).collect()
}

/// There is one more text than placeholders.
fn split(template: &str) -> (Vec<String>, Vec<Placeholder<'_>>) {
    static BRACES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\{|\}\}|\{([A-Za-z0-9_]*)(?::([^{}]*))?\}").expect("a valid pattern"));
    let mut texts = Vec::new();
    let mut placeholders = Vec::new();
    let mut text = String::new();
    let mut end = 0;
    let mut unnamed = 0;
    for found in BRACES.captures_iter(template) {
        let whole = found.get_match();
        text.push_str(&template[end..whole.start()]);
        end = whole.end();
        let name = match found.get(1).map(|name| name.as_str()) {
            None => {
                text.push_str(&whole.as_str()[1..]);
                continue;
            }
            Some("") => {
                unnamed += 1;
                (unnamed - 1).to_string()
            }
            Some(name) => name.to_owned(),
        };
        texts.push(std::mem::take(&mut text));
        placeholders.push(Placeholder { name, format: found.get(2).map_or("", |format| format.as_str()) });
    }
    texts.push(text + &template[end..]);
    (texts, placeholders)
}

impl Template {
    pub fn new(english: &str, translation: &str) -> Self {
        let (texts, placeholders) = split(english);
        let (translated_texts, uses) = split(translation);
        let mut is_in_backticks = false;
        let mut holes = Vec::new();
        for (before, placeholder) in texts.iter().zip(&placeholders) {
            is_in_backticks ^= before.matches('`').count() % 2 == 1;
            let kind = match uses.iter().find(|used| used.name == placeholder.name).map(|used| used.format) {
                Some("msg") if !is_in_backticks => HoleKind::Message,
                Some("marked") if !is_in_backticks => HoleKind::MarkedMessage,
                Some("plural") => HoleKind::Plural,
                _ => HoleKind::Value,
            };
            holes.push(Hole { kind, is_in_backticks });
        }
        let positions = uses.iter().map(|used| placeholders.iter().position(|known| known.name == used.name));
        Self {
            letters: texts.iter().flat_map(|text| text.bytes()).filter(u8::is_ascii_alphabetic).count(),
            texts,
            holes,
            translation: translated_texts.into_iter().zip(positions.chain([None])).collect(),
        }
    }

    /// Empty if it starts with a hole.
    pub fn opening(&self) -> &str {
        &self.texts[0]
    }

    /// Empty if it ends with a hole.
    pub fn ending(&self) -> &str {
        &self.texts[self.holes.len()]
    }

    pub fn longest_text(&self) -> &str {
        self.texts.iter().max_by_key(|text| text.len()).map_or("", String::as_str)
    }

    /// Such a template could as well be a file's name, so it counts only where a whole message is expected.
    pub fn is_one_word(&self) -> bool {
        self.holes.is_empty() && !self.opening().contains(' ')
    }
}
