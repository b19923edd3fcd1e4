"""How the monitor reads the controls and the outputs: of the drive function, and of a controller that runs alone."""

import itertools
import math
import struct

import pytest

from swashplate.plant.signals import Finding
from tests.safety.monitored import (
    COILS,
    DEADBAND,
    IDLE_RPM,
    KNEE,
    LEAST_MOTOR,
    MOTOR_CC,
    MOTOR_LIMIT_KMH,
    NONE,
    PUMP_CC,
    RATED_RPM,
    RPM_PER_KMH,
    Bench,
    edge,
    either_way,
    near,
    samples,
    travel_pct,
)

PEDALS = (("drive_pedal_pct", "drive_pedal_check_pct"), ("inch_pedal_pct",), ("service_brake_pct",))
FLOATS = [
    "pump_cc",
    "motor_cc",
    "engine_set_rpm",
    "leakage_l_min",
    "estimated_efficiency_pct",
    "ratio_target",
    "integral",
    "wear_pct",
]


def asked(bench, count=3, **given):
    bench.step(count, **given)
    return bench.asked


def driving(vehicle, way=1, **tuning):
    return Bench(vehicle, way, **tuning).under_way(0, demand=8, apply_parking_brake=1)


@either_way
def test_the_demand_follows_the_pedals_curves_and_the_lower_track(vehicle, way):
    curves = {"work_half_pedal_pct": 30, "automotive_half_pedal_pct": 70, "inch_half_pedal_pct": 60}
    bench, full_kmh = driving(vehicle, way, reverse_speed_kmh=10, **curves), 16 if way > 0 else 10
    for given, share in (
        ({}, 0.3),
        ({"automotive": 1}, 0.7),
        ({"inch_pedal_pct": 50}, 0.3 * 0.4),
        ({"demand": 16.5}, 1),
        ({"demand": 4}, 0.1),
        ({"drive_pedal_pct": 59}, 0.3),
        ({"drive_pedal_check_pct": 59}, 0.3),
        ({"demand": -0.5, "lever": 1}, 0),
        ({"inch_pedal_pct": 104}, 0),
        ({"inch_pedal_pct": 97.5, "cruise": 1}, 0),
        ({"inch_pedal_pct": -4}, 0.3),
        ({"service_brake_pct": 3.1}, 0),
        ({"service_brake_pct": 2.9}, 0.3),
        ({"lever": -1}, 0),
    ):
        assert near(asked(bench, **given), share * full_kmh), given
    assert near(asked(bench, demand=0.01), 0.3)


@pytest.mark.parametrize(("pedal", "tracks"), [("drive", PEDALS[0]), ("inch", PEDALS[1])])
def test_a_pedals_travel_is_counted_between_its_calibrated_stops(vehicle, pedal, tracks):
    calibrated = driving(vehicle, **{f"{pedal}_released_pct": 10, f"{pedal}_pressed_pct": 90})
    for reading_pct, travelled_pct in ((10, 0), (30, 25), (70, 75), (90, 100)):
        expected = asked(driving(vehicle), **dict.fromkeys(tracks, travelled_pct))
        assert near(asked(calibrated, **dict.fromkeys(tracks, reading_pct)), expected)


@either_way
def test_creep_and_the_oils_temperature_limit_it(vehicle, way):
    bench = driving(vehicle, way, creep_speed_kmh=6, cold_speed_kmh=7, hot_speed_kmh=5).set(demand=16)
    for oil_c, kmh in ((9.9, 7), (10.1, 16), (99.9, 16), (100.1, 5), (math.nan, 16)):
        assert near(asked(bench, oil_temperature_c=oil_c), kmh)
    assert near(asked(bench, creep=1, demand=8), 3)
    bench.step(3, cruise=1)
    assert near(asked(bench, cruise=1, creep=1, oil_temperature_c=0), 6)
    assert near(asked(driving(vehicle, way, creep_speed_kmh=8, forward_speed_kmh=6, reverse_speed_kmh=6), creep=1), 3)


