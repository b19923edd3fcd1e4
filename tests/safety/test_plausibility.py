"""Status 3 in the table of docs/design/faults.md: each of the two speeds has two witnesses."""

import math

import pytest

from tests.safety.binding import ROUNDING_RPM, cases, clamp, close
from tests.safety.monitored import DEADBAND, KNEE, LEAST_MOTOR, MOTOR_CC, MOTOR_STEP, PUMP_CC, RPM_PER_KMH
from tests.safety.states import command_for, either_way, ratio_of

BOTH, PUMP_WRONG, MOTOR_WRONG = (True, True), (False, True), (True, False)
LASTING_S, FROZEN_S = 1, 0.3


class Bench:
    """On a vehicle that has been steady, at this ratio and lever."""

    def __init__(self, c, ratio=0.6, lever_rpm=1700, **screened):
        self.c, self.state, self.lever_rpm = c, c.new("plausibility"), lever_rpm
        c.plausibility_start(self.state, lever_rpm, command_for(c, ratio))
        steady = {"pump_rpm": lever_rpm, "motor_rpm": ratio * lever_rpm, "oil_temperature_c": 50}
        self.screened = c.new("measurement", **steady | screened)

    def check(self, samples=1, pump_failed=False, motor_failed=False, **changes):
        readings = {"pump_rpm": self.screened.pump_rpm, "motor_rpm": self.screened.motor_rpm} | changes
        for _ in range(samples):
            measurement = self.c.new("measurement", **readings)
            found = self.c.plausibility_check(self.state, measurement, self.screened, pump_failed, motor_failed)
        return found.pump_plausible, found.motor_plausible

    def explained_rpm(self):
        """The motor's speeds that the swash plates, the valve, wear and leakage explain. Oil leaks one way only."""
        c, p, seen, possible = self.c, self.c.plausibility_data, self.screened, self.state.possible_ratio
        size, fluidity = max(abs(possible.min), abs(possible.max)), max(c.slip_fluidity(seen.oil_temperature_c), 1)
        leaked_rpm = p.leakage_factor * c.slip_rpm_per_bar(fluidity, seen.pump_rpm) * seen.pressure_bar
        slack_rpm = (p.mismatch * c.motor_gearing(size) + p.mismatch_share * size) * seen.pump_rpm
        slack_rpm += p.rpm_per_bar * abs(seen.pressure_bar) * c.motor_gearing(size)
        lowest_rpm, highest_rpm = sorted((0, -leaked_rpm * c.motor_gearing(size)))
        return (
            possible.min * seen.pump_rpm - slack_rpm + lowest_rpm,
            possible.max * seen.pump_rpm + slack_rpm + highest_rpm,
        )


def test_it_starts_from_the_last_command_and_the_set_point(vehicle):
    for set_rpm, expected_rpm in ((0, 1700), (1500, 1500)):
        state = vehicle.new("plausibility")
        vehicle.plausibility_start(state, 1700, command_for(vehicle, 0.5, engine_set_rpm=set_rpm))
        assert all(close(each, 0.5) for each in (state.usual_ratio, state.possible_ratio.min, state.possible_ratio.max))
        assert state.engine_rpm == expected_rpm


