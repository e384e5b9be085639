//! Several job files as one whole, so that a data source or a calendar stands in only one of them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longshore_model::{Calendar, DataSource, Job, ObjectKind, Violation};
use serde_json::Value;

use super::{Document, Feed, Invalid, Loaded, Parameters, Purpose};

/// Files may repeat an object, if they agree on it.
pub struct FileSet {
    files: Vec<Loaded>,
    /// For each kind, each object's file and its position there.
    places: [Vec<(usize, usize)>; 3],
}

impl FileSet {
    /// A folder stands for the YAML and JSON files in and below it, except hidden ones and JSON Schemas.
    pub fn read(paths: &[PathBuf], parameters: &Parameters, purpose: Purpose) -> Result<Self, Invalid> {
        let mut files = Vec::new();
        let mut faults = Vec::new();
        for path in paths {
            for file in job_files_at(path)? {
                match Loaded::read(&file, parameters, purpose) {
                    Ok(loaded) => files.push(loaded),
                    Err(Invalid(found)) => faults.extend(found),
                }
            }
        }
        if !faults.is_empty() {
            return Err(Invalid(faults));
        }
        let [calendars, sources, jobs] = ObjectKind::ALL.map(|kind| places_of(kind, &files));
        Ok(Self { places: [calendars?, sources?, jobs?], files })
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.files.iter().map(|file| &file.document)
    }

    pub fn warnings(&self) -> Vec<String> {
        self.documents().flat_map(Document::warnings).collect()
    }

    fn objects(&self, kind: ObjectKind) -> impl Iterator<Item = (&Loaded, usize)> {
        self.places[kind as usize].iter().map(|&(file, index)| (&self.files[file], index))
    }

    /// As the files have them, because a secret left out and one set to `null` mean different things.
    pub fn bodies(&self, kind: ObjectKind) -> Vec<&Value> {
        self.objects(kind).map(|(loaded, index)| &loaded.document.value[kind.key()][index]).collect()
    }

    pub fn sources(&self) -> impl Iterator<Item = &DataSource> {
        self.objects(ObjectKind::DataSource).map(|(loaded, index)| &loaded.file.data_sources[index])
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.objects(ObjectKind::Job).map(|(loaded, index)| &loaded.file.jobs[index])
    }

    fn source(&self, name: &str) -> Option<&DataSource> {
        self.sources().find(|source| source.name == name)
    }

    fn calendar(&self, name: &str) -> Option<&Calendar> {
        let mut calendars = self.objects(ObjectKind::Calendar).map(|(loaded, index)| &loaded.file.calendars[index]);
        calendars.find(|calendar| calendar.name == name)
    }

    /// With its file and line. The violation points into the lists of all the files together.
    pub fn describe(&self, violation: Violation) -> String {
        let locate = || {
            let mut segments = violation.pointer.splitn(4, '/').skip(1);
            let key = segments.next()?;
            let kind = ObjectKind::ALL.into_iter().find(|kind| kind.key() == key)?;
            let (loaded, index) = self.objects(kind).nth(segments.next()?.parse().ok()?)?;
            let rest = segments.next().map(|rest| format!("/{rest}")).unwrap_or_default();
            Some(loaded.document.describe(Violation::new(format!("/{key}/{index}{rest}"), &violation.detail)))
        };
        match &self.files[..] {
            [only] => locate().unwrap_or_else(|| only.document.describe(violation)),
            _ => locate().unwrap_or_else(|| violation.to_string()),
        }
    }

    pub fn invalid(&self, violations: impl IntoIterator<Item = Violation>) -> Invalid {
        Invalid(violations.into_iter().map(|violation| self.describe(violation)).collect())
    }

    /// Where the job names a data source or a calendar that the files lack or that doesn't fit, and which secrets
    /// it lacks.
    pub fn reference_violations(&self, job: &Job) -> Vec<Violation> {
        let mut violations = job.source_violations(|name| Some(self.source(name)?.kind));
        violations.extend(job.secret_violations());
        let unknown = job.calendar_names().filter(|(_, name)| self.calendar(name).is_none());
        violations.extend(
            unknown.map(|(pointer, name)| Violation::new(pointer, format!("there is no calendar called `{name}`"))),
        );
        violations
    }

