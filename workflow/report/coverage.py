"""What a campaign covered, and what it did not, in words."""

from dataclasses import dataclass

from swashplate.judge.campaign.tallies import DUTY, MISHAPS, SEARCH
from swashplate.judge.campaign.verdict import Campaign
from swashplate.judge.families.faults import FAULTS, OUTAGE_S, possible_on
from swashplate.judge.families.operator import FOOT_SHAKE_PCT
from swashplate.plant.vehicle.ordinary import UNDULATION_PCT
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.project.project import Project

from .summary import Cell, Table, counted, number
from .verdict_tables import shown_findings

_NEVER_COVERED = "A real machine or a real ECU: the plant is a model, and the campaign's C was compiled for the host."
_LEFT_OUT = {
    "rig": ["Valves, swash lag, reverse and an engine governor, which the paper's plant does not have."],
    "vehicle": [
        "Two faults at once, unless one of your own scenarios has them.",
        "Grip that changes during a run, as on a patch of ice, unless one of your own scenarios has it.",
        "Steering, side slopes, a change of gear within a run, and one wheel that slips while another grips.",
        "The heating of the oil, cavitation, a failing charge pump and a burst hose.",
    ],
}


@dataclass(frozen=True)
class Coverage:
    covered: dict[str, str]  # by family
    not_covered: list[str]
    ranges: list[Table]


def coverage(project: Project, campaign: Campaign) -> Coverage:
    conditions, described = project.settings.conditions, families_in_words(project)
    ranges = {
        "Loads of the unseen runs": conditions.load_ranges,
        "Service conditions of the driving, faults and operator runs": conditions.life_ranges,
        "Machine tolerances of those runs and of the margins (engineering estimates)": conditions.machine_ranges,
    }
    return Coverage(
        covered={family: f"{counted(count, 'run')}. {described[family]}" for family, count in _runs(campaign).items()},
        not_covered=[*_gaps(project, campaign), *_LEFT_OUT[project.machine.kind], _NEVER_COVERED],
        ranges=[
            Table(title, ["", "from", "to"], [[Cell(name), *map(Cell, map(number, ends))] for name, ends in of.items()])
            for title, of in ranges.items()
            if of
        ],
    )


def _runs(campaign: Campaign) -> dict[str, int]:
    return campaign.runs | ({SEARCH: campaign.search_runs} if campaign.search_runs else {})


def families_in_words(project: Project) -> dict[str, str]:
    conditions = project.settings.conditions
    low, high = map(number, conditions.ratio)
    return {
        "unseen": f"Random steps and ramps between ratios {low} and {high}, with changing loads.",
        "worn": f"Long holds, with up to {100 * conditions.pump_wear:g} % of the pump's flow lost to wear.",
        "stress": (
            f"The deterministic scenario with parameters within ±{conditions.parameter_spread_pct:g} %, sensor noise, "
            f"and commands that are {counted(conditions.delay_samples, 'sample')} late."
        ),
        "driving": (
            "Each draws an ordinary machine, with its own payload, oil temperature, wear and engine speed. It starts "
            "from rest, at times on a slope, and is driven either way, from a crawl to top speed, by ratio or by "
            "ground speed, at times in eco mode, and then stopped. The runs cycle through a climb, a descent, a pull, "
            "a step of the engine's lever with and without a load, working hydraulics, ground that undulates by up to "
            f"±{UNDULATION_PCT:g} %, and the service brake, all within its ranges and what that machine can do."
        ),
        "faults": (
            "Each has one fault, in a drive and a stop: at a crawl, on a long drive, in a stop from top speed, from "
            "before it sets off, or at any moment of a reversal. The runs cycle through each sensor stuck, "
            "at zero, with the wrong sign, NaN, scaled, offset, dropping out and with one bad sample, and then stale "
            "data, a lost link, a restart with and without the controller's state, a valve that sticks and one that "
            f"frees again, an ECU that is off for {OUTAGE_S.low:g} to {OUTAGE_S.high:g} s, and each coil open and "
            "shorted. Some lasting faults come and go."
        ),
        "leaks": (
            "Long loaded drives for the wear monitor. They cycle through a pump that loses 20 % of its flow, a "
            "sound pump with the worst valve errors, internal leakage of 20 %, and those valve errors in hot oil."
        ),
        "operator": (
            "Each draws an ordinary machine, driven from key-on by its pedals and levers and through its coils' "
            "currents, in work or automotive mode, with a tuning that is drawn from the whole of the ranges that the C "
            "accepts. The runs cycle through reversing on the move, hard braking, inching, a start on a hill, cruise, "
            "the creep switch, an empty seat, a change of mode on the move, a step of the engine's lever under "
            "load, a pile, and a descent. In some the vehicle shakes the driver's foot, by "
            f"{FOOT_SHAKE_PCT:g} % of pedal for each m/s². Half have one of the faults above, a failed control, or one "
            "wrong sample of a switch."
        ),
        DUTY: f"The scenarios {', '.join(project.duties)}. Each must pass, with no stall, trip or breach.",
        SEARCH: "Mutations of the runs of driving, faults and operator that came nearest to each requirement's bound.",
    }


def _gaps(project: Project, campaign: Campaign) -> list[str]:
    """What this campaign left out. `_LEFT_OUT` has what the model itself lacks."""
    gaps, planned = [], project.settings.campaign.runs()
    if fewer := [f"{runs} {family}" for family, runs in planned.items() if campaign.runs.get(family, 0) < runs]:
        gaps.append(f"The project's full campaign, which has {', '.join(fewer)} runs. swashplate qualify runs it.")
    if isinstance(project.machine, Vehicle):
        gaps += [
            f"The family {name}, of which no run was made."
            for name in families_in_words(project)
            if name not in _runs(campaign)
        ]
        faults = possible_on(project.machine.sheet, FAULTS)
        if missed := faults[campaign.runs.get("faults", len(faults)) :]:
            names = ", ".join(" ".join(fault).strip().removeprefix("fault_").replace("_", " ") for fault in missed)
            gaps.append(f"{len(missed)} of the {len(faults)} faults, since there were too few runs: {names}.")
    for name, verdict in campaign.verdicts.items():
        if unmeasured := [each.title for each in verdict.findings if each.value is None and each.limit is not None]:
            gaps.append(f"For {name}, requirements that no run put to the test: {'; '.join(unmeasured)}.")
    findings = shown_findings(next(iter(campaign.verdicts.values())))
    if unjudged := [each.key for each in findings if each.limit is None and each.key not in MISHAPS]:
        gaps.append(
            f"Figures that are shown but not judged, since [requirements] sets no limit: {', '.join(unjudged)}."
        )
    return gaps
