"""The hand-chosen constants of firmware/drive/limits/, each with its useful range. They are the same for every machine:
what differs is in the model."""

from dataclasses import dataclass
from typing import Annotated

from swashplate.common.signal import Interval


@dataclass(frozen=True)
class Goal:
    response_s: Annotated[float, Interval(0.05, 1), "s", "the time constant of the approach to the wanted speed"] = 0.19
    response_per_lag: Annotated[
        float, Interval(0.1, 4), "", "multiple of the swash plates' lag that is added to that"
    ] = 0.67
    response_per_gearing_s: Annotated[
        float, Interval(0.02, 1), "s", "added as the motor shrinks, since the oil is then softer"
    ] = 0.15
    reversal_s: Annotated[
        float, Interval(0.15, 1.5), "s", "time before standstill over which the ramps blend in a reversal"
    ] = 0.36
    coasting_share: Annotated[
        float, Interval(0.4, 1), "", "share of the coasting deceleration that a stop always allows"
    ] = 0.5
    descent_share: Annotated[
        float, Interval(0.6, 1), "", "share of the engine's braking that a steady descent may use"
    ] = 0.76
    payload_share: Annotated[float, Interval(0.2, 1), "", "the heaviest payload to allow for, of the empty mass"] = 0.65
    descent_s: Annotated[
        float, Interval(0.6, 4), "s", "time constant toward the descent speed; slow, for a payload's sake"
    ] = 1.2
    least_slowing_share: Annotated[
        float, Interval(0.03, 0.3), "", "share of the deceleration limit that is always available"
    ] = 0.065
    descent_slowing_share: Annotated[
        float, Interval(0.05, 3), "", "extra deceleration, by the downhill force, above the descent speed"
    ] = 0.23
    idle_reserve: Annotated[
        float, Interval(0.02, 0.8), "", "torque reserve at idle, of the peak; it fades by twice idle"
    ] = 0.2
    engine_feed_forward: Annotated[
        float, Interval(0.2, 1), "", "feed-forward of the engine's acceleration; 1 would oscillate"
    ] = 0.85
    jerk_s: Annotated[float, Interval(0.02, 0.4), "s", "time constant of the first part of the ramp's acceleration"] = (
        0.03
    )
    first_share: Annotated[float, Interval(0.4, 1), "", "that first part, as a share of the acceleration"] = 0.62
    launch_speed: Annotated[float, Interval(0.02, 0.5), "", "speed below which the ramp up is reduced too"] = 0.2
    set_point_lead: Annotated[
        float, Interval(0.5, 6), "", "on the swash plates' lag: how far ahead a gliding set-point is taken"
    ] = 2.0
    easing: Annotated[
        float, Interval(0.3, 3), "", "times as long again, while the vehicle coasts down to its demand"
    ] = 1.2
    free_band_lead: Annotated[
        float,
        Interval(0.5, 3),
        "",
        "multiple of an excess speed by which the command leads while the drive is unloaded",
    ] = 2.0
    building_s: Annotated[float, Interval(0.2, 1.5), "s", "time constant of the rest of the ramp's acceleration"] = 0.43


