//! Proposes a reader from the first file that a path matches.

use std::path::Path;

use longshore_formats::{Format, InputFormat, guess_as};
use longshore_model::{Column, ErrorCode, Guess, GuessNote, Reader, ReaderFormat, Result, Sheet, Strings, paths};
use longshore_records::{BlockSize, quote};
use longshore_remote::Remote;

use super::listing::{NotData, list};
use super::sample::Sample;
use super::text_format::impostor;
use super::unpack::UnpackOptions;

const MAX_NAMED_SHEETS: usize = 10;

pub(crate) async fn guess(remote: &Remote, given: &Reader, spool_dir: &Path) -> Result<Guess> {
    let mut reader = Reader {
        data_source: remote.source().name.clone(),
        path: given.path.clone(),
        include: given.include.clone(),
        exclude: given.exclude.clone(),
        entry_filter: given.entry_filter.clone(),
        sheet: given.sheet.clone(),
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
    let mut notes = Vec::new();
    if let ([first, others @ ..], None) = (&sample.sheets[..], &reader.sheet)
        && !others.is_empty()
    {
        let names: Vec<_> = others.iter().take(MAX_NAMED_SHEETS).map(|name| quote(name)).collect();
        let message = format!("only {} is read, but these sheets have cells too: {}", quote(first), names.join(", "));
        notes.push(GuessNote { key: "sheet".to_owned(), message });
        reader.sheet = Some(Sheet::Name(first.clone()));
        sample = Sample::of(options(&reader)?, remote, file).await?;
    }
    let guessed = from_sample(&sample, given)?;
    notes.extend(guessed.notes);
    // A password is never returned.
    let Reader { data_source, path, include, exclude, entry_filter, sheet, .. } = reader;
    let sheet = sheet.filter(|_| guessed.reader.file_format == ReaderFormat::Excel);
    let reader = Reader { data_source, path, include, exclude, entry_filter, sheet, ..guessed.reader };
    Ok(Guess { reader, notes, sheets: sample.sheets, ..guessed })
}

fn from_sample(sample: &Sample, given: &Reader) -> Result<Guess> {
    let refuse = |why: String| ErrorCode::BadFile.because(format!("{}: {why}", sample.name));
    let file_format = match (&sample.table, given.file_format, ReaderFormat::of_name(&sample.name)) {
        (Some((ReaderFormat::Excel, _)), ..) => ReaderFormat::Excel,
        (Some((key, input)), ..) => return own_columns(*key, &**input),
        (None, _, Some(ReaderFormat::Excel)) if sample.head.trim_ascii_start().starts_with(b"<") => {
            return Err(impostor(&sample.name, "an Excel workbook", &sample.head));
        }
        (None, known @ (ReaderFormat::Fixed | ReaderFormat::Json | ReaderFormat::Jsonl), _) => known,
        (None, _, Some(ReaderFormat::Jsonl)) => ReaderFormat::Jsonl,
        (None, ..) => ReaderFormat::Auto,
    };
    if sample.head.is_empty() {
        return Err(refuse("it is empty, so there is nothing to guess from; name another file".to_owned()));
    }
    let known = Reader { file_format, records_at: given.records_at.clone(), ..Reader::default() };
    guess_as(&known, &sample.head, sample.end()).map_err(refuse)
}

/// For a format whose files name their columns and types.
fn own_columns(file_format: ReaderFormat, input: &dyn InputFormat) -> Result<Guess> {
    let reader = Reader { file_format, ..Reader::default() };
    let cutter = input.cutter(&Format::new(&reader, "guess")?, "the sample", BlockSize::default());
    let fields = cutter.format().schema().into_iter().flat_map(|schema| &schema.fields);
    let column = fields.map(|field| Column { name: Some(field.name.clone()), kind: field.kind, ..Column::default() });
    Ok(Guess::new(Reader { column: column.collect(), ..reader }, Vec::new()))
}
