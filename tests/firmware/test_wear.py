"""The wear monitor's C in the closed loop. The plant's own wear is the reference."""

from dataclasses import replace

import numpy as np
import pytest

from swashplate.judge.judging import judge_run
from swashplate.pil.host import HostController
from swashplate.plant.signals import WearState
from swashplate.plant.vehicle.bench import sweep
from swashplate.workflow.project.preset_files import PRESETS
from tests.firmware.programs import Tampered, at, untrained

WORST_VALVE = {
    "swash.threshold_error_pct": 2,
    "swash.centre_error_pct": 2,
    "swash.forward_gain_error_pct": -5,
    "swash.hysteresis_pct": 4,
    "swash.pushback_pct": 4,
}
BEST_VALVE = {"swash.threshold_error_pct": -2, "swash.centre_error_pct": -2, "swash.forward_gain_error_pct": 3}


@pytest.fixture
def drive(tmp_path):
    def run(text, parameters=None, change=lambda time_s, measurement: {}, source="tractor"):
        """A scenario file, with spaces between its rows."""
        project, library = untrained(source)
        (tmp_path / "drive.csv").write_text(text.replace(" ", "\n"))
        scenario = replace(project.scenario(str(tmp_path / "drive.csv")), parameters=parameters or {})
        return project.loop.run(Tampered(HostController(library, "pi"), change, project.loop.sample_time_s), scenario)

    return run


def tractor_with(table, folder):
    text = PRESETS["tractor"].read_text().replace("[pi]", "[pi]\nkp = 0\nki_per_s = 0.4")
    (folder / "swashplate.toml").write_text(text + table)
    return str(folder)


def pulling(ratio=0.5, wear=0, oil_c=50, pull_kn=4):
    held = f"{wear},{oil_c}"
    rows = [f"0,0,0,{held}", f"2,{ratio},0,{held}", f"4,{ratio},{pull_kn},{held}", f"120,{ratio},{pull_kn},{held}"]
    return " ".join(["time_s,ratio_ref,drawbar_kn,pump_wear,oil_temperature_c", *rows])