def test_its_models_follow_the_command_the_set_point_and_the_load(vehicle):
    c, p = vehicle, vehicle.plausibility_data

    def slowest(ratio):
        warmth = clamp((seen.oil_temperature_c - 20) / 60, 0, 1) * oil_seen
        step = p.slowest_step * (1 + warmth * (p.slowdown - 1)) * c.motor_gearing(ratio) ** 2
        return ratio + clamp(p.slowest_gain * (commanded - ratio), -step, step)

    for random in cases(300):
        last = command_for(c, either_way(random, 2), engine_set_rpm=random.choice([0, random.uniform(400, 2000)]))
        commanded = ratio_of(c, last)
        low, usual, high = sorted(commanded + either_way(random, 0.5, 0.05) for _ in range(3))
        engine_rpm, motor_rpm = random.uniform(400, 2000), either_way(random, 3000)
        state = c.new("plausibility", usual_ratio=usual, possible_ratio=(low, high))
        state.engine_rpm, state.motor_rpm = engine_rpm, motor_rpm
        seen = c.new("measurement", pump_rpm=random.uniform(400, 2000), engine_demand_rpm=random.uniform(900, 2000))
        seen.pressure_bar, seen.oil_temperature_c = either_way(random, 500), random.uniform(-10, 110)
        oil_seen = random.random() < 0.7
        expected = c.plausibility_expect(state, seen, last, oil_seen, False)

        assert close(state.possible_ratio.min, min(slowest(low), commanded))
        assert close(state.possible_ratio.max, max(slowest(high), commanded))
        assert close(expected.motor_rpm, (usual + p.usual_gain * (commanded - usual)) * seen.pump_rpm, ROUNDING_RPM)
        assert close(expected.motor_change_rpm, expected.motor_rpm - motor_rpm, ROUNDING_RPM)
        engine_rpm = min(
            last.engine_set_rpm or seen.engine_demand_rpm, max(engine_rpm, seen.pump_rpm) + p.engine_rise_rpm
        )
        torque_nm = c.model_data.nm_per_cc_bar * last.pump_cc * seen.pressure_bar
        droop_rpm = clamp(torque_nm / c.plausibility_data.governor_nm_per_rpm, 0, c.demand_data.droop_rpm)
        assert close(expected.pump_rpm, max(engine_rpm - droop_rpm, c.checks_data.stalled_rpm))


@pytest.mark.parametrize(
    ("stale", "ratio", "expected_rpm"), [(True, 0.5, 1700), (True, -0.5, 1700), (True, 0, 900), (False, 0.5, 900)]
)
def test_with_stale_data_a_stroked_pump_keeps_the_engine_from_falling_to_its_lever(vehicle, stale, ratio, expected_rpm):
    bench = Bench(vehicle, ratio, engine_demand_rpm=900)
    expected = vehicle.plausibility_expect(bench.state, bench.screened, command_for(vehicle, ratio), True, stale)
    assert expected.pump_rpm == expected_rpm


def any_bench(c, random):
    ratio, oil = either_way(random, 2), {"oil_temperature_c": random.uniform(0, 110)}
    bench = Bench(c, ratio, random.uniform(900, 2000), pressure_bar=either_way(random, 350), **oil)
    bench.state.possible_ratio = ratio - random.uniform(0, 0.2), ratio + random.uniform(0, 0.2)
    return bench


@pytest.mark.parametrize("side", [-1, 1])
def test_a_small_mismatch_must_last_a_second_and_one_beyond_any_swing_need_not(vehicle, side):
    for random in cases(10):
        bench, lasting = any_bench(vehicle, random), vehicle.samples(LASTING_S)
        edge_rpm = bench.explained_rpm()[side > 0]
        swing_rpm = vehicle.plausibility_data.swing_rpm * vehicle.motor_gearing(bench.state.usual_ratio)
        assert bench.check(2 * lasting, motor_rpm=edge_rpm - side * 0.1) == BOTH
        assert bench.check(motor_rpm=edge_rpm + side * 1.02 * swing_rpm) == MOTOR_WRONG
        assert bench.check(motor_rpm=edge_rpm + side * 0.98 * swing_rpm) == BOTH
        assert bench.check(lasting - 3, motor_rpm=edge_rpm + side * 0.1) == BOTH
        assert bench.check(motor_rpm=edge_rpm + side * 0.1) == MOTOR_WRONG


@pytest.mark.parametrize("way", [-1, 1])
def test_near_the_relief_pressure_the_motor_may_be_as_slow_as_it_likes_but_no_faster(vehicle, way):
    for size, slow in ((0.98, MOTOR_WRONG), (1.02, BOTH)):
        bench = Bench(vehicle, way * 0.9, pressure_bar=way * size * vehicle.plausibility_data.slipping_bar)
        assert bench.check(motor_rpm=0) == slow
        assert bench.check(motor_rpm=way * 4000) == MOTOR_WRONG


