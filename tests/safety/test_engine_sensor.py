"""Status 3 in the table of docs/design/faults.md: an engine speed that steps shows a faulty sensor."""

import math
from itertools import accumulate

import pytest

from tests.safety.monitored import either_way


class Bench:
    def __init__(self, c):
        self.c, self.sensor, self.count = c, c.new("engine_sensor"), 0
        self.step_rpm = c.plausibility_data.engine_step_rpm

    def read(self, rpms, bars=None, fresh=True, unloaded_rpm=0):
        """Returns whether it has stepped, after each of them."""
        found = []
        for rpm, bar in zip(rpms, bars or [100] * len(rpms), strict=True):
            self.count += fresh
            measurement = self.c.new("measurement", pump_rpm=rpm, sensor_count=self.count)
            self.c.engine_sensor_step(self.sensor, measurement, bar, unloaded_rpm)
            found.append(self.c.engine_sensor_stepped(self.sensor))
        return found


def changing(*changes):
    return list(accumulate(changes, initial=1500))


def test_the_least_step_is_what_40_percent_of_the_peak_torque_does_in_a_sample_and_some_noise(vehicle):
    engine = vehicle.project.machine.sheet.engine
    by_torque_rpm = 0.4 * engine.peak_torque_nm / engine.inertia * vehicle.sample_time_s * 30 / math.pi
    assert by_torque_rpm <= Bench(vehicle).step_rpm <= by_torque_rpm + 12


@either_way
@pytest.mark.parametrize("trend_rpm", [-40, 0, 40])
@pytest.mark.parametrize("size", [0.98, 1.02])
def test_a_step_shows_two_samples_later_whatever_the_trend(vehicle, way, trend_rpm, size):
    bench = Bench(vehicle)
    rpms = changing(trend_rpm, trend_rpm, trend_rpm + way * size * bench.step_rpm, *[trend_rpm] * 6)
    assert bench.read(rpms) == [False] * 5 + [size > 1] * 5


@either_way
@pytest.mark.parametrize("course", [(1, 1), (1, 0, 1), (1, 1, 1, 1, 1, 1), (1, 0, 1, 0, 1, 0, 1)])
def test_a_load_that_lasts_is_no_step_even_on_a_bus_that_renews_every_other_sample(vehicle, way, course):
    bench = Bench(vehicle)
    assert not any(bench.read(changing(0, 0, 0, *(way * 1.5 * bench.step_rpm * each for each in course), 0, 0, 0)))


@either_way
@pytest.mark.parametrize("bars", [(0, 0, 1, 1, 1, 1), (0, 0, 0, 0, 1, 1)])
@pytest.mark.parametrize("size", [0.98, 1.02])
def test_a_pressure_that_changes_just_before_or_after_explains_what_its_torque_does(vehicle, way, bars, size):
    bench = Bench(vehicle)
    step_rpm = bench.step_rpm + size * 200 * vehicle.plausibility_data.jump_rpm_per_bar
    assert bench.read(changing(0, 0, step_rpm, 0, 0), [100 + way * 200 * each for each in bars])[-1] == (size > 1)


@either_way
@pytest.mark.parametrize(("second", "stepped"), [(150, True), (-96, True), (-104, False)])
def test_it_has_stepped_until_it_steps_more_than_half_of_the_way_back(vehicle, way, second, stepped):
    found = Bench(vehicle).read(changing(0, 0, way * 200, 0, 0, 0, way * second, 0, 0))
    assert found[5:] == [True] * 4 + [stepped]


def test_one_outlier_is_forgotten_though_its_way_back_is_less_than_a_step(vehicle):
    bench = Bench(vehicle)
    assert bench.read(changing(0, 0, 1.1 * bench.step_rpm, -0.9 * bench.step_rpm, 0, 0))[-2:] == [True, False]


def test_a_gap_is_no_step_and_mends_none(vehicle):
    for gap in (
        {"rpms": [math.nan]},
        {"rpms": [1500], "fresh": False},
        {"rpms": [0] * 8},
        {"rpms": [9000] * 8 + [9500] * 8},
    ):
        bench = Bench(vehicle)
        assert not any(bench.read([1500] * 8) + bench.read(**gap) + bench.read([1800] * 8))
        assert bench.read([1500] * 3)[-1] and all(bench.read(**gap) + bench.read([1800] * 8))


@pytest.mark.parametrize("readings", [1, 2, 3])
def test_a_step_takes_three_readings_before_it(vehicle, readings):
    bench = Bench(vehicle)
    bench.read([1500] * 8 + [math.nan])
    assert bench.read([1500] * readings + [1800] * 8)[-1] == (readings == 3)


@either_way
@pytest.mark.parametrize("size", [0.98, 1.02])
def test_a_reading_that_is_within_a_step_of_an_unloaded_engines_set_point_is_right(vehicle, way, size):
    bench = Bench(vehicle)
    assert bench.read([900] * 8 + [1500] * 3)[-1] and bench.read([1500], fresh=False, unloaded_rpm=1500) == [True]
    assert bench.read([1500], unloaded_rpm=1500 + way * size * bench.step_rpm) == [size > 1]


@pytest.mark.parametrize("size", [1, 1.02])
def test_an_engine_that_starts_has_not_stepped(vehicle, size):
    assert Bench(vehicle).read([size * vehicle.checks_data.stalled_rpm] * 8 + [900] * 8)[-1] == (size > 1)
