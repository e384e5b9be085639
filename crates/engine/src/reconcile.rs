//! Checks against what a sender declares: record counts and checksums.

use aws_lc_rs::digest;
use longshore_model::{Checksum, CountSource, ErrorCode, Reader, Result, SourceFile, SuccessMarker};
use longshore_remote::Remote;
use md5::{Digest, Md5};
use regex::Regex;

/// The largest marker or checksum file that is read.
const SMALL_FILE_BYTES: usize = 1 << 20;

/// `reconcile.recordCount.pattern`.
pub(crate) struct CountPattern(Regex);

impl CountPattern {
    /// The reader's pattern, if its counts come from `source`.
    pub fn of(reader: &Reader, source: CountSource) -> Result<Option<Self>> {
        let count = reader.reconcile.as_ref().and_then(|reconcile| reconcile.record_count.as_ref());
        let Some(count) = count.filter(|count| count.from == source) else { return Ok(None) };
        // `^` and `$` should work on each line of a footer or marker, whatever its line ends.
        let regex = regex::RegexBuilder::new(&count.pattern).multi_line(true).crlf(true).build();
        regex.map(|regex| Some(Self(regex))).map_err(|error| ErrorCode::InvalidConfig.because(error.to_string()))
    }

    /// The count in `text`, which is `place`.
    pub fn read(&self, text: &str, place: &str) -> Result<u64> {
        let mut matches = self.0.captures_iter(text);
        let problem = match (matches.next(), matches.next()) {
            (Some(only), None) => match only.get(1).and_then(|count| count.as_str().trim().parse().ok()) {
                Some(count) => return Ok(count),
                None => "finds no whole number in",
            },
            (None, _) => "does not match",
            (Some(_), Some(_)) => "matches more than once in",
        };
        let shown = text[..text.floor_char_boundary(200)].trim();
        Err(ErrorCode::Reconcile.because(format!("`reconcile.recordCount.pattern` {problem} {place}: {shown:?}")))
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
    let Some(marker) = reader.success_marker.as_ref().filter(|marker| marker.per_file.is_some()) else {
        return declared_by_marker(remote, reader).await;
    };
    let mut total = 0;
    for path in files.iter().filter_map(|file| marker.of_file(&file.path)) {
        let success_marker = Some(SuccessMarker { path, ..SuccessMarker::default() });
        let Some(count) = declared_by_marker(remote, &Reader { success_marker, ..reader.clone() }).await? else {
            return Ok(None);
        };
        total += count;
    }
    Ok(Some(total))
}

async fn declared_by_marker(remote: &Remote, reader: &Reader) -> Result<Option<u64>> {
    let (Some(pattern), Some(marker)) = (CountPattern::of(reader, CountSource::Marker)?, &reader.success_marker) else {
        return Ok(None);
    };
    let vanished = || ErrorCode::FileMissing.because(format!("the marker {} is no longer there", marker.path));
    let bytes = remote.read_small(&marker.path, SMALL_FILE_BYTES).await?.ok_or_else(vanished)?;
    pattern.read(&reader.encoding.0.decode(&bytes).0, &format!("the marker {}", marker.path)).map(Some)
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