@pytest.mark.parametrize("switch", [{"lever": 0}, {"creep": 1}, {"parking_switch": 1}, {"automotive": 1}])
@pytest.mark.parametrize("automotive_pct", [30, 25.1])
def test_a_switch_allows_what_it_has_allowed_in_any_of_three_samples(vehicle, switch, automotive_pct):
    work_pct = 25.1 if automotive_pct == 30 else 30
    bench = driving(vehicle, work_half_pedal_pct=work_pct, automotive_half_pedal_pct=automotive_pct, creep_speed_kmh=4)
    before = asked(bench)
    after = asked(bench.fork(), **switch)
    assert before != after
    assert [asked(bench, 1, **switch) for _ in range(3)] == [max(before, after)] * 2 + [after]
    assert [asked(bench, 1) for _ in range(3)] == [max(before, after)] * 2 + [before]


@either_way
@pytest.mark.parametrize(
    "end", [{}, {"cruise": 0}, {"lever": 0}, {"inch_pedal_pct": 4}, {"service_brake_pct": 4}, {"seat": 0}]
)
def test_cruise_keeps_the_demand_that_it_was_switched_on_at_until_something_ends_it(vehicle, way, end):
    bench = driving(vehicle, way)
    bench.step(cruise=1)
    bench.set(cruise=1, demand=0, lever=1).step(2)
    assert (
        near(asked(bench, demand=12), 12)
        and near(asked(bench), 8)
        and near(asked(bench, creep=1), bench.tuning.creep_speed_kmh)
    )
    bench.step(samples(1.5), **end)
    assert near(asked(bench), 0 if end else 8)


def locks_after(bench, **given):
    return bench.until(lambda bench: not bench.monitor.unlocked, 40, **given)


@pytest.mark.parametrize("tracks", PEDALS)
def test_a_pedal_reads_from_minus_5_to_105_percent(vehicle, tracks):
    for reading_pct, sound in ((-5.1, False), (-5, True), (105, True), (105.1, False), (math.nan, False)):
        for wrong in tracks:
            given = dict.fromkeys(tracks, 0 if reading_pct < 0 else 100) | {wrong: reading_pct}
            assert locks_after(driving(vehicle), **given) == (None if sound else samples(0.5) + 1)


@pytest.mark.parametrize(("beyond", "within"), [(100, 70), (0, 30)])
def test_the_tracks_are_compared_between_the_calibrated_stops(vehicle, beyond, within):
    further = within + math.copysign(0.1, within - beyond)
    for first, second in (PEDALS[0], PEDALS[0][::-1]):
        for reading_pct, locks in ((within, None), (further, samples(0.5) + 1)):
            bench = driving(vehicle, drive_released_pct=20, drive_pressed_pct=80)
            assert locks_after(bench, **{first: beyond, second: reading_pct}) == locks


def test_what_shuts_the_interlock_and_how_soon(vehicle):
    bad = [{"drive_pedal_pct": 60.1}, {"drive_pedal_check_pct": 60.1}, {"reverse": 1}, {"forward": 0, "reverse": 2}]
    bad += [{name: 2} for name in ("forward", "parking_switch", "seat")]
    for given in bad:
        assert locks_after(driving(vehicle), **given) == samples(0.5) + 1
    for count in ("sensor_count", "control_count"):
        assert locks_after(driving(vehicle), **{count: 99}) == samples(0.5) + 2
    assert locks_after(driving(vehicle), seat=0) == samples(1.3) + 1
    assert locks_after(driving(vehicle), drive_pedal_pct=59.9) is None


@pytest.mark.parametrize(("given", "enough"), [({"seat": 0}, samples(1.3)), ({"seat": 2}, samples(0.5))])
def test_those_times_count_back_down_and_start_afresh_at_rest(vehicle, given, enough):
    bench = driving(vehicle)
    bench.step(20)
    bench.step(enough, **given)
    bench.step(3)
    assert locks_after(bench.fork(), **given) == 4
    bench.step(demand=0)
    assert locks_after(bench, **given) == enough + 1


