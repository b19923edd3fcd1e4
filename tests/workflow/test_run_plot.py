from dataclasses import replace

import numpy as np
import pytest

from swashplate.controller.loop.closed_loop import Playback
from swashplate.plant.signals import Mode, Status
from swashplate.workflow.report.run_plot import run_figure


def panels_of(trace, project):
    return {panel.get_ylabel(): panel for panel in run_figure({"ann": trace}, project.machine).axes}


def held(project, name):
    return project.loop.run(Playback([]), project.scenario(name))


def test_a_vehicle_is_drawn_in_km_h_with_its_limits_loads_and_trips(tractor):
    trace = held(tractor, "hill")
    late = trace["time_s"] > 30
    trace = replace(trace, columns=trace.columns | {"mode": late * Mode.STOPPING, "status": late * Status.OVERPRESSURE})
    panels = panels_of(trace, tractor)
    demand, actual = (line.get_ydata() for line in panels["speed, km/h"].lines)
    assert np.array_equal(actual, trace["speed_kmh"]) and demand[0] == pytest.approx(actual[0], rel=0.05)
    assert [line.get_ydata()[0] for line in panels["pressure, bar"].lines[1:]] == [-340, 340]
    assert "slope_pct" in panels and "oil_temperature_c" not in panels
    assert [text.get_text().strip() for text in panels["mode"].texts] == ["overpressure"]


def test_the_loads_that_do_not_vary_are_stated(tractor):
    trace = held(tractor, "hill")
    trace = replace(trace, columns=trace.columns | {"payload_kg": np.full(len(trace), 1250.0)})
    stated = run_figure({"ann": trace}, tractor.machine).get_supxlabel()
    assert stated == "Throughout: oil_temperature_c 50, payload_kg 1,250, grip 0.8"


def test_the_rig_is_drawn_in_ratios(paper):
    trace = held(paper, "deterministic")
    assert np.array_equal(panels_of(trace, paper)["ratio"].lines[0].get_ydata(), trace["ratio_ref"])


def test_each_controller_has_a_line_and_rounding_at_full_stroke_is_not_drawn_as_chatter(paper):
    trace = held(paper, "deterministic")
    at_the_stop = 147 - 8e-6 * (np.arange(len(trace)) % 2)
    traces = {"ann": replace(trace, columns=trace.columns | {"pump_cc": at_the_stop}), "pi": trace.first(20)}
    panels = {panel.get_ylabel(): panel for panel in run_figure(traces, paper.machine).axes}
    assert {line.get_label(): len(line.get_xdata()) for line in panels["ratio"].lines[1:]} == {
        "pi": 20,
        "ann": len(trace),
    }
    assert panels["pump, cm³"].get_ylim()[0] <= 0
