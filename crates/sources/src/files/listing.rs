//! Listing a reader's files, without those that are the job's own.

use longshore_engine::Listing;
use longshore_model::{OnlyNew, Reader, Result, SuccessMarker, limits, on_any_date, paths};
use longshore_remote::{Found, Remote, Search, find};
use regex::Regex;

use super::Output;
use super::notices::is_system_file;

/// Paths that folders and patterns never pick up. They hold for every date, since yesterday's marker, output and
/// archive folder are no more data than today's.
#[derive(Default)]
pub(super) struct NotData {
    files: Vec<Regex>,
    folders: Vec<Regex>,
    checksum_suffix: Option<&'static str>,
}

impl NotData {
    /// `reader` has its dates not yet filled in.
    pub fn of(reader: &Reader) -> Self {
        let moves =
            [&reader.after_load, &reader.on_bad_file].into_iter().filter_map(|action| action.as_ref()?.to.as_ref());
        Self {
            files: reader.success_marker.iter().filter_map(marker_shape).collect(),
            folders: moves.filter_map(|folder| shape_of(folder, None)).collect(),
            checksum_suffix: reader.reconcile.as_ref().and_then(|reconcile| reconcile.checksum).map(|sum| sum.suffix()),
        }
    }

    /// Adds the job's output file or folder and its marker, if they are on the server that `source` reads.
    pub async fn add_output(
        &mut self,
        Output { writer, remote }: &Output,
        source: &Remote,
        is_copy: bool,
    ) -> Result<()> {
        let source_root = source.place("/").await?;
        let target_root = remote.place("/").await?;
        let marker = writer.success_marker.as_ref().map(|marker| (&marker.path, None));
        for (path, ending) in [(&writer.path, Some(writer.name_ending()))].into_iter().chain(marker) {
            let place = paths::join(&target_root, &paths::normalize(path).unwrap_or_default());
            let path = paths::below(&source_root, &place);
            if is_copy && ending.is_some() {
                self.folders.extend(path.and_then(|path| shape_of(path, None)));
            } else {
                self.files.extend(path.and_then(|path| shape_of(path, ending)));
            }
        }
        Ok(())
    }

    fn covers(&self, path: &str, is_folder: bool) -> bool {
        let shapes = if is_folder { &self.folders } else { &self.files };
        let is_checksum = !is_folder && self.checksum_suffix.is_some_and(|suffix| path.ends_with(suffix));
        is_checksum || !is_folder && is_system_file(path) || shapes.iter().any(|shape| shape.is_match(path))
    }
}

fn marker_shape(marker: &SuccessMarker) -> Option<Regex> {
    let Some(name) = &marker.per_file else { return shape_of(&marker.path, None) };
    let around = name.split(SuccessMarker::FILE).flat_map(|part| part.split(SuccessMarker::STEM));
    Regex::new(&format!("/{}$", around.map(on_any_date).collect::<Vec<_>>().join("[^/]+"))).ok()
}

/// Matches `path` on any date, with or without a number before its `ending`.
fn shape_of(path: &str, ending: Option<&str>) -> Option<Regex> {
    let path = paths::normalize(path)?;
    let (number, ending) = ending.map_or(("", ""), |ending| ("(?:__[0-9]+)?", ending));
    Regex::new(&format!("^{}{number}{}$", on_any_date(path.strip_suffix(ending)?), on_any_date(ending))).ok()
}

pub(super) async fn list(remote: &Remote, reader: &Reader, not_data: &NotData) -> Result<Listing> {
    let exact_times = reader.only_new != OnlyNew::No || reader.stable_for.is_some() || reader.after_load.is_some();
    let ignore = |path: &str, is_folder: bool| not_data.covers(path, is_folder);
    let max_files = if reader.only_new == OnlyNew::No { limits::FILES_PER_RUN } else { limits::LISTED_FILES };
    let search = Search { ignore: &ignore, exact_times, max_files, ..Search::of(reader) };
    let Found { files, missing, notes } = find(remote, &search).await?;
    Ok(Listing { files, missing, notes })
}
