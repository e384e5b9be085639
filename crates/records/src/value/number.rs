//! Numbers that are not in plain ASCII with the sign first: separators, accountants' signs and full-width digits.

use std::borrow::Cow;

use super::{Decimal, Notation};

/// A decimal mark, and the mark between thousands.
pub(super) type Separators = (&'static str, Option<&'static str>);

const USUAL_SEPARATORS: [Separators; 9] = [
    (".", None),
    (",", None),
    (".", Some(",")),
    (",", Some(".")),
    (".", Some(" ")),
    (",", Some(" ")),
    (".", Some("'")),
    (",", Some("'")),
    (".", Some("’")),
];

impl Notation {
    /// Writes the number with its sign first, a point and no grouping. Separators that the job doesn't give are
    /// understood only where no other reading exists.
    pub(super) fn rewrite_number(&self, text: &str, out: &mut String) -> Option<()> {
        let decimal = self.decimal_separator.as_deref();
        let group = self.group_separator.as_deref();
        if self.has_own_separators(text, out) {
            return Some(());
        }
        let agrees_with_job = |&(own_decimal, own_group): &Separators| {
            decimal.is_none_or(|decimal| decimal == own_decimal)
                && group.is_none_or(|group| own_group.map_or(group != own_decimal, |own| own == group))
        };
        let readings = readings(&with_sign_first(text));
        let (_, number) = readings.iter().find(|(separators, _)| agrees_with_job(separators))?;
        readings.iter().all(|(_, other)| other == number).then(|| number.clone_into(out))
    }

    /// Whether `text` is a number only with a decimal comma, of which the job says nothing.
    pub fn shows_decimal_comma(&self, text: &str) -> bool {
        let readings =
            if self.is_plain() && text.contains(',') { readings(&with_sign_first(text)) } else { Vec::new() };
        !readings.is_empty() && readings.iter().all(|((decimal, _), _)| *decimal == ",")
    }

    /// Whether `text` is like `1.234`, and the job does not say what the point is.
    pub fn may_have_group_point(&self, text: &str) -> bool {
        let has_lone_point = text.matches('.').count() == 1 && !text.contains(',');
        self.is_plain() && has_lone_point && is_number(&with_sign_first(text), ",", Some("."), &mut String::new())
    }

    /// Writes the number likewise, if it has no separators but the job's.
    pub fn has_own_separators(&self, text: &str, out: &mut String) -> bool {
        let decimal = self.decimal_separator.as_deref().unwrap_or(".");
        let group = self.group_separator.as_deref();
        is_number(text, decimal, group, out) || is_number(&with_sign_first(text), decimal, group, out)
    }
}

/// Each usual pair of separators with which `text` is a number, and that number.
pub(super) fn readings(text: &str) -> Vec<(Separators, String)> {
    // Only commas stand between lakhs. `1.10.100` is a version.
    let has_whole_groups = |group: &str| {
        let digits = |part: &str| part.bytes().take_while(u8::is_ascii_digit).count();
        group == "," || text.split(group).skip(1).all(|part| digits(part) == 3)
    };
    let mut number = String::new();
    let read = |(decimal, group): Separators| {
        let fits = is_number(text, decimal, group, &mut number) && group.is_none_or(has_whole_groups);
        fits.then(|| ((decimal, group), number.clone()))
    };
    USUAL_SEPARATORS.into_iter().filter_map(read).collect()
}

/// Full-width forms as ASCII, which is how a Chinese keyboard types digits and marks.
pub(super) fn narrowed(text: &str) -> Cow<'_, str> {
    let narrow = |character: char| match character {
        '！'..='～' => char::from((u32::from(character) - 0xfee0) as u8),
        '\u{2212}' => '-',
        '\u{3000}' | '\u{a0}' | '\u{202f}' => ' ',
        other => other,
    };
    if text.is_ascii() { text.into() } else { text.chars().map(narrow).collect() }
}

/// `80.50-` and `(80.50)` as `-80.50`. A second sign stays, and spoils the number.
pub(super) fn with_sign_first(text: &str) -> Cow<'_, str> {
    let text = narrowed(text);
    let in_brackets = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    if let Some(size) = in_brackets.or_else(|| text.strip_suffix('-')) {
        format!("-{}", size.trim()).into()
    } else if let Some(size) = text.strip_suffix('+') {
        format!("+{}", size.trim()).into()
    } else {
        text
    }
}

fn is_number(text: &str, decimal: &str, group: Option<&str>, out: &mut String) -> bool {
    without_separators(text, decimal, group, out).and_then(Decimal::parse).is_some()
}

/// Rewrites `1.234,50` as `1234.50`. Groups must be thousands (or lakhs, `12,34,567`): otherwise `1.5` under a
/// `groupSeparator` of `.` would be read as 15.
fn without_separators<'a>(text: &str, decimal: &str, group: Option<&str>, out: &'a mut String) -> Option<&'a str> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    out.clear();
    out.push_str(&text[..text.len() - rest.len()]);
    for groups_before in 0.. {
        let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        out.push_str(digits);
        let next = group.filter(|group| !group.is_empty() && *group != decimal).and_then(|group| match group {
            " " => after.strip_prefix([' ', '\u{a0}', '\u{202f}']),
            _ => after.strip_prefix(group),
        });
        let fits = match (groups_before, next) {
            (0, None) => true,
            (0, Some(_)) => matches!(digits.len(), 1..=3) && !digits.starts_with('0'),
            (_, Some(_)) => matches!(digits.len(), 2..=3),
            (_, None) => digits.len() == 3,
        };
        rest = Some(next.unwrap_or(after)).filter(|_| fits)?;
        if next.is_none() {
            break;
        }
    }
    match rest.strip_prefix(decimal) {
        Some(fraction) => out.extend([".", fraction]),
        None if rest.starts_with('.') => return None,
        None => out.push_str(rest),
    }
    Some(out)
}
