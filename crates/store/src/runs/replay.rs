//! Replays of dirty records.
//!
//! A replay claims its records under the job's lock, and holds them until it has ended with no commit in doubt. The
//! transaction that stores its commit marks those that landed. So no record is ever in two loads that could both land.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use longshore_model::{
    AuditAction, Change, DirtyRecord, Job, LedgerEntry, MendedRecord, ReplayFile, ReplayRecord, Run, RunDates,
    RunState, Trigger,
};

use super::control::lock_job_of_run;
use super::create::{NewRun, insert_runs, remember, remembered};
use crate::jobs::lock_job;
use crate::sql::{Db, digest_of, json, path_key, sql, values};
use crate::{Audited, Error, Idempotency, Result, Store};

/// A dirty record of the run that is replayed.
struct Stored {
    number: i64,
    record: DirtyRecord,
    /// The replay that has landed it or still may.
    taken_by: Option<String>,
}

impl Store {
    /// Queues a replay of the `given` dirty records of a run, or else of all that have not been replayed.
    pub async fn replay_run(&self, id: &str, given: Option<&[MendedRecord]>, key: Option<&str>) -> Result<Run> {
        let origin = self.run(id).await?;
        let once = key.map(|key| Idempotency {
            key: key.to_owned(),
            request: format!("replay {id} {}", digest_of(&json(&given))),
        });
        let mut tx = self.write().await?;
        if !lock_job_of_run(&mut tx, &origin.job, origin.created_at).await? {
            return Err(Error::Conflict(format!("the run's job `{}` has been deleted", origin.job)));
        }
        if let Some(run) = remembered(&mut tx, &origin.job, once.as_ref()).await?.and_then(|mut runs| runs.pop()) {
            return Ok(run);
        }
        let job: Job = lock_job(&mut tx, &origin.job).await?.json("spec")?;
        refuse_unfit(&origin, &job)?;
        let stored = stored_records(&mut tx, id).await?;
        let chosen = match given {
            Some(given) => choose(stored, given)?,
            None => all_that_are_left(stored)?,
        };
        let files = by_file(&mut tx, id, chosen).await?;
        refuse_stale(&mut tx, &origin, &job, &files).await?;

        let now = self.now();
        let mut new = NewRun::new(&job, Trigger::Replay, origin.dates(), now);
        new.machine.run.replay_of = Some(origin.id.clone());
        insert_runs(&mut tx, std::iter::once(&new)).await?;
        let run = new.machine.run;
        sql("INSERT INTO replays (run_id, files) VALUES ($1, $2)")
            .bind(&run.id)
            .bind(json(&files))
            .execute(&mut tx)
            .await?;
        let numbers: Vec<_> =
            files.iter().flat_map(|file| &file.records).map(|record| values![record.number]).collect();
        let asked = Change::asked(serde_json::json!({"records": numbers.len(), "replay": run.id}));
        let claim = sql("UPDATE dirty_records SET claimed_by = $2 WHERE run_id = $1 AND number IN (VALUES ..)");
        claim.bind(id).bind(&run.id).in_batches(numbers, &mut tx).await?;
        remember(&mut tx, &job.name, once.as_ref(), std::slice::from_ref(&run), now).await?;
        self.audit(&mut tx, AuditAction::Replay, Audited::Run(&origin), asked).await?;
        self.commit_and_wake(tx).await?;
        Ok(run)
    }

    /// What a replay loads.
    pub async fn replay_files(&self, id: &str) -> Result<Vec<ReplayFile>> {
        files_of(&mut *self.read().await?, id).await
    }
}

async fn files_of(db: &mut Db, id: &str) -> Result<Vec<ReplayFile>> {
    let row = sql("SELECT files FROM replays WHERE run_id = $1").bind(id).optional(db).await?;
    row.ok_or_else(|| Error::no_such("replay", id))?.json("files")
}

fn refuse_unfit(run: &Run, job: &Job) -> Result<()> {
    let state = run.state;
    let refusal = match &run.replay_of {
        Some(origin) => format!("the run is itself a replay; replay the run {origin}, which the records came from"),
        None if state != RunState::Succeeded => {
            format!("the run is `{state}`, and only one that has succeeded can be replayed; retry a failed run instead")
        }
        None if job.copies_from_staging() => {
            "the job's `postSql` copies from a table that a replay doesn't empty first, so the run's other rows would be \
             copied twice; correct the file and load it again instead"
                .to_owned()
        }
        None => return Ok(()),
    };
    Err(Error::Conflict(refusal))
}

