"""The scorecard's figures, and the requirement that a project may set on each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import create_model

from swashplate.common.settings import Positive, Settings

Scores = dict[str, float | None]  # by the keys of FIGURES


@dataclass(frozen=True)
class Figure:
    key: str
    title: str
    unit: str
    tasks: tuple[str, ...]  # that it is read from
    more_is_better: bool = False

    def meets(self, value: float | None, required: float) -> bool:
        """A task that was never completed has no value, and meets no requirement."""
        return value is not None and (value >= required if self.more_is_better else value <= required)


RELEASES = ("release-slow", "release-half", "release-top", "release-automotive")
PILES = ("pile", "pile-automotive")
_TABLE = (
    Figure("pedal_to_motion_s", "Pedal to motion, from the parking brake", "s", ("launch",)),
    Figure("release_to_braking_s", "Release to braking, at the worst speed", "s", RELEASES),
    Figure("launch_s", "Launch", "s", ("launch",)),
    Figure("idle_launch_s", "Launch near idle", "s", ("idle-launch",)),
    Figure("hill_launch_s", "Launch on a steep hill", "s", ("hill-launch",)),
    Figure("idle_hill_launch_s", "Launch on a steep hill near idle", "s", ("idle-hill-launch",)),
    Figure("reversal_s", "Reversal", "s", ("reversal",)),
    Figure("stop_m", "Stop", "m", ("stop",)),
    Figure("overload_kmh", "Speed under overload", "km/h", ("overload",), more_is_better=True),
    Figure("idle_overload_kmh", "Speed under overload near idle", "km/h", ("idle-overload",), more_is_better=True),
    Figure("descent_kmh", "Speed down a steep hill", "km/h", ("descent",), more_is_better=True),
    Figure("least_push_pct", "Least push in a pile", "% of relief", PILES, more_is_better=True),
    Figure("held_push_pct", "Held push in a pile", "% of relief", PILES, more_is_better=True),
    Figure("quarter_push_pct", "Push at a quarter of the pedal", "% of full", ("pile-quarter", "pile-automotive")),
    Figure("y_cycle_s", "Y-cycle, time", "s", ("y-cycle",)),
    Figure("y_cycle_l", "Y-cycle, fuel", "l", ("y-cycle",)),
    Figure("eco_fuel_l_km", "Fuel in eco mode", "l/km", ("eco",)),
)
FIGURES = {each.key: each for each in _TABLE}

if TYPE_CHECKING:
    ScorecardRequirements = Settings
else:
    _FIELDS: dict[str, Any] = dict.fromkeys(FIGURES, (Positive | None, None))
    ScorecardRequirements = create_model(
        "ScorecardRequirements",
        __base__=Settings,
        __module__=__name__,
        __doc__="The most that each figure may be, or the least where more is better. One left out is not judged.",
        **_FIELDS,
    )


def required(requirements: ScorecardRequirements) -> Mapping[str, float]:
    """Those that are set, by the keys of their figures."""
    return {key: value for key, value in requirements if key in FIGURES and value is not None}
