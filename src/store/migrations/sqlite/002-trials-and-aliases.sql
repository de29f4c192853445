-- What `run --confirm` found out about a test, kept with the execution in which it first failed.
CREATE TABLE trials (
    part_id  BIGINT NOT NULL REFERENCES parts ON DELETE CASCADE,
    test_key BIGINT NOT NULL,
    json     TEXT NOT NULL,
    PRIMARY KEY (part_id, test_key)
);
CREATE INDEX trials_by_test ON trials (test_key, part_id);

-- The source of the failing statement, and the failure's other fingerprints, separated by spaces. Rows of format 1
-- keep their `v1-` fingerprints: their texts were clipped, so nothing can be worked out from them again.
ALTER TABLE failures ADD COLUMN statement TEXT NOT NULL DEFAULT '';
ALTER TABLE signatures ADD COLUMN statement TEXT NOT NULL DEFAULT '';
ALTER TABLE failures ADD COLUMN aliases TEXT NOT NULL DEFAULT '';

-- The tests just before the failing one, for a classifier.
ALTER TABLE failures ADD COLUMN earlier_tests TEXT NOT NULL DEFAULT '';

-- What tells a reverted bug from a flake.
ALTER TABLE runs ADD COLUMN tree TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN last_revert TEXT NOT NULL DEFAULT '';

-- The uploads that came whole: the sender's key for each, the token that it came with, and its share of the memory that
-- judging its run takes.
CREATE TABLE uploads (
    run_id   BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    digest   BIGINT NOT NULL,
    identity BIGINT,
    token    TEXT NOT NULL,
    memory   BIGINT NOT NULL,
    PRIMARY KEY (run_id, digest, token)
);

-- Whether a part came in such an upload, and not from a command or a worker.
ALTER TABLE parts ADD COLUMN uploaded BIGINT NOT NULL DEFAULT 0;

-- The part that stands for an upload which is not whole: which request that is, until when a server waits for the rest,
-- and how to know the upload when it comes again.
CREATE TABLE cut_uploads (
    part_id  BIGINT NOT NULL REFERENCES parts ON DELETE CASCADE,
    arrival  BIGINT NOT NULL,
    awaited  BIGINT NOT NULL,
    identity BIGINT,
    received BIGINT NOT NULL,
    digest   BIGINT NOT NULL
);
CREATE INDEX cut_uploads_by_part ON cut_uploads (part_id);

-- A server's tokens and sign-ins, as hashes. Only the default history has any. A sign-in with no token is FLAKEWARD_TOKEN's.
CREATE TABLE tokens (
    name       TEXT PRIMARY KEY,
    digest     TEXT NOT NULL UNIQUE,
    permission TEXT NOT NULL,
    repository TEXT,
    at         BIGINT NOT NULL
);
CREATE TABLE sign_ins (digest TEXT PRIMARY KEY, token TEXT REFERENCES tokens ON DELETE CASCADE, ends BIGINT NOT NULL);

-- What was first decided of a run with failures, when it had this many parts. Labels and accepts do not change it.
CREATE TABLE decisions (
    run_id BIGINT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    parts  BIGINT NOT NULL,
    at     BIGINT NOT NULL,
    green  BIGINT NOT NULL,
    json   TEXT NOT NULL
);

-- A failing test's code owners, separated by spaces.
CREATE TABLE owners (test_key INTEGER PRIMARY KEY, names TEXT NOT NULL);

-- Each branch has its own questions, so that one which settles its own leaves the others'.
ALTER TABLE questions RENAME TO old_questions;
CREATE TABLE questions (
    fingerprint TEXT NOT NULL,
    run_id      BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    reason      TEXT NOT NULL,
    rule        TEXT NOT NULL,
    PRIMARY KEY (fingerprint, run_id)
);
INSERT INTO questions SELECT fingerprint, run_id, reason, '' FROM old_questions;
DROP TABLE old_questions;
CREATE INDEX questions_by_run ON questions (run_id);

-- The address of the pipeline, where a worker judged it.
ALTER TABLE answers ADD COLUMN pipeline TEXT;
-- What a job that a person asked for has to tell them.
ALTER TABLE jobs ADD COLUMN outcome TEXT;
CREATE INDEX verdicts_by_fingerprint ON verdicts (fingerprint, run_id) WHERE evidence IS NOT NULL;

-- The expired entries in a change's own list. The digest is of the branch and the line.
CREATE TABLE branch_entries (
    run_id  BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    digest  BIGINT NOT NULL,
    branch  TEXT NOT NULL,
    line    TEXT NOT NULL,
    expires TEXT NOT NULL,
    PRIMARY KEY (run_id, digest)
);
