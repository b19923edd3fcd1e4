"""Status 3 in the table of docs/design/faults.md: a motor speed that jumps, or stands still, shows a faulty sensor."""

import math

import pytest

from tests.safety.monitored import edge, near

DEBOUNCE_S = 0.25
PLAY_RPM, SLIP_RPM_PER_BAR = 100, 2


class Bench:
    def __init__(self, c, rpm=1000, **flow):
        self.c, self.sensor, self.count = c, c.new("motor_sensor"), 0
        self.jump_rpm = 1.2 * c.demand_data.rpm_per_kmh
        self.read(rpm, **flow)

    def read(self, *rpms, flow_rpm=(900, 1100), pressure_bar=50, fresh=True, play_rpm=PLAY_RPM, pump_rpm=0):
        """Returns whether the sensor is faulty by the last of them."""
        flow = self.c.new("motor_flow", flow_rpm=flow_rpm, pressure_bar=pressure_bar)
        flow.play_rpm, flow.slip_rpm_per_bar = play_rpm, SLIP_RPM_PER_BAR
        for rpm in rpms:
            self.count += fresh
            measurement = self.c.new("measurement", motor_rpm=rpm, pump_rpm=pump_rpm, sensor_count=self.count)
            self.c.motor_sensor_step(self.sensor, measurement, flow)
        return self.c.motor_sensor_faulty(self.sensor)

    def hold(self, rpm=1000, **flow):
        return self.read(*[rpm] * self.c.samples(DEBOUNCE_S), **flow)


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("before_rpm", [-100, 0, 100])
@pytest.mark.parametrize("size", [0.98, 1.02])
def test_no_true_change_begins_with_1_2_kmh_more_than_twice_the_last(vehicle, way, before_rpm, size):
    bench = Bench(vehicle, 1000 - before_rpm)
    assert bench.read(1000, 1000 + way * (size * bench.jump_rpm + 2 * abs(before_rpm))) == (size > 1)
    assert vehicle.motor_sensor_jumped(bench.sensor) == (size > 1)


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("back", [-0.6, 0.48, 0.52, 1])
def test_it_has_jumped_until_it_jumps_more_than_half_of_the_way_back(vehicle, way, back):
    bench = Bench(vehicle)
    assert bench.read(*(1000 + way * 800 + each for each in range(20)))
    assert bench.read(1019 + way * 800 * (1 - back)) == (back < 0.5)


@pytest.mark.parametrize("paused", [1, 3])
@pytest.mark.parametrize("size", [0.99, 1.01])
def test_a_motor_that_has_paused_in_its_backlash_may_catch_up(vehicle, paused, size):
    bench = Bench(vehicle)
    step_rpm = size * (bench.jump_rpm + 2 * 100 * 0.75**paused)
    assert bench.read(*[1100] * (1 + paused), 1100 + step_rpm) == (size > 1)


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("size", [0.98, 1.02])
def test_a_drop_to_exactly_zero_is_a_broken_wire_from_40_percent_of_a_jump(vehicle, way, size):
    rpm = way * size * 0.4 * Bench(vehicle).jump_rpm
    assert Bench(vehicle, rpm).read(0) == (size > 1)
    assert not Bench(vehicle, rpm).read(way * 0.5)


def test_each_drop_out_is_a_jump(vehicle):
    bench = Bench(vehicle)
    assert [bench.read(rpm) for rpm in (0, 1000, 0, 0, 1000)] == [True, False, True, True, False]


