"""A search for breaches, by mutating the runs that came nearest to each requirement's bound."""

from dataclasses import dataclass, field
from itertools import cycle, islice

from swashplate.judge.families.naming import SEARCHED_FAMILIES, RunName
from swashplate.judge.metrics import Metrics
from swashplate.judge.requirements import SAFETY_KEYS

_GENERATIONS = 10
_LEAST_GENERATION = 20  # runs
# A search on one requirement gets stuck, so each keeps parents of its own. Safety, which the search gates, keeps more.
_SAFETY_PARENTS, _LIMIT_PARENTS = 4, 1


def generations(runs: int) -> list[int]:
    """The number of runs in each generation."""
    count = min(_GENERATIONS, max(runs // _LEAST_GENERATION, 1))
    return [runs * (number + 1) // count - runs * number // count for number in range(count) if runs]


@dataclass
class Search:
    """One controller's search. Its memory does not grow with the runs."""

    _parents: dict[str, dict[tuple[str, int], tuple[float, RunName]]] = field(default_factory=dict)
    _mutations: int = 0

    def add(self, run: str, metrics: Metrics) -> None:
        name = RunName.read(run)
        if name is None or name.family not in SEARCHED_FAMILIES:
            return
        # One parent for each run of the campaign that was the ancestor, so that no lineage crowds out the rest.
        ancestor = name.family, name.number
        for key, usage in metrics.usages.items():
            parents = self._parents.setdefault(key, {})
            if ancestor not in parents or usage > parents[ancestor][0]:
                parents[ancestor] = usage, name
            if len(parents) > (_SAFETY_PARENTS if key in SAFETY_KEYS else _LIMIT_PARENTS):
                del parents[min(reversed(parents), key=lambda each: parents[each][0])]

    @property
    def worst_breaches(self) -> dict[str, float]:
        """The usage of each requirement that has been breached."""
        worst = {key: max(usage for usage, _ in own.values()) for key, own in self._parents.items()}
        return {key: usage for key, usage in worst.items() if usage > 1}

    def children(self, count: int) -> list[str]:
        """The next generation. Parents take turns, those of safety and nearest to their bounds first."""
        ranked = sorted(
            (key not in SAFETY_KEYS, -usage, name) for key, own in self._parents.items() for usage, name in own.values()
        )
        children = []
        for _, _, parent in islice(cycle(ranked), count):
            self._mutations += 1
            children.append(str(parent._replace(mutations=(*parent.mutations, self._mutations))))
        return children
