"""Tables of text, the same on the terminal and in the reports."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

TERMINAL_COLUMNS = 100
_STYLES = {True: "green", False: "bold red", None: ""}


class Cell(NamedTuple):
    text: str
    passed: bool | None = None
    tolerated: bool = False  # beyond its bound, in a way that does not fail the verdict
    command: bool = False  # to be typed as it stands
    usage: float | None = None  # of a bound, which a report draws as a bar


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    most_columns: int = 200  # on the terminal


def number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"  # Three digits would round 999.5 to 1e+03.


def exact(value: float) -> str:
    return f"{value:,.12g}"


def bound(limit: float | None, at_least: bool = False) -> str:
    return "" if limit is None else f"{'≥' if at_least else '≤'} {exact(limit)}"


def beside(value: float | None, limit: float | None) -> str:
    """The value, with enough digits that rounding does not carry it across the limit."""
    if value is None or limit is None:
        return number(value)
    for text in (number(value), *(f"{value:,.{digits}g}" for digits in range(4, 18))):
        shown = float(text.replace(",", ""))
        if (shown > limit, shown < limit) == (value > limit, value < limit) and "e+" not in text:
            break
    return text


def share(fraction: float | None) -> str:
    if fraction is None:
        return ""
    return "< 1 %" if 0 < fraction < 0.01 else f"{100 * fraction:.0f} %"


def nearness(usage: float | None) -> Cell:
    if usage is None:
        return Cell("")
    percent = beside(100 * usage, 100) if abs(usage - 1) < 0.01 else f"{100 * usage:,.0f}"
    return Cell(f"{percent} %", usage=usage)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def judged(value: float | None, passed: bool | None, limit: float | None = None) -> Cell:
    return Cell(beside(value, limit) + " FAIL" * (passed is False), passed)


def wrapped(text: str) -> str:
    """Wrap text for the terminal, never between a figure and its per cent sign."""
    joined = text.replace(" %", "\0%")
    return textwrap.fill(joined, TERMINAL_COLUMNS, subsequent_indent="  ", break_on_hyphens=False).replace("\0", " ")


def print_tables(*tables: Table) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable
    from rich.text import Text

    console = Console(markup=False, highlight=False)
    screen_columns = console.width if console.is_terminal else math.inf
    for table in tables:
        console.width = int(min(table.most_columns, screen_columns))
        drawn = RichTable(*table.header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in drawn.columns:
            column.overflow = "fold"
        for row in table.rows:
            drawn.add_row(*(Text(cell.text, "yellow" if cell.tolerated else _STYLES[cell.passed]) for cell in row))
        console.print(Text(f"\n{table.title}", "bold"), drawn, *table.notes, sep="\n")
