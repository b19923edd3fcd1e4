"""The random runs cover a machine's whole life, and stay within the project's conditions."""

import numpy as np
import pytest

from swashplate.judge.families.driving import SITUATIONS
from swashplate.judge.families.faults import FAULTS, OPERATOR_FAULTS
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import CONTROL_FAULTS, FLIPPED_SWITCHES, FOOT_SHAKE
from swashplate.plant.vehicle.ordinary import MACHINE_RANGES
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.project.project import load_project

NARROW = """
[conditions]
ratio = [-0.2, 0.6]
ratio_change = [0.1, 0.3]
worn_ratios = [0.3, 0.5, -0.15]
pump_wear = 0.03
nominal_loads = { engine_demand_rpm = 1500 }
machine_ranges = { "swash.dead_time_s" = [0.01, 0.02] }
[conditions.load_ranges]
engine_demand_rpm = [1400, 1600]
slope_pct = [-2, 3]
drawbar_kn = [0, 4]
oil_temperature_c = [45, 60]
payload_kg = [0, 1000]
"""


def sampled(project, name):
    scenario = project.scenario(name)
    times = np.arange(0, scenario.duration_s, 0.05)
    return project.plant.named_loads(scenario.loads.at(times)) | {"ratio": scenario.reference.at(times)[:, 0]}


@pytest.fixture(scope="module")
def driving(forwarder):
    return [f"driving:{number}" for number in range(150)]


def test_driving_covers_a_machines_life(forwarder, driving):
    runs, able = [sampled(forwarder, name) for name in driving], forwarder.machine.capability
    met = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
    kmh = met["ratio"] * met["engine_demand_rpm"] / able.sheet.vehicle.rpm_per_kmh
    spans = {
        "engine_demand_rpm": (900, 2000),
        "payload_kg": (0, 11000),
        "pump_wear": (0, 0.1),
        "service_brake_pct": (0, 100),
        "parking_brake": (0, 1),
        "grip": (0.4, 0.8),
    }
    assert {name: (met[name].min(), met[name].max()) for name in spans} == {
        name: pytest.approx(ends) for name, ends in spans.items()
    }
    assert met["oil_temperature_c"].min() == -30 and met["oil_temperature_c"].max() == 90
    assert min(kmh.max(), -kmh.min()) > 0.9 * able.top_speed_kmh
    assert all(((way * kmh > 0.3) & (way * kmh < 1)).any() for way in (1, -1))
    assert min(met["slope_pct"].max(), -met["slope_pct"].min()) > 0.6 * able.steepest_climb_pct(1)
    assert met["drawbar_kn"].max() > able.pull_n(1) / 1000 and met["working_hydraulics_pct"].max() > 25
    assert any(np.ptp(run["engine_demand_rpm"][run["ratio"] != 0]) > 1000 for run in runs)
    assert any(np.count_nonzero(np.diff(np.sign(run["slope_pct"]))) > 10 for run in runs)


def test_driving_covers_ordinary_machines_and_each_kind_of_demand(forwarder, driving):
    scenarios = [forwarder.scenario(name) for name in driving]
    for name, ends in MACHINE_RANGES.items():
        drawn = [each.parameters[name] for each in scenarios]
        assert (min(drawn), max(drawn)) == ends
    kinds = {(each.speed_reference is not None, switches.ECO in each.switches) for each in scenarios}
    assert kinds == {(False, False), (True, False), (True, True)}
    assert scenarios[3].fingerprint() == forwarder.scenario("driving:3").fingerprint() != scenarios[4].fingerprint()


