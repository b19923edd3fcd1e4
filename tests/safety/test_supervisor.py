"""The modes of docs/design/faults.md, around a law that says what the test tells it to."""

import math
import struct

import pytest

from swashplate.plant.signals import KEY_ON, LEAST_PUMP_RPM, Limit, Mode, Status
from tests.safety.binding import KINDS, close

RUNNING, STOPPED = (Mode.RUNNING, Status.OK), (Mode.STOPPED, Status.POWERED_UP)
ARMING_S, DIVERGING_S = 0.5, 5
NEUTRAL = {"ratio_ref": 0, "motor_rpm": 0}
FIRST_NAN = struct.pack("I", 0x7F800001)
either_machine = pytest.mark.parametrize("kind", KINDS)


class Bench:
    """The law wants `wanted`, or else no change. `calls` has what it was asked to do."""

    def __init__(self, c, falls_back=True):
        self.c, self.supervisor, self.command, self.count = c, c.new("supervisor"), c.new("command"), 0
        self.readings = {"ratio_ref": 0.5, "pump_rpm": 1700, "motor_rpm": 850, "engine_demand_rpm": 1700}
        self.wanted, self.says, self.calls = None, {}, []
        self._callbacks = {
            "start": c.ffi.callback("void(void *, sp_situation *)", self._start),
            "step": c.ffi.callback("void(void *, sp_situation *, sp_decision *)", self._step),
        }
        self.law = c.new("law", falls_back=falls_back, **self._callbacks)

    def _start(self, memory, now):
        self.calls.append("start")
        self.now = self.c.copy(now)

    def _step(self, memory, now, decision):
        self.calls.append("step")
        self.now, self.given = self.c.copy(now), self.c.numbers(decision[0])
        decision.wanted = list(getattr(now, "last", [0])) if self.wanted in (None, FIRST_NAN) else self.wanted
        if self.wanted == FIRST_NAN:  # It would not stay that one on its way through a double.
            self.c.ffi.buffer(decision.wanted)[-4:] = FIRST_NAN
        for name, value in self.says.items():
            setattr(decision, name, value)

    def take_over(self, pump_cc=80, motor_cc=160, **changes):
        command = self.c.new("command", pump_cc=pump_cc, motor_cc=motor_cc)
        measurement = self.c.new("measurement", **self.readings | changes)
        self.c.supervisor_start(self.supervisor, self.law, self.c.ffi.NULL, measurement, command)
        return self

    def step(self, samples=1, **changes):
        for _ in range(samples):
            self.count += 1
            fields = self.readings | {"sensor_count": self.count, "demand_count": self.count} | changes
            measurement = self.c.new("measurement", **fields)
            self.c.supervisor_step(self.supervisor, self.law, self.c.ffi.NULL, measurement, self.command)
        return self.command.mode, self.command.status

    def wait(self, duration_s, **changes):
        """The modes one sample short of this time, and at it."""
        return self.step(self.c.samples(duration_s) - 1, **changes), self.step(**changes)

    @property
    def displacements(self):
        return self.command.pump_cc, self.command.motor_cc


@either_machine
def test_after_key_on_it_stays_in_neutral_until_the_demand_has_been_in_neutral_for_half_a_second(vehicle, rig, kind):
    bench = Bench({"vehicle": vehicle, "rig": rig}[kind]).take_over()
    bench.c.supervisor_init(bench.supervisor)
    bench.calls.clear()
    assert bench.step(30, motor_rpm=0) == STOPPED and not bench.calls
    assert bench.displacements == (0, bench.c.allocation_data.motor_cc.max)
    assert bench.step(30, **NEUTRAL, sensor_count=0) == STOPPED
    assert bench.wait(ARMING_S, **NEUTRAL) == (STOPPED, RUNNING)


def test_a_law_is_started_once_each_time_that_it_takes_over_and_is_told_the_situation(rig):
    bench = Bench(rig).take_over(80, 150, ratio_ref=0.25)
    assert bench.calls == ["start"] and (bench.now.reference, bench.now.ratio, list(bench.now.last)) == (
        0.25,
        0.5,
        [80, 150],
    )
    assert bench.step(2, motor_rpm=425) == RUNNING and bench.calls == ["start", "step", "step"]
    assert (bench.now.ratio, bench.now.measurement.motor_rpm) == (0.25, 425) and not any(bench.given)
    assert close(bench.now.gains.kp, rig.pi_data.kp) and close(bench.now.gains.ki, rig.pi_data.ki)
    rig.supervisor_init(bench.supervisor)
    bench.calls.clear()
    bench.step(rig.samples(ARMING_S) + 1, **NEUTRAL)
    assert bench.calls == ["start", "step", "step"]


def test_the_ratio_stays_finite_as_the_engine_stops(rig):
    assert Bench(rig).take_over(pump_rpm=0, motor_rpm=5).now.ratio == 5 / LEAST_PUMP_RPM


