"""The table of checks in docs/design/faults.md."""

import math

import pytest

from swashplate.plant.signals import Failed, Status
from tests.safety.binding import close

DEBOUNCE_S, GOOD_FOR_ONE_BAD = 0.25, 3
STEADY = {"ratio_ref": 0.5, "pressure_bar": 50, "pump_rpm": 1700, "motor_rpm": 850}
STEADY |= {"engine_demand_rpm": 1700, "oil_temperature_c": 80}
BITS = {
    "ratio_ref": Failed.DEMAND,
    "engine_demand_rpm": Failed.ENGINE_DEMAND,
    "pressure_bar": Failed.PRESSURE,
    "pump_rpm": Failed.PUMP_SPEED,
    "motor_rpm": Failed.MOTOR_SPEED,
    "oil_temperature_c": Failed.OIL_TEMPERATURE,
}
STOPS, LIMPS = ("ratio_ref", "engine_demand_rpm"), ("pressure_bar", "pump_rpm", "motor_rpm")
SOUND = (0, Status.OK, Status.OK)


class Bench:
    """The health of a vehicle that has been driving steadily."""

    def __init__(self, c, driving=False, **steady):
        self.c, self.driving, self.steady, self.count = c, driving, STEADY | steady, 0
        self.health, self.last = c.new("health"), c.new("command", motor_cc=c.allocation_data.motor_cc.max)
        self.screened, self.debounce = self.health.screened, c.samples(DEBOUNCE_S)
        c.allocation_displacements(c.new("shift"), STEADY["ratio_ref"], self.last)
        c.health_start(self.health, c.new("measurement", **self.steady), self.last)

    def step(self, samples=1, **changes):
        """Returns the failed signals, why it must stop, and why it must limp."""
        c = self.c
        for _ in range(samples):
            self.count += 1
            fields = self.steady | {"sensor_count": self.count, "demand_count": self.count} | changes
            c.health_step(self.health, c.new("measurement", **fields), self.last, self.driving)
        return c.health_failed_signals(self.health), c.health_must_stop(self.health), c.health_must_limp(self.health)

    def fail(self, **changes):
        return self.step(self.debounce, **changes)


def test_good_samples_are_used_at_once(vehicle):
    bench, changed = Bench(vehicle), {name: value + 0.25 for name, value in STEADY.items()} | {"eco": 1}
    assert bench.step(**changed) == SOUND
    assert {name: getattr(bench.screened, name) for name in changed} == changed


def test_only_the_demand_that_is_chosen_is_checked_and_used(vehicle):
    bench = Bench(vehicle)
    assert bench.fail(by_speed=1, speed_ref_kmh=3, ratio_ref=math.nan) == SOUND
    assert (bench.screened.by_speed, bench.screened.speed_ref_kmh, bench.screened.ratio_ref) == (1, 3, 0)
    assert bench.fail(speed_ref_kmh=math.nan) == SOUND
    assert (bench.screened.by_speed, bench.screened.speed_ref_kmh, bench.screened.ratio_ref) == (0, 0, 0.5)
    assert bench.fail(by_speed=1, speed_ref_kmh=math.nan) == (Failed.DEMAND, Status.OUT_OF_RANGE, Status.OK)
    assert bench.screened.by_speed == 0


@pytest.mark.parametrize("bad", [math.nan, 1e6])
@pytest.mark.parametrize("signal", BITS)
def test_a_bad_sample_is_withheld_and_a_quarter_of_a_second_of_them_is_a_failure(vehicle, signal, bad):
    bench = Bench(vehicle)
    bench.step()
    assert bench.step(bench.debounce - 1, **{signal: bad}) == SOUND
    assert close(getattr(bench.screened, signal), STEADY[signal])
    stop, limp = (Status.OUT_OF_RANGE if signal in each else Status.OK for each in (STOPS, LIMPS))
    assert bench.step(**{signal: bad}) == (BITS[signal], stop, limp)


@pytest.mark.parametrize("signal", BITS)
def test_a_signal_is_sound_again_when_good_samples_have_outweighed_the_bad(vehicle, signal):
    bench = Bench(vehicle)
    failed = bench.step(3 * bench.debounce, **{signal: math.nan})
    assert bench.step(GOOD_FOR_ONE_BAD * bench.debounce - 1) == failed
    assert bench.step() == SOUND


