"""The C of 0.2.0 passed that version's judge with these hazards. It fails now, and its sound drives still pass."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from swashplate.judge.campaign.batch import judge_batch
from swashplate.judge.judging import judge_run
from swashplate.pil.host import HostController
from swashplate.plant.scenarios import switches

DATA = Path(__file__).parents[1] / "data"


@pytest.mark.parametrize("controller", ["pi", "ann", "mpc"])
def test_its_duty_cycles_pass(released, controller):
    assert not [name for name in released.project.duties if released.sil(controller, name).metrics.mishaps]


@pytest.mark.parametrize(
    ("file", "key"),
    [
        ("valve_stuck_lever_neutral", "seized_stop_m"),
        ("cruise_one_sample", "fails_to_stop"),
        ("seat_chatter", "too_fast"),
        ("cruise_resumes", "too_fast"),
        ("valve_frees", "freed_launch"),
        ("speed_stuck_never_parks", "unparked"),
        ("power_loss", "parks_at_speed"),
    ],
)
def test_a_hazard_breaks_a_safety_requirement(released, tmp_path, file, key):
    """The files are the forwarder's, which idles at 900 rev/min."""
    (tmp_path / "run.csv").write_text((DATA / "hazards" / f"{file}.csv").read_text().replace(",900", ",1000"))
    metrics = released.sil("pi", str(tmp_path / "run.csv")).metrics
    assert key in metrics.breached and metrics.unsafe


def test_it_launches_after_an_outage(released, tmp_path):
    rows = "time_s,direction,drive_pedal_pct,seat 0,0,0,1 1,0,0,1 1,1,100,1 10,1,100,1 10.2,0,0,0 25,0,0,0"
    (tmp_path / "run.csv").write_text(rows.replace(" ", "\n"))
    project, controller = released.project, HostController(released.frozen.library, "pi")
    scenario = replace(
        project.scenario(str(tmp_path / "run.csv")), switches={switches.ECU_AWAY: switches.on_from(10, 2)}
    )
    trace = project.loop.run(controller, scenario)
    assert abs(trace["speed_kmh"][238]) < 0.5 and trace["speed_kmh"][240:].max() > 5
    assert "drives_off" in judge_run(trace, scenario, project.loop, controller.fork).breached


def test_a_scenario_that_never_unlocks_the_drive_fails_its_own_limit_and_says_why(released, tmp_path):
    rows = "time_s,direction,drive_pedal_pct,seat,limit_stopping_distance_m"
    rows += " 0,0,0,0,9 1,1,0,1,9 2,1,80,1,9 8,1,0,1,9 14,1,0,1,9"
    (tmp_path / "run.csv").write_text(rows.replace(" ", "\n"))
    metrics = released.sil("pi", str(tmp_path / "run.csv")).metrics
    assert metrics.breached == ("stopping_distance_m",) and "never exercised" in metrics.breach
    assert metrics.requirements["stopping_distance_m"].status == "not exercised"
    (tmp_path / "run.csv").write_text(rows.replace(" 0,0,0,0,9", " 0,0,0,1,9 1,0,0,1,9").replace(" ", "\n"))
    assert released.sil("pi", str(tmp_path / "run.csv")).metrics.requirements["stopping_distance_m"].status == "pass"


def test_the_lanes_agree_with_sil_and_do_not_depend_on_their_neighbours(released):
    project, controller = released.project, HostController(released.frozen.library, "mpc")
    names = [f"{family}:{number}" for family in ("driving", "faults", "operator") for number in range(8)]
    scenarios = [project.scenario(name) for name in names]
    batch = {each.name: metrics for _, each, metrics in judge_batch(project.loop, {0: controller.fork}, scenarios)}
    errors = []
    for name in names:
        alone = released.sil("mpc", name).metrics
        assert (alone.breached, alone.failure) == (batch[name].breached, batch[name].failure)
        errors += [abs(usage - batch[name].usages.get(key, 0)) for key, usage in alone.usages.items()]
    assert np.percentile(errors, 99) < 0.03
    ((_, _, by_itself),) = judge_batch(project.loop, {0: controller.fork}, scenarios[3:4])
    assert by_itself == batch[names[3]]
