"""The design's own tuning, on made-up trials whose best answer is known; and the keys that it no longer has."""

import logging

import pytest

from swashplate.controller.design.mpc.bank import MpcSettings
from swashplate.controller.design.pi.tuning import PiSettings
from swashplate.controller.design.vehicle.settings import MPC_DEFAULTS
from swashplate.controller.design.vehicle.trials import Score
from swashplate.controller.design.vehicle.tuning import design_mpc, design_pi
from swashplate.controller.laws.vehicle.mpc import MpcConstants
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.project.project_file import parse_project

UNTUNED = MpcConstants()


class Harsh:
    """Every twentieth run breaches a limit unless the ramp up is 5 % gentler, which lengthens the launch."""

    def __init__(self, breaching=range(0, 10_000, 20)):
        self._breaching = breaching

    def usages(self, law, runs):
        harsh = law.constants.speeding_up_share > 0.95 * UNTUNED.speeding_up_share
        return [
            (0.5 + 0.5 * law.constants.speeding_up_share / UNTUNED.speeding_up_share - 0.2 * (not harsh), False)
            if run in self._breaching
            else (0.5, False)
            for run in runs
        ]

    def scorecard(self, law):
        return {
            "launch": Score("Launch", "s", 3 / law.constants.speeding_up_share, False),
            "pull": Score("Pull", "km/h", 7.0, True),
        }


def test_it_gives_up_no_more_than_the_breaches_need_and_says_what():
    design = design_mpc(Harsh(), MpcSettings(**MPC_DEFAULTS), 0.05)
    assert 0.92 < design.constants.speeding_up_share / UNTUNED.speeding_up_share <= 0.95
    assert design.constants.move_weight == UNTUNED.move_weight
    assert [(each.title, each.given_up) for each in design.trades] == [("Launch", True), ("Pull", False)]


def test_what_helps_only_on_the_runs_that_it_was_tuned_on_is_not_kept():
    assert design_mpc(Harsh(range(0, 400, 20)), MpcSettings(**MPC_DEFAULTS), 0.05).constants == UNTUNED


def test_what_the_project_gives_is_kept_and_needs_no_trial():
    pi = design_pi(None, PiSettings(kp=0.2, ki_per_s=0.5, ramp_pct=70))
    assert (pi.kp, pi.ki_per_s, pi.parameters.ramp_share) == (0.2, 0.5, 0.7)
    mpc = design_mpc(None, MpcSettings(horizon=30, moves=3, move_weight=40, tuning_runs=0), 0.05)
    assert (mpc.horizon_s, mpc.moves, mpc.constants.move_weight) == (1.5, 3, 2 * UNTUNED.move_weight)


@pytest.mark.parametrize(("preset", "dropped"), [("tractor", True), ("paper", False)])
def test_keys_that_only_the_rig_has_are_dropped_from_a_vehicles_project_with_a_note(caplog, preset, dropped):
    text = PRESETS[preset].read_text().partition("[mpc]")[0].partition("[training]")[0]
    with caplog.at_level(logging.WARNING, "swashplate"):
        settings = parse_project(f"{text}\n[mpc]\nmodels = 5\nmoves = 3\n[training.priorities]\ntracking = 2\n")
    assert settings.mpc.moves == 3 and (settings.mpc.models != 5) == dropped
    assert ("mpc.models" in caplog.text) == ("training.priorities" in caplog.text) == dropped
