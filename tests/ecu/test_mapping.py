"""`[can]` on a DBC of a user's, whose frames cantools writes and reads."""

import struct
import tomllib
from pathlib import Path

import cantools
import numpy as np
import pytest

from swashplate import SwashplateError
from swashplate.codegen.ecu import files
from swashplate.codegen.ecu.messages import EXTENDED
from swashplate.pil.can_drive import Frame
from swashplate.pil.can_runs import run_hil
from swashplate.plant.logs.formats.dbc import read_dbc
from swashplate.plant.logs.log import read_log
from swashplate.plant.logs.settings import LogSettings
from tests.ecu.bench import A2l, Bench, node_of

DBC = Path(__file__).with_name("machine.dbc")
TABLE = tomllib.loads("""
xcp_write = true
drive_pedal_pct = "AccelPedalPos1"
drive_pedal_check_pct = "eec2.accelpedalpos2"
inch_pedal_pct = { channel = "Inch", curve = [[0.5, 0], [4.5, 100]] }
forward = { channel = "Gear", curve = [[0, 0], [1, 1], [2, 0]] }
reverse = { channel = "Gear", curve = [[0, 0], [1, 0], [2, 1]] }
seat = "Lever.Seat"
cruise = { value = 0 }
pressure_bar = { channel = "LineA", minus = "LineB", not_available = [32767.5] }
motor_rpm = { channel = "Shaft", scale = -1 }
oil_temperature_c = "Temperature"
forward_ma = "CoilA"
reverse_ma = "CoilB"
motor_ma = { channel = "CoilM", curve = [[0, 0], [50, 1000], [100, 1500]] }
apply_parking_brake = { channel = "Release", scale = -1, offset = 1 }
messages.EEC2.address = 49
messages.Brake.address = 34
messages.Coils.constants = { Mode = 5 }
""")
THEIRS = cantools.database.load_file(DBC)
IDENTIFIERS = {"EEC2": EXTENDED | 0x18F00331, "Lever": EXTENDED | 0x18FF0131, "Pump": 385, "Oil": 386}
AT_REST = {"Inch": 0.5, "Seat": 1, "LineA": 300, "LineB": 300, "Temperature": 131}


@pytest.fixture(scope="module")
def mapped(quick_forwarder):
    return node_of(quick_forwarder, read_dbc(DBC, []), **TABLE)


class TheirBench(Bench):
    def __init__(self, node):
        super().__init__(node)
        self.theirs, self.a2l = dict(AT_REST), A2l(files.a2l(node))
        self.identifiers = dict(IDENTIFIERS)
        self.wait(2)
        self.tick(Frame(self.a2l.master, b"\xff\0"))

    def tick(self, *frames):
        for name, identifier in self.identifiers.items():
            message = THEIRS.get_message_by_name(name)
            if self.time_ms % message.cycle_time == 0:
                values = {each.name: self.theirs.get(each.name, 0) for each in message.signals}
                frames = (*frames, Frame(identifier, message.encode(values, strict=False)))
        return super().tick(*frames)

    def read(self, name):
        asked = Frame(self.a2l.master, b"\xf4\4\0\0" + struct.pack("<I", self.a2l.addresses[name]))
        answer = next(each.data for each in self.tick(asked) if each.id == self.a2l.slave)
        return struct.unpack_from(self.a2l.formats[name], answer, 1)[0]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({"AccelPedalPos1": 40, "AccelPedalPos2": 42}, {"drive_pedal_pct": 40, "drive_pedal_check_pct": 42}),
        ({"AccelPedalPos1": 102}, {"drive_pedal_pct": np.nan}),  # 0xFF, which this DBC's range takes in
        ({"Inch": 1.5}, {"inch_pedal_pct": 25}),
        ({"Inch": 4.6}, {"inch_pedal_pct": 100}),
        ({"Inch": 5.0}, {"inch_pedal_pct": np.nan}),  # a short circuit
        ({"Gear": "Forward"}, {"forward": 1, "reverse": 0}),
        ({"Gear": "Reverse"}, {"forward": 0, "reverse": 1}),
        ({"Gear": "Not available", "Seat": 2}, {"forward": 255, "reverse": 255, "seat": 255}),
        ({"LineA": 300, "LineB": 1750.5}, {"pressure_bar": -1450.5 * 0.0689476}),
        ({"LineA": 32767.5, "LineB": 32767.5}, {"pressure_bar": np.nan}),
        ({"Shaft": -1234.625}, {"motor_rpm": 1234.625}),
        ({"Shaft": 3.5}, {"motor_rpm": -3.5}),
        ({"Temperature": -4}, {"oil_temperature_c": -20, "cruise": 0}),
        ({"Temperature": np.inf}, {"oil_temperature_c": np.nan}),
    ],
)
def test_their_signals_become_the_drive_functions_inputs(mapped, theirs, ours):
    bench = TheirBench(mapped)
    assert bench.last("drive_state") == "READY" and bench.last("failed_signals") == 0
    bench.theirs |= theirs
    bench.wait(1.1)
    assert {name: bench.read(name) for name in ours} == pytest.approx(ours, abs=1e-3, nan_ok=True)


def test_a_lost_temperature_is_a_failed_sensor_and_no_stop(mapped):
    bench = TheirBench(mapped)
    del bench.identifiers["Oil"]
    bench.wait(2.5)
    assert (bench.last("failed_signals"), bench.last("drive_state")) == (32, "READY")


def test_a_pedal_from_another_address_is_not_taken(mapped):
    bench = TheirBench(mapped)
    bench.identifiers["EEC2"] += 1
    bench.wait(0.5)
    assert bench.last("status") == "LINK_LOST"


