"""A campaign's findings, its search, its worst cases and the limits of the machine that it met, as tables."""

from collections.abc import Sequence

from swashplate.judge import scorecard
from swashplate.judge.campaign.findings import FAILING, FIGURES, UNSAFE, Finding
from swashplate.judge.campaign.tallies import MISHAPS
from swashplate.judge.campaign.verdict import Campaign, Verdict
from swashplate.judge.requirements import REQUIREMENTS
from swashplate.workflow.qualify.relaxations import Relaxation

from .scorecard import scorecard_table
from .summary import TERMINAL_COLUMNS, Cell, Table, beside, bound, counted, nearness, share
from .wording import breached_runs, is_a_total

_MOST_BRIEF_ROWS = 10
_TOLERATED = "Tolerated: some random runs breached it, but the campaign's failure rate is within the allowed one."


def of_a_vehicle(verdict: Verdict) -> bool:
    return any(each.key == UNSAFE for each in verdict.findings)


def shown_findings(verdict: Verdict) -> list[Finding]:
    """The ratio's MSE is a figure of the paper's plant. On a vehicle it is shown only where the project limits it."""
    hidden = {key for key, (_, _, metric, _) in FIGURES.items() if metric == "mse" and of_a_vehicle(verdict)}
    return [each for each in verdict.findings if each.limit is not None or each.key not in hidden]


def required(finding: Finding) -> str:
    return bound(finding.limit, finding.at_least)


def figure(finding: Finding) -> Cell:
    return Cell(beside(finding.value, finding.limit))


def result(finding: Finding) -> Cell:
    """A plain pass is only for a figure that was measured, and is within its bound."""
    runs = breached_runs(finding)
    if not finding.passed:
        if finding.value is None:
            return Cell("FAIL: never measured", False)
        return Cell(f"FAIL in {counted(runs, 'run')}" if runs and finding.key not in MISHAPS else "FAIL", False)
    if runs:
        return Cell(f"tolerated in {counted(runs, 'run')}", tolerated=True)
    if finding.limit is None and finding.key not in MISHAPS:
        return Cell("not judged")
    if finding.value is None:
        return Cell("not exercised")
    if finding.key == FAILING and finding.limit is not None and finding.value > finding.limit:
        return Cell("not shown; none failed", tolerated=True) if finding.limit else Cell("no run failed", True)
    return Cell("pass", True)


def _notes(findings: Sequence[Finding]) -> list[str]:
    return [_TOLERATED] * any(each.passed and breached_runs(each) for each in findings)


def findings_table(controller: str, verdict: Verdict) -> Table:
    """Every finding. A vehicle's requirements also have their nearness to the bound, and how much was judged."""
    findings = shown_findings(verdict)
    header = ["", "required", "figure", "result"]
    rows = [[Cell(each.title), Cell(required(each)), figure(each), result(each)] for each in findings]
    notes = _notes(findings)
    if of_a_vehicle(verdict):
        header += ["nearness", "runs judged", "samples judged"]
        for row, each in zip(rows, findings, strict=True):
            exercise = [Cell(f"{each.exercised_runs:,}"), Cell(share(each.judged_share))] if each.exercised_runs else []
            row += [nearness(each.usage), *(exercise or [Cell("")] * 2)]
        notes.append(
            "A requirement's figure is from its worst run, after the allowance for outside causes. "
            "For S1 to S6, the search's runs count too. Nearness is the figure in % of its bound. For a ratio, "
            "0 % is a ratio of 1; for a shaft speed, it is 80 % of the bound."
        )
    return Table(f"The requirements, for {controller}", header, rows, notes)


def brief_findings(controller: str, verdict: Verdict) -> Table:
    """For the terminal: those that fail, those that are tolerated, and then the nearest to their bounds."""
    findings = [each for each in shown_findings(verdict) if not is_a_total(each)]
    notable = [each for each in findings if each.key not in MISHAPS or each.value]

    def rank(finding: Finding) -> tuple[bool, bool, int, float]:
        gates = not finding.passed and finding.rule != "share"
        return finding.passed, not gates, -breached_runs(finding), -(finding.usage or 0.0)

    ranked = sorted(notable, key=rank)
    kept, left_out = ranked[:_MOST_BRIEF_ROWS], ranked[_MOST_BRIEF_ROWS:]
    notes = _notes(kept)
    if left_out:
        counts = {
            "failed": sum(not each.passed for each in left_out),
            "tolerated": sum(result(each).tolerated for each in left_out),
            "not exercised": sum(each.status == "not exercised" for each in left_out),
        }
        kinds = ", ".join(f"{count} {kind}" for kind, count in counts.items())
        notes.append(f"The report has {len(left_out)} more: {kinds}.")
    if beyond := _beyond_the_machine(verdict):
        notes.append(f"{counted(beyond, 'run')} met a limit of the machine, which no controller could avoid.")
    rows = [[Cell(each.title), Cell(required(each)), figure(each), result(each)] for each in kept]
    header = ["", "required", "figure", "result"]
    return Table(f"The requirements, for {controller}", header, rows, notes, TERMINAL_COLUMNS)


