"""One synthetic drive, as loggers and DBC editors write it. Each file must give the signals of clean.csv."""

import gzip
import re
import struct
from pathlib import Path

import can
import numpy as np
import pytest

from swashplate import SwashplateError

FILES = Path(__file__).parents[2] / "data/can"
CLEAN = np.genfromtxt(FILES / "clean.csv", delimiter=",", names=True)
DBC, LOG = (FILES / "drive.dbc").read_text(), (FILES / "drive.log").read_text()
FRAMES = [(index / 20, bytes.fromhex(line.partition("#")[2])) for index, line in enumerate(LOG.splitlines())]
J1939 = 'BA_ "ProtocolType" "J1939";\n'
LINES = {"pressure_bar": {"channel": "LineA.Pressure", "minus": "LineB.Pressure"}}


@pytest.fixture
def load(read, tmp_path):
    """The log and the DBC are each a file's name, or its content."""

    def file(given, name):
        if isinstance(given, str) and "\n" not in given:
            return FILES / given
        (tmp_path / name).write_bytes(given.encode() if isinstance(given, str) else given)
        return tmp_path / name

    return lambda log, dbc="drive.dbc", name="mine.log", **table: read(
        file(log, name), dbc=[str(file(dbc, "mine.dbc"))] if dbc else [], **table
    )


def assert_is_the_drive(log, rows=slice(None)):
    """A command in a byte is coarser, and that of the reverse coil may come a moment later."""
    for name, within in (("pump_cc", 0.35), ("motor_rpm", 1e-6), ("pressure_bar", 1e-6)):
        assert log.channels[name].times == pytest.approx(CLEAN["time_s"][rows], abs=0.04)
        assert log.channels[name].values == pytest.approx(CLEAN[name][rows], abs=within)


def noted(log, pattern):
    return any(re.search(pattern, text) for text in log.notes)


@pytest.mark.parametrize(
    ("log", "dbc", "table"),
    [
        ("drive.log", "drive.dbc", {}),
        ("clean.mf4", None, {}),
        ("unfinalised.mf4", None, {}),
        ("two_receivers.log", "two_receivers.dbc", {"pump_cc": {"channel": "ToValveF.Flow", "minus": "ToValveR.Flow"}}),
        ("plain_29bit.log", "plain_29bit.dbc", {}),
        ("two_sensors.log", "two_sensors.dbc", LINES),
        ("full_byte.log", "full_byte.dbc", {"pump_cc": {"channel": "CoilF", "minus": "CoilR"}}),
        ("relative.asc", "drive.dbc", {}),
        ("frames_and_analog.mf4", "no_pressure.dbc", {}),
        ("drive.log", "stale_value_table.dbc", {}),
        ("drive.log", "bare_decimal.dbc", {}),
        ("drive.log", "long_name.dbc", {"motor_rpm": "TransmissionHydraulicMotorShaftSpeed"}),
        ("drive.log", "long_name.dbc", {"motor_rpm": "TransmissionHydraulicMotorS_0000"}),
        ("screen_form.txt", "drive.dbc", {}),
        ("two_devices.mf4", None, {"motor_rpm": "Front.nShaft"}),
        ("time_us.csv", None, {}),
    ],
)
def test_each_file_gives_the_drive(load, log, dbc, table):
    before = (FILES / log).read_bytes()
    assert_is_the_drive(load(log, dbc, **table))
    assert (FILES / log).read_bytes() == before


@pytest.mark.parametrize(
    ("log", "dbc", "table", "cause"),
    [
        ("sensor_b_absent.log", "two_sensors.dbc", LINES, r"LineB \(0x18FEF082\) is absent"),
        ("angle_master.mf4", None, {}, "logged against angle, which is no time"),
        ("two_devices.mf4", None, {"motor_rpm": "nShaft"}, "Front.nShaft or Rear.nShaft"),
        ("frames_and_analog.mf4", None, {}, "raw CAN frames need a DBC"),
        ("frames_and_analog.mf4", "drive.dbc", {}, "Drive.pressure_bar or Analog.pressure_bar"),
        ("  can0  18FF2021   [8]  00 00 00 00 0C 00 FF FF\n", "drive.dbc", {}, "have no times"),
        ("drive.log", DBC.replace("2566856737", "2566856958"), {}, 'add the line BA_ "ProtocolType" "J1939"'),
    ],
)
def test_what_is_refused_names_its_cause(load, log, dbc, table, cause):
    with pytest.raises(SwashplateError, match=cause):
        load(log, dbc, **table)


