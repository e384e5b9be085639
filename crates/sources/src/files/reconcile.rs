//! Checks against what a sender declares: record counts and control totals.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use longshore_formats::{Cutter, Format, Summary};
use longshore_model::{ControlTotal, CountSource, Error, ErrorCode, Reader, Result, SourceFile, record_text};
use longshore_records::Total;
use longshore_remote::Remote;
use regex::Regex;

/// The largest marker or checksum file that is read.
pub(super) const SMALL_FILE_BYTES: usize = 1 << 20;

/// Where a sender states a number, and the pattern that finds it there.
struct Declaration {
    /// For messages.
    key: &'static str,
    from: CountSource,
    pattern: Regex,
    sums_matches: bool,
}

impl Declaration {
    fn new(key: &'static str, from: CountSource, pattern: &str, sums_matches: bool) -> Result<Self> {
        // `^` and `$` should work on each line of a footer or marker, whatever its line ends.
        let pattern = regex::RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
        let pattern = pattern.map_err(|error| ErrorCode::InvalidConfig.because(error.to_string()))?;
        Ok(Self { key, from, pattern, sums_matches })
    }

    fn of_count(reader: &Reader) -> Result<Option<Self>> {
        let count = reader.reconcile.as_ref().and_then(|reconcile| reconcile.record_count.as_ref());
        count.map(|count| Self::new("recordCount", count.from, &count.pattern, count.sum)).transpose()
    }

    /// The lines of a file that hold the number, and what to call them. None if the marker holds it.
    fn lines_of<'a>(&self, file: &str, summary: Summary<'a>) -> Option<(&'a str, String)> {
        match self.from {
            CountSource::Header => Some((summary.header, format!("the header of {file}"))),
            CountSource::Footer => Some((summary.footer, format!("the footer of {file}"))),
            CountSource::Marker => None,
        }
    }

    /// The numbers in `text`, which is `place`.
    fn read<T>(&self, text: &str, place: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
        let matches = self.pattern.captures_iter(text).map(|found| parse(found.get(1)?.as_str().trim()));
        let problem = match matches.collect::<Option<Vec<T>>>() {
            None => "finds no number of the right kind in",
            Some(numbers) if numbers.is_empty() => "does not match",
            Some(numbers) if numbers.len() > 1 && !self.sums_matches => "has no `sum`, and matches more than once in",
            Some(numbers) => return Ok(numbers),
        };
        let shown = record_text(format!("{:?}", text[..text.floor_char_boundary(200)].trim()));
        Err(ErrorCode::Reconcile.because(format!("`reconcile.{}.pattern` {problem} {place}: {shown}", self.key)))
    }

    fn read_count(&self, text: &str, place: &str) -> Result<u64> {
        Ok(self.read(text, place, parse_count)?.into_iter().fold(0, u64::saturating_add))
    }
}

/// A count is whole, so the commas in `1,234` can only stand between thousands.
fn parse_count(text: &str) -> Option<u64> {
    let is_grouped = text.split(',').skip(1).all(|group| group.len() == 3);
    text.replace(',', "").parse().ok().filter(|_| is_grouped)
}

struct DeclaredTotal {
    keys: ControlTotal,
    declaration: Declaration,
}

impl DeclaredTotal {
    fn read(&self, text: &str, place: &str, format: &Format) -> Result<Total> {
        let parse = |number: &str| format.read_total(&self.keys.column, number, self.keys.scale.unwrap_or(0));
        let mut sum = Total::default();
        self.declaration.read(text, place, parse)?.into_iter().for_each(|part| sum.add(part));
        Ok(sum)
    }

    fn check(&self, declared: Total, read: Total, place: &str) -> Result<()> {
        if declared.equals(&read) {
            return Ok(());
        }
        Err(ErrorCode::Reconcile.because(format!(
            "{place} declares a total of {} for the column `{}`, but its values add up to {} (`reconcile.totals`)",
            record_text(declared),
            self.keys.column,
            record_text(read)
        )))
    }
}

/// Checks each file of an attempt against its own header and footer, and adds up the totals that the marker states.
pub(super) struct Reconciler {
    count: Option<Declaration>,
    totals: Vec<DeclaredTotal>,
    /// One for each of `totals`, over the files so far.
    sums: Mutex<Vec<Total>>,
    /// The dirty records that `recordFilter` has left out, which no sender counts.
    other_records: AtomicU64,
    /// With what to call its place.
    count_in_markers: Option<(u64, String)>,
    /// With each one's position in `totals`, and what to call its place.
    totals_in_markers: Vec<(usize, Total, String)>,
}

