//! Choosing the runs that get a step next.
//!
//! Each data source has a queue of its own, and a free slot goes to the source with the fewest steps under way. The
//! queries hop through their index from source to source and from job to job, so a long queue costs no more than a short
//! one. Each has an `ORDER BY` that only the intended index can give: see `POSTGRES_KEYED_SETUP`.

use std::collections::{BTreeSet, HashMap, HashSet};

use chrono::{DateTime, Utc};
use longshore_model::WaitsFor;

use super::row::{BACKFILL, HOLDING, RESOLVING};
use crate::Result;
use crate::sql::{Db, Row, sql, values};

const MAX_LEASES_PER_BATCH: usize = 64;
/// The runs at the front of a source's queue that are looked at first.
const MIN_WINDOW: usize = 16;
/// The jobs that are compared when that front is held back.
const MAX_JOBS_COMPARED: usize = 256;
/// A stalled step may hold a connection to its target, so past this many they count against the slots again.
const MAX_STALLED_STEPS: usize = 64;
/// `+ 0` keeps the planner on the index that gives the order.
const IS_DUE: &str = "due_at IS NOT NULL AND due_at + 0 <= $1";

#[derive(Clone, Copy)]
pub(super) struct Capacity {
    /// The steps that may be at work, and the most that one data source may have under way, stalled or not.
    pub slots: usize,
    /// All steps draw on one pool of connections, so none begins on a source that has another waiting for one.
    pub shares_connections: bool,
}

/// The steps under way on one data source.
#[derive(Clone, Copy, Default)]
pub(super) struct SourceLoad {
    steps: usize,
    pub stalled: usize,
    pub lacks_connections: bool,
}

/// Sorts in the order of its queue.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Queued {
    lane: i64,
    position: i64,
    id: String,
    job: String,
}

struct SourceQueue {
    source: String,
    load: SourceLoad,
    /// Until `is_read`, only the first run that is due, which its job may yet hold back.
    runs: BTreeSet<Queued>,
    is_read: bool,
}

impl Queued {
    fn of(row: &Row) -> Result<Self> {
        Ok(Self { lane: row.get("lane")?, position: row.get("lane_order")?, id: row.get("id")?, job: row.get("job")? })
    }
}

impl SourceQueue {
    fn room(&self, capacity: Capacity) -> usize {
        let is_closed = capacity.shares_connections && self.load.lacks_connections;
        if is_closed { 0 } else { capacity.slots.saturating_sub(self.load.steps) }
    }

    /// The lowest goes first: commits to resolve, then all but backfills, and within those the least busy source.
    fn rank(&self) -> Option<impl Ord + '_> {
        self.runs.first().map(|run| (run.lane != RESOLVING, run.lane >= BACKFILL, self.load.steps, run))
    }
}

/// The ids of some of the runs that may have a step now, in order. A run that only resolves its commits needs no slot.
pub(super) async fn next_runs(db: &mut Db, capacity: Capacity, now: DateTime<Utc>) -> Result<Vec<String>> {
    let mut queues = source_queues(db, now).await?;
    if queues.is_empty() {
        return Ok(Vec::new());
    }
    let loads = source_loads(db).await?;
    queues.iter_mut().for_each(|queue| queue.load = loads.get(&queue.source).copied().unwrap_or_default());
    let steps: usize = loads.values().map(|load| load.steps).sum();
    let stalled: usize = loads.values().map(|load| load.stalled).sum();
    let mut free = capacity.slots.saturating_sub(steps - stalled.min(MAX_STALLED_STEPS.max(capacity.slots)));

    let mut chosen = Vec::new();
    let mut jobs = HashSet::new();
    while chosen.len() < MAX_LEASES_PER_BATCH {
        let ranks = queues.iter().enumerate().filter_map(|(index, queue)| Some((queue.rank()?, index)));
        let Some(index) = ranks.min().map(|(_, index)| index) else { break };
        let queue = &mut queues[index];
        let Some(run) = queue.runs.pop_first() else { break };
        let room = queue.room(capacity).min(free);
        if run.lane != RESOLVING && free == 0 {
            break;
        } else if run.lane != RESOLVING && room == 0 {
            queue.runs.clear();
        } else if !queue.is_read {
            queue.runs = startable_runs(db, &queue.source, room.min(MAX_LEASES_PER_BATCH), now).await?;
            queue.is_read = true;
        } else if jobs.insert(run.job) || run.lane <= HOLDING {
            // Only one of a job's runs takes its lock in a batch, since all were judged before any did.
            chosen.push(run.id);
            queue.load.steps += 1;
            free = free.saturating_sub(1);
        }
    }
    Ok(chosen)
}