def test_what_a_law_wants_is_issued_within_its_bounds_with_its_telemetry(rig):
    bench, units = Bench(rig).take_over(), rig.allocation_data
    bench.wanted, bench.says = [70, 100], {"integral": 0.5, "model_index": 3, "solver_iterations": 4}
    assert bench.step() == RUNNING and bench.displacements == (70, 100)
    assert (bench.command.integral, bench.command.model_index, bench.command.solver_iterations) == (0.5, 3, 4)
    bench.wanted, bench.says = [math.inf, -math.inf], {"integral": math.inf}
    assert bench.step() == RUNNING and bench.displacements == (units.pump_cc.max, units.motor_cc.min)
    assert bench.command.integral == 0


@pytest.mark.parametrize("wanted", [[math.nan, 100], [70, math.nan], FIRST_NAN])
def test_a_law_that_wants_nan_gives_way_to_pi_or_else_gets_the_last_value(rig, wanted):
    watched, unwatched = Bench(rig).take_over(80, 150), Bench(rig, falls_back=False).take_over(80, 150)
    watched.wanted = unwatched.wanted = wanted
    assert watched.step() == (Mode.FALLBACK, Status.SOLVE_FAILED)
    assert unwatched.step() == RUNNING and unwatched.displacements in [(80, 100), (70, 150), (80, 150)]


@pytest.mark.parametrize(
    ("says", "status"), [(1, Status.SOLVE_FAILED), (2, Status.UNFAMILIAR_INPUTS), (9, Status.SOLVE_FAILED)]
)
def test_pi_takes_over_from_the_same_command_and_goes_on_as_it_would_alone(rig, says, status):
    bench, memory = Bench(rig).take_over(), rig.new("pi_memory")
    bench.wanted, bench.says = [0, 100], {"status": says}
    for sample in range(3):
        assert bench.step(motor_rpm=800) == (Mode.FALLBACK, status)
        now, decision = rig.at(bench.supervisor.situation), rig.new("decision")
        if sample == 0:
            rig.pi_law.start(memory, now)
        rig.pi_law.step(memory, now, decision)
        assert bench.displacements == tuple(decision.wanted) and abs(bench.command.pump_cc - 80) < 1
    assert bench.calls == ["start", "step"]


@pytest.mark.parametrize("wanted", [math.nan, math.inf])
def test_whatever_a_vehicles_law_wants_the_command_follows_a_falling_demand(vehicle, wanted):
    bench = Bench(vehicle, falls_back=False).take_over()
    bench.wanted = [wanted]
    for sample in range(vehicle.samples(1)):
        bench.step(ratio_ref=0.2, motor_rpm=850 + sample % 2)
    assert bench.command.pump_cc < 70 and bench.command.active_limit == Limit.AUTHORITY


def test_a_law_gets_its_turn_again_half_a_second_after_it_failed_at_rest(rig):
    bench = Bench(rig).take_over(0, **NEUTRAL)
    bench.step(20, **NEUTRAL)
    bench.says = {"status": rig.LAW_FAILED}
    failed = bench.step(**NEUTRAL)
    bench.says, bench.calls = {}, []
    assert bench.wait(ARMING_S, **NEUTRAL) == (failed, RUNNING) and bench.calls == ["start", "step"]


@pytest.mark.parametrize("way", [-1, 1])
def test_a_large_error_for_5_s_is_divergence_unless_the_output_is_saturated(rig, way):
    units, error = rig.allocation_data, way * rig.supervisor_data.diverging_error
    large, small = ({"motor_rpm": 1700 * (0.5 - size * error)} for size in (1.02, 0.98))
    bench = Bench(rig).take_over()
    assert bench.step(rig.samples(DIVERGING_S), **large) == RUNNING
    assert bench.step(**large) == (Mode.FALLBACK, Status.DIVERGING)
    # Its next turn begins with a clean record.
    assert bench.step(rig.samples(ARMING_S) - 1, **NEUTRAL) == (Mode.FALLBACK, Status.DIVERGING)
    bench.wanted, bench.supervisor.last.pump_cc = [80, 160], 80
    assert bench.step(rig.samples(DIVERGING_S), ratio_ref=0) == RUNNING
    assert Bench(rig).take_over().step(2 * rig.samples(DIVERGING_S), **small) == RUNNING

    # A command that is at its limit, or is on its way there or back.
    bench, limit = Bench(rig).take_over(), [units.pump_cc.max, units.motor_cc.min] if way > 0 else [0, 160]
    for sample in range(4 * rig.samples(DIVERGING_S)):
        bench.wanted = [80, 160] if sample % 2 else limit
        assert bench.step(**large) == RUNNING


@pytest.mark.parametrize(("good", "expected"), [(4, RUNNING), (3, (Mode.FALLBACK, Status.DIVERGING))])
def test_one_large_error_outweighs_four_good_samples_so_that_an_oscillation_adds_up(rig, good, expected):
    bench = Bench(rig).take_over()
    bench.step(rig.samples(DIVERGING_S), motor_rpm=0)
    bench.step(good)
    assert bench.step(motor_rpm=0) == expected


