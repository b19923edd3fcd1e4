"""The driveability scorecard as a table."""

from collections.abc import Mapping

from swashplate.judge.scorecard import FIGURES, Figure, Scores

from .summary import Cell, Table, bound, judged, number, wrapped

_BEST = "Best: the bound that the machine's own limits set. Times and distances leave out lags and hysteresis."
_NEVER = "Never: the task was not completed. Replay the first such task with --scenario scorecard:{task}."


def scorecard_table(scores: Mapping[str, Scores], best: Scores, required: Mapping[str, float]) -> Table:
    """`scores` are by controller or release. The column of requirements is left out if there are none."""
    rows, notes = [], [_BEST]
    for key, figure in FIGURES.items():
        limit = required.get(key)
        wanted = bound(limit, figure.more_is_better)
        row = [Cell(f"{figure.title}, {figure.unit}"), *[Cell(wanted)] * bool(required)]
        rows.append([*row, *(_cell(figure, own, limit) for own in scores.values()), Cell(number(best.get(key)))])
    if never := [each for key, each in FIGURES.items() if any(own.get(key, 0) is None for own in scores.values())]:
        notes.append(_NEVER.format(task=never[0].tasks[0]))
    return Table("Driveability", ["", *["required"] * bool(required), *scores, "best"], rows, list(map(wrapped, notes)))


def _cell(figure: Figure, scores: Scores, limit: float | None) -> Cell:
    """C that has no drive function has no scores."""
    value = scores.get(figure.key)
    passed = None if limit is None else figure.meets(value, limit)
    if value is None and figure.key in scores:
        return Cell("never" + " FAIL" * (passed is False), passed)
    return judged(value, passed, limit)