@pytest.mark.parametrize(
    "hindrance", [{}, {"seat": 0}, {"lever": 1}, {"lever": -1}, {"demand": 0.01, "lever": 0}, {"seat": 2}]
)
def test_only_a_seated_driver_who_asks_for_nothing_opens_it_or_may_start_the_engine(vehicle, hindrance):
    bench = Bench(vehicle)
    assert bench.step(start_permitted=1, creep=1, **hindrance) == (Finding.INTERLOCK if hindrance else NONE)
    assert bench.monitor.unlocked == (not hindrance)


def test_a_bad_sample_leaves_the_demand_and_the_brake_as_they_were_but_a_sound_brake_counts(vehicle):
    bench = driving(vehicle)
    demand = bench.monitor.demand
    assert near(asked(bench, demand=2, seat=2, service_brake_pct=travel_pct(0.25)), 8) and near(demand.brake, 0.25)
    assert near(asked(bench, service_brake_pct=math.nan), 8) and near(demand.brake, 0.25)
    assert asked(bench, parking_switch=1) == 0 and demand.brake == 1


def test_the_calibration_switch_excuses_a_small_motor_and_nothing_else(vehicle):
    for calibrate, excused in ((0, NONE), (1, Finding.SMALL_MOTOR), (2, NONE)):
        bench = driving(vehicle)
        bench.step(calibrate=calibrate)
        assert bench.monitor.demand.excused == excused


def test_what_outputs_are_well_formed(vehicle):
    ranges = {f"{coil}_ma": (0, end_ma) for coil, (_, end_ma) in COILS.items()} | {
        "engine_request_rpm": (IDLE_RPM, RATED_RPM)
    }
    cases = [
        ({name: value}, low <= value <= high)
        for name, (low, high) in ranges.items()
        for value in (low - 0.5, low, high, high + 0.5, math.nan)
    ]
    cases += [
        ({name: value}, value < 2)
        for name in ("apply_parking_brake", "start_permitted", "service_brake_request")
        for value in (1, 2)
    ]
    cases += [
        ({name: value}, False)
        for name in (*FLOATS, "speed_ref_kmh", "engine_demand_rpm")
        for value in (math.nan, math.inf)
    ]
    cases += [
        ({"forward_ma": one, "reverse_ma": other}, one * other == 0)
        for one, other in itertools.product([0, 1], repeat=2)
    ]
    for given, well_formed in cases:
        assert bool(Bench(vehicle).step(**given) & Finding.OUTPUT) != well_formed, given


@pytest.mark.parametrize("calibrate", [0, 1])
def test_a_calibration_may_give_the_motors_coil_the_most_that_any_tuning_can(vehicle, calibrate):
    most_ma = vehicle.most_tuning.motor_end_ma
    for motor_ma, well_formed in ((most_ma, calibrate), (most_ma + 0.5, False)):
        assert bool(Bench(vehicle).step(calibrate=calibrate, motor_ma=motor_ma) & Finding.OUTPUT) != well_formed
    bench = Bench(vehicle)
    bench.step(calibrate=1, motor_ma=most_ma)
    assert near(bench.monitor.kept.last.motor, LEAST_MOTOR)


class Alone:
    """It has been driving at half of the pump's stroke."""

    def __init__(self, c, way=1, lever_rpm=1500, started=True):
        self.c, self.monitor, self.count = c, c.new("monitor", limited_s=9), 0
        self.kmh = way * 0.5 * KNEE * lever_rpm / RPM_PER_KMH
        self.inputs = {"by_speed": 1, "speed_ref_kmh": self.kmh, "motor_rpm": self.kmh * RPM_PER_KMH}
        self.inputs |= {
            "pump_rpm": lever_rpm,
            "engine_demand_rpm": lever_rpm,
            "pressure_bar": way * 42,
            "oil_temperature_c": 50,
        }
        self.outputs = {"pump_cc": way * PUMP_CC * (DEADBAND + 0.5 * (1 - DEADBAND)), "motor_cc": MOTOR_CC}
        if started:
            c.monitor_alone_start(self.monitor, c.new("measurement", **self.inputs), c.new("command", **self.outputs))
        else:
            c.monitor_init(self.monitor)

    def step(self, count=1, outputs=(), **inputs):
        for _ in range(count):
            self.count += 1
            counts = {"sensor_count": self.count, "demand_count": self.count + 7}
            self.out = self.c.new("command", **self.outputs | dict(outputs))
            self.c.monitor_alone_step(
                self.monitor, self.c.new("measurement", **self.inputs | counts | inputs), self.out
            )
        return Finding(self.out.monitor_findings)

    def asked(self, **inputs):
        self.step(2, **inputs)
        return self.monitor.demand.kmh[0], self.monitor.demand.kmh[1]