@pytest.mark.parametrize("says", [0, 1], ids=["running", "fallen back"])
def test_a_fault_ramps_to_neutral_keeps_its_cause_and_waits_for_the_driver(rig, says):
    bench, units = Bench(rig).take_over(147, 100), rig.allocation_data
    bench.says = {"status": says}
    bench.step()
    before_cc, step_cc = bench.command.pump_cc, rig.stop_data.step_share * units.pump_cc.max
    bench.says, bench.calls = {}, []
    assert bench.step(pressure_bar=math.nan) == (Mode.STOPPING, Status.OUT_OF_RANGE)
    assert close(bench.command.pump_cc, before_cc - step_cc)
    for _ in range(rig.samples(2.5)):  # Nothing arms it on the way.
        assert bench.step(**NEUTRAL) == (Mode.STOPPING, Status.OUT_OF_RANGE)
    assert bench.step(rig.samples(1), pump_rpm=0) == (Mode.STOPPED, Status.OUT_OF_RANGE) == bench.step(30)
    assert bench.displacements == (0, units.motor_cc.max) and not bench.calls
    assert bench.step(rig.samples(ARMING_S), **NEUTRAL) == RUNNING


def test_a_failed_sensor_is_a_limp_home_unless_the_vehicle_has_been_stopped(vehicle):
    bench = Bench(vehicle).take_over()
    assert bench.step(10, pressure_bar=math.nan) == (Mode.FALLBACK, Status.OUT_OF_RANGE)
    assert bench.command.failed_signals != 0
    assert bench.step(10, demand_count=0) == (Mode.STOPPING, Status.LINK_LOST)
    assert bench.step()[0] == Mode.STOPPING


def test_a_stop_holds_the_engines_set_point_until_neutral(vehicle):
    bench = Bench(vehicle).take_over()
    bench.supervisor.last.mode, bench.supervisor.last.engine_set_rpm = Mode.STOPPING, 1500
    for _ in range(vehicle.samples(10)):
        mode, _ = bench.step(motor_rpm=0.9 * bench.supervisor.machine.commanded_rpm)
        assert bench.command.engine_set_rpm == {Mode.STOPPING: 1500, Mode.STOPPED: 0}[mode]
    assert mode == Mode.STOPPED


def test_a_simulation_takes_over_only_a_command_that_is_possible(rig):
    units = rig.allocation_data
    for given, kept in (
        ((999, 0), (units.pump_cc.max, units.motor_cc.min)),
        ((math.nan,) * 2, (0, units.motor_cc.max)),
    ):
        last = Bench(rig).take_over(*given).supervisor.last
        assert (last.pump_cc, last.motor_cc) == kept


def sealed(c, pump_cc=80, motor_cc=150, engine_set_rpm=1500):
    """The seal is FNV-1a over the three words."""
    seal = 2166136261
    for word in struct.unpack("3I", struct.pack("3f", pump_cc, motor_cc, engine_set_rpm)):
        seal = (seal ^ word) * 16777619 % 2**32
    last = {"pump_cc": pump_cc, "motor_cc": motor_cc, "engine_set_rpm": engine_set_rpm}
    return c.new("supervisor", last=last, seal=seal, at_rest_for=5)


def resumed(c, supervisor):
    intact, last = c.supervisor_resume(supervisor), supervisor.last
    assert last.status == Status.POWERED_UP and supervisor.at_rest_for == 0
    return intact, last.mode, last.pump_cc, last.motor_cc, last.engine_set_rpm


def test_a_reset_stops_from_the_last_command_also_a_second_one(vehicle):
    supervisor = sealed(vehicle)
    assert resumed(vehicle, supervisor) == resumed(vehicle, supervisor) == (True, Mode.STOPPING, 80, 150, 1500)


def test_a_reset_is_a_key_on_if_the_last_command_is_damaged_or_impossible(vehicle):
    supervisors = [sealed(vehicle, **each) for each in ({"pump_cc": 999}, {"motor_cc": 1}, {"engine_set_rpm": -1})]
    for bit in range(3 * 32):
        supervisors.append(sealed(vehicle))
        vehicle.ffi.cast("uint32_t *", supervisors[-1])[bit // 32] ^= 1 << bit % 32
    for supervisor in supervisors:
        assert resumed(vehicle, supervisor) == (False, Mode.STOPPED, 0, vehicle.allocation_data.motor_cc.max, 0)


@pytest.mark.parametrize(("motor_cc", "mode"), [(160, Mode.STOPPING), (0, Mode.STOPPED)])
def test_a_simulation_can_reset_it_with_its_state_or_without(rig, motor_cc, mode):
    bench = Bench(rig).take_over()
    bench.step()
    assert bench.take_over(0, motor_cc, ratio_ref=KEY_ON.ratio_ref).supervisor.last.mode == mode
