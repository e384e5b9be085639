//! The templates of one language, indexed by their English.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::error::Error;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use longshore_model::{RecordText, record_text, record_text_spans};

use crate::search::Search;
use crate::template::Template;

/// Of a longer message, only the clauses are looked up.
const MAX_MESSAGE_BYTES: usize = 8 << 10;
const MAX_STEPS: usize = 20_000;
const MAX_CLAUSES: usize = 50;
const MAX_STEPS_FOR_A_CLAUSE: usize = 400;

pub struct Catalogue {
    templates: Vec<Template>,
    /// Finds the longest text of each template.
    index: AhoCorasick,
}

impl Catalogue {
    /// From the texts of `.po` files. An entry whose translation is its English is no message, and is left out.
    pub fn parse(files: &[impl AsRef<str>]) -> Result<Self, Box<dyn Error>> {
        let mut entries = BTreeMap::new();
        for file in files {
            for entry in polib::po_file::parse_from_reader(file.as_ref().as_bytes())?.messages() {
                let translation = entry.msgstr()?;
                if !translation.is_empty() && translation != entry.msgid() {
                    entries.insert(entry.msgid().to_owned(), Template::new(entry.msgid(), translation));
                }
            }
        }
        let templates: Vec<_> = entries.into_values().filter(|template| template.letters > 0).collect();
        let texts = templates.iter().map(Template::longest_text);
        let index = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(texts)?;
        Ok(Self { templates, index })
    }

    /// The time that it takes is bounded, whatever the message.
    pub fn translate<'a>(&self, message: &'a str) -> Cow<'a, str> {
        let masked = without_record_text(message);
        match self.search(message, &masked, MAX_STEPS) {
            Some(translated) => translated,
            None => self.by_clauses(message, &masked).into(),
        }
    }

    /// Translates the record text that `text` starts with, and marks it again so that it can still be hidden.
    pub(crate) fn translate_marked(&self, text: &str) -> String {
        let Some(span) = record_text_spans(text).next().filter(|span| span.start == 0) else { return text.to_owned() };
        let message = RecordText::Shown.apply(&text[..span.end]);
        record_text(self.translate(&message)) + &text[span.end..]
    }

    /// Nothing if the message is too long or too tangled.
    fn search<'a>(&self, message: &'a str, masked: &str, steps: usize) -> Option<Cow<'a, str>> {
        if message.len() > MAX_MESSAGE_BYTES {
            return None;
        }
        let mut found: Vec<_> = self.index.find_overlapping_iter(masked).map(|hit| hit.pattern().as_usize()).collect();
        found.sort_unstable();
        found.dedup();
        let candidates = found.into_iter().map(|position| &self.templates[position]);
        let candidates = candidates.filter(|template| template.texts.iter().all(|text| masked.contains(text.as_str())));
        let reading = Search::new(masked, candidates.collect(), steps).best_reading()?;
        if reading.letters == 0 {
            return Some(message.into());
        }
        let mut translated = String::new();
        reading.write(message, self, &mut translated);
        Some(translated.into())
    }

    /// Long messages are mostly lists, such as that of a job's faults.
    fn by_clauses(&self, message: &str, masked: &str) -> String {
        let mut translated = String::new();
        let mut start = 0;
        let ends = masked.match_indices("; ").map(|(at, _)| at).chain([masked.len()]);
        for end in ends.take(MAX_CLAUSES) {
            if masked[start..end].matches('`').count() % 2 == 1 {
                continue;
            }
            let clause = &message[start..end];
            let found = self.search(clause, &masked[start..end], MAX_STEPS_FOR_A_CLAUSE);
            translated.push_str(found.as_deref().unwrap_or(clause));
            start = message.len().min(end + "; ".len());
            translated.push_str(&message[end..start]);
        }
        translated + &message[start..]
    }
}

/// The message with a NUL for each byte of record text, so that no template matches there and positions stay the same.
fn without_record_text(message: &str) -> String {
    let mut masked = String::with_capacity(message.len());
    for span in record_text_spans(message) {
        masked.push_str(&message[masked.len()..span.start]);
        masked.extend(std::iter::repeat_n('\0', span.len()));
    }
    masked.push_str(&message[masked.len()..]);
    masked
}
