//! Checks against what a sender declares: record counts, control totals and checksums.

use std::sync::{Arc, Mutex};

use aws_lc_rs::digest;
use longshore_model::{Checksum, ControlTotal, CountSource, Error, ErrorCode, Reader, Result, SourceFile, record_text};
use longshore_records::{Cutter, Format, Total};
use longshore_remote::Remote;
use md5::{Digest, Md5};
use regex::Regex;

/// The largest marker or checksum file that is read.
const SMALL_FILE_BYTES: usize = 1 << 20;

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
    fn lines_of<'a>(&self, file: &str, cutter: &'a Cutter) -> Option<(&'a str, String)> {
        match self.from {
            CountSource::Header => Some((cutter.header(), format!("the header of {file}"))),
            CountSource::Footer => Some((cutter.footer(), format!("the footer of {file}"))),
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
pub(crate) struct Reconciler {
    count: Option<Declaration>,
    totals: Vec<DeclaredTotal>,
    /// One for each of `totals`, over the files so far.
    sums: Mutex<Vec<Total>>,
}

impl Reconciler {
    pub fn new(reader: &Reader) -> Result<Arc<Self>> {
        let compile = |keys: &ControlTotal| {
            let declaration = Declaration::new("totals", keys.from, &keys.pattern, keys.sum)?;
            Ok::<_, Error>(DeclaredTotal { keys: keys.clone(), declaration })
        };
        let listed = reader.reconcile.iter().flat_map(|reconcile| &reconcile.totals);
        let totals = listed.map(compile).collect::<Result<Vec<_>>>()?;
        let sums = Mutex::new(vec![Total::default(); totals.len()]);
        Ok(Arc::new(Self { count: Declaration::of_count(reader)?, totals, sums }))
    }

    /// `cutter` has read all of `file`, which has so many `records`.
    pub fn check_file(&self, file: &str, cutter: &Cutter, records: u64) -> Result<()> {
        if let Some(count) = &self.count
            && let Some((text, place)) = count.lines_of(file, cutter)
        {
            check_count(count.read_count(text, &place)?, records, &place)?;
        }
        for (position, (total, &read)) in self.totals.iter().zip(cutter.totals()).enumerate() {
            match total.declaration.lines_of(file, cutter) {
                Some((text, place)) => total.check(total.read(text, &place, cutter.format())?, read, &place)?,
                None => self.sums.lock().expect("no holder panics")[position].add(read),
            }
        }
        Ok(())
    }

    /// Reads the totals that the marker states, and returns the check to make once all the files are read.
    pub async fn marker_check(
        self: Arc<Self>,
        remote: &Remote,
        reader: &Reader,
        format: &Format,
        files: &[SourceFile],
    ) -> Result<impl FnOnce() -> Result<()> + use<>> {
        let is_in_marker = |total: &DeclaredTotal| total.keys.from == CountSource::Marker;
        let markers = match self.totals.iter().any(is_in_marker) {
            true => read_markers(remote, reader, files).await?,
            false => Vec::new(),
        };
        let mut declared = Vec::new();
        for (position, total) in self.totals.iter().enumerate().filter(|(_, total)| is_in_marker(total)) {
            let mut sum = Total::default();
            for (text, place) in &markers {
                sum.add(total.read(text, place, format)?);
            }
            declared.push((position, sum));
        }
        let place = match &markers[..] {
            [(_, place)] => place.clone(),
            _ => "the sum of the files' markers".to_owned(),
        };
        Ok(move || {
            let sums = self.sums.lock().expect("no holder panics");
            declared.into_iter().try_for_each(|(at, declared)| self.totals[at].check(declared, sums[at], &place))
        })
    }
}

pub(crate) fn check_count(declared: u64, read: u64, place: &str) -> Result<()> {
    if declared == read {
        return Ok(());
    }
    Err(ErrorCode::Reconcile
        .because(format!("{place} declares {declared} records, but {read} were read (`reconcile.recordCount`)")))
}

/// What the run's marker declares, or the sum of what these files' own markers do.
pub(crate) async fn declared_by_markers(remote: &Remote, reader: &Reader, files: &[SourceFile]) -> Result<Option<u64>> {
    let Some(count) = Declaration::of_count(reader)?.filter(|count| count.from == CountSource::Marker) else {
        return Ok(None);
    };
    let markers = read_markers(remote, reader, files).await?;
    markers.iter().try_fold(0, |sum, (text, place)| Ok(count.read_count(text, place)?.saturating_add(sum))).map(Some)
}

/// The text of the run's marker, or of each file's own, and what to call it.
async fn read_markers(remote: &Remote, reader: &Reader, files: &[SourceFile]) -> Result<Vec<(String, String)>> {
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

/// A file's checksum as it is read, beside what its sender declares.
pub(crate) struct Verifier {
    hasher: Hasher,
    declared: Vec<String>,
    checksum_path: String,
}

enum Hasher {
    Md5(Md5),
    Sha256(Box<digest::Context>),
}

impl Verifier {
    pub async fn open(remote: &Remote, path: &str, checksum: Checksum) -> Result<Self> {
        let checksum_path = format!("{path}{}", checksum.suffix());
        let refusal =
            |problem| ErrorCode::Reconcile.because(format!("{checksum_path} {problem} (`reconcile.checksum`)"));
        let bytes = remote.read_small(&checksum_path, SMALL_FILE_BYTES).await?.ok_or_else(|| refusal("is missing"))?;
        let (hasher, digits) = match checksum {
            Checksum::Md5 => (Hasher::Md5(Md5::new()), 32),
            Checksum::Sha256 => (Hasher::Sha256(Box::new(digest::Context::new(&digest::SHA256))), 64),
        };
        // Tools put the sum before the name, after it or on a line of its own.
        let text = encoding_rs::UTF_8.decode(&bytes).0.to_lowercase();
        let words = text.split(|character: char| !character.is_ascii_hexdigit());
        let declared: Vec<String> = words.filter(|word| word.len() == digits).map(str::to_owned).collect();
        if declared.is_empty() {
            return Err(refusal("holds no checksum of the right length"));
        }
        Ok(Self { hasher, declared, checksum_path })
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.hasher {
            Hasher::Md5(hasher) => hasher.update(bytes),
            Hasher::Sha256(hasher) => hasher.update(bytes),
        }
    }

    pub fn check(self, path: &str) -> Result<()> {
        let actual = match self.hasher {
            Hasher::Md5(hasher) => hex::encode(hasher.finalize()),
            Hasher::Sha256(hasher) => hex::encode(hasher.finish()),
        };
        if self.declared.contains(&actual) {
            return Ok(());
        }
        let (declared, place) = (&self.declared[0], self.checksum_path);
        Err(ErrorCode::Reconcile
            .because(format!("{path} has the checksum {actual}, but {place} says {declared} (`reconcile.checksum`)")))
    }
}
