import os
from datetime import datetime, timedelta

import numpy as np
import pytest
from openpyxl import Workbook

from swashplate import SwashplateError
from swashplate.plant.logs.formats import recording
from swashplate.plant.logs.replay import replay
from swashplate.plant.logs.verdict import error_limits, paired

HEADER = "time_s,pump_cc,motor_rpm\n"
ROWS = "0,10,400,2000,50,3\n1,12,480,1990,60,4\n"


def timed(times, heading="time_s"):
    return f"{heading};pump_cc;motor_rpm\n" + "".join(f"{time};10;{400 + row}\n" for row, time in enumerate(times))


@pytest.mark.parametrize(
    "name",
    ["log_slow_channel.csv", "log_multirate.csv", "log_repeat_time.csv", "log_clock_time.csv"],
)
def test_a_log_as_loggers_write_it_gives_the_clean_ones_error(read, cases, tractor, name):
    def error_rpm(log):
        return error_limits(paired(log, replay(log, tractor.plant), tractor.plant))["motor_rpm"].rms

    assert error_rpm(read(cases / name)) == pytest.approx(error_rpm(read(cases / "log.csv")), rel=0.005)


@pytest.mark.parametrize(
    "header",
    [
        "time_s,pump_cc,motor_rpm,pump_rpm,pressure_bar,slope_pct\nsec,cc/rev,1/min,U/min,bar,%",
        "Time,Pump,Motor,Pump,Pressure,Slope\ns,cm³/rev,rev/min,rpm,bar,%",
        "Logger 7\n\nTime (s),Pump (cm³),Motor [min⁻¹],Pump [1/min],Pressure (bar),Slope (%)",
    ],
)
def test_columns_are_found_by_name_and_unit(read, header):
    second = {name: channel.values[1] for name, channel in read(f"{header}\n{ROWS}").channels.items()}
    assert second == {"pump_cc": 12, "motor_rpm": 480, "pump_rpm": 1990, "pressure_bar": 60, "slope_pct": 4}


def test_stated_units_are_converted(read):
    log = read("Time [ms];Pump [%];Motor [rad/s];Pressure [psi]\n0;50;10,472;1450,38\n20;50;10,472;1450,38\n")
    assert log.duration_s == 0.02
    first = {name: channel.values[0] for name, channel in log.channels.items()}
    assert first == pytest.approx({"pump_cc": 21.2, "motor_rpm": 100, "pressure_bar": 100}, rel=1e-4)
    assert "Converted pressure_bar from psi to bar." in log.notes


@pytest.mark.parametrize(
    "times",
    [
        ["2025-03-30T01:59:59.5+01:00", "2025-03-30T03:00:00.0+02:00", "2025-03-30T01:00:00.5Z"],
        ["2025-12-31 23:59:59.500", "2026-01-01 00:00:00", "2026-01-01 00:00:00.500"],
        ["23:59:59,5", "00:00:00,0", "00:00:00,5"],
        ["01/02/2025 11:59:59.5 AM", "01/02/2025 12:00:00.0 PM", "01/02/2025 12:00:00.5 PM"],
        ["31.12.2025 09:00:00.250", "31.12.2025 09:00:00.750", "31.12.2025 09:00:01.250"],
        ["59:59.5", "00:00.0", "00:00.5"],
        ["1767225599.75", "1767225600.25", "1767225600.75"],
        ["-0.5", "0", "0.5"],
        ["-00:00:00.75", "-00:00:00.25", "00:00:00.25"],
    ],
)
def test_times_count_from_the_start(read, times):
    assert read(timed(times, "Timestamp")).channels["motor_rpm"].times.tolist() == [0, 0.5, 1]


def test_a_workbooks_dates_are_times(read, tmp_path):
    book = Workbook()
    book.active.append(["Time", "pump_cc", "motor_rpm"])
    for row in range(3):
        book.active.append([datetime(2025, 1, 1, 9) + timedelta(seconds=row / 2), 10.5, 400])
    book.save(tmp_path / "log.xlsx")
    log = read(tmp_path / "log.xlsx")
    assert log.duration_s == 1 and log.channels["pump_cc"].values.tolist() == [10.5] * 3


def test_samples_are_spread_over_a_coarse_clock(read):
    true_s = np.arange(7, 53) / 10
    log = read(timed(f"09:00:{int(time):02}" for time in true_s))
    assert log.channels["motor_rpm"].times == pytest.approx(true_s - true_s[0])


def test_the_newest_may_come_first(read):
    assert read(timed([4, 2, 0])).channels["motor_rpm"].values.tolist() == [402, 401, 400]


def test_each_channel_may_have_its_own_times(read):
    log = read("time,pump_cc,time,motor_rpm\n0,10,0.1,400\n1,11,0.6,410\n,,1.1,420\n")
    assert log.channels["pump_cc"].times.tolist() == [0, 1]
    assert log.channels["motor_rpm"].times.tolist() == [0.1, 0.6, 1.1]


def test_a_header_that_is_written_again_is_skipped(read):
    assert read(f"{HEADER}0,10,400\n{HEADER}# resumed\n1,10,410\n").duration_s == 1


def test_a_log_with_a_gap_in_its_first_row_is_not_taken_for_a_matrix(read):
    rows = "".join(f"09:00:0{row},{10 + row},{600 + row},{700 + row}\n" for row in range(1, 6))
    assert read(f"time,pump_cc,motor_rpm,pump_rpm\n09:00:00,n/a,600,700\n{rows}").duration_s == 4


def test_a_fast_channel_is_averaged(read):
    log = read(HEADER + "".join(f"{row / 1000},10,{400 + row % 2}\n" for row in range(20_000)))
    assert len(log.channels["motor_rpm"]) == 2000 and set(log.channels["motor_rpm"].values) == {400.5}


