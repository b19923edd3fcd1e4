import zipfile

import numpy as np
import pytest
from openpyxl import Workbook

from swashplate.common.errors import SwashplateError
from swashplate.common.tables.reader import Form, read_table
from swashplate.plant.surrogates.samples import read_samples

COLUMNS = ["speed_rpm", "ratio_pct", "efficiency_pct"]
VALUES = [[1000, 12.5, 41.25], [2600, 100, 78.5]]
HEADER = ",".join(COLUMNS)


def written(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "bench.csv"
    path.write_bytes(text.encode(encoding))
    return path


def values(path):
    table = read_table(path, COLUMNS)
    return np.column_stack([table.numbers(name) for name in COLUMNS]).tolist()


FORMS = {
    "semicolons": "speed_rpm;ratio_pct;efficiency_pct\r\n1.000;12,5;41,25\r\n2.600;100;78,5\r\n",
    "tabs": "speed_rpm\tratio_pct\tefficiency_pct\n1 000\t12.5\t41.25\n2 600\t100\t78.5",
    "quoted commas": f'{HEADER}\n1000,"12,5","41,25"\n2600,100,"78,5"',
    "title": f"Bench 3, pump A, warm, second run\nOil,VG 46\n\n{HEADER}\n\n1000,12.5,41.25\n,,\n2600,100,78.5",
    "units below": "Speed,Ratio,Efficiency\n[rpm],[%],[%]\n1000,12.5,41.25\n2600,100,78.5",
    "units above": "Bench 3\nrpm,%,%\nSpeed,Ratio,Efficiency\n1000,12.5,41.25\n2600,100,78.5",
    "units in names": " Speed (RPM) , Ratio [%] ,EFFICIENCY %\n1000,12.5,41.25\n2600,100,78.5",
    "full width": f"{HEADER}\n1000,\uff11\uff12\uff0e\uff15,41.25\n2600,100,78.5",
    "percent signs": f"{HEADER}\n1000,12.5%,41.25 %\n2600,100%,78.5 %",
    "commented header": f"# made by numpy\n# {HEADER}\n1e3,12.5,41.25\n# remark\n2.6E+03,100,78.5",
    "spaces": "Bench 3 warm\nSpeed (rpm) Ratio (%) efficiency_pct\n 1000  12.5 41.25\n2600 100 78.5",
    "aligned": "speed rpm  ratio pct  efficiency pct\n1000 12,5 41,25\n2600 100 78,5",
    "spaces with units below": "# Speed Ratio Efficiency\n[rpm] [%] [%]\n1000 12.5 41.25\n2600 100 78.5",
    "another table below": f"{HEADER}\n1000,12.5,41.25\n2600,100,78.5\n\nOil at 80 C\nflow,power,noise\n1,2,3",
    "other columns": f"date;{HEADER.replace(',', ';')};firmware\n1.2.2025;1000;12,5;41,25;1.5\nx;2600;100;78,5;1.5",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_numbers(tmp_path, form):
    assert values(written(tmp_path, FORMS[form])) == VALUES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    table = read_table(written(tmp_path, "Öl;Drehzahl\n°C;1/min\n50,5;900\n", encoding), ["öl", "drehzahl"])
    assert (table.units, table.numbers("öl")[0]) == (["degC", "rpm"], 50.5)


def test_a_workbook_with_a_cover_sheet_percent_formats_and_text_cells(tmp_path):
    book = Workbook()
    book.active.append(["Cover", "page", "with", "many", "words"])
    sheet = book.create_sheet("Run 2")
    for row in (["Title"], [], [None, *COLUMNS], [None, 1000, 0.125, "41,25"], [None, 2600, 1, 78.5, "remark"]):
        sheet.append(row)
    sheet["C4"].number_format = sheet["C5"].number_format = "0.0%"
    book.save(tmp_path / "bench.xlsx")
    assert values(tmp_path / "bench.xlsx") == VALUES
    assert read_table(tmp_path / "bench.xlsx", COLUMNS).sheet == "Run 2"


def test_a_damaged_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bench.xlsx", "w") as archive:
        archive.writestr("other.txt", "")
    with pytest.raises(SwashplateError, match="not a readable"):
        read_table(tmp_path / "bench.xlsx", COLUMNS)


def test_a_percent_sign_is_a_hundredth_unless_the_column_is_in_percent(tmp_path):
    table = read_table(written(tmp_path, "wear,wear_pct\n10 %,10 %\n"), ["wear"])
    assert (table.numbers("wear")[0], table.numbers("wear_pct")[0]) == (0.1, 10)


def test_incomplete_rows_are_counted_and_named(tmp_path):
    lines = [f"run,{HEADER}", "n/a,n/a,n/a,n/a", "1,1000,12.5,41.25", "#N/A,1200,,50", "3,2600,100,78.5", "Mean,1,2,3"]
    samples = read_samples(written(tmp_path, "\n".join(lines)), COLUMNS[:2], COLUMNS[2:])
    assert np.hstack([samples.points, samples.measured]).tolist() == VALUES
    assert samples.notes == [
        "Dropped 3 of 5 rows.",
        "Dropped line 2, speed_rpm: expected a number, found 'n/a'.",
        "Dropped line 4, ratio_pct: expected a number, found an empty cell.",
        "Dropped line 6: a summary row.",
        "These columns were not used: run.",
    ]


def test_many_dropped_rows_are_named_as_ranges(tmp_path):
    text = f"{HEADER}\n1000,12.5,41.25\n2600,100,78.5\n" + "1,2,\n" * 50
    assert read_samples(written(tmp_path, text), COLUMNS[:2], COLUMNS[2:]).notes[-1] == "Also dropped lines 24–53."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("speed_rpm,Ratio [%],Torque\n1,2,3", r"no column named efficiency_pct.*speed_rpm, Ratio \[%\], Torque"),
        (f"{HEADER}\n", "no rows below"),
        (f"{HEADER}\n1000,12,5,41,25", "line 2: 5 cells under 3 names"),
        (f"{HEADER}\n1,2,3\n#N/A,2,3", "line 3, speed_rpm"),
        (f"{HEADER}\n1,2,3\n1 2,2,3", "line 3, speed_rpm"),
        (f"{HEADER}\n1,2,1e999", "line 2, efficiency_pct"),
        (f"{HEADER},Speed rpm\n1,2,3,4", "two columns"),
        (f"{HEADER.replace(',', ' ')}\n1 2 3\n4 6", "line 3: 2 cells under 3 names"),
        ("Speed (km/h),ratio_pct,efficiency_pct\n1,2,3", "km/h, which measures something else than rpm"),
        ("speed_rpm;ratio_pct;efficiency_pct\n1.000;10;40", "decimals or thousands"),
    ],
)
def test_bad_tables_are_refused_with_their_cause(tmp_path, text, message):
    with pytest.raises(SwashplateError, match=message):
        values(written(tmp_path, text))