@pytest.mark.parametrize("side", [-1, 1])
def test_the_engines_reading_is_blamed_if_it_is_off_its_set_point_and_the_motors_fits_that(vehicle, side):
    droop_rpm, lasting = vehicle.demand_data.droop_rpm, vehicle.samples(LASTING_S)
    for off_rpm, beyond_rpm, blamed in ((1.02, -0.1, PUMP_WRONG), (0.98, -0.1, MOTOR_WRONG), (1.02, 0.1, MOTOR_WRONG)):
        bench = Bench(vehicle)
        motor_rpm = bench.explained_rpm()[side > 0] + side * beyond_rpm
        bench.screened.pump_rpm -= side * off_rpm * droop_rpm
        assert bench.check(lasting, motor_rpm=motor_rpm) == blamed


@pytest.mark.parametrize(("size", "blamed"), [(0.98, PUMP_WRONG), (1.02, MOTOR_WRONG)])
def test_an_engine_that_is_falling_faster_than_it_can_come_back_is_not_blamed(vehicle, size, blamed):
    bench = Bench(vehicle)
    bench.screened.pump_rpm, bench.state.drifting = 900, vehicle.samples(LASTING_S)
    assert bench.check(pump_rpm=900 - size * vehicle.plausibility_data.engine_rise_rpm) == blamed


def test_a_reading_that_falls_from_far_above_the_set_point_is_still_blamed(vehicle):
    bench = Bench(vehicle, lever_rpm=1000)
    bench.screened.pump_rpm, bench.state.drifting = 2400, vehicle.samples(LASTING_S)
    assert bench.check(pump_rpm=2300) == PUMP_WRONG


@pytest.mark.parametrize(("side", "share"), [(1, -0.1), (-1, 0.8)])
@pytest.mark.parametrize(("size", "blamed"), [(-1.02, PUMP_WRONG), (0.98, PUMP_WRONG), (1.02, MOTOR_WRONG)])
def test_but_not_if_the_pumps_torque_drives_it_up_or_lugs_it_down(vehicle, side, share, size, blamed):
    sheet = vehicle.project.machine.sheet
    nm_per_bar = vehicle.model_data.nm_per_cc_bar * sheet.hydraulics.pump_max_cc
    bench = Bench(vehicle, KNEE, pressure_bar=size * share * sheet.engine.peak_torque_nm / nm_per_bar)
    readings = {"pump_rpm": bench.lever_rpm + side * 600, "motor_rpm": bench.explained_rpm()[side < 0] + side}
    bench.screened.pump_rpm, bench.state.drifting = readings["pump_rpm"], vehicle.samples(LASTING_S)
    assert bench.check(**readings) == blamed


@pytest.mark.parametrize(("size", "blamed"), [(0.98, PUMP_WRONG), (1.02, MOTOR_WRONG)])
def test_an_engine_that_the_pump_has_just_lugged_is_not_blamed(vehicle, size, blamed):
    sheet = vehicle.project.machine.sheet
    nm_per_bar = vehicle.model_data.nm_per_cc_bar * sheet.hydraulics.pump_max_cc
    bench = Bench(vehicle, KNEE, pressure_bar=size * 0.8 * sheet.engine.peak_torque_nm / nm_per_bar)
    bench.screened.pump_rpm, motor_rpm = bench.lever_rpm - 600, bench.screened.motor_rpm
    bench.check(motor_rpm=KNEE * bench.screened.pump_rpm)
    bench.screened.pressure_bar, bench.state.drifting = 0, vehicle.samples(LASTING_S)
    assert bench.check(motor_rpm=motor_rpm) == blamed


@pytest.mark.parametrize("side", [-1, 1])
def test_the_engines_speed_cannot_jump_but_for_its_first_good_reading(vehicle, side):
    bench, jump_rpm = Bench(vehicle, 0), side * vehicle.plausibility_data.engine_jump_rpm
    bench.check(pump_rpm=math.nan)
    assert bench.check(pump_rpm=bench.lever_rpm + 3 * jump_rpm) == BOTH
    bench.check(pump_rpm=math.nan)
    assert bench.check(pump_rpm=bench.lever_rpm + 1.02 * jump_rpm) == PUMP_WRONG
    assert bench.check(pump_rpm=bench.lever_rpm + 0.98 * jump_rpm) == BOTH


