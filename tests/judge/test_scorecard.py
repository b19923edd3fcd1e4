"""The scorecard's figures, on drives that have a closed form, and on the generated C."""

from functools import partial

import numpy as np
import pytest
from pydantic import ValidationError

from swashplate.common.errors import SwashplateError
from swashplate.controller.loop.trace import STALLED, Failure, Trace
from swashplate.judge.requirements import LIMIT_UNITS
from swashplate.judge.scorecard import FIGURES, TASKS, ScorecardRequirements, bounds, measure, required, task
from swashplate.judge.scorecard.course import course_of
from swashplate.judge.scorecard.measuring import Attempt, read
from swashplate.judge.scorecard.tasks import Task
from swashplate.pil.host import HostController
from swashplate.workflow.report.scorecard import scorecard_table

TIMES = np.arange(0, 30, 0.01).round(2)
START_S = 5


@pytest.fixture
def drive(tractor):
    def made_up(before_kmh, after_kmh, failure=None, **points):
        """Each column runs through its points, whose times count from the task's start."""
        points = {"pump_rpm": {0: 2000}, "motor_rpm": {0: 1000}} | points
        columns = {name: np.interp(TIMES - START_S, [*each], [*each.values()]) for name, each in points.items()}
        trace = Trace({"time_s": TIMES} | columns, [], failure)
        return Attempt(Task(None, START_S, before_kmh, after_kmh), trace, tractor.machine.sheet)

    return made_up


def test_a_launch_is_timed_from_the_pedal(drive):
    launch = drive(0, 10, speed_kmh={0.7: 0, 2.7: 10})
    assert read("launch_s", launch) == pytest.approx(0.7 + 1.8)
    assert read("pedal_to_motion_s", launch) == pytest.approx(0.7 + 0.1)


def test_a_launch_that_falls_short_or_stalls_never_ends(drive):
    assert read("launch_s", drive(0, 10, speed_kmh={0: 0, 2: 8.9})) is None
    assert read("launch_s", drive(0, 10, Failure(STALLED, 30), speed_kmh={0: 0, 2: 10})) is None


def test_the_slowest_release_counts(drive):
    quick, slow = (drive(10, 0, speed_kmh={delay_s: 10, delay_s + 2: 0}) for delay_s in (0.2, 1.5))
    assert read("release_to_braking_s", quick, slow, quick) == pytest.approx(1.6)


@pytest.mark.parametrize("share", [1, 0.93])
def test_a_slower_start_shortens_neither_stop_nor_reversal(drive, share):
    """At 2 m/s² from 5 m/s."""
    stop = drive(18, 0, speed_kmh={0: 18 * share, 2.5 * share: 0})
    reversal = drive(18, -9, speed_kmh={0: 18 * share, 2.5 * share + 1.25: -9})
    assert read("stop_m", stop) == pytest.approx(5**2 / (2 * 2), rel=1e-3)
    assert read("reversal_s", reversal) == pytest.approx(2.5 + 0.9 * 1.25)


def test_a_stop_needs_the_speed_before_it_and_rest_after_it(drive):
    assert read("stop_m", drive(18, 0, speed_kmh={0: 9, 1: 0})) is None
    assert read("stop_m", drive(18, 0, speed_kmh={0: 18, 2: 0.4})) is None


def test_running_away_downhill_earns_nothing(drive):
    assert read("descent_kmh", drive(10, 10, speed_kmh={0: 10, 9: 7})) == pytest.approx(7)
    assert read("descent_kmh", drive(10, 10, speed_kmh={0: 10, 9: 11})) == 10
    assert read("descent_kmh", drive(10, 10, speed_kmh={0: 10}, pump_rpm={0: 2600, 9: 3200})) is None


@pytest.mark.parametrize(
    ("shares", "least", "held"),
    [
        ({0: 0.1, 3: 0.9}, 90, 90),
        ({0: 0.1, 1: 1, 2: 0.2, 6: 0.8}, 20, 80),
        ({0: 0.1, 1: 0.65, 2: 0.3, 6: 0.9}, 30, 90),
        ({0: 0.1, 1: 0.4, 2: 0.2, 6: 0.9}, 90, 90),  # it had not pushed yet
        ({0: 0.1, 1: 0.4}, 40, 40),
    ],
)
def test_a_push_that_collapses_shows(drive, shares, least, held):
    pile = drive(3, 0, pressure_bar={time_s: 340 * share for time_s, share in shares.items()})
    assert (read("least_push_pct", pile), read("held_push_pct", pile)) == pytest.approx((least, held))


