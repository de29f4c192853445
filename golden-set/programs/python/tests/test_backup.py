import json
import os
import tempfile
import time
import unittest
from pathlib import Path

from app import backup


class SnapshotTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "notes.txt").touch()

    def test_runs_a_hook(self):
        backup.HOOKS.append("db.dump")
        self.assertIn("db.dump", backup.snapshot(self.folder))

    def test_lists_the_folder(self):
        self.assertEqual(backup.snapshot(self.folder), ["notes.txt"])

    def test_export_has_a_summary(self):
        target = self.folder / "export.json"
        backup.start_export(target)
        while not target.exists():
            time.sleep(0.01)
        time.sleep(0.04)
        self.assertEqual(json.loads(target.read_text()), {"files": 3})

    def test_staging_area(self):
        staging = os.path.join(tempfile.gettempdir(), "backup-staging")
        os.mkdir(staging)
        self.addCleanup(os.rmdir, staging)
        self.assertTrue(os.path.isdir(staging))


class ArchiveTest(unittest.TestCase):
    def test_01_configure(self):
        os.environ["BACKUP_WORKERS"] = "4"
        self.assertEqual(backup.workers(), 4)

    def test_02_splits_between_workers(self):
        self.assertEqual(100 // backup.workers(), 25)

    def test_name(self):
        self.assertEqual(backup.archive_name(1_700_000_000), "backup-20231114-2213.tar")

    def test_chunks_join_up(self):
        chunks = dict([backup.new_chunk("head"), backup.new_chunk("tail")])
        self.assertEqual([chunks[key] for key in sorted(chunks)], ["head", "tail"])

    def test_compressor_download(self):
        digest = backup.fetch_tool("https://downloads.example.org/zpack/1.4/zpack.tar.gz")
        self.assertEqual(len(digest), 64)

    def test_prune_keeps_the_newest(self):
        self.assertEqual(backup.prune([3, 9, 1, 7], keep=2), [7, 9])

    def test_restores_by_name(self):
        self.assertEqual(backup.restore("monday", {"monday": "notes"}), "notes")

    def test_verify(self):
        backup.verify()
