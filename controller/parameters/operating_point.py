"""All that a vehicle's law is given. This list gives the C struct that firmware/drive/limits/sp_goal.c fills."""

from typing import Annotated, NamedTuple

from swashplate.common.signal import Signal


def _signal(meaning: str, unit: str = "") -> Signal:
    return Signal("", unit, meaning)


class OperatingPoint(NamedTuple):
    """Per unit. Speeds, forces and ratios are positive the way that the vehicle drives."""

    way: Annotated[float, _signal("1 forward, -1 in reverse")]
    speed: Annotated[float, _signal("of the vehicle")]
    force: Annotated[float, _signal("of the motor: its displacement times the pressure")]
    resistance: Annotated[float, _signal("the force that would keep the speed")]
    lasting_resistance: Annotated[float, _signal("the same, without the driver's brake and without quick changes")]
    speed_error: Annotated[float, _signal("what the valve's errors and wear add to the speed")]
    leakage: Annotated[float, _signal("of the pump's rated flow, at the relief pressure")]
    gearing: Annotated[float, _signal("the motor's largest displacement over the one that it has")]
    blocked: Annotated[float, _signal("from 0 to 1: the wheels stand under pressure")]
    ratio: Annotated[float, _signal("as last commanded")]
    plate_ratio: Annotated[float, _signal("that the swash plates have")]
    rate: Annotated[float, _signal("of the commanded ratio, in the last sample", "1/s")]
    lag_s: Annotated[float, _signal("of the swash plates, in this oil", "s")]
    engine: Annotated[float, _signal("its speed")]
    engine_rate: Annotated[float, _signal("of that", "1/s")]
    governed_engine: Annotated[float, _signal("the speed that its governor would hold under the present load")]
    available_torque: Annotated[float, _signal("the most that the pump's flow may take of the engine")]
    absorbable_torque: Annotated[float, _signal("the most that it may give back")]
    wanted_speed: Annotated[float, _signal("the demand, or less on a descent that the engine could not hold")]
    response_s: Annotated[float, _signal("the time constant of the approach to that", "s")]
    speeding_up: Annotated[float, _signal("the ramp up", "1/s")]
    slowing_down: Annotated[float, _signal("the ramp down", "1/s")]
    least_slowing: Annotated[float, _signal("that no reading of an overspeed can take away", "1/s")]
    pressure_limit: Annotated[float, _signal("of the pump's drive")]
    engine_floor: Annotated[float, _signal("the speed that the engine may be lugged down to")]
