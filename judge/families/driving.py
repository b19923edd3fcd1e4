"""The families `driving` and `faults`: a controller that runs alone, given a ratio or a ground speed."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from swashplate.common.signal import Interval
from swashplate.plant.families import Families
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import PARKING_BRAKE, SERVICE_BRAKE
from swashplate.plant.scenarios.scenario import Scenario, from_breakpoints, from_speeds
from swashplate.plant.vehicle.life import CRAWL_KMH, held_to
from swashplate.plant.vehicle.script import Script
from swashplate.plant.vehicle.vehicle import Vehicle

from .draws import Draws
from .drive import Drive
from .faults import FAULTS, GLITCH, injected, possible_on

_DEMAND = "demand"
_PARKED_S, _LEG_S, _LEGS, _LAST_STOP_S = 1.0, 18.0, 2, 16.0
_FAULTY_DRIVE_S = 28.0  # long enough for integral action to wind up, and for an oscillation to show
_NEUTRAL_S, _SLOW_STOP_FACTOR = 8.0, 4  # a run goes on for this long after a stop this many times the shortest
_SEIZED_STOP_S = 17.0  # and for at least this long in all, so that a vehicle with a seized valve is seen to stand
_EARLY_S = Interval(2, 10)
_IN_THE_STOP_S = Interval(_FAULTY_DRIVE_S - 0.7, _FAULTY_DRIVE_S + 0.7)
_SLOPE_CHANCE = 0.2  # that a run starts on a slope
_LOAD_CHANCE = 0.4  # that a fault finds it pulling, or on a hill
_LEVER_CHANCE, _CRAWL_CHANCE = 0.4, 0.25  # that a leg has another engine speed, and that it is a crawl
_STEP_CHANCE = 0.7  # that the demand jumps, and is not ramped by a foot
_BRAKE_CHANCE = 0.2  # that the last stop has the service brake, and if not, the parking brake


class Situation(NamedTuple):
    """What the vehicle is doing when a fault begins."""

    share: Interval | None  # of its top speed; None for a crawl
    onset_s: Interval
    flat_out: bool = False  # with the engine's lever at its end
    reverses: bool = False


SITUATIONS = (
    Situation(Interval(0.3, 0.8), _EARLY_S),
    Situation(Interval(0.85, 1), _IN_THE_STOP_S, flat_out=True),
    Situation(None, _EARLY_S),
    Situation(Interval(0.5, 1), _EARLY_S, flat_out=True),
    Situation(Interval(0.2, 0.8), Interval(0.2, _PARKED_S), reverses=True),
    Situation(Interval(0.1, 1), Interval(0.5, _FAULTY_DRIVE_S + 4), reverses=True),
)


class DirectDrive(Drive):
    def __init__(self, vehicle: Vehicle, families: Families, draws: Draws) -> None:
        super().__init__(vehicle, families, draws)
        self._start_on_a_slope(_SLOPE_CHANCE)
        self._script = Script(self._first | {_DEMAND: 0.0})
        if self._life.eco:
            self._switches[switches.ECO] = switches.always_on()

    def driving(self, number: int) -> Scenario:
        """Legs with a new speed and an event each, and then a stop. Runs take the events in turn."""
        for leg in range(_LEGS):
            start_s = _PARKED_S + leg * _LEG_S
            self._draws.begin_section()
            self._release(start_s)
            self._set_speed(start_s)
            EVENTS[(_LEGS * number + leg) % len(EVENTS)](self, start_s + self._draws.uniform(3, 7))
        stop_s = _PARKED_S + _LEGS * _LEG_S
        self._draws.begin_section()
        self._stop(stop_s)
        return self._scenario(stop_s + _LAST_STOP_S + self._slowing_s())

    def faulty(self, number: int) -> Scenario:
        """A drive and a stop. Runs take the faults in turn, and each round finds a fault in another situation."""
        faults = possible_on(self._sheet, FAULTS)
        turn, place = divmod(number, len(faults))
        fault, situation, draws = faults[place], SITUATIONS[(turn + place) % len(SITUATIONS)], self._draws
        if situation.flat_out:
            self._move(ENGINE_DEMAND, self._ranges[ENGINE_DEMAND][1], 0, _PARKED_S)
        top_kmh = float(self._now.geared_speed_kmh)
        kmh = top_kmh * draws.uniform(*situation.share) if situation.share else draws.uniform(*CRAWL_KMH)
        self._ask_for(kmh * self._draw_direction(), _PARKED_S)
        if situation.reverses:
            self._ask_for(-self._kmh, _FAULTY_DRIVE_S / 2)
        elif draws.chance(_LOAD_CHANCE):
            self._gentle_load(draws.uniform(3, 5))
        self._script.move(_DEMAND, 0.0, _FAULTY_DRIVE_S)
        draws.begin_section()
        # One bad sample does its harm in a stop.
        moments_s = _IN_THE_STOP_S if fault.kind == GLITCH and not situation.reverses else situation.onset_s
        self._switches |= injected(fault, draws.uniform(*moments_s), self._sheet, self._period_s, draws)
        stopping_s = _SLOW_STOP_FACTOR * self._slowing_s() + _NEUTRAL_S
        return self._scenario(_FAULTY_DRIVE_S + max(stopping_s, 0 if fault.sensor else _SEIZED_STOP_S))

    def _set_speed(self, start_s: float) -> None:
        draws = self._draws
        if draws.chance(_LEVER_CHANCE):
            self._move(ENGINE_DEMAND, self._draw(ENGINE_DEMAND), start_s, draws.uniform(0.3, 1.5))
        top_kmh = float(self._now.geared_speed_kmh)
        kmh = draws.uniform(*CRAWL_KMH) if draws.chance(_CRAWL_CHANCE) else top_kmh * (0.2 + 0.8 * self._share())
        self._ask_for(self._draw_direction() * kmh, start_s)

    def _ask_for(self, kmh: float, start_s: float) -> None:
        kmh_per_ratio = self._script[ENGINE_DEMAND] / self._sheet.vehicle.rpm_per_kmh
        ratio = held_to(kmh / kmh_per_ratio, self._ranges["ratio"])
        self._kmh = ratio * kmh_per_ratio
        pedal_s = 0.0 if self._draws.chance(_STEP_CHANCE) else self._draws.uniform(0.5, 2.5)
        self._script.move(_DEMAND, self._kmh if self._life.by_speed else ratio, start_s, pedal_s)

    def _throw_lever(self, start_s: float) -> None:
        before_rpm = self._script[ENGINE_DEMAND]
        super()._throw_lever(start_s)
        if not self._life.by_speed:
            self._kmh *= self._script[ENGINE_DEMAND] / before_rpm

    def _stop(self, start_s: float) -> None:
        self._script.move(_DEMAND, 0.0, start_s)
        if self._draws.chance(_BRAKE_CHANCE):
            self._move(SERVICE_BRAKE, self._draw(SERVICE_BRAKE), start_s, 0.3)
            self._release_brake(start_s + 4, 0.5)
        elif self._draws.chance(_BRAKE_CHANCE):
            self._move(PARKING_BRAKE, 1, start_s + self._slowing_s() + 8, 0.3)

    def _brake(self, start_s: float) -> None:
        """Apply the service brake while the demand is held."""
        self._move(SERVICE_BRAKE, self._draw(SERVICE_BRAKE), start_s, 0.3)
        self._release_brake(start_s + self._draws.uniform(1, 4), 0.5)

    def _scenario(self, duration_s: float) -> Scenario:
        times, columns = self._script.table(round(duration_s))
        demands, loads = columns[_DEMAND], self._plant.load_values(columns)
        if self._life.by_speed:
            ratios = demands * self._sheet.vehicle.rpm_per_kmh / columns[ENGINE_DEMAND]
            scenario = from_speeds("drive", times, demands, ratios, loads)
        else:
            scenario = from_breakpoints("drive", times, demands, loads)
        return replace(
            scenario,
            parameters=self._life.parameters,
            switches=self._switches,
            noise_seed=self._noise_seed,
            starts_parked=self._first["slope_pct"] != 0,
        )


# An odd number, so that each comes in either leg.
EVENTS: tuple[Callable[[DirectDrive, float], None], ...] = (
    DirectDrive._climb,
    DirectDrive._throw_lever,
    DirectDrive._pull,
    DirectDrive._descend,
    DirectDrive._work,
    DirectDrive._undulate,
    DirectDrive._brake,
    DirectDrive._throw_lever_under_load,
    DirectDrive._gentle_load,
)
