//! Finds how a message was put together: the reading whose templates explain the most of its English.
//!
//! A message is a row of pieces with glue between them. A piece is a template with its holes filled, or text that stays
//! as it is. Each stretch is solved once, and the search gives up after a number of steps.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use crate::reading::{Glue, Reading};
use crate::template::{HoleKind, Template};

const MAX_DEPTH: usize = 24;
const MAX_JOINTS: usize = 128;
const PUNCTUATION: [(&str, &str); 5] = [("; ", "；"), (": ", "："), (". ", "。"), (", ", "，"), ("\n", "\n")];

type Span = Range<usize>;

/// A place where one piece may end and the next start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Joint {
    end: usize,
    start: usize,
    glue: Glue,
}

/// Its methods return `None` once the steps have run out.
pub struct Search<'a> {
    text: &'a str,
    /// For each position, the end included.
    is_in_backticks: Vec<bool>,
    /// The text with what it has in backticks blanked.
    unquoted: Vec<u8>,
    templates: Vec<&'a Template>,
    joints: Vec<Joint>,
    rows: HashMap<Span, Rc<Reading<'a>>>,
    pieces: HashMap<Span, Rc<Reading<'a>>>,
    steps_left: usize,
    depth: usize,
}

impl<'a> Search<'a> {
    pub fn new(text: &'a str, templates: Vec<&'a Template>, steps: usize) -> Self {
        let mut is_in_backticks = vec![false];
        let mut unquoted = Vec::new();
        for (at, byte) in text.bytes().enumerate() {
            unquoted.push(if is_in_backticks[at] { b'`' } else { byte });
            is_in_backticks.push(is_in_backticks[at] ^ (byte == b'`'));
        }
        let mut joints = joints_in(text, &templates);
        joints.retain(|joint| !is_in_backticks[joint.end]);
        let (rows, pieces) = Default::default();
        Self { text, is_in_backticks, unquoted, templates, joints, rows, pieces, steps_left: steps, depth: 0 }
    }

