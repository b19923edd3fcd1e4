"""The one reader of users' tables, as benches and spreadsheets really write them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from swashplate.common.errors import SwashplateError
from swashplate.common.notes import note

from .conversion import why_not
from .header import Header, given_header, is_another_header, likeliest_header, likeness
from .matrix import Matrix, find_matrix, unrolled
from .matrix_labels import matrix_header
from .names import plain, stem_and_unit
from .numbers import decimal_mark, is_number
from .rows import CELL_LIMIT, Layout, Row, is_comment, streamed_layouts, text_layouts
from .table import Table
from .unread import Unread

_LISTED_COLUMNS = 100


@dataclass(frozen=True)
class Form:
    """What the user says of a file that cannot say it itself."""

    sheet: str | None = None
    columns: Sequence[str] = ()  # the names, for a file with no header
    matrix: bool = False  # The required names are then the rows', the columns' and the values'.


AS_FOUND = Form()


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = (), form: Form = AS_FOUND) -> Table:
    """Read the table whose header names the `required` columns. All names are in `plain` form. No row is dropped."""
    units = {name: stem_and_unit(name)[1] for name in (*required, *optional)}
    (table,) = read_blocks(path, required, units, form, CELL_LIMIT)
    return table


def read_blocks(
    path: Path, required: Sequence[str], units: Mapping[str, str], form: Form, block_cells: int
) -> Iterator[Table]:
    """The same table in parts. `units` has every name to look for, and the unit that it is needed in, if any."""
    notes: list[str] = []
    layout, header, rows = _locate(path, required, form, notes)
    names = _names(path, layout, header, required, units)
    read = [column for column, name in enumerate(names) if name in required]
    if not form.matrix:
        rows = _body(path, layout, header, required, read, notes)
    stated = [unit for _, unit in header.stems_and_units]
    mark, cells, said = None, 0, 0
    while block := list(islice(rows, block_cells // len(names) + 1)):
        cells += len(block) * len(names)
        if cells > CELL_LIMIT:
            raise SwashplateError(f"{path}: the table has more than the limit of {CELL_LIMIT:,} cells.")
        mark = (
            decimal_mark(row[column] for column in read for _, row in block)
            or mark
            or ("." if layout.point_is_decimal else None)
            or decimal_mark(cell for _, row in block for cell in row)
        )
        said = _say(path, notes, said)
        yield Table(path, names, stated, block, mark, layout.sheet, header.cells, tuple(notes))
    if not cells:
        raise SwashplateError(f"{path}: there are no rows below the header on line {header.line}.")
    _say(path, notes, said)


def find_header(path: Path, names: Sequence[str], sheet: str | None, notes: list[str]) -> tuple[Layout, Header]:
    """For a caller that reads the rows of a long table itself: the header that has most of the names."""
    layouts = _filled_layouts(path, sheet, streamed_layouts)
    matches = _likeliest_headers(layouts, names)
    layout, header = matches[0]
    if not header.count_named(names) and any(each.top[0][0] == _first_numbers(each) for each in layouts):
        raise SwashplateError(f"{path}: there is no header. Add a row of names.")
    notes += _sheet_notes([each for each, _ in matches])
    return layout, header


def _say(path: Path, notes: list[str], said: int) -> int:
    for text in notes[said:]:
        note(path, text)
    return len(notes)


def _filled_layouts(path: Path, sheet: str | None, of_text: Callable[[Path], list[Layout]]) -> list[Layout]:
    layouts = [layout for layout in _layouts(path, sheet, of_text) if layout.top]
    if not layouts:
        raise SwashplateError(f"{path}: the {'sheet' if sheet else 'file'} is empty.")
    return layouts


def _layouts(path: Path, sheet: str | None, of_text: Callable[[Path], list[Layout]]) -> list[Layout]:
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods"):
        raise SwashplateError(f"{path}: {path.suffix} files are not supported. Save it as .xlsx or .csv.")
    try:
        if suffix in (".xlsx", ".xlsm"):
            from .workbook import sheet_layouts

            return sheet_layouts(path, sheet)
        if sheet is not None:
            raise SwashplateError(f"{path}: this is not a workbook, so it has no sheet '{sheet}'.")
        return of_text(path)
    except OSError as error:
        raise SwashplateError(f"{path}: {error.strerror or error}.") from None


def _locate(path: Path, required: Sequence[str], form: Form, notes: list[str]) -> tuple[Layout, Header, Iterator[Row]]:
    """Of the sheets that match, the first is read."""
    layouts = _filled_layouts(path, form.sheet, text_layouts)
    if form.matrix:
        matrices = _matrices(layouts)
        if not matrices:
            raise SwashplateError(f"{path}: found no matrix, which has a row of levels across, over a column of them.")
        layout, matrix = matrices[0]
        notes += _sheet_notes([each for each, _ in matrices])
        header, is_transposed = matrix_header(path, matrix, required, notes)
        return layout, header, unrolled(path, matrix, layout, is_transposed, notes)
    matches = _given_headers(path, layouts, form.columns) if form.columns else _headers(path, layouts, required)
    notes += _sheet_notes([each for each, _ in matches])
    layout, header = matches[0]
    if form.columns and layout.top[0][0] <= header.line:
        notes.append(f"The lines before line {header.line + 1} were skipped, with any names and units in them.")
    return layout, header, layout.rest


def _sheet_notes(matching: list[Layout]) -> list[str]:
    first, *others = (f"'{layout.sheet}'" for layout in matching)
    if not matching[0].sheet:
        return []
    rivals = [f"Other sheets match too: {', '.join(others)}. Choose one with --sheet."] if others else []
    return [f"Read sheet {first}.", *rivals]


def _matrices(layouts: list[Layout]) -> list[tuple[Layout, Matrix]]:
    found = [(layout, matrix) for layout in layouts if (matrix := find_matrix(layout))]
    return found if layouts[0].sheet else sorted(found, key=lambda pair: _separator_rank(pair[0]))


def _separator_rank(layout: Layout) -> int:
    """The right separator leaves the fewest cells that are not numbers."""
    return sum(not is_number(cell) for _, cells in layout.top for cell in cells if any(map(str.isdigit, cell)))


def _given_headers(path: Path, layouts: list[Layout], names: Sequence[str]) -> list[tuple[Layout, Header]]:
    ranked = layouts if layouts[0].sheet else sorted(layouts, key=_separator_rank)
    matches = [(layout, header) for layout in ranked if (header := given_header(names, layout.top))]
    if not matches:
        raise SwashplateError(f"{path}: --columns gives {len(names)} names, but no row has as many numbers. Name all.")
    return matches


def _headers(path: Path, layouts: list[Layout], required: Sequence[str]) -> list[tuple[Layout, Header]]:
    matches = _likeliest_headers(layouts, required)
    if (most := matches[0][1].count_named(required)) < len(required):
        _refuse_other_forms(path, layouts, most)
    return matches


def _likeliest_headers(layouts: list[Layout], required: Sequence[str]) -> list[tuple[Layout, Header]]:
    found = [(layout, likeliest_header(layout.top, required)) for layout in layouts]
    most = max(header.count_named(required) for _, header in found)
    matches = [(layout, header) for layout, header in found if header.count_named(required) == most]
    if layouts[0].sheet and most == len(required):
        return matches
    # Any title is a row of words between spaces, so spaces come last.
    return [max(matches, key=lambda pair: (not pair[0].by_spaces, likeness(pair[1], required)))]


def _refuse_other_forms(path: Path, layouts: list[Layout], named: int) -> None:
    for layout, matrix in _matrices(layouts):
        if not is_number(matrix.corner) and matrix.line <= _first_numbers(layout):
            raise SwashplateError(
                f"{path}, line {matrix.line}: this is a matrix, with one input down and one across. `fit` reads it "
                "with --matrix. Unless the file names them, the first --input is the rows and the second the columns."
            )
    for layout in layouts:
        if not named and layout.top[0][0] == _first_numbers(layout):
            raise SwashplateError(
                f"{path}: there is no header. Add a row of names, or give them to `fit` or `predict` with "
                "--columns A,B,C."
            )


def _first_numbers(layout: Layout) -> int:
    return next((line for line, cells in layout.top if sum(map(is_number, cells)) > 1), layout.top[-1][0] + 1)


def _names(path: Path, layout: Layout, header: Header, required: Sequence[str], units: Mapping[str, str]) -> list[str]:
    """Each column's name: the one that it was asked for by, or else its own."""
    names = [plain(cell) for cell in header.cells]
    columns = header.columns(units)
    if missing := [name for name in required if name not in columns]:
        place = f"{path}, sheet '{layout.sheet}'" if layout.sheet else path
        for name in filter(units.get, missing):
            for column, unit in header.in_any_unit(name).items():
                if not any(column in others for others in columns.values()):
                    cause = f"{header.cells[column]} {why_not(unit, units[name])}"
                    raise SwashplateError(f"{place}: no column named {name}; {cause}.")
        listed = ", ".join(" ".join(cell[:40].split()) for cell in header.cells[:_LISTED_COLUMNS] if cell)
        raise SwashplateError(f"{place}: no column named {', '.join(missing)}. The columns found are: {listed}.")
    for name in columns:
        for column in columns[name]:
            names[column] = name
    if lost := [name for name in columns if name not in names]:
        raise SwashplateError(f"{path}: {lost[0]} and {names[columns[lost[0]][0]]} are the same column.")
    return names