@pytest.mark.parametrize("signal", BITS)
def test_a_sensor_that_fails_on_the_move_is_not_trusted_again(vehicle, signal):
    bench = Bench(vehicle, driving=True)
    failed = bench.fail(**{signal: math.nan})
    bench.driving = False
    assert bench.step(20) == (SOUND if signal in STOPS else failed)


def test_driving_latches_no_sensor_that_is_sound(vehicle):
    bench = Bench(vehicle, driving=True)
    bench.step()
    bench.driving = False
    bench.fail(pressure_bar=math.nan)
    assert bench.step(20) == SOUND


def test_a_reading_that_keeps_dropping_out_adds_up_to_a_failure(vehicle):
    bench = Bench(vehicle)
    for _ in range(20):
        bench.step(GOOD_FOR_ONE_BAD - 1)
        found = bench.step(pressure_bar=math.nan)
    assert found[0] == Failed.PRESSURE


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_pressure_above_120_percent_of_relief_is_a_failure_that_keeps_its_first_cause(vehicle, sign):
    bench, limit_bar = Bench(vehicle), sign * 1.2 * vehicle.project.machine.sheet.hydraulics.relief_bar
    assert bench.fail(pressure_bar=0.99 * limit_bar) == SOUND
    assert bench.fail(pressure_bar=1.01 * limit_bar, pump_rpm=1690) == (Failed.PRESSURE, Status.OK, Status.OVERPRESSURE)
    assert bench.fail(pressure_bar=math.nan)[2] == Status.OVERPRESSURE


@pytest.mark.parametrize(("step_rpm", "failed"), [(30, 0), (-75, Failed.PUMP_SPEED)])
def test_an_engine_speed_that_steps_fails_though_the_motors_fits_it(vehicle, step_rpm, failed):
    bench = Bench(vehicle)
    bench.step(10)
    assert bench.step(10, pump_rpm=STEADY["pump_rpm"] + step_rpm)[0] == failed


def test_an_engine_speed_that_steps_to_its_lever_is_believed_only_in_neutral(vehicle):
    stroked = Bench(vehicle)
    stroked.step(10)
    assert stroked.step(10, pump_rpm=1625, engine_demand_rpm=1625)[0] == Failed.PUMP_SPEED
    bench = Bench(vehicle, ratio_ref=0, motor_rpm=0, pressure_bar=0)
    bench.last.pump_cc = 0
    vehicle.health_start(bench.health, vehicle.new("measurement", **bench.steady), bench.last)
    bench.step(10)
    assert bench.step(10, pump_rpm=1625, engine_demand_rpm=1625) == SOUND


def test_models_stand_in_for_failed_sensors_though_they_read_well_again(vehicle):
    bench = Bench(vehicle)
    bench.fail(**dict.fromkeys([*LIMPS, "oil_temperature_c"], math.nan))
    bench.step(2, engine_demand_rpm=1600, pump_rpm=1690, motor_rpm=840)
    assert bench.screened.pressure_bar == 0
    assert bench.screened.oil_temperature_c == vehicle.project.machine.sheet.oil.temperature_c
    assert bench.screened.pump_rpm == 1600
    assert close(bench.screened.motor_rpm, STEADY["ratio_ref"] * 1600)


def test_a_withheld_motor_speed_moves_along_with_the_command(vehicle):
    bench, slip_rpm = Bench(vehicle), 20
    bench.step(motor_rpm=STEADY["motor_rpm"] - slip_rpm)
    vehicle.allocation_displacements(vehicle.new("shift"), 0.6, bench.last)
    bench.step(motor_rpm=math.nan)
    gained_rpm = vehicle.plausibility_data.usual_gain * 0.1 * STEADY["pump_rpm"]
    assert close(bench.screened.motor_rpm, STEADY["motor_rpm"] - slip_rpm + gained_rpm)


@pytest.mark.parametrize(("signal", "wrong_rpm"), [("pump_rpm", 3000), ("motor_rpm", -850)])
def test_a_speed_that_cannot_be_true_is_implausible(vehicle, signal, wrong_rpm):
    bench = Bench(vehicle)
    bench.step()
    assert bench.fail(**{signal: wrong_rpm}) == (BITS[signal], Status.OK, Status.IMPLAUSIBLE)


