//! What senders put beside values: guards that keep a spreadsheet from reading an id as a number, and currency signs.

use super::kinds::is_number;

const CURRENCY_SIGNS: [&str; 6] = ["¥", "￥", "$", "€", "£", "元"];

/// A field without any guard or currency sign, to tell what kind of value it is.
pub(super) fn bare(field: &str) -> &str {
    let field = field.trim();
    let text = formula_text(field).or_else(|| field.strip_prefix('`')).unwrap_or(field);
    CURRENCY_SIGNS.iter().find_map(|sign| text.strip_prefix(sign).or_else(|| text.strip_suffix(sign))).unwrap_or(text)
}

fn formula_text(field: &str) -> Option<&str> {
    field.strip_prefix("=\"")?.strip_suffix('"')
}

/// The `strip` for a column with these fields, none of them empty or null.
pub(super) fn marks_of(fields: &[&str]) -> Vec<&'static str> {
    let all = |test: &dyn Fn(&str) -> bool| !fields.is_empty() && fields.iter().all(|field| test(field));
    let mut marks = Vec::new();
    if all(&|field| field.starts_with('`')) && !all(&|field| field.len() > 1 && field.ends_with('`')) {
        marks.push("`");
    } else if all(&|field| formula_text(field).is_some()) {
        marks.extend(["=\"", "\""]);
    } else if all(&|field| field.strip_prefix('\'').is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_digit()))) {
        marks.push("'");
    }
    // Outside quotes the parser has trimmed it already.
    if all(&|field| field.starts_with('\t') || field.ends_with('\t')) {
        marks.push("\t");
    }
    // Amounts in several currencies would lose their meaning.
    let is_amount = |sign: &&str| {
        let is_priced = |field: &str| {
            let size = without(field, &[&marks[..], &[*sign]].concat());
            size.is_empty() || is_number(&size)
        };
        fields.iter().any(|field| field.contains(*sign)) && all(&is_priced)
    };
    let sign = CURRENCY_SIGNS.into_iter().find(is_amount);
    marks.extend(sign);
    marks
}

/// Roughly what `strip` leaves of a field. Trying the reader out shows where that is wrong.
pub(super) fn without(field: &str, marks: &[&str]) -> String {
    marks.iter().fold(field.to_owned(), |text, mark| text.replacen(mark, "", 1)).trim().to_owned()
}
