-- Failed runs that nobody has dismissed, and whose data has not landed since.
CREATE TABLE failures (
    run_id TEXT NOT NULL PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    job TEXT NOT NULL,
    -- These four repeat the run's.
    created_at BIGINT NOT NULL,
    data_date TEXT NOT NULL,
    scheduled_at BIGINT NOT NULL,
    paths TEXT NOT NULL,
    failed_at BIGINT NOT NULL,
    -- What resolves it: 'files', 'data' or 'success'.
    awaits TEXT NOT NULL
);
CREATE INDEX failures_by_job ON failures (job, run_id);

-- The files that a failed run listed, until another run loads them.
CREATE TABLE unlanded_files (
    run_id TEXT NOT NULL REFERENCES failures (run_id) ON DELETE CASCADE,
    job TEXT NOT NULL,
    path_key TEXT NOT NULL,
    PRIMARY KEY (run_id, path_key)
);
CREATE INDEX unlanded_files_by_path ON unlanded_files (job, path_key);

-- What the overview showed until now: 14 days of failures that no later success has read the paths of.
INSERT INTO failures (run_id, job, created_at, data_date, scheduled_at, paths, failed_at, awaits)
SELECT id, job, created_at, data_date, scheduled_at, paths, finished_at, 'data' FROM runs
WHERE state = 'failed' AND finished_at >= (SELECT MAX(finished_at) FROM runs WHERE finished_at IS NOT NULL) - 1209600000
    AND NOT EXISTS (SELECT 1 FROM runs later WHERE later.job || ' ' || later.state = runs.job || ' succeeded'
        AND later.id > runs.id AND later.paths = runs.paths);
