"""A log as a table. The table reader finds its header; the rows are read here, a block at a time."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from swashplate.common.errors import SwashplateError
from swashplate.common.signal import Interval
from swashplate.common.tables.conversion import conversion, why_not
from swashplate.common.tables.header import Header, is_another_header
from swashplate.common.tables.names import PLAIN_NUMBER, known_unit, plain, stem_and_unit
from swashplate.common.tables.numbers import decimal_mark, is_number
from swashplate.common.tables.reader import as_wide_as, find_header
from swashplate.common.tables.rows import Layout, Row, is_comment
from swashplate.common.tables.table import Table
from swashplate.common.tables.unread import Unread
from swashplate.common.units import Array
from swashplate.plant.logs.channel import Channel
from swashplate.plant.logs.settings import TIME, Source

from .clock import clock_seconds, is_clock, past_midnight
from .recording import Heading, Recording, Samples, Skipped, check_sample_count

# The first that a table has is its time.
_TIME_STEMS = ("time", "timestamp", "timestamps", "time_stamp", "t", "zeit", "datetime", "date_time", "date")
_BLOCK_ROWS = 250  # More would not stay in the processor's cache.
_MOST_UNTIDY_SHARE = 0.1  # More rows of the wrong width are no accident.
_LIKELY_PERIODS_S = Interval(5e-5, 5.0)  # of times that state no unit
_SPREADSHEET_DAYS = Interval(36_526, 73_051)  # this century's dates


def open_table(path: Path, names: Sequence[str], time: Source, sheet: str | None, notes: list[str]) -> Recording:
    """`names` are the channels that tell the header from a title."""
    layout, header = find_header(path, [plain(time.channel or TIME), *map(plain, names)], sheet, notes)
    place = f"{path}, sheet '{layout.sheet}'" if layout.sheet else str(path)
    table = _LogTable(path, place, layout, header, time, notes)
    headings = [Heading(*pair) for pair in zip(header.cells, header.beside, strict=True)]
    for column in table.time_columns:
        headings[column] = Heading("")
    titles = [cell for line, cells in layout.top if line < header.line or is_comment(cells) for cell in cells]
    return Recording(place, "column", headings, table.read, notes, " ".join(titles))


def _fills(cells: list[str], columns: list[int]) -> bool:
    """Whether it has a cell in each of these columns, as a header has and a logger's remark has not."""
    return all(column < len(cells) and cells[column] for column in columns)


