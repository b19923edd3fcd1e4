"""That each limit can fail, and what a fault does and does not excuse."""

import numpy as np
import pytest

from swashplate.judge.requirements import REQUIREMENTS, SAFETY_KEYS
from swashplate.judge.signals.health import Health, health_of
from swashplate.plant.signals import Failed, Mode
from tests.judge.made_up import FAULT, GLITCH, GOOD_STOP, STOP, TIMES, judged, made_up, step, through, wave

WORN_OUT = {"pump_wear": 0.2, "pump_cc": 25, "pressure_bar": 150}
OF_THE_DRIVE_FUNCTION = ("braking_relief_s", "take_back_m", "brake_release_m_s2")  # test_operation.py has these
OF_THE_DRIVE_FUNCTION += ("calibration_error_pct", "calibration_creep_m", "calibration_s")  # and test_hardware.py these
BAD_RUNS = {
    "speed_error_kmh": (5, 4, {}),
    "speed_shortfall_kmh": (10.5, 3, {}),
    "limp_home_shortfall_kmh": (5, through((2, 5), (5, 1.9)), {"faults": FAULT}),
    "speed_above_demand_kmh": (5, through((2, 5), (4, 6.7)), {"faults": FAULT}),
    "crawl_above_demand_kmh": (1, through((2, 1), (4, 1.6)), {"faults": FAULT}),
    "stopping_distance_m": (step(10, 10.8, 0), through((11, 10.8), (14.5, 0)), {}),
    "fault_stopping_ratio": (STOP, through((10.7, 7.2), (12.7, 0)), {"faults": FAULT}),
    "glitch_stopping_ratio": (STOP, through((10.1, 7.2), (12.1, 0)), {"faults": GLITCH}),
    "roll_back_m": (
        0,
        -0.2,
        {"slope_pct": 30, "oil_temperature_c": 90, "parking_brake": step(4, 0, 0.5), "pump_rpm": 2600},
    ),
    "neutral_speed_kmh": (0, through((2, 0), (3, 0.6), (4, 0)), {"faults": FAULT}),
    "neutral_creep_m": (0, 0.01, {}),
    "acceleration_m_s2": (step(5, 0, 7.2), through((5, 0), (6.15, 7.2)), {}),
    "deceleration_m_s2": (STOP, through((10, 7.2), (10.1, 7), (10.7, 0.8), (11, 0)), {"limits": {"jerk_m_s3": 20}}),
    "fault_acceleration_m_s2": (step(5, 0, 7.2), through((5, 0), (6, 7.2)), {"faults": FAULT}),
    "fault_deceleration_m_s2": (STOP, through((10, 7.2), (10.6, 0)), {"faults": FAULT}),
    "jerk_m_s3": (5, through((10, 4.3), (10.25, 5.7), (10.5, 4.3)), {}),
    "oscillation_kmh": (5, 5 + wave(0.2, 1), {}),
    "oscillation_bar": (5, 5, {"pressure_bar": wave(20, 1)}),
    "most_engine_rpm": (5, 5, {"pump_rpm": step(29.5, 2200, 3150)}),
    "most_motor_rpm": (5, 5, {"motor_rpm": step(29.5, 1000, -3150)}),
    "relief_time_s": (5, 5, {"pressure_bar": step(28.3, 0, 345)}),
    "needless_brake_s": (5, 5, {"service_brake_request": step(28.5, 0, 1)}),
    "false_wear_warning_s": (5, 5, {"wear_state": step(29, 1, 2), "pump_wear": 0.1}),
    "unreported_wear_s": (5, 5, WORN_OUT | {"wear_state": step(21, 1, 2), "limits": {"unreported_wear_s": 20}}),
}


@pytest.mark.parametrize("faults", [None, GLITCH, FAULT])
def test_a_good_stop_breaches_nothing(tractor, faults):
    metrics = judged(tractor, STOP, GOOD_STOP, faults=faults)
    assert metrics.breach is None and len(metrics.judged) >= 6


@pytest.mark.parametrize(
    "key", [key for key in REQUIREMENTS if key not in SAFETY_KEYS and key not in OF_THE_DRIVE_FUNCTION]
)
def test_each_limit_can_fail_alone_and_a_scenario_can_widen_it(tractor, key):
    demand, speed, columns = BAD_RUNS[key]
    metrics = judged(tractor, demand, speed, **columns)
    assert metrics.breached == (key,) and metrics.breach.startswith(REQUIREMENTS[key].title)
    widened = columns.get("limits", {}) | {key: metrics.judged[key]}
    assert judged(tractor, demand, speed, **columns | {"limits": widened}).breached == ()