def _body(
    path: Path, layout: Layout, header: Header, required: Sequence[str], read: list[int], notes: list[str]
) -> Iterator[Row]:
    """The rows up to any second header, less the title that stands over it."""
    title: Row | None = None
    started, unread = False, Unread(header, read)
    for line, cells in layout.rest:
        if started and is_another_header(cells, required, read):
            notes.append(f"Line {line} is a second header, so the table ends there. The rest was not read.")
            title = None
            break
        if line <= header.last_line or is_comment(cells):
            unread.skipped((line, cells))
            continue
        unread.kept((line, cells))
        if title:
            yield title
        row = as_wide_as(path, layout, (line, cells), len(header.cells))
        has_numbers = any(is_number(row[1][column]) for column in read)
        started = started or has_numbers
        title = None if has_numbers else row
        if has_numbers:
            yield row
    notes += unread.notes()
    if title:
        yield title


def as_wide_as(path: Path, layout: Layout, row: Row, width: int) -> Row:
    """In a workbook, cells beyond the names are remarks; in text, they mean that the row has shifted."""
    line, cells = row
    if len(cells) == width:
        return row
    if layout.by_spaces and not is_number(cells[0]):
        return line, [" ".join(cells)] + [""] * (width - 1)
    if layout.by_spaces or (any(cells[width:]) and not layout.sheet):
        way_out = "Between spaces, fill each gap." if layout.by_spaces else "Decimal commas need ';' between cells."
        raise SwashplateError(f"{path}, line {line}: {len(cells)} cells under {width} names. {way_out}")
    return line, (cells + [""] * width)[:width]
