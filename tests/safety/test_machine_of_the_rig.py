"""The paper's rig has only the range, count, stall and pressure checks, and every fault stops it."""

import math

import pytest

from swashplate.controller.parameters.situation import NEUTRAL_RATIO
from swashplate.plant.signals import LEAST_PUMP_RPM, Status
from tests.safety.binding import close

STEADY = {"ratio_ref": 0.5, "pressure_bar": 50, "pump_rpm": 1700, "motor_rpm": 850}


class Bench:
    def __init__(self, c):
        self.c, self.machine, self.count, self.debounce = c, c.new("machine"), 0, c.checks_data.debounce_samples
        c.machine_take_over(self.machine, c.new("situation"), c.new("measurement", **STEADY), c.new("command"))
        self.screened = self.machine.screened

    def step(self, samples=1, **changes):
        for _ in range(samples):
            self.count += 1
            fields = STEADY | {"sensor_count": self.count, "demand_count": self.count} | changes
            status = self.c.machine_check(self.machine, self.c.new("measurement", **fields), self.c.new("command"))
        assert self.c.machine_must_limp(self.machine) == Status.OK
        return status


@pytest.mark.parametrize("signal", STEADY)
def test_one_sample_out_of_range_is_a_stop_and_is_not_used(rig, signal):
    bench = Bench(rig)
    assert bench.step(**{signal: math.nan}) == Status.OUT_OF_RANGE
    assert getattr(bench.screened, signal) == STEADY[signal]
    assert bench.step(**{signal: STEADY[signal] + 1}) == Status.OK
    assert getattr(bench.screened, signal) == STEADY[signal] + 1


@pytest.mark.parametrize(
    ("count", "status"), [("sensor_count", Status.STALE_SENSORS), ("demand_count", Status.LINK_LOST)]
)
def test_a_count_that_stays_the_same_is_a_stop(rig, count, status):
    bench = Bench(rig)
    assert bench.step(bench.debounce - 1, **{count: 0}) == Status.OK
    assert bench.step(**{count: 0}) == status


def test_pi_has_the_gains_of_its_design(rig):
    gains = rig.new("pi_gains")
    rig.machine_init(rig.new("machine"), gains)
    assert (gains.kp, gains.ki) == (rig.pi_data.kp, rig.pi_data.ki)


def test_a_stalled_engine_is_a_stop(rig):
    assert Bench(rig).step(pump_rpm=0.99 * rig.checks_data.stalled_rpm) == Status.ENGINE_STALLED
    assert Bench(rig).step(pump_rpm=1.01 * rig.checks_data.stalled_rpm) == Status.OK


@pytest.mark.parametrize("sign", [-1, 1])
def test_an_overpressure_is_withheld_and_is_a_stop_if_it_lasts(rig, sign):
    bench, limit_bar = Bench(rig), sign * rig.checks_data.overpressure_bar
    assert bench.step(bench.debounce, pressure_bar=0.99 * limit_bar) == Status.OK
    assert bench.step(bench.debounce - 1, pressure_bar=1.01 * limit_bar) == Status.OK
    assert close(bench.screened.pressure_bar, 0.99 * limit_bar)
    assert bench.step(pressure_bar=1.01 * limit_bar) == Status.OVERPRESSURE
    bench.step(rig.checks_data.bad_sample_weight + 1)
    assert bench.step(pressure_bar=1.01 * limit_bar) == Status.OK


@pytest.mark.parametrize("sign", [-1, 1])
def test_it_is_at_rest_with_the_demand_in_neutral(rig, sign):
    for share, at_rest in ((0.99, True), (1.01, False)):
        assert rig.machine_at_rest(rig.new("machine", screened={"ratio_ref": sign * share * NEUTRAL_RATIO})) == at_rest


def test_a_law_gets_the_demand_and_the_whole_ranges(rig):
    now, command, allocation = rig.new("situation"), rig.new("command"), rig.project.design_basis.envelope.allocation
    assert rig.machine_drive(Bench(rig).machine, now, command)
    assert now.reference == command.ratio_target == STEADY["ratio_ref"]
    assert (list(now.low), list(now.high)) == (list(allocation.low), list(allocation.high))


def situation(rig, pump_cc=80, motor_cc=100, error=0):
    now = rig.new("situation")
    rig.machine_drive(Bench(rig).machine, now, rig.new("command", pump_cc=pump_cc, motor_cc=motor_cc))
    now.ratio = now.reference - error
    return now


def test_a_law_is_told_the_ratio_and_its_last_command(rig):
    now = rig.new("situation")
    for pump_rpm, ratio in ((1700, 0.25), (0, 425 / LEAST_PUMP_RPM)):
        machine = rig.new("machine")
        measurement = rig.new("measurement", **STEADY | {"pump_rpm": pump_rpm, "motor_rpm": 425})
        rig.machine_take_over(machine, now, measurement, rig.new("command", pump_cc=80, motor_cc=100))
        assert close(now.ratio, ratio) and now.reference == STEADY["ratio_ref"] and list(now.last) == [80, 100]
        assert now.measurement.motor_rpm == 425


def test_a_command_is_held_to_the_ranges_and_one_that_is_no_number_repeats_the_last(rig):
    pump, motor = rig.allocation_data.pump_cc, rig.allocation_data.motor_cc
    for wanted, issued in (
        ((70, 110), (70, 110)),
        ((-999, 999), (pump.min, motor.max)),
        ((999, -999), (pump.max, motor.min)),
        ((math.nan, math.nan), (80, 100)),
    ):
        command = rig.new("command")
        rig.machine_issue(rig.new("machine"), situation(rig), rig.floats(*wanted), command)
        assert (command.pump_cc, command.motor_cc) == issued


@pytest.mark.parametrize("way", [-1, 1])
def test_a_large_error_is_neglected_unless_the_last_command_or_the_next_is_saturated(rig, way):
    def is_neglected(size, last=(80, 100), wanted=(80, 100)):
        now = situation(rig, *last, way * size * rig.supervisor_data.diverging_error)
        return rig.machine_error_neglected(now, rig.floats(*wanted))

    units = rig.allocation_data
    limit = (units.pump_cc.max, units.motor_cc.min) if way > 0 else (units.pump_cc.min, units.motor_cc.max)
    assert is_neglected(1.02) and not is_neglected(0.98)
    assert not is_neglected(2, last=limit) and not is_neglected(2, wanted=limit)


def test_a_stop_takes_three_seconds_from_full_stroke(rig):
    pump, motor = rig.allocation_data.pump_cc, rig.allocation_data.motor_cc
    command = rig.new("command", pump_cc=pump.max)
    for _ in range(rig.samples(3)):
        rig.machine_stop(rig.new("machine"), command)
    assert close(command.pump_cc, 0, absolute=1e-3) and close(command.motor_cc, motor.max)
