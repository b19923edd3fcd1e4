import math
import os
import random

from swashplate.judge.metrics import Metrics
from swashplate.workflow.store.memo import Memo


def test_only_new_jobs_run_and_results_keep_their_order_and_type(tmp_path):
    def work(mse):
        with (tmp_path / "ran").open("a") as file:
            file.write(f"{mse}\n")
        return Metrics(mse=mse)

    def ran_for(*values):
        (tmp_path / "ran").write_text("")
        results = Memo(tmp_path / "memo", Metrics).map(work, [([str(each)], (each,)) for each in values])
        assert repr(list(results)) == repr([Metrics(mse=each) for each in values])
        return sorted((tmp_path / "ran").read_text().split())

    assert ran_for(0.1, math.nan, math.inf) == ["0.1", "inf", "nan"]
    assert ran_for(0.2, math.inf, 1 / 3, math.nan, 0.1) == ["0.2", str(1 / 3)]
    for path in (tmp_path / "memo").iterdir():
        path.write_bytes(path.read_bytes()[:-1])
    assert ran_for(0.1) == ["0.1"]
    assert ran_for(0.1) == []


def test_those_used_longest_ago_are_dropped(tmp_path):
    memo, made = Memo(tmp_path, str, most_mb=0.25), []

    def use(name):
        for path in tmp_path.iterdir():  # A file's clock ticks more slowly than this test runs.
            os.utime(path, (0, path.stat().st_mtime - 1))
        memo.get([name], lambda: made.append(name) or random.randbytes(100_000).hex())

    for name in "abacab":
        use(name)
    assert made == list("abcb") and len(list(tmp_path.iterdir())) == 2
