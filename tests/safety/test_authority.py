from swashplate.controller.parameters.arithmetic import NUMBERS
from tests.safety.binding import cases, clamp, close


def test_a_laws_range_is_its_twins_within_the_whole_range(vehicle):
    envelope = vehicle.project.stack.envelope
    (whole,), knee = envelope.allocation.ranges, envelope.allocation.actuators.knee
    for random in cases(200):
        ramped, leakage = random.uniform(*whole), random.uniform(-0.1, 0.1)
        low, high = envelope.authority.range(ramped, leakage, knee, NUMBERS)
        found = vehicle.authority_range(ramped, leakage)
        assert close(found.min, clamp(low, *whole)) and close(found.max, clamp(high, *whole))


def test_the_leakage_is_the_ratio_that_makes_up_for_the_slip_up_to_the_relief_pressure(vehicle):
    slip, relief_bar = vehicle.project.stack.envelope.slip, vehicle.project.machine.sheet.hydraulics.relief_bar
    for random in cases(50):
        temperature_c, engine_rpm = random.uniform(0, 110), random.uniform(900, 2000)
        pressure_bar, ratio = random.uniform(-600, 600), random.uniform(-2, 2)
        fluidity = vehicle.slip_fluidity(temperature_c)
        observer = vehicle.new("observer", pressure_bar=pressure_bar, fluidity=fluidity, engine_rpm=engine_rpm)
        per_slip = clamp(pressure_bar, -relief_bar, relief_bar) / engine_rpm
        leakage = per_slip * slip.rpm_per_bar(temperature_c, engine_rpm) * vehicle.motor_gearing(ratio)
        assert close(vehicle.authority_leakage(observer, ratio), leakage)
        assert close(vehicle.authority_hot_leakage(observer), per_slip * slip.laminar * max(fluidity - 1, 0))