    /// The job with its time zone and its calendar.
    pub fn complete(&self, job: &Job) -> Job {
        let calendar = job.schedule.calendar().and_then(|name| self.calendar(name)).cloned().map(Arc::new);
        let timezone = job.timezone.or_else(|| Some(longshore_runner::machine_timezone()));
        Job { calendar, timezone, ..job.clone() }
    }

    /// The job of that name, or else the only one.
    pub fn feed(&self, name: Option<&str>) -> Result<Feed, Invalid> {
        let jobs: Vec<&Job> = self.jobs().collect();
        let names: Vec<&str> = jobs.iter().map(|job| job.name.as_str()).collect();
        let index =
            choose(&names, name, "job", "--job").map_err(|detail| self.invalid([Violation::new("/jobs", detail)]))?;
        let mut job = self.complete(jobs[index]);
        // A former name that another job has taken is that job's in the ledger too.
        job.renamed_from.take_if(|former| names.contains(&former.as_str()));
        let mut violations = self.reference_violations(&job);
        // Only a daemon watches for deliveries.
        violations.retain(|violation| !violation.pointer.starts_with("/expect"));
        match (self.source(&job.reader.data_source), self.source(job.writer.data_source())) {
            (Some(source), Some(target)) if violations.is_empty() => {
                Ok(Feed { source: source.clone(), target: target.clone(), job })
            }
            _ => Err(self.invalid(violations.into_iter().map(|violation| violation.under(&format!("/jobs/{index}"))))),
        }
    }

    /// The data source of that name, or else the only one that holds files.
    pub fn file_source(&self, name: Option<&str>) -> Result<&DataSource, Invalid> {
        let sources: Vec<_> = self.sources().filter(|source| source.kind.holds_files()).collect();
        let names: Vec<&str> = sources.iter().map(|source| source.name.as_str()).collect();
        let chosen = choose(&names, name, "source of files", "--source");
        chosen.map(|index| sources[index]).map_err(|detail| self.invalid([Violation::new("/dataSources", detail)]))
    }
}

fn places_of(kind: ObjectKind, files: &[Loaded]) -> Result<Vec<(usize, usize)>, Invalid> {
    let mut places = Vec::new();
    let mut bodies = HashMap::new();
    for (file, Loaded { document, .. }) in files.iter().enumerate() {
        for (index, body) in document.value[kind.key()].as_array().into_iter().flatten().enumerate() {
            let name = body["name"].as_str().unwrap_or_default();
            match bodies.insert(name, body) {
                None => places.push((file, index)),
                Some(earlier) if earlier == body => {}
                Some(_) => {
                    let detail = format!("an earlier file has another {} called `{name}`", kind.noun());
                    return Err(document.invalid([Violation::new(format!("/{}/{index}", kind.key()), detail)]));
                }
            }
        }
    }
    Ok(places)
}

/// In order of path. An empty folder is refused: with `--prune`, it would delete everything.
fn job_files_at(path: &Path) -> Result<Vec<PathBuf>, Invalid> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|error| Invalid(vec![format!("{} can't be read: {error}", path.display())]))?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_job_file =
            [".yaml", ".yml", ".json"].iter().any(|end| name.ends_with(end)) && !name.ends_with(".schema.json");
        if is_job_file && entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    match files.is_empty() {
        true => Err(Invalid(vec![format!("{} has no .yaml, .yml or .json file", path.display())])),
        false => Ok(files),
    }
}

fn choose(names: &[&str], wanted: Option<&str>, noun: &str, flag: &str) -> Result<usize, String> {
    let listed = names.join("`, `");
    match (names, wanted) {
        ([], _) => Err(format!("has no {noun}")),
        ([_], None) => Ok(0),
        (_, None) => Err(format!("has more than one {noun}; choose with `{flag}` among `{listed}`")),
        (_, Some(wanted)) => {
            let position = names.iter().position(|&name| name == wanted);
            position.ok_or_else(|| format!("has no {noun} called `{wanted}`, only `{listed}`"))
        }
    }
}
