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