async fn stored_records(db: &mut Db, id: &str) -> Result<Vec<Stored>> {
    // One statement sees a replay either as still open or with its records marked.
    let select = sql("SELECT number, record, COALESCE(replayed_by, (SELECT id FROM runs WHERE id = claimed_by
             AND (finished_at IS NULL OR EXISTS (SELECT 1 FROM commits WHERE commits.run_id = id AND phase = 'committing'))))
             AS taken_by
         FROM dirty_records WHERE run_id = $1 ORDER BY number");
    let rows = select.bind(id).all(db).await?;
    rows.iter()
        .map(|row| {
            Ok(Stored { number: row.get("number")?, record: row.json("record")?, taken_by: row.get("taken_by")? })
        })
        .collect()
}

impl Stored {
    /// With its file. `pointer` is where the request should have had the whole text.
    fn mended(self, raw: Option<&String>, pointer: &str) -> Result<(String, ReplayRecord)> {
        let is_cut_short = self.record.is_truncated() && raw.is_none_or(|raw| *raw == self.record.raw);
        let DirtyRecord { file, line, raw: stored, .. } = self.record;
        if is_cut_short {
            return Err(Error::invalid(
                pointer,
                format!(
                    "line {line} of {file} was stored cut short; give its `raw` in full, or leave it out of `records`"
                ),
            ));
        }
        Ok((file, ReplayRecord { number: self.number, line, raw: raw.cloned().unwrap_or(stored) }))
    }
}

fn all_that_are_left(stored: Vec<Stored>) -> Result<Vec<(String, ReplayRecord)>> {
    let left: Vec<_> = stored.into_iter().filter(|stored| stored.taken_by.is_none()).collect();
    if left.is_empty() {
        return Err(Error::Conflict("the run has no dirty record that is yet to be replayed".to_owned()));
    }
    left.into_iter().map(|stored| stored.mended(None, "/records")).collect()
}

fn choose(stored: Vec<Stored>, given: &[MendedRecord]) -> Result<Vec<(String, ReplayRecord)>> {
    if given.is_empty() {
        return Err(Error::invalid("/records", "can't be an empty list; to replay all the records, leave it out"));
    }
    let mut by_place: HashMap<(String, u64), VecDeque<Stored>> = HashMap::new();
    for stored in stored {
        by_place.entry((stored.record.file.clone(), stored.record.line)).or_default().push_back(stored);
    }
    let mut chosen = Vec::new();
    for (index, MendedRecord { file, line, raw }) in given.iter().enumerate() {
        let pointer = format!("/records/{index}");
        let Some(there) = by_place.get_mut(&(file.clone(), *line)) else {
            return Err(Error::invalid(&pointer, format!("the run has no dirty record at line {line} of {file}")));
        };
        if let Some(replay) = there.front().and_then(|first| first.taken_by.as_ref())
            && there.iter().all(|stored| stored.taken_by.is_some())
        {
            return Err(Error::Conflict(format!(
                "line {line} of {file} has been given to the replay {replay}, and can land only once; leave it out"
            )));
        }
        there.retain(|stored| stored.taken_by.is_none());
        let stored = there.pop_front().ok_or_else(|| Error::invalid(&pointer, "is given twice"))?;
        chosen.push(stored.mended(raw.as_ref(), &format!("{pointer}/raw"))?);
    }
    Ok(chosen)
}

async fn by_file(db: &mut Db, id: &str, records: Vec<(String, ReplayRecord)>) -> Result<Vec<ReplayFile>> {
    let mut by_path: BTreeMap<String, Vec<ReplayRecord>> = BTreeMap::new();
    for (path, record) in records {
        by_path.entry(path).or_default().push(record);
    }
    let mut files = Vec::new();
    for (path, mut records) in by_path {
        records.sort_by_key(|record| (record.line, record.number));
        let select = sql("SELECT layout FROM run_files WHERE run_id = $1 AND path_key = $2").bind(id);
        let layout = select.bind(path_key(&path)).optional(db).await?.map_or(Ok(None), |row| row.json("layout"))?;
        files.push(ReplayFile { path, layout, records });
    }
    Ok(files)
}

