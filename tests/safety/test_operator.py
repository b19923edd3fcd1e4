"""The operator's end, as docs/design/drive-function.md states it."""

import pytest

from swashplate.controller.parameters.situation import NEUTRAL_KMH
from swashplate.plant.drive_signals import DriveState
from swashplate.plant.signals import Failed
from tests.safety.binding import cases, close
from tests.safety.states import any_tuning, chance, either_way

LOCKED, READY, CRUISING = DriveState.LOCKED, DriveState.READY, DriveState.CRUISING
UNDER_WAY = {"direction": 1, "drive_pedal": 0.8, "cruise": True}
ENDS_OF_CRUISE = [{"cruise": False}, {"direction": 0}, {"direction": -1}, {"service_brake": 0.01}]
ENDS_OF_CRUISE += [{"parking_switch": True}, {"inch_pedal": 0.01}, {"failed_signals": Failed.PRESSURE}]


def step(c, driver, may_drive=True, failed_signals=0, speed_kmh=5, **controls):
    vehicle = {
        "may_drive": may_drive,
        "failed_signals": failed_signals,
        "speed_kmh": speed_kmh,
        "moving_kmh": speed_kmh,
    }
    given = c.new("controls", **{"seat": True, "steady": True, "engine_lever_rpm": 1800} | controls)
    c.operator_step(driver, given, c.at(c.default_tuning), c.new("vehicle_state", oil_temperature_c=50, **vehicle))
    return driver.state


@pytest.mark.parametrize(
    "hindrance",
    [
        {"seat": False},
        {"direction": -1},
        {"drive_pedal": 0.01},
        {"bad": 1},
        {"failed": 1},
        {"steady": False},
        {"may_drive": False},
    ],
)
def test_only_a_seated_driver_who_asks_for_nothing_unlocks_it(vehicle, hindrance):
    driver = vehicle.new("operator")
    assert step(vehicle, driver, **hindrance) == LOCKED
    assert step(vehicle, driver) == READY


def test_a_control_that_has_failed_permits_no_start(vehicle):
    assert not vehicle.operator_at_rest(vehicle.new("controls", seat=True, steady=True, failed=1))


@pytest.mark.parametrize("state", [READY, CRUISING])
@pytest.mark.parametrize(("cause", "after_s"), [({"seat": False}, 1), ({"failed": 1}, 0), ({"may_drive": False}, 0)])
def test_it_locks_and_then_asks_for_no_speed(vehicle, state, cause, after_s):
    driver = vehicle.new("operator", state=state, cruise_kmh=5, cruise_was_on=True)
    for _ in range(vehicle.samples(after_s) - 1):
        assert step(vehicle, driver, **UNDER_WAY | cause) == state
    assert step(vehicle, driver, **UNDER_WAY | cause) == LOCKED and driver.speed_kmh == 0


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize(("asked_kmh", "held_kmh"), [(7, 5), (3, 3), (0.52, 0.52), (0.48, None), (-3, None)])
def test_cruise_holds_the_present_speed_if_the_driver_still_asks_for_that_much(vehicle, way, asked_kmh, held_kmh):
    driver = vehicle.new("operator", state=READY, speed_kmh=way * asked_kmh, engine_rpm=1234)
    state = step(vehicle, driver, speed_kmh=way * 5, direction=way, cruise=True)
    assert state == (CRUISING if held_kmh else READY) and close(driver.speed_kmh, way * (held_kmh or 0))
    assert driver.cruise_engine_rpm == 1234


@pytest.mark.parametrize("way", [-1, 1])
def test_cruise_does_not_take_up_a_speed_that_the_driver_is_reversing_from(vehicle, way):
    driver = vehicle.new("operator", state=READY, speed_kmh=-way * 3)
    step(vehicle, driver, speed_kmh=way * 5)
    assert driver.cruise_kmh == 0


@pytest.mark.parametrize("end", ENDS_OF_CRUISE)
def test_cruise_ends_and_begins_again_only_when_its_switch_goes_on(vehicle, end):
    driver = vehicle.new("operator", state=READY, speed_kmh=5)
    assert [step(vehicle, driver, **UNDER_WAY) for _ in range(2)] == [CRUISING, CRUISING]
    assert step(vehicle, driver, **UNDER_WAY | end) == READY
    driver.speed_kmh = 5
    assert step(vehicle, driver, **UNDER_WAY) == (CRUISING if "cruise" in end else READY)


def test_the_parking_switch_is_full_braking(vehicle):
    for service, parking, expected in ((0, False, 0), (0.25, False, 0.25), (0.25, True, 1), (0, True, 1)):
        controls = vehicle.new("controls", service_brake=service, parking_switch=parking)
        assert (vehicle.operator_brake_share(controls), vehicle.operator_braking(controls)) == (expected, expected > 0)


def curve(pedal, half_pedal_pct):
    """The parabola through (0, 0), (1/2, half_pedal_pct) and (1, 1), in Lagrange's form."""
    return half_pedal_pct / 100 * 4 * pedal * (1 - pedal) + pedal * (2 * pedal - 1)


