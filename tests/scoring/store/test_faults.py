import os
import resource
from pathlib import Path

from benchmarks.faults import Saving, Trials, Writer
from fallrisk.errors import StoreError


class SavingToASmallFile(Saving):
    def __call__(self, url, n):
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.most_bytes, self.most_bytes))
        super().__call__(url, n)


class LimitedTrials(Trials):
    def file_cannot_grow(self):
        job = SavingToASmallFile()
        job.most_bytes = 20_000 + (
            0 if self.is_new else Path(self.engine.url.database).stat().st_size
        )
        return [writer := Writer(job, self.url)], writer.ended(StoreError.exit_code)


def test_faults_leave_only_whole_runs(any_database):
    trials = Trials(os.environ["DB"], Saving())
    trials.trial("kill", is_new=True)
    trials.trial("kill", is_new=False)
    trials.trial("two_at_once", is_new=True)
    if not trials.is_sqlite:
        trials.trial("cut_connection", is_new=False)


def test_a_file_that_cannot_grow_loses_nothing(tmp_path):
    trials = LimitedTrials(f"sqlite:///{tmp_path / 'scores.db'}", Saving())
    for is_new in True, False:
        assert trials.trial("file_cannot_grow", is_new) == "committing"
