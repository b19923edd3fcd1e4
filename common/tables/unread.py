"""Numbers in a file that are no part of its table, and so must be spoken of."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .header import Header
from .numbers import is_number
from .rows import Row, is_comment


@dataclass
class Unread:
    header: Header
    read: Sequence[int]  # the columns that are needed
    _lines: dict[str, list[int]] = field(default_factory=dict)  # by why they were not read
    _nameless: dict[int, int] = field(default_factory=dict)  # by column: the first line with a number in it

    def __post_init__(self) -> None:
        self._blank = [column for column, cell in enumerate(self.header.cells) if not cell]

    def skipped(self, row: Row) -> None:
        """A line above the header, or a comment."""
        line, cells = row
        numbers = [column < len(cells) and is_number(cells[column].lstrip("# ")) for column in self.read]
        if len(cells) >= len(self.header.cells) - len(self._blank) and numbers and all(numbers):
            self._lines.setdefault("start with #" if is_comment(cells) else "stand above the header", []).append(line)

    def kept(self, row: Row) -> None:
        line, cells = row
        for column in (*self._blank, *range(len(self.header.cells), len(cells))):
            if column < len(cells) and column not in self._nameless and is_number(cells[column]):
                self._nameless[column] = line

    def notes(self) -> list[str]:
        notes = [
            f"Rows that {why} were not read: {len(lines):,}, from line {lines[0]}."
            for why, lines in self._lines.items()
        ]
        if self._nameless:
            columns, first = (
                ", ".join(str(each + 1) for each in sorted(self._nameless)[:30]),
                min(self._nameless.values()),
            )
            notes.append(f"Columns that have no name were not read: {columns}, with numbers from line {first}.")
        return notes
