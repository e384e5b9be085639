-- The name under which ledgers know the job. A rename leaves it as it is.
ALTER TABLE jobs ADD COLUMN ledger_name TEXT NOT NULL DEFAULT '';
UPDATE jobs SET ledger_name = name;
CREATE UNIQUE INDEX jobs_by_ledger_name ON jobs (ledger_name);