/// Refuses records whose neighbours have since been replaced: they would be added to newer data, or be there twice.
async fn refuse_stale(db: &mut Db, origin: &Run, job: &Job, files: &[ReplayFile]) -> Result<()> {
    if job.writer.erases() {
        let later =
            sql("SELECT id, data_date, scheduled_at FROM runs WHERE job = $1 AND triggered_by || '' <> 'replay'
             AND ((records_written > 0 AND (finished_at, id) > ($2, $3)) OR state || '' = 'running')");
        for row in later.bind(&origin.job).bind(origin.finished_at).bind(&origin.id).all(db).await? {
            let dates = RunDates { data_date: row.get("data_date")?, scheduled_at: row.get("scheduled_at")? };
            if job.erases_rows_of(origin.dates(), dates) {
                let later: String = row.get("id")?;
                return Err(Error::Conflict(format!(
                    "the later run {later} replaces what this run wrote, so these records are out of date; replay that run's"
                )));
            }
        }
    }
    let paths = files.iter().map(|file| values![file.path]).collect();
    let entries =
        sql("SELECT path, is_counted, entry FROM files WHERE job = $1 AND outcome = 'loaded' AND path IN (VALUES ..)");
    let mut current = HashSet::new();
    let mut others = BTreeMap::new();
    for row in entries.bind(&origin.job).in_batches(paths, db).await? {
        let path: String = row.get("path")?;
        let entry: LedgerEntry = row.json("entry")?;
        match entry.run_id {
            _ if entry.data_date != Some(origin.data_date) && job.keeps_dates_apart() => {}
            Some(run) if run != origin.id => drop(others.insert(path, run)),
            _ if row.get::<bool>("is_counted")? => drop(current.insert(path)),
            _ => {}
        }
    }
    match others.iter().find(|(path, _)| !current.contains(*path)) {
        Some((path, later)) => Err(Error::Conflict(format!(
            "the run {later} has loaded {path} in this run's place, so these records are out of date; replay that run's"
        ))),
        None => Ok(()),
    }
}

/// A replay that has ended may go on only if no other has been given its records since. The caller holds the job's lock.
pub(super) async fn check_retry_of_replay(db: &mut Db, run: &Run) -> Result<()> {
    let Some(origin) = &run.replay_of else { return Ok(()) };
    let open = sql("SELECT COUNT(*) AS value FROM commits WHERE run_id = $1 AND phase IN ('committing', 'committed')");
    if open.bind(&run.id).value(db).await? {
        return Ok(());
    }
    let files = files_of(db, &run.id).await?;
    let claimed = sql("SELECT COUNT(*) AS value FROM dirty_records WHERE run_id = $1 AND claimed_by = $2");
    let claimed: u64 = claimed.bind(origin).bind(&run.id).value(db).await?;
    let origin = sql("SELECT run FROM runs WHERE id = $1").bind(origin).optional(db).await?;
    let is_whole = claimed == files.iter().map(|file| file.records.len() as u64).sum::<u64>();
    let Some(origin) = origin.filter(|_| is_whole) else {
        return Err(Error::Conflict(
            "a later replay has been given this one's records, or they are no longer kept".to_owned(),
        ));
    };
    let job = lock_job(db, &run.job).await?.json("spec")?;
    refuse_stale(db, &origin.json("run")?, &job, &files).await
}

/// Marks the records that a replay's commit has landed. Its own dirty records were stored before that commit.
pub(super) async fn note_replayed(db: &mut Db, run: &Run) -> Result<()> {
    let Some(origin) = &run.replay_of else { return Ok(()) };
    let rows = sql("SELECT record FROM dirty_records WHERE run_id = $1").bind(&run.id).all(db).await?;
    let dirty = rows.iter().map(|row| row.json("record")).collect::<Result<Vec<DirtyRecord>>>()?;
    let files = files_of(db, &run.id).await?;
    let landed = files.iter().flat_map(|file| file.landed(&dirty)).map(|number| values![number]).collect();
    let mark = sql("UPDATE dirty_records SET replayed_by = $2 WHERE run_id = $1 AND number IN (VALUES ..)");
    mark.bind(origin).bind(&run.id).in_batches(landed, db).await.map(drop)
}
