//! What a dialect makes of a field's text.
//!
//! Splitting finds only where fields start. Quotes, trimming and escapes wait until a field is asked for, which
//! happens in parallel and only for the fields that a column takes.

use super::{Dialect, Record, Style};

const BLANKS: [char; 2] = [' ', '\t'];

impl Dialect {
    /// Whether a glance shows that a field is not null, and stands for its own text.
    #[inline(always)]
    pub fn is_bare(&self, field: &str) -> bool {
        match (field.as_bytes().first(), field.as_bytes().last()) {
            (Some(&first), Some(&last)) => !self.notable[usize::from(first)] & (last > b' '),
            _ => !self.is_empty_null,
        }
    }

    /// Whether a field that reads as a number, a boolean or a date can be taken for that without even a glance.
    pub fn hides_no_typed_value(&self, reads: impl Fn(&str) -> bool) -> bool {
        let could_start_one =
            |text: &str| text.starts_with(|first: char| first.is_alphanumeric() || "+-.".contains(first));
        let qualifier = self.wrapper.as_ref().map_or(&self.qualifiers[0].text, |(wrapper, _)| wrapper);
        !could_start_one(qualifier) && !self.nulls.iter().any(|null| reads(null))
    }

    /// What a field has between its quotes, if that is all there is to it. Escapes are looked for only in text that
    /// `is_free`: no number or date can hold one.
    #[inline(always)]
    pub fn plainly_quoted<'a>(&self, field: &'a str, is_free: bool) -> Option<&'a str> {
        let &[first, ref inside @ .., last] = field.as_bytes() else { return None };
        let is_quoted = Some(first) == self.plain_quote && last == first;
        let may_be_null = || self.quoted_null && self.nulls.iter().any(|null| null.as_bytes() == inside);
        let is_plain = is_quoted && !(is_free && memchr::memchr(first, inside).is_some()) && !may_be_null();
        is_plain.then(|| &field[1..field.len() - 1])
    }

    /// Whether a field spells a null. Outer spaces never hide the null of a column that `is_typed`.
    pub fn is_null(&self, field: &str, is_typed: bool) -> bool {
        self.is_one_of(&self.nulls, field, is_typed)
    }

    /// The same, where a column has `nulls` of its own.
    pub fn is_one_of(&self, nulls: &[String], field: &str, is_typed: bool) -> bool {
        let bare = if is_typed { field.trim_matches(BLANKS) } else { self.trimmed(field) };
        let is_quoted_null = || self.without_quotes(field).is_some_and(|text| nulls.iter().any(|null| null == text));
        nulls.iter().any(|null| null == bare || null == field) && self.in_quotes(field).is_none()
            || self.quoted_null && is_quoted_null()
    }

    /// Whether the field's quotes, if it has any, allow it to be null.
    pub fn may_be_null(&self, field: &str) -> bool {
        self.quoted_null || self.without_quotes(field).is_none()
    }

    /// What stands between the quotes of either parser, with any escapes still in it.
    fn without_quotes<'a>(&self, field: &'a str) -> Option<&'a str> {
        match &self.wrapper {
            Some((wrapper, case_matters)) => inside(self.trimmed(field), wrapper, *case_matters),
            None => self.in_quotes(field),
        }
    }

    /// What a quoted field holds, if that has line breaks and no escaped quote.
    pub fn quoted_lines<'a>(&self, field: &'a str) -> Option<&'a str> {
        let has_quote = |text: &str| self.qualifiers.iter().any(|it| it.first.is_some() && text.contains(&it.text));
        self.in_quotes(field).filter(|text| text.contains(['\r', '\n']) && !has_quote(text))
    }

    /// A field's text, even if it spells a null.
    pub fn text<'a>(&self, field: &'a str, scratch: &'a mut String) -> &'a str {
        if let Some(inside) = self.in_quotes(field) {
            return self.unescaped(inside, false, scratch);
        }
        if self.uses_backslash && !self.uses_quotes {
            return self.unescaped(field, self.trims, scratch);
        }
        let text = self.trimmed(field);
        let inside = self.wrapper.as_ref().and_then(|(wrapper, case_matters)| inside(text, wrapper, *case_matters));
        inside.unwrap_or(text)
    }

    /// The text of each field.
    pub fn texts(&self, record: Record<'_>) -> Vec<String> {
        let mut scratch = String::new();
        record.fields().map(|field| self.text(field, &mut scratch).to_owned()).collect()
    }

    fn trimmed<'a>(&self, text: &'a str) -> &'a str {
        match self.style {
            Style::FixedWidth => unpadded(text),
            _ if self.trims => text.trim_matches(BLANKS),
            _ => text,
        }
    }

    /// A field without the padding that only fixed width has.
    #[inline(always)]
    pub fn without_padding<'a>(&self, field: &'a str) -> &'a str {
        if self.style == Style::FixedWidth { unpadded(field) } else { field }
    }

    /// What a quoted field has between its quotes. Only that of a flawed record may lack the closing one.
    fn in_quotes<'a>(&self, field: &'a str) -> Option<&'a str> {
        let text = self.trimmed(field);
        let rest = &text[self.qualifier(text.as_bytes()).filter(|_| self.uses_quotes)?..];
        let last = rest.floor_char_boundary(rest.len().saturating_sub(1));
        Some(if self.qualifier(&rest.as_bytes()[last..]).is_some() { &rest[..last] } else { rest })
    }

    /// White space that an escape gave is never trimmed.
    fn unescaped<'a>(&self, text: &'a str, trims: bool, out: &'a mut String) -> &'a str {
        let mut rest = if trims { text.trim_start_matches(BLANKS) } else { text };
        let [quote, other_case] = self.qualifiers.each_ref().map(|quote| quote.first.unwrap_or(b'\\'));
        let mut searched = 0;
        out.clear();
        while let Some(found) = memchr::memchr3(b'\\', quote, other_case, &rest.as_bytes()[searched..]) {
            let at = searched + found;
            searched = at + 1;
            if let Some((meaning, length)) = self.escape(&rest[at..]) {
                out.extend([&rest[..at], meaning]);
                (rest, searched) = (&rest[at + length..], 0);
            }
        }
        let rest = if trims { rest.trim_end_matches(BLANKS) } else { rest };
        if out.is_empty() {
            return rest;
        }
        out.push_str(rest);
        out
    }
}

/// Chinese senders also pad with the full-width space.
#[inline(always)]
pub(crate) fn unpadded(field: &str) -> &str {
    const FULL_WIDTH_SPACE: char = '\u{3000}';
    let text = field.trim_ascii();
    match text.starts_with(FULL_WIDTH_SPACE) || text.ends_with(FULL_WIDTH_SPACE) {
        true => text.trim_matches([' ', '\t', FULL_WIDTH_SPACE]),
        false => text,
    }
}

/// What stands between a `wrapper` at each end of `text`.
fn inside<'a>(text: &'a str, wrapper: &str, case_matters: bool) -> Option<&'a str> {
    let (opening, rest) = text.split_at_checked(wrapper.len())?;
    let (inside, closing) = rest.split_at_checked(rest.len().checked_sub(wrapper.len())?)?;
    let is_wrapper = |end: &str| {
        end == wrapper
            || !case_matters
                && end.chars().flat_map(char::to_lowercase).eq(wrapper.chars().flat_map(char::to_lowercase))
    };
    (is_wrapper(opening) && is_wrapper(closing)).then_some(inside)
}