ASC, TRC = "date Sam Sep 30 15:06:13.191 2017\nbase {}  timestamps absolute\n// version 9\n", ";$FILEVERSION={}\n"
FORMS = {
    "candump -ta -x -a": ("", "({time:.6f})  can0  RX - -  18FF2021   [8]  {hex}   'AB ..'"),
    "candump -c": ("", " ({time:.6f})  \x1b[31m can0\x1b[0m  18FF2021   [8]  {hex}"),
    "candump -tA": ("", " (2026-01-02 10:00:{time:09.6f})  can0  18FF2021   [8]  {hex}"),
    "candump -td": ("", " ({step:010.6f})  can0  18FF2021   [8]  {hex}"),
    "candump -l, FD": ("", "({time:.6f}) can0 18FF2021##1{packed}00000000 R"),
    "ASC, before a trigger": (ASC.format("hex"), "{early:.6f} 1  18FF2021x Rx d 8 {hex}  Length = 27 ID = 419373089x"),
    "ASC, with no header": ("", "{time:.6f} 1  18FF2021x Tx d 8 {hex}"),
    "ASC, decimal": (ASC.format("dec"), "{time:.6f} 1  419373089x Rx d 8 {decimal}  Length = 273910"),
    "ASC, by name": (ASC.format("hex"), "{time:.6f} 2  Drive Rx d 8 {hex}  Length = 1 BitCount = 1 ID = 419373089x"),
    "ASC, FD": (ASC.format("hex"), "{time:.6f} CANFD 1 Rx 18ff2021x Drive 1 0 9 12 {hex} 00 00 00 00 102203 13 0"),
    "TRC 1.0": (";##\n", " {count})  {ms:.0f} 18FF2021 8 {hex}"),
    "TRC 1.2": (TRC.format(1.2), " {count})  {ms:.3f} 1 Rx 18FF2021 8 {hex}"),
    "TRC 1.3": (TRC.format(1.3), " {count})  {ms:.3f} 1 Rx 18FF2021 - 8 {hex}"),
    "TRC 2.0": (TRC.format(2.0) + ";$COLUMNS=N,O,T,I,d,l,D\n", " {count} {ms:.3f} DT 18FF2021 Rx 8 {hex}"),
}


def as_text(header, form):
    fields = (
        {
            "time": time,
            "early": time - 9,
            "step": 0.05 * bool(time),
            "ms": 1000 * time,
            "count": count,
            "packed": data.hex(),
        }
        | {"hex": data.hex(" ").upper(), "decimal": " ".join(map(str, data))}
        for count, (time, data) in enumerate(FRAMES, start=1)
    )
    return header + "".join(form.format(**each) + "\n" for each in fields)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_text_and_a_line_that_is_cut(load, form):
    text = as_text(*FORMS[form])
    whole = load(text)
    assert_is_the_drive(whole)
    assert not noted(whole, "Skipped")
    last = text.splitlines()[-1]
    cut = load(text + last[: re.search(r"(FF|255) ?(FF|255)(?!20)", last, re.IGNORECASE).start() + 1])
    assert_is_the_drive(cut)
    assert noted(cut, rf"Skipped a line that could not be used, line {text.count(chr(10)) + 1}:")


def test_candumps_notes_are_told_and_its_other_frames_are_not(load):
    events = "(1000000000.01) can0 123#R\n(1000000000.02) can0 20000004#0004000000000000\n"
    log = load(
        f"DROPCOUNT: dropped 2 CAN frames on 'can0' socket (total drops 2)\n{events}{LOG}(1000000028.05) can0 18FF"
    )
    assert_is_the_drive(log)
    assert noted(log, "Skipped 2 lines .* line 1: .DROPCOUNT")


