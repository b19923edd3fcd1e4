import pytest

from swashplate import SwashplateError
from swashplate.plant.bench import read_bench
from swashplate.plant.replay import read_log
from swashplate.plant.scenario import read_scenario

ROWS = "0,10,400,2000,50,3\n1,12,480,1990,60,4\n"


def written(tmp_path, text):
    (tmp_path / "mine.csv").write_text(text, encoding="utf-8")
    return tmp_path / "mine.csv"


@pytest.mark.parametrize(
    "header",
    [
        "time_s,pump_cc,motor_rpm,pump_rpm,pressure_bar,slope_pct\nsec,cc/rev,1/min,U/min,bar,%",
        "Time,Pump,Motor,Pump,Pressure,Slope\ns,cm³/rev,rev/min,rpm,bar,%",
        "Time (s),Pump (cm³),Motor [min⁻¹],Pump [1/min],Pressure (bar),Slope (%)",
    ],
)
def test_optional_columns_of_a_log_are_found_by_name_and_unit(tractor, tmp_path, header):
    log = read_log(written(tmp_path, f"{header}\n{ROWS}"), tractor.plant, {})
    assert {name: values[1] for name, values in log.measured.items()} == {
        "motor_rpm": 480,
        "pump_rpm": 1990,
        "pressure_bar": 60,
    }
    assert log.loads[1, list(tractor.plant.loads).index("slope_pct")] == 4


def test_a_signal_in_another_unit_is_named_as_not_compared(tractor, tmp_path):
    path = written(tmp_path, f"time_s,pump_cc,motor_rpm,pump_rpm,Pressure (MPa),slope_pct\n{ROWS}")
    assert "pressure_bar is not in the log, and was not compared." in read_log(path, tractor.plant, {}).notes


def test_a_scenarios_optional_columns_are_found_by_name_and_unit(tractor, tmp_path):
    plain, typed = (
        read_scenario(written(tmp_path, f"{header}\n0,2,0\n9,4,3\n"), tractor.plant).fingerprint()
        for header in ("time_s,speed_ref_kmh,slope_pct", "Time (s),Speed ref (km/h),Slope (%)")
    )
    assert plain == typed


def test_a_bench_needs_different_points_and_its_temperature_is_found(tmp_path):
    header = "Speed,Ratio,Load,Efficiency,Oil temperature\n1/min,%,bar,%,°C\n"
    with pytest.raises(SwashplateError, match="needs 7 different operating points, and has 1"):
        read_bench(written(tmp_path, header + "1500,50,100,70,60\n" * 9))
    rows = "".join(f"1500,50,{load},70,60\n" for load in range(100, 170, 10))
    assert set(read_bench(written(tmp_path, header + rows))["oil_temperature_c"]) == {60}
