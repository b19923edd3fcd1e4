"""What `driving`, `faults` and `operator` share: an ordinary machine, and the loads that a run puts on it."""

from swashplate.plant.families import Families
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import SERVICE_BRAKE
from swashplate.plant.simulate.piecewise import Piecewise
from swashplate.plant.vehicle.capability import Capability
from swashplate.plant.vehicle.data_sheet import GRAVITY
from swashplate.plant.vehicle.life import CRAWL_KMH, draw_life, drawn_from, held_to
from swashplate.plant.vehicle.ordinary import UNDULATION_HZ, UNDULATION_PCT
from swashplate.plant.vehicle.script import Script
from swashplate.plant.vehicle.vehicle import Vehicle

from .draws import Draws

_HILL_SHARE = 0.8  # of the steepest that it can climb, or descend at its speed
_WORKING_SHARE = 0.8  # of the torque that the unboosted engine has left in neutral
_REVERSE_CHANCE = 0.4
_PILE_DEPTH_M = (0.3, 2.0)  # at which a pile takes all of the pull
_LEVER_S = (0.2, 1.0)  # in which a lever is thrown


class Drive:
    """One random run. What it draws stays within the conditions, and within what its machine can do."""

    _script: Script

    def __init__(self, vehicle: Vehicle, families: Families, draws: Draws) -> None:
        self._draws, self._plant, self._ranges = draws, families.plant, families.conditions.life_ranges
        self._period_s = families.sample_time_s
        self._life = draw_life(families.plant, families.conditions, draws)
        self._first = self._life.loads
        self._sheet = vehicle.sheet_with(self._life.parameters)
        self._switches: dict[str, Piecewise] = {}
        self._kmh = 0.0
        self._noise_seed = draws.seed()
        draws.begin_section()

    def _start_on_a_slope(self, chance: float) -> None:
        """With this chance, start on a slope that the vehicle could climb. Call it before the script is begun."""
        on_a_slope, share = self._draws.chance(chance), drawn_from((-1, 1), self._draws)
        if on_a_slope:
            steepest_pct = Capability(self._sheet, self._first, self._life.parameters).steepest_climb_pct(CRAWL_KMH.low)
            self._first["slope_pct"] = held_to(share * _HILL_SHARE * steepest_pct, self._ranges["slope_pct"])

    @property
    def _now(self) -> Capability:
        """The vehicle's capability under the script's latest loads, with the slope taken in the direction of travel."""
        loads = {name: self._script[name] for name in self._plant.loads}
        loads["slope_pct"] *= self._direction
        return Capability(self._sheet, loads, self._life.parameters)

    @property
    def _direction(self) -> float:
        return 1.0 if self._kmh >= 0 else -1.0

    def _draw_direction(self) -> int:
        return -1 if self._draws.chance(_REVERSE_CHANCE) else 1

    def _share(self) -> float:
        return drawn_from((0, 1), self._draws)

    def _draw(self, name: str) -> float:
        return drawn_from(self._ranges[name], self._draws)

    def _move(self, name: str, value: float, start_s: float, duration_s: float) -> None:
        self._script.move(name, held_to(value, self._ranges[name]), start_s, duration_s)

    def _slowing_s(self) -> float:
        now = self._now
        slowing = held_to(
            now.spare_braking_n(abs(self._kmh)) / now.mass_kg, (0.3, self._sheet.vehicle.max_deceleration_m_s2)
        )
        return round(abs(self._kmh) / 3.6 / slowing)

    def _release(self, by_s: float) -> None:
        """Ramp the last event's loads back to their first values, by `by_s`."""
        for name in ("slope_pct", "drawbar_kn", "working_hydraulics_pct"):
            if self._script[name] != self._first[name]:
                self._script.move(name, self._first[name], by_s - 1.5, 1.5)

    def _throw_lever(self, start_s: float) -> None:
        """Move the engine's lever to its other end."""
        low, high = self._ranges[ENGINE_DEMAND]
        other_end = low if self._script[ENGINE_DEMAND] > (low + high) / 2 else high
        self._move(ENGINE_DEMAND, other_end, start_s, self._draws.uniform(*_LEVER_S))

    def _throw_lever_under_load(self, start_s: float) -> None:
        self._draws.choice((self._climb, self._gentle_load))(start_s - 2)
        self._throw_lever(start_s + self._draws.uniform(3, 5))

    def _climb(self, start_s: float) -> None:
        slope = _HILL_SHARE * self._now.steepest_climb_pct(CRAWL_KMH.low) * self._draws.uniform(0.3, 1)
        self._move("slope_pct", self._direction * slope, start_s, self._draws.uniform(2, 4))

    def _descend(self, start_s: float) -> None:
        """No steeper than it could climb back."""
        now = self._now
        steepest = min(now.steepest_descent_pct(abs(self._kmh)), now.steepest_climb_pct(CRAWL_KMH.low))
        slope = _HILL_SHARE * steepest * self._draws.uniform(0.3, 1)
        self._move("slope_pct", -self._direction * slope, start_s, self._draws.uniform(2, 4))

    def _pull(self, start_s: float) -> None:
        pull_kn = 1.2 * float(self._now.pull_n(CRAWL_KMH.low)) / 1000 * self._draws.uniform(0.2, 1)
        self._move("drawbar_kn", pull_kn, start_s, self._draws.uniform(1, 3))

    def _meet_a_pile(self, start_s: float, lasting_s: float) -> None:
        """A driver takes one at no more than walking pace, so it is softer for a run that is faster."""
        depth_m = max(self._draws.uniform(*_PILE_DEPTH_M), abs(self._kmh) / 3.6)
        pull_n = min(float(self._now.pull_n(CRAWL_KMH.low)), 1000 * self._ranges["drawbar_kn"][1])
        self._switches[switches.PILE] = switches.on_from(
            round(start_s, 2), lasting_s, self._direction * pull_n / depth_m
        )

    def _gentle_load(self, start_s: float) -> None:
        """A pull or a hill that it can take at its speed."""
        now = self._now.under(slope_pct=0.0)
        force_n = 0.5 * max(float(now.spare_pull_n(abs(self._kmh))), 0) * self._draws.random()
        climb_pct = 100 * force_n / (now.mass_kg * GRAVITY)
        descent_pct = min(climb_pct, 0.5 * now.steepest_descent_pct(abs(self._kmh)))
        loads = [
            ("drawbar_kn", force_n / 1000),
            ("slope_pct", self._direction * climb_pct),
            ("slope_pct", -self._direction * descent_pct),
        ]
        self._move(*self._draws.choice(loads), start_s, 2)

    def _work(self, start_s: float) -> None:
        engine, rpm, now = self._sheet.engine, self._script[ENGINE_DEMAND], self._now
        spare_nm = engine.unboosted_pct / 100 * now.full_load_nm(rpm) - now.drag_nm(rpm)
        most_pct = 100 * _WORKING_SHARE * float(spare_nm) / engine.peak_torque_nm
        self._move("working_hydraulics_pct", min(self._draw("working_hydraulics_pct"), most_pct), start_s, 0.1)

    def _undulate(self, start_s: float) -> None:
        (low, high), slope = self._ranges["slope_pct"], self._script["slope_pct"]
        amplitude = min(UNDULATION_PCT * self._draws.uniform(0.5, 1), high - slope, slope - low)
        self._script.wave("slope_pct", amplitude, self._draws.uniform(*UNDULATION_HZ), start_s, 6)

    def _release_brake(self, start_s: float, duration_s: float) -> None:
        self._script.move(SERVICE_BRAKE, self._first[SERVICE_BRAKE], start_s, duration_s)