@pytest.mark.parametrize("pressure_bar", [-300, 300])
def test_it_may_jump_further_by_what_the_pumps_torque_can_do(vehicle, pressure_bar):
    bench, p = Bench(vehicle, 0, pressure_bar=pressure_bar), vehicle.plausibility_data
    bench.check()
    for size, found in ((0.98, BOTH), (1.02, PUMP_WRONG)):
        assert bench.check(pump_rpm=bench.lever_rpm - p.engine_jump_rpm - size * 300 * p.jump_rpm_per_bar) == found


@pytest.mark.parametrize("gone", [{"pump_failed": True}, {"pump_rpm": 4000}, {"pump_rpm": 2500, "seen": True}])
def test_without_the_engines_reading_the_motors_is_not_doubted(vehicle, gone):
    bench = Bench(vehicle)
    bench.state.engine_seen = "seen" in gone
    readings = {name: value for name, value in gone.items() if name != "seen"}
    assert bench.check(motor_rpm=-3000, **readings)[1]


def test_a_failed_motor_speed_is_plausible_just_while_it_fits(vehicle):
    bench = Bench(vehicle)
    _, most_rpm = bench.explained_rpm()
    assert bench.check(motor_failed=True, motor_rpm=most_rpm - 0.1) == BOTH
    assert bench.check(motor_failed=True, motor_rpm=most_rpm + 0.1) == MOTOR_WRONG


def explains_just(bench, least_rpm, most_rpm):
    tried_rpm = (least_rpm - 0.1, least_rpm + 0.1, most_rpm - 0.1, most_rpm + 0.1)
    return [bench.check(motor_failed=True, motor_rpm=rpm)[1] for rpm in tried_rpm] == [False, True, True, False]


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize(("ratio", "lost"), [(0.6, 0.2), (0.1, 0.1), (2 * KNEE, 0.4)])
def test_a_force_controlled_pump_may_droop_toward_neutral_but_not_past_it(vehicle, way, ratio, lost):
    """200 bar cost this pump 0.2 of the ratio, and twice that with the motor at half of its size."""
    bench = Bench(vehicle, way * ratio, pressure_bar=way * 200)
    slowest_rpm, fastest_rpm = bench.explained_rpm()[::way]
    with vehicle.plausibility_with(droop_per_bar=0.001):
        assert explains_just(bench, *sorted((slowest_rpm - way * lost * bench.lever_rpm, fastest_rpm)))


def test_a_pressure_that_cannot_be_seen_explains_as_much_as_one_of_either_sign_that_is_read(vehicle):
    unloaded, driving, braking = (Bench(vehicle, pressure_bar=each) for each in (0, 200, -200))
    unloaded.state.unseen_bar = 200
    assert explains_just(unloaded, driving.explained_rpm()[0], braking.explained_rpm()[1])


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("ratio", [0.5 * KNEE, 2 * KNEE])
def test_a_reading_that_stands_still_is_allowed_the_same_play_and_slip_as_any_other(vehicle, way, ratio):
    """Per bar, the slip is what the slowest speed that fits falls by. The play grows as the motor shrinks."""
    unloaded, loaded = (Bench(vehicle, way * ratio, pressure_bar=way * each) for each in (0, 10))
    loaded.state.possible_ratio = unloaded.state.possible_ratio = sorted((way * ratio, way * (ratio - 0.1)))
    slip_rpm = way * (unloaded.explained_rpm()[way < 0] - loaded.explained_rpm()[way < 0])
    gearing = max(ratio / KNEE, 1)
    with vehicle.plausibility_with(droop_per_bar=0.001):
        flow = vehicle.plausibility_flow(loaded.state, loaded.screened)
    assert close(flow.slip_rpm_per_bar, slip_rpm / 10 + 0.001 * gearing * loaded.lever_rpm, 1e-3)
    assert close(flow.play_rpm, vehicle.plausibility_data.mismatch * gearing * loaded.lever_rpm)
    ends_rpm = sorted(way * each * loaded.lever_rpm for each in (ratio, ratio - 0.1))
    assert all(map(close, (flow.flow_rpm.min, flow.flow_rpm.max, flow.pressure_bar), (*ends_rpm, way * 10)))


def test_a_motor_speed_that_is_no_number_casts_no_doubt(vehicle):
    bench = Bench(vehicle)
    assert bench.check(2 * vehicle.samples(LASTING_S), motor_rpm=math.nan) == BOTH and bench.state.drifting == 0


