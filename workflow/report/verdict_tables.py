"""A campaign's verdict, its worst cases, and the limits of the machine that it met, as tables."""

from collections.abc import Sequence
from dataclasses import replace

from swashplate.judge.campaign.findings import Finding
from swashplate.judge.campaign.verdict import Campaign
from swashplate.workflow.qualify.relaxations import Relaxation

from .summary import TERMINAL_COLUMNS, Cell, Table, judged, number

_MOST_BRIEF_ROWS = 23  # with the headings, the notes and a command's last lines, at most 40 lines


def recommendation(campaign: Campaign) -> str:
    if campaign.recommended is None:
        return "No controller meets the requirements."
    return f"Recommended: {campaign.recommended}, the simplest controller here that meets the requirements."


def required(finding: Finding) -> str:
    return "" if finding.limit is None else f"{'≥' if finding.at_least else '≤'} {number(finding.limit)}"


def _cell(finding: Finding | None) -> Cell:
    """A figure with no limit is not judged, and a limit with no figure was not tested. Neither is shown as a pass."""
    if finding is None or (finding.value is None and finding.passed):
        return Cell("–")
    return judged(finding.value, None if finding.limit is None else finding.passed)


def verdict_table(campaign: Campaign) -> Table:
    verdicts = campaign.verdicts
    findings = [{each.key: each for each in verdict.findings} for verdict in verdicts.values()]
    rows = [[Cell("verdict"), Cell(""), *(Cell("PASS" if v.passed else "FAIL", v.passed) for v in verdicts.values())]]
    for key, finding in max(findings, key=len).items():
        rows.append([Cell(finding.title), Cell(required(finding)), *(_cell(own.get(key)) for own in findings)])
    title = f"Verdict on {sum(campaign.runs.values()):,} simulated runs of each controller's C"
    return Table(title, ["", "required", *verdicts], rows, [recommendation(campaign)])


def _fails(row: list[Cell]) -> bool:
    return any(cell.passed is False for cell in row)


def failed_table(campaign: Campaign) -> Table:
    """The verdict, and only the requirements that some controller fails."""
    whole = verdict_table(campaign)
    return replace(whole, rows=[whole.rows[0], *filter(_fails, whole.rows[1:])])


def brief_verdict(campaign: Campaign) -> Table:
    """For the terminal. Where the rows are too many, those that fail are kept, and then those that pass."""
    whole = verdict_table(campaign)
    verdict, *rows = whole.rows
    ranked = sorted(rows, key=lambda row: (not _fails(row), all(cell.passed is None for cell in row)))
    kept, left_out, notes = ranked[:_MOST_BRIEF_ROWS], ranked[_MOST_BRIEF_ROWS:], []
    if left_out:
        notes.append(f"The report has {len(left_out)} more rows, of which {sum(map(_fails, left_out)) or 'none'} fail.")
    if beyond := max(_beyond_the_machine(campaign).values()):
        notes.append(f"{beyond} run(s) met a limit of the machine, which no controller could help. See the report.")
    shown = [row for row in rows if row in kept]
    return replace(whole, rows=[verdict, *shown], notes=[*notes, *whole.notes], most_columns=TERMINAL_COLUMNS)


def _beyond_the_machine(campaign: Campaign) -> dict[str, int]:
    return {
        name: sum(family.beyond_the_machine for family in verdict.families.values())
        for name, verdict in campaign.verdicts.items()
    }


def machine_limits_table(campaign: Campaign) -> Table:
    rows = [
        [Cell(controller), Cell(run), Cell(limit)]
        for controller, verdict in campaign.verdicts.items()
        for family in verdict.families.values()
        for run, limit in family.machine_limits.items()
    ]
    counts = ", ".join(f"{count} with {name}" for name, count in _beyond_the_machine(campaign).items())
    note = (
        f"Runs that asked for what no controller could do: {counts}. The first few of each family are listed. "
        "That part of such a run is not held against the controller."
    )
    return Table("Limits of the machine that the campaign met", ["controller", "run", "limit"], rows, [note])


def worst_cases_table(campaign: Campaign) -> Table:
    rows = []
    for controller, verdict in campaign.verdicts.items():
        cases: list[tuple[str, str | None]] = []
        for family in verdict.families.values():
            cases += [(what, run) for run, what in family.first_mishaps.items()]
            cases += [(f"{name} {number(tally.worst)}", tally.worst_run) for name, tally in family.metrics.items()]
        cases += [
            (f"{each.title}: {number(each.value)}", each.run) for each in verdict.findings if each.breaches is not None
        ]
        rows += [[Cell(controller), Cell(what), Cell(verdict.replays[run])] for what, run in cases if run]
    return Table("Worst cases", ["controller", "figure", "replay it with"], rows)


def relaxations_table(relaxed: Sequence[Relaxation]) -> Table:
    rows = [[Cell(each.setting), Cell(each.default), Cell(each.used)] for each in relaxed]
    title = "Where this campaign asked less than the default one"
    return Table(title, ["", "default", "used"], rows, most_columns=TERMINAL_COLUMNS)
