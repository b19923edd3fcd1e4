"""The drive function's C on the presets' plants, from the operator's controls through the currents."""

from dataclasses import replace

import numpy as np
import pytest

from swashplate.judge.families.operator import MANOEUVRES
from swashplate.judge.judging import judge_run
from swashplate.pil.host import HostController
from swashplate.plant.drive_signals import DriveState, FailedControl, ParkingState
from swashplate.plant.scenarios.controls import CONTROL_FAULTS
from tests.firmware.programs import at, untrained

AWAY = "time_s,direction,drive_pedal_pct"


class Machine:
    def __init__(self, preset, folder):
        (self.project, self.library), self._folder = untrained(preset), folder
        self.sheet = self.project.machine.sheet

    def scenario(self, text):
        """A scenario file with spaces between its rows, each of which holds until the next."""
        header, *rows = (row.split(",") for row in text.split())
        held = [[later[0], *row[1:]] for row, later in zip(rows, rows[1:] + rows[-1:], strict=True)]
        lines = [header, *(line for pair in zip(rows, held, strict=True) for line in pair)]
        (self._folder / "drive.csv").write_text("\n".join(map(",".join, lines)))
        return self.project.scenario(str(self._folder / "drive.csv"))

    def run(self, scenario, law="pi", **tuning):
        """Asserts that it passes."""
        scenario = self.scenario(scenario) if isinstance(scenario, str) else scenario
        controller = HostController(self.library.with_tuning(tuning), law)
        trace = self.project.loop.run(controller, scenario)
        assert not judge_run(trace, scenario, self.project.loop, controller.fork).mishaps
        return trace


@pytest.fixture(scope="module", params=["tractor", "forwarder"])
def machine(request, tmp_path_factory):
    return Machine(request.param, tmp_path_factory.mktemp("drive"))


@pytest.mark.parametrize("law", ["pi", "mpc"])
def test_the_duty_cycles_and_each_manoeuvre_pass(machine, law):
    for name in ("y-cycle", "road", *(f"operator:{number}" for number in range(len(MANOEUVRES)))):
        trace = machine.run(machine.project.scenario(name), law)
        assert np.abs(trace["speed_kmh"]).max() > 0.25 and trace["parking_brake"][-1] == 1


@pytest.mark.parametrize(("end", "pedal"), [(0, 30), (0, 100), (-1, 100)])
@pytest.mark.parametrize("way", [1, -1])
def test_half_a_g_of_braking_neither_stalls_it_nor_holds_the_relief_valve_open(machine, end, pedal, way):
    rpm = machine.sheet.engine.speed_rpm[end]
    trace = machine.run(
        f"{AWAY},engine_demand_rpm,service_brake_pct 0,0,0,{rpm},0 1,{way},{pedal},{rpm},0 "
        f"16,{way},{pedal},{rpm},100 19,{way},{pedal},{rpm},100"
    )
    assert trace.failure is None and way * at(trace, "speed_kmh", 16)[0] > (7 if end else 1.5)
    relief_s = np.count_nonzero(trace["peak_pressure_bar"] > machine.sheet.hydraulics.relief_bar) * 0.05
    assert relief_s < (0.31 if end else 0.51)  # A slow vehicle stops sooner than the pump can destroke.
    assert (trace["forward_ma"][-1], trace["reverse_ma"][-1], trace["mode"][-1]) == (0, 0, 0)


@pytest.mark.parametrize("pedal", [10, 70])
@pytest.mark.parametrize("before", ["0,0,0,25", "0,0,0,0 1,1,30,0 2,1,30,8 3,1,30,16 4,1,30,25 8,1,0,25"])
def test_it_rolls_back_by_under_10_cm_on_25_percent_from_the_stop_to_driving_off(machine, before, pedal):
    trace = machine.run(f"{AWAY},slope_pct {before} 14,1,{pedal},25 22,1,{pedal},25")
    way_m = np.cumsum(trace["speed_kmh"]) / 3.6 * 0.05
    assert (np.maximum.accumulate(way_m) - way_m).max() < 0.1 < way_m[-1] - way_m[round(14 / 0.05)]
    assert at(trace, "parking_state", 13.9, 21) == [ParkingState.APPLIED, ParkingState.RELEASED]
    assert at(trace, "forward_ma", 13.9) == [0]


