//! Moving or deleting source files once a run is through with them. A failure here is only a warning.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;

use longshore_engine::{Disposal, Removed, Source, crash_point};
use longshore_model::{ErrorCode, FileAction, FileActionKind, Reader, Result, SourceFile, paths};
use longshore_remote::{FileState, Remote};

use super::FileSource;

/// The most numbered names that are tried for one file.
const MAX_NAMES: u64 = 10_000;
/// The files that one warning names.
const NAMED_IN_A_WARNING: usize = 3;

/// Refuses a `to` that its dates have led out of `rootPath`.
pub(super) fn check_destinations(reader: &Reader) -> Result<()> {
    let actions = [("afterLoad", &reader.after_load), ("onBadFile", &reader.on_bad_file)];
    actions.into_iter().try_for_each(|(key, action)| action.iter().try_for_each(|it| destination(it, key).map(drop)))
}

/// The folder that an action moves files to, or None if it deletes them.
fn destination(action: &FileAction, key: &str) -> Result<Option<String>> {
    if action.action == FileActionKind::Delete {
        return Ok(None);
    }
    let leaves_root = || {
        let to = action.to.as_deref().unwrap_or_default();
        ErrorCode::InvalidConfig.because(format!("`reader.{key}.to`, {to}, leaves the data source's `rootPath`"))
    };
    action.to.as_deref().and_then(paths::normalize).map(Some).ok_or_else(leaves_root)
}

/// Carries out `afterLoad` or `onBadFile`.
pub(super) struct Remover<'a> {
    source: &'a FileSource,
    action: &'a FileAction,
    key: &'static str,
}

impl<'a> Remover<'a> {
    /// None if the reader lacks that key.
    pub fn new(source: &'a FileSource, key: Disposal) -> Option<Self> {
        let (key, action) = match key {
            Disposal::AfterLoad => ("afterLoad", &source.reader().after_load),
            Disposal::OnBadFile => ("onBadFile", &source.reader().on_bad_file),
        };
        Some(Self { source, action: action.as_ref()?, key })
    }

    pub async fn take_away(&self, files: &[SourceFile]) -> Removed {
        let remote = &self.source.remote;
        // A kept file is moved among the kept ones, whether or not the server lets the folder be made.
        let remote = &if remote.keeps_downloads() { remote.as_drop_box() } else { remote.clone() };
        let folder = destination(self.action, self.key);
        let mut gone = Vec::new();
        let mut troubles = Vec::new();
        let mut made_folders = HashSet::new();
        let (states, mut hopeless) = match remote.states(files).await {
            Ok(states) => (states, None),
            Err(error) => (vec![FileState::Unchanged; files.len()], Some(error)),
        };
        for (file, state) in files.iter().zip(states) {
            let taken = match (state, hopeless.as_ref().map_or(folder.as_ref(), Err)) {
                (FileState::Changed, _) => {
                    troubles.push(format!("{} has changed since it was listed", file.path));
                    continue;
                }
                (_, Err(error)) => Err(error.clone()),
                (state, Ok(folder)) => self.take_one(remote, file, state, folder.as_deref(), &mut made_folders).await,
            };
            match taken {
                Ok(()) => gone.push(file.clone()),
                Err(error) => {
                    troubles.push(format!("{}: {}", file.path, error.message));
                    use ErrorCode::{Authentication, Connection, InvalidConfig, Timeout};
                    let is_of_all = matches!(error.code, Connection | Timeout | Authentication | InvalidConfig);
                    hopeless = hopeless.or(is_of_all.then_some(error));
                }
            }
            crash_point("file-taken-away");
        }
        let warning = (!troubles.is_empty()).then(|| {
            let examples = troubles[..troubles.len().min(NAMED_IN_A_WARNING)].join("; ");
            format!("`{}` left {} of {} files in place: {examples}", self.key, troubles.len(), files.len())
        });
        Removed { gone, warning }
    }

    /// A file's checksum and its own marker go where it goes. They go even if it is missing, as after a crash here:
    /// left behind, they would vouch for the next file of that name.
    async fn take_one(
        &self,
        remote: &Remote,
        file: &SourceFile,
        state: FileState,
        folder: Option<&str>,
        made_folders: &mut HashSet<String>,
    ) -> Result<()> {
        // A loaded file has left a `readOnce` server, so whatever has its name there is a newer delivery.
        let is_there = state == FileState::Unchanged && !(remote.keeps_downloads() && self.key == "afterLoad");
        let Some(folder) = folder else {
            for path in is_there.then(|| file.path.clone()).into_iter().chain(self.source.companions_of(&file.path)) {
                remote.remove(&path).await?;
            }
            return Ok(());
        };
        let mut moved =
            paths::join(folder, paths::below(&file.base, &file.path).unwrap_or(paths::file_name(&file.path)));
        if moved == file.path {
            return Err(ErrorCode::InvalidConfig.because("`to` names the folder that it is already in"));
        }
        if is_there {
            if !made_folders.contains(paths::parent(&moved)) {
                remote.make_folders(paths::parent(&moved)).await?;
                made_folders.insert(paths::parent(&moved).to_owned());
            }
            moved = move_to_free_name(remote, &file.path, &moved).await?;
            self.check_out_of_sight(remote, file, &moved).await?;
            tracing::debug!("moved {} to {moved}", file.path);
        }
        for (from, to) in self.source.companions_of(&file.path).zip(self.source.companions_of(&moved)) {
            if remote.stat(&from).await?.is_some() {
                remote.rename(&from, &to).await?;
            }
        }
        Ok(())
    }

    /// Puts the run's first moved file back if `to` is a link into what the reader lists. FTP has no way to ask where a
    /// link leads, so this looks for the file itself.
    async fn check_out_of_sight(&self, remote: &Remote, file: &SourceFile, moved: &str) -> Result<()> {
        if self.source.is_move_checked.load(Relaxed) {
            return Ok(());
        }
        let aliases = moved.match_indices('/').map(|(at, _)| paths::join(&file.base, &moved[at..]));
        for alias in aliases.filter(|alias| alias != moved && *alias != file.path).collect::<Vec<_>>() {
            if !remote.stat(&alias).await?.is_some_and(|stat| stat.is_file() && stat.size == file.size) {
                continue;
            }
            let listed = self.source.list().await?.files;
            if !listed.iter().any(|listed| listed.path == alias) || !remote.rename_if_free(moved, &file.path).await? {
                continue;
            }
            if remote.stat(&alias).await?.is_none() {
                let message = format!("`to` leads back to where files are read, so it would come again as {alias}");
                return Err(ErrorCode::InvalidConfig.because(message));
            }
            remote.rename(&file.path, moved).await?;
        }
        self.source.is_move_checked.store(true, Relaxed);
        Ok(())
    }
}

async fn move_to_free_name(remote: &Remote, from: &str, wanted: &str) -> Result<String> {
    for number in 1..=MAX_NAMES {
        let name = if number == 1 { wanted.to_owned() } else { paths::numbered(wanted, number) };
        if remote.rename_if_free(from, &name).await? {
            return Ok(name);
        }
    }
    Err(ErrorCode::TargetConflict
        .because(format!("{wanted} and {MAX_NAMES} numbered names are taken; put a date in `to`")))
}