@pytest.mark.parametrize("ratio", [-1.5, -0.6, 0.6, 1.5])
@pytest.mark.parametrize("size", [-1.02, -0.98, 0.98, 1.02])
def test_an_engine_that_reads_the_same_for_0_3_s_while_its_load_changes_is_frozen(vehicle, ratio, size):
    bench, pump_cc = Bench(vehicle, ratio, pressure_bar=50), vehicle.allocation_data.pump_cc.max
    pump_cc = clamp(ratio * vehicle.allocation_data.motor_cc.max, -pump_cc, pump_cc)
    bench.check()
    bench.screened.pressure_bar += (
        size * vehicle.plausibility_data.frozen_nm / vehicle.model_data.nm_per_cc_bar / pump_cc
    )
    assert bench.check(vehicle.samples(FROZEN_S) - 1) == BOTH
    assert bench.check() == (PUMP_WRONG if abs(size) > 1 else BOTH)
    assert bench.check(pump_rpm=bench.lever_rpm + 0.5) == BOTH


@pytest.mark.parametrize("size", [1, 1.02])
def test_a_stalled_engine_is_not_taken_for_a_frozen_reading(vehicle, size):
    bench = Bench(vehicle, KNEE, size * vehicle.checks_data.stalled_rpm)
    bench.check()
    bench.screened.pressure_bar = 200
    assert bench.check(vehicle.samples(LASTING_S))[0] == (size == 1)


@pytest.mark.parametrize("way", [-1, 1])
def test_so_is_one_that_reads_the_same_while_the_motor_loses_speed_if_that_tells_of_it(vehicle, way):
    coupled, stalled_rpm = vehicle.plausibility_data.least_coupled, vehicle.checks_data.stalled_rpm
    for ratio, rpm, lost, frozen in (
        (1.02 * coupled, 1.02 * stalled_rpm, 1.02, True),
        (1.02 * coupled, 1700, 0.98, False),
        (0.98 * coupled, 1700, 2, False),
        (1.02 * coupled, 0.98 * stalled_rpm, 2, False),
    ):
        bench = Bench(vehicle, way * ratio, rpm)
        bench.check()
        bench.screened.motor_rpm *= 1 - lost * vehicle.plausibility_data.frozen_share
        assert bench.check(vehicle.samples(LASTING_S) - 1)[0] and bench.check()[0] != frozen


@pytest.mark.parametrize("way", [-1, 1])
def test_and_one_that_reads_the_same_while_a_motor_that_drives_it_gains_speed(vehicle, way):
    data, pump_cc = vehicle.plausibility_data, 0.6 * vehicle.allocation_data.motor_cc.max
    driving_bar = -way * data.driving_nm / vehicle.model_data.nm_per_cc_bar / pump_cc
    for driven, gained, frozen in ((1.02, 1.02, True), (1.02, 0.98, False), (0.98, 2, False), (1.02, -1.02, True)):
        bench = Bench(vehicle, way * 0.6, pressure_bar=driven * driving_bar)
        bench.check()
        bench.screened.motor_rpm *= 1 + gained * data.frozen_share
        assert bench.check(vehicle.samples(LASTING_S))[0] != frozen


def test_a_motor_that_has_kept_up_since_a_crawl_tells_of_no_frozen_engine(vehicle):
    bench = Bench(vehicle, 0.1)
    bench.check()
    vehicle.plausibility_start(bench.state, bench.lever_rpm, command_for(vehicle, 0.6))
    bench.screened.motor_rpm = 0.6 * bench.lever_rpm * (1 - 0.5 * vehicle.plausibility_data.frozen_share)
    assert bench.check(vehicle.samples(LASTING_S)) == BOTH


def shifted(c, way, motor_cc, samples, oil_c=0, start_cc=None, ratio=0.5, start_ratio=0.5):
    """The ratios that are possible once a two-position motor has been commanded to this displacement."""

    def command(ratio, motor_cc):
        live = way * ratio * motor_cc / PUMP_CC
        return c.new("command", motor_cc=motor_cc, pump_cc=PUMP_CC * (way * DEADBAND + live * (1 - DEADBAND)))

    bench = Bench(c, oil_temperature_c=oil_c)
    c.plausibility_start(bench.state, 1700, command(start_ratio, start_cc or motor_cc))
    for _ in range(samples):
        c.plausibility_expect(bench.state, bench.screened, command(ratio, motor_cc), True, False)
    return sorted((way * bench.state.possible_ratio.min, way * bench.state.possible_ratio.max))