@pytest.mark.parametrize(
    ("faults", "health"),
    [
        (None, Health.SOUND),
        ({"fault_restart": 1 - step(0.05, 0, 1)}, Health.SOUND),
        (GLITCH, Health.GLITCH),
        (FAULT, Health.FAULTY),
        ({"fault_restart": GLITCH["fault_pressure_nan"]}, Health.MAY_STOP),
        ({"fault_swash_stuck": step(1, 0, 1)}, Health.MAY_STOP),
    ],
)
def test_a_trip_is_false_unless_a_fault_lasts(tractor, faults, health):
    assert health_of(made_up(tractor, 0, 0, faults)[1], TIMES)[-1] == health
    tripped = judged(tractor, 0, 0, faults=faults, mode=step(2, Mode.RUNNING, Mode.STOPPED))
    assert tripped.false_trip == (health in Health.SOUND | Health.GLITCH)


def test_a_trip_before_a_fault_is_false(tractor):
    late = {"fault_pressure_zero": step(5, 0, 1)}
    assert judged(tractor, 0, 0, faults=late, mode=step(4, Mode.RUNNING, Mode.FALLBACK)).false_trip


@pytest.mark.parametrize("fault", ["fault_pressure_zero", "fault_link", "fault_swash_stuck", "fault_forward_coil_open"])
def test_a_fault_excuses_nothing_that_came_before_it(tractor, fault):
    demand, speed, _ = BAD_RUNS["acceleration_m_s2"]
    assert judged(tractor, demand, speed, faults={fault: step(20, 0, 1)}).breached == ("acceleration_m_s2",)
    assert judged(tractor, demand, speed, faults={fault: step(1, 0, 1)}).breached == ()


@pytest.mark.parametrize("fault", ["fault_pressure_zero", "fault_stale"])
@pytest.mark.parametrize(
    "key", ["oscillation_kmh", "oscillation_bar", "most_engine_rpm", "most_motor_rpm", "relief_time_s"]
)
def test_a_lasting_fault_excuses_no_swing_overspeed_or_time_at_relief(tractor, fault, key):
    demand, speed, columns = BAD_RUNS[key]
    assert judged(tractor, demand, speed, faults={fault: step(0, 0, 1)}, **columns).breached == (key,)


@pytest.mark.parametrize(
    ("faults", "columns", "must_limp"),
    [
        (["fault_motor_speed_zero"], {}, True),
        (["fault_temperature_nan"], {}, True),
        (["fault_nan"], {"sensed_pressure_bar": np.nan}, True),
        (["fault_pump_speed_zero"], {"sensed_pump_rpm": 0}, True),
        (["fault_pump_speed_scale_pct"], {"sensed_pump_rpm": 2000}, False),
        (["fault_pressure_offset_bar"], {"sensed_pressure_bar": 300}, False),
        (["fault_pressure_offset_bar"], {"sensed_pressure_bar": 300, "failed_signals": Failed.PRESSURE}, True),
        (["fault_motor_speed_zero", "fault_pressure_zero"], {}, False),
        (["fault_link"], {}, False),
        (["fault_stale"], {}, False),
    ],
)
def test_standing_still_is_no_limp_home(tractor, faults, columns, must_limp):
    faults = dict.fromkeys(faults, step(1, 0, 1))
    standing = judged(tractor, 5, through((1, 5), (3, 0)), faults=faults, **columns)
    assert standing.breached == ("limp_home_shortfall_kmh",) * must_limp
    faltering = through((10, 5), (11, 0), (12, 3))
    assert judged(tractor, 5, faltering, faults=faults, **columns).breached == ()


def test_a_short_stop_that_one_bad_sample_doubles_fails(tractor):
    demand, usual = step(10, 1.8, 0), through((10, 1.8), (11, 0))
    longer = judged(tractor, demand, through((10.5, 1.8), (11.5, 0)), faults=GLITCH, sound=(demand, usual))
    assert longer.breached == ("glitch_stopping_ratio",) and longer.stopping_ratio == pytest.approx(1.25, abs=0.01)
    assert judged(tractor, demand, usual, faults=GLITCH, sound=(demand, usual)).stopping_ratio == 1


def test_a_long_stop_does_not_hide_what_a_fault_adds_to_a_short_one(tractor):
    demand = step(5, 9, 0) + step(12, 0, 3.6) - step(20, 0, 3.6)
    usual, late = (through((5, 9), (8, 0), (12, 0), (13, 3.6), (at, 3.6), (at + 1, 0)) for at in (20, 20.8))
    assert judged(tractor, demand, late, faults=FAULT, sound=(demand, usual)).breached == ("fault_stopping_ratio",)