def test_a_first_reading_has_nothing_to_jump_from_nor_has_one_after_a_gap(vehicle):
    assert not Bench(vehicle).read(1000) and not Bench(vehicle).read(math.nan, 2000)
    assert not Bench(vehicle).read(1e6)
    late = Bench(vehicle)
    assert not late.read(1000, fresh=False) and not late.read(2000) and late.read(1000)
    assert late.read(math.nan) and late.sensor.rpm == 1000


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("pressure_bar", [20, 50, 80])
@pytest.mark.parametrize("size", [0.996, 1.004])
def test_it_is_frozen_if_the_flow_has_moved_by_more_than_play_and_leakage_take(vehicle, way, pressure_bar, size):
    moved_rpm = 200 + size * (PLAY_RPM + SLIP_RPM_PER_BAR * max(way * (pressure_bar - 50), 0))
    flow = {"flow_rpm": (900 + way * moved_rpm, 1100 + way * moved_rpm), "pressure_bar": pressure_bar}
    assert Bench(vehicle).hold(**flow) == (size > 1)


def test_that_takes_a_quarter_of_a_second_of_new_readings_and_ends_with_any_change(vehicle):
    bench, far = Bench(vehicle), {"flow_rpm": (2000, 2000)}
    assert not bench.read(*[1000] * (vehicle.samples(DEBOUNCE_S) - 1), **far) and bench.read(1000, **far)
    assert not bench.read(1000.5, **far) and not bench.hold(1000.5, **far)
    assert not Bench(vehicle).hold(fresh=False, **far)


def test_a_frozen_reading_stays_so_when_the_flow_comes_back_to_it(vehicle):
    bench = Bench(vehicle)
    assert bench.hold(flow_rpm=(2000, 2000)) and bench.hold()


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("size", [0.98, 1.02])
def test_an_open_relief_valve_takes_any_flow(vehicle, way, size):
    pressure_bar = way * size * vehicle.plausibility_data.slipping_bar
    assert Bench(vehicle).hold(flow_rpm=(3000, 3000), pressure_bar=pressure_bar) == (size < 1)


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("size", [0.995, 1.005])
def test_at_a_standstill_all_of_the_flow_must_leak(vehicle, way, size):
    flow_rpm = way * size * (2 * PLAY_RPM + SLIP_RPM_PER_BAR * 25)
    assert Bench(vehicle, 0).hold(0, flow_rpm=(flow_rpm, flow_rpm), pressure_bar=way * 25) == (size > 1)


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize(
    ("held_rpm", "freed_rpm", "jumped"),
    [(0, 1100, False), (0, 1101, True), (99, 800, False), (-99, 800, False), (100, 800, True), (0, -800, True)],
)
def test_a_motor_that_was_held_may_run_through_its_backlash_as_fast_as_the_flow(
    vehicle, way, held_rpm, freed_rpm, jumped
):
    flow_rpm = sorted((way * 900, way * 1100))
    assert Bench(vehicle, way * held_rpm).read(way * freed_rpm, flow_rpm=flow_rpm) == jumped


@pytest.mark.parametrize(("stood", "jumped"), [(0, True), (1, False)])
def test_only_a_motor_that_has_stood_may_swing_back_after_that(vehicle, stood, jumped):
    assert Bench(vehicle, 0).read(*[0] * stood, 1000, 200) == jumped


def test_a_loose_contact_is_found_though_it_was_there_from_a_standstill(vehicle):
    bench = Bench(vehicle, 0)
    limit_rpm = 0.4 * bench.jump_rpm
    speeds_rpm = [share * limit_rpm for share in (0.3, 0.6, 0.995, 1.005)]
    assert [bench.read(rpm, 0) for rpm in speeds_rpm] == [False, False, False, True]


@pytest.mark.parametrize("way", [-1, 1])
def test_a_slow_motor_that_drops_to_zero_has_not_come_free(vehicle, way):
    assert Bench(vehicle, way * 150).read(0, play_rpm=200)


