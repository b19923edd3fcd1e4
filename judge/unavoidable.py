"""Breaches that are the machine's: those that a replay with the pump in neutral has too.

Each function takes the replay's figure off the measure, and returns the limit of the machine in words.
"""

import numpy as np

from swashplate.controller.loop.closed_loop import ClosedLoop
from swashplate.plant.scenarios.controls import PARKING_BRAKE

from .metrics import Measures
from .requirement import most
from .requirements import REQUIREMENTS
from .rescue import rescued
from .signals.forces import on_a_hill
from .signals.protection import relieving_under_the_brake
from .signals.run import RINGING_S, JudgedRun
from .signals.spells import summed_in

_AFTERWARD_S = 1.0
_SHOWING_A_DROP = ("crawl_above_demand_kmh", "speed_above_demand_kmh", "jerk_m_s3")


def allow_for_slow_swash(run: JudgedRun, measures: Measures, loop: ClosedLoop) -> str | None:
    """Under the driver's brake, the time at relief that cutting all currents would not have spared is the machine's."""
    key = "braking_relief_s"
    measure, bound = measures[key], run.limits[key]
    if measure is None or REQUIREMENTS[key].outcome(measure, bound).status != "fail":
        return None
    last = int((measure.values * measure.judged).argmax())
    first = last - round(measure.values[last] / run.period_s)
    rescue = rescued(run.trace, run.scenario, loop, last, until_s=run["time_s"][last] + _AFTERWARD_S)
    again = relieving_under_the_brake(JudgedRun(rescue, run.scenario, run.vehicle, run.period_s, run.limits))
    driving = rescue["pressure_bar"] * run["pressure_bar"][last] > 0
    unavoidable_s = round(summed_in((again & driving)[max(first, 0) :], run.period_s).max(initial=0), 9)
    if unavoidable_s <= bound:
        return None
    measures[key] = measure._replace(values=measure.values - unavoidable_s)
    return f"the swash plates are too slow for that brake: the relief valve must open for {unavoidable_s:g} s"


def allow_for_an_unknown_hill(run: JudgedRun, measures: Measures, loop: ClosedLoop) -> str | None:
    """No sensor shows a hill until the parking brake first lets go. The vehicle then drops into its oil and tyres."""
    opening = run[PARKING_BRAKE] < 1
    first = int(opening.argmax())
    if first == 0 or not on_a_hill(run)[first]:
        return None
    samples = np.arange(len(opening))
    dropping = (samples >= first) & (samples < first + run.samples(RINGING_S))
    breached = {
        key: measure
        for key in _SHOWING_A_DROP
        if (measure := measures[key]) and (most(measure.values, measure.judged & dropping) or 0) > run.limits[key]
    }
    if not breached:
        return None
    rescue = rescued(run.trace, run.scenario, loop, 0, until_s=run["time_s"][dropping][-1], parked_until=first - 1)
    neutral, limit = JudgedRun(rescue, run.scenario, run.vehicle, run.period_s, run.limits), None
    for key, measure in breached.items():
        again = REQUIREMENTS[key].measure(neutral)
        unavoidable = (most(again.values, again.measured) or 0) if again else 0
        if unavoidable > run.limits[key]:
            measures[key] = measure._replace(values=measure.values - unavoidable * dropping)
            limit = (
                f"the parking brake opens too fast for a hill of {abs(run['slope_pct'][first]):.2g} % that no sensor "
                f"has shown: with the pump in neutral too, {REQUIREMENTS[key].breach(unavoidable, run.limits[key])}"
            )
    return limit
