//! Proposes a reader from the first file that a path matches.

use std::path::Path;

use longshore_model::{ErrorCode, Guess, Reader, Result, Strings, paths};
use longshore_remote::Remote;

use super::listing::{NotData, list};
use super::sample::Sample;
use super::unpack::UnpackOptions;

pub(crate) async fn guess(remote: &Remote, given: &Reader, spool_dir: &Path) -> Result<Guess> {
    let mut reader = Reader {
        data_source: remote.source().name.clone(),
        path: given.path.clone(),
        include: given.include.clone(),
        exclude: given.exclude.clone(),
        entry_filter: given.entry_filter.clone(),
        archive_password: given.archive_password.clone(),
        pgp: given.pgp.clone(),
        ..Reader::default()
    };
    let listing = list(remote, &reader, &NotData::default()).await?;
    let file = listing.files.iter().find(|file| file.size > 0).or(listing.files.first());
    let file = file.ok_or_else(|| listing.lack(&reader))?;
    let options = |reader: &Reader| UnpackOptions::new(reader, spool_dir).map(UnpackOptions::with_no_match_allowed);
    let mut sample = Sample::of(options(&reader)?, remote, file).await?;
    if let Some(entry) = &sample.only_unmatched {
        let (_, extension) = paths::split_extension(paths::file_name(entry));
        reader.entry_filter = Strings(vec![format!("*{extension}")]);
        sample = Sample::of(options(&reader)?, remote, file).await?;
    }
    let refuse = |why: String| ErrorCode::BadFile.because(format!("{}: {why}", sample.name));
    if sample.head.is_empty() {
        return Err(refuse("it is empty, so there is nothing to guess from; name another file".to_owned()));
    }
    let guessed = longshore_formats::guess(&sample.head, sample.end()).map_err(refuse)?;
    // A password is never returned.
    let Reader { data_source, path, include, exclude, entry_filter, .. } = reader;
    Ok(Guess { reader: Reader { data_source, path, include, exclude, entry_filter, ..guessed.reader }, ..guessed })
}
