import gc
import sys

import numpy as np
import pytest
from asammdf import MDF, Signal

from swashplate import SwashplateError

FAST_S, SLOW_S = np.arange(100) / 50, np.arange(20) / 10
PUMP = Signal(np.full(20, 10.0), SLOW_S, name="pump_cc")


def saved(folder, *groups, version="4.10"):
    with MDF(version=version) as mdf:
        for number, group in enumerate(groups):
            mdf.append(group, **({"acq_name": f"ECU{number}"} if version[0] == "4" else {}))
        return mdf.save(folder / "log")


@pytest.mark.parametrize("version", ["3.30", "4.10"])
def test_groups_at_their_own_rates_with_conversions_and_units(read, tmp_path, version):
    speed = Signal(np.arange(100, dtype="u2"), FAST_S, name="Shaft", unit="rpm", conversion={"a": 0.5, "b": 100})
    pressure = Signal(np.full(100, 12.5), FAST_S, name="Pressure", unit="MPa")
    log = read(saved(tmp_path, [speed, pressure], [PUMP], version=version), motor_rpm="Shaft")
    assert log.channels["motor_rpm"].values == pytest.approx(100 + np.arange(100) / 2)
    assert log.channels["pressure_bar"].values == pytest.approx([125] * 100)
    assert log.channels["pump_cc"].times == pytest.approx(SLOW_S)


def test_a_file_with_our_names_needs_no_mapping(read, cases):
    channels = read(cases / "log.mf4").channels
    assert {name: set(each.values) for name, each in channels.items()} == {"pump_cc": {10}, "motor_rpm": {500}}


def test_invalid_samples_and_values_in_words_are_left_out(read, tmp_path):
    raw = np.where(np.arange(100) == 5, 999, 800).astype("u2")
    words = {"val_0": 999, "text_0": b"not available", "default_addr": {"a": 0.5, "b": 0}}
    speed = Signal(raw, FAST_S, name="motor_rpm", conversion=words, invalidation_bits=np.arange(100) == 7)
    log = read(saved(tmp_path, [speed], [PUMP]))
    assert log.channels["motor_rpm"].values.tolist() == [400] * 98
    assert log.notes[0].startswith("motor_rpm: left out 2 samples")


def test_two_channels_of_one_name_are_told_apart_by_their_group(read, tmp_path):
    path = saved(tmp_path, *([Signal(np.full(100, rpm), FAST_S, name="motor_rpm")] for rpm in (1.0, 2.0)), [PUMP])
    with pytest.raises(SwashplateError, match=r"Name one as log.motor_rpm: ECU0.motor_rpm or ECU1.motor_rpm"):
        read(path)
    assert set(read(path, motor_rpm="ECU1.motor_rpm").channels["motor_rpm"].values) == {2}


@pytest.mark.parametrize(("kept", "cause"), [(0, "not an MDF file"), (300, "not a readable MDF file")])
def test_a_damaged_file(read, cases, tmp_path, capfd, kept, cause):
    (tmp_path / "cut.mf4").write_bytes((cases / "log.mf4").read_bytes()[:kept])
    with pytest.raises(SwashplateError, match=cause):
        read(tmp_path / "cut.mf4")
    gc.collect()
    assert capfd.readouterr() == ("", "")


def test_a_missing_library_is_named(read, cases, monkeypatch):
    monkeypatch.setitem(sys.modules, "asammdf", None)
    with pytest.raises(SwashplateError, match=r"needs asammdf.*pip install ..\[logs\]"):
        read(cases / "log.mf4")
