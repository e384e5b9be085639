//! From a reader's paths to its list of files.
//!
//! Patterns are never sent to a server, since each expands them in its own way. Folders are listed a level at a time,
//! and only those that could hold a match.

use std::collections::{BTreeMap, BTreeSet};

use longshore_model::limits::{FILES_PER_RUN, FOLDER_DEPTH};
use longshore_model::paths::{file_name, join, parent};
use longshore_model::{ErrorCode, Precision, Reader, Result, SourceFile};

use crate::names::rooted;
use crate::{Entry, Kind, Remote, Stat, Wildcard};

/// The endings of files that a sender has not finished.
const UNFINISHED: [&str; 3] = [".tmp", ".part", ".filepart"];
/// Folders whose listings are held at once.
const FOLDERS_AT_ONCE: usize = 32;

/// What to look for. Dates are already filled in.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub paths: &'a [String],
    pub recursive: bool,
    /// Empty: every name.
    pub include: &'a [String],
    pub exclude: &'a [String],
    /// Given the path of each file and folder that a listing shows, and whether it is a folder: true leaves it out.
    /// A path that is named outright is not asked about.
    pub ignore: &'a (dyn Fn(&str, bool) -> bool + Sync),
    /// Where a listing gives only minutes or days, spend a round trip on each file for its time to the second.
    pub exact_times: bool,
    pub max_files: usize,
}

#[derive(Debug, Default)]
pub struct Found {
    /// Each once, in byte order of path.
    pub files: Vec<SourceFile>,
    /// Paths without wildcards that lead to nothing.
    pub missing: Vec<String>,
    /// What was passed over and why, for the run's warnings.
    pub notes: Vec<String>,
}

impl<'a> Search<'a> {
    /// Recursive, with no filters.
    pub fn new(paths: &'a [String]) -> Self {
        Self {
            paths,
            recursive: true,
            include: &[],
            exclude: &[],
            ignore: &|_, _| false,
            exact_times: false,
            max_files: FILES_PER_RUN,
        }
    }

    /// The paths and filters that a reader gives.
    pub fn of(reader: &'a Reader) -> Self {
        Self {
            recursive: reader.recursive,
            include: reader.include.as_deref().unwrap_or_default(),
            exclude: reader.exclude.as_deref().unwrap_or_default(),
            ..Self::new(&reader.path)
        }
    }
}

/// A file's `base` is the folder that was named, or the last folder before a pattern's first wildcard.
pub async fn find(remote: &Remote, search: &Search<'_>) -> Result<Found> {
    let compile = |patterns: &[String]| patterns.iter().map(|pattern| Wildcard::new(pattern)).collect();
    let mut finder = Finder {
        remote,
        search,
        include: compile(search.include),
        exclude: compile(search.exclude),
        files: BTreeMap::new(),
        notes: BTreeSet::new(),
        lists_sizes: false,
    };
    let paths = search.paths.iter().map(|path| rooted(path)).collect::<Result<Vec<_>>>()?;
    let mut missing = Vec::new();
    for path in paths {
        if let Some(wildcard) = path.find(['*', '?']) {
            let base = parent(&path[..wildcard]);
            finder.walk(base, remote.follow(base).await?.and_then(|stat| stat.identity), Some(&path)).await?;
            continue;
        }
        match remote.stat(&path).await? {
            Some(stat) if stat.is_folder() => finder.walk(&path, stat.identity, None).await?,
            Some(stat) if finder.passes_filters(file_name(&path)) => finder.take(&path, stat, parent(&path))?,
            Some(_) => {}
            None => {
                remote.check_access(&path).await?;
                missing.push(path);
            }
        }
    }
    let mut files: Vec<_> = finder.files.into_values().collect();
    if !finder.lists_sizes {
        finder.notes.extend(remote.fill_in_sizes(&mut files).await?);
    }
    for file in files.iter_mut().filter(|_| search.exact_times) {
        if file.modified.is_none_or(|time| time.precision != Precision::Exact) {
            file.modified = remote.exact_time(&file.path).await?.or(file.modified);
        }
    }
    Ok(Found { files, missing, notes: finder.notes.into_iter().collect() })
}

struct Finder<'a> {
    remote: &'a Remote,
    search: &'a Search<'a>,
    include: Vec<Wildcard>,
    exclude: Vec<Wildcard>,
    files: BTreeMap<String, SourceFile>,
    notes: BTreeSet<String>,
    /// Whether any file was listed with a size other than 0.
    lists_sizes: bool,
}

struct Folder {
    path: String,
    /// Named or matched itself, so that all its files count.
    whole: bool,
    /// The identities of the folders that led here, ending with its own.
    lineage: Vec<Option<u64>>,
}

impl Folder {
    /// Finds the links back to a folder above, on a server that lists them as folders.
    fn unmask_loops(&self, entries: &mut [Entry]) {
        let own = self.lineage.last().copied().flatten();
        // A server that gives everything one identity tells nothing.
        if entries.iter().all(|entry| entry.stat.identity == own) {
            return;
        }
        for Entry { stat, .. } in entries {
            if stat.is_folder() && stat.identity.is_some() && self.lineage.contains(&stat.identity) {
                stat.kind = Kind::Link;
            }
        }
    }
}

