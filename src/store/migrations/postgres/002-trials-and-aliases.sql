-- The SQLite migration with this name explains it.

CREATE TABLE trials (
    part_id  BIGINT NOT NULL REFERENCES parts ON DELETE CASCADE,
    test_key BIGINT NOT NULL,
    json     TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (part_id, test_key)
);
CREATE INDEX trials_by_test ON trials (test_key, part_id);

ALTER TABLE failures ADD COLUMN statement TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE signatures ADD COLUMN statement TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE failures ADD COLUMN aliases TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE failures ADD COLUMN earlier_tests TEXT COLLATE "C" NOT NULL DEFAULT '';

ALTER TABLE runs ADD COLUMN tree TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN last_revert TEXT COLLATE "C" NOT NULL DEFAULT '';

CREATE TABLE uploads (
    run_id   BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    digest   BIGINT NOT NULL,
    identity BIGINT,
    token    TEXT COLLATE "C" NOT NULL,
    memory   BIGINT NOT NULL,
    PRIMARY KEY (run_id, digest, token)
);

ALTER TABLE parts ADD COLUMN uploaded BIGINT NOT NULL DEFAULT 0;

CREATE TABLE cut_uploads (
    part_id  BIGINT NOT NULL REFERENCES parts ON DELETE CASCADE,
    arrival  BIGINT NOT NULL,
    awaited  BIGINT NOT NULL,
    identity BIGINT,
    received BIGINT NOT NULL,
    digest   BIGINT NOT NULL
);
CREATE INDEX cut_uploads_by_part ON cut_uploads (part_id);

CREATE TABLE tokens (
    name       TEXT COLLATE "C" PRIMARY KEY,
    digest     TEXT COLLATE "C" NOT NULL UNIQUE,
    permission TEXT COLLATE "C" NOT NULL,
    repository TEXT COLLATE "C",
    at         BIGINT NOT NULL
);
CREATE TABLE sign_ins (
    digest TEXT COLLATE "C" PRIMARY KEY,
    token  TEXT COLLATE "C" REFERENCES tokens ON DELETE CASCADE,
    ends   BIGINT NOT NULL
);

CREATE TABLE decisions (
    run_id BIGINT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    parts  BIGINT NOT NULL,
    at     BIGINT NOT NULL,
    green  BIGINT NOT NULL,
    json   TEXT COLLATE "C" NOT NULL
);

CREATE TABLE owners (test_key BIGINT PRIMARY KEY, names TEXT COLLATE "C" NOT NULL);

ALTER TABLE questions ADD COLUMN rule TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE questions DROP CONSTRAINT questions_pkey, ADD PRIMARY KEY (fingerprint, run_id);
ALTER TABLE answers ADD COLUMN pipeline TEXT COLLATE "C";
ALTER TABLE jobs ADD COLUMN outcome TEXT COLLATE "C";
CREATE INDEX verdicts_by_fingerprint ON verdicts (fingerprint, run_id) WHERE evidence IS NOT NULL;

CREATE TABLE branch_entries (
    run_id  BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    digest  BIGINT NOT NULL,
    branch  TEXT COLLATE "C" NOT NULL,
    line    TEXT COLLATE "C" NOT NULL,
    expires TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (run_id, digest)
);
