import tomllib

import pytest

from swashplate import SwashplateError
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.project.project import load_project

TABLE = """Clock,Coil F [mA],Coil R [mA],Shaft,Line A [psi],Line B [psi]
0,800,0,-400,1740.45,290.075
10,0,1000,500,290.075,2465.64
20,0,65535,600,65535,65535
30,0,300,0,290.075,290.075
"""
MAPPING = {
    "time_s": {"channel": "clock", "unit": "ms"},
    "pump_cc": {"channel": "Coil F", "minus": "Coil R", "curve": [[400, 0], [1200, 40]]},
    "motor_rpm": {"channel": "Shaft", "scale": -1},
    "pressure_bar": {"channel": "Line A", "minus": "Line B"},
}


def test_coils_lines_signs_and_constants(read):
    log = read(TABLE, **MAPPING, oil_temperature_c={"value": 70})
    assert log.channels["motor_rpm"].times.tolist() == [0, 0.01, 0.02, 0.03]
    assert log.channels["motor_rpm"].values.tolist() == [400, -500, -600, 0]
    assert log.channels["pump_cc"].values[[0, 1, 3]].tolist() == [20, -30, 0]
    assert log.channels["pressure_bar"].values == pytest.approx([100, -150, 0], abs=0.01)
    assert log.channels["oil_temperature_c"].values.tolist() == [70]
    assert sum("left out 1 sample" in text for text in log.notes) == 3


def test_the_reverse_coil_may_have_its_own_curve(read):
    coils = MAPPING["pump_cc"] | {"minus_curve": [[200, 0], [1200, 40]]}
    assert read(TABLE, **MAPPING | {"pump_cc": coils}).channels["pump_cc"].values[[1, 3]].tolist() == [-32, -4]


def test_a_scale_takes_the_place_of_a_units_conversion(read):
    line = {"channel": "Line A", "scale": 0.1, "offset": -20, "delay_s": 0.01}
    pressure = read(TABLE, **MAPPING | {"pressure_bar": line}).channels["pressure_bar"]
    assert (pressure.times[0], pressure.values[0]) == pytest.approx((-0.01, 154.045))


def test_a_unit_of_something_else_is_refused(read):
    with pytest.raises(
        SwashplateError, match=r"Coil F \[mA\] is in 'mA'.* Give log.pump_cc a unit, a scale or a curve"
    ):
        read(TABLE, **MAPPING | {"pump_cc": "Coil F"})


def test_a_missing_channel_gives_a_table_that_works(read, cases):
    with pytest.raises(SwashplateError, match="found are: PumpDispCmd, MotorSpeed, LoopPressure") as refusal:
        read(cases / "log_named.csv")
    offered = tomllib.loads(str(refusal.value).split("\n\n")[1])["log"]
    mapped, clean = read(cases / "log_named.csv", **offered), read(cases / "log.csv")
    assert {name: each.values.tolist() for name, each in mapped.channels.items()} == {
        name: each.values.tolist() for name, each in clean.channels.items()
    }


def test_a_mapped_channel_must_be_there_even_if_its_signal_is_optional(read, cases):
    with pytest.raises(SwashplateError, match="no column named EngineSpeed"):
        read(cases / "log.csv", pump_rpm="EngineSpeed")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('moter_rpm = "a"', "log.moter_rpm is not a signal of this machine. Did you mean motor_rpm?"),
        ('motor_rpm = { chanel = "a" }', "log.motor_rpm: chanel is not a known key. Did you mean channel"),
        ("motor_rpm = 3", "log.motor_rpm = 3: give a channel's name"),
        ("motor_rpm = { value = 3 }", "must be a channel"),
        ("oil_temperature_c = { value = 300 }", "within -50 to 150"),
        ("pump_cc = { curve = [[2, 0], [1, 9]] }", "with the logged values rising"),
        ("time_s = { offset = 1 }", "takes only channel, unit and scale"),
        ("[identified]\nintervals = { mass = [1, 2] }", "mass is not a parameter of a fit"),
    ],
)
def test_a_bad_table_is_refused_with_the_project(tmp_path, line, cause):
    (tmp_path / "swashplate.toml").write_text(f"{PRESETS['tractor'].read_text()}\n[log]\n{line}\n")
    with pytest.raises(SwashplateError, match=cause):
        load_project(tmp_path)


def test_a_placeholder_that_was_left_in_names_no_column(read):
    with pytest.raises(SwashplateError, match=r"no column named \.\.\."):
        read("time_s,pump_cc,Shaft\n0,0,0\n0.1,5,100\n", motor_rpm="...")


def test_under_another_loggers_mapping_a_column_with_our_own_name_is_the_guess(read):
    table = "time_s,pump_cc,motor_rpm,sensed_motor_rpm,pressure_bar,peak_pressure_bar\n0,0,0,0,0,0\n0.1,5,90,90,9,9\n"
    with pytest.raises(SwashplateError) as refusal:
        read(table, motor_rpm="n_Abtrieb", pressure_bar="dp [MPa]")
    guesses = tomllib.loads(str(refusal.value).partition("\n\n")[2])["log"]
    assert (guesses["motor_rpm"], guesses["pressure_bar"]) == ("motor_rpm", "pressure_bar")