def any_case(c, random):
    direction, cruising = random.choice([-1, -1, 0, 1, 1]), chance(random, 0.3)
    controls = c.new(
        "controls",
        seat=True,
        cruise=True,
        direction=direction,
        drive_pedal=abs(either_way(random, 1, 1, 1, 0.03, 0.002)),
        inch_pedal=chance(random, 0.2) * random.random(),
        service_brake=chance(random, 0.1) * random.random(),
        engine_lever_rpm=random.uniform(700, 2200),
        automotive=chance(random),
        creep=chance(random, 0.2),
    )
    driver = c.new(
        "operator",
        state=CRUISING if cruising else READY,
        cruise_was_on=True,
        gliding=chance(random),
        cruise_kmh=direction * random.uniform(1, 17),
        cruise_engine_rpm=random.uniform(900, 2000),
        engine_rpm=random.choice([random.uniform(700, 2000), controls.engine_lever_rpm + either_way(random, 9)]),
    )
    state = c.new(
        "vehicle_state",
        may_drive=True,
        failed_signals=random.choice([0, 0, 0, 0, Failed.DEMAND, Failed.OIL_TEMPERATURE]),
        speed_kmh=either_way(random, 17, 5),
        oil_temperature_c=random.choice([random.uniform(-20, 40), random.uniform(70, 120)]),
        slowdown=random.choice([0, random.uniform(1, 3)]),
        labouring=chance(random),
    )
    return driver, controls, any_tuning(c, random), state


def speed_limit_kmh(c, tuning, state, engine_rpm):
    """Each limit fades to the top speed: over 10 K of the oil, and over a third of the engine's speeds."""
    idle, rated = c.operator_data.engine_rpm.min, c.operator_data.engine_rpm.max
    known = not state.failed_signals & Failed.OIL_TEMPERATURE
    faded = [
        (tuning.cold_speed_kmh, known * (state.oil_temperature_c - tuning.cold_oil_c) / 10),
        (tuning.hot_speed_kmh, known * (tuning.hot_oil_c - state.oil_temperature_c) / 10),
        (tuning.idle_speed_kmh, 3 * (engine_rpm - idle) / (rated - idle)),
    ]
    limits = [limit + max(across, 0) * (c.most_tuning.forward_speed_kmh - limit) for limit, across in faded]
    return min(*limits, tuning.motor_speed_rpm / c.demand_data.rpm_per_kmh)


def test_the_speed_is_the_pedals_or_cruises_within_the_limits_less_inching(vehicle):
    for random in cases(3000):
        driver, controls, tuning, state = any_case(vehicle, random)
        driver.pedal = controls.drive_pedal
        limit_kmh = speed_limit_kmh(vehicle, tuning, state, driver.engine_rpm)
        vehicle.operator_step(driver, controls, tuning, state)
        full_kmh = tuning.reverse_speed_kmh if controls.direction < 0 else tuning.forward_speed_kmh
        full_kmh = min(full_kmh, tuning.creep_speed_kmh) if controls.creep else full_kmh
        half_pct = tuning.automotive_half_pedal_pct if controls.automotive else tuning.work_half_pedal_pct
        kmh = max(full_kmh * curve(controls.drive_pedal, half_pct), (driver.state == CRUISING) * abs(driver.cruise_kmh))
        kmh = min(kmh, full_kmh, limit_kmh) * (1 - curve(controls.inch_pedal, tuning.inch_half_pedal_pct))
        stops = controls.service_brake > 0 or kmh < NEUTRAL_KMH
        assert close(driver.speed_kmh, 0 if stops else controls.direction * max(kmh, 0.3))


def at_work(c, lever_rpm, pedal, samples, speed_kmh=0):
    driver, state = c.new("operator", state=READY), c.new("vehicle_state", may_drive=True, speed_kmh=speed_kmh)
    state.oil_temperature_c = 50
    controls = c.new("controls", seat=True, direction=1, drive_pedal=pedal, engine_lever_rpm=lever_rpm)
    for _ in range(samples):
        c.operator_step(driver, controls, c.at(c.default_tuning), state)
    return driver, controls, state


def test_the_engine_follows_its_lever_but_does_not_idle_on_the_move(vehicle):
    engine = vehicle.project.machine.sheet.engine
    assert at_work(vehicle, 900, 0, 1)[0].engine_rpm == 900
    assert at_work(vehicle, 1700, 1, 100)[0].engine_rpm == 1700
    assert close(at_work(vehicle, 900, 1, 100)[0].engine_rpm, 900 + 0.15 * engine.rated_rpm)
    assert at_work(vehicle, 900, 0, 100, speed_kmh=5)[0].engine_rpm > 900


@pytest.mark.parametrize(("lowered_rpm", "from_rpm"), [(0, 2000), (1600, 1600)])
def test_a_lever_that_is_pulled_back_glides_down_from_where_eco_mode_has_the_engine(vehicle, lowered_rpm, from_rpm):
    driver, controls, state = at_work(vehicle, 2000, 0.5, 100)
    controls.engine_lever_rpm, state.lowered_rpm, state.stroked = 1000, lowered_rpm, True
    vehicle.operator_step(driver, controls, vehicle.at(vehicle.default_tuning), state)
    assert close(driver.engine_rpm, from_rpm - vehicle.operator_data.engine_fall_rpm)


def test_the_last_of_a_pedals_rise_comes_slowly_and_a_fall_at_once(vehicle):
    settled_kmh = at_work(vehicle, 1700, 0.8, 400)[0].speed_kmh
    driver, controls, state = at_work(vehicle, 1700, 0.8, 1)
    assert 0.75 * settled_kmh < driver.speed_kmh < 0.9 * settled_kmh
    controls.drive_pedal = 0
    vehicle.operator_step(driver, controls, vehicle.at(vehicle.default_tuning), state)
    assert driver.speed_kmh == 0