class _LogTable:
    def __init__(self, path: Path, place: str, layout: Layout, header: Header, time: Source, notes: list[str]) -> None:
        self._path, self._place, self._layout, self._header = path, place, layout, header
        self._time, self._notes = time, notes
        self.time_columns = self._find_times()
        self._mark: str | None = None
        self._clock = ""  # an example of the times, if they are not numbers

    def _find_times(self) -> list[int]:
        """Some loggers give each channel a column of times, to its left."""
        header = self._header
        if self._time.channel:
            named = plain(self._time.channel)
            return header.columns({named: ""}).get(named, [])
        stems = [stem for stem, _ in header.stems_and_units]
        for wanted in _TIME_STEMS:
            if columns := [column for column, stem in enumerate(stems) if stem == wanted]:
                return columns
        return []

    def read(self, indices: Sequence[int]) -> dict[int, Samples]:
        if not self.time_columns:
            listed = ", ".join(cell[:40] for cell in self._header.cells[:100] if cell)
            raise SwashplateError(
                f"{self._place}: no column named {self._time.channel or TIME}. The columns found are: {listed}.\n"
                f'Name the column of times in the project file:\n\n[log]\n{TIME} = "..."'
            )
        timed_by = {
            index: max((each for each in self.time_columns if each < index), default=self.time_columns[0])
            for index in indices
        }
        times = {column: array("d") for column in timed_by.values()}
        values = {column: array("d") for column in indices}
        worded = dict.fromkeys(indices, 0)
        for block in self._blocks(indices):
            for column, store in times.items():
                store.frombytes(self._block_times(block, column).tobytes())
            for column, store in values.items():
                numbers = block.as_written(str(column))
                store.frombytes(numbers.tobytes())
                if gaps := int(np.isnan(numbers).sum()):
                    worded[column] += gaps - block.cells(str(column)).count("")
            check_sample_count(self._path, sum(map(len, values.values())))
        if not len(values[indices[0]]):
            raise SwashplateError(
                f"{self._place}: no row below the header on line {self._header.line} has a time, in seconds or as a "
                "clock."
            )
        seconds = {column: self._in_seconds(np.frombuffer(store), column) for column, store in times.items()}
        return {
            column: Samples(Channel(seconds[timed_by[column]], np.frombuffer(store)), worded[column])
            for column, store in values.items()
        }

    def _blocks(self, indices: Sequence[int]) -> Iterator[Table]:
        """Columns are named by their numbers, since a log may have two of one name that are not needed."""
        header, read = self._header, [*self.time_columns, *indices]
        names = [str(column) for column in range(len(header.cells))]
        rows = self._timed_rows(read)
        while block := list(islice(rows, _BLOCK_ROWS)):
            self._mark = (
                self._mark
                or decimal_mark(cells[column] for column in read for _, cells in block)
                or ("." if self._layout.point_is_decimal else None)
                or decimal_mark(cell for _, cells in block for cell in cells)
            )
            yield Table(self._path, names, [], block, self._mark)

    def _timed_rows(self, read: list[int]) -> Iterator[Row]:
        header, layout = self._header, self._layout
        width, time = len(header.cells), self.time_columns[0]
        names = [plain(header.cells[column]) for column in read]
        unread, skipped, misfit = Unread(header, read), Skipped(), None
        # Some loggers leave out a row's empty cells at its end. From any other, a short row has been cut.
        widths = [len(cells) for line, cells in layout.top if line > header.last_line and not is_comment(cells)]
        is_ragged = layout.sheet or sum(each < width for each in widths) > max(1, _MOST_UNTIDY_SHARE * len(widths))
        follows_whole, count = True, 0
        for line, cells in layout.rest:
            count += 1
            if line <= header.last_line or is_comment(cells):
                unread.skipped((line, cells))
            elif len(cells) == width and cells[time][:1].isdigit():  # as nearly every row is
                follows_whole = True
                yield line, cells
            elif cells in (header.cells, header.beside):
                continue
            elif is_another_header(cells, names, read if _fills(cells, read) else []):
                self._notes.append(f"Line {line} is a second header, so the table ends there. The rest was not read.")
                break
            else:
                try:
                    _, padded = as_wide_as(self._path, layout, (line, cells), width)
                except SwashplateError as error:
                    misfit, padded = misfit or error, [""] * width
                is_cut = len(cells) < width and follows_whole and not is_ragged
                follows_whole = len(cells) >= width
                if not is_cut and any(is_number(padded[each]) or is_clock(padded[each]) for each in self.time_columns):
                    yield line, padded
                else:
                    skipped.add(line, " ".join(cells))
        if misfit and skipped.count > max(1, _MOST_UNTIDY_SHARE * count):
            raise misfit
        for row in layout.top:
            if row[0] > header.last_line:
                unread.kept(row)
        self._notes += [*skipped.notes(), *unread.notes()]

    def _block_times(self, block: Table, column: int) -> Array:
        first = block.rows[0][1][column]
        self._clock = self._clock or (first if is_clock(first) else "")
        if self._clock:
            return clock_seconds(block.cells(str(column)), self._clock)
        return block.as_written(str(column))

    def _in_seconds(self, times: Array, column: int) -> Array:
        heading = self._header.cells[column]
        if np.isnan(times).all():
            raise SwashplateError(f"{self._place}: {heading} holds neither numbers nor clock times.")
        if self._clock:
            return past_midnight(times, self._clock)
        if self._time.takes_raw_numbers:
            return times * self._time.scale
        stated = self._time.unit or stem_and_unit(heading, self._header.beside[column])[1]
        if stated in ("", PLAIN_NUMBER):
            self._check_likely_seconds(times, heading)
            return times
        stated = known_unit(stated) or stated
        change = conversion(stated, "s")
        if change is None:
            raise SwashplateError(
                f"{self._place}: {heading} {why_not(stated, 's')}. Give log.{TIME} a unit or a scale."
            )
        return times * change.scale

    def _check_likely_seconds(self, times: Array, heading: str) -> None:
        first = times[np.isfinite(times)][:_BLOCK_ROWS]
        steps = np.abs(np.diff(first))
        period = np.median(steps[steps > 0]) if steps.any() else 1.0
        is_in_days = period < _LIKELY_PERIODS_S.low and _SPREADSHEET_DAYS.low < first[0] < _SPREADSHEET_DAYS.high
        if is_in_days or period >= _LIKELY_PERIODS_S.high:
            example = "scale = 86400" if is_in_days else 'unit = "ms"'
            raise SwashplateError(
                f"{self._place}: {heading} states no unit, and its steps of {period:.3g} are hardly seconds. "
                f"Say what they are in the project file, for instance:\n\n[log]\n{TIME} = {{ {example} }}"
            )
