"""What a campaign runs, and what a controller must achieve in it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, create_model

from swashplate.common.settings import NonNegative, Positive, Settings
from swashplate.controller.designs import ControllerName
from swashplate.judge.families.driving import EVENTS
from swashplate.judge.families.faults import FAULTS
from swashplate.judge.families.naming import SEARCHED_FAMILIES
from swashplate.judge.families.operator import MANOEUVRES
from swashplate.judge.margins import LARGEST_GAIN_DB
from swashplate.judge.requirements import LIMIT_UNITS, REQUIREMENTS
from swashplate.judge.scorecard.figures import ScorecardRequirements
from swashplate.plant.machine import Kind

MOST_RUNS = 10_000_000
# The benchmark's, then each event of `driving` four times, each fault once, a worn and a healthy machine, and each
# manoeuvre with and without a fault.
_SHORT_RUNS = {
    "unseen": 20,
    "worn": 1,
    "stress": 10,
    "driving": 2 * len(EVENTS),
    "faults": len(FAULTS),
    "leaks": 2,
    "operator": 2 * len(MANOEUVRES),
}
_SEARCHED_SHARE = 0.6  # of the campaign's runs, on top of them
# The defaults of the project file that follow from the kind of machine.
DEFAULTS: Mapping[Kind, dict[str, dict[str, Any]]] = {
    "rig": {},
    "vehicle": {
        "campaign": {
            "unseen_runs": 40,
            "worn_runs": 10,
            "stress_runs": 15,
            "driving_runs": 1200,
            "fault_runs": 2300,
            "leak_runs": 16,
            "operator_runs": 1419,
            "uncertain_points": 48,
        },
        "requirements": {"gain_margin_db": 3.0},
    },
}
_Runs = Annotated[int, Field(ge=1, le=MOST_RUNS)]
_OptionalRuns = Annotated[int, Field(ge=0, le=MOST_RUNS)]


class CampaignSettings(Settings):
    controller: ControllerName = "ann"
    """The controller that is released, and whose verdict is the exit status."""
    seed: Annotated[int, Field(ge=0)] = 0
    """Seeds the random runs. Designs draw their runs from other streams, whatever the seeds."""
    unseen_runs: _Runs = 120
    """Runs of `unseen`."""
    worn_runs: _Runs = 20
    """Runs of `worn`."""
    stress_runs: _Runs = 60
    """Runs of `stress`."""
    driving_runs: _OptionalRuns = 0
    """Runs of `driving`, on a vehicle only."""
    fault_runs: _OptionalRuns = 0
    """Runs of `faults`, on a vehicle only."""
    leak_runs: _OptionalRuns = 0
    """Runs of `leaks`, on a vehicle only."""
    operator_runs: _OptionalRuns = 0
    """Runs of `operator`, on a vehicle only."""
    search_runs: _OptionalRuns | None = None
    """Runs of the search. By default, 60 % as many as all of the above."""
    uncertain_points: Annotated[int, Field(ge=0, le=10_000)] = 0
    """The number of random machines on which the stability margins are measured too."""

    def runs(self, total: int | None = None) -> dict[str, int]:
        """For each family; `total` scales them in proportion, and leaves each at least one."""
        planned = {
            "unseen": self.unseen_runs,
            "worn": self.worn_runs,
            "stress": self.stress_runs,
            "driving": self.driving_runs,
            "faults": self.fault_runs,
            "leaks": self.leak_runs,
            "operator": self.operator_runs,
        }
        whole = sum(planned.values())
        total = total or whole
        shares = {family: max(count * total // whole, 1) for family, count in planned.items() if count}
        largest = max(shares, key=planned.__getitem__)
        return shares | {largest: max(shares[largest] + total - sum(shares.values()), 1)}

    def searched(self, runs: Mapping[str, int]) -> int:
        """The search's runs, in proportion to those of a campaign that has these."""
        if runs.keys().isdisjoint(SEARCHED_FAMILIES):
            return 0
        share = _SEARCHED_SHARE if self.search_runs is None else self.search_runs / sum(self.runs().values())
        return round(share * sum(runs.values()))

    def short_runs(self) -> dict[str, int]:
        """For the campaign of `run`."""
        return {family: _SHORT_RUNS[family] for family in self.runs()}


if TYPE_CHECKING:
    DrivingLimits = Settings
else:
    _KINDS = {
        key: NonNegative if key not in REQUIREMENTS or REQUIREMENTS[key].may_be_zero else Positive
        for key in LIMIT_UNITS
    }
    DrivingLimits = create_model(
        "DrivingLimits",
        __base__=ScorecardRequirements,
        __module__=__name__,
        **{key: (kind | None, None) for key, kind in _KINDS.items()},
    )


class Requirements(DrivingLimits):
    """A vehicle's limit that is left out has its default. Any other figure is then shown, and not judged."""

    most_failing_pct: Annotated[float, Field(ge=0, le=100)] = 1.0
    """The share of the random runs that may breach a limit, with 95 % confidence. 0 allows none."""
    unseen_mean_mse: Positive | None = None
    """The most that the mean MSE of the `unseen` runs may be."""
    unseen_mse_over_pi: Positive | None = None
    """The same, as a multiple of that of `pi`, which then always runs."""
    unseen_overshoot_pct: NonNegative | None = None
    """The most overshoot in any `unseen` run."""
    unseen_efficiency_pct: Annotated[float, Field(ge=0, le=100)] | None = None
    """The least mean efficiency of the `unseen` runs."""
    worn_offset_pct: Positive | None = None
    """The most offset in any `worn` run."""
    worn_ripple_pct: Positive | None = None
    """The most ripple, peak to peak, in any `worn` run. A limit cycle shows here."""
    stress_mse: Positive | None = None
    """The most MSE in any `stress` run."""
    delay_margin_s: NonNegative | None = None
    """The least delay margin. On the paper's plant `ann` is trained for it, so a change retrains it."""
    gain_margin_db: Annotated[float, Field(ge=0, le=LARGEST_GAIN_DB)] | None = None
    """The least gain margin."""
