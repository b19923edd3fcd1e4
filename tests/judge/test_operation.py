"""That what a drive function is held to can fail."""

from dataclasses import replace

import pytest

from swashplate.judge.judging import judge_run
from swashplate.pil.host import HostController
from swashplate.plant.drive_signals import DriveState

BRAKING = "time_s,direction,drive_pedal_pct,service_brake_pct,payload_kg"
BRAKING += " 0,0,0,0,1250 1,0,0,0,1250 1,1,50,0,1250 8,1,50,0,1250 8,1,50,100,1250 11,1,50,100,1250"
STRONG_BRAKE = {"vehicle.service_brake_g": 0.8, "engine_inertia": 5}
HILL = "time_s,direction,drive_pedal_pct,slope_pct 0,0,0,25 1,0,0,25 1,1,10,25 7,1,10,25"


class Flawed:
    """The real drive function, with its inputs or its outputs changed."""

    def __init__(self, controller, inputs=lambda given: {}, outputs=lambda given, issued: {}):
        self._controller, self._inputs, self._outputs = controller, inputs, outputs
        self.tuning, self.switch_on = controller.tuning, controller.switch_on

    def drive(self, inputs):
        outputs, command = self._controller.drive(inputs._replace(**self._inputs(inputs)))
        return outputs._replace(**self._outputs(inputs, outputs)), command


@pytest.fixture
def judged(tmp_path, released):
    project, library = released.project, released.frozen.library

    def judged(text, parameters=(), **flaws):
        (tmp_path / "run.csv").write_text(text.replace(" ", "\n"))
        scenario = replace(project.scenario(str(tmp_path / "run.csv")), parameters=dict(parameters))
        trace = project.loop.run(Flawed(HostController(library, "pi"), **flaws), scenario)
        return judge_run(trace, scenario, project.loop, lambda: None)

    return judged


def test_sound_runs_pass_with_their_figures(judged):
    braking, hill = judged(BRAKING), judged(HILL)
    assert not braking.mishaps and not hill.mishaps and braking.supervisor is None
    assert (hill.braking_relief_s, braking.take_back_m) == (None, None)
    assert braking.judged["braking_relief_s"] <= 0.3 and hill.judged["take_back_m"] < 0.05


def test_a_pump_that_drives_on_against_the_brake_fails(judged):
    late = judged(
        BRAKING,
        STRONG_BRAKE,
        inputs=lambda given: {"service_brake_pct": given.service_brake_pct * (given.control_count > 168)},
    )
    assert "braking_relief_s" in late.breached and late.machine_limit is None


def test_swash_plates_that_are_too_slow_for_the_brake_are_the_machines_limit(judged):
    slow = judged(BRAKING.replace(",50,", ",40,"), STRONG_BRAKE | {"swash.pump_stroke_time_s": 2.5})
    assert slow.braking_relief_s > 0.3 and "too slow" in slow.machine_limit and not slow.mishaps


def test_a_parking_brake_that_lets_go_too_soon_fails(judged):
    def at_once(given, issued):
        return {
            "apply_parking_brake": int(given.control_count < 22),
            "forward_ma": issued.forward_ma * (given.control_count > 60),
        }

    assert "take_back_m" in judged(HILL, outputs=at_once).breached


def test_a_transmission_that_goes_on_braking_after_a_dab_of_the_brake_fails(judged):
    dab = "time_s,direction,drive_pedal_pct,service_brake_pct 0,0,0,0 1,0,0,0 1,1,90,0 8,1,90,0 8,1,90,10 8.1,1,90,10"
    dab += " 8.1,1,90,0 11,1,90,0"
    assert not judged(dab).mishaps
    cut = judged(dab, outputs=lambda given, issued: {"forward_ma": 0} if 160 < given.control_count < 175 else {})
    assert "brake_release_m_s2" in cut.breached


def test_both_coils_at_once_fail(judged):
    metrics = judged(BRAKING, outputs=lambda given, issued: {"reverse_ma": 1.0})
    assert metrics.breached == ("coils",) and metrics.unsafe


def test_what_the_drive_function_says_of_the_demand_changes_nothing(judged):
    def boasting(given, issued):
        return {"speed_ref_kmh": 30.0, "engine_demand_rpm": 900.0, "drive_state": DriveState.LOCKED, "parking_state": 1}

    assert judged(BRAKING, outputs=boasting).requirements == judged(BRAKING).requirements


def test_a_vehicle_that_is_left_and_not_parked_fails(judged):
    left = "time_s,direction,drive_pedal_pct,seat 0,0,0,1 1,0,0,1 1,1,20,1 4,1,20,1 4,1,0,0 14,1,0,0"
    assert not judged(left).mishaps
    assert judged(left, outputs=lambda given, issued: {"apply_parking_brake": 0}).breached == ("unparked",)
