"""XCP through pyxcp, with every address taken from the A2L, which a2ltool checks."""

import math
import queue
import random
import re
import struct
import subprocess
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import can
import numpy as np
import pytest
from pyxcp.config import create_application_from_config
from pyxcp.master import Master
from pyxcp.types import XcpResponseError

from swashplate.codegen.ecu import files
from swashplate.codegen.ecu.messages import EXTENDED
from swashplate.pil.can_drive import Frame
from swashplate.plant.drive_signals import CalibrationState
from tests.ecu.bench import A2l, Senders, drive, scenario_file

WORKING, REFERENCE, DRIVE_PAGE, TOOL_PAGE, STORE = 0, 1, 1, 2, 1
ACCEPTED, OUT_OF_RANGE, NOT_AT_STANDSTILL = range(3)
CURVE, THRESHOLD = "work_half_pedal_pct", "forward_threshold_ma"


class BenchBus(can.BusABC):
    """Each command takes the bench one tick on."""

    def __init__(self, bench, slave):
        super().__init__("bench")
        self._bench, self._slave, self._answers = bench, slave, queue.SimpleQueue()

    def send(self, message, timeout=None):
        for frame in self._bench.tick(Frame(message.arbitration_id | EXTENDED, bytes(message.data))):
            if frame.id == self._slave and frame.data[0] >= 0xFE:
                self._answers.put(can.Message(arbitration_id=frame.id & ~EXTENDED, data=frame.data))

    def _recv_internal(self, timeout):
        try:
            return self._answers.get(timeout=0.005), False
        except queue.Empty:
            return None, False


class Tool(Master):
    def __init__(self, bus, a2l):
        identifiers = {"can_id_master": a2l.master, "can_id_slave": a2l.slave}
        config = {"Transport": {"CAN": identifiers}, "General": {"disable_error_handling": True}}
        super().__init__("can", create_application_from_config(config), transport_layer_interface=bus)
        self.a2l = a2l

    def read(self, name):
        return struct.unpack(self.a2l.formats[name], self.shortUpload(4, self.a2l.addresses[name])[:4])[0]

    def write(self, name, value):
        self.setMta(self.a2l.addresses[name])
        self.download(struct.pack(self.a2l.formats[name], value))


@pytest.fixture(scope="module")
def a2l(node):
    return A2l(files.a2l(node))


@pytest.fixture
def tool(bench, a2l):
    bench.values["service_switch"] = 1
    bench.wait(0.1)
    with BenchBus(bench, a2l.slave) as bus, Tool(bus, a2l) as tool:
        tool.connect()
        yield tool


def refused(error):
    return pytest.raises(XcpResponseError, match=error)