def test_a_relative_time_counts_from_any_event(load):
    header, event = "base hex timestamps relative\n", "0.02 1 Statistic: D 0 R 0\n"
    assert_is_the_drive(load(as_text(header, event + "0.03 1 18FF2021x Rx d 8 {hex}")))


@pytest.mark.parametrize("name", ["drive.log", "clean.csv", "unfinalised.mf4"])
def test_a_packed_file(load, name):
    assert_is_the_drive(load(gzip.compress((FILES / name).read_bytes()), name=f"{name}.gz"))


def test_a_packed_file_is_named_in_errors_and_may_be_cut(load, tmp_path):
    with pytest.raises(SwashplateError, match=re.escape(f"{tmp_path}/a.log.gz: raw CAN")):
        load(gzip.compress(LOG.encode()), None, "a.log.gz")
    log = load(gzip.compress(LOG.encode())[:-200])
    assert log.channels["motor_rpm"].values == pytest.approx(CLEAN["motor_rpm"][: len(log.channels["motor_rpm"])])
    assert log.duration_s > 20 and noted(log, "cut short")


def test_a_table_may_be_called_asc_and_candump_be_in_utf_16(load):
    assert_is_the_drive(load((FILES / "clean.csv").read_text(), None, "export.asc"))
    assert_is_the_drive(load(LOG.encode("utf-16")))


def test_a_blf_file_is_read_as_far_as_it_goes(load, tmp_path):
    with can.BLFWriter(tmp_path / "whole.blf", max_container_size=4800) as writer:
        for time, data in FRAMES:
            writer.on_message_received(can.Message(1.7e9 + time, 0x18FF2021, data=data))
    log = load((tmp_path / "whole.blf").read_bytes()[:-900] + bytes(2000), name="cut.blf")
    assert log.duration_s > 14 and noted(log, "cut short or damaged")
    assert log.channels["motor_rpm"].values[:280] == pytest.approx(CLEAN["motor_rpm"][:280])


@pytest.mark.parametrize(
    ("untidy", "is_noted"),
    [
        ('BO_ 5 4WD: 8 Ecu\n SG_ 2ndGear : 0|1@1+ (1,0) [0|0] ""\n', False),
        ('CM_ BO_ 5 "a 3" hose,\nover two lines"\nBO_TX_BU_ 5 : A,B;\nBA_ "Unknown" 7;\n', False),
        ('BO_ 3221225472 VECTOR__INDEPENDENT_SIG_MSG: 0 X\n SG_ Spare : 0|8@1+ (1,0) [0|0] "" X\n', False),
        (' SG_ Oil : 48|8@1+ (0,5,0) [0|0] "degC" Ecu\n', True),
        ('BO_ 0x123 Other: 8 Ecu\n SG_ pump_rpm : 0|16@1+ (1,0) [0|0] "rpm" Ecu\n', True),
        ("SIG_VALTYPE_ 2566856737 motor_rpm : 1;\nSG_MUL_VAL_ 7 A B 1-1;\n", True),
        ('VAL_ 2566856737 motor_rpm 0 "Default, no error" ;\n', False),
    ],
)
def test_an_untidy_line_of_a_dbc_costs_only_itself(load, untidy, is_noted):
    log = load("drive.log", DBC + untidy)
    assert_is_the_drive(log)
    assert "pump_rpm" not in log.channels and noted(log, r"mine.dbc: Skipped.* line 1[45]") == is_noted


FORMATS = 'BA_DEF_ BO_ "VFrameFormat" ENUM "StandardCAN","ExtendedCAN","reserved","J1939PG";\n'