@either_way
def test_alone_a_simulation_may_start_in_motion(vehicle, way):
    alone = Alone(vehicle, way)
    monitor = alone.monitor
    assert near(monitor.pump, way * 0.5) and (monitor.motor, monitor.kept.last.engine_rpm, monitor.engine_rpm) == (
        1,
        1500,
        1500,
    )
    assert alone.step(speed_ref_kmh=0) == NONE and near(monitor.ways[way < 0].asked_kmh, abs(alone.kmh) + 1.5)
    assert near(monitor.ways[way < 0].ceiling_kmh, abs(alone.kmh) + 1.5) and near(monitor.speed_kmh, alone.kmh)
    steady = Alone(vehicle, way)
    assert steady.step(samples(2)) == NONE and steady.monitor.unlocked


@either_way
def test_alone_the_demand_is_a_speed_or_a_ratio_at_the_engines_speed_or_its_levers(vehicle, way):
    neutral = 0.01 * RPM_PER_KMH / vehicle.project.machine.sheet.engine.stall_rpm
    by_ratio = {"by_speed": 0, "ratio_ref": way * 0.5}
    for inputs, kmh in (
        ({"speed_ref_kmh": way * 5}, 5),
        ({"speed_ref_kmh": way * 99}, MOTOR_LIMIT_KMH),
        ({"speed_ref_kmh": way * 0.0099}, 0),
        ({"speed_ref_kmh": way * 0.0101}, 0.0101),
        (by_ratio | {"pump_rpm": 1400}, 750 / RPM_PER_KMH),
        (by_ratio | {"pump_rpm": 1600}, 800 / RPM_PER_KMH),
        (by_ratio | {"ratio_ref": way * 0.99 * neutral}, 0),
        (by_ratio | {"ratio_ref": way * 1.01 * neutral}, 1515 * neutral / RPM_PER_KMH),
        ({"speed_ref_kmh": math.nan}, 0.5 * KNEE * 1500 / RPM_PER_KMH),
        ({"speed_ref_kmh": 0, "engine_demand_rpm": math.inf}, 0.5 * KNEE * 1500 / RPM_PER_KMH),
    ):
        along, against = Alone(vehicle, way).asked(**inputs)[::way]
        assert near(along, kmh) and against == 0, inputs


def test_alone_a_neutral_demand_opens_the_interlock_and_silence_or_a_bad_demand_shuts_it(vehicle):
    alone = Alone(vehicle, started=False)
    for inputs, unlocked in (({}, False), ({"speed_ref_kmh": 0}, True)):
        alone.step(**inputs)
        assert alone.monitor.unlocked == unlocked
    for inputs in ({"sensor_count": 1}, {"demand_count": 1}, {"speed_ref_kmh": math.nan}):
        alone = Alone(vehicle)
        alone.step(samples(0.5) + 2, **inputs)
        assert not alone.monitor.unlocked


@either_way
def test_alone_the_pressure_gives_its_slack_and_the_deadband_is_no_stroke(vehicle, way):
    def is_too_much(pump_cc):
        alone = Alone(vehicle, way)
        alone.monitor.ways[way < 0].ceiling_kmh = 0
        return bool(alone.step(outputs={"pump_cc": way * pump_cc}) & Finding.COMMANDED_SPEED)

    stroke = 0.6 + Bench(vehicle).slack_kmh(0.1, 1500) / (KNEE * 1500 / RPM_PER_KMH)
    assert near(edge(is_too_much, 70, 147), PUMP_CC * (DEADBAND + (1 - DEADBAND) * stroke), 1e-4)


