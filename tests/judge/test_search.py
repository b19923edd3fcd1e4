"""The search, and the names by which its runs are drawn again."""

import pytest

from swashplate import SwashplateError
from swashplate.judge.campaign.search import Search, generations
from swashplate.judge.families.naming import RunName, draw
from swashplate.judge.metrics import Metrics
from swashplate.judge.requirement import Outcome
from swashplate.plant.scenarios.streams import Purpose


def test_it_climbs_to_a_corner_that_as_many_random_runs_do_not_reach(tractor):
    """The figure is highest where all of the machine's parameters are at the tops of their ranges."""
    ranges = tractor.settings.conditions.machine_ranges

    def figure(run):
        drawn = tractor.scenario(run).parameters
        return 2 - sum((high - drawn[name]) / (high - low) for name, (low, high) in ranges.items()) / len(ranges)

    def add(runs):
        for run in runs:
            search.add(run, Metrics(requirements={"too_fast": Outcome("pass", figure(run), 2, 1)}))
        return max(map(figure, runs))

    search, at_random = Search(), [f"faults:{number}" for number in range(450)]
    add(at_random[:50])
    searched = max(add(search.children(count)) for count in generations(400))
    assert 2 - searched < 0.7 * (2 - max(map(figure, at_random)))


@pytest.mark.parametrize("runs", [0, 1, 19, 60, 3000, 3007])
def test_its_generations_add_up(runs):
    assert sum(generations(runs)) == runs and all(generations(runs))


@pytest.mark.parametrize("family", ["driving", "faults", "operator"])
def test_a_mutated_run_is_near_its_parent_and_is_drawn_again_by_its_name(tractor, family):
    parent, child, again = (tractor.scenario(f"{family}:5{tail}") for tail in ("", "+1+7", "+1+7"))
    same = [parent.parameters[name] == value for name, value in child.parameters.items()]
    assert child.name == f"{family}:5+1+7" and 0.4 * len(same) < sum(same) < len(same)
    assert (child.fingerprint(), child.parameters) == (again.fingerprint(), again.parameters)


def test_only_those_families_are_mutated(tractor):
    with pytest.raises(SwashplateError, match="only the runs of driving, faults, operator"):
        tractor.scenario("unseen:1+2")


@pytest.mark.parametrize("purpose", [each for each in Purpose if each != Purpose.SCORING])
def test_no_design_draws_the_verdicts_runs(tractor, purpose):
    name = RunName("driving", 0)
    assert draw(tractor.families, name, 0, purpose).parameters != tractor.scenario(str(name)).parameters
