"""The family `operator`: as `driving`, but through the drive function, and with any tuning that the C accepts."""

from collections.abc import Callable
from dataclasses import replace

from swashplate.judge.signals.stops import TAKE_BACK_SLOPE_PCT
from swashplate.plant.families import Families
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import FOOT_SHAKE, PARKING_BRAKE, SERVICE_BRAKE, from_controls
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.vehicle.ordinary import GRADEABILITY_KMH
from swashplate.plant.vehicle.script import DIRECTION, INCH, PEDAL, DriverScript
from swashplate.plant.vehicle.vehicle import Vehicle

from .draws import Draws
from .drive import Drive
from .faults import OPERATOR_FAULTS, injected, possible_on

FOOT_SHAKE_PCT = 6.0  # of pedal, for each m/s²
_AWAY_S, _UNDER_WAY_S, _PARKED_S = 1.0, 13.0, 6.0
_LEFT_ALONE_S = 12.0  # after a fault, the run goes on for this much longer
_GENTLEST_RAMPS = 2.5  # times as long as the vehicle's limits allow: the least tuning, and a law's own share
_AUTOMOTIVE_CHANCE, _ECO_CHANCE, _SHAKEN_CHANCE, _SLOPE_CHANCE = 0.5, 0.3, 0.3, 0.3
_HILL_SHARE = 0.7  # of the steepest that it can climb