def test_a_quarter_of_the_pedal_must_push_at_all(drive):
    none, some, full = (drive(3, 0, pressure_bar={0: bar}) for bar in (0, 120, 300))
    assert read("quarter_push_pct", some, full) == pytest.approx(40)
    assert read("quarter_push_pct", none, full) is None


def test_a_y_cycle_ends_at_rest_after_its_last_leg(drive):
    speeds = {0: 0, 2: 9, 6: -9, 10: 9, 14: -9, 16: -9, 19: 0}
    cycle = drive(0, 9, speed_kmh=speeds, drive_pedal_pct={15.99: 80, 16: 0}, fuel_l_h={0: 3.6})
    assert read("y_cycle_s", cycle) == pytest.approx(19 - 0.5 / 3)
    assert read("y_cycle_l", cycle) == pytest.approx((19 - 0.5 / 3) / 1000)
    assert read("y_cycle_s", drive(0, 9, speed_kmh=speeds, drive_pedal_pct={0: 80})) is None


def test_fuel_is_not_saved_by_driving_slower(drive):
    assert read("eco_fuel_l_km", drive(5, 5, speed_kmh={0: 5}, fuel_l_h={0: 3})) == pytest.approx(0.6)
    assert read("eco_fuel_l_km", drive(5, 5, speed_kmh={0: 4}, fuel_l_h={0: 1})) is None


def test_each_figure_can_be_required():
    assert not FIGURES.keys() & LIMIT_UNITS.keys()
    assert required(ScorecardRequirements(launch_s=3)) == {"launch_s": 3}
    assert {name for each in FIGURES.values() for name in each.tasks} == set(TASKS)
    with pytest.raises(ValidationError):
        ScorecardRequirements(stop_m=-1)


def test_the_table_judges_each_way_and_fails_a_never():
    scores = {"pi": {"launch_s": 3.5, "overload_kmh": 7.0, "stop_m": None, "reversal_s": 4.0}}
    table = scorecard_table(scores, {"launch_s": 1.5}, {"launch_s": 3, "overload_kmh": 6, "stop_m": 5})
    rows = {row[0].text: [cell.text for cell in row[1:]] for row in table.rows}
    assert table.header == ["", "required", "pi", "best"]
    assert rows["Launch, s"] == ["≤ 3", "3.5 FAIL", "1.5"]
    assert rows["Speed under overload, km/h"] == ["≥ 6", "7", "–"]
    assert rows["Stop, m"] == ["≤ 5", "never FAIL", "–"]
    assert rows["Reversal, s"] == ["", "4", "–"]
    assert "scorecard:stop" in table.notes[-1]


def test_the_c_completes_the_tasks_and_beats_no_bound(quick_forwarder):
    project, library = quick_forwarder.project, quick_forwarder.library
    scores, best = measure(project.loop, partial(HostController, library, "pi")), bounds(project.machine, {})
    assert scores.keys() == best.keys() == FIGURES.keys()
    assert {key for key, value in scores.items() if value is None} <= {"idle_hill_launch_s"}
    for key, figure in FIGURES.items():
        if None not in (scores[key], best[key]):
            assert figure.meets(best[key], scores[key]), key


@pytest.mark.parametrize("tuning", [{}, {"work_half_pedal_pct": 75, "forward_speed_kmh": 10, "reverse_speed_kmh": 5}])
def test_the_pedal_asks_for_the_speeds_of_the_task(quick_forwarder, tuning):
    project, library = quick_forwarder.project, quick_forwarder.library.with_tuning(tuning)
    course = course_of(project.machine, library.interface.tuning)
    scenario = task("scorecard:reversal", project.machine, library.interface.tuning)
    asked = project.loop.run(HostController(library, "pi"), scenario)["speed_ref_kmh"]
    wanted = (8, -5) if tuning else (course.level.speed_kmh, -course.reverse_kmh)
    assert (asked.max(), asked.min()) == pytest.approx(wanted, rel=1e-3)


def test_a_misspelt_task_gets_a_suggestion(tractor):
    with pytest.raises(SwashplateError, match="reversal"):
        task("scorecard:reverse", tractor.machine, {})