@pytest.mark.parametrize(
    ("count", "bit", "status"),
    [
        ("sensor_count", Failed.SENSOR_COUNT, Status.STALE_SENSORS),
        ("demand_count", Failed.DEMAND_COUNT, Status.LINK_LOST),
    ],
)
def test_a_count_that_is_unchanged_for_a_quarter_of_a_second_is_a_stop(vehicle, count, bit, status):
    bench = Bench(vehicle)
    assert bench.step(bench.debounce - 1, **{count: 0}) == SOUND
    assert bench.step(**{count: 0}) == (bit, status, Status.OK)
    assert bench.step() == SOUND


def test_models_stand_in_for_stale_readings(vehicle):
    bench = Bench(vehicle)
    bench.step(bench.debounce + 1, sensor_count=0, pump_rpm=1690, motor_rpm=840)
    assert bench.screened.pressure_bar == 0
    assert bench.screened.pump_rpm == STEADY["engine_demand_rpm"]
    assert close(bench.screened.motor_rpm, STEADY["motor_rpm"])


@pytest.mark.parametrize(("share", "status"), [(0.99, Status.ENGINE_STALLED), (1.01, Status.OK)])
def test_an_engine_below_its_stall_speed_is_a_stop(vehicle, share, status):
    pump_rpm = share * vehicle.project.machine.sheet.engine.stall_rpm
    assert Bench(vehicle, pump_rpm=pump_rpm, motor_rpm=pump_rpm / 2).step() == (0, status, Status.OK)


def test_a_failed_sensor_tells_of_no_stall(vehicle):
    health = vehicle.new("health", pump_speed={"status": Status.IMPLAUSIBLE})
    assert vehicle.health_must_stop(health) == Status.OK


@pytest.mark.parametrize("signal", LIMPS)
def test_a_sensor_that_had_failed_before_a_reset_stays_failed(vehicle, signal):
    bench = Bench(vehicle)
    bench.last.failed_signals = BITS[signal] | Failed.DEMAND
    vehicle.health_wake(bench.health, bench.last, 1700, 0.5)
    assert bench.step(30) == (BITS[signal], Status.OK, Status.IMPLAUSIBLE)
    assert vehicle.health_not_following(bench.health) == (signal == "motor_rpm")
    assert vehicle.health_speeds_are_sound(bench.health) == (signal == "pressure_bar")


@pytest.mark.parametrize("seen", [-0.4, 0.4])
def test_after_a_reset_the_swash_plates_are_between_neutral_and_what_the_speeds_show(vehicle, seen):
    health, last = vehicle.new("health"), Bench(vehicle).last
    vehicle.health_wake(health, last, 1700, seen)
    plausibility = health.plausibility
    assert all(map(close, vehicle.numbers(plausibility.possible_ratio), sorted([0, seen])))
    assert plausibility.engine_rpm == 1700 and close(plausibility.usual_ratio, 0.5)


def test_a_speed_that_cannot_be_read_or_is_stale_says_nothing_of_the_valves(vehicle):
    for changes in ({"motor_rpm": math.nan}, {"sensor_count": 0}):
        bench = Bench(vehicle)
        bench.fail(**changes)
        assert not vehicle.health_not_following(bench.health) and not vehicle.health_speeds_are_sound(bench.health)


def test_a_speed_that_jumps_is_withheld_though_the_command_would_explain_it(vehicle):
    bench = Bench(vehicle, pressure_bar=vehicle.plausibility_data.slipping_bar + 1)
    bench.step()
    assert bench.fail(motor_rpm=0) == (Failed.MOTOR_SPEED, Status.OK, Status.IMPLAUSIBLE)


@pytest.mark.parametrize(("stale", "failed"), [(True, 0), (False, Failed.PUMP_SPEED)])
def test_the_engines_speed_may_jump_only_as_stale_data_ends(vehicle, stale, failed):
    bench = Bench(vehicle, driving=True)
    bench.step(bench.debounce + 1, **({"sensor_count": 0} if stale else {}))
    assert bench.step(4 * bench.debounce, pump_rpm=1000, motor_rpm=500)[0] & Failed.PUMP_SPEED == failed


