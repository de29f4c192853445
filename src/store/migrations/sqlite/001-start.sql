-- Times are milliseconds since 1970. Keys and digests are 64-bit hashes.

-- The other repositories in this database. Only the default history lists any.
CREATE TABLE repositories (name TEXT PRIMARY KEY);

CREATE TABLE runs (
    id           INTEGER PRIMARY KEY,
    name         TEXT NOT NULL UNIQUE,
    at           BIGINT NOT NULL,
    commit_sha   TEXT NOT NULL,
    branch       TEXT NOT NULL,
    base         TEXT NOT NULL,
    pull_request BIGINT,
    on_base      BIGINT NOT NULL
);
CREATE INDEX runs_by_time ON runs (on_base, at);
CREATE INDEX runs_by_commit ON runs (commit_sha);

-- A row of `rosters` is a list of chunks, and a chunk a list of test keys. Both are stored once, by content,
-- so a passing test costs nothing, and a new test costs one chunk.
CREATE TABLE rosters (digest INTEGER PRIMARY KEY, chunks BLOB NOT NULL);
CREATE TABLE chunks (digest INTEGER PRIMARY KEY, test_keys BLOB NOT NULL);

-- One execution of the tests.
CREATE TABLE parts (
    id        INTEGER PRIMARY KEY,
    run_id    BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    digest    BIGINT NOT NULL,
    at        BIGINT NOT NULL,
    cell      TEXT NOT NULL,
    attempt   BIGINT NOT NULL,
    retry     BIGINT NOT NULL,
    job       TEXT NOT NULL,
    runner    TEXT NOT NULL,
    ran       BIGINT NOT NULL,
    skipped   BIGINT NOT NULL,
    witnessed BIGINT NOT NULL,
    problems  TEXT NOT NULL,
    UNIQUE (run_id, digest)
);

-- Only tests that have failed have their names kept.
CREATE TABLE tests (
    test_key INTEGER PRIMARY KEY,
    id       TEXT NOT NULL,
    class    TEXT NOT NULL,
    suite    TEXT NOT NULL,
    file     TEXT
);
CREATE INDEX tests_by_id ON tests (id);

CREATE TABLE failures (
    id          INTEGER PRIMARY KEY,
    part_id     BIGINT NOT NULL REFERENCES parts ON DELETE CASCADE,
    test_key    BIGINT NOT NULL,
    namesake    BIGINT NOT NULL,
    fingerprint TEXT NOT NULL,
    recovered   BIGINT NOT NULL,
    tries       BIGINT NOT NULL,
    kind        TEXT NOT NULL,
    message     TEXT NOT NULL,
    trace       TEXT NOT NULL
);
CREATE INDEX failures_by_part ON failures (part_id);
CREATE INDEX failures_by_test ON failures (test_key, part_id, fingerprint, recovered);

CREATE TABLE incidents (incident TEXT PRIMARY KEY);

-- Each fingerprint's incident, and the text that it first came with.
CREATE TABLE signatures (
    id          INTEGER PRIMARY KEY,
    fingerprint TEXT NOT NULL UNIQUE,
    incident    TEXT NOT NULL,
    kind        TEXT NOT NULL,
    message     TEXT NOT NULL,
    trace       TEXT NOT NULL
);
CREATE INDEX signatures_by_incident ON signatures (incident);

-- Finds earlier failures like a new one. An anchor points at the latest signature that had it.
CREATE TABLE anchors (anchor INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL);

CREATE TABLE sightings (
    incident TEXT NOT NULL,
    at       BIGINT NOT NULL,
    run_id   BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    PRIMARY KEY (incident, at, run_id)
);
CREATE INDEX sightings_by_run ON sightings (run_id);

-- A series of repeats by `flakeward stress`, and each way in which a test failed in it. Its run has no parts.
CREATE TABLE series (
    run_id BIGINT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    at     BIGINT NOT NULL,
    ran    BIGINT NOT NULL,
    json   TEXT NOT NULL
);
CREATE TABLE findings (
    run_id   BIGINT NOT NULL REFERENCES series ON DELETE CASCADE,
    test_key BIGINT NOT NULL,
    json     TEXT NOT NULL
);
CREATE INDEX findings_by_series ON findings (run_id);
CREATE INDEX findings_by_test ON findings (test_key);

-- The verdict that each fingerprint of a run was judged with. The evidence is kept with the one that was asked about.
CREATE TABLE verdicts (
    run_id         BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    fingerprint    TEXT NOT NULL,
    verdict        TEXT NOT NULL,
    evidence       TEXT,
    ever_found_bug BIGINT NOT NULL,
    PRIMARY KEY (run_id, fingerprint)
);

-- The fingerprints whose latest action was `ask`, and why.
CREATE TABLE questions (
    fingerprint TEXT PRIMARY KEY,
    run_id      BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    reason      TEXT NOT NULL
);
CREATE INDEX questions_by_run ON questions (run_id);

-- A server's work. A job that is done keeps its row, so that a webhook which is delivered again is known.
CREATE TABLE jobs (
    id      INTEGER PRIMARY KEY,
    subject TEXT NOT NULL,
    task    TEXT NOT NULL,
    at      BIGINT NOT NULL,
    state   TEXT NOT NULL CHECK (state IN ('waiting', 'done', 'set aside')),
    tries   BIGINT NOT NULL,
    error   TEXT NOT NULL
);
CREATE INDEX jobs_by_subject ON jobs (subject);
CREATE INDEX jobs_unfinished ON jobs (state, id) WHERE state <> 'done';

-- The files of `.flakeward/` that were uploaded with a run.
CREATE TABLE settings (digest INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE run_settings (
    run_id  BIGINT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    on_base BIGINT NOT NULL,
    digest  BIGINT NOT NULL
);

-- What a server said of a run when it had this many parts.
CREATE TABLE answers (
    run_id      BIGINT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    parts       BIGINT NOT NULL,
    exit_status BIGINT NOT NULL,
    json        TEXT NOT NULL,
    plain       TEXT NOT NULL,
    markdown    TEXT NOT NULL
);

CREATE TABLE verdict_cache (cache_key TEXT PRIMARY KEY, verdict TEXT NOT NULL, at BIGINT NOT NULL);

-- A team's labelled cases. Each holds its own evidence, so it outlives the run that it came from.
CREATE TABLE golden_cases (id TEXT PRIMARY KEY, json TEXT NOT NULL);

-- Quarantine entries as they were last seen, so that deleting an expired line does not hide that it expired.
CREATE TABLE quarantine_entries (line TEXT PRIMARY KEY, expires TEXT NOT NULL);

-- The attempts that the worker has recorded, and the failures that people have accepted.
CREATE TABLE github_notes (topic TEXT NOT NULL, name TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (topic, name));
