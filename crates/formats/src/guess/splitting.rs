//! Which delimiter and quoting a file uses. Each likely way is tried with the real tokenizer.

use std::cmp::Reverse;
use std::collections::HashMap;

use longshore_model::{CsvReaderConfig, Delimiter, Reader};
use longshore_records::quote;

use super::kinds::is_typed;
use super::notes::Notes;
use crate::split::{Dialect, Record, Splitter};

/// In order of preference.
const USUAL_DELIMITERS: [&str; 12] = [",", "\t", ";", "|", "\x01", "\x1e", "\x1f", "\x02", "\x03", "，", "^", "~"];

/// A table of so many columns is no accident of punctuation.
const WIDE: usize = 5;
const HEADER_BONUS_LINES: usize = 20;

/// A record that is not blank.
pub(super) struct Row {
    pub line: u64,
    pub text: String,
    pub fields: Vec<String>,
    /// The lines that it takes, or 0 if it was misread.
    sound_lines: usize,
}

impl Row {
    pub fn new(line: u64, text: &str, fields: Vec<String>) -> Self {
        Self { line, text: text.to_owned(), fields, sound_lines: 1 }
    }

    /// The fields that are not empty.
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.trim()).filter(|field| !field.is_empty())
    }

    /// Whether it starts as a comment or a rule does.
    pub fn is_decorated(&self) -> bool {
        ["#", "- ", "--", "==", "**", "```"].iter().any(|start| self.text.starts_with(start))
    }

    /// How much it speaks for its width. Lone fields are mostly titles and notes, of which a short table may have more
    /// than it has records.
    fn weight(&self) -> usize {
        match self.filled().count() {
            filled if self.fields.len() >= WIDE => filled,
            _ if self.is_decorated() && self.fields.len() == 1 => 0,
            _ => self.fields.len().min(2),
        }
    }
}

/// One way to split the text, and what came of it.
pub(super) struct Trial {
    pub reader: Reader,
    pub rows: Vec<Row>,
    /// The commonest number of fields.
    pub width: usize,
    /// The lines in sound records of that width.
    agreeing: usize,
}

impl Trial {
    fn new(text: &str, is_whole_file: bool, delimiter: &str, config: &CsvReaderConfig) -> Self {
        let csv_reader_config = Some(config.clone()).filter(|config| *config != CsvReaderConfig::default());
        let reader = Reader { field_delimiter: Some(spelled(delimiter)), csv_reader_config, ..Reader::default() };
        Self::of(reader, text, is_whole_file)
    }

