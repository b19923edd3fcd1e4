"""One build for all gears: each gear's copy drives as a build of its own would, and a shift waits for a standstill."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest

from swashplate import Chain, SwashplateError
from swashplate.codegen.controllers.library import generate
from swashplate.controller.designs import Designs
from swashplate.controller.laws.vehicle.pi import VehiclePi
from swashplate.judge.judging import judge_run
from swashplate.pil.host import HostController
from swashplate.plant.drive_signals import CalibrationState, DriveState, FailedControl
from swashplate.plant.signals import Failed
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.stages.study import differing_samples
from tests.firmware.programs import at

QUICK = """
[pi]
tuning_runs = 0
[tuning]
gear2_forward_speed_kmh = 20
[campaign]
controller = "pi"
uncertain_points = 0
"""
FLAT_OUT = "0,0,0 1,1,0 1.2,1,100 16,1,100 16.2,1,0 24,0,0"


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gearbox")
    (folder / "swashplate.toml").write_text(PRESETS["telehandler"].read_text().replace("[pi]\n", "") + QUICK)
    return Chain(folder, folder / "results")


@pytest.fixture(scope="module")
def library(chain):
    return chain.library_with(["pi"])


class Told(HostController):
    """Is told `gear_at(time_s)`, and is switched on only once, so that one run can go on from another."""

    def __init__(self, library):
        super().__init__(library, "pi")
        self.on, self.period_s = False, library.interface.sample_time_s

    def switch_on(self, tuning, kept):
        if not self.on:
            super().switch_on(tuning, kept)
        self.on, self.samples = True, 0

    def drive(self, inputs):
        self.set_gear(self.gear_at(self.samples * self.period_s))
        self.samples += 1
        return super().drive(inputs)


def driven(chain, controller, gear, gear_at, rows=FLAT_OUT, columns=""):
    project, file = chain.gears[gear - 1], chain.folder.path / "drive.csv"
    file.write_text("\n".join([f"time_s,direction,drive_pedal_pct{columns}", *rows.split()]))
    controller.gear_at = gear_at
    return project.loop.run(controller, project.scenario(str(file)))


@pytest.mark.parametrize("scenario", ["y-cycle", "shuttle"])
def test_second_gear_drives_as_a_build_for_that_gear_alone(chain, library, scenario):
    project = chain.gears[1]
    alone = generate("alone", Designs(project.stack, {"pi": VehiclePi()}, chain.build_of(["pi"]).designs[0].estimators))
    builds = alone.with_tuning({"forward_speed_kmh": 20}), library.in_gear(2)
    own, shared = (project.loop.run(HostController(each, "pi"), project.scenario(scenario)) for each in builds)
    assert set(shared["model_index"]) == {1} and np.abs(shared["speed_kmh"]).max() > 14
    assert differing_samples(own, replace(shared, columns={**shared.columns, "model_index": own["model_index"]})) == 0


def test_it_shifts_at_a_standstill_through_neutral_with_no_fault(chain, library):
    controller = Told(library)
    working = driven(chain, controller, 1, lambda _: 1)
    late = "0,0,0 4,1,0 4.2,1,100 20,1,100"
    road = driven(chain, controller, 2, lambda time_s: 0 if time_s < 1 else 2, late)
    assert at(working, "speed_kmh", 16)[0] < 17 and road["speed_kmh"][-1] == pytest.approx(20, abs=0.3)
    assert at(road, "model_index", 1.2, 1.5) == [0, 1] and road["apply_parking_brake"][road["time_s"] < 4].all()
    assert not any(road[name].any() for name in ("failed_controls", "failed_signals", "monitor_findings"))


@pytest.mark.parametrize("told", [0, 1, 7])
def test_another_gear_on_the_move_is_a_fault_that_stops_and_parks_it(chain, library, told):
    held = "0,0,0 1,1,0 1.2,1,100 25,1,100"
    trace = driven(chain, Told(library.in_gear(2)), 2, lambda time_s: 2 if time_s < 12 else told, held)
    moving = np.abs(trace["speed_kmh"]) > 0.5
    assert at(trace, "speed_kmh", 12)[0] > 15 and set(trace["model_index"][moving]) == {1}
    assert set(trace["failed_controls"]) == {0, FailedControl.SWITCHES} and not trace["monitor_findings"].any()
    assert not moving[trace["time_s"] > 20].any() and trace["apply_parking_brake"][-1]
    assert trace["drive_state"][-1] == DriveState.LOCKED and trace["model_index"][-1] == (told != 1)


def test_one_wrong_sample_of_the_gear_changes_nothing(chain, library):
    trace = driven(chain, Told(library), 1, lambda time_s: 2 if 10 <= time_s < 10.04 else 1)
    assert at(trace, "speed_kmh", 11)[0] > 12 and not trace["model_index"].any() and not trace["failed_controls"].any()


def test_a_shift_keeps_a_failed_sensor(chain, library):
    controller = Told(library)
    dying = "0,0,0,0 1,1,0,0 1.2,1,50,0 5,1,50,1 10,1,0,1 16,0,0,1"
    driven(chain, controller, 1, lambda _: 1, dying, ",fault_motor_speed_zero")
    after = driven(chain, controller, 2, lambda _: 2, "0,0,0 3,0,0")
    assert after["model_index"][-1] == 1 and after["failed_signals"][-1] == Failed.MOTOR_SPEED


def test_a_reset_on_the_move_keeps_the_gear(chain, library):
    project = chain.gears[1]
    (file := chain.folder.path / "reset.csv").write_text(
        "time_s,direction,drive_pedal_pct,fault_restart\n0,0,0,0\n1,1,0,0\n1.2,1,100,0\n12,1,100,1\n12.1,1,100,0\n22,1,100,0"
    )
    scenario, fork = project.scenario(str(file)), HostController(library.in_gear(2), "pi").fork
    trace = project.loop.run(fork(), scenario)
    assert set(trace["model_index"]) == {1} and abs(trace["speed_kmh"][-1]) < 0.1
    assert not judge_run(trace, scenario, project.loop, fork).unsafe


def test_the_calibration_is_refused_in_second_gear(chain, library):
    trace = driven(chain, Told(library.in_gear(2)), 2, lambda _: 2, "0,0,0,0 2,0,0,1 3,1,0,1 4,1,0,1", ",calibrate")
    assert trace["calibration_state"][-1] == CalibrationState.FAILED and not trace["forward_ma"].any()


def test_the_node_takes_the_gear_from_the_bus(chain):
    run = Chain(chain.project.source, chain.folder.path, gear=2).hil("pi", "y-cycle")
    assert run.trace["model_index"][-1] == 1 and not run.metrics.unsafe and run.trace["speed_kmh"].max() > 5


def test_the_self_test_covers_both_gears(chain, tmp_path):
    folder = chain.build_of(["pi"]).code().folder / "c"
    files = [*folder.glob("*.c"), *folder.glob("selftest/*.c")]
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", *files, "-lm", "-o", tmp_path / "run"], check=True)
    said = subprocess.run([tmp_path / "run"], check=True, capture_output=True, text=True).stdout
    assert said.count("PASS") == 4 and "gear2_pi_drive" in said


def test_a_controller_passes_only_in_every_gear(chain):
    results = chain.qualification(["pi"], 7, None)
    campaign, road = results.campaign, results.campaign.other_gears[2].verdicts["pi"]
    assert all("--gear 2" in command for command in road.replays.values())
    assert (chain.folder.path / "qualification/gear2/report.html").is_file()
    first, failed = replace(campaign.verdicts["pi"], passed=True), [replace(road.findings[0], passed=False)]
    failing = replace(campaign, verdicts={"pi": replace(road, findings=failed)})
    joined = replace(campaign, verdicts={"pi": first}).with_gear(2, failing)
    assert not joined.verdicts["pi"].passed and joined.recommended is None


def test_a_gear_that_the_machine_lacks_is_refused(chain):
    with pytest.raises(SwashplateError, match="has no gear 3"):
        Chain(chain.project.source, chain.folder.path, gear=3)