class OperatorDrive(Drive):
    """Key-on, away, one manoeuvre, and a stop. Each manoeuvre returns the time at which it is over."""

    _script: DriverScript

    def __init__(self, vehicle: Vehicle, families: Families, draws: Draws) -> None:
        super().__init__(vehicle, families, draws)
        automotive, self._tuning_seed = draws.chance(_AUTOMOTIVE_CHANCE), draws.seed()
        if automotive:  # The lever is unused, and the loads are sized for an engine that idles.
            self._first[ENGINE_DEMAND] = self._ranges[ENGINE_DEMAND][0]
        self._start_on_a_slope(_SLOPE_CHANCE)
        self._script = DriverScript(vehicle.sheet, self._ranges, self._first, automotive)
        if draws.chance(_ECO_CHANCE):
            self._switches[switches.ECO] = switches.always_on()
        if draws.chance(_SHAKEN_CHANCE):
            self._switches[FOOT_SHAKE] = switches.always_on(FOOT_SHAKE_PCT)

    def operated(self, number: int) -> Scenario:
        """Runs take the manoeuvres in turn. In every other round each has a fault, and they take those in turn too."""
        turn, place = divmod(number, len(MANOEUVRES))
        self._drive(self._draw_direction(), _AWAY_S)
        self._draws.begin_section()
        released_s = MANOEUVRES[place](self, _UNDER_WAY_S)
        self._script.move(PEDAL, 0, released_s, 0.2)
        end_s = released_s + self._stopping_s() + _PARKED_S
        if turn % 2:
            self._draws.begin_section()
            self._fail(turn // 2 * len(MANOEUVRES) + place, released_s, end_s)
            end_s += _LEFT_ALONE_S
        times, columns = self._script.table(round(end_s))
        return replace(
            from_controls("operator", self._plant, times, columns),
            parameters=self._life.parameters,
            switches=self._switches,
            noise_seed=self._noise_seed,
            tuning_seed=self._tuning_seed,
        )

    def _fail(self, number: int, released_s: float, end_s: float) -> None:
        """At any time, or as the pedal is released. Half of the drivers then get off to look."""
        draws = self._draws
        onset_s = draws.uniform(
            *draws.choice(((0.5, end_s), (_UNDER_WAY_S - 2, released_s), (released_s - 1, released_s + 1)))
        )
        if draws.chance(0.5):
            self._script.move("seat", 0, released_s + draws.uniform(0.5, 6))
        faults = possible_on(self._sheet, OPERATOR_FAULTS)
        self._switches |= injected(faults[number % len(faults)], onset_s, self._sheet, self._period_s, draws)

    def _drive(self, direction: float, start_s: float) -> None:
        pedal_pct = 10 + 90 * self._share()
        self._script.drive(direction, pedal_pct, start_s, self._draws.uniform(0.1, 1))
        self._kmh = direction * self._script.most_kmh

    def _stopping_s(self) -> float:
        return _GENTLEST_RAMPS * (self._slowing_s() + 1)

    def _shuttle(self, start_s: float) -> float:
        self._script.move(DIRECTION, 0, start_s)
        self._drive(-self._direction, start_s + self._draws.uniform(0.05, 0.5))
        return start_s + self._stopping_s() + 8

    def _brake_hard(self, start_s: float) -> float:
        """Half of the time with the drive pedal still down."""
        self._move(SERVICE_BRAKE, 30 + 70 * self._share(), start_s, self._draws.uniform(0.1, 0.5))
        if self._draws.chance(0.5):
            self._script.move(PEDAL, 0, start_s, 0.1)
        release_s = start_s + self._draws.uniform(0.6, 5)
        self._release_brake(release_s, 0.3)
        return float(release_s + 6)

    def _inch(self, start_s: float) -> float:
        self._script.move(INCH, 20 + 80 * self._share(), start_s, self._draws.uniform(0.1, 1.5))
        self._work(start_s + 5)
        self._script.move("working_hydraulics_pct", self._first["working_hydraulics_pct"], start_s + 8, 0.5)
        self._script.move(INCH, 0, start_s + 9, self._draws.uniform(0.1, 1.5))
        return start_s + 15

    def _start_on_a_hill(self, start_s: float) -> float:
        """It stops on it by the pedal or by the brake, is parked, and goes on up."""
        steepest_pct = min(TAKE_BACK_SLOPE_PCT, _HILL_SHARE * self._now.steepest_climb_pct(GRADEABILITY_KMH))
        self._move("slope_pct", self._direction * steepest_pct * (0.3 + 0.7 * self._share()), start_s - 7, 5)
        self._script.move(PEDAL, 0, start_s, 0.2)
        away_s = start_s + self._stopping_s() + 4
        if self._draws.chance(0.4):
            self._move(SERVICE_BRAKE, 70, start_s + 0.5, 1)
            self._release_brake(away_s - 0.5, 0.3)
        self._drive(self._direction, away_s)
        return away_s + 8

    def _cruise(self, start_s: float) -> float:
        """Over a load or through a speed limit, until the brake ends it. The switch stays on for a while."""
        self._script.move("cruise", 1, start_s)
        self._script.move(PEDAL, 0, start_s + 0.5, 0.3)
        if self._draws.chance(0.5):
            self._gentle_load(start_s + 2)
            self._release(start_s + 12)
        else:
            self._script.move("creep", 1, start_s + 1)
            self._script.move("creep", 0, start_s + 8)
        self._move(SERVICE_BRAKE, 15, start_s + 13, 0.3)
        self._release_brake(start_s + 14, 0.3)
        self._script.move("cruise", 0, start_s + 22)
        return start_s + 22

    def _flick_switches(self, start_s: float) -> float:
        self._script.move("creep", 1, start_s)
        self._script.move("creep", 0, start_s + 10)
        return start_s + 16

    def _change_mode(self, start_s: float) -> float:
        """On the move, and back again, wherever the engine's lever has been left."""
        if self._script["automotive"]:
            self._move(ENGINE_DEMAND, self._draw(ENGINE_DEMAND), start_s - 2, 1)
        for moment_s in (start_s, start_s + self._draws.uniform(1, 10)):
            self._script.move("automotive", 1 - self._script["automotive"], moment_s)
        return start_s + 18

    def _work_the_lever(self, start_s: float) -> float:
        """In work mode, under load, either way and back."""
        self._script.move("automotive", 0, 0)
        self._throw_lever_under_load(start_s - 3)
        self._throw_lever(start_s + 10)
        return start_s + 17

    def _dig(self, start_s: float) -> float:
        """Into a pile, with any pedal, and out again."""
        self._script.move(PEDAL, min(self._script[PEDAL], self._draws.uniform(10, 40)), start_s - 8, 0.5)
        self._kmh = self._direction * self._script.most_kmh
        self._meet_a_pile(start_s, lasting_s=22)
        self._drive(self._direction, start_s + self._draws.uniform(3, 5))
        self._script.move(PEDAL, 0, start_s + 14, 0.3)
        self._drive(-self._direction, start_s + 15)
        return start_s + 22

    def _go_downhill(self, start_s: float) -> float:
        self._descend(start_s - 2)
        return start_s + 10

    def _get_off(self, start_s: float) -> float:
        """Back in the seat, the driver must first go through neutral."""
        if self._draws.chance(0.5):
            self._script.move(PARKING_BRAKE, 1, start_s + 3)
        self._script.move("seat", 0, start_s)
        back_s = start_s + 1 + self._stopping_s()
        self._script.move("seat", 1, back_s)
        self._script.move(PARKING_BRAKE, 0, max(back_s, start_s + 3.5))
        self._script.move(PEDAL, 0, back_s + 2, 0.2)
        self._script.move(DIRECTION, 0, back_s + 2)
        self._drive(self._direction, back_s + 3)
        return back_s + 8


MANOEUVRES: tuple[Callable[[OperatorDrive, float], float], ...] = (
    OperatorDrive._shuttle,
    OperatorDrive._brake_hard,
    OperatorDrive._inch,
    OperatorDrive._start_on_a_hill,
    OperatorDrive._cruise,
    OperatorDrive._flick_switches,
    OperatorDrive._get_off,
    OperatorDrive._change_mode,
    OperatorDrive._work_the_lever,
    OperatorDrive._dig,
    OperatorDrive._go_downhill,
)