def test_a_log_is_split_at_gaps_and_where_the_engine_stands(read):
    times = [time for time in np.arange(300) / 10 if not 5 < time < 9]
    rows = "".join(f"{time},0,0,{0 if 20 < time < 25 else 2000}\n" for time in times)
    assert read(f"time_s,pump_cc,motor_rpm,pump_rpm\n{rows}").spans == [(0, 5), (9, 20), (25, 29.9)]


def test_the_log_ends_where_the_engines_speed_does(read):
    rows = "".join(f"{row / 10},0,0,{2000 if row <= 50 else ''}\n" for row in range(100))
    assert read(f"time_s,pump_cc,motor_rpm,pump_rpm\n{rows}").spans == [(0, 5)]


def test_codes_and_impossible_values_are_left_out_and_counted(read, cases):
    log = read(cases / "log_not_available.csv")
    assert set(log.channels["pump_rpm"].values) == {2200}
    assert 'pump_rpm: left out 2 samples marked "not available", or not a number.' in log.notes

    log = read(f"{HEADER}0,10,400\n1,10,-999\n2,10,N/A\n3,655,410\n4,10,420\n", motor_rpm={"not_available": [-999]})
    assert log.channels["motor_rpm"].values.tolist() == [400, 410, 420]
    assert log.notes[0] == "pump_cc: left out 1 sample outside -44.52 to 44.52 as pump_cc, such as 655."
    assert log.notes[1].startswith("motor_rpm: left out 2 samples")


def test_a_signal_that_is_not_found_is_named_beside_the_unused_columns(read):
    assert read(f"time_s,pump_cc,motor_rpm,pump_rpm,Line A (bar),slope_pct\n{ROWS}").notes[-2:] == [
        "pressure_bar is not in the log, and was not compared.",
        "These columns were not used: Line A (bar).",
    ]


def test_a_file_name_in_windows_1252_becomes_text(read, tmp_path):
    path = tmp_path / os.fsdecode(b"Pr\xfcf.csv")
    path.write_text(f"time_s,pump_cc,motor_rpm,a,b,c\n{ROWS}")
    assert read(path).name == "Pr\ufffdf.csv"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_long_file_in_any_encoding(read, tmp_path, encoding):
    rows = "".join(f"{row / 50},10,400,131,Öl\n" for row in range(6000))
    (tmp_path / "log.csv").write_text(f"time_s,pump_cc,motor_rpm,Oil temp (°F),remark\n{rows}", encoding=encoding)
    assert read(tmp_path / "log.csv").channels["oil_temperature_c"].values == pytest.approx([55] * 6000)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        (HEADER, "no row below the header on line 1 has a time"),
        (f"{HEADER}0,10,400\n", "the log lasts 0 s"),
        (f"{HEADER}0,10,400\n9000,10,400\n", "at most 7200 s"),
        (f"{HEADER}0,10,\n1,10,\n", "there is no usable value of motor_rpm"),
        ("step,pump_cc,motor_rpm\n0,10,400\n", "no column named time_s. The columns found are: step, pump_cc"),
        ("time_s,pump_cc,motor_rpm,motor_rpm\n0,10,400,1\n", "two columns are named motor_rpm"),
        (timed([0, 20, 40], "Time"), "Time states no unit, and its steps of 20 are hardly seconds"),
        (timed([45730.37500, 45730.37501], "Time"), "scale = 86400"),
        ("0,10,400\n1,10,400\n", "there is no header"),
        (timed([0, 1, 2, 3, 0, 1]), "goes back by 3 s"),
        (HEADER + "".join(f"{row},{600 + row},400\n" for row in range(9)), "100% of pump_cc is outside"),
    ],
)
def test_what_cannot_be_read_names_its_cause(read, text, cause):
    with pytest.raises(SwashplateError, match=cause):
        read(text)


def test_the_size_is_limited(read, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(501 * 2**20)
    with pytest.raises(SwashplateError, match="larger than the limit of 500 MB"):
        read(tmp_path / "huge.csv")
    monkeypatch.setattr(recording, "SAMPLE_LIMIT", 5)
    with pytest.raises(SwashplateError, match="more than the limit of 5 samples"):
        read(timed([0, 1, 2]))


@pytest.mark.parametrize(
    "untidy", ["2.5,10,4", "2.5,10,42.6,10,400,50", "Logger restarted, buffer full", "2.5x,10,400,50", "\0" * 500]
)
@pytest.mark.parametrize("at", [3, 30])
def test_an_untidy_line_costs_only_itself(read, untidy, at):
    rows = [f"{row},10,400,50" for row in range(30)]
    log = read("\n".join(["time_s,pump_cc,motor_rpm,pressure_bar", *rows[:at], untidy, *rows[at:]]))
    assert log.channels["motor_rpm"].values.tolist() == [400] * 30
    assert f"line {at + 2}" in log.notes[0] or "whose time is no number" in log.notes[0]


def test_rows_may_leave_out_their_last_cells_but_not_have_more(read):
    rows = "".join(f"{row},10,400{',50' * (row % 2)}\n" for row in range(30))
    assert len(read(f"time_s,pump_cc,motor_rpm,pressure_bar\n{rows}").channels["motor_rpm"]) == 30
    with pytest.raises(SwashplateError, match="line 3: 4 cells under 3 names"):
        read(HEADER + rows)


def test_an_open_quote_costs_no_row(read):
    rows = "".join(f"{row},10,400,{chr(34) + 'trailer on' if row == 150 else ''}\n" for row in range(300))
    assert read(f"time_s,pump_cc,motor_rpm,note\n{rows}").duration_s == 299
