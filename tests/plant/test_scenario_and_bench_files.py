from itertools import product

import numpy as np
import pytest

from swashplate import SwashplateError
from swashplate.plant.scenario_files import read_scenario
from swashplate.plant.vehicle.bench import EFFICIENCY, INPUTS, measure
from swashplate.plant.vehicle.calibration import read_bench


def written(tmp_path, text):
    (tmp_path / "mine.csv").write_text(text, encoding="utf-8")
    return tmp_path / "mine.csv"


def test_a_scenarios_optional_columns_are_found_by_name_and_unit(tractor, tmp_path):
    plain, typed = (
        read_scenario(written(tmp_path, f"{header}\n0,2,0\n9,4,3\n"), tractor.machine).fingerprint()
        for header in ("time_s,speed_ref_kmh,slope_pct", "Time (s),Speed ref (km/h),Slope (%)")
    )
    assert plain == typed


def test_a_bench_needs_different_points_and_its_temperature_is_found(tractor, tmp_path):
    header = "Speed,Ratio,Load,Efficiency,Oil temperature\n1/min,%,bar,%,°C\n"
    with pytest.raises(SwashplateError, match="needs 7 different operating points, and has 1"):
        read_bench(written(tmp_path, header + "1500,50,100,70,60\n" * 9), tractor.machine.sheet)
    rows = "".join(f"1500,50,{load},70,60\n" for load in range(100, 170, 10))
    assert set(read_bench(written(tmp_path, header + rows), tractor.machine.sheet)["oil_temperature_c"]) == {60}


def bench_file(tmp_path, sheet, ratios, loads, factors=(1, 1, 1)):
    points = np.array(list(product((1000, 1800, 2600), ratios, loads)), float)
    efficiency = measure(sheet, dict(zip(INPUTS, points.T, strict=True)))[EFFICIENCY]
    rows = np.column_stack([points * factors, efficiency])
    np.savetxt(tmp_path / "mine.csv", rows, "%.4f", ",", header=",".join([*INPUTS, EFFICIENCY]))
    return tmp_path / "mine.csv"


@pytest.fixture(params=["the project's losses", "far lower losses", "far higher losses"])
def machines(request, tractor, forwarder):
    """The machine on the bench, and the project's description of it before the fit."""
    lossy, frugal = (
        tractor.machine.sheet,
        tractor.machine.sheet.model_copy(update={"losses": forwarder.machine.sheet.losses}),
    )
    return {"far lower losses": (frugal, lossy), "far higher losses": (lossy, frugal)}.get(
        request.param, (lossy, lossy)
    )


@pytest.mark.parametrize(
    ("ratios", "loads"), [((10, 55, 100), (50, 195, 340)), ((90, 100), (250, 340)), ((50, 100), (50, 150))]
)
def test_megapascals_under_load_bar_are_refused(machines, tmp_path, ratios, loads):
    measured, described = machines
    with pytest.raises(SwashplateError, match=r"mine.csv: load_bar seems to hold MPa.*Multiply it by 10\."):
        read_bench(bench_file(tmp_path, measured, ratios, loads, (1, 1, 0.1)), described)


@pytest.mark.parametrize("loads", [(10, 25, 40), (30, 40, 50), (5, 20, 34), (50, 195, 420)])
@pytest.mark.parametrize("ratios", [(10, 55, 100), (90, 100)])
def test_a_bench_that_really_ran_at_low_pressure_is_read(machines, tmp_path, ratios, loads):
    measured, described = machines
    assert set(read_bench(bench_file(tmp_path, measured, ratios, loads), described)["load_bar"]) == set(loads)


@pytest.mark.parametrize(
    ("factors", "message"),
    [((np.pi / 30, 1, 1), "speed_rpm seems to hold rad/s"), ((1, 147 / 68 / 100, 1), "ratio_pct .* plain ratios")],
)
def test_other_wrong_units_are_refused(forwarder, tmp_path, factors, message):
    sheet = forwarder.machine.sheet
    with pytest.raises(SwashplateError, match=message):
        read_bench(bench_file(tmp_path, sheet, (10, 55, 100), (50, 195, 340), factors), sheet)


def test_a_benchs_summary_row_is_not_taken_for_a_measurement(tractor, tmp_path):
    rows = "".join(f"{load},1500,50,{load},70\n" for load in range(100, 170, 10))
    path = written(tmp_path, f"run,{','.join(INPUTS)},{EFFICIENCY}\n{rows}Mean,1500,50,130,70\n")
    with pytest.raises(SwashplateError, match="line 9: this is a summary"):
        read_bench(path, tractor.machine.sheet)
