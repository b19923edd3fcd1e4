"""S1 to S6 in the closed loop, with hostile controllers behind the monitor. benchmarks/monitor.py runs more."""

import pytest

from benchmarks.monitor import hostile_runs, sound_runs
from tests.firmware.hostile import KINDS, hostile_library
from tests.firmware.programs import untrained


@pytest.fixture(scope="module")
def hostile():
    project, library = untrained("forwarder")
    return project, hostile_library(library)


@pytest.mark.parametrize("kind", KINDS)
def test_the_monitor_keeps_the_safety_requirements(hostile, kind):
    runs = list(hostile_runs(*hostile, kind, range(6)))
    assert not [run for run in runs if run.unsafe]
    # A silent controller is one only at an overspeed, which these runs do not have.
    assert any(run.findings for run in runs) or kind == "silent"


@pytest.mark.parametrize("law", ["pi", "mpc"])
def test_it_leaves_a_sound_controller_alone(law):
    assert not [run for run in sound_runs(*untrained("forwarder"), law, range(40)) if run.findings]
