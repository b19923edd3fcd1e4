"""What a step does at the edges: of an input's range, of the experiment, and of the engine's speed."""

import fmpy
import numpy as np
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.fmi2 import fmi2LastSuccessfulTime, fmi2Terminated

from tests.workflow.fmu.importer import ROLES, Instance, runs_here

pytestmark = runs_here
OVERLOAD = {"working_hydraulics_pct": 100, "pump_cc": 147, "slope_pct": 20}


@pytest.mark.parametrize(
    ("name", "limit", "rounded", "too_far"),
    [
        ("service_brake_pct", 0, 0.3 - 0.1 - 0.2, -0.001),
        ("service_brake_pct", 100, 100 * (1 + 2**-23), 100.001),
        ("pump_wear", 0.9, float(np.nextafter(np.float32(0.9), 1, dtype=np.float32)), 0.9001),
        ("grip", 0.05, 0.15 - 0.1, 0.0499),
    ],
)
def test_an_input_that_is_out_of_range_by_rounding_counts_as_the_limit(vehicle, name, limit, rounded, too_far):
    exact, near = (Instance(vehicle.plant, **{name: value}).start() for value in (limit, rounded))
    assert rounded != limit
    assert near.step(0.5, pump_cc=30, **{name: rounded}) == exact.step(0.5, pump_cc=30)
    with pytest.raises(FMICallException):
        near.step(0.5, **{name: too_far})


def test_so_does_a_parameter(vehicle):
    most = float(Instance(vehicle.controller).variables["acceleration_m_s2"].max)
    exact, near = (Instance(vehicle.controller, acceleration_m_s2=most * share).start() for share in (1, 1 + 5e-7))
    assert near.step(1, ratio_ref=0.3) == exact.step(1, ratio_ref=0.3)


def test_a_brake_that_is_extrapolated_past_zero_does_not_push(vehicle):
    plant = Instance(vehicle.plant, service_brake_pct=10).start()
    plant.ramp(service_brake_pct=-200)
    assert abs(plant.step(2)["speed_kmh"]) < 1e-6 and plant["service_brake_pct"] == 0


def test_ramps_stop_at_their_limits_when_they_reach_them(vehicle):
    """Against an importer that ends each ramp itself. Both limits fall within one sample."""
    loads = {"pump_cc": 60, "service_brake_pct": 26, "working_hydraulics_pct": 6.2}
    extrapolated, by_hand = (Instance(vehicle.plant, **loads).start() for _ in range(2))
    for plant in (extrapolated, by_hand):
        plant.ramp(service_brake_pct=-50, working_hydraulics_pct=-11.6, payload_kg=1000)
    by_hand.step(0.52)
    by_hand.ramp(service_brake_pct=0)
    by_hand.step(6.2 / 11.6 - 0.52, service_brake_pct=0, payload_kg=520)
    by_hand.ramp(working_hydraulics_pct=0)
    expected = by_hand.step(0.7 - by_hand.time, working_hydraulics_pct=0, payload_kg=1000 * by_hand.time)
    assert expected["speed_kmh"] > 0.5
    assert extrapolated.step(0.7) == pytest.approx(expected, rel=1e-4)


def test_a_ramp_goes_on_over_steps_until_the_importer_changes_it(vehicle):
    once, twice = (Instance(vehicle.plant, pump_cc=60).start() for _ in range(2))
    for plant in (once, twice):
        plant.ramp(slope_pct=5)
    twice.step(1)
    assert twice.step(1) == pytest.approx(once.step(2), rel=1e-9) and twice["slope_pct"] == pytest.approx(10)


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("start_s", [0.0, 1.7e9])
def test_a_step_past_the_stop_time_is_an_error(vehicle, capfd, role, start_s):
    instance = Instance(getattr(vehicle, role), start_s, start_s + 0.3).start()
    for _ in range(3):  # Their sum is a little over 0.3.
        instance.step(0.1)
    with pytest.raises(FMICallException, match="error"):
        instance.step(0.01)
    assert "past the stop time" in capfd.readouterr().out
    instance.fmu.reset()
    instance.fmu.enterInitializationMode()
    instance.start().fmu.doStep(0, 1)


@pytest.mark.parametrize(("machine", "overload"), [("vehicle", OVERLOAD), ("rig", {"engine_torque_nm": 0})])
def test_a_stall_ends_the_run_at_its_true_time_whatever_the_step(request, machine, overload):
    exported = request.getfixturevalue(machine)
    stall_rpm, times = exported.chain.project.plant.stall_rpm, []
    for step_s in (1e-4, 0.03, 60):
        plant = Instance(exported.plant, start_time=100).start()
        plant.set(**overload)
        with pytest.raises(FMICallException, match="discard"):
            while plant.time < 110:
                plant.fmu.doStep(plant.time, step_s)
                plant.time += step_s
        times.append(plant.fmu.getRealStatus(fmi2LastSuccessfulTime))
        assert plant.time < times[-1] <= plant.time + step_s and plant.fmu.getBooleanStatus(fmi2Terminated)
        assert stall_rpm - 0.1 < plant["pump_rpm"] <= stall_rpm
        plant.fmu.terminate()
    assert times == pytest.approx([times[0]] * 3, abs=1e-4)


def test_fmpys_result_ends_at_the_stall(vehicle):
    columns = [(name, float) for name in ("time", *OVERLOAD)]
    inputs = np.array([(0, 0, 0, 0), (20, 0, 0, 0), (20, *OVERLOAD.values()), (60, *OVERLOAD.values())], columns)
    run = fmpy.simulate_fmu(vehicle.files[0], stop_time=60, output_interval=20, input=inputs)
    assert 20 < run["time"][-1] < 25
    assert run["pump_rpm"][-1] == pytest.approx(vehicle.chain.project.plant.stall_rpm, abs=0.1)