@pytest.mark.parametrize(("number_format", "expected"), [("0.0%", 7850), ("0.0_%", 78.5), ('0.0"%"', 78.5)])
def test_only_a_true_percent_format_scales_a_cell(tmp_path, number_format, expected):
    book = Workbook()
    book.active.append(["eta_pct"])
    book.active.append([78.5])
    book.active["A2"].number_format = number_format
    book.save(tmp_path / "bench.xlsx")
    assert read_table(tmp_path / "bench.xlsx", ["eta_pct"]).numbers("eta_pct").tolist() == [expected]


@pytest.mark.parametrize(
    "text",
    [
        ",1000,2600\n50,71.5,72.5\n120,74.5,\n",
        "Pump A\nbar \\ rpm;1000;2600\n50;71,5;72,5\n120;74,5;-\n\nAt 80 C;1000;2600\n50;1;2\n",
        "\t1000\t2600\n50\t71.5\t72.5\n120\t74.5\t\n\t1000\t2600\n50\t1\t2\n",
        "  1000 2600\n50 71.5 72.5\n120 74.5 -\n",
        ",,Speed (rpm),\n,,1000,2600\nPressure (MPa),5,71.5,72.5\n,12,74.5,\n",
        "Speed (rpm),1000,2600\n50,71.5,72.5\n120,74.5,\n",
        "Speed (1/min) / Pressure (MPa),1000,2600\n5,71.5,72.5\n12,74.5,\n",
        "Pressure / MPa,1000,2600\n5,71.5,72.5\n12,74.5,\n",
        "0,1000,2600\n50,71.5,72.5\n120,74.5,\n",
        "p,1000 rpm,2600 rpm\n5 MPa,71.5,72.5\n12 MPa,74.5,\n",
    ],
)
def test_matrices(tmp_path, text):
    samples = read_samples(written(tmp_path, text), ["pressure_bar", "speed_rpm"], ["eta"], form=Form(matrix=True))
    expected = [[50, 1000, 71.5], [50, 2600, 72.5], [120, 1000, 74.5]]
    assert np.hstack([samples.points, samples.measured]) == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}\n1000,10,40\n1200,20,50\n1400,30,60\n", "found no matrix"),
        ("rpm,T10,T20\n100,50,60\n200,60,70\n300,70,80\n", "found no matrix"),
        ("x,10,20,30\n,1,2,3\n100,50,60,70\n", "line 2: the row's level is ''"),
        (",10,20,30\n,1,2,3\n100,50,60,70\n", "line 3: a number stands before"),
        ("x,10 rpm,20 rad/s\n100,50,60\n200,55,65\n", "different units"),
        ("x,10,20\n100,50,5,60,5\n", "5 cells, where the matrix has 3"),
    ],
)
def test_what_is_no_matrix_is_refused(tmp_path, text, message):
    with pytest.raises(SwashplateError, match=message):
        read_samples(written(tmp_path, text), ["pressure_bar", "speed_rpm"], ["eta"], form=Form(matrix=True))
