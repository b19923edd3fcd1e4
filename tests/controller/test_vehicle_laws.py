"""A vehicle's model against the plant, and its laws' C against Python and OSQP."""

import numpy as np
import pytest

from swashplate.controller.laws.vehicle.ann import FEATURE_NAMES
from swashplate.controller.laws.vehicle.mpc import MpcConstants, VehicleMpc
from swashplate.controller.laws.vehicle.prediction import Prediction
from swashplate.controller.parameters.limits import Goal, Limits
from swashplate.controller.parameters.model import Model
from swashplate.controller.parameters.observer import Observer, PressureEstimator
from swashplate.controller.parameters.records import parameters_of, ranges_of
from swashplate.pil.host import HostController
from swashplate.plant.signals import Limit
from swashplate.workflow.stages import twins
from tests.firmware.programs import scenario_of

HARD_WORK = (
    "time_s,speed_ref_kmh,drawbar_kn,slope_pct,overload 0,0,0,0,1 0.5,0,0,0,1 0.5,12,0,0,1 4,12,0,0,1 5,12,40,0,1"
    " 7,12,130,0,1 8,12,130,0,1 8,-6,0,0,1 11,-6,0,15,1 12,0,0,15,1 14,0,0,15,1"
)


class Watched:
    """Keeps what the law was given in each sample."""

    def __init__(self, library, law):
        self._host, self.points = HostController(library, law), []
        self.reset = self._host.reset

    def step(self, measurement):
        command = self._host.step(measurement)
        self.points.append((self._host.last_point() or [None])[0])
        return command


def test_each_hand_chosen_constant_has_its_reason_and_is_within_its_range():
    records = Observer(), PressureEstimator(), Goal(), Limits(), MpcConstants()
    constants = [(each, ranges_of(type(record))[each.name]) for record in records for each in parameters_of(record)]
    assert all(low <= each.value <= high and each.reason for each, (low, high) in constants)


@pytest.mark.parametrize("law", ["pi", "ann", "mpc"])
def test_the_c_gives_what_python_and_osqp_give(quick_forwarder, tmp_path, law):
    project, library = quick_forwarder.project, quick_forwarder.library
    both = twins.twins_of(HostController(library, law), quick_forwarder.designs.controller(law))
    project.loop.run(both, scenario_of(HARD_WORK, project, tmp_path))
    assert both.samples > 200 and both.agree_within(twins.tolerance(law)), both.worst


def test_the_observers_find_the_pull_and_the_wear_that_the_plant_has(quick_forwarder, tmp_path):
    project, watched = quick_forwarder.project, Watched(quick_forwarder.library, "mpc")
    model, sheet = project.stack.record(Model), project.machine.sheet
    steps = "time_s,speed_ref_kmh,drawbar_kn,pump_wear 0,4,0,0 4,4,0,0 4.1,4,30,0 8,4,30,0 8.1,4,30,0.1 14,4,30,0.1"
    project.loop.run(watched, scenario_of(steps, project, tmp_path))
    free, pulling, worn = (watched.points[round(time_s / project.loop.sample_time_s)] for time_s in (3.9, 7.9, 13.9))
    pull_n = (pulling.resistance - free.resistance) * model.unit_force_nm / sheet.vehicle.metres_per_radian
    assert pull_n == pytest.approx(30e3, rel=0.1)
    assert pulling.speed_error - worn.speed_error == pytest.approx(0.1 * worn.ratio * worn.engine, rel=0.2)


def test_the_prediction_follows_the_plant_through_a_launch(quick_forwarder, tmp_path):
    """Given the rates that were then issued, over half a second."""
    project, watched = quick_forwarder.project, Watched(quick_forwarder.library, "mpc")
    period_s, law = project.loop.sample_time_s, VehicleMpc(1, 4).controller(project.stack)
    project.loop.run(watched, scenario_of("time_s,speed_ref_kmh 0,2 1,2 1,8 4,8", project, tmp_path))
    for first in range(20, 60, 10):
        points = watched.points[first : first + 11]
        prediction = Prediction(law, points[0], 10, period_s)
        for move in range(10):
            prediction.step(move, governor_s=0.1, saturation_band=0.3)
        rates = np.array(prediction.rates)
        moves = [1, *np.linalg.solve(rates[:, 1:], [each.rate for each in points[1:]] - rates[:, 0])]
        gained = (points[-1].speed + points[-2].speed) / 2 - points[0].speed
        assert prediction.mean_speed @ moves - points[0].speed == pytest.approx(gained, abs=0.015)


def test_the_mpc_holds_the_engine_itself_and_pi_leaves_that_to_the_limits(quick_forwarder, tmp_path):
    project = quick_forwarder.project
    overload = scenario_of("time_s,speed_ref_kmh,drawbar_kn,overload 0,12,0,1 3,12,45,1 15,12,45,1", project, tmp_path)
    mpc, pi = (project.loop.run(HostController(quick_forwarder.library, law), overload) for law in ("mpc", "pi"))
    assert (mpc["active_limit"][-100:] == Limit.NONE).all() and (pi["active_limit"][-100:] == Limit.ENGINE_FLOOR).all()
    for trace in (mpc, pi):  # At full load, and hardly lugged.
        assert 0.8 < trace["pump_rpm"][-1] / trace["engine_demand_rpm"][-1] < 0.96


def test_the_net_has_no_input_that_it_ignores(quick_forwarder):
    design = quick_forwarder.designs.laws["ann"]
    low, high = np.transpose(design.parameters.training_range)
    inputs = np.random.default_rng(0).uniform(low, high, (200, len(FEATURE_NAMES)))
    for place in range(len(FEATURE_NAMES)):
        moved = inputs.copy()
        moved[:, place] = np.roll(moved[:, place], 1)
        assert np.std(design.network(moved) - design.network(inputs)) > 1e-3, FEATURE_NAMES[place]
