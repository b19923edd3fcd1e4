"""A comparison with a log, and a fit to logs, as tables."""

from collections import defaultdict

from swashplate.workflow.results import Comparison, Identification

from .summary import Cell, Table, number


def comparison_table(comparison: Comparison) -> Table:
    cells = []
    for name, errors in comparison.errors.items():
        limit = comparison.limits.get(name) if comparison.counts else None
        error = Cell(number(errors.rms), None if limit is None else errors.rms <= limit)
        cells.append([Cell(name), Cell(number(errors.mean)), error, Cell(number(errors.worst)), Cell(number(limit))])
    kind = "synthetic log" if comparison.synthetic else "log"
    title = f"The model's error against the {kind} {comparison.log}, over {comparison.duration_s:g} s"
    return Table(title, ["signal", "mean", "RMS", "worst", "limit on the RMS"], cells, comparison.notes)


def parameters_table(results: Identification) -> Table:
    cells = [
        list(
            map(
                Cell,
                [key, number(each.before), number(each.value), f"{number(each.low)} to {number(each.high)}", each.told],
            )
        )
        for key, each in results.parameters.items()
    ]
    return Table("Parameters", ["key", "before", "fitted", "95 % interval", "identified"], cells, results.notes)


def untold_table(results: Identification) -> Table:
    by_manoeuvre = defaultdict(list)
    for key, each in results.parameters.items():
        if each.told != "yes":
            by_manoeuvre[each.manoeuvre].append(key if each.told == "no" else f"{key} (partly)")
    cells = [[Cell(", ".join(keys)), Cell(manoeuvre)] for manoeuvre, keys in by_manoeuvre.items()]
    return Table("What the logs could not identify", ["key", "a manoeuvre that would"], cells, most_columns=120)


def fit_errors_table(results: Identification) -> Table:
    cells, notes = [], []
    for each in results.logs:
        log = f"{each.log}{' (synthetic)' * each.synthetic}"
        for name, after in each.after.items():
            before = each.before[name].rms if name in each.before else None
            cells.append([Cell(log), Cell(name), Cell(number(before)), Cell(number(after.rms))])
        notes += [f"{each.log}: {text}" for text in each.notes]
    return Table("RMS errors on the fitted logs", ["log", "signal", "before", "after"], cells, notes)