@pytest.mark.parametrize("engine_is_noisy", [False, True])
@pytest.mark.parametrize("lasting_s", [0.5, 0.55])
def test_it_is_stuck_once_only_the_engines_reading_has_changed_for_half_a_second(vehicle, engine_is_noisy, lasting_s):
    bench = Bench(vehicle)
    for sample in range(vehicle.samples(lasting_s)):
        bench.read(1000, pump_rpm=2000 + engine_is_noisy * sample)
    assert vehicle.motor_sensor_stuck(bench.sensor) == (engine_is_noisy and lasting_s > 0.5)
    bench.read(1001)
    assert not vehicle.motor_sensor_stuck(bench.sensor)


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("size", [0.98, 1.02])
def test_so_is_a_change_to_within_30_percent_of_the_opposite_a_wrong_sign(vehicle, way, size):
    rpm = way * size * 0.2 * Bench(vehicle).jump_rpm
    assert Bench(vehicle, rpm, play_rpm=0).read(-rpm, play_rpm=0) == (size > 1)
    for side in (-1, 1):
        bench = Bench(vehicle, 1.5 * rpm)
        assert bench.read(-1.5 * rpm * (1 + side * size * 0.3), play_rpm=0) == (size < 1)


def mirrored(c, way, rpm, flow_rpm=(900, 1100), lasting_s=0.85, noise_rpm=0.01):
    """Whether a reading of this size, against the flow, fails the sensor."""
    flow = {"flow_rpm": sorted(way * each for each in flow_rpm)}
    rpms = [-way * (rpm + noise_rpm * (1 - sample % 2)) for sample in range(c.samples(lasting_s))]
    bench = Bench(c, -way * rpm, flow_rpm=(0, 0))
    bench.read(*rpms, **flow)
    return bench.sensor.mirrored_s > 0 and bench.read(**flow)


@pytest.mark.parametrize("way", [-1, 1])
def test_with_no_pressure_sensor_a_speed_that_mirrors_the_flow_for_0_8_s_has_the_wrong_sign(vehicle, loader, way):
    assert mirrored(loader, way, 1000) and not mirrored(loader, way, 1000, lasting_s=0.8)
    assert not mirrored(vehicle, way, 1000) and not mirrored(loader, way, -1000)


@pytest.mark.parametrize("way", [-1, 1])
def test_that_is_from_60_percent_of_the_flow_to_all_of_it_and_the_play_but_no_roll_back_within_that_play(loader, way):
    assert near(edge(lambda rpm: mirrored(loader, way, rpm), 100, 1000), 0.6 * 900)
    assert near(edge(lambda rpm: not mirrored(loader, way, rpm), 1000, 2000), 1100 + PLAY_RPM)
    assert near(edge(lambda rpm: mirrored(loader, way, rpm, (0.5, 150)), 10, 200), PLAY_RPM)
    assert not mirrored(loader, way, 120, (0, 150)) and not mirrored(loader, way, 1000, noise_rpm=0)


def test_such_a_finding_outlasts_its_cause_by_as_long_as_it_took(loader):
    bench = Bench(loader, -1000)
    assert bench.read(*(-1000 - sample % 2 for sample in range(100)))
    assert [bench.read(-1000 - sample % 2, flow_rpm=(0, 0)) for sample in range(20)].count(True) == 16
    bench.read(*(-1000 - sample % 2 for sample in range(100)), flow_rpm=(0, 0))
    assert bench.read(*(-1000 - sample % 2 for sample in range(17)))


@pytest.mark.parametrize(("rpm", "frozen"), [(1000, True), (0, False)])
def test_a_pressure_that_is_estimated_from_a_stuck_reading_excuses_only_a_standstill(loader, rpm, frozen):
    bench, loaded = Bench(loader, rpm, pressure_bar=0), {"flow_rpm": (rpm + 400, rpm + 600), "pressure_bar": 300}
    faulty = [bench.read(rpm, pump_rpm=2000 + sample, **loaded) for sample in range(11)]
    assert faulty == [False] * 10 + [frozen]


@pytest.mark.parametrize("way", [-1, 1])
def test_a_speed_without_a_sign_does_not_jump_as_the_sign_that_it_is_given_changes(signless, way):
    assert not Bench(signless, way * 1000).read(-way * 1001)
