-- The language of a user's alerts. Null until they have chosen one.
ALTER TABLE users ADD COLUMN language TEXT;