@dataclass(frozen=True)
class Limits:
    leakage_factor: Annotated[
        float, Interval(1.1, 1.7), "", "leakage that a command may compensate, over the data sheet's"
    ] = 1.7
    authority_s: Annotated[
        float, Interval(0.1, 1), "s", "time constant with which a command returns within its authority"
    ] = 0.54
    forced_slowing_share: Annotated[
        float, Interval(0.5, 0.95), "", "rate limit of that return, of the ramp down; leaves a law room"
    ] = 0.68
    descent_room: Annotated[
        float, Interval(0.02, 0.5), "", "share of the deceleration limit by which a law may slow less downhill"
    ] = 0.13
    force_share: Annotated[
        float, Interval(0.05, 1), "", "share of the accelerating force counted as engine load, for damping"
    ] = 0.5
    load_horizon_s: Annotated[
        float, Interval(0.1, 1.5), "s", "horizon for the load torque that a change of ratio adds"
    ] = 0.5
    engine_lead: Annotated[float, Interval(0.1, 3), "", "look-ahead of the engine's speed, in swash plate lags"] = 1.4
    overspeed_share: Annotated[
        float, Interval(0.92, 0.99), "", "share of the engine's speed limit at which braking has faded"
    ] = 0.952
    overspeed_s: Annotated[
        float, Interval(0.15, 1.5), "s", "time constant with which the engine may approach that speed"
    ] = 0.85
    floor_share: Annotated[
        float, Interval(0.02, 0.4), "", "offset of this engine floor from the MPC's, of the way to a stall"
    ] = 0.095
    floor_s: Annotated[float, Interval(0.12, 1), "s", "time constant with which the engine may approach the floor"] = (
        0.34
    )
    recovery_per_s: Annotated[float, Interval(0.1, 1), "1/s", "largest acceleration asked of a lugged engine"] = 0.29
    critical_share: Annotated[
        float, Interval(0.05, 1.5), "", "highest anti-stall threshold: above idle by this share of idle less stall"
    ] = 0.56
    cut_share: Annotated[
        float, Interval(0.01, 0.5), "", "offset of the anti-stall threshold from the floor, of the way to a stall"
    ] = 0.15
    cut_per_s: Annotated[
        float, Interval(5, 150), "1/s", "anti-stall gain: relative destroke rate for each unit of speed deficit"
    ] = 31.0
    rising_share: Annotated[
        float, Interval(0.2, 3), "", "share of a load's recent rise that is anticipated, for each unit of cold slowdown"
    ] = 1.3
    limp_torque_share: Annotated[
        float, Interval(0.6, 1), "", "share of the available torque that is used once a speed sensor has failed"
    ] = 0.8
    pressure_s: Annotated[float, Interval(0.05, 0.5), "s", "time constant of the pressure limiter"] = 0.094
    filling_share: Annotated[
        float, Interval(0.05, 2), "", "share of the pressure error corrected within one swash plate lag"
    ] = 0.36
    relieving_per_s: Annotated[
        float, Interval(0.005, 0.1), "1/s", "the least destroke while the relief valve is open"
    ] = 0.035
    pressure_room: Annotated[
        float, Interval(0.01, 0.15), "", "margin above the MPC's pressure limit while the wheels turn"
    ] = 0.033
    acceleration_share: Annotated[
        float, Interval(0.95, 1.25), "", "rate limit of the command, over the vehicle's limits; allows for leakage"
    ] = 1.15
    at_once_s: Annotated[
        float, Interval(0.02, 0.14), "s", "time's worth of that rate that may come as a step, to build pressure"
    ] = 0.063
    searching_per_s: Annotated[
        float, Interval(0.02, 0.4), "1/s", "at which the stroke may always rise until the pressure comes"
    ] = 0.1
    doubted_share: Annotated[
        float, Interval(0.05, 0.5), "", "of the limit on deceleration, withheld while the engine belies the pressure"
    ] = 0.25


@dataclass(frozen=True)
class Oscillation:
    amplitude: Annotated[
        float, Interval(0.03, 0.12), "", "of the relief pressure: it must come back this far to have turned"
    ] = 0.055
    most_gain: Annotated[
        float, Interval(4, 400), "", "from which the gain falls: a launch rings for a few turning points too"
    ] = 60.0
    turning_factor: Annotated[float, Interval(0.1, 0.7), "", "on the gain, at each turning point"] = 0.2
    regain_s: Annotated[float, Interval(1, 10), "s", "the time constant with which it grows back"] = 4.0
    one_way_s: Annotated[float, Interval(0.4, 3), "s", "longer than half a period of the oscillation"] = 1.0
    release_s: Annotated[
        float, Interval(0.1, 2), "s", "that time constant, once the ratio has gone one way for so long"
    ] = 0.4


@dataclass(frozen=True)
class Push:
    most_pressure: Annotated[
        float, Interval(0.8, 0.93), "", "of the relief pressure, that a push is held at; the sensor has an offset"
    ] = 0.9
    filling_share: Annotated[
        float, Interval(0.1, 0.6), "", "share of a change of pressure that is undone within one swash plate lag"
    ] = 0.3
    leakage_share: Annotated[float, Interval(0.1, 0.6), "", "share of that change's leakage that is added"] = 0.25
    integral_lags: Annotated[float, Interval(3, 12), "", "the integral time, in swash plate lags"] = 8.0
