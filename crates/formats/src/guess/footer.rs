//! Which last rows are a footer, and the key that drops them.
//!
//! A short last row may be a record that was cut off, so a footer's first row must say that it is one.

use longshore_model::Reader;

use super::kinds::is_typed;
use super::splitting::Row;
use crate::layout::footer_word;

const MAX_ROWS: usize = 30;
/// The rows above a footer that show what records are like.
const COMPARED_ROWS: usize = 20;
const SUMMARY_WORDS: [&str; 6] = ["总", "合计", "total", "count", "sum", "rows"];

/// Takes the footer off the rows. `width` is that of most of them.
pub(super) fn take(rows: &mut Vec<Row>, width: usize, reader: &mut Reader) {
    let mut starts = rows.len().saturating_sub(MAX_ROWS).max(1)..rows.len();
    let Some(start) = starts.find(|&start| is_footer(&rows[start..], &rows[..start], width)) else { return };
    let footer = rows.split_off(start);
    // `skipFooter` notices a missing footer only where records have a type that the footer lacks.
    let is_told_by_type = is_typed_in(rows, 0) && !is_typed(&footer[0].fields[0]);
    let pattern = pattern_of(&footer[0]);
    let is_ambiguous = regex::Regex::new(&pattern).map_or(true, |it| rows.iter().any(|row| it.is_match(&row.text)));
    if is_ambiguous || footer.len() == 1 && is_told_by_type {
        reader.skip_footer = footer.len() as u32;
    } else {
        reader.footer_pattern = Some(pattern);
    }
}

fn is_footer(block: &[Row], above: &[Row], width: usize) -> bool {
    let is_ruled_off = is_decorated(&block[0], width);
    let is_marked = |at: usize| {
        let row = &block[at];
        let is_summary_title = || is_caption(row, width) && is_summary_header(&block[at + 1..], above, width);
        is_decorated(row, width)
            || is_labelled(row, above, width)
            || is_summary_header(&block[at..], above, width)
            || is_summary_title()
    };
    let belongs = |at: usize| {
        let is_unlike_records = block[at].fields.len() != width && (is_ruled_off || block[at].filled().count() == 1);
        is_unlike_records || is_marked(at) || is_summary_header(&block[at - 1..], above, width)
    };
    is_marked(0) && (1..block.len()).all(belongs)
}

/// A comment or a rule.
fn is_decorated(row: &Row, width: usize) -> bool {
    width > 1 && row.is_decorated() && (row.fields.len() != width || row.filled().count() == 1)
}

/// One text alone, where records have several fields.
fn is_caption(row: &Row, width: usize) -> bool {
    width > 1 && row.fields.len() == 1 && !is_typed(&row.fields[0])
}

/// `TOTAL,2`, `合计,,11` or `(2 rows)`.
fn is_labelled(row: &Row, above: &[Row], width: usize) -> bool {
    let label = row.filled().next().unwrap_or_default();
    if row.fields.len() != width {
        let counts_rows = row.fields.len() == 1 && [" rows", " records"].iter().any(|word| label.contains(word));
        return footer_word(label).is_some() || counts_rows;
    }
    let bare_label = label.trim_end_matches([':', '：']);
    let is_total =
        |word: &str| word.len() > 3 && (bare_label == word || bare_label.eq_ignore_ascii_case("grand total"));
    let has_only_numbers = row.filled().count() > 1 && row.filled().skip(1).all(is_typed);
    let is_among_typed = !row.fields[0].is_empty() && is_typed_in(above, 0);
    footer_word(label).is_some_and(|word| is_among_typed || is_total(word) && has_only_numbers)
}

/// Names such as `总交易单数,总金额`, above a row of numbers.
fn is_summary_header(block: &[Row], above: &[Row], width: usize) -> bool {
    let [names, numbers, ..] = block else { return false };
    let sums_up = |name: &str| SUMMARY_WORDS.iter().any(|word| name.to_lowercase().contains(word));
    let follows_table = above.last().is_some_and(|row| row.fields.len() == width && row.filled().count() * 2 > width);
    let is_unlike_records = || names.fields.len() != width || (0..width).any(|index| is_typed_in(above, index));
    names.fields.len() > 1
        && names.fields.len() == numbers.fields.len()
        && follows_table
        && names.filled().any(sums_up)
        && !names.filled().any(is_typed)
        && numbers.filled().all(is_typed)
        && above.iter().all(|row| row.fields != names.fields)
        && is_unlike_records()
}

/// Whether most of the last rows have a number or a date in that field.
fn is_typed_in(rows: &[Row], index: usize) -> bool {
    let last = &rows[rows.len().saturating_sub(COMPARED_ROWS)..];
    let is_typed = |row: &&Row| row.fields.get(index).is_some_and(|field| is_typed(field));
    last.last().as_ref().is_some_and(is_typed) && last.iter().filter(is_typed).count() * 2 >= last.len()
}

/// Matches the whole line on any day, and so hardly ever a record.
fn pattern_of(row: &Row) -> String {
    let mut pattern = String::from("^");
    let mut rest = row.text.trim_end();
    while let Some(first) = rest.chars().next() {
        let after_rule = rest.trim_start_matches(first);
        let unsigned = rest.strip_prefix('-').unwrap_or(rest);
        if unsigned.starts_with(|character: char| character.is_ascii_digit()) {
            pattern.push_str(r"-?\d[\d.,]*");
            let after =
                unsigned.trim_start_matches(|character: char| character.is_ascii_digit() || ".,".contains(character));
            let number = unsigned[..unsigned.len() - after.len()].trim_end_matches(['.', ',']);
            rest = &unsigned[number.len()..];
            continue;
        }
        let is_rule = "-=*".contains(first) && rest.len() - after_rule.len() > 2;
        let (character, after) = rest.split_at(first.len_utf8());
        pattern.push_str(&if "#-".contains(first) { character.to_owned() } else { regex::escape(character) });
        pattern.push_str(if is_rule { "+" } else { "" });
        rest = if is_rule { after_rule } else { after };
    }
    pattern + r"\s*$"
}
