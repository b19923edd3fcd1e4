"""Frames are encoded by cantools and written by python-can, and decoded by us."""

import can
import cantools
import numpy as np
import pytest

from swashplate import SwashplateError

DBC = """VERSION ""
BU_: ECU
BO_ 2364540158 EEC1: 8 ECU
 SG_ EngSpeed : 24|16@1+ (0.125,0) [0|8191.875] "rpm" ECU
BO_ 291 Drive: 8 ECU
 SG_ PumpCmd : 5|13@0- (0.02,0) [-80|80] "cc" ECU
 SG_ Shaft : 17|15@1- (0.5,-100) [-8000|8000] "rpm" ECU
 SG_ Loop : 32|32@1- (1,0) [-99|99] "MPa" ECU
BO_ 292 Slow: 2 ECU
 SG_ Page M : 0|8@1+ (1,0) [0|255] "" ECU
 SG_ Oil m1 : 8|8@1+ (1,-40) [-40|215] "degC" ECU
 SG_ Fuel m2 : 8|8@1+ (1,0) [0|255] "%" ECU
VAL_ 292 Oil 150 "Not available" ;
SIG_VALTYPE_ 291 Loop : 1;
BA_DEF_ "ProtocolType" STRING ;
BA_ "ProtocolType" "J1939";
"""
MAPPING = {
    "pump_cc": "PumpCmd",
    "motor_rpm": "Drive.Shaft",
    "pressure_bar": "Loop",
    "pump_rpm": "EngSpeed",
    "oil_temperature_c": "Oil",
}
COUNT = 40
PUMP_CC, SHAFT_RPM, LOOP_MPA = np.arange(COUNT) * 2.0 - 40, np.arange(COUNT) * 100.5 - 2000, np.arange(COUNT) / 4 - 5


def frames():
    encode = cantools.database.load_string(DBC).encode_message
    for index in range(COUNT):
        drive = {"PumpCmd": PUMP_CC[index], "Shaft": SHAFT_RPM[index], "Loop": LOOP_MPA[index]}
        engine = encode("EEC1", {"EngSpeed": 0xFE00 / 8 if index == 9 else 1800 + index})
        slow = {"Page": 1, "Oil": 110 if index == 3 else 60} if index % 2 else {"Page": 2, "Fuel": 5}
        for identifier, payload in (
            (0x123, encode("Drive", drive)),
            (0x0CF00400 if index % 2 else 0x18F00400, engine),  # at two priorities
            (0x0CF00403, b"\xff" * 8),  # from a second sender
            (0x124, encode("Slow", slow)),
            (0x7FF, b"\x01"),
        ):
            time_s = 1.7e9 + index / 20
            yield can.Message(time_s, identifier, is_extended_id=identifier > 0x7FF, data=payload, channel=1)


def written(folder, suffix, dbc=DBC):
    with can.Logger(folder / f"log{suffix}") as logger:
        for frame in frames():
            logger(frame)
    (folder / "bus.dbc").write_text(dbc, encoding="cp1252")
    return folder / f"log{suffix}", str(folder / "bus.dbc")


@pytest.mark.parametrize("suffix", [".mf4", ".blf", ".asc", ".trc", ".log"])
def test_each_format_gives_the_signals(read, tmp_path, suffix):
    path, dbc = written(tmp_path, suffix)
    log = read(path, dbc=dbc, **MAPPING)
    assert log.channels["motor_rpm"].times == pytest.approx(np.arange(COUNT) / 20, abs=1e-3)
    assert log.channels["pump_cc"].values == pytest.approx(PUMP_CC)
    assert log.channels["motor_rpm"].values == pytest.approx(SHAFT_RPM)
    assert log.channels["pressure_bar"].values == pytest.approx(10 * LOOP_MPA)
    assert log.channels["pump_rpm"].values.tolist() == [1800 + index for index in range(COUNT) if index != 9]
    assert log.channels["oil_temperature_c"].values.tolist() == [60] * (COUNT // 2 - 1)
    assert log.notes[0].startswith("EngSpeed was taken from sender 0x00") and "not sender 0x03" in log.notes[0]
    assert any(text.startswith("EngSpeed: left out 1 sample") for text in log.notes)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("BO_ 292", ' SG_ Overlap : 0|32@1+ (1,0) [0|0] "°" ECU\nBO_ 292'),
        ("2364540158", "217056510"),  # without the bit that marks it as extended
        ("VAL_", 'CM_ BO_ 291 "the 3" hose";\nBA_ "Undefined" BO_ 291 7;\nVAL_'),
    ],
)
def test_a_dbc_that_cantools_refuses_is_read(read, tmp_path, old, new):
    with pytest.raises(cantools.database.UnsupportedDatabaseFormatError):
        cantools.database.load_string(DBC.replace(old, new))
    path, dbc = written(tmp_path, ".log", DBC.replace(old, new))
    assert read(path, dbc=dbc, **MAPPING).channels["pump_rpm"].values[1] == 1801


def test_what_is_wrong_is_named(read, tmp_path):
    path, dbc = written(tmp_path, ".log")
    with pytest.raises(SwashplateError, match="raw CAN frames need a DBC file"):
        read(path)
    with pytest.raises(SwashplateError, match=r"signals found are: EngSpeed \[rpm\], PumpCmd \[cc\]") as refusal:
        read(path, dbc=dbc)
    assert 'pump_rpm = "EngSpeed"' in str(refusal.value)
    (tmp_path / "other.dbc").write_text('BO_ 5 Door: 1 ECU\n SG_ Open : 0|1@1+ (1,0) [0|1] "" ECU\n')
    with pytest.raises(SwashplateError, match="defines none of its frames, such as 0x123"):
        read(path, dbc=str(tmp_path / "other.dbc"))
    with pytest.raises(SwashplateError, match="not a DBC file"):
        read(path, dbc=str(path))
    (tmp_path / "noise.blf").write_bytes(bytes(range(256)))
    with pytest.raises(SwashplateError, match="not a readable BLF file"):
        read(tmp_path / "noise.blf", dbc=dbc)