@pytest.mark.parametrize("way", [-1, 1])
def test_a_two_position_motor_may_still_be_on_its_way_as_in_the_coldest_oil(loader, way):
    moved_cc = 3 * MOTOR_STEP * MOTOR_CC / loader.plausibility_data.slowdown
    assert all(map(close, shifted(loader, way, 100, 3, start_cc=160), (0.5 * 100 / (160 - moved_cc), 0.5)))
    assert all(map(close, shifted(loader, way, 160, 1, start_cc=100), (0.5, 0.5 * 160 / (100 + moved_cc / 3))))
    assert all(map(close, shifted(loader, way, 100, 1), (0.5, 0.5)))


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("motor_cc", [160, 80])
@pytest.mark.parametrize("oil_c", [0, 90])
def test_on_such_a_motor_only_the_pump_moves_the_ratio(loader, way, motor_cc, oil_c):
    data = loader.plausibility_data
    step = data.slowest_step * (data.slowdown if oil_c > 80 else 1) * MOTOR_CC / motor_cc
    assert all(map(close, shifted(loader, way, motor_cc, 1, oil_c, ratio=0.9, start_ratio=0.1), (0.1 + step, 0.9)))


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("size", [0.98, 1.02])
def test_an_estimate_near_the_relief_pressure_explains_the_loss_of_all_of_the_flow_but_no_more(loader, way, size):
    ratio, load_bar = 2 * KNEE, size * loader.plausibility_data.slipping_bar
    bench = Bench(loader, way * ratio, pressure_bar=way * load_bar)
    slowest_rpm, fastest_rpm = bench.explained_rpm()[::way]
    slowest_rpm -= way * (ratio if size > 1 else 0.0002 * load_bar / LEAST_MOTOR) * bench.lever_rpm
    with loader.plausibility_with(droop_per_bar=0.0002):
        fits = [bench.check(motor_failed=True, motor_rpm=rpm)[1] for rpm in (fastest_rpm - way, fastest_rpm + way)]
        assert fits == [True, False]
        bench.screened.pressure_bar, bench.state.unseen_bar = 0, load_bar
        fits = [bench.check(motor_failed=True, motor_rpm=rpm)[1] for rpm in (slowest_rpm + way, slowest_rpm - way)]
        assert fits == [True, False]


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("size", [0.98, 1.02])
def test_one_that_brakes_so_hard_explains_any_speed_downhill(loader, way, size):
    bench = Bench(loader, way * 0.9, pressure_bar=-way * size * loader.plausibility_data.slipping_bar)
    assert bench.check(motor_failed=True, motor_rpm=way * 4000) == (BOTH if size > 1 else MOTOR_WRONG)
    assert bench.check(motor_failed=True, motor_rpm=-way * 4000) == MOTOR_WRONG


@pytest.mark.parametrize("gained", [-1.02, -0.98, 0.98, 1.02])
def test_with_no_pressure_sensor_an_engine_is_frozen_if_the_motor_loses_or_gains_speed(loader, gained):
    bench = Bench(loader, lever_rpm=1000)
    bench.check()
    bench.screened.motor_rpm *= 1 + gained * loader.plausibility_data.frozen_share
    assert bench.check(loader.samples(LASTING_S))[0] == (abs(gained) < 1)


@pytest.mark.parametrize("gained", [-1.02, -0.98, 0.98, 1.02])
def test_or_if_the_vehicles_speed_changes_by_1_5_kmh_though_the_motor_follows_its_command(loader, gained):
    bench = Bench(loader)
    bench.check()
    bench.screened.motor_rpm += gained * 1.5 * RPM_PER_KMH
    bench.state.usual_ratio = bench.screened.motor_rpm / bench.lever_rpm
    assert bench.check(loader.samples(LASTING_S) - 1)[0] and bench.check()[0] == (abs(gained) < 1)
