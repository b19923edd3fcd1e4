import numpy as np
import pytest

from benchmarks.synthetic_logs import lever_drive, own_log
from swashplate.common.signal import Interval
from swashplate.plant.logs.channel import Channel
from swashplate.plant.logs.fingerprint import FINGERPRINT, fingerprint, holds
from swashplate.plant.logs.log import Log

TIMES = np.arange(4500) / 50


@pytest.fixture(scope="module")
def speeds(forwarder):
    """Of one machine, driven by one script with a human's scatter."""
    return [own_log(forwarder, {}, *lever_drive(forwarder, seed, 90), seed)["motor_rpm"] for seed in range(6)]


def log_of(times, speeds):
    return Log("", {"motor_rpm": Channel(times, speeds)}, {}, [Interval(times[0], times[-1])])


@pytest.mark.parametrize(
    "copy",
    [
        lambda own, other: (TIMES, own.round(-2)),
        lambda own, other: (TIMES[3::25] + 7.3, own[3::25]),
        lambda own, other: (times := np.arange(0, 89, 0.03), np.interp(times, TIMES, own)),
        lambda own, other: (TIMES, np.convolve(own, np.ones(10) / 10, "same")),
        lambda own, other: (TIMES, -(own * 0.1047).round(1) / 0.1),
        lambda own, other: (TIMES[833:2000:5], own[833:2000:5].round(-1)),
        lambda own, other: (TIMES, np.concatenate([other[:3000], own[1007:2507]])),
    ],
    ids=["rounded", "at 2 Hz", "at 33 Hz", "filtered", "in other units", "cut", "joined to another"],
)
def test_a_copy_is_known(speeds, copy):
    kept = fingerprint(log_of(TIMES, speeds[0]))
    assert FINGERPRINT.fullmatch(kept) and holds(log_of(*copy(speeds[0], speeds[1])), kept)


def test_another_run_of_the_same_script_is_not(speeds):
    logs = [log_of(TIMES, each) for each in speeds]
    assert np.array_equal([[holds(log, fingerprint(each)) for each in logs] for log in logs], np.eye(len(logs)))


def test_a_short_drive_is_known_and_a_steady_one_is_in_no_other(speeds):
    assert holds(log_of(TIMES, speeds[0]), fingerprint(log_of(TIMES[400:1000], speeds[0][400:1000])))
    assert not holds(log_of(TIMES, 0 * TIMES), fingerprint(log_of(TIMES, 0 * TIMES + 500)))
