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
