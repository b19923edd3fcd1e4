import subprocess
import sys

import pytest

from swashplate.common.errors import SwashplateError
from swashplate.common.tables import names
from swashplate.common.tables.conversion import conversion
from swashplate.common.tables.names import known_unit, stem_and_unit
from swashplate.common.tables.reader import read_table


def read(tmp_path, header, value, name):
    (tmp_path / "t.csv").write_text(f"{header}\n{value}\n")
    return read_table(tmp_path / "t.csv", [name]).numbers(name, stem_and_unit(name)[1])[0]


@pytest.mark.parametrize(
    ("header", "value", "name", "expected"),
    [
        ("Pressure (psi)", 300, "pressure_bar", 20.6843),
        ("pressure_MPa", 21, "pressure_bar", 210),
        ("pressure_bar\nkgf/cm²", 100, "pressure_bar", 98.0665),
        ("pressure_bar (inlet)", 5, "pressure_bar", 5),
        ("Speed [rad/s]", 100, "speed_rpm", 954.93),
        ("Speed [1/s]", 25, "speed_rpm", 1500),
        ("Speed / min⁻¹", 1500, "speed_rpm", 1500),
        ("Oil temp (°F)", 176, "oil_temperature_c", 80),
        ("oil_temperature_K", 313.15, "oil_temperature_c", 40),
        ("Torque (lb-ft)", 100, "torque_nm", 135.582),
        ("Drain (gpm)", 1, "drain_lpm", 3.78541),
        ("Pump (in³/rev),Pump (rpm)", "1,2", "pump_cc", 16.3871),
        ("Ratio [-]", 0.5, "ratio_pct", 50),
        ("time_ms", 1500, "time_s", 1.5),
        ("speed_ref_mph", 10, "speed_ref_kmh", 16.0934),
    ],
)
def test_a_stated_unit_is_converted(tmp_path, header, value, name, expected):
    assert read(tmp_path, header, value, name) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("header", "name", "message"),
    [
        ("pressure_bar\nNm", "pressure_bar", "measures something else"),
        ("Speed (Hz)", "speed_rpm", "measures something else"),
        ("Grade (°)", "grade_pct", "measures something else"),
        ("pressure_bar\n[10^5 Pa]", "pressure_bar", "not a unit that Swashplate knows"),
        ("pressure_min", "pressure_bar", "no column named"),
    ],
)
def test_any_other_unit_is_refused(tmp_path, header, name, message):
    with pytest.raises(SwashplateError, match=message):
        read(tmp_path, header, 1, name)


def test_each_unit_reads_back_as_itself_and_converts_to_one_kind():
    kinds = ["%", "s", "rpm", "Hz", "rad", "bar", "N m", "N", "kg", "W", "cc", "l/min", "km/h", "cSt", "Pa s", "K"]
    for unit in names.SPELLINGS:
        assert known_unit(unit) == unit
        assert sum(conversion(unit, kind) is not None for kind in kinds) == 1, unit


def test_pint_is_not_imported_for_another_spelling_of_the_same_unit(tmp_path):
    (tmp_path / "t.csv").write_text("Speed (1/min),Oil temp (°C)\n1500,40\n")
    script = (
        "import sys, pathlib; from swashplate.common.tables.reader import read_table;"
        "table = read_table(pathlib.Path(sys.argv[1]), ['speed_rpm'], ['oil_temperature_c']);"
        "print(table.numbers('speed_rpm', 'rpm'), table.numbers('oil_temperature_c', 'degC'), 'pint' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "t.csv"]).strip() == b"[1500.] [40.] False"
