"""Trouble codes and the address claim, through python-can-j1939's stack."""

import queue
import struct

import j1939
import pytest

from swashplate.codegen.ecu.messages import EXTENDED
from swashplate.pil.can_drive import Frame

DM1, DM2, DM3, DM4, DM11, ACKNOWLEDGEMENT = 0xFECA, 0xFECB, 0xFECC, 0xFECD, 0xFED3, 0xE800
NODE, TOOL, EVERYONE = 3, 0xF9, 0xFF


class Tool:
    """A service tool, whose frames wait for the bench's next tick."""

    def __init__(self, bench):
        self.bench, self.waiting, self.messages = bench, queue.SimpleQueue(), {}
        self.stack = j1939.ElectronicControlUnit(max_cmdt_packets=3, send_message=self._send)
        self.application = j1939.ControllerApplication(j1939.Name(identity_number=7), TOOL, bypass_address_claim=True)
        self.stack.add_ca(controller_application=self.application)
        self.application.subscribe(lambda _priority, pgn, _from, _time, data: self.messages.update({pgn: bytes(data)}))
        j1939.Dm1(self.application).subscribe(self._on_dm1)
        bench.listeners.append(lambda frame: self.stack.notify(frame.id & ~EXTENDED, bytearray(frame.data), 0))

    def _send(self, identifier, _extended, data, fd_format=False):
        self.waiting.put(Frame(identifier | EXTENDED, bytes(data)))

    def _on_dm1(self, _from, lamps, codes, _time):
        self.lamps = {name for name, state in lamps.items() if state == j1939.DtcLamp.ON}
        self.active = {(each["spn"], each["fmi"]): each["oc"] for each in codes if each["spn"]}

    def wait(self, seconds):
        for _ in range(round(100 * seconds)):
            self.bench.tick(*(self.waiting.get() for _ in range(self.waiting.qsize())))

    def ask(self, pgn, to=NODE, answer=None):
        self.messages.clear()
        self.application.send_request(0, pgn, to)
        self.wait(1.5)
        return self.messages.get(answer or pgn)

    def earlier(self, to=NODE):
        body = self.ask(DM2, to)[2:]
        codes = [j1939.DTC(dtc=each) for (each,) in struct.iter_unpack("<I", body[: len(body) // 4 * 4]) if each]
        return {(each.spn, each.fmi): each.oc for each in codes}


@pytest.fixture
def tool(bench):
    tool = Tool(bench)
    yield tool
    tool.stack.stop()


def fail(tool, *signals):
    good = dict(tool.bench.values)
    tool.bench.values |= dict.fromkeys(signals, "error")
    tool.wait(1.5)
    return lambda: (setattr(tool.bench, "values", good), tool.wait(2))


def test_dm1_has_no_code_and_no_lamp_on_a_sound_machine(tool):
    tool.wait(1.1)
    assert (tool.active, tool.lamps, tool.messages[DM1]) == ({}, set(), bytes.fromhex("00ff00000000ffff"))


def test_dm1_names_each_failure_with_its_lamp(tool):
    fail(tool, "oil_temperature_c")
    assert (tool.active, tool.lamps) == ({(520197, 2): 1}, {"awl"})
    fail(tool, "seat", "inch_pedal_pct")
    assert (tool.active, tool.lamps) == ({(520197, 2): 1, (520226, 2): 1, (520229, 2): 1}, {"awl", "rsl"})


def test_dm1_tells_a_lost_message_from_a_corrupt_one(tool, bench):
    bench.tamper = lambda name, frame: {"EEC1": [], "Pedals": [frame._replace(data=bytes(8))]}.get(name, [frame])
    tool.wait(2)
    causes = ("EEC1 is not coming", "Pedals is corrupt", "SENSOR_COUNT", "DEMAND_COUNT")
    assert {bench.spn(each) for each in causes} <= tool.active.keys()
    assert bench.spn("Pedals is not coming") not in tool.active


def test_every_fault_bit_of_the_build_has_a_code_of_its_own(node):
    codes = node.trouble_codes
    assert len({(each.spn, each.fmi) for each in codes}) == len(codes)
    assert all(520192 <= each.spn < 2**19 for each in codes)
    for name in ("failed_signals", "failed_controls", "monitor_findings"):
        assert name not in node.signals.outputs or sum(each.signal == name for each in codes) >= 8


@pytest.mark.parametrize("to", [NODE, EVERYONE])
def test_codes_and_freeze_frames_outlast_a_key_cycle(tool, bench, to):
    bench.values |= {"pump_rpm": 1234.5, "engine_lever_rpm": 1234.5, "pressure_bar": -12.5}
    tool.wait(2)
    bench.power_on()
    tool.wait(1.5)
    tool.ask(DM11)
    tool.ask(DM3)
    for _ in range(2):
        fail(tool, "seat")()
    fail(tool, "inch_pedal_pct")()
    bench.power_on()
    assert tool.earlier(to) == {(520229, 2): 2, (520226, 2): 1} and tool.active == {}

    (length, code, engine, pressure, motor, oil), _ = struct.iter_unpack("<BIxxH4x3H8x", tool.ask(DM4, to))
    assert (length, j1939.DTC(dtc=code).spn, engine / 8) == (26, 520229, 1234.5)
    assert (pressure / 32 - 1000, motor / 4 - 8000, oil / 32 - 273) == (-12.5, 0, 55)


def test_a_tool_clears_the_earlier_and_the_active_codes_apart(tool, bench):
    fail(tool, "seat")()
    fail(tool, "inch_pedal_pct")()
    mend = fail(tool, "inch_pedal_pct")
    assert tool.ask(DM11, answer=ACKNOWLEDGEMENT) == bytes([0, 255, 255, 255, TOOL]) + DM11.to_bytes(3, "little")
    assert tool.active == {(520226, 2): 1} and tool.earlier() == {(520229, 2): 1}  # Its cause is still there.
    assert tool.ask(DM3, answer=ACKNOWLEDGEMENT)[0] == 0
    assert tool.active == {(520226, 2): 1} and tool.earlier() == {}
    mend()
    assert tool.ask(DM3, EVERYONE, answer=ACKNOWLEDGEMENT) is None
    bench.power_on()
    assert tool.earlier() == {} and tool.ask(DM4) == bytes(5) + b"\xff" * 3


def test_a_request_that_it_cannot_answer_is_refused_only_if_it_was_asked_alone(tool):
    assert tool.ask(0xFEEC, answer=ACKNOWLEDGEMENT)[0] == 1
    assert tool.ask(0xFEEC, EVERYONE, answer=ACKNOWLEDGEMENT) is None
    assert tool.ask(DM2, to=4) is None


def test_a_transfer_that_the_tool_drops_is_aborted(tool, bench):
    fail(tool, "seat")
    bench.listeners.clear()
    frames = bench.tick(Frame(EXTENDED | 0x18EA03F9, DM4.to_bytes(3, "little"))) + bench.wait(1.3)
    assert [each.data[:2] for each in frames if each.id == EXTENDED | 0x1CECF903] == [b"\x10\x1b", b"\xff\x03"]


@pytest.mark.parametrize(("function", "keeps_it"), [(4, True), (2, False)])
def test_the_lower_name_keeps_the_address(bench, function, keeps_it):
    rival = j1939.Name(function=function, identity_number=5)
    claims = [
        each for each in bench.tick(Frame(EXTENDED | 0x18EEFF03, bytes(rival.bytes))) if each.id >> 16 & 255 == 0xEE
    ]
    assert [(each.id & 255, j1939.Name(bytes=each.data).function) for each in claims] == [(3 if keeps_it else 254, 3)]
    assert bool(bench.wait(1)) == keeps_it
    asked = bench.tick(Frame(EXTENDED | 0x18EAFFF9, b"\x00\xee\x00"))
    assert [each.data for each in asked if each.id == claims[0].id] == [claims[0].data]
