"""The surrogates of a project's firmware."""

import numpy as np
import pytest

from swashplate.codegen.c_text import hand_written
from swashplate.codegen.controllers.stack import surrogate_files
from swashplate.codegen.surrogates.code import standalone_code
from swashplate.common.errors import SwashplateError
from swashplate.controller.parameters.estimators import Source, SurrogateSettings, plan_estimators
from swashplate.pil.rows import arm_cost, run_on_host
from swashplate.plant.surrogates.efficiency import fit_efficiency
from swashplate.workflow.models.surrogate_export import compare

CALLER = """#include "sp_estimates.h"
void e_eval(const float *x, float *y)
{
    const sp_duty_point point = {.pressure_bar = x[0], .oil_temperature_c = x[1]};
    y[0] = sp_estimate_leakage_l_min(&point);
}
"""


@pytest.mark.parametrize("preset", ["tractor", "forwarder"])
def test_the_default_efficiency_table_meets_its_tolerance(preset, request):
    surrogate = fit_efficiency(request.getfixturevalue(preset).estimator_plan.efficiency.given)
    code = standalone_code("eta", surrogate)
    points, (agreement,) = compare(surrogate, "eta", code)
    assert agreement.worst_difference <= agreement.tolerance == 0.25
    assert arm_cost(code.files, "eta", points[::1000], 1).instructions < 240


def plan(tractor, folder, flows_lpm, signal="pressure_bar"):
    """A bench in American units."""
    bar, celsius = np.random.default_rng(0).uniform([50, 20], [300, 80], (40, 2)).T
    rows = np.column_stack([bar * 14.50377, celsius * 1.8 + 32, flows_lpm(bar, celsius) / 3.785412])
    np.savetxt(folder / "b.csv", rows, delimiter=",", header="p (psi),oil (degF),drain (gpm)", comments="")
    signals = {"p": signal, "oil": "oil_temperature_c"}
    source = Source(bench="b.csv", inputs=("p", "oil"), targets=("drain",), signals=signals)
    return plan_estimators(tractor.machine.sheet, SurrogateSettings(leakage=source), folder)


def test_the_firmware_converts_to_a_benchs_units_and_back(tractor, tmp_path):
    estimators = plan(tractor, tmp_path, lambda bar, celsius: bar * celsius / 1000).fit()
    files = surrogate_files(tractor.machine.sheet, estimators) | hand_written("drive/surrogates", "sp_estimates.h")
    files |= {"e.c": CALLER}
    assert run_on_host(files, "e", np.array([[200.0, 50.0]]), 1)[0, 0] == pytest.approx(10, rel=0.01)


def test_a_signal_that_measures_something_else_is_refused(tractor, tmp_path):
    with pytest.raises(SwashplateError, match="p is in psi, which measures something else than rpm"):
        plan(tractor, tmp_path, np.add, signal="pump_rpm")


def test_a_fit_that_is_no_better_than_the_mean_is_not_built_in(tractor, tmp_path):
    with pytest.raises(SwashplateError, match="no better than its mean"):
        plan(tractor, tmp_path, lambda bar, _: np.random.default_rng(1).uniform(1, 2, len(bar))).fit()