pub(super) async fn source_loads(db: &mut Db) -> Result<HashMap<String, SourceLoad>> {
    let leased = sql("SELECT source, waits_for, COUNT(*) AS count FROM runs WHERE lane IS NOT NULL AND due_at IS NULL
         GROUP BY source, waits_for ORDER BY source, waits_for");
    let mut loads: HashMap<String, SourceLoad> = HashMap::new();
    for row in leased.all(db).await? {
        let load = loads.entry(row.get("source")?).or_default();
        let count = row.get::<u64>("count")? as usize;
        let waits_for: Option<WaitsFor> = row.json("waits_for")?;
        load.steps += count;
        load.lacks_connections |= matches!(waits_for, Some(WaitsFor::Connection { .. }));
        // Another run would only wait for memory as well.
        if !matches!(waits_for, None | Some(WaitsFor::Memory)) {
            load.stalled += count;
        }
    }
    Ok(loads)
}

/// One for each data source that has a run due.
async fn source_queues(db: &mut Db, now: DateTime<Utc>) -> Result<Vec<SourceQueue>> {
    let first = |condition: &str| {
        format!("(SELECT id FROM runs WHERE {IS_DUE} {condition} ORDER BY source, lane, lane_order, id LIMIT 1)")
    };
    let heads = sql(format!(
        "WITH RECURSIVE heads (head) AS (SELECT {} UNION ALL SELECT {} FROM heads WHERE head IS NOT NULL)
         SELECT source, lane, lane_order, id, job FROM heads CROSS JOIN runs WHERE id = head",
        first(""),
        first("AND source > (SELECT source FROM runs WHERE id = head)"),
    ));
    let queue = |row: &Row| {
        let runs = BTreeSet::from([Queued::of(row)?]);
        Ok(SourceQueue { source: row.get("source")?, load: SourceLoad::default(), runs, is_read: false })
    };
    heads.bind(now).all(db).await?.iter().map(queue).collect()
}

/// At least `wanted` of the source's runs that nothing of their jobs holds back, if there are that many.
async fn startable_runs(db: &mut Db, source: &str, wanted: usize, now: DateTime<Utc>) -> Result<BTreeSet<Queued>> {
    let query = |text: String| sql(text).bind(now).bind(source);
    let window = MIN_WINDOW.max(2 * wanted);
    let front = query(format!(
        "SELECT lane, lane_order, id, job FROM runs WHERE {IS_DUE} AND source = $2
         ORDER BY lane, lane_order, id LIMIT $3"
    ));
    let front = front.bind(window as u64).all(db).await?;
    let mut runs = BTreeSet::new();
    let mut jobs = BTreeSet::new();
    for row in &front {
        let run = Queued::of(row)?;
        if run.lane <= HOLDING {
            runs.insert(run);
        } else {
            jobs.insert(run.job);
        }
    }
    let has_more = front.len() == window;
    let names = || jobs.iter().map(|job| values![job]).collect();
    let mut rows = Vec::new();
    // One job's backfill fills the whole front, and then the search of all jobs is the only one needed.
    if runs.len() < wanted && (!has_more || runs.len() + jobs.len() >= wanted) {
        rows = query(next_of_each_job("WITH queues (queue) AS (VALUES ..)")).in_batches(names(), db).await?;
    }
    if runs.len() + rows.len() < wanted && has_more {
        rows.extend(query(next_of_each_job(&front_then_other_jobs())).in_batches(names(), db).await?);
    }
    for row in &rows {
        runs.insert(Queued::of(row)?);
    }
    Ok(runs)
}

/// Names the given jobs, and then the source's others that have a run queued.
fn front_then_other_jobs() -> String {
    let first = |condition: &str| {
        format!(
            "(SELECT job FROM runs WHERE due_at IS NOT NULL AND source = $2 {condition}
              ORDER BY job, lane, lane_order, id LIMIT 1)"
        )
    };
    format!(
        "WITH RECURSIVE front (name) AS (VALUES ..),
         others (other) AS (SELECT {} UNION ALL SELECT {} FROM others WHERE other IS NOT NULL),
         queues (queue) AS (SELECT name FROM front
             UNION ALL SELECT other FROM others WHERE other NOT IN (SELECT name FROM front))",
        first(""),
        first("AND job > other"),
    )
}

/// For each job that `queues` names: the first of its runs that may take its lock now.
fn next_of_each_job(queues: &str) -> String {
    let holders = format!(
        "(SELECT data_date, paths FROM runs WHERE job = queue AND lane <= {HOLDING} ORDER BY lane, paths) AS holder"
    );
    let of_job = |column: &str| format!("(SELECT {column} FROM jobs WHERE name = queue)");
    let max_active_runs = of_job("max_active_runs");
    let takes_files_once = of_job("takes_files_once");
    format!(
        "{queues} SELECT lane, lane_order, id, job FROM queues CROSS JOIN runs WHERE id =
         CASE WHEN (SELECT COUNT(*) FROM {holders}) < COALESCE({max_active_runs}, 1) THEN (
             SELECT id FROM runs AS own WHERE {IS_DUE} AND source = $2 AND job = queue AND lane > {HOLDING}
                 AND (SELECT COUNT(*) FROM {holders} WHERE holder.data_date = own.data_date
                     OR (holder.paths = own.paths AND {takes_files_once} = 1)) = 0
             ORDER BY lane, lane_order, id LIMIT 1
         ) END
         LIMIT {MAX_JOBS_COMPARED}"
    )
}

/// Moves the job's queued runs to the queue of the data source that it reads now.
pub(crate) async fn follow_source(db: &mut Db, job: &str) -> Result<()> {
    let source = "(SELECT reader_source FROM jobs WHERE name = $1)";
    let update = sql(format!(
        "UPDATE runs SET source = {source} WHERE job || ' ' || state = $1 || ' queued' AND source <> {source}"
    ));
    update.bind(job).execute(db).await.map(drop)
}