/// One path of the search, and what its walk has yet to look at.
struct Walk<'a> {
    base: &'a str,
    pattern: Option<(&'a str, Wildcard)>,
    deeper: Vec<Folder>,
    /// Each link, and whether a file there would be read.
    links: Vec<(String, bool)>,
}

impl Finder<'_> {
    async fn walk(&mut self, base: &str, identity: Option<u64>, pattern: Option<&str>) -> Result<()> {
        let remote = self.remote;
        let mut walk = Walk {
            base,
            pattern: pattern.map(|text| (text, Wildcard::new(text))),
            deeper: vec![Folder { path: base.to_owned(), whole: pattern.is_none(), lineage: vec![identity] }],
            links: Vec::new(),
        };
        for _ in 0..=FOLDER_DEPTH {
            for folders in std::mem::take(&mut walk.deeper).chunks(FOLDERS_AT_ONCE) {
                let listings = remote.each(folders.iter().map(|folder| remote.list_if_there(&folder.path)).collect());
                for (folder, mut entries) in folders.iter().zip(listings.await?) {
                    folder.unmask_loops(&mut entries);
                    entries.into_iter().try_for_each(|entry| self.consider(&mut walk, folder, entry))?;
                }
            }
        }
        if let Some(Folder { path, .. }) = walk.deeper.first() {
            return Err(ErrorCode::InvalidConfig.because(format!(
                "{path} is more than {FOLDER_DEPTH} folders below {base}, which is the limit; \
                 narrow `reader.path` or set `reader.recursive` to false"
            )));
        }
        let targets = remote.each(walk.links.iter().map(|(link, _)| remote.follow(link)).collect()).await?;
        for ((link, wanted), target) in walk.links.iter().zip(targets) {
            match target {
                Some(stat) if stat.is_folder() => self.note(link, "it is a link to a folder"),
                Some(stat) if *wanted => self.take(link, stat, base)?,
                None if *wanted => self.note(link, "it is a link that leads to nothing within reach"),
                _ => {}
            }
        }
        Ok(())
    }

    fn consider(&mut self, walk: &mut Walk<'_>, folder: &Folder, entry: Entry) -> Result<()> {
        let Entry { name, garbled, stat } = entry;
        self.lists_sizes |= stat.is_file() && stat.size > 0;
        let path = join(&folder.path, &name);
        let pattern = walk.pattern.as_ref();
        let hidden = name.starts_with('.') || UNFINISHED.iter().any(|ending| name.ends_with(ending));
        let spelled_out = || stat.is_folder() && pattern.is_some_and(|(text, _)| text.split('/').any(|it| it == name));
        if (hidden && !spelled_out()) || (self.search.ignore)(&path, stat.is_folder()) {
            return Ok(());
        }
        let matched = pattern.is_some_and(|(_, pattern)| pattern.matches(&path));
        let as_file = (folder.whole || matched) && self.passes_filters(&name);
        let whole = matched || (folder.whole && self.search.recursive);
        let as_folder = || whole || pattern.is_some_and(|(_, pattern)| pattern.may_match_under(&path));
        let wanted = match stat.kind {
            Kind::Folder => as_folder(),
            Kind::Link => as_file || as_folder(),
            Kind::File | Kind::Special | Kind::Unknown => as_file,
        };
        if garbled {
            let reason = "its name is not valid in the data source's `fileNameEncoding` (UTF-8 unless it is set)";
            if wanted {
                return Err(ErrorCode::InvalidConfig.because(format!("{path} can't be read: {reason}")));
            }
            self.note(&path, reason);
        } else if wanted {
            match stat.kind {
                Kind::Folder => {
                    let lineage = [folder.lineage.as_slice(), &[stat.identity]].concat();
                    walk.deeper.push(Folder { path, whole, lineage });
                }
                Kind::Link => walk.links.push((path, as_file)),
                Kind::File | Kind::Special | Kind::Unknown => self.take(&path, stat, walk.base)?,
            }
        }
        Ok(())
    }

    fn passes_filters(&self, name: &str) -> bool {
        let any = |patterns: &[Wildcard]| patterns.iter().any(|pattern| pattern.matches(name));
        (self.include.is_empty() || any(&self.include)) && !any(&self.exclude)
    }

    fn take(&mut self, path: &str, stat: Stat, base: &str) -> Result<()> {
        if !stat.is_file() {
            self.note(path, "it is not a regular file");
            return Ok(());
        }
        let file = || SourceFile { path: path.into(), size: stat.size, modified: stat.modified, base: base.into() };
        self.files.entry(path.to_owned()).or_insert_with(file);
        let max_files = self.search.max_files;
        if self.files.len() > max_files {
            return Err(ErrorCode::InvalidConfig.because(format!(
                "more than {max_files} files match under {base}, which is the limit for one run; \
                 narrow `reader.path` or `reader.include`"
            )));
        }
        Ok(())
    }

    fn note(&mut self, path: &str, reason: &str) {
        self.notes.insert(format!("{path} was passed over: {reason}"));
    }
}
