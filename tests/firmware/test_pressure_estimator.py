"""The loader's estimate of its pressure, against the plant's true one."""

from dataclasses import replace

import numpy as np
import pytest

from swashplate.pil.host import HostController
from tests.firmware.programs import scenario_of, untrained

CUTOFF_BAR = 400
HEADER = "time_s,speed_ref_kmh,slope_pct,working_hydraulics_pct,payload_kg,engine_demand_rpm,pump_wear"


class Watched:
    def __init__(self, library):
        self._host, self.estimates_bar = HostController(library, "mpc"), []
        self.reset = self._host.reset

    def step(self, measurement):
        command = self._host.step(measurement)
        point, _ = self._host.last_point() or (None, 0)
        self.estimates_bar.append(point.way * point.force * point.gearing * CUTOFF_BAR if point else np.nan)
        return command


def errors_bar(rows, wear, gain_error_pct, folder, *times_s):
    project, library = untrained("loader")
    text = " ".join([HEADER, *(f"{row},1500,2000,{wear}" for row in rows.split())])
    scenario = replace(scenario_of(text, project, folder), parameters={"swash.forward_gain_error_pct": gain_error_pct})
    controller = Watched(library)
    trace = project.loop.run(controller, scenario)
    samples = np.searchsorted(trace["time_s"], times_s)
    return np.array(controller.estimates_bar)[samples] - trace["pressure_bar"][samples]


off_nominal = pytest.mark.parametrize(("wear", "gain_error_pct"), [(0, 5), (0.05, 0), (0.1, -5)])


@off_nominal
def test_it_follows_a_climb_and_a_descent_to_an_eighth_of_the_cut_off(tmp_path, wear, gain_error_pct):
    rows = "0,0,0,0 1,3,0,0 6,3,0,0 8,3,30,0 14,3,30,0 18,3,-30,0 24,3,-30,0"
    assert np.abs(errors_bar(rows, wear, gain_error_pct, tmp_path, 13, 23)).max() < CUTOFF_BAR / 8


@off_nominal
def test_working_hydraulics_are_not_taken_for_a_climb(tmp_path, wear, gain_error_pct):
    """At this stroke, they take as much torque as half of the cut-off would."""
    rows = "0,0,0,0 1,3,0,0 8,3,0,0 8.2,3,0,30 16,3,0,30"
    before_bar, during_bar = errors_bar(rows, wear, gain_error_pct, tmp_path, 7.9, 15)
    assert abs(during_bar - before_bar) < CUTOFF_BAR / 8
