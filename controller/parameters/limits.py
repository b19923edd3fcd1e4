"""The hand-chosen constants of firmware/drive/limits/, each with its useful range. They are the same for every machine:
what differs is in the model."""

from dataclasses import dataclass
from typing import Annotated

from swashplate.common.signal import Interval


@dataclass(frozen=True)
class Goal:
    response_s: Annotated[float, Interval(0.05, 1), "s", "the time constant of the approach to the wanted speed"] = 0.19
    response_per_lag: Annotated[float, Interval(0.1, 4), "", "on the swash plates' lag, that is added to that"] = 0.67
    response_per_gearing_s: Annotated[
        float, Interval(0.02, 1), "s", "more again as the motor shrinks: the oil is then softer"
    ] = 0.15
    reversal_s: Annotated[
        float, Interval(0.15, 1.5), "s", "before a standstill, over which the two ramps change places"
    ] = 0.36
    coasting_share: Annotated[
        float, Interval(0.4, 1), "", "of a hill's or a brake's slowing, that a stop does not drive against"
    ] = 0.85
    descent_share: Annotated[
        float, Interval(0.6, 1), "", "of the engine's braking, that a descent may take; the rest slows it"
    ] = 0.8
    sudden_share: Annotated[float, Interval(0.3, 1), "", "of a downhill force, that counts before it has lasted"] = 0.72
    payload_share: Annotated[
        float, Interval(0.2, 2), "", "more of that force, while the vehicle speeds up at its limit"
    ] = 0.8
    descent_s: Annotated[
        float, Interval(0.6, 4), "s", "toward that speed; slow, since slowing a payload looks like a descent"
    ] = 1.2
    least_slowing_share: Annotated[
        float, Interval(0.03, 0.3), "", "of the limit on deceleration, that no reading can take away"
    ] = 0.065
    descent_slowing_share: Annotated[
        float, Interval(0.05, 3), "", "of a descent's pull, on top of that, once it is beyond the engine"
    ] = 0.43
    rising_share: Annotated[
        float, Interval(0.2, 2), "", "of a load's recent rise, that is yet to come, for each unit of the cold slowdown"
    ] = 0.8
    idle_reserve: Annotated[
        float, Interval(0.02, 0.8), "", "of the peak torque, kept in hand at idle, and none at twice idle"
    ] = 0.14
    engine_feed_forward: Annotated[
        float, Interval(0.2, 1), "", "of the engine's acceleration, that the ramp cancels; all would oscillate"
    ] = 0.85
    jerk_s: Annotated[float, Interval(0.02, 0.4), "s", "over which the ramp's acceleration changes"] = 0.03
    first_share: Annotated[float, Interval(0.4, 1), "", "of that acceleration, that comes so fast"] = 0.62
    launch_speed: Annotated[float, Interval(0.02, 0.5), "", "below this, the ramp up is gentler too"] = 0.2
    cold_pressure_share: Annotated[
        float, Interval(0.01, 0.25), "", "of the pressure limit, given up for each unit of the cold slowdown"
    ] = 0.1
    building_s: Annotated[float, Interval(0.2, 1.5), "s", "over which the rest builds up"] = 0.43


@dataclass(frozen=True)
class Limits:
    leakage_factor: Annotated[
        float, Interval(1.1, 1.7), "", "on the data sheet's leakage, that a command may make up for"
    ] = 1.7
    authority_s: Annotated[
        float, Interval(0.1, 1), "s", "in which a command that is beyond its authority comes back"
    ] = 0.54
    forced_slowing_share: Annotated[
        float, Interval(0.5, 0.95), "", "of the ramp down: that is no faster, so that a law may shape a stop"
    ] = 0.68
    descent_room: Annotated[
        float, Interval(0.02, 0.5), "", "of the limit on deceleration, by which a law may slow less on a descent"
    ] = 0.13
    force_share: Annotated[
        float, Interval(0.05, 1), "", "of the force that accelerates, counted as the engine's load: it damps"
    ] = 0.31
    load_horizon_s: Annotated[
        float, Interval(0.1, 1.5), "s", "over which a changing ratio changes the load's torque"
    ] = 0.5
    engine_lead: Annotated[
        float, Interval(0.1, 3), "", "on the swash plates' lag: how far ahead the engine's speed is judged"
    ] = 1.1
    overspeed_share: Annotated[float, Interval(0.92, 0.99), "", "of the engine's limit, at which braking has faded"] = (
        0.952
    )
    overspeed_s: Annotated[float, Interval(0.15, 1.5), "s", "the time constant with which the engine may near that"] = (
        0.47
    )
    floor_share: Annotated[
        float, Interval(0.02, 0.4), "", "of the way from the MPC's floor to a stall, that this floor is lower"
    ] = 0.095
    floor_s: Annotated[float, Interval(0.12, 1), "s", "the time constant with which the engine may near it"] = 0.34
    recovery_per_s: Annotated[float, Interval(0.1, 1), "1/s", "the most that a lugged engine is asked to gain"] = 0.29
    critical_share: Annotated[
        float, Interval(0.05, 1.5), "", "of the way from a stall to idle, above idle: below this, the cut acts"
    ] = 0.56
    cut_share: Annotated[
        float, Interval(0.01, 0.5), "", "of the way from this floor to a stall, before the cut acts"
    ] = 0.15
    cut_per_s: Annotated[
        float, Interval(5, 150), "1/s", "of the ratio, for each unit of speed that the engine lacks there"
    ] = 31.0
    pressure_s: Annotated[
        float, Interval(0.05, 0.5), "s", "in which the command goes to the one that gives the pressure limit"
    ] = 0.094
    filling_share: Annotated[
        float, Interval(0.05, 2), "", "of the oil that the pressure lacks, pumped within a swash plate's lag"
    ] = 0.36
    relieving_per_s: Annotated[
        float, Interval(0.005, 0.1), "1/s", "the least destroke while the relief valve is open"
    ] = 0.035
    pressure_room: Annotated[float, Interval(0.01, 0.15), "", "above the MPC's limit while the wheels turn"] = 0.033
    acceleration_share: Annotated[
        float, Interval(0.95, 1.25), "", "of the vehicle's limits, for the command: leakage takes some of it"
    ] = 1.15
    at_once_s: Annotated[
        float, Interval(0.02, 0.14), "s", "of that rate, that may come at once, to build up the pressure"
    ] = 0.063