@pytest.mark.parametrize(
    ("attributes", "is_j1939"),
    [
        (J1939, True),
        ('BA_DEF_DEF_ "ProtocolType" "J1939";\n', True),
        ('BA_DEF_DEF_ "ProtocolType" "J1939";\nBA_ "ProtocolType" "";\n', False),
        (FORMATS + 'BA_DEF_DEF_ "VFrameFormat" "J1939PG";\n', True),
        (FORMATS + 'BA_ "VFrameFormat" BO_ 2566856737 3;\n', True),
        (FORMATS + J1939 + 'BA_ "VFrameFormat" BO_ 2566856737 1;\n', False),
        (FORMATS + 'CM_ "Not J1939";\n', False),
    ],
)
def test_another_priority_counts_only_where_j1939_is_declared(load, attributes, is_j1939):
    log = load(LOG.replace("18FF2021", "0CFF2021", 100), DBC + attributes)
    assert len(log.channels["motor_rpm"]) == len(FRAMES) - 100 * (not is_j1939)


def test_an_open_address_takes_no_sender_that_another_message_names(load):
    dbc = (FILES / "two_sensors.dbc").read_text() + J1939
    left_open = dbc.replace(str(0x98FEF082), str(0x98FEF0FE))
    assert_is_the_drive(load("two_sensors.log", left_open, **LINES))
    for each in (dbc, left_open):
        with pytest.raises(SwashplateError, match=r"LineB .* is absent from the log. Its PGN comes from sender 0x81"):
            load("sensor_b_absent.log", each, **LINES)


def test_two_destinations_are_never_merged(load):
    dbc = re.sub(r"BO_ 2361688610.*\n.*\n", "", (FILES / "two_receivers.dbc").read_text())
    log = load("two_receivers.log", dbc.replace(str(0x8CC48122), str(0x8CC4FEFE)), pump_cc="Flow")
    assert len(log.channels["pump_cc"]) == len(FRAMES) and noted(log, "to 0x81 on bus can0.* not sender 0x22 to 0x82")


@pytest.mark.parametrize(
    ("top", "declared", "kept"), [(100, J1939, 1), (98, J1939, 0), (98, "", 0), (0, J1939, 0), (0, "", 1)]
)
def test_a_full_byte_is_data_within_the_dbcs_range(load, top, declared, kept):
    dbc = (FILES / "full_byte.dbc").read_text().replace("[0|100]", f"[0|{top}]") + declared
    assert (load("full_byte.log", dbc, pump_cc="CoilF").channels["pump_cc"].values.max() > 42.3) == kept


@pytest.mark.parametrize(("control", "destination", "pgn"), [(32, 0xFF, 0xFF20), (16, 0x05, 0xEF00)])
def test_messages_of_several_packets_are_joined(load, control, destination, pgn):
    lines = []
    for index, (time, data) in enumerate(FRAMES):
        for sender, payload in ((0x21, bytes(5) + data + b"\xff"), (0x22, b"\x11" * 14)):  # both at once
            announcement = struct.pack("<BHBB", control, 13, 2, 0xFF) + pgn.to_bytes(3, "little")
            packets = [(0xEC, announcement), (0xEB, b"\1" + payload[:7]), (0xEB, b"\2" + payload[7:])]
            lines += [
                f"({time + step / 100:.3f}) can0 1C{kind:X}{destination:02X}{sender:X}#{packet.hex()}\n"
                for step, (kind, packet) in enumerate(packets)
                if (index, step) not in ((100, 2), (101, 0))
            ]
    identifier = 0x98000021 | (pgn | destination * (control == 16)) << 8
    dbc = re.sub(r"(\d+)\|16", lambda found: f"{int(found[1]) + 40}|16", DBC).replace("2566856737", str(identifier))
    log = load("".join(sorted(lines, key=lambda line: float(line[1 : line.index(")")]))), dbc + J1939)
    assert_is_the_drive(log, ~np.isin(np.arange(len(FRAMES)), [100, 101]))
    assert noted(log, "lack one of their packets: 2")


def block(kind, links, data=b""):
    data += bytes(-len(data) % 8)
    return (
        struct.pack(f"<4s4xQQ{len(links)}Q", b"##" + kind, 24 + 8 * len(links) + len(data), len(links), *links) + data
    )