def test_a_mapped_node_drives_as_sil_does_and_its_log_needs_only_its_own_dbc(quick_forwarder, mapped, tmp_path):
    project = quick_forwarder.project
    trace, bus = run_hil(project.loop, mapped, project.scenario("y-cycle"))
    sil = quick_forwarder.sil("pi", "y-cycle").trace
    assert np.abs(trace["speed_kmh"] - sil["speed_kmh"]).max() < 0.2  # with pedals in steps of 0.4 %

    coils = [THEIRS.decode_message(513, each.data) for each in bus.frames if each.id == 513]
    assert len(coils) == 2.5 * len(trace) and {each["Mode"] for each in coils} == {5}
    amperes, milliamperes, percent = (max(each[name] for each in coils) for name in ("CoilA", "CoilB", "CoilM"))
    most = [1000 * amperes, milliamperes, np.interp(percent, [0, 50, 100], [0, 1000, 1500])]
    assert most == pytest.approx([sil[name].max() for name in ("forward_ma", "reverse_ma", "motor_ma")], rel=0.02)
    assert min(most) > 400
    brake = [each.data for each in bus.frames if each.id == EXTENDED | 0x18EF2203]
    assert (brake[0], set(brake)) == (b"\xfc" + b"\xff" * 7, {b"\xfc" + b"\xff" * 7, b"\xfd" + b"\xff" * 7})

    (tmp_path / "a.log").write_text(bus.candump())
    (tmp_path / "a.dbc").write_text(files.dbc(mapped))
    log = read_log(tmp_path / "a.log", project.machine, {}, LogSettings(dbc=str(tmp_path / "a.dbc")))
    for name in ("pressure_bar", "motor_rpm", "pump_rpm"):
        assert log.channels[name].values == pytest.approx(trace[f"sensed_{name}"], abs=0.2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sear": "Seat"}, "can.sear is not a known key. Did you mean seat?"),
        ({"seat": "Seat"}, "can.seat: the DBC has Seat more than once. Name one as Lever.Seat or Paged.Seat"),
        ({"seat": "Lever.Sat"}, "has no signal Lever.Sat. Did you mean Lever.Seat?"),
        ({"seat": "OnOne"}, "multiplexed"),
        ({"seat": {"value": 0.5}}, "cannot have the value 0.5"),
        ({"seat": {"channel": "Lever.Seat", "delay_s": 0.1}}, "delay_s is for logs"),
        ({"drive_pedal_pct": {"value": 50}}, "must be a channel"),
        ({"inch_pedal_pct": "Inch"}, "Lever.Inch is in .*Give it a unit, a scale or a curve"),
        ({"forward_ma": {"channel": "CoilA", "unit": "mA"}}, "CoilA holds 0 to 3.*sends 0 to"),
        ({"forward_ma": {"channel": "CoilA", "offset": 100}}, "CoilA holds 100 to"),
        ({"forward_ma": {"channel": "CoilA", "curve": [[0, 0], [1, 2000], [2, 0]]}}, "rise or fall throughout"),
        ({"reverse_ma": "CoilA"}, "forward_ma and reverse_ma would be sent in the same bits"),
        ({"eco": "Horn"}, "Brake: it would hold both inputs and outputs"),
        ({"address": 34}, "its address 34 is the node's own"),
        ({"first_pgn": 0xFF00}, "Switches would have the identifier of Lever"),
        ({"messages": {"EEC2": {}}}, "can.messages.EEC2: the DBC leaves its sender open"),
        ({"messages": {"Coils": {}}}, "no value for Mode"),
        ({"messages": {"Coils": {"constants": {"Mode": 16}}}}, "cannot hold 16"),
        ({"messages": {"Pump": {"cycle_ms": 100}}}, "it comes every 100 ms, and the drive function needs .* every 50"),
        ({"messages": {"Paged": {"cycle_ms": 100}}}, "no signal is mapped"),
    ],
)
def test_a_table_that_cannot_work_is_refused_with_its_key(quick_forwarder, change, message):
    table = TABLE | change | {"messages": TABLE["messages"] | change.get("messages", {})}
    with pytest.raises(SwashplateError, match=message):
        node_of(quick_forwarder, read_dbc(DBC, []), **table)


def test_a_pedals_ff_is_no_full_travel_even_if_the_dbc_does_not_say_j1939(quick_forwarder, tmp_path):
    (tmp_path / "a.dbc").write_text(f'BO_ {0x8CF00331} EEC2: 8 A\n SG_ Pedal : 8|8@1+ (0.4,0) [0|102] "%" B\n')
    node = node_of(quick_forwarder, read_dbc(tmp_path / "a.dbc", []), drive_pedal_pct="Pedal")
    (field,) = node.bus.received[-1].fields
    assert field.value(field.valid.high) == pytest.approx(100)


def test_a_name_in_their_dbc_stays_text(quick_forwarder, tmp_path):
    name = "a*/b|<c>sp_d"
    (tmp_path / "a.dbc").write_text(f'BO_ 5 {name}: 8 A\n SG_ {name} : 0|1@1+ (1,0) [0|1] "" B\n')
    node = node_of(quick_forwarder, read_dbc(tmp_path / "a.dbc", []), seat=name)
    texts = [*files.node_c(node).values(), files.dbc(node), files.a2l(node), files.sheet(node, "", 0, 0)]
    assert any("a__b__c_" in each for each in texts) and not any("a*/" in each or "<c>" in each for each in texts)
