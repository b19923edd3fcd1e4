"""The parking brake's state diagram in docs/design/drive-function.md."""

import pytest

from swashplate.plant.drive_signals import ParkingState
from tests.safety.binding import close

APPLIED, PRELOADING = ParkingState.APPLIED, ParkingState.PRELOADING
RELEASED, APPLYING = ParkingState.RELEASED, ParkingState.APPLYING
both_ways = pytest.mark.parametrize("way", [-1, 1])


def step(c, parking, **now):
    """Returns the pressure to build up."""
    return c.parking_step(
        parking, c.new("parking_situation", **{"may_preload": True, "delay_s": 1.99, "brake_open": True} | now)
    )


def samples_until_it_leaves(c, parking, **now):
    state, most = parking.state, c.samples(5)
    for sample in range(1, most):
        step(c, parking, **now)
        if parking.state != state:
            return sample
    return None


def test_it_applies_after_standing_for_2_s_and_is_applied_after_twice_the_brakes_time(vehicle):
    parking, brake_s = vehicle.new("parking", state=RELEASED), vehicle.project.machine.sheet.valves.parking_brake_s
    assert (samples_until_it_leaves(vehicle, parking, standing=True), parking.state) == (vehicle.samples(2), APPLYING)
    assert (samples_until_it_leaves(vehicle, parking), parking.state) == (vehicle.samples(2 * brake_s), APPLIED)
    assert samples_until_it_leaves(vehicle, parking) is None


@both_ways
def test_it_applies_at_once_on_a_hill_or_when_that_is_urgent(vehicle, way):
    for hills, urgent, at_once in ((1.02, False, True), (0.98, False, False), (0, True, True)):
        load_bar = way * hills * vehicle.parking_data.hill_bar
        parking = vehicle.new("parking", state=RELEASED, load_bar=load_bar)
        step(vehicle, parking, standing=True, urgent=urgent, load_bar=load_bar)
        assert parking.state == (APPLYING if at_once else RELEASED)


@pytest.mark.parametrize("now", [{"standing": False}, {"standing": True, "wanted_kmh": 0.3}])
def test_otherwise_it_never_applies_on_the_move_or_against_a_demand(vehicle, now):
    parking = vehicle.new("parking", state=RELEASED)
    assert samples_until_it_leaves(vehicle, parking, urgent=True, load_bar=300, **now) is None


def test_it_learns_the_load_only_while_no_brake_hides_it(vehicle):
    for state, braked, learns in ((RELEASED, False, True), (RELEASED, True, False), (APPLIED, False, False)):
        parking = vehicle.new("parking", state=state)
        step(vehicle, parking, braked=braked, load_bar=100)
        assert close(parking.load_bar, learns * 100 * vehicle.parking_data.load_gain)


@both_ways
@pytest.mark.parametrize("state", [APPLIED, APPLYING])
def test_a_demand_preloads_for_the_last_load_and_at_least_for_some_hill(vehicle, way, state):
    p = vehicle.parking_data
    least, most = p.preload_bar.min, p.preload_bar.max
    uphill = {-0.98 * p.hill_bar: least, 0: least, (least + most) / 2: (least + most) / 2, 2 * most: most}
    for load_bar, expected_bar in (uphill | {-1.02 * p.hill_bar: 0}).items():
        parking = vehicle.new("parking", state=state, load_bar=way * load_bar)
        assert close(step(vehicle, parking, wanted_kmh=way * 0.5), expected_bar) and parking.state == PRELOADING


@both_ways
def test_on_a_hill_it_releases_when_the_pressure_is_there_or_it_moves_or_after_2_5_s(vehicle, way):
    proven_bar = way * vehicle.parking_data.proven_share * 300
    moving_rpm, overdue = way * vehicle.parking_data.moving_rpm, vehicle.samples(2.5)
    for now, samples in (
        ({"pressure_bar": 1.02 * proven_bar}, 1),
        ({"motor_rpm": 1.02 * moving_rpm}, 1),
        ({"may_preload": False, "pressure_bar": -proven_bar}, 1),
        ({"pressure_bar": 0.98 * proven_bar, "motor_rpm": 0.98 * moving_rpm}, overdue),
        ({"pressure_bar": -2 * proven_bar, "motor_rpm": -2 * moving_rpm}, overdue),
    ):
        parking = vehicle.new("parking", state=PRELOADING, load_bar=way * 300)
        assert (samples_until_it_leaves(vehicle, parking, wanted_kmh=way, **now), parking.state) == (samples, RELEASED)


def test_with_no_hill_known_it_releases_at_once(vehicle):
    assert samples_until_it_leaves(vehicle, vehicle.new("parking", state=PRELOADING), wanted_kmh=1) == 1


def test_it_stays_applied_if_the_demand_goes_during_the_preload(vehicle):
    parking = vehicle.new("parking", state=PRELOADING)
    assert (samples_until_it_leaves(vehicle, parking, pressure_bar=400), parking.state) == (1, APPLIED)