    pub fn best_reading(mut self) -> Option<Rc<Reading<'a>>> {
        let all = 0..self.text.len();
        match self.templates.len() {
            0 => Some(self.verbatim(all)),
            _ if self.joints.len() > MAX_JOINTS => None,
            _ => self.message(all),
        }
    }

    fn step(&mut self) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        Some(())
    }

    fn verbatim(&self, span: Span) -> Rc<Reading<'a>> {
        Rc::new(Reading::verbatim(span.clone(), &self.unquoted[span]))
    }

    fn message(&mut self, span: Span) -> Option<Rc<Reading<'a>>> {
        let text = &self.text[span.clone()];
        match self.templates.iter().copied().find(|template| template.opening() == text && template.is_one_word()) {
            Some(word) => Reading::filled(word, Vec::new()).map(Rc::new),
            None => self.row(span),
        }
    }

    fn row(&mut self, span: Span) -> Option<Rc<Reading<'a>>> {
        if let Some(known) = self.rows.get(&span) {
            return Some(known.clone());
        }
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return None;
        }
        let mut best = self.piece(span.clone())?;
        // From the last joint back, so that each rest is solved before a longer one needs it.
        for position in (0..self.joints.len()).rev() {
            let Joint { end, start, glue } = self.joints[position];
            if end <= span.start || start >= span.end {
                continue;
            }
            self.step()?;
            let rest = self.row(start..span.end)?;
            let joined = Reading::joined(self.piece(span.start..end)?, glue, rest);
            if let Some(joined) = joined.filter(|joined| joined.is_better_than(&best)) {
                best = Rc::new(joined);
            }
        }
        self.depth -= 1;
        self.rows.insert(span, best.clone());
        Some(best)
    }

    fn piece(&mut self, span: Span) -> Option<Rc<Reading<'a>>> {
        if let Some(known) = self.pieces.get(&span) {
            return Some(known.clone());
        }
        let whole_text = self.text;
        let text = &whole_text[span.clone()];
        let mut best = self.verbatim(span.clone());
        for position in 0..self.templates.len() {
            let template = self.templates[position];
            let Some(rest) = text.strip_prefix(template.opening()) else { continue };
            let mut ways = Vec::new();
            if template.holes.is_empty() {
                ways.extend((rest.is_empty() && !template.is_one_word()).then(Vec::new));
            } else if let Some(inside) = rest.strip_suffix(template.ending()) {
                let start = span.end - rest.len();
                self.place_holes(template, start..start + inside.len(), &mut Vec::new(), &mut ways)?;
            }
            for holes in ways {
                let filled = Reading::filled(template, self.parts(template, holes)?);
                if let Some(filled) = filled.filter(|filled| filled.is_better_than(&best)) {
                    best = Rc::new(filled);
                }
            }
        }
        self.pieces.insert(span, best.clone());
        Some(best)
    }

    fn parts(&mut self, template: &Template, spans: Vec<Span>) -> Option<Vec<Rc<Reading<'a>>>> {
        let mut parts = Vec::new();
        for (hole, span) in template.holes.iter().zip(spans) {
            let is_message = matches!(hole.kind, HoleKind::Message | HoleKind::MarkedMessage);
            parts.push(if is_message { self.message(span)? } else { self.verbatim(span) });
        }
        Some(parts)
    }

    /// Adds to `ways` each way in which the holes after those `placed`, and the texts between them, cover `span`.
    fn place_holes(
        &mut self,
        template: &Template,
        span: Span,
        placed: &mut Vec<Span>,
        ways: &mut Vec<Vec<Span>>,
    ) -> Option<()> {
        let hole = &template.holes[placed.len()];
        let is_last = placed.len() + 1 == template.holes.len();
        let next_text = template.texts[placed.len() + 1].as_str();
        let ends: Vec<usize> = if is_last {
            vec![span.end]
        } else if next_text.is_empty() {
            let joints = self.joints.iter().map(|joint| joint.end);
            joints.filter(|end| span.start < *end && *end < span.end).chain([span.end]).collect()
        } else {
            self.text[span.clone()].match_indices(next_text).map(|(at, _)| span.start + at).collect()
        };
        for end in ends {
            self.step()?;
            let is_plural = || matches!(&self.text[span.start..end], "" | "s");
            if self.is_in_backticks[end] != hole.is_in_backticks || (hole.kind == HoleKind::Plural && !is_plural()) {
                continue;
            }
            placed.push(span.start..end);
            match is_last {
                true => ways.push(placed.clone()),
                false => self.place_holes(template, end + next_text.len()..span.end, placed, ways)?,
            }
            placed.pop();
        }
        Some(())
    }
}

fn joints_in(text: &str, templates: &[&Template]) -> Vec<Joint> {
    let mut joints = Vec::new();
    for (english, chinese) in PUNCTUATION {
        let glue = Glue::Punctuation(english, chinese);
        joints.extend(text.match_indices(english).map(|(at, _)| Joint { end: at, start: at + english.len(), glue }));
    }
    let glue = Glue::SentenceBreak;
    joints.extend(text.match_indices(". ").map(|(at, _)| Joint { end: at + 1, start: at + 2, glue }));
    for opening in templates.iter().map(|template| template.opening()).filter(|opening| !opening.is_empty()) {
        for (start, _) in text.match_indices(opening).take(MAX_JOINTS) {
            if opening.starts_with([' ', ',', '.', ':', ';']) {
                joints.push(Joint { end: start, start, glue: Glue::None });
            } else if text[..start].ends_with(' ') && !text[..start - 1].ends_with([',', '.', ':', ';']) {
                joints.push(Joint { end: start - 1, start, glue: Glue::Space });
            }
        }
    }
    // A phrase may end in its own comma or space, as `an empty field, which is null,` and `, or with ` do.
    let phrases = templates.iter().filter(|template| template.holes.is_empty()).map(|template| template.opening());
    for phrase in phrases.filter(|phrase| phrase.ends_with([',', ' '])) {
        for (at, _) in text.match_indices(phrase).take(MAX_JOINTS) {
            let end = at + phrase.len();
            if phrase.ends_with(' ') {
                joints.push(Joint { end, start: end, glue: Glue::None });
            } else if text[end..].starts_with(' ') {
                joints.push(Joint { end, start: end + 1, glue: Glue::Space });
            }
        }
    }
    joints.sort_unstable();
    joints.dedup();
    joints
}
