//! One way to account for a stretch of a message, and the rules for which ways are credible.
//!
//! A short template such as `{max} bytes` also fits text that was never made from it. So the shorter a template is, the
//! less unexplained prose it may have in its holes and before it.

use std::ops::Range;
use std::rc::Rc;

use crate::catalogue::Catalogue;
use crate::template::{HoleKind, Template};

/// A match of this many letters is taken to be no accident.
const TELLING_LETTERS: usize = 12;
/// One that starts with a hole needs this many, or a message in a hole.
const FEWEST_LETTERS: usize = 5;
const LETTERS_FOR_A_LOOSE_WORD: usize = 4;
/// Explaining more of the English comes first. Among readings that explain as much, flaws decide.
const FLAWS_IN_A_LETTER: usize = 16;

/// How code puts two messages, or a name and a message, one after the other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Glue {
    /// In English, and in Chinese.
    Punctuation(&'static str, &'static str),
    /// After a subject, as in `{file} {problem}`.
    Space,
    /// After a sentence that has its own full stop.
    SentenceBreak,
    /// The second brings its own, as `; the last check failed` does.
    None,
}

enum Shape<'a> {
    Verbatim(Range<usize>),
    Filled(&'a Template, Vec<Rc<Reading<'a>>>),
    Joined(Rc<Reading<'a>>, &'static str, Rc<Reading<'a>>),
}

pub struct Reading<'a> {
    shape: Shape<'a>,
    /// Of the English that templates explain.
    pub letters: usize,
    /// Joints, and clauses that a hole at a template's edge has swallowed.
    flaws: usize,
    /// Words of prose that nothing explains.
    loose_words: usize,
    /// The marks between clauses that are in it, outside any template's text.
    clause_breaks: usize,
    /// Whether nothing can be missing from its end: it ends in a template's text, or is a single name.
    is_whole: bool,
}

impl<'a> Reading<'a> {
    /// `unquoted` is the stretch with what it has in backticks blanked.
    pub fn verbatim(span: Range<usize>, unquoted: &[u8]) -> Self {
        let is_prose =
            |three: &&[u8]| three[0].is_ascii_lowercase() && three[1] == b' ' && three[2].is_ascii_lowercase();
        Self {
            shape: Shape::Verbatim(span),
            letters: 0,
            flaws: 0,
            loose_words: if unquoted.starts_with(b"/") { 0 } else { unquoted.windows(3).filter(is_prose).count() },
            clause_breaks: unquoted.windows(2).filter(|two| matches!(two, [b':' | b';' | b'.', b' '])).count(),
            is_whole: !unquoted.contains(&b' '),
        }
    }

    /// Nothing if the match may well be an accident.
    pub fn filled(template: &'a Template, parts: Vec<Rc<Self>>) -> Option<Self> {
        // After a colon or in quotes often stands another program's message, which is no evidence either way.
        let is_quotation = |position: usize| [": ", " \""].iter().any(|mark| template.texts[position].ends_with(*mark));
        let own_parts = || parts.iter().enumerate().filter(|(position, _)| !is_quotation(*position));
        let nested_letters: usize = own_parts().map(|(_, part)| part.letters).sum();
        let loose_words: usize = own_parts().map(|(_, part)| part.loose_words).sum();
        let is_credible = match template.letters {
            TELLING_LETTERS.. => true,
            ..FEWEST_LETTERS if template.opening().is_empty() => loose_words == 0 && nested_letters > 0,
            letters => loose_words * LETTERS_FOR_A_LOOSE_WORD <= letters + nested_letters,
        };
        let is_at_edge = |position: usize| {
            (position == 0 && template.opening().is_empty())
                || (position + 1 == parts.len() && template.ending().is_empty())
        };
        let swallowed: usize = own_parts().filter(|(at, _)| is_at_edge(*at)).map(|(_, part)| part.clause_breaks).sum();
        let ends_in_whole_message = parts.last().is_some_and(|last| last.letters > 0 && last.is_whole);
        is_credible.then(|| Self {
            letters: template.letters + parts.iter().map(|part| part.letters).sum::<usize>(),
            flaws: 2 * swallowed + parts.iter().map(|part| part.flaws).sum::<usize>(),
            loose_words,
            clause_breaks: 0,
            is_whole: !template.ending().is_empty() || ends_in_whole_message,
            shape: Shape::Filled(template, parts),
        })
    }