impl Reconciler {
    pub fn new(reader: &Reader) -> Result<Self> {
        let compile = |keys: &ControlTotal| {
            let declaration = Declaration::new("totals", keys.from, &keys.pattern, keys.sum)?;
            Ok::<_, Error>(DeclaredTotal { keys: keys.clone(), declaration })
        };
        let listed = reader.reconcile.iter().flat_map(|reconcile| &reconcile.totals);
        let totals = listed.map(compile).collect::<Result<Vec<_>>>()?;
        let sums = Mutex::new(vec![Total::default(); totals.len()]);
        let count = Declaration::of_count(reader)?;
        Ok(Self {
            count,
            totals,
            sums,
            other_records: AtomicU64::new(0),
            count_in_markers: None,
            totals_in_markers: Vec::new(),
        })
    }

    /// `cutter` has read all of `file`, which has so many `records`.
    pub fn check_file(&self, file: &str, cutter: &dyn Cutter, records: u64) -> Result<()> {
        let summary = cutter.summary();
        let records = records - summary.other_records;
        self.other_records.fetch_add(summary.other_records, Relaxed);
        if let Some(count) = &self.count
            && let Some((text, place)) = count.lines_of(file, summary)
        {
            check_count(count.read_count(text, &place)?, records, &place)?;
        }
        for (position, (total, &read)) in self.totals.iter().zip(summary.totals).enumerate() {
            match total.declaration.lines_of(file, summary) {
                Some((text, place)) => total.check(total.read(text, &place, cutter.format())?, read, &place)?,
                None => self.sums.lock().expect("no holder panics")[position].add(read),
            }
        }
        Ok(())
    }

    /// Reads what the run's marker declares, or the sum of what these files' own markers do.
    pub async fn read_markers(
        &mut self,
        remote: &Remote,
        reader: &Reader,
        format: &Format,
        files: &[SourceFile],
    ) -> Result<()> {
        let count = self.count.as_ref().filter(|count| count.from == CountSource::Marker);
        let totals = || self.totals.iter().enumerate().filter(|(_, total)| total.keys.from == CountSource::Marker);
        if count.is_none() && totals().next().is_none() {
            return Ok(());
        }
        let markers = marker_texts(remote, reader, files).await?;
        if let Some((count, marker)) = count.zip(reader.success_marker.as_ref()) {
            let mut sum = 0u64;
            for (text, place) in &markers {
                sum = sum.saturating_add(count.read_count(text, place)?);
            }
            self.count_in_markers = Some((sum, format!("the marker {}", marker.name())));
        }
        let place = match &markers[..] {
            [(_, place)] => place,
            _ => "the sum of the files' markers",
        };
        for (position, total) in totals() {
            let mut sum = Total::default();
            for (text, place) in &markers {
                sum.add(total.read(text, place, format)?);
            }
            self.totals_in_markers.push((position, sum, place.to_owned()));
        }
        Ok(())
    }

    /// Holds what the markers declare against all the files, which have so many `records`.
    pub fn check_run(&self, records: u64) -> Result<()> {
        let records = records.saturating_sub(self.other_records.load(Relaxed));
        let sums = self.sums.lock().expect("no holder panics");
        for (position, declared, place) in &self.totals_in_markers {
            self.totals[*position].check(*declared, sums[*position], place)?;
        }
        self.count_in_markers.as_ref().map_or(Ok(()), |(declared, place)| check_count(*declared, records, place))
    }
}

fn check_count(declared: u64, read: u64, place: &str) -> Result<()> {
    if declared == read {
        return Ok(());
    }
    Err(ErrorCode::Reconcile
        .because(format!("{place} declares {declared} records, but {read} were read (`reconcile.recordCount`)")))
}

/// The text of the run's marker, or of each file's own, and what to call it.
async fn marker_texts(remote: &Remote, reader: &Reader, files: &[SourceFile]) -> Result<Vec<(String, String)>> {
    let paths: Vec<String> = match &reader.success_marker {
        Some(marker) if marker.per_file.is_some() => {
            files.iter().filter_map(|file| marker.of_file(&file.path)).collect()
        }
        marker => marker.iter().map(|marker| marker.path.clone()).collect(),
    };
    let mut markers = Vec::new();
    for path in paths {
        let vanished = || ErrorCode::FileMissing.because(format!("the marker {path} is no longer there"));
        let bytes = remote.read_small(&path, SMALL_FILE_BYTES).await?.ok_or_else(vanished)?;
        markers.push((reader.encoding.0.decode(&bytes).0.into_owned(), format!("the marker {path}")));
    }
    Ok(markers)
}
