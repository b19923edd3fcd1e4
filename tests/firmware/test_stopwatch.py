import subprocess
from pathlib import Path

import pytest

TICK_NS = 1000 / 24  # the BeagleBone Black's 24 MHz


@pytest.fixture(scope="module")
def stopwatch(sanitized):
    program = sanitized(Path(__file__).with_name("simulated_clock.c"))

    def run(step_ns, read_ns=1000, tick_ns=TICK_NS, start_ns=1, interrupt_every_ns=1e30):
        arguments = map(str, (step_ns, read_ns, tick_ns, start_ns, interrupt_every_ns))
        step, first, *steps_taken = subprocess.check_output([program, *arguments]).split()
        assert steps_taken == [b"1", b"1"]
        return float(step), float(first)

    return run


@pytest.mark.parametrize("step_ns", [30, 208, 4830, 900_000])
@pytest.mark.parametrize(("read_ns", "tick_ns"), [(1000, TICK_NS), (5, 1000), (20, 1)])
def test_a_step_is_timed_to_one_percent_however_slow_or_coarse_the_clock(stopwatch, step_ns, read_ns, tick_ns):
    step, first = stopwatch(step_ns, read_ns, tick_ns)
    assert step == pytest.approx(step_ns, rel=0.011)
    assert first == pytest.approx(step_ns + read_ns, abs=tick_ns + 1)


@pytest.mark.parametrize("start_ns", [2**32 - before for before in (1100, 3000, 50_000, 400_000)])
def test_the_clock_may_wrap_around(stopwatch, start_ns):
    assert stopwatch(208, start_ns=start_ns) == pytest.approx((208, 1208), rel=0.04)


def test_interrupts_do_not_count_as_the_steps_time(stopwatch):
    for start_ns in range(1, 10**6, 10**5):
        assert stopwatch(208, start_ns=start_ns, interrupt_every_ns=10**6)[0] == pytest.approx(208, rel=0.011)


def test_a_clock_that_stands_still_does_not_hang_the_board(stopwatch):
    assert stopwatch(208, tick_ns=1e18) == (0, 0)