def test_a2ltool_finds_no_fault_and_reads_the_bus_settings(a2l, tmp_path):
    (tmp_path / "a.a2l").write_text(a2l.text)
    command = [Path(sys.executable).with_name("a2ltool"), "a.a2l", "--strict", "--check", "--show-xcp"]
    # The clean-up drops each IF_DATA that does not follow the file's A2ML.
    command += ["--ifdata-cleanup", "--output", "b.a2l"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert all(each in said for each in ("No problems found", "0x1CEF03F9", "0x1CEFF903", "250 kbps"))
    assert (tmp_path / "b.a2l").read_text().count("/begin IF_DATA") == 2


def test_the_slave_describes_itself_as_the_a2l_does(tool, a2l):
    assert tool.identifier(1) == "quick" and f'EPK "{tool.identifier(5)}"' in a2l.text
    info, event = tool.getDaqProcessorInfo(), tool.getDaqEventInfo(0)
    assert f"DAQ {info.daqProperties.daqConfigType} {info.maxDaq} {info.maxEventChannel} {info.minDaq} " in a2l.text
    assert (event.eventChannelTimeCycle, event.eventChannelTimeUnit) == (50, "EVENT_CHANNEL_TIME_UNIT_1MS")
    assert tool.getDaqResolutionInfo().maxOdtEntrySizeDaq == 7 and tool.getPagProcessorInfo().maxSegments == 1
    assert not tool.getCommModeInfo().commModeOptional.masterBlockMode


def test_it_knows_just_the_commands_that_the_a2l_lists(bench, a2l):
    from pyxcp.types import Command

    def is_known(code):
        bench.tick(Frame(a2l.master, b"\xff\0"))
        answer = next(each for each in bench.tick(Frame(a2l.master, bytes([code]) + bytes(7))) if each.id == a2l.slave)
        return answer.data[:2] != b"\xfe\x20"

    listed = {Command[name] for name in re.findall(r"OPTIONAL_CMD (\w+)", a2l.text)}
    assert set(filter(is_known, range(256))) == listed | {0xFF, 0xFE, 0xFD, 0xFC}
    assert all(f'"{each.name}" = {each.value}' in a2l.text for each in listed)


def test_every_signal_can_be_measured_at_once(tool, bench, a2l):
    bench.values |= {"inch_pedal_pct": 12.5, "pressure_bar": -7.25}
    names = a2l.measurements
    assert set(bench.node.signals.all) <= set(names)
    tool.freeDaq()
    tool.allocDaq(1)
    tool.allocOdt(0, len(names))
    for odt in range(len(names)):
        tool.allocOdtEntry(0, odt, 1)
    for odt, name in enumerate(names):
        tool.setDaqPtr(0, odt, 0)
        tool.writeDaq(0xFF, 4, 0, a2l.addresses[name])
    for prescaler, overloads in ((2, False), (1, True)):
        tool.setDaqListMode(0, 0, 0, prescaler, 0)
        tool.startStopDaqList(2, 0)
        tool.startStopSynch(1)
        packets = [each.data for each in bench.wait(1) if each.id == a2l.slave]
        tool.startStopSynch(0)
        samples = {name: [] for name in names}
        for packet in (each for each in packets if each[0] < len(names)):
            samples[names[packet[0]]] += struct.unpack_from(a2l.formats[names[packet[0]]], packet, 1)
        assert all(len(each) >= 9 for each in samples.values()) and set(np.diff(samples["sensor_count"])) == {2}
        assert any(each[:2] == b"\xfd\x06" for each in packets) == overloads
    assert (samples["inch_pedal_pct"][0], samples["pressure_bar"][0], samples["seat"][0]) == (12.5, -7.25, 1)
    assert samples["engine_request_rpm"][0] == 1500 and samples[f"{CURVE}_in_force"][0] == 40
    assert not [each for each in bench.wait(0.2) if each.id == a2l.slave]


def test_nothing_outside_the_a2l_can_be_read_or_written(bench, a2l):
    def succeeds(*commands):
        answers = [each.data for one in commands for each in bench.tick(Frame(a2l.master, one)) if each.id == a2l.slave]
        return answers[-1][0] == 0xFF

    bench.values["service_switch"] = 1
    bench.wait(0.1)
    assert succeeds(b"\xff\0", b"\xd6", b"\xd5\0\1\0", b"\xd4\0\0\0\1", b"\xd3\0\0\0\0\1")
    epk = int(re.search(r"ADDR_EPK (\w+)", a2l.text)[1], 16)
    readable = {each + byte for each in a2l.addresses.values() for byte in range(4)}
    readable |= set(range(epk, epk + len(bench.node.epk)))
    writable = {a2l.addresses[name] + byte for name in (*a2l.limits, "calibrate_request") for byte in range(4)}
    edges = [each for each in readable if not {each - 1, each + 1} <= readable]
    for address in {0, 2**32 - 2, *(each + step for each in edges for step in range(-4, 5))}:
        block, at = set(range(address, address + 4)), struct.pack("<I", address)
        assert succeeds(b"\xf4\4\0\0" + at) == (block <= readable)
        assert succeeds(b"\xf6\0\0\0" + at, b"\xf3\0\0\0\4\0\0\0") == (block <= readable)
        assert succeeds(b"\xe2\0\0\0\0\0", b"\xe1\xff\4\0" + at) == (block <= readable)
        assert succeeds(b"\xf6\0\0\0" + at, b"\xf0\4" + bytes(4)) == (block <= writable and address % 4 == 0)
    assert not succeeds(b"\xf4\4\0\1" + struct.pack("<I", epk))  # another address space
    assert not succeeds(b"\xf6\0\0\0" + struct.pack("<I", epk), b"\xf3\0\0\0\xff\xff\xff\xff")


def test_a_tool_starts_the_calibration_and_the_node_takes_what_it_finds(tool, bench):
    def pedal(read_pct):
        bench.values |= {"drive_pedal_pct": read_pct, "drive_pedal_check_pct": read_pct}
        bench.wait(0.5)

    pedal(10)
    bench.wait(1)
    tool.write("calibrate_request", 1)
    pedal(90)
    assert tool.read("calibration_state") == CalibrationState.PEDALS
    pedal(10)
    assert tool.read("calibration_state") == CalibrationState.FORWARD
    found = [tool.read(f"drive_{end}_pct{page}") for page in ("", "_in_force") for end in ("released", "pressed")]
    assert found == pytest.approx([10, 90, 10, 90], abs=0.05)
    bench.values["service_switch"] = 0
    bench.wait(0.5)
    assert tool.read("calibration_state") == CalibrationState.OFF


@pytest.mark.parametrize("switch", [0, "not available", "silent"])
def test_writing_needs_the_service_switch(tool, bench, switch):
    if switch == "silent":
        bench.tamper = lambda name, frame: [frame] * (name != "Switches")
    else:
        bench.values["service_switch"] = switch
    bench.wait(0.2)
    for attempt in (
        lambda: tool.write(CURVE, 50),
        lambda: tool.setCalPage(DRIVE_PAGE, 0, REFERENCE),
        lambda: tool.copyCalPage(0, REFERENCE, 0, WORKING),
        lambda: tool.setRequest(STORE, 0),
    ):
        with refused("WRITE_PROTECTED"):
            attempt()
    assert tool.read(CURVE) == 40


def test_only_values_within_the_a2ls_limits_take_effect(tool, a2l):
    for name, (low, high) in a2l.limits.items():
        for value in (np.nextafter(np.float32(high), np.inf), low - 1e-3, math.nan):
            before = tool.read(f"{name}_in_force")
            tool.write(name, value)
            assert (tool.read("tuning_answer"), tool.read(f"{name}_in_force")) == (OUT_OF_RANGE, before)
        with refused("OUT_OF_RANGE"):
            tool.setRequest(STORE, 0)
        for value in (low, high):
            tool.write(name, value)
            assert (tool.read("tuning_answer"), tool.read(f"{name}_in_force")) == (ACCEPTED, np.float32(value))


def test_a_value_that_is_cut_in_two_takes_effect_only_whole(tool, a2l):
    first, second, *_ = a2l.limits
    before, wanted = tool.read(second), [float(np.float32(np.mean(a2l.limits[name]))) for name in (first, second)]
    tool.setMta(a2l.addresses[first])
    tool.download(struct.pack("<2f", *wanted)[:6])
    assert tool.read(f"{second}_in_force") == before
    tool.setMta(a2l.addresses[first] + 6)
    tool.download(struct.pack("<2f", *wanted)[6:])
    assert [tool.read(f"{name}_in_force") for name in (first, second)] == wanted


def test_a_page_that_is_sent_without_waiting_for_the_answers_arrives_whole(tool, bench, a2l):
    lowest = [low for low, _ in a2l.limits.values()]
    page = struct.pack(f"<{len(lowest)}f", *lowest)
    tool.setMta(min(a2l.addresses.values()))
    pieces = [page[at : at + 6] for at in range(0, len(page), 6)]
    bench.tick(*(Frame(a2l.master, bytes([0xF0, len(each)]) + each) for each in pieces))
    bench.wait(0.4)
    assert [tool.read(f"{name}_in_force") for name in a2l.limits] == pytest.approx(lowest)


def test_the_reference_page_is_the_projects_and_can_be_gone_back_to(tool, a2l):
    tool.write(CURVE, 60)
    tool.setCalPage(DRIVE_PAGE | TOOL_PAGE, 0, REFERENCE)
    assert tool.read(CURVE) == tool.read(f"{CURVE}_in_force") == 40 and tool.getCalPage(DRIVE_PAGE, 0) == REFERENCE
    with refused("WRITE_PROTECTED"):
        tool.write(CURVE, 50)
    with refused("WRITE_PROTECTED"):
        tool.copyCalPage(0, WORKING, 0, REFERENCE)
    start, size = min(a2l.addresses.values()), 4 * len(a2l.limits)
    tool.setMta(start)
    page = tool.fetch(size)
    tool.setMta(start)
    assert tool.buildChecksum(size).checksum == zlib.crc32(page)

    tool.setCalPage(DRIVE_PAGE | TOOL_PAGE, 0, WORKING)
    assert tool.read(f"{CURVE}_in_force") == 60
    tool.copyCalPage(0, REFERENCE, 0, WORKING)
    assert tool.read(CURVE) == tool.read(f"{CURVE}_in_force") == 40


def store(tool, bench, **values):
    for name, value in values.items():
        tool.write(name, value)
    tool.setRequest(STORE, 0)
    bench.wait(1.1)
    assert not tool.getStatus().sessionStatus.storeCalRequest
    return bytes(bench.link.slots)


def after_a_start(bench, a2l, *names):
    bench.power_on()
    bench.tick(Frame(a2l.master, b"\xff\0"))
    asked = [Frame(a2l.master, b"\xf4\4\0\0" + struct.pack("<I", a2l.addresses[name])) for name in names]
    answers = [each.data for one in asked for each in bench.tick(one) if each.id == a2l.slave]
    return tuple(struct.unpack_from(a2l.formats[name], each, 1)[0] for name, each in zip(names, answers, strict=True))


def test_a_power_cut_at_any_byte_of_a_store_leaves_the_old_tuning_or_the_new(tool, bench, a2l):
    store(tool, bench, **{CURVE: 30, THRESHOLD: 390})
    old = store(tool, bench, **{CURVE: 50, THRESHOLD: 395})
    new = store(tool, bench, **{CURVE: 60, THRESHOLD: 405})
    tool.write(CURVE, 70)  # and not stored
    assert old[512:] == new[512:]
    for cut in range(513):
        for rest in (old[cut:512], b"\xff" * (512 - cut)):  # as it was, or erased
            bench.link.slots[:] = new[:cut] + rest + new[512:]
            found = after_a_start(bench, a2l, f"{CURVE}_in_force", f"{THRESHOLD}_in_force", "node_faults")
            assert found == ((60, 405, 0) if bytes(bench.link.slots) == new else (50, 395, 0))


def test_a_damaged_tuning_gives_the_projects_and_a_trouble_code(tool, bench, a2l):
    store(tool, bench, **{CURVE: 30})
    bench.link.slots[17] ^= 1
    assert after_a_start(bench, a2l, f"{CURVE}_in_force") == (40,)
    bench.wait(1.2)
    assert (bench.last("SpnLow") + (bench.last("SpnHigh") << 16), bench.last("Fmi")) == bench.spn("TUNING_LOST")


def test_a_stored_value_outlasts_a_new_project_tuning_and_the_rest_follow_it(tool, bench, a2l):
    store(tool, bench, **{THRESHOLD: 390})
    bench.node = replace(bench.node, library=bench.node.library.with_tuning({CURVE: 55, THRESHOLD: 410}))
    assert after_a_start(bench, a2l, f"{CURVE}_in_force", f"{THRESHOLD}_in_force") == (55, 390)


def driven(chain, node, a2l, scenario, writes):
    """With the service switch on. `writes(time_s)` gives the values to write then. Returns the last answer too."""
    senders = Senders(files.dbc(node))
    switches, identity = map(senders.dbc.get_message_by_name, ("Switches", "Identity"))

    def tamper(time_s, frames):
        for place, frame in enumerate(frames):
            if frame.id == switches.frame_id | EXTENDED:
                senders.values = switches.decode(frame.data) | {"service_switch": 1}
                frames[place] = senders.frame(switches)
        commands = [b"\xff\0"]
        for name, value in writes(time_s).items():
            commands += [b"\xf6\0\0\0" + struct.pack("<I", a2l.addresses[name]), b"\xf0\4" + struct.pack("<f", value)]
        return frames + [Frame(a2l.master, each) for each in commands]

    trace, frames = drive(chain, node, scenario, tamper)
    last = next(each for each in reversed(frames) if each.id == identity.frame_id | EXTENDED)
    return trace, identity.decode(last.data, decode_choices=False)["tuning_answer"]


@pytest.mark.parametrize(("name", "answer"), [(CURVE, ACCEPTED), ("forward_speed_kmh", NOT_AT_STANDSTILL)])
def test_a_curve_changes_on_the_move_and_a_speed_does_not(quick_forwarder, node, a2l, tmp_path, name, answer):
    lowest, scenario = {name: a2l.limits[name][0]}, scenario_file(tmp_path, seconds=22)
    trace, last = driven(quick_forwarder, node, a2l, scenario, lambda time_s: lowest if time_s > 15 else {})
    share = trace["speed_kmh"][-1] / trace["speed_kmh"][299]
    assert last == answer and (share < 0.8 if answer == ACCEPTED else share == pytest.approx(1, abs=0.05))
    assert not trace["mode"][20:].any()


@pytest.mark.parametrize("scenario", ["y-cycle", "road"])
@pytest.mark.parametrize("share_of_samples", [0.05, 1])
def test_a_flood_of_ramps_and_curves_never_upsets_the_monitor(quick_forwarder, node, a2l, scenario, share_of_samples):
    rng = random.Random(1)
    names = re.findall(r'CHARACTERISTIC (\w+) ".*May change on the move"', a2l.text)

    def writes(time_s):
        return {name: rng.choice(a2l.limits[name]) for name in rng.sample(names, 2 * (rng.random() < share_of_samples))}

    trace, answer = driven(quick_forwarder, node, a2l, scenario, writes)
    assert len(names) >= 6 and answer == ACCEPTED and trace["speed_kmh"].max() > 3
    assert not trace["monitor_findings"].any() and not trace.failure