def test_each_single_fault_is_injected_at_a_random_moment(forwarder):
    scenarios = [forwarder.scenario(f"faults:{number}") for number in range(len(FAULTS))]
    others = {switches.STALE, switches.LINK, switches.RESTART, switches.SWASH_STUCK, switches.ECU_AWAY}
    others |= {switches.POWER_LOSS, *switches.COIL_FAULTS}
    assert all(len(each.faults) == 1 for each in scenarios)
    assert {each.faults[0] for each in scenarios} == switches.SENSOR_FAULTS.keys() | others
    onsets = [each.switches[each.faults[0]].starts[1] for each in scenarios]
    assert min(onsets) < 3 and max(onsets) > 12


def test_each_fault_meets_a_crawl_a_long_drive_and_a_stop_from_top_speed(forwarder):
    top_ratio, flickers = forwarder.plant.actuators.top_ratio, 0
    for fault in (("pressure", "glitch"), ("motor_speed", "dropout")):
        numbers = range(FAULTS.index(fault), len(SITUATIONS) * len(FAULTS), len(FAULTS))
        met = []
        for number in numbers:
            run, scenario = sampled(forwarder, f"faults:{number}"), forwarder.scenario(f"faults:{number}")
            (switch,) = (scenario.switches[name] for name in scenario.faults)
            stop_s = scenario.reference.starts[np.flatnonzero(scenario.reference.values[:, 0])[-1] + 1]
            met.append((np.abs(run["ratio"]).max() / top_ratio, stop_s - switch.starts[1]))
            flickers += switch.values.max() == 50
        assert len(met) == len(SITUATIONS) and min(met)[0] < 0.3
        assert any(share > 0.7 and abs(before_stop_s) < 1 for share, before_stop_s in met)
        assert max(before_stop_s for _, before_stop_s in met) > 20
    assert flickers


def test_operator_meets_every_manoeuvre_with_and_without_a_fault(forwarder):
    scenarios = [forwarder.scenario(f"operator:{number}") for number in range(2 * len(OPERATOR_FAULTS) + 22)]
    met = {name for each in scenarios for name in each.switches}
    assert met >= {
        *CONTROL_FAULTS,
        *FLIPPED_SWITCHES,
        *switches.COIL_FAULTS,
        switches.ECU_AWAY,
        switches.PILE,
        FOOT_SHAKE,
    }
    assert all(len(each.faults) <= 1 for each in scenarios)
    assert any(len(each.switches[name].starts) > 5 for each in scenarios for name in each.faults)  # It comes and goes.
    slopes = [forwarder.plant.named_loads(each.first_loads)["slope_pct"] for each in scenarios]
    assert min(slopes) < -15 and max(slopes) > 15


def test_wear_is_tested_near_neutral(forwarder):
    crawls = [np.abs(sampled(forwarder, f"worn:{number}")["ratio"]).min() for number in range(1, 10)]
    assert min(crawls) < 0.1 * forwarder.settings.conditions.top_ratio


@pytest.fixture(scope="module")
def narrow(tmp_path_factory):
    path = tmp_path_factory.mktemp("narrow") / "swashplate.toml"
    path.write_text(PRESETS["forwarder"].read_text() + NARROW)
    return load_project(path)


@pytest.mark.parametrize("family", ["unseen", "worn", "stress", "stochastic", "driving", "faults", "duty"])
def test_every_family_respects_the_conditions(narrow, family):
    allowed = narrow.settings.conditions.load_ranges | {"ratio": (-0.2, 0.6), "pump_wear": (0, 0.03)}
    count = {"driving": 42, "faults": 36}.get(family, 3)
    for name in narrow.duties if family == "duty" else [f"{family}:{number}" for number in range(count)]:
        run = sampled(narrow, name)
        for column, (low, high) in allowed.items():
            # The lever moves under a held ground speed, which then takes another ratio.
            slack = 1600 / 1400 if column == "ratio" and family in ("driving", "faults") else 1
            assert slack * low - 1e-9 <= run[column].min() and run[column].max() <= slack * high + 1e-9, (name, column)
        assert 0.01 <= narrow.scenario(name).parameters.get("swash.dead_time_s", 0.02) <= 0.02