def driveability_table(campaign: Campaign) -> Table | None:
    """None for C that has no drive function."""
    scores = {name: each.scorecard for name, each in campaign.verdicts.items() if each.scorecard}
    findings = [each for verdict in campaign.verdicts.values() for each in verdict.findings]
    limits = {each.key: each.limit for each in findings if each.key in scorecard.FIGURES and each.limit is not None}
    return scorecard_table(scores, campaign.best_possible, limits) if scores else None


def search_table(controller: str, verdict: Verdict) -> Table | None:
    """The requirements that the search took beyond their bounds, or nearer to them than the random runs did."""
    if verdict.search is None:
        return None
    rows = []
    for key, tally in sorted(verdict.search.limits.items(), key=lambda each: -each[1].usage):
        drawn = max((each.limits[key].usage for each in verdict.families.values() if key in each.limits), default=0.0)
        if tally.worst_run is None or not (tally.breaches or tally.usage > drawn):
            continue
        requirement, runs = REQUIREMENTS[key], counted(tally.breaches, "run")
        if not tally.breaches:
            outcome = Cell("within", True)
        else:
            outcome = Cell(f"FAIL in {runs}", False) if requirement.safety else Cell(f"beyond in {runs}", None, True)
        title = next(each.title for each in verdict.findings if each.key == key)
        figures = Cell(bound(tally.bound)), Cell(beside(tally.worst, tally.bound))
        rows.append([Cell(title), *figures, outcome, Cell(verdict.replays[tally.worst_run], command=True)])
    note = (
        f"Of its {counted(verdict.search.runs, 'run')}, {verdict.search.unsafe_runs:,} broke a safety requirement, "
        f"and {verdict.search.failing_runs:,} failed in any way."
    )
    header = ["", "required", "worst", "result", "replay it with"]
    return Table(f"What the search found, for {controller}", header, rows, [note])


def _beyond_the_machine(verdict: Verdict) -> int:
    return sum(family.beyond_the_machine for family in verdict.families.values())


def machine_limits_table(campaign: Campaign) -> Table:
    rows = [
        [Cell(controller), Cell(run), Cell(limit)]
        for controller, verdict in campaign.verdicts.items()
        for family in verdict.families.values()
        for run, limit in family.machine_limits.items()
    ]
    counts = ", ".join(f"{_beyond_the_machine(each)} with {name}" for name, each in campaign.verdicts.items())
    note = (
        f"Runs that asked for what no controller could do: {counts}. The first few of each family are listed. "
        "A breach that the limit explains does not count against the controller."
    )
    return Table("Limits of the machine that the campaign met", ["controller", "run", "limit"], rows, [note])


def worst_cases_table(campaign: Campaign) -> Table:
    rows = []
    for controller, verdict in campaign.verdicts.items():
        cases: list[tuple[str, str | None]] = []
        for family in verdict.families.values():
            cases += [(what, run) for run, what in family.first_mishaps.items()]
        cases += [
            (f"{each.title}: {figure(each).text}", each.run)
            for each in shown_findings(verdict)
            if not is_a_total(each) and each.key not in MISHAPS
        ]
        rows += [[Cell(controller), Cell(what), Cell(verdict.replays[run], command=True)] for what, run in cases if run]
    return Table("Worst cases", ["controller", "figure", "replay it with"], rows)


def relaxations_table(relaxed: Sequence[Relaxation]) -> Table:
    rows = [[Cell(each.setting), Cell(each.default), Cell(each.used)] for each in relaxed]
    title = "Where this campaign asked less than the default one"
    return Table(title, ["", "default", "used"], rows, most_columns=TERMINAL_COLUMNS)
