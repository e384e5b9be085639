-- Messages stored so far don't mark the record text that they quote. In the kinds that can quote any, a mark that is
-- never closed (U+FDD0, here as JSON's escape) makes all the rest of the message count as record text.

UPDATE runs SET run = replace(replace(replace(replace(replace(replace(run,
    '"code":"badFile","message":"', '"code":"badFile","message":"\ufdd0'),
    '"code":"dirtyLimit","message":"', '"code":"dirtyLimit","message":"\ufdd0'),
    '"code":"invalidConfig","message":"', '"code":"invalidConfig","message":"\ufdd0'),
    '"code":"reconcile","message":"', '"code":"reconcile","message":"\ufdd0'),
    '"code":"target","message":"', '"code":"target","message":"\ufdd0'),
    'failed: target: ', 'failed: target: \ufdd0')
WHERE run LIKE '%"message":"%' OR run LIKE '%failed: target: %';

UPDATE alerts SET run = replace(replace(replace(replace(replace(replace(run,
    '"code":"badFile","message":"', '"code":"badFile","message":"\ufdd0'),
    '"code":"dirtyLimit","message":"', '"code":"dirtyLimit","message":"\ufdd0'),
    '"code":"invalidConfig","message":"', '"code":"invalidConfig","message":"\ufdd0'),
    '"code":"reconcile","message":"', '"code":"reconcile","message":"\ufdd0'),
    '"code":"target","message":"', '"code":"target","message":"\ufdd0'),
    'failed: target: ', 'failed: target: \ufdd0')
WHERE run LIKE '%"message":"%' OR run LIKE '%failed: target: %';

UPDATE run_logs SET line = replace(replace(replace(replace(replace(line,
    'failed: badFile: ', 'failed: badFile: \ufdd0'),
    'failed: dirtyLimit: ', 'failed: dirtyLimit: \ufdd0'),
    'failed: invalidConfig: ', 'failed: invalidConfig: \ufdd0'),
    'failed: reconcile: ', 'failed: reconcile: \ufdd0'),
    'failed: target: ', 'failed: target: \ufdd0')
WHERE line LIKE '%failed: %';

UPDATE run_files SET file = replace(file, '"note":"', '"note":"\ufdd0') WHERE state = 'failed';

-- Digests of the `Idempotency-Key` and the body of the request that created a row.
ALTER TABLE data_sources ADD COLUMN creation_key TEXT;
ALTER TABLE data_sources ADD COLUMN creation_request TEXT;
CREATE UNIQUE INDEX data_sources_by_creation_key ON data_sources (creation_key) WHERE creation_key IS NOT NULL;
ALTER TABLE jobs ADD COLUMN creation_key TEXT;
ALTER TABLE jobs ADD COLUMN creation_request TEXT;
CREATE UNIQUE INDEX jobs_by_creation_key ON jobs (creation_key) WHERE creation_key IS NOT NULL;
ALTER TABLE users ADD COLUMN creation_key TEXT;
ALTER TABLE users ADD COLUMN creation_request TEXT;
CREATE UNIQUE INDEX users_by_creation_key ON users (creation_key) WHERE creation_key IS NOT NULL;
ALTER TABLE tokens ADD COLUMN creation_key TEXT;
ALTER TABLE tokens ADD COLUMN creation_request TEXT;
CREATE UNIQUE INDEX tokens_by_creation_key ON tokens (creation_key) WHERE creation_key IS NOT NULL;
