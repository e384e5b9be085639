-- The reader's data source, among which the slots are shared. Only a live run's is kept up to date.
ALTER TABLE runs ADD COLUMN source TEXT NOT NULL DEFAULT '';
-- During a step: what it has been waiting for.
ALTER TABLE runs ADD COLUMN waits_for TEXT;
UPDATE runs SET source = COALESCE((SELECT reader_source FROM jobs WHERE name = runs.job), '') WHERE lane IS NOT NULL;
DROP INDEX runs_in_line;
CREATE INDEX runs_queued_by_source ON runs (source, lane, lane_order, id, due_at, job) WHERE due_at IS NOT NULL;
CREATE INDEX runs_queued_by_job ON runs (source, job, lane, lane_order, id) WHERE due_at IS NOT NULL;
CREATE INDEX runs_leased ON runs (source, waits_for) WHERE lane IS NOT NULL AND due_at IS NULL;

-- A piece of what failed runs leave, stored once however many leave it. Its id is a digest of its rows.
CREATE TABLE evidence (
    id TEXT NOT NULL PRIMARY KEY,
    used_at BIGINT NOT NULL
);
CREATE INDEX evidence_by_age ON evidence (used_at);

CREATE TABLE run_evidence (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    evidence_id TEXT NOT NULL REFERENCES evidence (id),
    -- What is added to the numbers of the piece's dirty records in this run.
    number_base BIGINT NOT NULL,
    PRIMARY KEY (run_id, evidence_id, number_base)
);
CREATE INDEX run_evidence_by_piece ON run_evidence (evidence_id);

CREATE TABLE shared_files (
    evidence_id TEXT NOT NULL REFERENCES evidence (id) ON DELETE CASCADE,
    path_key TEXT NOT NULL,
    state TEXT NOT NULL,
    file TEXT NOT NULL,
    PRIMARY KEY (evidence_id, path_key)
);

CREATE TABLE shared_dirty_records (
    evidence_id TEXT NOT NULL REFERENCES evidence (id) ON DELETE CASCADE,
    number BIGINT NOT NULL,
    unit_key TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (evidence_id, number)
);

CREATE VIEW all_run_files AS
SELECT run_id, path_key, state, file FROM run_files
UNION ALL
SELECT run_id, path_key, state, file FROM run_evidence CROSS JOIN shared_files
WHERE shared_files.evidence_id = run_evidence.evidence_id;

CREATE VIEW all_dirty_records AS
SELECT run_id, number, unit_key, record, replayed_by FROM dirty_records
UNION ALL
SELECT run_id, CAST(number_base + number AS BIGINT), unit_key, record, CAST(NULL AS TEXT)
FROM run_evidence CROSS JOIN shared_dirty_records
WHERE shared_dirty_records.evidence_id = run_evidence.evidence_id;

-- The files that failed runs listed, until another run loads them. These two replace `unlanded_files`.
CREATE TABLE awaited_files (
    evidence_id TEXT NOT NULL REFERENCES evidence (id) ON DELETE CASCADE,
    job TEXT NOT NULL,
    path_key TEXT NOT NULL,
    PRIMARY KEY (evidence_id, job, path_key)
);
CREATE INDEX awaited_files_by_path ON awaited_files (job, path_key);

CREATE TABLE failure_evidence (
    run_id TEXT NOT NULL REFERENCES failures (run_id) ON DELETE CASCADE,
    evidence_id TEXT NOT NULL REFERENCES evidence (id),
    PRIMARY KEY (run_id, evidence_id)
);
CREATE INDEX failure_evidence_by_piece ON failure_evidence (evidence_id);

INSERT INTO evidence (id, used_at) SELECT run_id, failed_at FROM failures WHERE awaits = 'files';
INSERT INTO failure_evidence (run_id, evidence_id) SELECT id, id FROM evidence;
INSERT INTO awaited_files (evidence_id, job, path_key)
SELECT run_id, job, path_key FROM unlanded_files WHERE run_id IN (SELECT id FROM evidence);
DROP TABLE unlanded_files;