    pub fn of(reader: Reader, text: &str, is_whole_file: bool) -> Self {
        let dialect = Dialect::new(&reader);
        let mut splitter = Splitter::new(&dialect);
        let mut rows = Vec::new();
        let mut take = |record: Record<'_>| {
            if !record.is_blank() && record.text != "\x1a" {
                let sound_lines = if record.damage().is_none() { record.text.lines().count() } else { 0 };
                let mut fields = dialect.texts(record);
                fields[0] = fields[0].trim_start_matches('\u{feff}').to_owned();
                rows.push(Row { line: record.line, text: record.text.to_owned(), fields, sound_lines });
            }
        };
        let pushed = splitter.push(&dialect, &mut text.as_bytes(), &mut take);
        if pushed.and_then(|()| if is_whole_file { splitter.finish(&dialect, &mut take) } else { Ok(()) }).is_err() {
            rows.clear();
        }
        let mut by_width = HashMap::new();
        for row in &rows {
            let (weight, lines) = by_width.entry(row.fields.len()).or_insert((0, 0));
            *weight += row.sound_lines * row.weight();
            *lines += row.sound_lines;
        }
        let best = by_width.into_iter().max_by_key(|&(width, (weight, _))| (weight, width));
        let (width, (_, agreeing)) = best.unwrap_or((1, (0, 0)));
        Self { reader, rows, width, agreeing }
    }

    /// The whole records of `head`, which this is a trial of, and then those of `tail`. Both were cut anywhere.
    pub fn joined(&self, head: &str, tail: &str) -> String {
        /// A record's start is sought among so many line starts, since the first may be inside quotes.
        const TRIED_STARTS: usize = 16;
        let own_end = self.reader.csv_reader_config.as_ref().and_then(|config| config.record_delimiter.as_ref());
        let line_end = if head.contains('\n') { "\n" } else { "\r" };
        let end = own_end.map_or(line_end.into(), Delimiter::text);
        let last_row = self.rows.last().and_then(|row| Some(head.rfind(&row.text)? + row.text.len()));
        let misfits = |tail: &&str| {
            let trial = Self::of(self.reader.clone(), tail, true);
            let fits = |row: &&Row| row.fields.len() == self.width && row.sound_lines > 0;
            if trial.rows.is_empty() { usize::MAX } else { trial.rows.len() - trial.rows.iter().filter(fits).count() }
        };
        let starts = tail.match_indices(&*end).take(TRIED_STARTS).map(|(at, _)| &tail[at + end.len()..]);
        [&head[..last_row.unwrap_or(head.len())], &end, starts.min_by_key(misfits).unwrap_or_default()].concat()
    }

    /// Whether names stand above a wide table, which outweighs any number of titles that happen to split evenly.
    fn has_wide_header(&self) -> bool {
        let mut full = self.rows.iter().filter(|row| row.fields.len() >= WIDE && row.filled().count() * 2 > self.width);
        let is_named = full.next().is_some_and(|names| !names.filled().any(is_typed));
        is_named && full.next().is_some_and(|row| row.fields.len() == self.width && row.filled().any(is_typed))
    }

    /// Of a thousand fields, how many are numbers, dates or booleans.
    fn typed_share(&self) -> usize {
        let fields: Vec<_> = self.rows.iter().take(200).flat_map(Row::filled).collect();
        1000 * fields.iter().filter(|field| is_typed(field)).count() / fields.len().max(1)
    }

    /// Whether this is one column of numbers with commas in them, under its name.
    fn splits_numbers(&self) -> bool {
        let is_number = |row: &Row| row.fields.iter().all(|field| is_typed(field)) && is_typed(&row.fields.join(","));
        let under_one_name =
            matches!(&self.rows[..], [name, rest @ ..] if name.fields.len() == 1 && rest.iter().all(is_number));
        self.reader.delimiter() == "," && under_one_name
    }
}

/// The way that gives the most records of one width.
pub(super) fn choose(text: &str, is_whole_file: bool, notes: &mut Notes) -> Trial {
    let configs = configs(text);
    let best_with = |delimiter: &str| {
        let trials = configs.iter().map(|config| Trial::new(text, is_whole_file, delimiter, config));
        trials.min_by_key(|trial| Reverse(trial.agreeing)).expect("there is always the default")
    };
    let is_free = |delimiter: &&str| configs[0].record_delimiter != Some(spelled(delimiter));
    let present =
        long_delimiters(text).into_iter().chain(USUAL_DELIMITERS).filter(|delimiter| text.contains(delimiter));
    let rank = |trial: &Trial| {
        let bonus = if trial.has_wide_header() { HEADER_BONUS_LINES } else { 0 };
        (trial.agreeing + bonus, trial.typed_share(), trial.width)
    };
    let mut best: Option<Trial> = None;
    let mut rivals = Vec::new();
    for delimiter in present.filter(is_free) {
        let trial = best_with(delimiter);
        if trial.width == 1 || trial.splits_numbers() {
            continue;
        }
        rivals.push((delimiter, rank(&trial).0));
        // `|` splits a file of `|@|` as evenly as the whole delimiter does.
        let beats = |best: &Trial| match best.reader.delimiter().contains(delimiter) {
            true => trial.agreeing > best.agreeing,
            false => rank(&trial) > rank(best),
        };
        if best.as_ref().is_none_or(beats) {
            best = Some(trial);
        }
    }
    let best = best.unwrap_or_else(|| {
        let mut ways = [",", "\t"].into_iter().map(best_with);
        ways.find(|trial| trial.rows.iter().all(|row| row.fields.len() == 1)).unwrap_or_else(|| best_with(""))
    });
    let chosen = best.reader.delimiter();
    let lines = rank(&best).0;
    // The tab that guards a value stands beside the real delimiter.
    let is_guard = |rival: &str| rival == "\t" && text.contains(&format!("\t{chosen}"));
    let is_as_even = |&(rival, own): &(&str, usize)| own >= lines && !chosen.contains(rival) && !is_guard(rival);
    if let Some((rival, _)) = rivals.into_iter().find(is_as_even) {
        let message = format!("`{}` splits the lines as evenly as `{}`", spelled(rival).0, spelled(&chosen).0);
        notes.add("fieldDelimiter", message);
    }
    note_backslashes(text, &best.reader, notes);
    drop(chosen);
    best
}