    /// Nothing if the second may well be the rest of a name or of a server's reply.
    pub fn joined(first: Rc<Self>, glue: Glue, second: Rc<Self>) -> Option<Self> {
        let next = match &second.shape {
            Shape::Joined(next, ..) => next,
            _ => &second,
        };
        let opens_with_text = matches!(next.shape, Shape::Filled(template, _) if !template.opening().is_empty());
        let is_credible = first.is_whole || next.letters >= TELLING_LETTERS;
        let ends_in_our_words = first.is_whole && first.letters > 0;
        let between = match glue {
            Glue::Punctuation(_, chinese) if ends_in_our_words || (next.letters > 0 && is_credible) => chinese,
            Glue::Punctuation("; ", chinese) if first.letters > 0 && next.letters == 0 && second.letters > 0 => chinese,
            Glue::Punctuation(english, _) if next.letters == 0 => english,
            Glue::Space if opens_with_text && is_credible && first.letters == 0 => " ",
            Glue::Space if opens_with_text && is_credible => "",
            Glue::SentenceBreak if ends_in_our_words => "",
            Glue::SentenceBreak if next.letters >= TELLING_LETTERS => " ",
            Glue::None if opens_with_text => "",
            _ => return None,
        };
        Some(Self {
            letters: first.letters + second.letters,
            flaws: first.flaws + second.flaws + 1,
            loose_words: first.loose_words + second.loose_words,
            clause_breaks: first.clause_breaks + second.clause_breaks + usize::from(glue != Glue::Space),
            is_whole: second.is_whole && second.letters > 0,
            shape: Shape::Joined(first, between, second),
        })
    }

    pub fn is_better_than(&self, other: &Self) -> bool {
        self.letters * FLAWS_IN_A_LETTER + other.flaws > other.letters * FLAWS_IN_A_LETTER + self.flaws
    }

    pub fn write(&self, message: &str, catalogue: &Catalogue, translated: &mut String) {
        match &self.shape {
            Shape::Verbatim(span) => append(translated, &message[span.clone()]),
            Shape::Filled(template, parts) => {
                for (text, hole) in &template.translation {
                    append(translated, text);
                    let Some(hole) = *hole else { continue };
                    match template.holes[hole].kind {
                        HoleKind::Value | HoleKind::Message => parts[hole].write(message, catalogue, translated),
                        HoleKind::MarkedMessage => {
                            let mut marked = String::new();
                            parts[hole].write(message, catalogue, &mut marked);
                            append(translated, &catalogue.translate_marked(&marked));
                        }
                        HoleKind::Plural => {}
                    }
                }
            }
            Shape::Joined(first, between, second) => {
                first.write(message, catalogue, translated);
                translated.push_str(between);
                second.write(message, catalogue, translated);
            }
        }
    }
}

/// Chinese is set off from Latin letters and digits by a space.
fn append(translated: &mut String, text: &str) {
    let is_chinese = |character: char| ('\u{4E00}'..='\u{9FFF}').contains(&character);
    let is_latin = |character: char| character.is_ascii_alphanumeric() || "`/".contains(character);
    if let (Some(last), Some(next)) = (translated.chars().next_back(), text.chars().next())
        && ((is_chinese(last) && is_latin(next)) || (is_latin(last) && is_chinese(next)))
    {
        translated.push(' ');
    }
    translated.push_str(text);
}
