//! Which rows of a file are titles, its header and its data.

use std::collections::HashSet;

use super::kinds::{NULL_WORDS, is_typed};
use super::splitting::Row;
use crate::sort::declared_delimiter;

pub(super) const COMMENT_PREFIX: &str = "#";
/// Rows at the top that may be titles or the header, and rows below that they are compared with.
const TOP_ROWS: usize = 60;
const COMPARED_ROWS: usize = 200;

const NAME_WORDS: [&str; 12] =
    ["id", "name", "code", "type", "date", "city", "email", "address", "status", "title", "description", "country"];
const NAME_ENDINGS: [&str; 12] =
    ["编号", "名称", "姓名", "代码", "编码", "类型", "日期", "时间", "地址", "状态", "备注", "城市"];

pub(super) struct Table<'a> {
    pub titles: &'a [Row],
    pub header: Option<&'a Row>,
    pub data: Vec<&'a Row>,
    /// Whether comments stand among the data.
    pub has_comments: bool,
}

impl<'a> Table<'a> {
    /// `rows` have no footer, and `width` is that of most of them.
    pub fn find(rows: &'a [Row], width: usize) -> Self {
        let is_full = {
            let usual = usually_filled(rows);
            move |row: &Row| row.filled().count() * 2 > usual
        };
        // Where the records too start with `#`, that marks no title.
        let is_remark = |row: &Row| row.is_decorated() && rows.last().is_some_and(|last| !last.is_decorated());
        let is_data =
            |row: &Row| row.fields.len() == width && row.filled().any(is_typed) && is_full(row) && !is_remark(row);
        let top = rows.iter().take(TOP_ROWS).take_while(|row| !is_data(row)).enumerate();
        let names = |(place, row): (usize, &Row)| {
            let could_name = is_full(row) && !row.filled().any(is_typed);
            could_name.then(|| (row.filled().count().min(width), place))
        };
        // The first of the fullest: a title is seldom as wide as the table, and data comes after its header.
        let fullest = |from: usize| {
            let places = top.clone().skip(from).filter_map(names);
            places.min_by_key(|&(filled, place)| (width - filled, place)).map(|(_, place)| place)
        };
        let heads = |&place: &usize| is_header(&rows[place], &rows[place + 1..]);
        let remarks = rows.iter().take_while(|row| is_remark(row)).count();
        let heads_data = |place: &usize| heads(place) && rows.get(place + 1).is_some_and(is_data);
        match fullest(remarks).filter(heads_data).or_else(|| fullest(0).filter(heads)) {
            Some(place) => Self::new(&rows[..place], Some(&rows[place]), &rows[place + 1..], width),
            None => {
                // A spreadsheet pads its title to the table's width.
                let is_padded = |row: &Row| {
                    let later = rows.iter().take(COMPARED_ROWS).skip(rows.len().min(COMPARED_ROWS) / 2);
                    row.filled().count() == 1
                        && !is_full(row)
                        && later.map(|row| &row.fields[0]).all(|first| is_typed(first))
                };
                let is_lone = |row: &Row| {
                    row.fields.len() == 1 || is_padded(row) || row.is_decorated() && row.fields.len() != width
                };
                let names_delimiter = |row: &Row| row.line == 1 && declared_delimiter(&row.text).is_some();
                let is_title =
                    |row: &&Row| width > 1 && (names_delimiter(row) || is_lone(row) && !row.filled().any(is_typed));
                let (titles, data) = rows.split_at(rows.iter().take(TOP_ROWS).take_while(is_title).count());
                Self::new(titles, None, data, width)
            }
        }
    }

    /// Leaves comments and repeats of the header out of the data, as a run will.
    fn new(titles: &'a [Row], header: Option<&'a Row>, rows: &'a [Row], width: usize) -> Self {
        let is_comment = |row: &Row| row.text.starts_with(COMMENT_PREFIX);
        let mut comments = rows.iter().chain(header).filter(|row| is_comment(row)).peekable();
        let has_comments =
            comments.peek().is_some() && comments.all(|row| row.fields.len() < width && row.fields.len() <= 2);
        let repeats_header = |row: &Row| width > 1 && header.is_some_and(|header| header.filled().eq(row.filled()));
        let data = rows.iter().filter(|row| !(has_comments && is_comment(row) || repeats_header(row))).collect();
        Self { titles, header, data, has_comments }
    }

    /// The rows that show the columns' types. A row of units under the header would make every column a string.
    /// Left out here, it becomes a dirty record that the user sees.
    pub fn typical(&self) -> &[&Row] {
        let has_typed = |row: &&Row| row.filled().any(is_typed);
        match &self.data[..] {
            [first, rest @ ..]
                if rest.len() >= 3 && !has_typed(first) && rest.iter().take(COMPARED_ROWS).all(has_typed) =>
            {
                rest
            }
            all => all,
        }
    }
}

/// The number of filled fields in a typical row.
fn usually_filled(rows: &[Row]) -> usize {
    let mut counts: Vec<_> = rows.iter().take(COMPARED_ROWS).map(|row| row.filled().count()).collect();
    counts.sort_unstable();
    counts.get(counts.len() * 3 / 4).copied().unwrap_or_default()
}

/// Whether a row of plain text is unlike the rows below it. With no sign either way it is data, so that no record
/// is lost.
fn is_header(row: &Row, below: &[Row]) -> bool {
    let stands_out = |(index, name): (usize, &String)| {
        let others = below.iter().take(COMPARED_ROWS).filter(|other| other.fields != row.fields);
        let values = others.filter_map(|row| row.fields.get(index));
        let values: Vec<_> = values.map(|value| value.trim()).filter(|value| !value.is_empty()).collect();
        let has_digit = |text: &str| text.contains(|character: char| character.is_ascii_digit());
        let most =
            |test: &dyn Fn(&str) -> bool| values.iter().filter(|value| test(value)).count() * 10 > values.len() * 7;
        let distinct = values.iter().collect::<HashSet<_>>().len();
        let is_no_value = !matches!(name.trim(), "" | "-" | "\\N")
            && !NULL_WORDS.contains(&name.trim())
            && !values.contains(&name.trim());
        is_no_value
            && (is_usual_name(name)
                || most(&is_typed)
                || !has_digit(name) && most(&has_digit)
                || values.len() >= 20 && distinct * 8 <= values.len()
                || values.len() >= 3 && is_identifier(name) && values.iter().all(|value| !is_identifier(value)))
    };
    below.is_empty() || row.fields.iter().enumerate().any(stands_out)
}

fn is_identifier(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
}

pub(super) fn is_usual_name(text: &str) -> bool {
    let last_word = text.trim().rsplit(['_', ' ']).next().unwrap_or_default().to_lowercase();
    NAME_WORDS.contains(&last_word.as_str()) || NAME_ENDINGS.iter().any(|ending| last_word.ends_with(ending))
}