def test_in_work_mode_the_lever_sets_the_engine_and_in_automotive_mode_the_pedal(machine):
    idle, rated = machine.sheet.engine.speed_rpm[0], machine.sheet.engine.rated_rpm
    lever = round(0.75 * rated)
    trace = machine.run(
        f"{AWAY},engine_demand_rpm,automotive 0,0,0,{lever},0 1,1,50,{lever},0 10,1,50,{rated},0 "
        f"20,1,0,{rated},1 30,1,100,{rated},1 35,1,100,{rated},1",
        forward_speed_kmh=10,
        work_half_pedal_pct=45,
    )
    assert at(trace, "speed_kmh", 9.9, 19.9) == pytest.approx([4.5, 4.5], abs=0.1)
    assert at(trace, "pump_rpm", 9.9, 19.9, 29.9) == pytest.approx([lever, rated, idle], rel=0.05)
    assert trace["engine_request_rpm"][-1] == pytest.approx(rated, abs=1)


@pytest.mark.parametrize("automotive", [0, 1])
def test_eco_mode_saves_fuel_at_the_same_speed_in_either_mode(machine, automotive):
    plain, saving = (
        machine.run(
            f"{AWAY},automotive,eco 0,0,0,{automotive},{eco} 1,1,100,{automotive},{eco} 40,1,100,{automotive},{eco}",
            forward_speed_kmh=5,
        )
        for eco in (0, 1)
    )
    assert saving["speed_kmh"][-1] == pytest.approx(5, abs=0.1) and saving["fuel_l_h"][-1] < 0.9 * plain["fuel_l_h"][-1]


def test_the_ramps_are_the_tunings(machine):
    trace = machine.run(f"{AWAY} 0,0,0 1,1,100 12,1,0 22,1,0", "mpc", acceleration_m_s2=0.6, deceleration_m_s2=1.1)
    gains = (trace["speed_kmh"][20:] - trace["speed_kmh"][:-20]) / 3.6 / (20 * 0.05)
    assert (gains.max(), -gains.min()) == pytest.approx((0.6, 1.1), rel=0.15)


def test_the_interlock_holds_a_lever_that_was_in_gear_at_key_on(machine):
    trace = machine.run(f"{AWAY} 0,1,50 3,0,50 4,0,0 5,1,50 9,1,50")
    assert not trace["forward_ma"][:100].any() and trace["speed_kmh"][-1] > 2
    assert at(trace, "start_permitted", 1, 3.5, 4.5, 6) == [0, 0, 1, 0]


def test_each_failed_control_is_named_and_stops_and_parks_it(machine):
    named = []
    for fault in CONTROL_FAULTS:
        trace = machine.run(f"{AWAY},{fault} 0,0,0,0 1,1,40,0 6,1,40,1 12,1,40,1")
        assert (trace["drive_state"][-1], trace["forward_ma"][-1], trace["parking_brake"][-1]) == (
            DriveState.LOCKED,
            0,
            1,
        )
        named.append(trace["failed_controls"][-1])
    assert set(named) == set(FailedControl) - {FailedControl.SWITCHES}


@pytest.mark.parametrize("fault", ["fault_motor_speed_stuck", "fault_swash_stuck", "fault_stale"])
def test_it_parks_with_an_empty_seat_though_a_fault_says_that_it_moves(machine, fault):
    trace = machine.run(f"{AWAY},seat,{fault} 0,0,0,1,0 1,1,25,1,0 6,1,25,1,1 8,1,0,0,1 16,1,0,0,1")
    assert at(trace, "parking_brake", 6) == [0] and trace["parking_brake"][-1] == 1


def test_the_plant_has_its_own_thresholds(machine):
    """With its threshold above the tuning's, a valve opens later; and a crawl holds with an error of 2 % either way."""
    crawl = machine.scenario(f"{AWAY} 0,0,0 1,1,20 12,1,20")
    low, high = 384, 416
    runs = [machine.run(crawl, forward_threshold_ma=each) for each in (low, high)]
    later_valve = machine.run(replace(crawl, parameters={"valves.forward_threshold_ma": 416}))
    assert runs[0]["pump_cc"][-1] > runs[1]["pump_cc"][-1] + 0.02 * machine.sheet.hydraulics.pump_max_cc
    assert later_valve["forward_ma"][-1] > runs[0]["forward_ma"][-1] + 5


def test_the_operator_family_draws_every_value_over_its_whole_range(machine):
    controller, tuning = HostController(machine.library, "pi"), machine.library.interface.tuning
    scenarios = [
        replace(machine.project.scenario("operator:0"), duration_s=0.1, tuning_seed=seed) for seed in range(48)
    ]
    drawn = [machine.project.loop.run(controller, each).operation.tuning for each in scenarios]
    assert len({machine.project.scenario(f"operator:{number}").tuning_seed for number in range(3)}) == 3
    for name, each in tuning.items():
        values = [run[name].default for run in drawn]
        assert (min(values), max(values)) == each.valid