fn note_backslashes(text: &str, reader: &Reader, notes: &mut Notes) {
    let delimiter = reader.delimiter();
    let is_escape = |after: &str| {
        after.starts_with(['\\', '"', 'n', 'r', 't', '0', '\r', '\n'])
            || !delimiter.is_empty() && after.starts_with(&*delimiter)
    };
    let Some((at, _)) = text.match_indices('\\').find(|(at, _)| is_escape(&text[at + 1..])) else { return };
    let example = quote(&text[at..text.ceil_char_boundary(at + 2)]);
    let message = match reader.csv_reader_config.as_ref().is_some_and(|config| config.escape_mode == 2) {
        true => format!("backslashes, as in {example}, are read as escapes; if they are plain data, set 1"),
        false => format!(
            "backslashes, as in {example}, are kept as they are; if they are escapes, set 2, and for a database's \
             dump also `useTextQualifier` to false"
        ),
    };
    notes.add("csvReaderConfig.escapeMode", message);
}

/// The kinds of quoting that are worth a trial, the plainest first.
fn configs(text: &str) -> Vec<CsvReaderConfig> {
    let is_one_line = !text.trim_end().contains(['\r', '\n']);
    let ends_records = |end: &&str| text.contains(end) && (is_one_line || *end == "\0" && text.ends_with(end));
    let record_delimiter = ["\0", "\x1e"].into_iter().find(ends_records).map(spelled);
    let plain = CsvReaderConfig { record_delimiter, ..CsvReaderConfig::default() };
    let mut configs = vec![plain.clone()];
    if text.contains("\\\"") {
        configs.push(CsvReaderConfig { escape_mode: 2, ..plain.clone() });
    }
    if text.contains('"') {
        configs.push(CsvReaderConfig { use_text_qualifier: false, ..plain.clone() });
    } else if USUAL_DELIMITERS.iter().any(|delimiter| text.contains(&format!("'{delimiter}'"))) {
        configs.insert(0, CsvReaderConfig { text_qualifier: "'".into(), ..plain.clone() });
    }
    if ["\\\n", "\\\r", "\\\t", "\\,", "\\;", "\\|"].iter().any(|escape| text.contains(escape)) {
        configs.push(CsvReaderConfig { escape_mode: 2, use_text_qualifier: false, ..plain });
    }
    configs
}

/// The commonest runs of symbols, such as `|@|`, with any repetition (an empty field) taken out.
fn long_delimiters(text: &str) -> Vec<&str> {
    let is_rare = |character: char| "|@#$^~\x01\x02\x03\x1e\x1f".contains(character);
    let is_symbol = |character: char| is_rare(character) || "!&*+%=:".contains(character);
    let mut counts = HashMap::new();
    for run in text.split(|character| !is_symbol(character)).filter(|run| (2..=16).contains(&run.len())) {
        let repeats = |length: &usize| run.as_bytes().chunks(*length).all(|part| part == &run.as_bytes()[..*length]);
        let unit = (2..run.len()).find(repeats).map_or(run, |length| &run[..length]);
        *counts.entry(unit).or_insert(0) += 1;
    }
    let mut runs: Vec<_> = counts.into_iter().filter(|(run, _)| run.contains(is_rare)).collect();
    runs.sort_by_key(|&(run, count)| (Reverse(count), run));
    runs.truncate(3);
    // `||` and `|+` are a plain `|` beside an empty field or a sign, unless `|` never stands alone.
    runs.retain(|(run, _)| {
        let usual = USUAL_DELIMITERS.iter().find(|delimiter| run.contains(*delimiter));
        let is_framed = run.len() > 2
            && run.chars().next() == run.chars().last()
            && run.chars().any(|inner| !run.starts_with(inner));
        is_framed || usual.is_none_or(|usual| !run.contains('+') && !text.replace(run, "").contains(usual))
    });
    runs.into_iter().map(|(run, _)| run).collect()
}

/// A delimiter as users type it, with no invisible characters.
fn spelled(delimiter: &str) -> Delimiter {
    let spell = |character: char| match character {
        '\t' => "\\t".to_owned(),
        _ if character.is_control() => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    };
    Delimiter(delimiter.chars().map(spell).collect())
}
