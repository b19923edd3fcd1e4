"""Each row and column of a table is read, spoken of, or refused by its place."""

from pathlib import Path

import numpy as np
import pytest

from swashplate.common.errors import SwashplateError
from swashplate.common.tables.reader import Form, read_table
from swashplate.plant.surrogates.samples import read_samples

TABLES = Path(__file__).parents[1] / "data/tables"


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "bench.csv").write_text(text, encoding="utf-8", newline="")
        return tmp_path / "bench.csv"

    return write


def matrix(path, target="efficiency_pct"):
    read = read_samples(path, ["pressure_bar", "speed_rpm"], [target], form=Form(matrix=True))
    return {
        tuple(point.round(6)): value for point, (value,) in zip(read.points, read.measured, strict=True)
    }, read.notes


@pytest.mark.parametrize(
    "notes",
    [
        {1: '"trailer on'},
        {1: '"trailer on', 3: 'a hose of 3"'},
        {1: '"trailer on', 45: '"off"'},
        {49: '"the last'},
        {1: '"two\nlines, with ""quotes"""', 2: '"a, b"'},
    ],
)
@pytest.mark.parametrize("row", ["{0},{1},{2}", "{0},{2},{1}", "{2},{0},{1}"])
def test_a_quote_swallows_no_row(written, notes, row):
    lines = [row.format(index, 2 * index, notes.get(index, "")) for index in range(50)]
    table = read_table(written("\r\n".join(['"A title', row.format("a", "b", "note"), *lines])), ["a", "b"])
    assert table.numbers("b").tolist() == list(range(0, 100, 2))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("run,a,b\n#1,1,2\n#2,2,3\n3,4,5\n", "Rows that start with # were not read: 2, from line 2."),
        ("aa,b\n1,2\n3,4\na,b\n5,6\n", "Rows that stand above the header were not read: 2, from line 2."),
        ("a,,b\n1,,2\n3,9,4\n", "Columns that have no name were not read: 2, with numbers from line 3."),
    ],
)
def test_numbers_outside_the_table_are_spoken_of(written, caplog, text, note):
    read_table(written(text), ["a", "b"])
    assert note in caplog.text


def test_a_fit_names_the_columns_that_it_did_not_use(written):
    read = read_samples(written("a,b,Oil (°C)\n1,2,50\n2,3,80\n"), ["a"], ["b"])
    assert read.notes == ["These columns were not used: Oil (°C)."]


def test_the_sample_matrices():
    assert matrix(TABLES / "transposed_above.csv")[0][120, 1800] == 78
    with pytest.raises(SwashplateError, match=r"line 1: column 4 is headed '1800\*'"):
        matrix(TABLES / "typo_level4.csv")


@pytest.mark.parametrize(
    "text",
    [
        ",Pressure (MPa),\nSpeed,5,12\n1000,71,74\n2600,72,79\n",
        ",Pressure (MPa),\nPump A,,\n,Oil at 50 °C,\n,5,12\n1000,71,74\n2600,72,79\n",
        ",Pressure,\nMPa,5,12\n1000,71,74\n2600,72,79\n",
        "n [1/min] \\ p [MPa],5,12\n1000,71,74\n2600,72,79\n",
        ",,50,120\nPump speed,1000,71,74\n,2600,72,79\n",
        ",5 MPa,12 MPa\n1000,71,74\n2600,72,79\n",
        ",5,12\n,MPa,MPa\n1000,71,74\n2600,72,79\n",
        ",50,120\nrpm,%,%\n1000,71,74\n2600,72,79\n",
        ",Speed (rpm),\nLoad (MPa),1000,2600\n5,71,72\n12,74,79\n",
        "[kPa],1000,2600\n5000,71,72\n12000,74,79\n",
        "Efficiency (%),1000,2600,Mean\n50,71,72,71.5\n120,74,79,76.5\nMean,72.5,75.5,74\n",
    ],
)
def test_a_matrix_is_read_by_its_names_and_units(written, text):
    assert matrix(written(text))[0] == {(50, 1000): 71, (50, 2600): 72, (120, 1000): 74, (120, 2600): 79}


@pytest.mark.parametrize("top", ["Leakage (l/h),1000,2600", "Leakage (l/h),,\n,1000,2600", ",1000,2600\n,l/h,l/h"])
def test_a_matrix_states_the_unit_of_its_values(written, top):
    values, _ = matrix(written(f"{top}\n50,60,90\n120,120,180\n"), "leakage_lpm")
    assert list(values.values()) == pytest.approx([1, 1.5, 2, 3])


def test_a_matrix_says_what_it_assumed_and_left_out(written):
    _, notes = matrix(written("Speed (rpm),1000,2600,Mean\n50,71,72,71.5\n#80,1,2,3\n120,74,79,76.5\n"))
    assert notes == [
        "The file does not say which input runs across, so speed_rpm was taken: 1000 to 2600.",
        "Line 3 starts with #, and was not read.",
        "Column 4, headed 'Mean', has no level and was not read.",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",1000*,1800,2600\n50,1,2,3\n120,4,5,6\n", "column 2 is headed '1000\\*'"),
        (",1000,1800,26OO\n50,1,2,3\n120,4,5,6\n", "column 4 is headed '26OO'"),
        (",1000,,2600\n50,1,2,3\n120,4,5,6\n", "column 3 is headed ''"),
        (",1000,1800,2600\n50*,1,2,3\n120,4,5,6\n", "line 2: the row's level is '50\\*'"),
        (",1000,1800,2600\nidle,1,2,3\n120,4,5,6\n", "line [23]"),
        (",1000,1800,2600\n,1,2,3\n120,4,5,6\n", "line [23]"),
        (",1000,1800,2600\n50,1,2,3\n~120,4,5,6\n190,7,8,9\n", "line 3: the row's level is '~120'"),
        ("Oil (°C) \\ rpm,1000,2600\n50,1,2\n80,4,5\n", "measures something else"),
        ("Speed \\ rpm,1000,2600\n50,1,2\n80,4,5\n", "speed both down and across"),
    ],
)
def test_a_matrix_with_a_doubtful_level_is_refused_by_its_place(written, text, cause):
    with pytest.raises(SwashplateError, match=cause):
        matrix(written(text))


@pytest.mark.parametrize(
    ("heading", "name", "unit", "expected"),
    [
        ("fault_temperature_offset (°C)", "fault_temperature_offset_k", "K", 18),
        ("Temperature rise (°F)", "temperature_rise_c", "degC", 10),
        ("Delta T (°C)", "delta_t_k", "K", 18),
        ("Oil temperature (°C)", "oil_temperature_k", "K", 291.15),
    ],
)
def test_a_temperature_difference_is_not_a_temperature(written, heading, name, unit, expected):
    assert read_table(written(f"{heading}\n18\n"), [name]).numbers(name, unit) == pytest.approx(np.array([expected]))


def test_a_scenarios_offset_in_celsius(tractor):
    (offset,) = tractor.scenario(str(TABLES / "offset_c.csv")).switches.values()
    assert offset.values.max() == 10
