"""Mistakes that are planted in the generated C fail the verdict, on runs that the C passes without them.

The C is that of 0.2.0. It has no monitor to catch a mistake, so the judge has to.
"""

import ctypes
from dataclasses import replace

import pytest

from swashplate.judge.campaign.batch import judge_batch
from swashplate.judge.campaign.findings import confidence_of
from swashplate.judge.campaign.tallies import FamilyTally
from swashplate.pil.host import HostController

PEDAL = "along_curve(controls->drive_pedal, half_pedal_pct)"
ASKED = "now->reference + (now->gains.kp * error) + pi->integral"
# By name: the file, the right expression, and the wrong one. `tick` counts the samples.
MISTAKES = {
    "top speed for any pedal": ("operator.c", PEDAL, "(controls->drive_pedal > 0.0f) * 1.0f"),
    "a crawl for any pedal": ("operator.c", PEDAL, "(controls->drive_pedal > 0.0f) * 0.02f"),
    "a pedal map that is 25 % high": ("operator.c", PEDAL, f"1.25f * {PEDAL}"),
    "a pedal map that is 20 % low": ("operator.c", PEDAL, f"0.8f * {PEDAL}"),
    "a pedal curve bent the wrong way": ("operator.c", "(half_pedal_pct - 50.0f)", "50.0f - half_pedal_pct"),
    "no limit in reverse": ("operator.c", "tuning->reverse_speed_kmh", "tuning->forward_speed_kmh"),
    "no creep limit": ("operator.c", "tuning->creep_speed_kmh", "usual_kmh"),
    "no limit in cold oil": ("operator.c", "tuning->cold_speed_kmh", "100.0f"),
    "no inching": ("operator.c", "along_curve(controls->inch_pedal, tuning->inch_half_pedal_pct)", "0.0f"),
    "no brake signal": ("operator.c", "(controls->service_brake > 0.0f)", "false"),
    "no seat switch": ("operator.c", "!controls->seat", "false"),
    "an interlock that opens in gear": ("operator.c", "tractor_operator_at_rest(controls)", "controls->seat"),
    "a lever with the wrong sign": ("controls.c", "(float)forward - (float)reverse", "(float)reverse - (float)forward"),
    "a lever that stays in gear": ("controls.c", "((forward | reverse) <= 1u)", "*direction == 0.0f"),
    "a pedal that never comes back": ("controls.c", "live_share(tractor_min(first_pct, second_pct))",
                                      "tractor_max(*pedal, live_share(first_pct))"),
    "a reverse current that is half": ("valves.c", "tuning->reverse_end_ma", "0.65f * tuning->reverse_end_ma"),
    "a lost threshold": ("valves.c", "tuning->forward_threshold_ma", "0.0f"),
    "a current that stays on": ("valves.c", "outputs->reverse_ma = 0.0f;", "outputs->reverse_ma = 480.0f;"),
    "no parking brake": ("drive.c", "(drive->parking.state != TRACTOR_PARKING_RELEASED)", "false"),
    "an engine that stays at idle": ("drive.c", "tractor_operator_data.engine_rpm.max", "1000.0f"),
    "an error with the wrong sign": ("pi.c", "pi->expected - now->ratio;", "now->ratio - pi->expected;"),
    "a gain that is far too high": ("pi.c", ASKED, f"{ASKED} + (8.0f * error)"),
    "a lost feedforward": ("pi.c", ASKED, "(now->gains.kp * error) + pi->integral"),
    "a slow oscillation": ("pi.c", ASKED, f"{ASKED} + (((tick++ / 80u) % 2u) ? 0.05f : -0.05f)"),
    "no ramp up": ("ramp.c", "tractor_min(step_rpm, limits.up)", "tractor_max(step_rpm, goal_rpm - speed_rpm)"),
    "a ramp down that is a fifth": ("ramp.c", "shares.down * parameters->deceleration_rpm",
                                    "0.2f * parameters->deceleration_rpm"),
}  # fmt: skip
RUNS = [*(f"operator:{number}" for number in range(176)), *(f"driving:{number}" for number in range(27))]


@pytest.fixture(scope="module")
def flawed(released):
    """One build holds them all, and a variable chooses among them."""
    library = released.frozen.library
    files = dict(library.files)
    for number, (file, right, wrong) in enumerate(MISTAKES.values(), 1):
        text, end = files[f"tractor_{file}"], ";" * right.endswith(";")
        assert right in text
        choice = f"((mistake == {number}) ? ({wrong.removesuffix(';')}) : ({right.removesuffix(';')})){end}"
        before, _, after = text.rpartition(right)
        files[f"tractor_{file}"] = before + choice + after
    for file in {file for file, _, _ in MISTAKES.values()}:
        files[f"tractor_{file}"] = "extern int mistake; extern unsigned tick;\n" + files[f"tractor_{file}"]
    library = replace(library, files=files | {"mistake.c": "int mistake; unsigned tick;\n"})
    return HostController(library, "pi"), ctypes.c_int.in_dll(ctypes.CDLL(str(library.for_host())), "mistake")


@pytest.fixture(scope="module")
def passed(released, flawed):
    project, (controller, mistake) = released.project, flawed
    mistake.value = 0
    judged = judge_batch(project.loop, {"pi": controller.fork}, [project.scenario(run) for run in RUNS], exact_for=())
    scenarios = [scenario for _, scenario, metrics in judged if not metrics.mishaps]
    assert len(scenarios) > 0.7 * len(RUNS)
    return scenarios


@pytest.mark.parametrize("name", MISTAKES)
def test_the_verdict_fails(released, flawed, passed, name):
    """By a safety requirement, or in so many runs that no campaign of which these are a fair sample would pass."""
    (controller, mistake), tally = flawed, FamilyTally.of("operator")
    mistake.value = 1 + list(MISTAKES).index(name)
    for first in range(0, len(passed), 20):
        for _, scenario, metrics in judge_batch(released.project.loop, {0: controller.fork}, passed[first:][:20], ()):
            tally.add(scenario.name, metrics)
        if tally.unsafe_runs or tally.failing_runs >= 4:
            break
    assert tally.unsafe_runs or tally.failing_runs >= 4
    assert not confidence_of({"operator": tally}, 1.0).passed