def test_alone_what_outputs_are_well_formed(vehicle):
    smallest_cc = LEAST_MOTOR * MOTOR_CC
    cases = [({"pump_cc": cc}, abs(cc) <= PUMP_CC) for cc in (-147.1, -147, 147, 147.1)]
    cases += [({"motor_cc": cc}, smallest_cc <= cc <= MOTOR_CC) for cc in (67.9, 68, 160, 160.1)] + [
        ({"motor_cc": 67.99}, True)
    ]
    cases += [({"engine_set_rpm": -0.1}, False), ({"integral": math.nan}, False)]
    cases += [({f"{brake}_brake_request": value}, value < 2) for brake in ("parking", "service") for value in (1, 2)]
    for outputs, well_formed in cases:
        assert bool(Alone(vehicle).step(outputs=outputs) & Finding.OUTPUT) != well_formed, outputs


@pytest.mark.parametrize(
    ("lever_rpm", "set_rpm", "taken_rpm"),
    [(1500, 0, 1500), (1500, 1200, 1200), (1500, 0.5, IDLE_RPM), (500, 0, IDLE_RPM), (2200, 0, RATED_RPM)],
)
def test_alone_the_engine_is_at_its_set_point_or_its_lever(vehicle, lever_rpm, set_rpm, taken_rpm):
    alone = Alone(vehicle, lever_rpm=lever_rpm)
    assert alone.step(outputs={"engine_set_rpm": set_rpm}) == NONE and alone.out.engine_set_rpm == set_rpm
    assert alone.monitor.kept.last.engine_rpm == taken_rpm and alone.monitor.demand.engine_rpm == max(
        min(lever_rpm, 2000), 900
    )


def test_alone_a_set_point_is_held_to_the_lever_and_leaves_a_lower_lever_its_say(vehicle):
    alone = Alone(vehicle)
    assert alone.step(outputs={"engine_set_rpm": 1501}) == Finding.ENGINE_REQUEST and alone.out.engine_set_rpm == 1500
    alone.step(outputs={"integral": math.nan}, engine_demand_rpm=1400)
    assert alone.out.engine_set_rpm == 0 and near(alone.out.pump_cc, alone.outputs["pump_cc"])


def test_a_pedal_counts_for_no_more_than_full_and_the_sample_between_two_others_counts(vehicle):
    bench = driving(vehicle)
    bench.step(service_brake_pct=105)
    assert bench.monitor.demand.brake == 1
    for pattern in itertools.product([0, 1], repeat=3):
        for reading in pattern:
            bench.step(parking_switch=reading)
        assert (bench.monitor.demand.may_park, bench.monitor.demand.must_park) == (any(pattern), all(pattern))


@pytest.mark.parametrize("switch", ["parking_switch", "automotive", "cruise"])
def test_no_other_switch_is_taken_for_the_lever(vehicle, switch):
    bench = Bench(vehicle)
    assert bench.step(start_permitted=1, **{switch: 1}) == NONE and bench.monitor.demand.engine_rpm >= RATED_RPM


def test_an_empty_seat_counts_back_down_as_fast_as_it_counts_up(vehicle):
    bench = driving(vehicle)
    bench.step(samples(1.3), seat=0)
    bench.step(20)
    assert locks_after(bench, seat=0) == 21


def test_alone_a_start_takes_the_motors_stroke_too(vehicle):
    monitor, command = vehicle.new("monitor"), vehicle.new("command", pump_cc=PUMP_CC, motor_cc=80)
    vehicle.monitor_alone_start(monitor, vehicle.new("measurement", pump_rpm=1500), command)
    assert monitor.motor == 0.5


def test_any_bits_that_are_no_number_are_found(vehicle):
    for bits in (0x7F800001, 0x7FC00001, 0xFFFFFFFF):
        assert not vehicle.finite(*struct.unpack("f", struct.pack("I", bits)))
