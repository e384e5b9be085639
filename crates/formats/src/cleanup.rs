//! A column's own `strip`, `nullFormat` and `impliedScale`.

use std::cmp::Reverse;

use longshore_model::{Column, ColumnType, Reader};
use longshore_records::trim;

use crate::split::Dialect;

#[derive(Clone, Debug)]
pub(crate) struct Cleanup {
    pub nulls: Vec<String>,
    /// The longest first, so that `="` goes before `=` or `"`.
    marks: Vec<String>,
    pub implied_scale: Option<u8>,
}

/// Where a field's text is rewritten when it can't be borrowed.
#[derive(Clone, Default)]
pub(crate) struct TextScratch {
    pub unescaped: String,
    pub signed: String,
}

impl Cleanup {
    /// None for a column that has none of these keys, and so can take the fast path.
    pub fn of(column: &Column, reader: &Reader) -> Option<Self> {
        let mut marks = column.strip.as_deref().unwrap_or_default().to_vec();
        marks.sort_by_key(|mark| Reverse(mark.len()));
        let nulls = column.null_format.as_ref().unwrap_or(&reader.null_format).to_vec();
        let implied_scale = column.implied_scale;
        let is_needed = !marks.is_empty() || column.null_format.is_some() || implied_scale.is_some();
        is_needed.then_some(Self { nulls, marks, implied_scale })
    }

    /// The field's text, or None for a null.
    pub fn text<'a>(
        &self,
        dialect: &Dialect,
        field: &'a str,
        kind: ColumnType,
        scratch: &'a mut TextScratch,
    ) -> Option<&'a str> {
        let is_typed = kind != ColumnType::String;
        if dialect.is_one_of(&self.nulls, field, is_typed) {
            return None;
        }
        let whole = dialect.text(field, &mut scratch.unescaped);
        self.clean(whole, kind, || dialect.may_be_null(field), &mut scratch.signed)
    }

    /// The text without its marks, or None if that leaves a null.
    pub fn clean<'a>(
        &self,
        whole: &'a str,
        kind: ColumnType,
        may_be_null: impl Fn() -> bool,
        signed: &'a mut String,
    ) -> Option<&'a str> {
        let text = self.stripped(whole, kind != ColumnType::String);
        if text.len() < whole.len() && may_be_null() && self.nulls.iter().any(|null| null == text) {
            return None;
        }
        // In `-¥5`, the sign stands before the mark.
        let size = text.strip_prefix(['-', '+', '(', '\u{2212}']).filter(|_| kind.is_number());
        match size.map(|size| (&text[..text.len() - size.len()], self.stripped(size, false))) {
            Some((sign, size)) if sign.len() + size.len() < text.len() => {
                signed.clear();
                signed.extend([sign, trim(size)]);
                Some(signed)
            }
            _ => Some(text),
        }
    }

    /// Each mark goes at most once from each end, so that a value which starts with its own guard keeps it.
    fn stripped<'a>(&self, text: &'a str, trims: bool) -> &'a str {
        let text = self.without_marks(text, trims, |text, mark| text.strip_prefix(mark));
        self.without_marks(text, trims, |text, mark| text.strip_suffix(mark))
    }

    fn without_marks<'a>(
        &self,
        mut text: &'a str,
        trims: bool,
        strip: fn(&'a str, &str) -> Option<&'a str>,
    ) -> &'a str {
        let mut used = 0u64;
        loop {
            text = if trims { trim(text) } else { text };
            let mut unused = self.marks.iter().enumerate().filter(|(position, _)| used >> (position % 64) & 1 == 0);
            let Some((position, rest)) = unused.find_map(|(position, mark)| Some((position, strip(text, mark)?)))
            else {
                return text;
            };
            used |= 1 << (position % 64);
            text = rest;
        }
    }
}
