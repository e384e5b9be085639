-- The ledger of files. It decides for targets that keep none of their own, and holds a copy of the others for searches.
-- `loaded_files` gets no more rows: each moves here when a run next lists its file.
CREATE TABLE files (
    scope BIGINT NOT NULL,
    location_key BIGINT NOT NULL,
    identity_key BIGINT NOT NULL,
    version BIGINT NOT NULL,
    content_key BIGINT,
    stamp BIGINT NOT NULL,
    -- 0 for an entry that only searches show.
    is_counted BIGINT NOT NULL,
    target TEXT NOT NULL,
    outcome TEXT NOT NULL,
    removal TEXT NOT NULL,
    job TEXT COLLATE "C" NOT NULL,
    path TEXT NOT NULL,
    -- Unique, and sorts by time.
    recency TEXT COLLATE "C" NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY (scope, location_key, identity_key)
);
CREATE INDEX files_by_content ON files (content_key);
CREATE INDEX files_by_job ON files (job, recency);
CREATE INDEX files_by_time ON files (recency);
