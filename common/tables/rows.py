"""The cells of a text file, before it is known where the table starts."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from swashplate.common.errors import SwashplateError
from swashplate.common.files import read_lines, read_text

from .numbers import is_number

SIZE_LIMIT_MB = 20
CELL_LIMIT = 10_000_000
HEADER_SEARCH_LINES = 100
_MOST_QUOTED_LINES = 30

# Between spaces, a cell is a quotation, or a word with any comment sign before it and any unit after it.
_WORD = r'"[^"]*"|[(\[][^)\]]*[)\]]|(?:^[#%] *)?\S+(?: [(\[][^)\]]*[)\]]| %(?!\S))?'
# In aligned columns, single spaces may also stand inside a name.
_PHRASE = r"(?:^[#%] *)?[^\W\d]\S*(?: \S+)*|" + _WORD

Row = tuple[int, list[str]]  # the line's number, and its cells


@dataclass(frozen=True)
class Layout:
    """One place to look for the table: a sheet, or the text cut at one separator."""

    top: list[Row]
    rest: Iterator[Row]  # every row, the top ones too; read only if the table is here
    sheet: str = ""
    point_is_decimal: bool = False
    by_spaces: bool = False


def is_comment(cells: list[str]) -> bool:
    """A spreadsheet's `#N/A` or `####` is a missing value, not a comment."""
    if not cells[0].startswith("#"):
        return False
    return not (re.fullmatch(r"#[A-Z/0]+[!?]?|#{2,}", cells[0]) and any(cells[1:]))


def text_layouts(path: Path) -> list[Layout]:
    content = read_text(path, SIZE_LIMIT_MB).encode()
    return _layouts(path, lambda: _lines(content), unquoted=b'"' not in content)


def streamed_layouts(path: Path) -> list[Layout]:
    """The same for a long file, which is never held in memory."""
    unquoted = not any('"' in line for line in islice(read_lines(path), HEADER_SEARCH_LINES))
    return _layouts(path, lambda: read_lines(path), unquoted)


def _layouts(path: Path, lines: Callable[[], Iterator[str]], unquoted: bool) -> list[Layout]:
    top = list(islice(lines(), HEADER_SEARCH_LINES))
    layouts = [
        Layout(list(_split(path, top, mark)), _split(path, lines(), mark), point_is_decimal=mark == "," and unquoted)
        for mark in ",;\t|"
    ]
    if any(_has_spaced_numbers(line) for line in top):
        layouts += [
            Layout(list(_split_at_spaces(top, cell)), _split_at_spaces(lines(), cell), by_spaces=True)
            for cell in (_WORD, _PHRASE)
        ]
    return layouts


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")


def _split(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    numbered, ahead = enumerate(lines, start=1), deque[tuple[int, str]]()
    while entry := ahead.popleft() if ahead else next(numbered, None):
        number, line = entry
        try:
            raw: list[str] = line.split(separator) if '"' not in line else next(_reader([line + "\n"], separator))
            if '"' in line and raw[-1].endswith("\n"):
                ahead.extend(islice(numbered, _MOST_QUOTED_LINES - len(ahead)))
                raw = _across_lines(line, ahead, separator) or raw[:-1] + raw[-1].split(separator)
        except csv.Error as error:
            raise SwashplateError(f"{path}, line {number}: {error}.") from None
        if any(cells := list(map(str.strip, raw))):
            yield number, cells


def _reader(lines: list[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _across_lines(line: str, ahead: deque[tuple[int, str]], separator: str) -> list[str] | None:
    """The row of a line that leaves a quote open. None if the quote is a stray one, which would swallow other rows."""
    reader = _reader([line, *(text for _, text in ahead), ""], separator)
    cells: list[str] = next(reader)
    swallowed = (part for cell in cells for later in cell.splitlines()[1:] for part in later.split(separator))
    if reader.line_num > len(ahead) + 1 or sum(is_number(part.strip(' "')) for part in swallowed) > 1:
        return None
    for _ in range(reader.line_num - 1):
        ahead.popleft()
    return cells


def _has_spaced_numbers(line: str) -> bool:
    words = line.split()
    numbers = sum(is_number(word) and not word.endswith(",") for word in words)
    return "\t" not in line.strip() and numbers > max(1, len(words) / 2)


def _split_at_spaces(lines: Iterable[str], cell: str) -> Iterator[Row]:
    for line, text in enumerate(lines, start=1):
        if cells := [found.strip('"') for found in re.findall(cell, text.strip())]:
            yield line, cells
