-- Calendars, projects, what jobs refer to, how each feed is doing, and the audit log.

CREATE TABLE calendars (
    name TEXT NOT NULL PRIMARY KEY,
    spec TEXT NOT NULL,
    -- Repeats the calendar's `through` until the admins have been told that it is near.
    announce_through TEXT,
    project TEXT,
    creation_key TEXT,
    creation_request TEXT
);
CREATE UNIQUE INDEX calendars_by_creation_key ON calendars (creation_key) WHERE creation_key IS NOT NULL;

-- The `--project` of the `apply` that may prune it.
ALTER TABLE data_sources ADD COLUMN project TEXT;
ALTER TABLE jobs ADD COLUMN project TEXT;

-- With `dataDates: sinceLastRun`: the data date of the last scheduled run.
ALTER TABLE jobs ADD COLUMN last_data_date TEXT;
DROP INDEX runs_once_per_time;
CREATE UNIQUE INDEX runs_once_per_time ON runs (job, scheduled_at, data_date) WHERE triggered_by = 'schedule';

-- What a job's definition names: its tags, its calendars and the jobs that it follows.
CREATE TABLE job_references (
    job TEXT NOT NULL REFERENCES jobs (name) ON DELETE CASCADE ON UPDATE CASCADE,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (kind, name, job)
);
CREATE INDEX job_references_by_job ON job_references (job, kind);

CREATE TABLE audit_log (
    id TEXT NOT NULL PRIMARY KEY,
    at BIGINT NOT NULL,
    user_name TEXT,
    object TEXT NOT NULL,
    -- The object's present name or, for a run, its job's.
    subject TEXT NOT NULL,
    entry TEXT NOT NULL,
    -- For a change to a job: the job as it was, without its secrets.
    earlier_job TEXT
);
CREATE INDEX audit_log_by_time ON audit_log (at);
CREATE INDEX audit_log_by_user ON audit_log (user_name, id);
CREATE INDEX audit_log_by_object ON audit_log (object, id);
CREATE INDEX audit_log_by_subject ON audit_log (subject, id);

-- An alert that is about no run has `null` as its `run`, and an id of its own as its `run_id`.
ALTER TABLE alerts ADD COLUMN detail TEXT;

-- Apart from `jobs`, so that a run's end can write it without taking the job's lock.
CREATE TABLE feeds (
    job TEXT NOT NULL PRIMARY KEY REFERENCES jobs (name) ON DELETE CASCADE ON UPDATE CASCADE,
    state TEXT NOT NULL,
    -- When a delivery or a reminder is next due.
    check_at BIGINT,
    overdue_since BIGINT
);
CREATE INDEX feeds_due ON feeds (check_at) WHERE check_at IS NOT NULL;
CREATE INDEX feeds_overdue ON feeds (job) WHERE overdue_since IS NOT NULL;
INSERT INTO feeds (job, state) SELECT name, '{}' FROM jobs;

-- The data dates that a job has succeeded for. They outlive the runs.
CREATE TABLE succeeded_dates (
    job TEXT NOT NULL,
    data_date TEXT NOT NULL,
    -- The jobs that follow it have yet to be started or woken.
    is_news BIGINT NOT NULL,
    PRIMARY KEY (job, data_date)
);
CREATE INDEX succeeded_dates_news ON succeeded_dates (job) WHERE is_news = 1;
INSERT INTO succeeded_dates (job, data_date, is_news)
SELECT DISTINCT job, data_date, 0 FROM runs JOIN jobs ON jobs.name = runs.job AND jobs.created_at <= runs.created_at
WHERE state = 'succeeded';

-- 1 for a scheduled run that found nothing; 2 once it has been kept as the last of its data date.
ALTER TABLE runs ADD COLUMN found_nothing BIGINT NOT NULL DEFAULT 0;
CREATE INDEX runs_of_note ON runs (id) WHERE found_nothing = 0;
CREATE INDEX runs_of_note_by_job ON runs (job, id) WHERE found_nothing = 0;
CREATE INDEX runs_empty ON runs (finished_at) WHERE found_nothing = 1;

-- What a replay loads.
CREATE TABLE replays (
    run_id TEXT NOT NULL PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    files TEXT NOT NULL
);
-- The last replay that was given the record, and the one that has landed it.
ALTER TABLE dirty_records ADD COLUMN claimed_by TEXT;
ALTER TABLE dirty_records ADD COLUMN replayed_by TEXT;
-- For a file with dirty records: what it takes to read one of them again.
ALTER TABLE run_files ADD COLUMN layout TEXT;