def as_a_logger_leaves_it():
    """MDF 4.11, unsorted, with the payloads in records of their own, no counts, and an open data block."""
    content = bytearray(
        struct.pack("<8s8s8s4xH30xHH", b"UnFinMF ", b"4.11    ", b"logger  ", 411, 0x25, 0) + bytes(104)
    )

    def add(*parts):
        content.extend(made := block(*parts))
        return len(content) - len(made)

    def channel(name, kind, number_type, byte, bits, following=0, parts=0, values=0):
        fields = struct.pack("<BBBBIIIIBxH48x", kind, kind == 2, number_type, 0, byte, bits, 0, 0, 0, 0)
        return add(b"CN", [following, parts, add(b"TX", [], name.encode() + b"\0"), 0, 0, values, 0, 0], fields)

    payloads = add(b"CG", [0] * 6, struct.pack("<QQHH4xII", 2, 0, 1, 0, 0, 0))
    parts = channel("CAN_DataFrame.DataBytes", 1, 10, 14, 64, values=payloads)
    for name, byte, bits in (("DataLength", 13, 8), ("BusChannel", 12, 8), ("ID", 8, 29)):
        parts = channel(f"CAN_DataFrame.{name}", 0, 0, byte, bits, parts)
    time = channel("Timestamp", 2, 4, 0, 64, channel("CAN_DataFrame", 0, 10, 8, 112, parts=parts))
    group = add(b"CG", [payloads, time, 0, 0, 0, 0], struct.pack("<QQHH4xII", 1, 0, 6, ord("."), 22, 0))
    data_group = add(b"DG", [0, group, len(content) + 64, 0], b"\1")
    add(b"DT", [])
    content[64:168] = block(b"HD", [data_group, 0, 0, 0, 0, 0], bytes(32))
    for index, (time, data) in enumerate(FRAMES):
        content += struct.pack("<BdIBBQBI8s", 1, time, 0x18FF2021, 1, 8, 12 * index, 2, 8, data)
    return bytes(content)


@pytest.mark.parametrize("lost_bytes", [0, 5, 20])
def test_a_can_loggers_unfinalised_mdf_file(load, lost_bytes):
    content = as_a_logger_leaves_it()
    log = load(content[: len(content) - lost_bytes], name="00000001.MF4")
    assert_is_the_drive(log, slice(len(FRAMES) - bool(lost_bytes)))
    assert noted(log, "did not finalise")


@pytest.mark.parametrize("is_chained", [False, True])
def test_an_unfinalised_mdf_file_that_is_sorted(load, is_chained):
    content = bytearray((FILES / "unfinalised.mf4").read_bytes())
    data, group, data_group = (content.index(kind) for kind in (b"##DT", b"##CG", b"##DG"))
    content[group + 80 : group + 88] = bytes(8)  # its count of records
    if is_chained:
        records = bytes(content[data + 24 : data + struct.unpack_from("<Q", content, data + 8)[0]])
        following = 0
        for offset, part in ((8000, records[8000:]), (0, records[:8000])):
            content += bytes(-len(content) % 8)
            at = len(content)
            content += block(b"DT", [], part)
            content[at + 8 : at + 16] = struct.pack("<Q", 24 + len(part))
            made = block(b"DL", [following, at], struct.pack("<B3xIQ", 0, 1, offset))
            following = len(content)
            content += made
        content[data_group + 40 : data_group + 48] = struct.pack("<Q", following)
    assert_is_the_drive(load(bytes(content), None, "mine.mf4"))


def test_no_similar_name_stands_in_for_an_absent_signal(load):
    dbc = DBC.replace("pressure_bar", "Loop") + 'BO_ 5 Other: 8 Ecu\n SG_ loop : 0|8@1+ (1,0) [0|0] "bar" Ecu\n'
    with pytest.raises(SwashplateError, match=r"Other \(0x5\) is absent"):
        load("drive.log", dbc, pressure_bar="loop")
