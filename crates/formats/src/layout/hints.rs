//! What to suggest when a dirty record may be no data at all.

use longshore_records::Decimal;

use super::Layout;
use crate::split::{Dialect, Record};

const FOOTER_WORDS: [&str; 12] =
    ["total", "totals", "grand", "trailer", "end", "eof", "合计", "总计", "总笔数", "总记录数", "总条数", "共计"];

/// What labels a row of totals. No record of a real feed is likely to start with just one of these.
pub(crate) const TOTAL_WORDS: [&str; 8] = ["total", "totals", "grand total", "合计", "总计", "共计", "合計", "總計"];

/// Whether the record is such a label, and then nothing but numbers and empty fields.
pub(crate) fn is_totals_row(record: Record<'_>, dialect: &Dialect) -> bool {
    let mut scratch = String::new();
    let label = dialect.text(record.field(0).unwrap_or_default(), &mut scratch).trim().trim_end_matches([':', '：']);
    if !TOTAL_WORDS.iter().any(|word| word.eq_ignore_ascii_case(label)) {
        return false;
    }
    let has_letter = |text: &String| text.contains(char::is_alphabetic) && Decimal::parse(text).is_none();
    let texts = &dialect.texts(record)[1..];
    !texts.iter().any(has_letter) && texts.iter().any(|text| text.contains(char::is_numeric))
}

/// The first word of `text`, if it is one that footers start with.
pub(crate) fn footer_word(text: &str) -> Option<&str> {
    let word = text.split(|character: char| !character.is_alphabetic()).find(|word| !word.is_empty())?;
    FOOTER_WORDS.contains(&word.to_lowercase().as_str()).then_some(word)
}

impl Layout {
    /// What to add to the reason of a dirty record.
    #[cold]
    pub fn hint_for(&self, record: Record<'_>) -> &'static str {
        let has_digit = || record.text.contains(|character: char| character.is_ascii_digit());
        let has_number = || record.fields().any(|field| field.trim().parse::<i64>().is_ok());
        if !self.has_header && record.line == self.first_line && !has_number() {
            ". If this line is a header or a title, set `skipHeader` or `skipLines`"
        } else if self.has_header && record.line == self.first_line + 1 && !has_digit() {
            ". If this line is part of the header, drop both with `skipLines` and take the columns by `index`"
        } else if self.rules.footer_records == 0
            && self.rules.footer_pattern.is_none()
            && record.field(0).and_then(footer_word).is_some()
        {
            ". If this line is a footer, set `skipFooter`"
        } else {
            ""
        }
    }
}