def test_stale_data_fails_no_sensor(vehicle):
    bench = Bench(vehicle, driving=True)
    bench.fail(sensor_count=0)
    assert bench.fail(sensor_count=0, pump_rpm=900, motor_rpm=-3000)[0] == Failed.SENSOR_COUNT


@pytest.mark.parametrize(("oil_c", "quick"), [(80, True), (math.nan, False)])
def test_only_oil_that_is_seen_to_be_warm_has_quick_swash_plates(vehicle, oil_c, quick):
    bench, slowest = Bench(vehicle), vehicle.plausibility_data.slowest_step
    bench.fail(oil_temperature_c=oil_c)
    bench.last.pump_cc = 0
    bench.step(oil_temperature_c=oil_c)
    assert (STEADY["ratio_ref"] - bench.health.plausibility.possible_ratio.max > 1.01 * slowest) == quick


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("size", [0.98, 1.02])
def test_a_pressure_that_drops_to_just_zero_or_changes_its_sign_is_a_bad_sample(vehicle, way, size):
    bar = way * size * 0.1 * vehicle.checks_data.overpressure_bar
    for reading, bad in ((0, 1), (-0.81 * bar, 1), (-1.19 * bar, 1), (1, 0), (-0.79 * bar, 0), (-1.21 * bar, 0)):
        bench, miswired = Bench(vehicle, driving=True, pressure_bar=bar), bad and size > 1
        assert bench.step(pressure_bar=reading) == SOUND
        assert close(bench.screened.pressure_bar, bar if miswired else reading)
        assert bench.fail(pressure_bar=reading) == ((Failed.PRESSURE, 0, Status.IMPLAUSIBLE) if miswired else SOUND)


def test_a_failed_pressure_is_taken_to_explain_as_much_slip_as_a_heavy_load(vehicle):
    bench, data = Bench(vehicle), vehicle.plausibility_data
    with vehicle.plausibility_with(unseen_bar=20):
        bench.step()
        assert bench.health.plausibility.unseen_bar == 20
        bench.fail(pressure_bar=math.nan)
        assert bench.health.plausibility.unseen_bar == data.unread_bar > 20


def test_a_speed_that_drifts_away_from_the_command_fails_too(vehicle):
    bench = Bench(vehicle)
    found = [bench.step(motor_rpm=850 - 30 * n, pump_rpm=1700 + n % 2, pressure_bar=50 + n % 2) for n in range(50)]
    assert found[-1][0] == Failed.MOTOR_SPEED


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("size", [0.98, 1.02])
def test_a_pressure_that_reads_the_same_for_a_second_while_the_speed_changes_is_frozen(vehicle, way, size):
    """The swash plates are taken to be anywhere, so that the speed itself is in no doubt."""
    bench, change_rpm = Bench(vehicle), way * size * 1.5 * vehicle.demand_data.rpm_per_kmh

    def after(samples, **changes):
        for _ in range(samples):
            bench.health.plausibility.possible_ratio = 0, 1
            alive = {"motor_rpm": 850 + change_rpm * min(bench.count / 10, 1), "pump_rpm": 1700 + bench.count % 2}
            found = bench.step(**alive | changes)
        return found

    assert after(vehicle.samples(1) + bench.debounce - 1) == SOUND
    assert after(1) == ((Failed.PRESSURE, Status.OK, Status.IMPLAUSIBLE) if size > 1 else SOUND)
    assert after(GOOD_FOR_ONE_BAD * bench.debounce, pressure_bar=51) == SOUND


def test_a_pressure_is_not_frozen_by_stale_data(vehicle):
    bench = Bench(vehicle, driving=True)
    bench.step()
    bench.last.pump_cc = 0
    assert bench.step(vehicle.samples(3), sensor_count=1)[0] == Failed.SENSOR_COUNT


def test_an_estimated_pressure_is_neither_frozen_nor_miswired(loader):
    bench = Bench(loader, pressure_bar=200)
    assert bench.fail(pressure_bar=0) == SOUND and bench.screened.pressure_bar == 0
