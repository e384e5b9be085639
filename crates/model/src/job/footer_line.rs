//! A writer's `footerLine`, which may hold `{count}` and `{sum:amount}`.

use std::sync::LazyLock;

use regex::Regex;

const MAX_WIDTH: usize = 100;

/// Anything in braces that is, or was probably meant to be, one of the two figures.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\{(\s*(?:count|sum)(?:[\s:(][^{}]*)?)\}").expect("a valid pattern"));

static WELL_FORMED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:count|sum:(.+?))(?::([0-9]+))?$").expect("a valid pattern"));

/// A figure with a `width` is padded with zeros on the left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FooterPart {
    Text(String),
    Count { width: Option<usize> },
    Sum { column: String, width: Option<usize> },
}

impl FooterPart {
    /// The parts of a line, or what is wrong with one of its placeholders.
    pub fn parse(line: &str) -> Result<Vec<Self>, String> {
        let mut parts = Vec::new();
        let mut done = 0;
        for found in PLACEHOLDER.find_iter(line) {
            let given = found.as_str();
            let usage = || {
                format!(
                    "`{given}`: write `{{count}}` or `{{sum:amount}}`, or with a width of 1 to {MAX_WIDTH}, as in \
                     `{{count:6}}` and `{{sum:amount:12}}`"
                )
            };
            let figure = WELL_FORMED.captures(&given[1..given.len() - 1]).ok_or_else(usage)?;
            let width = figure.get(2).map(|digits| digits.as_str().parse().unwrap_or(0));
            if width.is_some_and(|width| !(1..=MAX_WIDTH).contains(&width)) {
                return Err(usage());
            }
            parts.push(Self::Text(line[done..found.start()].to_owned()));
            parts.push(match figure.get(1) {
                Some(column) => Self::Sum { column: column.as_str().to_owned(), width },
                None => Self::Count { width },
            });
            done = found.end();
        }
        parts.push(Self::Text(line[done..].to_owned()));
        Ok(parts)
    }
}
