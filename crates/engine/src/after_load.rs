//! Moving or deleting source files once a run is through with them. A failure here is only a warning.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;

use longshore_model::{ErrorCode, FileAction, FileActionKind, Reader, Result, SourceFile, paths};
use longshore_remote::{FileState, Remote};

use crate::attempt::Context;
use crate::crash::crash_point;
use crate::ledger::FileLedger;
use crate::listing::list;

/// The most numbered names that are tried for one file.
const MAX_NAMES: u64 = 10_000;
/// The files that one warning names.
const NAMED_IN_A_WARNING: usize = 3;

/// Refuses a `to` that its dates have led out of `rootPath`.
pub(crate) fn check_destinations(reader: &Reader) -> Result<()> {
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

impl Context {
    /// Carries out `afterLoad` on files whose bytes are in the target. The next run that lists one which stays tries
    /// again.
    pub(crate) async fn after_load(&self, ledger: &FileLedger, files: &[SourceFile], remote: &Remote) -> Result<()> {
        let Some(action) = self.job.reader.after_load.as_ref().filter(|_| !files.is_empty()) else { return Ok(()) };
        let gone = self.take_away(remote, files, action, "afterLoad").await?;
        self.record_removal(ledger, gone).await?;
        crash_point("removal-recorded");
        Ok(())
    }

    pub(crate) async fn set_aside(&self, bad_files: &[SourceFile]) -> Result<()> {
        match &self.job.reader.on_bad_file {
            Some(action) if !bad_files.is_empty() => {
                self.take_away(&self.remote, bad_files, action, "onBadFile").await.map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Returns the files that are gone.
    async fn take_away(
        &self,
        remote: &Remote,
        files: &[SourceFile],
        action: &FileAction,
        key: &str,
    ) -> Result<Vec<SourceFile>> {
        let folder = destination(action, key);
        let (mut gone, mut troubles, mut made_folders) = (Vec::new(), Vec::new(), HashSet::new());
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
        if !troubles.is_empty() {
            let examples = troubles[..troubles.len().min(NAMED_IN_A_WARNING)].join("; ");
            self.warn(format!("`{key}` left {} of {} files in place: {examples}", troubles.len(), files.len())).await?;
        }
        Ok(gone)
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
        let is_there = state == FileState::Unchanged;
        let Some(folder) = folder else {
            for path in is_there.then(|| file.path.clone()).into_iter().chain(self.companions_of(&file.path)) {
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
        for (from, to) in self.companions_of(&file.path).zip(self.companions_of(&moved)) {
            if remote.stat(&from).await?.is_some() {
                remote.rename(&from, &to).await?;
            }
        }
        Ok(())
    }

    fn companions_of(&self, path: &str) -> impl Iterator<Item = String> + use<> {
        let reader = &self.job.reader;
        let checksum = reader.reconcile.as_ref().and_then(|reconcile| reconcile.checksum);
        let marker = reader.success_marker.as_ref().and_then(|marker| marker.of_file(path));
        checksum.map(|checksum| format!("{path}{}", checksum.suffix())).into_iter().chain(marker)
    }

    /// Puts the run's first moved file back if `to` is a link into what the reader lists. FTP has no way to ask where a
    /// link leads, so this looks for the file itself.
    async fn check_out_of_sight(&self, remote: &Remote, file: &SourceFile, moved: &str) -> Result<()> {
        if self.is_move_checked.load(Relaxed) {
            return Ok(());
        }
        let aliases = moved.match_indices('/').map(|(at, _)| paths::join(&file.base, &moved[at..]));
        for alias in aliases.filter(|alias| alias != moved && *alias != file.path).collect::<Vec<_>>() {
            if !remote.stat(&alias).await?.is_some_and(|stat| stat.is_file() && stat.size == file.size) {
                continue;
            }
            let listed = list(remote, &self.job.reader, &self.not_data().await?).await?.files;
            if !listed.iter().any(|listed| listed.path == alias) || !remote.rename_if_free(moved, &file.path).await? {
                continue;
            }
            if remote.stat(&alias).await?.is_none() {
                let message = format!("`to` leads back to where files are read, so it would come again as {alias}");
                return Err(ErrorCode::InvalidConfig.because(message));
            }
            remote.rename(&file.path, moved).await?;
        }
        self.is_move_checked.store(true, Relaxed);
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