def two_speeds(wear, slow, fast):
    steps = [(start + end, (slow, fast)[start // 10 % 2]) for start in range(0, 120, 10) for end in (0, 10)]
    return " ".join(["time_s,ratio_ref,drawbar_kn,pump_wear", *(f"{t},{ratio},3,{wear}" for t, ratio in steps)])


@pytest.mark.parametrize("oil_c", [0, 50, 90])
@pytest.mark.parametrize("ratio", [0.4, 0.7, -0.5])
def test_a_fifth_of_wear_is_reported_within_a_minute(drive, ratio, oil_c):
    trace = drive(pulling(ratio, 0.2, oil_c, pull_kn=2.5))
    assert at(trace, "wear_state", 5, 30, 60) == [WearState.UNKNOWN, WearState.MEASURED, WearState.WORN]
    assert trace["wear_pct"][-1] == pytest.approx(20, abs=3)
    assert np.array_equal(trace["leakage_warning"], trace["wear_state"] == WearState.WORN)


def test_a_tenth_of_wear_is_measured_and_gives_no_warning(drive):
    trace = drive(pulling(-0.6, 0.1))
    assert trace["wear_pct"][-1] == pytest.approx(10, abs=2) and not trace["leakage_warning"].any()


def test_clearances_that_leak_more_with_pressure_are_reported(drive):
    trace = drive(pulling(-0.4, pull_kn=7), {"leakage": 3.5})
    leaked, swallowed = trace["plant_leakage_l_min"][-1], -trace["motor_rpm"][-1] * trace["motor_cc"][-1] / 1000
    assert trace["wear_pct"][-1] == pytest.approx(100 * leaked * (1 - 1 / 3.5) / (leaked + swallowed), abs=3)
    assert trace["leakage_warning"][-1]


def test_a_sudden_leak_outweighs_a_healthy_past_and_the_warning_stays(drive):
    wears = {0: 0, 200: 0, 201: 0.2, 320: 0.2, 321: 0, 450: 0}
    trace = drive(" ".join(["time_s,ratio_ref,drawbar_kn,pump_wear", *(f"{t},0.5,4,{w}" for t, w in wears.items())]))
    assert at(trace, "leakage_warning", 200, 320, 449) == [0, 1, 1] and trace["wear_pct"][-1] < 2


def test_key_on_starts_afresh(drive):
    rows = "0,0.5,4,0.2,0 50,0.5,4,0.2,1 50.05,0.5,4,0.2,0 52,0.5,4,0.2,0"
    trace = drive(f"time_s,ratio_ref,drawbar_kn,pump_wear,fault_restart {rows}")
    assert at(trace, "wear_state", 49, 51) == [WearState.WORN, WearState.UNKNOWN]
    assert at(trace, "wear_pct", 51) == at(trace, "leakage_warning", 51) == [0]


@pytest.mark.parametrize("oil_c", [-10, 50, 110])
@pytest.mark.parametrize("ratio", [0.15, 0.3, 0.45, 0.7])
def test_the_worst_ordinary_valve_is_not_taken_for_wear(drive, ratio, oil_c):
    trace = drive(pulling(ratio, 0, oil_c, pull_kn=2.5), WORST_VALVE)
    assert trace["wear_state"].max() == WearState.MEASURED


def test_a_change_of_speed_tells_the_valves_threshold_from_wear(drive):
    assert drive(pulling(0.3), WORST_VALVE)["wear_pct"][-1] > 15
    assert drive(two_speeds(0, 0.15, 0.6), WORST_VALVE)["wear_pct"][-1] < 11  # its gain, push-back and play
    assert not drive(pulling(0.4, 0.18), BEST_VALVE)["leakage_warning"].any()
    assert drive(two_speeds(0.18, 0.15, 0.65), BEST_VALVE)["leakage_warning"][-1]


def test_a_calibrated_valve_lets_it_see_wear_at_a_crawl(drive, tmp_path):
    ranges = '[conditions.machine_ranges]\n"swash.threshold_error_pct" = [0, 1]\n"swash.centre_error_pct" = [0, 0]\n'
    assert not drive(pulling(0.17, 0.2, pull_kn=2))["leakage_warning"].any()
    assert drive(pulling(0.17, 0.2, pull_kn=2), source=tractor_with(ranges, tmp_path))["leakage_warning"][-1]


def test_what_the_bench_has_leaked_is_no_wear(drive, tractor, tmp_path):
    table = sweep(tractor.machine.sheet)
    rows = np.column_stack([table["speed_rpm"], table["load_bar"], 3.5 * table["leakage_l_min"]])
    np.savetxt(tmp_path / "bench.csv", rows, delimiter=",", header="rpm,bar,drain", comments="")
    bench = """[surrogates.leakage]
        bench = "bench.csv"
        inputs = ["rpm", "bar"]
        targets = ["drain"]
        signals = { rpm = "pump_rpm", bar = "pressure_bar" }"""
    trace = drive(pulling(-0.4, pull_kn=7), {"leakage": 3.5}, source=tractor_with(bench, tmp_path))
    assert trace["wear_state"][-1] == WearState.MEASURED and trace["wear_pct"][-1] < 4


@pytest.mark.parametrize(("pull_kn", "grip", "oil_c"), [(40, 3, 50), (40, 3, 110), (40, 0.3, 50), (9.5, 3, 110)])
def test_blocked_or_spinning_wheels_and_the_relief_valve_are_no_wear(drive, pull_kn, grip, oil_c):
    rows = (f"{time},0.5,{pull},{grip},{oil_c},1" for time, pull in ((0, 0), (3, pull_kn), (150, pull_kn)))
    trace = drive(" ".join(["time_s,ratio_ref,drawbar_kn,grip,oil_temperature_c,overload", *rows]))
    assert len(trace) == 3000 and trace["pressure_bar"][-2000:].mean() > 150
    assert not trace["leakage_warning"].any() and trace["wear_pct"].max() < 5


@pytest.mark.parametrize(
    "wrong",
    [
        lambda sample, measurement: {"motor_rpm": 0.4 * measurement.motor_rpm},
        lambda sample, measurement: {"pressure_bar": np.nan if sample % 2 else 30.0},
        lambda sample, measurement: {"oil_temperature_c": np.nan},
        # Too seldom to fail.
        lambda sample, measurement: {"motor_rpm": 0.8 * measurement.motor_rpm if sample % 4 else np.nan},
    ],
)
def test_a_failed_or_doubted_sensor_gives_no_warning(drive, wrong):
    trace = drive(pulling(0.4, 0, 110, pull_kn=6), change=lambda time_s, now: wrong(round(time_s / 0.05), now))
    assert not trace["leakage_warning"].any()


class Misreporting:
    def __init__(self, controller, state):
        self.reset, self.step = controller.reset, lambda now: controller.step(now)._replace(wear_state=state)


@pytest.mark.parametrize("number", range(4))
def test_the_campaign_passes_the_monitor_and_fails_a_silent_or_a_nervous_one(number):
    project, library = untrained("tractor")
    scenario, controller = project.scenario(f"leaks:{number}"), HostController(library, "pi")

    def breached(each):
        return judge_run(project.loop.run(each, scenario), scenario, project.loop, controller.fork).breached

    silent, nervous = (breached(Misreporting(controller, state)) for state in (WearState.MEASURED, WearState.WORN))
    assert breached(controller) == ()
    assert (silent, nervous) == (((), ("false_wear_warning_s",)) if number % 2 else (("unreported_wear_s",), ()))
