"""What the loop does between a controller and the plant, against the physics. The controllers here measure nothing."""

from dataclasses import replace

import numpy as np
import pytest

from swashplate.controller.loop.closed_loop import ControllerLost, Playback
from swashplate.plant.drive_signals import DriveOutputs
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import FOOT_SHAKE, from_controls
from swashplate.plant.scenarios.scenario import Leg, from_breakpoints
from swashplate.plant.signals import Command


class Proportional:
    """A drive function whose currents follow the pedal, and that keeps what it was given."""

    def __init__(self):
        self.tuning, self.starts, self.inputs = {"any": None}, [], []

    def switch_on(self, tuning, kept):
        self.starts.append((len(self.inputs), kept))

    def drive(self, inputs):
        self.inputs.append(inputs)
        current_ma = 400 + 8 * inputs.drive_pedal_pct
        currents = current_ma * inputs.forward, current_ma * inputs.reverse, 0
        return DriveOutputs(*currents, 2200, *[0] * (len(DriveOutputs._fields) - 4)), Command(0, 42.4)


def operated(tractor, duration_s=12, pedal_pct=30, **changes):
    times = np.array([0, 1, 3, duration_s])
    columns = {"direction": np.ones(4), "drive_pedal_pct": np.array([0, 0, 1, 1]) * pedal_pct}
    drive = Proportional()
    return tractor.loop.run(drive, replace(from_controls("run", tractor.plant, times, columns), **changes)), drive


def held(tractor, controller=None, **faults):
    """At a ratio of 0.4, under the first command."""
    scenario = from_breakpoints(
        "run", np.array([0, 12]), np.full(2, 0.4), tractor.plant.load_values({"slope_pct": [0, 0]})
    )
    return tractor.loop.run(controller or Playback([]), replace(scenario, switches=faults))


def test_an_open_coil_stops_it_and_a_shorted_one_takes_it_to_full_stroke(tractor):
    def ratio(fault):
        return held(tractor, **{f"fault_{fault}": switches.on_from(1)})["ratio"][-1]

    assert ratio("reverse_coil_open") == pytest.approx(0.4, abs=1e-6) and abs(ratio("forward_coil_open")) < 0.01
    assert ratio("forward_coil_shorted") > 0.9 and -0.6 < ratio("reverse_coil_shorted") < -0.45


def test_an_ecu_that_is_away_has_no_current_and_comes_back_with_its_state(tractor):
    trace, drive = operated(tractor, switches={switches.ECU_AWAY: switches.on_from(6, 2)})
    assert drive.starts == [(0, False), (120, True)] and len(drive.inputs) == len(trace) - 40
    assert not trace["forward_ma"][120:160].any() and trace["parking_brake"][130:160].all()
    assert abs(trace["speed_kmh"][159]) < 0.3 and trace["speed_kmh"][-1] > 2


def test_the_parking_brake_closes_on_request_in_its_own_time(tractor):
    brake = held(tractor, Playback([Command(0, 42.4, parking_brake_request=1)]))["parking_brake"]
    assert brake[:7] == pytest.approx(np.minimum(np.arange(1, 8) * 0.05 / 0.3, 1))


def test_a_pile_resists_by_how_far_the_vehicle_is_in_it(tractor):
    trace, _ = operated(tractor, pedal_pct=15, switches={switches.PILE: switches.on_from(6, value=3000)})
    depth_m = np.trapezoid(trace["speed_kmh"][120:], dx=0.05) / 3.6
    assert trace["drawbar_kn"][-1] == pytest.approx(3 * depth_m, rel=0.02) and depth_m > 1
    assert not trace["drawbar_kn"][:120].any()


def test_a_shaken_foot_gives_way_by_its_share_of_the_acceleration(tractor):
    trace, drive = operated(tractor, pedal_pct=60, switches={FOOT_SHAKE: switches.always_on(2)})
    lost_pct = trace["drive_pedal_pct"] - [each.drive_pedal_pct for each in drive.inputs]
    assert lost_pct[40:60] == pytest.approx(2 * np.diff(trace["speed_kmh"])[39:59] / 3.6 / 0.05) and lost_pct.max() > 1


def test_a_route_turns_round_after_each_distance(tractor):
    trace, _ = operated(tractor, 30, 0, route=(Leg(1, 15, 4), Leg(-1, 15, 3)), route_start_s=1)
    place_m = np.cumsum(trace["speed_kmh"]) / 3.6 * 0.05
    turned, released = (trace["direction"] < 0).argmax(), np.flatnonzero(trace["drive_pedal_pct"])[-1]
    assert (place_m[turned], place_m.max() - place_m[released]) == pytest.approx((4, 3), abs=0.1)


def test_a_flipped_switch_reads_wrong_for_its_samples_only(tractor):
    trace, drive = operated(tractor, switches={"fault_seat_flipped": switches.on_from(2, 0.05)})
    assert [sample for sample, each in enumerate(drive.inputs) if not each.seat] == [40] and trace["seat"].all()


class Raising(Playback):
    def step(self, measurement):
        if measurement.sensor_count > 10:
            raise self.error
        return super().step(measurement)


def test_a_controllers_exception_reaches_the_caller_and_a_lost_one_ends_the_trace(tractor):
    controller = Raising([])
    controller.error = ZeroDivisionError()
    with pytest.raises(ZeroDivisionError):
        held(tractor, controller)
    controller.error = ControllerLost("gone")
    trace = held(tractor, controller)
    assert (len(trace), str(trace.failure)) == (10, "gone at 0.5 s")
