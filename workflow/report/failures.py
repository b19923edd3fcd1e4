"""Each requirement that failed: who failed it, a picture of the worst case, and what a replay shows to help."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from swashplate.judge.campaign.findings import Finding
from swashplate.judge.campaign.verdict import Campaign, Verdict
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.plant.simulate.trim import OutOfReach
from swashplate.workflow.qualify.subject import Subject

from .advice import Advice, Adviser
from .breach_plot import breach_figure, caption
from .changes import Improved
from .html import image
from .limits_met import MachineLimit, limits_met
from .replay import Replay
from .stability import MARGINS, stability_image
from .summary import Cell, Table, beside, counted, listed
from .verdict_tables import figure, required, result
from .wording import breached_runs, is_a_total

_MOST_PLOTS = 8  # Each takes a second to draw.
_NO_REPLAY = "No change is advised: this depends on the controller's design, which a replay cannot vary."


@dataclass(frozen=True)
class FailedRequirement:
    key: str
    title: str
    controller: str  # whose case is drawn, and advised on
    table: Table
    meaning: str = ""
    figure: str | None = None  # as the source of an `img`
    caption: str = ""
    helps: Table | None = None
    notes: list[str] = field(default_factory=list)  # with keys of the project file in backquotes


def failed_requirements(subject: Subject, campaign: Campaign, judged: Sequence[str]) -> list[FailedRequirement]:
    """The judged controllers' failures come first. For each controller, safety leads, then the most frequent."""
    failed: dict[str, dict[str, Finding]] = {}
    for name in sorted(campaign.verdicts, key=lambda name: name not in judged):
        own = [each for each in campaign.verdicts[name].findings if not each.passed and not is_a_total(each)]
        for finding in sorted(
            own, key=lambda each: (each.rule != "safety", each.rule == "share", -breached_runs(each))
        ):
            failed.setdefault(finding.key, {})[name] = finding
    adviser = Adviser(subject)
    return [
        _described(adviser, campaign.verdicts, findings, drawn=place < _MOST_PLOTS)
        for place, findings in enumerate(failed.values())
    ]


def _described(
    adviser: Adviser, verdicts: Mapping[str, Verdict], findings: Mapping[str, Finding], drawn: bool
) -> FailedRequirement:
    (name, finding), subject = next(iter(findings.items())), adviser.subject
    key = finding.key
    rows = [_row(each, verdicts[each], own) for each, own in findings.items()]
    table = Table("", ["controller", "required", "figure", "result", "replay it with"], rows)
    failed = FailedRequirement(key, finding.title, name, table)
    if requirement := REQUIREMENTS.get(key):
        failed = replace(failed, meaning=f"{requirement.hazard}. It is judged {requirement.judged_in}.")
    if key in MARGINS:
        picture = stability_image({each: verdicts[each] for each in findings}, [key])
        return replace(failed, figure=picture, caption="A mark for each operating point.", notes=[_NO_REPLAY])
    if finding.run is None:
        return replace(failed, caption="No run got far enough to measure it on.")
    try:
        replay = Replay.of(subject, name, finding.run)
    except OutOfReach as cause:
        return replace(failed, caption=f"{finding.run} could not start: {cause}")
    if drawn and len(replay.trace):
        failed = replace(failed, figure=image(breach_figure(replay, subject.project.machine, key)))
    sample = replay.breach(key)
    met = limits_met(replay.judged, sample) if replay.judged and sample is not None else None
    advice = adviser.advise(name, verdicts[name], finding, [each for limit in met or () for each in limit.moved_by])
    notes = _advice_in_words(advice, subject) if advice else [_NO_REPLAY] * (finding.value is not None)
    if met is not None:
        notes.append(_limits_in_words(met, finding.run))
    return replace(failed, caption=caption(replay), helps=_helps(advice, finding) if advice else None, notes=notes)


def _row(name: str, verdict: Verdict, finding: Finding) -> list[Cell]:
    replay = Cell(verdict.replays.get(finding.run or "", "–"), command=True)
    return [Cell(name), Cell(required(finding)), figure(finding), result(finding), replay]


def _helps(advice: Advice, finding: Finding) -> Table | None:
    rows = [
        [
            Cell(str(each.change), command=True),
            Cell(f"{each.mended} of {each.runs}", each.mended == each.runs or None),
            *(Cell(beside(value, finding.limit)) for value in (each.before, each.after)),
        ]
        for each in advice.helps
    ]
    header = ["change", "failing runs that then meet it", "worst before", "worst after"]
    return Table("What helped in a replay", header, rows) if rows else None


def _advice_in_words(advice: Advice, subject: Subject) -> list[str]:
    notes = []
    if advice.tried:
        runs = "the worst run" if advice.runs == 1 else f"the {advice.runs} worst runs"
        tried = [f"`{each}`" for each in advice.tried if isinstance(each, Improved)]
        if retuned := len(advice.tried) - len(tried):
            tried.append(f"{counted(retuned, 'change')} of `[tuning]`")
        notes.append(f"Replays of {runs} tried {listed(tried)}.")
        notes.append("Run `qualify` again after a change: other runs may suffer." if advice.helps else "None helped.")
    if not advice.complete:
        notes.append(
            "The failures above used up this report's replays, so not every change was tried. Fix those first."
        )
    elif not advice.tried:
        notes.append("There is no change that a replay of these runs could test.")
    improved = [each.change.key for each in advice.helps if isinstance(each.change, Improved)]
    if improved:
        notes.append("These replays kept the same C, whereas an edit of `[machine]` gives a new design.")
    if drawn := [f"`{key}`" for key in improved if key in subject.project.settings.conditions.machine_ranges]:
        notes.append(f"Random runs draw {listed(drawn)} from `conditions.machine_ranges`, so narrow that too.")
    if drew := advice.drawn_tunings:
        notes.append(
            f"Of these, {counted(drew, 'run')} drew a random tuning, so an edit of `[tuning]` has no effect there. "
            f"With the project's own tuning, {advice.mended_by_own_tuning or 'none'} of them "
            "would meet this requirement."
        )
    return notes


def _limits_in_words(met: Sequence[MachineLimit], run: str) -> str:
    if not met:
        return f"Around the breach, {run} met no limit of the machine's torque, pressure, stroke rate, grip or braking."
    limits = [f"{each.name} ({', '.join(f'`machine.{key}`' for key in each.moved_by)})" for each in met]
    return f"Around the breach, {run} met the limit of {listed(limits)}."
